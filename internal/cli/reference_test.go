package cli

import (
	"cmp"
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/patchwinnow/winnow/internal/dev/testkit"
)

var update = flag.Bool("update", false, "rewrite the command reference")

// documented lists the commands below cmd that a person may type.
func documented(cmd *cobra.Command) []*cobra.Command {
	var commands []*cobra.Command
	if cmd.HasParent() && cmd.Runnable() && cmd.Name() != newBatchJob().Name() {
		commands = append(commands, cmd)
	}
	for _, child := range cmd.Commands() {
		commands = append(commands, documented(child)...)
	}
	return commands
}

// flagsOf gives a command's visible flags, in the order of its help.
func flagsOf(cmd *cobra.Command) []*pflag.Flag {
	var flags []*pflag.Flag
	cmd.NonInheritedFlags().VisitAll(func(f *pflag.Flag) {
		if !f.Hidden {
			flags = append(flags, f)
		}
	})
	return flags
}

// describe lists flags as the help does, which is indented enough to be code in Markdown.
func describe(flags ...*pflag.Flag) string {
	var set pflag.FlagSet
	for _, f := range flags {
		set.AddFlag(f)
	}
	var text strings.Builder
	for line := range strings.Lines(set.FlagUsagesWrapped(120)) {
		text.WriteString("  " + line)
	}
	return text.String()
}

// sharedFlags gives, by name, each flag that means the same in several commands, and in most of those that have it.
func sharedFlags(commands []*cobra.Command) map[string]*pflag.Flag {
	var all []*pflag.Flag
	named, described := map[string]int{}, map[string]int{}
	for _, cmd := range commands {
		for _, f := range flagsOf(cmd) {
			all = append(all, f)
			named[f.Name]++
			described[describe(f)]++
		}
	}
	shared := map[string]*pflag.Flag{}
	for _, f := range all {
		if n := described[describe(f)]; n > 1 && 2*n > named[f.Name] {
			shared[f.Name] = f
		}
	}
	return shared
}

func reference(commands []*cobra.Command) string {
	shared := sharedFlags(commands)
	var page strings.Builder
	page.WriteString("\n## Shared flags\n\nEach command below names those that it takes.\n\n")
	page.WriteString(describe(slices.SortedFunc(maps.Values(shared), func(a, b *pflag.Flag) int { return cmp.Compare(a.Name, b.Name) })...))
	for _, cmd := range commands {
		fmt.Fprintf(&page, "\n## %s\n\n", cmd.CommandPath())
		if _, arguments, ok := strings.Cut(cmd.Use, " "); ok {
			fmt.Fprintf(&page, "`%s`: ", arguments)
		}
		page.WriteString(cmd.Short + ".")
		var own []*pflag.Flag
		var names []string
		for _, f := range flagsOf(cmd) {
			if common := shared[f.Name]; common != nil && describe(common) == describe(f) {
				names = append(names, "--"+f.Name)
			} else {
				own = append(own, f)
			}
		}
		if len(names) > 0 {
			fmt.Fprintf(&page, " Takes `%s`.", strings.Join(names, " "))
		}
		page.WriteString("\n")
		if len(own) > 0 {
			page.WriteString("\n" + describe(own...))
		}
	}
	return page.String()
}

func TestTheCommandReferenceIsCurrent(t *testing.T) {
	const path, marker = "../../docs/commands.md", "<!-- The rest is written by: go test ./internal/cli -run Reference -update -->\n"
	stored, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	preface, _, _ := strings.Cut(string(stored), marker)
	var commands []*cobra.Command
	for _, program := range Programs() {
		commands = append(commands, documented(program)...)
	}
	testkit.Snapshot(t, path, preface+marker+reference(commands), *update)
}
