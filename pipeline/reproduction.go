package pipeline

import (
	"context"
	"errors"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/runner"
	"github.com/patchwinnow/winnow/internal/sys/lazy"
	"github.com/patchwinnow/winnow/sandbox"
	"github.com/patchwinnow/winnow/verdict"
)

// reproduction is a reproduction command and what it did at the base.
type reproduction struct {
	*probe
	record  verdict.Reproduction
	excused map[string]bool
}

func (p *reproduction) adopt(record verdict.Reproduction) {
	p.record, p.excused = record, setOf(record.Excused)
	if record.OwnReport {
		p.spec = runner.Spec{}
	}
	if record.Run != nil {
		p.atBase = seconds(record.Run.Duration)
	}
}

func (r *run) validRepros() []*reproduction {
	return slices.DeleteFunc(slices.Clone(r.repros), func(p *reproduction) bool { return p.record.Verdict != verdict.Reproduces })
}

func (r *run) checkReproduction(ctx context.Context, p *reproduction) error {
	o, err := r.observe(ctx, p.probe, attempt{stage: stageBaseline})
	record := p.record
	// --report describes the suite's runner, and a plain script writes no such report.
	if err == nil && p.spec != (runner.Spec{}) && o.report.Runner != "" && len(o.report.Tests)+len(o.report.Broken) == 0 && !p.executed.SharesRunner(r.suite.executed) {
		p.spec, record.OwnReport = runner.Spec{}, true
		o, err = r.observe(ctx, p.probe, attempt{stage: stageBaseline})
	}
	if err != nil {
		return err
	}
	if record.Run = o.record(); !p.markers {
		record.Tests = o.tests()
	}
	record.Verdict, record.Detail = r.classify(p, o)
	if record.Verdict == verdict.Reproduces && record.Tests != nil {
		if record.Excused, err = r.failWithoutSupplied(ctx, p, record.Tests); err != nil {
			return err
		}
	}
	p.adopt(record)
	if len(record.Excused) > 0 {
		r.warn("%s does not require the tests that fail even without the supplied files: %s", record.Name, listOf(record.Excused))
	}
	if record.Verdict != verdict.Reproduces {
		r.warn("%s does not count: %s", record.Name, record.Detail)
	}
	return nil
}

// nothingToRun is what Python, sh, npm and make say when the command names something that is not there.
// A failed import, which may be the bug, quotes the module's name.
var nothingToRun = lazy.Regexp(`(?m): No module named [\w.]+$|Error while finding module specification|: can't open file '|: cd: .*(?:can't cd|No such file)|^npm .*Missing script|\*\*\* No rule to make target '[^']*'\.  Stop`)

func (r *run) classify(p *reproduction, o *observation) (verdict.ReproVerdict, string) {
	atBase := "at the base the command " + o.ending()
	failing := o.named(runner.Failed)
	switch {
	case o.outOfTime:
		return verdict.ReproNotEvaluated, atBase
	case o.missing != "":
		return verdict.ReproUnrunnable, atBase + "; supply it with --add or --test-patch"
	case len(failing) == 0 && o.suggestsTheMachine() || !o.succeeded() && nothingToRun().MatchString(o.Stderr):
		return verdict.ReproUnrunnable, atBase + lastLine(o.Stderr)
	case p.markers && o.markers.only(markerReproduced):
		return verdict.Reproduces, `at the base it prints "Issue reproduced"`
	case p.markers && o.markers.only(0):
		return verdict.ReproUnrunnable, atBase + " and printed no marker"
	case p.markers:
		return verdict.DoesNotReproduce, `at the base it prints another marker than "Issue reproduced"`
	case len(failing) > 0:
		return verdict.Reproduces, "at the base it fails " + listOf(failing)
	case slices.ContainsFunc(o.report.Broken, func(name string) bool { return r.isThere(p, name) }):
		return verdict.Reproduces, "at the base it cannot load " + listOf(o.report.Broken)
	case o.report.Runner != "" && len(o.named(runner.Passed)) == 0 && !o.TimedOut:
		return verdict.ReproUnrunnable, atBase + " and ran no test; tests that are not in the base come with --add or --test-patch"
	case !o.succeeded():
		return verdict.Reproduces, atBase
	case o.markers.only(markerReproduced):
		return verdict.DoesNotReproduce, `it passes at the base; to judge by its "Issue reproduced", pass --repro-markers`
	}
	return verdict.DoesNotReproduce, "it passes at the base"
}

