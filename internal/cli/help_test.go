package cli

import (
	"strings"
	"testing"
)

func helpFor(t *testing.T, args ...string) string {
	t.Helper()
	var page strings.Builder
	root := newRoot()
	root.SetArgs(args)
	root.SetOut(&page)
	if err := root.Execute(); err != nil {
		t.Fatal(err)
	}
	return page.String()
}

func TestHelpFitsOnAScreenAndLeadsToEveryCommand(t *testing.T) {
	pages := helpFor(t, "--help")
	if lines := strings.Count(pages, "\n"); lines > 24 {
		t.Errorf("the help has %d lines:\n%s", lines, pages)
	}
	for _, cmd := range newRoot().Commands() {
		if cmd.IsAdditionalHelpTopicCommand() && strings.Contains(pages, "winnow help "+cmd.Name()) {
			pages += helpFor(t, "help", cmd.Name())
		}
	}
	for _, cmd := range newRoot().Commands() {
		if listed := strings.Contains(pages, "\n  "+cmd.Name()+" "); listed != cmd.IsAvailableCommand() {
			t.Errorf("%s: listed is %v", cmd.Name(), listed)
		}
	}
}

func TestGroupedFlagsAreShownOnce(t *testing.T) {
	validate, batch := helpFor(t, "validate", "--help"), helpFor(t, "batch", "--help")
	for _, group := range flagGroups {
		for name := range strings.FieldsSeq(group.names) {
			entry := "\n      --" + name + " "
			if n := max(strings.Count(validate, entry), strings.Count(batch, entry)); n != 1 {
				t.Errorf("--%s is shown %d times", name, n)
			}
		}
	}
}
