package runner

import (
	"slices"

	"github.com/patchwinnow/winnow/internal/shell"
)

// mocha is not narrowed: its tests commonly build on those before them.
type mocha struct{}

func (mocha) Name() string { return "mocha" }

// Match is never sure, since the hook knows only the versions that are written as CommonJS.
func (mocha) Match(step shell.Step) Match {
	name, _ := nodeCommand(step.Call)
	return Match{Possible: slices.Contains([]string{"mocha", "_mocha", "mocha.js"}, name)}
}

func (mocha) Attach(*Setup) {}

func (mocha) Hook(s *Setup) { s.preloadNode("for_mocha.cjs") }
