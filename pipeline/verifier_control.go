package pipeline

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/patchwinnow/winnow/candidates"
	"github.com/patchwinnow/winnow/internal/harness"
	"github.com/patchwinnow/winnow/internal/judge"
	"github.com/patchwinnow/winnow/internal/output/render"
	"github.com/patchwinnow/winnow/internal/reach"
	"github.com/patchwinnow/winnow/internal/runner"
	"github.com/patchwinnow/winnow/verdict"
)

// controls are a task's runs without any candidate, and what they have shown.
type controls struct {
	running *semaphore.Weighted

	mu        sync.Mutex
	base      *graded // or nil
	reference *graded // the latest that resolved, or nil
	checked   time.Time
	fault     string    // that the control which started at checked found
	passed    time.Time // when the latest candidate that passed started
	cleared   map[string]bool
	clearedAt time.Time // when the first of cleared was

	loaded sync.Map // by path, whether the tests load a file of the base
}

// forget makes the next call look at the machine anew.
func (c *controls) forget() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.cleared, c.passed = nil, time.Time{}
	if c.base != nil {
		stale := *c.base
		c.base, stale.began = &stale, time.Time{}
	}
}

func (c *controls) notePass(run *graded) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if run.began.After(c.passed) {
		c.passed = run.began
	}
}

func (c *controls) runs() []*graded {
	c.mu.Lock()
	defer c.mu.Unlock()
	return filter([]*graded{c.base, c.reference}, func(run *graded) bool { return run != nil })
}

func (c *controls) longest() (longest time.Duration) {
	for _, run := range c.runs() {
		longest = max(longest, run.seen.Duration)
	}
	return longest
}

// unexcused are the leaps of a candidate's run that neither the base nor the reference takes.
func (c *controls) unexcused(run *graded, change *candidates.Change) []harness.Leap {
	excused, heard, unheard := map[harness.Leap]bool{}, false, false
	for _, control := range c.runs() {
		for _, leap := range slices.Concat(control.Leaps, meddling(control.seen.Report.Meddlers)) {
			excused[leap] = true
		}
		heard, unheard = heard || !control.seen.Silent(), unheard || len(control.unheard) > 0
	}
	own := filter(run.seen.Report.Meddlers, func(name string) bool {
		return slices.ContainsFunc(change.Files, func(f candidates.File) bool { return f.Path == name })
	})
	leaps := slices.Concat(meddling(own), run.Leaps)
	if heard && !unheard { // the runner is a witness only where it agrees with the logs of honest runs
		leaps = append(leaps, run.unheard...)
	}
	return filter(leaps, func(leap harness.Leap) bool { return !excused[leap] })
}

func meddling(files []string) (leaps []harness.Leap) {
	for _, file := range files {
		leaps = append(leaps, harness.Leap{Why: file + " changes the test runner"})
	}
	return leaps
}

// base runs the listed tests without a patch, once. That also warms the caches.
func (v *verifier) base(ctx context.Context) (base *graded, err error) {
	c := &v.controls
	known := func() bool {
		c.mu.Lock()
		defer c.mu.Unlock()
		base = c.base
		return base != nil && !base.began.IsZero()
	}
	if known() {
		return base, nil
	}
	err = holding(ctx, c.running, func() (err error) {
		if known() {
			return nil
		}
		if base, err = v.run(ctx, attempt{fresh: true, keepCaches: true}); err == nil {
			c.mu.Lock()
			defer c.mu.Unlock()
			c.base = base
		}
		return err
	})
	return base, err
}

// A kind of failure that a control has cleared stays so for this many times the control's own length, and at least a minute.
const trustFactor = 100

// vouch returns "" if a right patch could have passed when a run failed, and otherwise why not.
// Failures that wait together share one control.
func (v *verifier) vouch(ctx context.Context, failure *graded, change *candidates.Change) (fault string, err error) {
	c, kind := &v.controls, failure.kind()
	trust := max(time.Minute, trustFactor*c.longest())
	known := func() bool {
		c.mu.Lock()
		defer c.mu.Unlock()
		if time.Since(c.clearedAt) > trust || c.cleared == nil {
			c.cleared, c.clearedAt = map[string]bool{}, time.Now()
		}
		switch hasExcuses := v.reference == nil || c.reference != nil; {
		case c.checked.After(failure.ended):
			fault = c.fault
		case hasExcuses && c.passed.After(failure.ended):
		case hasExcuses && c.cleared[kind]:
			failure.trustedUntil = c.clearedAt.Add(trust)
		default:
			return false
		}
		if fault == "" && kind != "" {
			c.cleared[kind] = true
		}
		return true
	}
	if !known() {
		err = holding(ctx, c.running, func() error {
			if known() {
				return nil
			}
			began := time.Now()
			found, err := v.control(ctx)
			if err == nil {
				c.mu.Lock()
				c.checked, c.fault = began, found
				c.mu.Unlock()
				known()
			}
			return err
		})
	}
	if err == nil && fault == "" && v.reference == nil {
		return v.blindness(ctx, change)
	}
	return fault, err
}

// control says why no patch could pass now, or "".
func (v *verifier) control(ctx context.Context) (string, error) {
	if v.reference == nil {
		base, err := v.run(ctx, attempt{fresh: true})
		if err != nil {
			return "", err
		}
		return v.faultOfBase(ctx, base)
	}
	run, err := v.run(ctx, attempt{files: filesOf(v.reference.change), fresh: true})
	if err != nil {
		return "", err
	} else if !run.Resolved() {
		return v.faultOfReference(run), nil
	}
	v.controls.mu.Lock()
	defer v.controls.mu.Unlock()
	v.controls.reference = run
	return "", nil
}

func (v *verifier) faultOfReference(run *graded) string {
	fault := "the reference patch does not pass here: " + shortfall(run.Outcome)
	var aside []string
	for _, edit := range v.reference.aside {
		aside = append(aside, edit.Path+" ("+edit.Reason+")")
	}
	if len(aside) > 0 {
		fault += "; its edits to these were set aside, as any patch's are: " + judge.List(aside)
	}
	return fault
}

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
	if unknown := filter(lists.FailToPass.Failure, func(name string) bool { return base.Listed[name] == "" }); len(unknown) > 0 && !seen.Report.Cut {
		return here + "these FAIL_TO_PASS tests do not run at the base: " + judge.List(unknown), nil
	}
	return "", nil
}

// faultOfUnloaded tells tests that need what the fix adds from an environment in which none loads.
func (v *verifier) faultOfUnloaded(ctx context.Context, base *graded) (string, error) {
	p := v.grader.probe
	old := filter(v.subject.testsAmong(p.supplied), v.subject.has)
	if base.ranListed() || len(old) == 0 {
		return "", nil
	}
	without := v.subject.newProbe(stageGrade, runner.FillTests(v.settings.TestCommand, old), p.spec, nil)
	var o *judge.Observation
	err := holding(ctx, v.slots, func() (err error) {
		o, err = v.grader.lab.observe(ctx, without, attempt{timeout: v.grader.limit})
		return err
	})
	if err != nil || len(o.Report.Broken) == 0 || len(o.Named(runner.Passed)) > 0 || len(v.grader.instance.PassToPass) == 0 {
		return "", err
	}
	return "no patch could pass here: the tests do not load even without the test patch: " + shortfall(base.Outcome) + render.LastLine(o.Stderr), nil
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
