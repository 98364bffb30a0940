package runner

import (
	"path"

	"github.com/patchwinnow/winnow/internal/shell"
)

type sympy struct{ inProcess }

func (sympy) Name() string { return "sympy" }

func (sympy) Match(step shell.Step) Match {
	dir, name := path.Split(step.File)
	script := path.Base(dir) == "bin" && (name == "test" || name == "doctest")
	return Match{Possible: script && step.Exists(path.Join(dir, "../sympy/__init__.py")), Sure: true}
}

func (sympy) Hook(s *Setup) {
	s.patchPython("sympy.testing.runtests", "for_sympy", "patch_runtests")
	s.patchPython("sympy.utilities.runtests", "for_sympy", "patch_runtests")
}
