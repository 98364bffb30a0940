package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// refuseRepeats makes it a usage error, in every command of the tree, to repeat a flag that holds one value.
// pflag would keep the last and drop the others.
func refuseRepeats(root *cobra.Command) *cobra.Command {
	given := map[pflag.Value][]string{} // by value, which two names of one setting share
	watch := func(flag *pflag.Flag) {
		if isList(flag.Value) {
			return
		}
		flag.Value = watchedValue{flag.Value, "--" + flag.Name, given}
		if flag.DefValue == "0s" {
			flag.DefValue = "0" // help leaves out a zero default, but now cannot tell that this is a duration
		}
	}
	for commands := []*cobra.Command{root}; len(commands) > 0; {
		commands[0].Flags().VisitAll(watch)
		commands[0].PersistentFlags().VisitAll(watch)
		commands = append(commands[1:], commands[0].Commands()...)
	}
	// Set cannot be the one to refuse, since shell completion parses the line twice.
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		var repeated []string
		for _, names := range given {
			if len(names) > 1 {
				slices.Sort(names)
				repeated = append(repeated, strings.Join(slices.Compact(names), " or "))
			}
		}
		if len(repeated) == 0 {
			return nil
		}
		return cmd.FlagErrorFunc()(cmd, fmt.Errorf("%s may be given only once", slices.Min(repeated)))
	}
	return root
}

// isList reports whether each use of a flag adds to its value.
func isList(value pflag.Value) bool {
	switch value.(type) {
	case pflag.SliceValue, *severitiesValue:
		return true
	}
	return false
}

// watchedValue notes each time that its flag is given.
type watchedValue struct {
	pflag.Value
	name  string
	given map[pflag.Value][]string
}

func (w watchedValue) Set(text string) error {
	w.given[w.Value] = append(w.given[w.Value], w.name)
	return w.Value.Set(text)
}
