package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// A topic is a page of help that lists commands, so that the root's help need not.
type topic struct {
	name, summary string
	commands      []*cobra.Command
}

// addCommands gives the root all its commands, and a help that lists only the main ones and the topics.
func addCommands(root *cobra.Command, main []*cobra.Command, topics ...topic) {
	root.AddCommand(main...)
	var page strings.Builder
	fmt.Fprintf(&page, "%s\n\nUsage: winnow COMMAND [flags]\n\n%s\nMore commands:\n", root.Short, listCommands(main))
	for _, t := range topics {
		fmt.Fprintf(&page, "  winnow help %-8s %s\n", t.name, t.summary)
		slices.SortFunc(t.commands, func(a, b *cobra.Command) int { return cmp.Compare(a.Name(), b.Name()) })
		root.AddCommand(t.commands...)
		root.AddCommand(&cobra.Command{Use: t.name, Short: t.summary, Long: t.summary + ":\n\n" + listCommands(t.commands)})
	}
	page.WriteString("\nSee also winnow COMMAND --help, and winnow completion --help for your shell.\n")
	usual := root.HelpFunc()
	root.SetHelpFunc(func(cmd *cobra.Command, args []string) {
		if cmd == root { // the other commands inherit this function
			fmt.Fprint(cmd.OutOrStdout(), page.String())
		} else {
			usual(cmd, args)
		}
	})
}

func listCommands(commands []*cobra.Command) string {
	var list strings.Builder
	for _, cmd := range commands {
		if !cmd.Hidden {
			fmt.Fprintf(&list, "  %-14s %s\n", cmd.Name(), cmd.Short)
		}
	}
	return list.String()
}

// hidden keeps out of the help a command that people type only from another tool's habit.
func hidden(cmd *cobra.Command) *cobra.Command {
	cmd.Hidden = true
	return cmd
}

// inertFlag accepts a flag that people type from habit, and that has nothing to change.
func inertFlag(flags *pflag.FlagSet, name string) {
	flags.Bool(name, false, "no effect")
	flags.Lookup(name).Hidden = true
}

// flagGroups are the headings in the help of validate and batch. A flag that is in none goes under the first.
var flagGroups = []struct{ title, names string }{
	{"Flags", ""},
	{"Reproductions", "repro repro-cmd repro-markers add test-patch always-repro no-rivals"},
	{"Judging", "report retries repeat-baseline nearest-tests no-canary python lint-fail-on checker blast-radius"},
	{"What candidates may edit", "protect allow-test-edits allow-test-config-edits"},
	{"Sandboxes", "sandbox launcher image-disk pass-env carry share isolate-net"},
	{"Limits and speed", "jobs timeout run-timeout memory no-tests fast until-decided fail-early resume shard"},
}

// groupedUsage is cobra's usage for a command without children, with the flags under flagGroups.
func groupedUsage(cmd *cobra.Command) error {
	cmd.Printf("Usage:\n  %s\n", cmd.UseLine())
	if cmd.HasExample() {
		cmd.Printf("\nExamples:\n%s\n", cmd.Example)
	}
	sets := make([]pflag.FlagSet, len(flagGroups))
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		place := slices.IndexFunc(flagGroups, func(group struct{ title, names string }) bool {
			return slices.Contains(strings.Fields(group.names), flag.Name)
		})
		sets[max(place, 0)].AddFlag(flag)
	})
	for i, group := range flagGroups {
		if sets[i].HasAvailableFlags() {
			cmd.Printf("\n%s:\n%s", group.title, sets[i].FlagUsages())
		}
	}
	return nil
}
