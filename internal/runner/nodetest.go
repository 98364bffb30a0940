package runner

import (
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/shell"
	"github.com/patchwinnow/winnow/internal/sys/lazy"
)

type nodeTest struct{}

func (nodeTest) Name() string { return "node:test" }

func (nodeTest) Match(step shell.Step) Match {
	flags := step.Args[:len(step.Args)-len(nodeScript(step.Args[1:]))]
	return Match{Possible: step.Program() == "node" && hasAny(flags, "--test"), Sure: true}
}

func (r nodeTest) Attach(s *Setup) {
	s.intercept(r, "node")
	s.shim("node") // for the calls that npx makes
}

// Hook has nothing to add to hooks/tools/node.sh, but the scripts that node starts need the other hooks.
func (nodeTest) Hook(*Setup) {}

func (nodeTest) Narrow(s *Setup) {
	// Before Node 22 the pattern has to match at every level.
	var titles []string
	for _, test := range s.Only {
		_, title, _ := strings.Cut(test, "::")
		parts := strings.Split(title, " > ")
		for i := range parts {
			for j := i + 1; j <= len(parts); j++ { // a title may itself hold the separator
				titles = append(titles, strings.Join(parts[i:j], " > "))
			}
		}
	}
	slices.Sort(titles)
	s.setFilter("w_node_filter", shell.Quote("--test-name-pattern="+anyOf(slices.Compact(titles))))
}

var nodeSummary = lazy.Regexp(`^(#|ℹ) tests [1-9]`)

func (nodeTest) IsSummary(line string) bool { return nodeSummary().MatchString(line) }
