package runner

import "github.com/patchwinnow/winnow/internal/shell"

type jest struct{ inProcess }

func (jest) Name() string { return "jest" }

func (jest) Match(step shell.Step) Match {
	name, args := nodeCommand(step.Call)
	wrapped := name == "react-scripts" && first(args) == "test"
	return Match{Possible: name == "jest" || name == "jest.js" || wrapped, Sure: true}
}

func (jest) Hook(s *Setup) { s.preloadNode("for_jest.cjs") }
