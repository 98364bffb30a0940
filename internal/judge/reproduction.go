package judge

import (
	"maps"
	"slices"

	"github.com/patchwinnow/winnow/internal/output/render"
	"github.com/patchwinnow/winnow/internal/runner"
	"github.com/patchwinnow/winnow/internal/sys/lazy"
	"github.com/patchwinnow/winnow/verdict"
)

// Reproduction is a command's record at the base, as the yardstick for whether a patch fixes the bug.
type Reproduction verdict.Reproduction

// Classify records a run at the base. isThere tells a test file that fails to load because of the bug
// from one that does not exist. lacked returns the package that an error misses, unless it is the repository's.
func (r *Reproduction) Classify(o *Observation, isThere func(name string) bool, lacked func(message string) string) {
	if r.Run = o.Record(); !r.Markers {
		r.Tests = o.Tests()
	}
	r.Verdict, r.Detail = r.classify(o, isThere)
	if r.Verdict != verdict.Reproduces || len(o.Named(runner.Failed)) > 0 || o.Markers.only(markerReproduced) {
		return
	}
	errors := slices.Sorted(maps.Values(o.Report.Errors))
	if o.Silent() { // a plain script
		errors = []string{o.Stderr}
	}
	for _, message := range errors {
		if name := lacked(message); name != "" {
			r.Verdict, r.Detail = verdict.ReproUnrunnable, "the environment lacks "+name+": "+r.Detail
			return
		}
	}
}

// nothingToRun is what Python, sh, npm and make say when the command names something that is not there.
// A failed import, which may be the bug, quotes the module's name.
var nothingToRun = lazy.Regexp(`(?m): No module named [\w.]+$|Error while finding module specification|: can't open file '|` +
	`: cd: .*(?:can't cd|No such file)|^npm .*Missing script|\*\*\* No rule to make target '[^']*'\.  Stop`)

func (r *Reproduction) classify(o *Observation, isThere func(string) bool) (verdict.ReproVerdict, string) {
	atBase, failing := "at the base the command "+o.Ending(), o.Named(runner.Failed)
	switch {
	case o.OutOfTime:
		return verdict.ReproNotEvaluated, atBase
	case o.Missing != "":
		return verdict.ReproUnrunnable, atBase + "; supply it with --add or --test-patch"
	case len(failing) == 0 && o.SuggestsTheMachine() || !o.Succeeded() && nothingToRun().MatchString(o.Stderr):
		return verdict.ReproUnrunnable, atBase + render.LastLine(o.Stderr)
	case r.Markers && o.Markers.only(markerReproduced):
		return verdict.Reproduces, `at the base it prints "Issue reproduced"`
	case r.Markers && o.Markers.only(0):
		return verdict.ReproUnrunnable, atBase + " and printed no marker" + render.LastLine(o.Stderr)
	case r.Markers:
		return verdict.DoesNotReproduce, `at the base it prints another marker than "Issue reproduced"`
	case len(failing) > 0:
		return verdict.Reproduces, "at the base it fails " + List(failing)
	case slices.ContainsFunc(o.Report.Broken, isThere):
		return verdict.Reproduces, "at the base it cannot load " + List(o.explained(o.Report.Broken))
	case o.Report.Runner != "" && len(o.Named(runner.Passed)) == 0 && !o.TimedOut:
		if len(o.Report.Errors) > 0 {
			atBase += ", could not load " + List(o.explained(o.Report.Broken))
		}
		return verdict.ReproUnrunnable, atBase + " and ran no test; tests that are not in the base come with --add or --test-patch"
	case !o.Succeeded():
		return verdict.Reproduces, atBase
	case o.Markers.only(markerReproduced):
		return verdict.DoesNotReproduce, `it passes at the base; to judge by its "Issue reproduced", pass --repro-markers`
	}
	return verdict.DoesNotReproduce, "it passes at the base"
}

// Excuse sets aside the tests that fail without the supplied files too, or flake in the suite.
// One that those files rewrite is never excused, whatever its old version did.
func (r *Reproduction) Excuse(without, suite Expectation, rewritten *Rewritten) {
	counts := func(name string) bool {
		return !without.failed[name] && !without.broken[name] && !suite.flaky[name] || rewritten.names(name)
	}
	failing := slices.Concat(r.Tests.Failed, r.Tests.Broken)
	if !slices.ContainsFunc(failing, counts) {
		return // then these are the reproduction
	}
	if len(r.Tests.Broken) > 0 { // a file that does not load may have kept the others from running
		failing = slices.AppendSeq(failing, maps.Keys(without.failed))
	}
	r.Excused = slices.DeleteFunc(distinct(failing), counts)
}

func (r *Reproduction) excuses(name string) bool {
	_, found := slices.BinarySearch(r.Excused, name)
	return found
}

// Targets are the tests that a fix must turn green.
func (r *Reproduction) Targets() []string {
	if r.Tests == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(r.Tests.Failed), r.excuses)
}

// Judge takes a run after a patch, which was of the targets alone if narrowed is set.
func (r *Reproduction) Judge(o *Observation, suite Expectation, narrowed bool) verdict.ReproResult {
	result := verdict.ReproResult{Name: r.Name, Status: verdict.Passed}
	switch {
	case o.Stopped():
		return verdict.ReproResult{Name: r.Name, Status: o.Status(), Reason: "the command " + o.Ending()}
	case r.Markers && !o.Markers.only(markerResolved):
		result.Reason = `it does not print "` + Resolved + `" and that alone`
	case r.Markers:
	case r.Tests != nil:
		result.Fixed, result.Reason = listed(o.Among(r.Targets(), NowPassed)), r.judgeTests(o, suite, narrowed)
	case !o.Succeeded():
		result.Reason = "the command " + o.Ending()
	}
	if result.Reason != "" {
		result.Status = verdict.Failed
	}
	return result
}

// judgeTests demands that what failed at the base now passes, and that nothing else broke.
func (r *Reproduction) judgeTests(o *Observation, suite Expectation, narrowed bool) string {
	base := *r.Tests
	ignored := func(name string) bool { return r.excuses(name) || suite.flaky[name] }
	base.Passed, base.Cut = slices.DeleteFunc(slices.Clone(base.Passed), ignored), false
	c := Expect(&base, false).Compare(o)
	// Where a file did not load at the base, its tests have no names yet, so all that fail count.
	failing := slices.DeleteFunc(slices.Concat(o.Named(runner.Failed), o.Report.Broken), ignored)
	unloaded := slices.ContainsFunc(base.Broken, func(name string) bool { return !r.excuses(name) })
	switch unfixed := r.unfixed(o); {
	case c.cause != "":
		return c.cause
	case len(unfixed) > 0:
		return "still not passing: " + List(unfixed)
	case narrowed:
	case len(c.Regressed) > 0 || len(failing) == 0 && c.Fault != "":
		return c.Reason()
	case len(failing) > 0:
		return "failing: " + List(o.explained(failing))
	case unloaded && len(c.NewlyPassing) == 0 || len(o.Named(runner.Passed)) == 0:
		return "the tests that did not load at the base did not run"
	}
	return ""
}

// unfixed lists the targets that pass neither under their own names nor under new ones.
func (r *Reproduction) unfixed(o *Observation) []string {
	wanted := *r.Tests
	wanted.Passed, wanted.Failed = distinct(slices.Concat(wanted.Passed, r.Targets())), r.Excused
	renamed, _ := Expect(&wanted, false).renames(o)
	unfixed := o.Among(r.Targets(), NowFailed, NowSkipped, NowMissing)
	return slices.DeleteFunc(unfixed, func(name string) bool { return renamed[name] })
}
