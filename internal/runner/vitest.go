package runner

import "github.com/patchwinnow/winnow/internal/shell"

type vitest struct{ inProcess }

func (vitest) Name() string { return "vitest" }

func (vitest) Match(step shell.Step) Match {
	name, args := nodeCommand(step.Call)
	return Match{Possible: name == "vitest" || name == "vitest.mjs", Sure: !hasAny(args, "bench", "list", "init")}
}

func (vitest) Hook(s *Setup) { s.preloadNode("for_vitest.cjs") }
