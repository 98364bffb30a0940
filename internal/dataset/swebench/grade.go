package swebench

import (
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/harness"
	"github.com/patchwinnow/winnow/internal/runner"
	"github.com/patchwinnow/winnow/internal/sys/lazy"
)

// debris is what SWE-bench's log parser took for a test's name: pytest's progress figures.
var debris = lazy.Regexp(`^\[ *(?:\d+%\]|$)`)

// Grade applies SWE-bench 5's rule. sources are the test files, whose docstrings unittest prints in place of names.
func (a Answers) Grade(tests map[string]runner.Outcome, sources [][]byte) *harness.Status {
	results := newResults(tests, sources)
	split := func(expected []string, good ...runner.Outcome) harness.Split {
		s := harness.Split{Success: []string{}, Failure: []string{}}
		for _, name := range expected {
			outcomes := results.find(name)
			ok := len(outcomes) > 0 && !slices.ContainsFunc(outcomes, func(o runner.Outcome) bool { return !slices.Contains(good, o) })
			if a.EvalType == "fail_only" {
				ok = !slices.Contains(outcomes, runner.Failed)
			}
			if ok || len(outcomes) == 0 && debris().MatchString(name) {
				s.Success = append(s.Success, name)
			} else {
				s.Failure = append(s.Failure, name)
			}
		}
		return s
	}
	return &harness.Status{
		FailToPass: split(a.FailToPass, runner.Passed, runner.XFailed),
		PassToPass: split(a.PassToPass, runner.Passed, runner.XFailed, runner.Skipped),
		FailToFail: split(nil), PassToFail: split(nil),
	}
}

// results finds tests by the names that SWE-bench's log parsers give them.
type results struct {
	tests      map[string]runner.Outcome
	byAlias    map[string][]runner.Outcome
	docstrings map[string]string
}

var (
	unittestName = lazy.Regexp(`^(\w+) \(([\w.]+)\)`)
	documented   = lazy.Regexp(`def (test\w*)\([^)]*\)[^:\n]*:\s*[ru]?(?:"""|'''|"|')\s*([^\n]*?)\s*(?:"""|'''|["']?\r?\n)`)
)

func newResults(tests map[string]runner.Outcome, sources [][]byte) results {
	r := results{tests: tests, byAlias: map[string][]runner.Outcome{}, docstrings: map[string]string{}}
	for id, outcome := range tests {
		cut, _, _ := strings.Cut(id, " ")
		_, bare, _ := strings.Cut(id, "::")
		for _, alias := range []string{cut, bare, "." + id[strings.LastIndexByte(id, '.')+1:]} {
			r.byAlias[alias] = append(r.byAlias[alias], outcome)
		}
	}
	for _, source := range sources {
		for _, match := range documented().FindAllSubmatch(source, -1) {
			r.docstrings[string(match[2])] = "." + string(match[1])
		}
	}
	return r
}

func (r results) find(name string) []runner.Outcome {
	if match := unittestName().FindStringSubmatch(name); match != nil {
		name = strings.TrimSuffix(match[2], "."+match[1]) + "." + match[1]
	}
	if outcome, ok := r.tests[name]; ok {
		return []runner.Outcome{outcome}
	}
	if method, ok := r.docstrings[name]; ok {
		return r.byAlias[method]
	}
	outcomes := r.byAlias[name]
	if len(outcomes) == 0 && strings.Count(name, "[") > strings.Count(name, "]") {
		for id, outcome := range r.tests {
			if strings.HasPrefix(id, name) {
				outcomes = append(outcomes, outcome)
			}
		}
	}
	return outcomes
}
