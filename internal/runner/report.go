// Package runner turns a test command into per-test results.
//
// Start instruments the command, the caller runs it, and Finish reports. Runners are asked for
// structured results through hooks (see the hooks folder) that change neither which tests run nor
// how they end. Where no hook applies, the report names no runner and only the exit status speaks.
package runner

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// An Outcome is how a test ended.
type Outcome uint8

// The outcomes. Failed includes errors and tests that started but never ended; XFailed is an expected failure.
const (
	Unknown Outcome = iota
	Passed
	Failed
	Skipped
	XFailed
)

var outcomeNames = [...]string{Unknown: "unknown", Passed: "passed", Failed: "failed", Skipped: "skipped", XFailed: "xfailed"}

func (o Outcome) String() string {
	if int(o) >= len(outcomeNames) {
		return fmt.Sprintf("Outcome(%d)", o)
	}
	return outcomeNames[o]
}

func (o Outcome) worseThan(other Outcome) bool {
	severity := [...]int{Passed: 1, XFailed: 2, Skipped: 3, Failed: 4}
	return severity[o] > severity[other]
}

// A Report is what one command said about its tests.
type Report struct {
	// Runner names the runners, sorted and joined by "+". It is "" when no per-test results were
	// expected or seen. If it is set and Tests is empty, a runner was invoked but ran no test.
	Runner string
	// Tests holds ids that are the same in any folder and on any run. A repeated id keeps its worst outcome.
	Tests map[string]Outcome
	// Broken lists, sorted, the files, packages or suites that could not be collected, built or set up.
	Broken []string
	// Cut says that a runner started but did not reach its normal end, or that its results could not all be read.
	Cut bool
	// Output is a readable form of the end of stdout, set only if instrumenting made stdout unreadable.
	Output string
}

// maxIDBytes bounds the memory of one command's results. A million typical ids fit.
const maxIDBytes = 256 << 20

// results is what the readers of one command add to.
type results struct {
	root    string // the sandbox's path, which ids must not hold
	runners map[string]bool
	tests   map[string]Outcome
	broken  map[string]bool
	output  map[string]*tail // by runner, a readable form of the stdout that instrumenting changed
	cut     bool
	size    int
}

func newResults(root string) *results {
	return &results{
		root: strings.TrimRight(root, "/"), runners: map[string]bool{},
		tests: map[string]Outcome{}, broken: map[string]bool{}, output: map[string]*tail{},
	}
}

// admit counts a new id against the memory limit and reports whether it fits.
func (r *results) admit(id string) bool {
	const overhead = 64
	r.size += len(id) + overhead
	r.cut = r.cut || r.size > maxIDBytes
	return r.size <= maxIDBytes
}

// stable removes from an id what would differ in another sandbox or after a trip through JSON.
func (r *results) stable(id string) string {
	if r.root != "" {
		id = strings.ReplaceAll(id, r.root, "<root>")
	}
	return strings.ToValidUTF8(id, "\uFFFD")
}

func (r *results) add(id string, o Outcome) {
	id = r.stable(id)
	if old, known := r.tests[id]; o.worseThan(old) && (known || r.admit(id)) {
		r.tests[id] = o
	}
}

func (r *results) addBroken(name string) {
	if name = r.stable(name); !r.broken[name] && r.admit(name) {
		r.broken[name] = true
	}
}

func (r *results) report() Report {
	return Report{
		Runner: strings.Join(slices.Sorted(maps.Keys(r.runners)), "+"),
		Tests:  r.tests,
		Broken: slices.Sorted(maps.Keys(r.broken)),
		Cut:    r.cut,
	}
}
