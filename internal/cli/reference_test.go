package cli

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/patchwinnow/winnow/internal/dev/testkit"
)

var update = flag.Bool("update", false, "rewrite the command reference")

func reference(cmd *cobra.Command) string {
	var page strings.Builder
	if cmd.HasParent() && cmd.Runnable() {
		fmt.Fprintf(&page, "\n## %s\n\n%s.\n\n```\n%s\n", cmd.CommandPath(), cmd.Short, cmd.UseLine())
		if usage := cmd.NonInheritedFlags().FlagUsagesWrapped(120); usage != "" {
			page.WriteString("\n" + usage)
		}
		page.WriteString("```\n")
	}
	for _, child := range cmd.Commands() {
		if child.Name() != newBatchJob().Name() { // no person types that one
			page.WriteString(reference(child))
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
	page := preface + marker
	for _, program := range Programs() {
		page += reference(program)
	}
	testkit.Snapshot(t, path, page, *update)
}
