package runner

import (
	"path"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/shell"
	"github.com/patchwinnow/winnow/internal/sys/lazy"
)

type pytest struct{ inProcess }

func (pytest) Name() string { return "pytest" }

func (pytest) Match(step shell.Step) Match {
	name, _ := pythonCommand(step.Call)
	return Match{Possible: name == "pytest" || name == "py.test" || name == "pytest-3", Sure: true}
}

func (pytest) Hook(s *Setup) {
	s.patchPython("_pytest.config", "for_pytest", "patch_config")
	s.shimPython("pytest")
}

// Fork moves pytest's cache to where a forked run may write. pytest expands the variable.
func (r pytest) Fork(s *Setup) {
	s.addArguments(r, "-o", "cache_dir=$TMPDIR/pytest-cache")
	s.files["fork-before"] = s.Dir + "\x00" + strings.Join(s.ForkBefore, "\x00")
}

var pytestStop = lazy.Regexp(`^(?:-[qvs]*x[qvs]*|--exitfirst|--maxfail)(?:=|$)`)

func (pytest) StopsEarly(args []string) bool {
	return slices.ContainsFunc(args, pytestStop().MatchString)
}

func (pytest) LoadsAlone(file string) bool { return path.Ext(file) == ".py" }
