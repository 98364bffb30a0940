package runner

import (
	"strings"

	"github.com/patchwinnow/winnow/internal/shell"
	"github.com/patchwinnow/winnow/internal/sys/lazy"
)

// unittest is also what django runs.
type unittest struct{ inProcess }

func (unittest) Name() string { return "unittest" }

func (unittest) Match(step shell.Step) Match {
	switch name, args := pythonCommand(step.Call); name {
	case "manage.py", "django", "django-admin", "django-admin.py":
		return Match{Possible: first(args) == "test", Sure: true}
	case "runtests.py":
		return Match{Possible: true, Sure: step.Exists("django/test/runner.py")}
	default:
		script := strings.HasPrefix(name, "test") && strings.HasSuffix(name, ".py")
		return Match{Possible: name == "unittest" || script, Sure: !script}
	}
}

func (unittest) Hook(s *Setup) {
	s.patchPython("unittest.runner", "for_unittest", "patch_runner")
	s.patchPython("unittest.main", "for_unittest", "patch_program")
	s.patchPython("django.test.runner", "for_unittest", "patch_django")
}

var unittestSummary = lazy.Regexp(`^Ran [1-9]\d* tests? in `)

func (unittest) IsSummary(line string) bool { return unittestSummary().MatchString(line) }
