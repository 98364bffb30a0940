package pipeline

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/candidates"
	"github.com/patchwinnow/winnow/internal/judge"
	"github.com/patchwinnow/winnow/internal/output/render"
	"github.com/patchwinnow/winnow/internal/reach"
	"github.com/patchwinnow/winnow/internal/runner"
	"github.com/patchwinnow/winnow/internal/sys/git"
	"github.com/patchwinnow/winnow/internal/sys/lazy"
	"github.com/patchwinnow/winnow/verdict"
)

// faultOfBase is the control of a task without a reference patch: what no fix could change about a run at the base.
func (v *verifier) faultOfBase(ctx context.Context, base *graded) (string, error) {
	const here = "no patch could pass here: "
	instance, seen := v.grader.instance, base.seen
	if lack := lackedData(instance); lack != "" {
		return here + lack, nil
	}
	supplied := slices.Collect(maps.Keys(v.subject.guard.Supplied))
	for _, message := range append(slices.Sorted(maps.Values(seen.Report.Errors)), seen.Report.Output+seen.Stdout+seen.Stderr) {
		if name := runner.LackedPackage(message, v.subject.files, supplied); name != "" {
			return here + "the environment lacks " + name, nil
		}
	}
	if found := lackedFixture().FindString(seen.Stdout); found != "" {
		return here + found, nil
	}
	if len(seen.Report.Broken) > 0 && !slices.ContainsFunc(instance.PassToPass, base.Listed.Failed) {
		return v.faultOfUnloaded(ctx, base)
	} else if !base.ranListed() {
		return here + "at the base no listed test runs: " + shortfall(base.Outcome), nil
	}
	lists := base.Result.TestsStatus
	if failing := lists.PassToPass.Failure; len(failing) > 0 {
		return here + "these PASS_TO_PASS tests do not pass at the base: " + judge.List(failing), nil
	}
	// The bug itself may be a crash that keeps later tests from running.
	if idle := filter(lists.FailToPass.Failure, func(name string) bool { return !base.Listed.Failed(name) }); len(idle) > 0 && !seen.Report.Cut && len(instance.Expected) == 0 {
		return here + "these FAIL_TO_PASS tests do not run at the base: " + judge.List(idle), nil
	}
	return "", nil
}

// faultOfUnloaded tells tests that need what the fix adds from an environment in which none loads.
func (v *verifier) faultOfUnloaded(ctx context.Context, base *graded) (string, error) {
	p := v.grader.probe
	if name := v.unwritten(ctx); name != "" {
		return "no patch could pass here: no file has the listed test " + name, nil
	}
	old := filter(v.subject.testsAmong(p.supplied), v.subject.has)
	if base.ranListed() || p.script != "" || len(old) == 0 && runner.NamesTests(v.settings.TestCommand) {
		return "", nil
	}
	without := v.subject.newProbe(stageGrade, runner.FillTests(v.settings.TestCommand, old), p.spec, nil)
	var o *judge.Observation
	err := holding(ctx, v.slots, func() (err error) {
		o, err = v.grader.lab.observe(ctx, without, attempt{timeout: v.grader.limit})
		return err
	})
	if err != nil || len(o.Report.Broken) == 0 || len(o.Named(runner.Passed, runner.Failed)) > 0 {
		return "", err
	}
	return "no patch could pass here: the tests do not load even without the test patch: " + shortfall(base.Outcome) + render.LastLine(o.Stderr), nil
}

var (
	lackedFixture = lazy.Regexp(`fixture '\w+' not found`)
	testFunction  = lazy.Regexp(`(?:^|::)(Test\w+|test_\w+)(?:$|/|\[)`)
)

// unwritten finds a FAIL_TO_PASS test whose function neither the base nor the test patch names.
func (v *verifier) unwritten(ctx context.Context) string {
	for _, name := range firstOf(v.grader.instance.FailToPass, listedFailures) {
		if m := testFunction().FindStringSubmatch(name); m != nil && !strings.Contains(v.grader.instance.TestPatch, m[1]) {
			_, err := v.subject.repo.Run(ctx, "grep", "-qF", m[1], v.subject.revision.Commit)
			if failure, failed := errors.AsType[*git.Error](err); failed && failure.ExitCode == 1 {
				return name
			}
		}
	}
	return ""
}

// blindness looks, at the base, for tests that load another copy of the code that a change edits, and none of it.
func (v *verifier) blindness(ctx context.Context, change *candidates.Change) (string, error) {
	c, known := &v.controls, true
	var paths []string
	for _, f := range change.Files {
		if f.Old != nil && reach.IsProgram(f.Path) {
			loaded, looked := c.loaded.Load(f.Path)
			if loaded == true {
				return "", nil
			}
			paths, known = append(paths, f.Path), known && looked
		}
	}
	if known || v.grader.probe.script != "" {
		return "", nil
	}
	touched, err := v.subject.touched(paths) // an equal copy would pass for one that the command installed
	if err != nil {
		return "", err
	}
	a := attempt{files: touched, fresh: true}
	for _, f := range touched {
		a.watch = append(a.watch, reach.File{Path: f.Path, Old: f.Content[:len(f.Content)-1], New: f.Content, Code: true})
	}
	run, err := v.run(ctx, a)
	if err != nil || run.seen.Reach == nil {
		return "", err
	}
	for _, f := range run.seen.Reach.Files {
		if f.LoadedFrom == "" { // a copy is looked for again, since the user may remove it
			c.loaded.Store(f.Path, f.Status != verdict.ReachUnseen)
		}
	}
	if run.seen.Reach.Status == verdict.ReachUnseen && reach.Copied(run.seen.Reach) != nil {
		return reach.Blindness(run.seen.Reach), nil
	}
	return "", nil
}
