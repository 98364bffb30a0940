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
		Short: "Validate a dozen candidates in a small example repository",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			dir, err := makeDemo(cmd.Context(), dir)
			if err != nil {
				return err
			}
			return runDemo(cmd, dir, asJSON)
		},
	}
	cmd.Flags().StringVar(&dir, "dir", "", "a new or empty folder for the example (default: a temporary one, which is kept)")
	jsonFlag(cmd, &asJSON)
	return cmd
}

func makeDemo(ctx context.Context, dir string) (_ string, err error) {
	if dir == "" {
		dir, err = os.MkdirTemp("", "winnow-demo-")
	} else if existing, _ := os.ReadDir(dir); len(existing) > 0 {
		err = fmt.Errorf("%s is not empty", dir)
	}
	if err != nil {
		return "", err
	}
	if err := fixtures.WriteDemo(dir); err != nil {
		return "", err
	}
	if err := git.Create(ctx, filepath.Join(dir, "repo"), "Add the fare table", nil); err != nil {
		return "", err
	}
	return filepath.Abs(dir)
}

// runDemo runs the very commands that it prints.
func runDemo(cmd *cobra.Command, dir string, asJSON bool) error {
	in := func(name string) string { return filepath.Join(dir, name) }
	steps := [][]string{
		{"validate", "--repo", in("repo"), "--candidates", in("candidates"), "--test-cmd", "sh tests/run.sh", "--report", "tap",
			"--add", in("bug.sh"), "--repro-cmd", "sh bug.sh", "--timeout", "3", "-o", in("verdicts.jsonl")},
		{"vote", "--verdicts", in("verdicts.jsonl")},
	}
	remark(cmd, "The bug: fare.sh charges a child of exactly 12 the adult fare. A dozen candidates claim to fix it.")
	for _, args := range steps {
		if asJSON {
			args = append(args, "--json")
		}
		root := newRoot()
		root.SetArgs(args)
		root.SetOut(cmd.OutOrStdout())
		root.SetErr(cmd.ErrOrStderr())
		cmd.PrintErrln()
		if err := root.ExecuteContext(cmd.Context()); err != nil {
			return err
		}
	}
	if asJSON {
		return nil
	}
	lines := []string{"\nTo repeat this, and to see the winning patch:"}
	for _, args := range append(steps, append(steps[1], "--patch")) {
		lines = append(lines, "  "+ownCommand()+" "+shell.Join(args))
	}
	return answer(cmd, false, nil, strings.Join(lines, "\n")+"\n")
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