// isThere tells a test file that fails to load because of the bug from one that does not exist.
// Runners name it by a path, a dotted module or an import path.
func (r *run) isThere(p *reproduction, name string) bool {
	name, _, _ = strings.Cut(name, "::")
	stem := strings.ReplaceAll(name, ".", "/")
	matches := func(file string) bool {
		bare := strings.TrimSuffix(file, path.Ext(file))
		folder := path.Dir(file)
		return strings.HasSuffix("/"+file, "/"+name) || strings.HasSuffix("/"+bare, "/"+stem) || strings.Contains("/"+stem+"/", "/"+bare+"/") ||
			path.Ext(file) != ".py" && (folder == "." && !strings.HasPrefix(name, ".") || strings.HasSuffix(name, "/"+folder))
	}
	return len(p.supplied) > 0 && slices.ContainsFunc(p.supplied, func(f sandbox.File) bool { return matches(f.Path) || path.Ext(f.Path) != ".py" }) ||
		slices.ContainsFunc(r.guard.Tests.Tests(), matches)
}

// failWithoutSupplied finds the tests that the machine fails, rather than the
// bug: supplied tests often share a file with some that fail anyway. One that
// the supplied files rewrite is never excused, whatever its old version did.
func (r *run) failWithoutSupplied(ctx context.Context, p *reproduction, tests *verdict.Tests) ([]string, error) {
	failing := slices.Concat(tests.Failed, tests.Broken)
	if len(p.supplied) == 0 || len(failing) < 2 && len(tests.Broken) == 0 {
		return nil, nil
	}
	before := r.suite.expectation
	editsBase := slices.ContainsFunc(p.supplied, func(f sandbox.File) bool { _, err := r.base.Lstat(f.Path); return err == nil })
	if p.command != r.suite.command && editsBase {
		o, err := r.observe(ctx, &probe{command: p.command, stage: stageBaseline, spec: p.spec}, attempt{})
		if err != nil {
			return nil, err
		}
		before = expect(o.tests())
	}
	rewritten := r.rewrittenText(p.supplied)
	counts := func(name string) bool {
		return !before.failed[name] && !before.broken[name] && !r.suite.flaky[name] || isRewritten(rewritten, name)
	}
	if !slices.ContainsFunc(failing, counts) {
		return nil, nil // then these are the reproduction
	}
	if len(tests.Broken) > 0 { // a file that does not load may have kept the others from running
		failing = slices.AppendSeq(failing, maps.Keys(before.failed))
	}
	slices.Sort(failing)
	return slices.DeleteFunc(slices.Compact(failing), counts), nil
}

func (r *run) recordReproductions() {
	record := &r.file.Run
	for _, p := range r.repros {
		record.Reproductions = append(record.Reproductions, p.record)
		record.BudgetTruncated = record.BudgetTruncated || p.record.Verdict == verdict.ReproNotEvaluated && p.record.Run != nil
	}
	if len(r.repros) > 0 {
		leading := append(r.validRepros(), r.repros[0])[0].record
		record.ReproCmd, record.ReproBaselineRun = &leading.Cmd, leading.Run
		record.ReproVerdict, record.ReproValid = leading.Verdict, leading.Verdict == verdict.Reproduces
	}
}

