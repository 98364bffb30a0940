package runner

import (
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/shell"
)

// runners lists every runner. The first that matches a call has it.
//
// A new runner is one file and one line here. Its Match sees every call, those behind make, npm and scripts included.
// step.Program() matches ./check but not sh check, so for a script also match path.Base(step.File), as sympy.go does.
// Its Attach then gets the results in one of these ways:
//
//   - From a report: s.addArguments and s.readReports. Two calls in one folder overwrite it, so prefer stdout.
//   - From stdout: append a lineReader to s.readers, which calls s.results.add and sets s.results.runners (cargo.go).
//   - From calls inside scripts, which addArguments cannot reach: s.intercept and hooks/tools/TOOL.sh (gotest.go).
//   - From inside Python or Node: embed inProcess, and call s.patchPython or s.preloadNode in Hook (jest.go).
//     A runner that npm starts needs this, since npm puts its own folder first on PATH.
//
// It also needs a story, testdata/runners/NAME.txtar, in which the real runner passes a test, fails one and, if it has
// Narrow, reruns one: a "needs" line with its tools, a blank line, "$ COMMAND" and the project's files.
// After .ci/install-runners, go test ./internal/runner -run 'TestRealRunners/^NAME$' -update fills in its report.
var runners = []Runner{
	goTest{},
	cargo{},
	maven{},
	pytest{},
	unittest{},
	sympy{},
	nodeTest{},
	vitest{},
	jest{},
	mocha{},
}

// A Runner is a program that runs tests. Its values must be comparable.
type Runner interface {
	Name() string // as in Report.Runner and in its hook's events
	Match(shell.Step) Match
	// Attach asks a runner that matched for its results, and says how to read them.
	Attach(*Setup)
}

// A Match says whether a call starts a runner.
type Match struct {
	Possible bool
	Sure     bool // if possible: the runner's silence would mean that no test ran
}

// The abilities that a runner may have besides.
type (
	// A hooker listens from inside an interpreter, so it is heard even where no call matched.
	hooker interface{ Hook(*Setup) }
	// A rerunner can run just Options.Only.
	rerunner interface{ Narrow(*Setup) }
	// A forker can stop before it depends on Options.ForkBefore, and fork runs from there.
	forker interface{ Fork(*Setup) }
	// A refresher caches results. Refresh serves Options.Fresh where another report format replaces Attach.
	refresher interface{ Refresh(*Setup) }
	// A stopper knows with which arguments it stops at the first failure.
	stopper interface{ StopsEarly(args []string) bool }
	// A summariser knows its closing line, if that is not "3 passed" or the like.
	summariser interface{ IsSummary(line string) bool }
	// A targeter takes another word than a test file's path, or returns "".
	targeter interface{ Target(file string) string }
	// A loader loads some files one by one, so that a broken one breaks no other.
	loader interface{ LoadsAlone(file string) bool }
)

// inProcess is embedded by a runner whose hook does all the work, reruns included.
type inProcess struct{}

func (inProcess) Attach(*Setup) {}
func (inProcess) Narrow(*Setup) {}

// able lists those of the runners that have an ability.
func able[Ability any](among []Runner) (found []Ability) {
	for _, r := range among {
		if a, ok := r.(Ability); ok {
			found = append(found, a)
		}
	}
	return found
}

// runnerOf returns the runner that a step may start, or nil.
func runnerOf(step shell.Step) (r Runner, sure bool) {
	for _, r := range runners {
		if m := r.Match(step); m.Possible {
			return r, m.Sure
		}
	}
	return nil, false
}

func hasAny(args []string, words ...string) bool {
	return slices.ContainsFunc(args, func(arg string) bool { return slices.Contains(words, arg) })
}

// operands returns args from the first that is neither a flag nor the value of one of the valued flags.
func operands(args []string, valued ...string) []string {
	for len(args) > 0 && (strings.HasPrefix(args[0], "-") || strings.HasPrefix(args[0], "+")) {
		if slices.Contains(valued, args[0]) && len(args) > 1 {
			args = args[1:]
		}
		args = args[1:]
	}
	return args
}

func first(args []string) string {
	if len(args) == 0 {
		return ""
	}
	return args[0]
}
