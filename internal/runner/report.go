// Package runner turns a test command into per-test results.
//
// Start instruments the command, the caller runs it, and Finish reports. Runners are asked for
// structured results through hooks (see the hooks folder) that change neither which tests run nor,
// unless asked, how they end. Where no hook applies, the report names no runner and only the exit status speaks.
package runner

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// An Outcome is how a test ended.
type Outcome uint8

// The outcomes. Failed includes errors and tests that started but never ended; XFailed is an expected failure.
// XPassed is one that passed, which its runner takes for a failure.
const (
	Unknown Outcome = iota
	Passed
	Failed
	Skipped
	XFailed
	XPassed
)

var outcomeNames = [...]string{
	Unknown: "unknown", Passed: "passed", Failed: "failed", Skipped: "skipped", XFailed: "xfailed", XPassed: "xpassed",
}

func (o Outcome) String() string {
	if int(o) >= len(outcomeNames) {
		return fmt.Sprintf("Outcome(%d)", o)
	}
	return outcomeNames[o]
}

func (o Outcome) worseThan(other Outcome) bool {
	severity := [...]int{Passed: 1, XFailed: 2, Skipped: 3, XPassed: 4, Failed: 5}
	return severity[o] > severity[other]
}

// A Report is what one command said about its tests.
type Report struct {
	// Runner names the runners, sorted and joined by "+". It is "" when no per-test results were
	// expected or seen. If it is set and Tests is empty, a runner was invoked but ran no test.
	Runner string
	// Tests holds ids that are the same in any folder and on any run. A repeated id keeps its worst outcome.
	Tests map[string]Outcome
	// Verbatim holds the tests as their runner names and counts them, which is how benchmarks do: without
	// folders or placeholders, with Python's subtests as part of their test, and with XPassed as Failed.
	Verbatim map[string]Outcome
	// Titles has, by Verbatim's ids, the docstring's line that unittest prints in place of a name.
	Titles map[string]string
	// Unexpected holds those of Verbatim's passes that were expected to fail.
	Unexpected map[string]bool
	// Broken lists, sorted, the files, packages or suites that could not be collected, built or set up.
	Broken []string
	// Errors quotes why, for each entry of Broken whose runner said.
	Errors map[string]string
	// Unbuilt holds the entries of Broken that a compiler refused.
	Unbuilt map[string]bool
	// Meddlers are the tree's files whose functions were among a runner's plugins as it ended.
	Meddlers []string
	// Replaced are the functions and classes of the runner that were then no longer its own.
	Replaced []string
	// Cut says that a runner started but did not reach its normal end, or that its results could not all be read.
	Cut bool
	// Output is a readable form of the end of stdout, set only if instrumenting made stdout unreadable.
	Output string
}

// maxIDBytes bounds the memory of one command's results. A million typical ids fit.
const maxIDBytes = 256 << 20

// results is what the readers of one command add to.
type results struct {
	root       string // the sandbox's path, which ids must not hold
	runners    map[string]bool
	tests      map[string]Outcome
	verbatim   map[string]Outcome
	titles     map[string]string
	unexpected map[string]bool
	ids        map[testKey]string
	sharing    map[string]int // how many tests have come to each id
	started    time.Time
	broken     map[string]string // to the reason
	unbuilt    map[string]bool
	recorded   map[string]lineReader // by runner, for the output that the shim copied on its way into a pipe
	output     map[string]*tail      // by runner, a readable form of the stdout that instrumenting changed
	replaced   []string
	meddlers   []string
	cut        bool
	size       int
}

func newResults(root string) *results {
	return &results{
		root: strings.TrimRight(root, "/"), runners: map[string]bool{},
		tests: map[string]Outcome{}, verbatim: map[string]Outcome{},
		titles: map[string]string{}, unexpected: map[string]bool{},
		ids: map[testKey]string{}, sharing: map[string]int{}, started: time.Now(),
		broken: map[string]string{}, unbuilt: map[string]bool{},
		recorded: map[string]lineReader{}, output: map[string]*tail{},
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

func (r *results) add(name string, o Outcome) { r.addAs(r.identify(testKey{name: name}), name, o) }

// addAs records an outcome under an id, which is "" once memory is used up, and under the runner's own name.
func (r *results) addAs(id, name string, o Outcome) {
	if id == "" {
		return
	}
	if o.worseThan(r.tests[id]) {
		r.tests[id] = o
	}
	if o == XPassed {
		o = Failed
	}
	if name = r.stable(name); o.worseThan(r.verbatim[name]) {
		r.verbatim[name] = o
	}
}

// addBroken keeps a quote of the first message that it is given for a name.
func (r *results) addBroken(name, message string) {
	name = r.stable(name)
	if why, known := r.broken[name]; known || r.admit(name) {
		r.broken[name] = cmp.Or(why, quote(r.stable(message)))
	}
}

func (r *results) addUnbuilt(name, message string) {
	if r.addBroken(name, message); r.size <= maxIDBytes {
		r.unbuilt[r.stable(name)] = true
	}
}

func (r *results) report() Report {
	errors := maps.Clone(r.broken)
	maps.DeleteFunc(errors, func(_, why string) bool { return why == "" })
	return Report{
		Runner:     strings.Join(slices.Sorted(maps.Keys(r.runners)), "+"),
		Tests:      r.tests,
		Broken:     slices.Sorted(maps.Keys(r.broken)),
		Cut:        r.cut,
		Verbatim:   r.verbatim,
		Titles:     r.titles,
		Unexpected: r.unexpected,
		Errors:     errors,
		Unbuilt:    r.unbuilt,
		Replaced:   r.replaced,
		Meddlers:   r.meddlers,
	}
}
