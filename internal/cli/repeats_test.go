package cli

import (
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

func TestNoCommandDropsARepeatedFlag(t *testing.T) {
	for program, root := range Programs() {
		for commands := []*cobra.Command{root}; len(commands) > 0; {
			cmd := commands[0]
			commands = append(commands[1:], cmd.Commands()...)
			if !cmd.Runnable() {
				continue
			}
			check := func(flag *pflag.Flag) { checkRepeat(t, Programs()[program], cmd.CommandPath(), flag) }
			cmd.LocalFlags().VisitAll(check)
			cmd.InheritedFlags().VisitAll(check)
		}
	}
}

// checkRepeat gives a flag twice, which must be refused or leave both values in place.
func checkRepeat(t *testing.T, root *cobra.Command, command string, flag *pflag.Flag) {
	t.Helper()
	values := []string{"1", "0"}
	switch flag.Value.Type() {
	case "SEVERITIES":
		values = []string{"warning", "advisory"}
	case "N":
		values = []string{"1", "2"}
	case "SECONDS", "duration":
		values = []string{"1s", "2s"}
	case "SIZE":
		values = []string{"1G", "2G"}
	case "I/N":
		values = []string{"0/2", "1/2"}
	}
	words := strings.Fields(command)[1:]
	cmd, _, err := root.Find(words)
	if err != nil {
		t.Fatal(err)
	}
	cmd.Args, cmd.RunE = cobra.ArbitraryArgs, func(*cobra.Command, []string) error { return nil }
	root.SetOut(io.Discard)
	root.SetArgs(slices.Concat(words, []string{"--" + flag.Name + "=" + values[0], "--" + flag.Name + "=" + values[1]}))
	if err = root.Execute(); err != nil && strings.Contains(err.Error(), "--"+flag.Name+" may be given only once") {
		return
	}
	kept := strings.NewReplacer("[", "", "]", "", " ", "").Replace(cmd.Flag(flag.Name).Value.String())
	if kept != strings.Join(values, ",") {
		t.Errorf("%s --%s keeps %q of %q (%v)", command, flag.Name, kept, values, err)
	}
}
