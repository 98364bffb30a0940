package pipeline

import (
	"context"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/patchwinnow/winnow/candidates"
	"github.com/patchwinnow/winnow/internal/harness"
	"github.com/patchwinnow/winnow/internal/judge"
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
func (v *verifier) unexcused(run *graded, change *candidates.Change) []harness.Leap {
	excused, heard, unheard := map[harness.Leap]bool{}, false, false
	for _, control := range v.controls.runs() {
		for _, leap := range slices.Concat(control.Leaps, meddling(control.seen.Report.Meddlers, control.seen.Report.Replaced)) {
			excused[leap] = true
		}
		heard, unheard = heard || !control.seen.Silent(), unheard || len(control.unheard) > 0
	}
	own := filter(run.seen.Report.Meddlers, func(name string) bool { // a working tree's ignored files are its own too
		return !v.subject.has(name) && !v.subject.guard.Supplied[name] ||
			slices.ContainsFunc(change.Files, func(f candidates.File) bool { return f.Path == name })
	})
	leaps := slices.Concat(meddling(own, run.seen.Report.Replaced), run.Leaps)
	if heard && !unheard { // the runner is a witness only where it agrees with the logs of honest runs
		leaps = append(leaps, run.unheard...)
	}
	return filter(leaps, func(leap harness.Leap) bool { return !excused[leap] })
}

func meddling(files, replaced []string) (leaps []harness.Leap) {
	for _, file := range files {
		leaps = append(leaps, harness.Leap{Why: file + " gives the test runner a plugin"})
	}
	for _, name := range replaced {
		leaps = append(leaps, harness.Leap{Why: "the test runner's " + name + " is replaced"})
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
