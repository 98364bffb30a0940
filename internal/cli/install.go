package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/patchwinnow/winnow/internal/agent/install"
	"github.com/patchwinnow/winnow/internal/output/render"
)

func newInit() *cobra.Command {
	cmd, o := installer("init", "Write a starter winnow.toml, and register the MCP server with agents", install.Init)
	cmd.Flags().StringSliceVar(&o.Agents, "agent", nil, "register with these only: claude_code, codex, cursor, or none (default: all three)")
	cmd.Flags().BoolVar(&o.Force, "force", false, "replace the gate's settings and the server's entries if they exist")
	commandFlag(cmd, o)
	return cmd
}

func newInstall() *cobra.Command {
	cmd, o := installer("install", "Install the gates for coding agents and git", install.Install)
	cmd.Flags().StringSliceVar(&o.Agents, "agent", nil, choices(install.Agents())+", or all (default: gate.agents, else git and the agents in use here)")
	cmd.Flags().StringSliceVar(&o.Gates, "gates", nil, choices(install.Gates())+", or all (default: commit)")
	cmd.Flags().BoolVar(&o.Force, "force", false, "also write to a hooks folder outside the repository, and over a skill file that is not winnow's")
	commandFlag(cmd, o)
	return cmd
}

func newUninstall() *cobra.Command {
	cmd, o := installer("uninstall", "Remove what install added", install.Uninstall)
	cmd.Flags().StringSliceVar(&o.Agents, "agent", nil, choices(install.Agents())+" (default: all)")
	cmd.Flags().StringSliceVar(&o.Gates, "gates", nil, choices(install.Gates())+" (default: all)")
	commandFlag(cmd, o)
	return cmd
}

func installer(name, short string, work func(context.Context, install.Options) (install.Result, error)) (*cobra.Command, *install.Options) {
	var o install.Options
	var asJSON bool
	cmd := &cobra.Command{
		Use: name, Short: short, Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			result, err := work(cmd.Context(), o)
			if err == nil {
				err = answer(cmd, asJSON, result, describeInstall(result))
			}
			if err == nil && result.Refused() {
				return negative{}
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&o.DryRun, "dry-run", false, "print the changes as diffs, and write nothing")
	repoRootFlag(cmd, &o)
	jsonFlag(cmd, &asJSON)
	return cmd, &o
}

func repoRootFlag(cmd *cobra.Command, o *install.Options) {
	cmd.Flags().StringVar(&o.Root, "repo-root", ".", "a `folder` in the repository")
	cmd.Flags().StringVar(&o.Root, "root", ".", "the same as --repo-root")
	cmd.Flags().Lookup("root").Hidden = true
}

func commandFlag(cmd *cobra.Command, o *install.Options) {
	cmd.Flags().StringVar(&o.Command, "command", "", "the `command` that starts winnow (default: winnow if it is on PATH, else this program's path)")
}

func describeInstall(result install.Result) string {
	var b strings.Builder
	for _, change := range result.Changes {
		line := fmt.Sprintf("%-9s %s", change.Action, change.Path)
		if change.Reason != "" {
			line += ": " + change.Reason
		}
		b.WriteString(render.Line(line) + "\n" + render.Block(change.Diff, ""))
	}
	for _, note := range result.Notes {
		b.WriteString("note: " + render.Line(note) + "\n")
	}
	if result.DryRun {
		b.WriteString("dry run: nothing was written\n")
	} else if b.Len() == 0 {
		b.WriteString("nothing to do\n")
	}
	return b.String()
}

func newDoctor() *cobra.Command {
	var o install.Options
	var fix, asJSON bool
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Prove that the installed gates block",
		Long: `Check the settings and the programs that they name, then feed each installed gate
a failing case in a scratch repository. Where the commit gate is installed, also run
a commit's checks, and warn of those that fail already. Exit 1 if a gate is broken.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			var diagnosis install.Diagnosis
			err := interruptible(cmd.Context(), func(ctx context.Context) (err error) {
				diagnosis, err = install.Doctor(ctx, o, fix)
				return err
			})
			if err != nil {
				return err
			}
			var text strings.Builder
			for _, row := range diagnosis.Rows {
				text.WriteString(render.Line(fmt.Sprintf("%-5s %s: %s", row.Status, row.Subject, row.Detail)) + "\n")
			}
			if err := answer(cmd, asJSON, diagnosis, text.String()); err != nil || diagnosis.Healthy {
				return err
			}
			return negative{}
		},
	}
	cmd.Flags().BoolVar(&fix, "fix", false, "install afresh the gates that fail")
	repoRootFlag(cmd, &o)
	commandFlag(cmd, &o)
	jsonFlag(cmd, &asJSON)
	return cmd
}