// reproduce runs every valid reproduction for one change.
func (r *run) reproduce(ctx context.Context, t *trial) error {
	t.repros = nil
	for _, p := range r.validRepros() {
		a := attempt{only: r.narrowed(p)}
		o, err := r.observeTrial(ctx, t, p.probe, a)
		if errors.Is(err, runner.ErrCannotNarrow) {
			a.only = nil
			o, err = r.observeTrial(ctx, t, p.probe, a)
		}
		if err == nil && o.suggestsTheMachine() {
			if err = r.checkBaseStillPasses(ctx, true); err == nil {
				o, err = r.observeTrial(ctx, t, p.probe, attempt{only: a.only, fresh: true, stage: stageRetries})
			}
		}
		if err != nil {
			return err
		}
		result := p.judge(o, r.suite.flaky, a.only != nil)
		// With the bug's own tests fixed, what else failed may be a flake.
		for retry := 0; retry < r.Retries && result.Status == verdict.Failed && len(result.Fixed) > 0 && len(result.Fixed) == len(p.targets()); retry++ {
			if o, err = r.observeTrial(ctx, t, p.probe, attempt{fresh: true, stage: stageRetries}); err != nil {
				return err
			}
			result = p.judge(o, r.suite.flaky, false)
		}
		if result.Status != verdict.Passed && t.tails.Reproduction == nil && o.Duration > 0 {
			t.tails.Reproduction = o.record()
		}
		t.repros = append(t.repros, result)
	}
	return nil
}

// narrowed is the tests to run when only those matter. A model's reproduction is
// usually one test added to a large file, whose other tests are the regression stage's business.
func (r *run) narrowed(p *reproduction) []string {
	if tests := p.record.Tests; r.inBatch && tests != nil && len(tests.Broken) == 0 && len(tests.Failed) <= rerunTests {
		return p.targets()
	}
	return nil
}

func (p *reproduction) targets() []string {
	return slices.DeleteFunc(slices.Clone(p.record.Tests.Failed), func(name string) bool { return p.excused[name] })
}

func (p *reproduction) judge(o *observation, flaky map[string]bool, narrowed bool) verdict.ReproResult {
	result := verdict.ReproResult{Name: p.record.Name, Status: o.status(), Reason: "the command " + o.ending()}
	if o.outOfTime || o.TimedOut || o.OverMemory {
		return result
	}
	switch result.Reason = ""; {
	case p.markers && !o.markers.only(markerResolved):
		result.Reason = `it does not print "Issue resolved" and that alone`
	case p.markers:
	case p.record.Tests != nil:
		result.Fixed, result.Reason = p.judgeTests(o, flaky, narrowed)
	case !o.succeeded():
		result.Reason = "the command " + o.ending()
	}
	if result.Status = verdict.Passed; result.Reason != "" {
		result.Status = verdict.Failed
	}
	return result
}

// judgeTests demands that what failed at the base now passes, and that nothing else broke.
func (p *reproduction) judgeTests(o *observation, flaky map[string]bool, narrowed bool) (fixed []string, reason string) {
	base := *p.record.Tests
	ignored := func(name string) bool { return p.excused[name] || flaky[name] }
	base.Passed, base.Cut = slices.DeleteFunc(slices.Clone(base.Passed), ignored), false
	var unfixed []string
	for _, name := range p.targets() {
		if fateOf(o.report.Tests, name) == "" {
			fixed = append(fixed, name)
		} else {
			unfixed = append(unfixed, name)
		}
	}
	c := expect(&base).compare(o)
	// Where a file did not load at the base, its tests have no names yet, so all that fail count.
	failing := slices.DeleteFunc(slices.Concat(o.named(runner.Failed), o.report.Broken), ignored)
	unloaded := slices.ContainsFunc(base.Broken, func(name string) bool { return !p.excused[name] })
	switch {
	case len(unfixed) > 0:
		reason = "still not passing: " + listOf(unfixed)
	case narrowed:
	case len(c.regressed) > 0 || len(failing) == 0 && c.fault != "":
		reason = c.reason()
	case len(failing) > 0:
		reason = "failing: " + listOf(failing)
	case unloaded && len(c.newlyPassing) == 0 || len(o.named(runner.Passed)) == 0:
		reason = "the tests that did not load at the base did not run"
	}
	return firstOf(fixed, verdict.MaxListedTests), reason
}
