package cli

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/patchwinnow/winnow/fixtures"
	"github.com/patchwinnow/winnow/internal/shell"
	"github.com/patchwinnow/winnow/internal/sys/git"
)

func newDemo() *cobra.Command {
	var dir string
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Pick among eight branches of a small example repository",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			dir, err := demoFolder(dir)
			if err != nil {
				return err
			}
			branches, err := makeDemo(cmd.Context(), dir)
			if err != nil {
				return err
			}
			return runDemo(cmd, dir, branches, asJSON)
		},
	}
	cmd.Flags().StringVar(&dir, "dir", "", "a new or empty folder for the example (default: a temporary one, which is kept)")
	jsonFlag(cmd, &asJSON)
	return cmd
}

func demoFolder(dir string) (_ string, err error) {
	if dir == "" {
		dir, err = os.MkdirTemp("", "winnow-demo-")
	} else if existing, _ := os.ReadDir(dir); len(existing) > 0 {
		err = fmt.Errorf("%s is not empty", dir)
	}
	if err != nil {
		return "", err
	}
	return filepath.Abs(dir)
}

// makeDemo builds the repository, with a branch for each of the example's patches.
func makeDemo(ctx context.Context, dir string) (branches []string, err error) {
	repo, patches := filepath.Join(dir, "repo"), filepath.Join(dir, "patches")
	if err := fixtures.WriteDemo(dir); err != nil {
		return nil, err
	}
	if err := git.Create(ctx, repo, "Add the fare table", nil); err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(patches)
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		branch := strings.TrimSuffix(entry.Name(), ".diff")
		if err := git.Branch(ctx, repo, branch, filepath.Join(patches, entry.Name())); err != nil {
			return nil, err
		}
		branches = append(branches, branch)
	}
	return branches, nil
}

// runDemo runs the very command that it prints.
func runDemo(cmd *cobra.Command, dir string, branches []string, asJSON bool) error {
	in := func(name string) string { return filepath.Join(dir, name) }
	args := append(append([]string{"pick"}, branches...),
		"--repo", in("repo"), "--report", "tap", "--add", in("bug.sh"), "--repro-cmd", "sh bug.sh", "-o", in("verdicts.jsonl"))
	if asJSON {
		args = append(args, "--json")
	}
	remark(cmd, "The bug: fare.sh charges a child of exactly 12 the adult price. %d branches claim to fix it.", len(branches))
	cmd.PrintErrln()
	remark(cmd, "$ %s %s", ownCommand(), shell.Join(args))
	root := newRoot()
	root.SetArgs(args)
	root.SetOut(cmd.OutOrStdout())
	root.SetErr(cmd.ErrOrStderr())
	return root.ExecuteContext(cmd.Context())
}

// ownCommand is how the user can start this program again.
func ownCommand() string {
	if _, err := exec.LookPath(os.Args[0]); err == nil && !filepath.IsAbs(os.Args[0]) {
		return shell.Quote(os.Args[0])
	} else if _, err := os.Stat("cmd/winnow/main.go"); err == nil {
		return "go run ./cmd/winnow" // its binary is temporary
	}
	return shell.Quote(os.Args[0])
}
