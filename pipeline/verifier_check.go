package pipeline

import (
	"context"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/judge"
)

// TaskCheck says whether a task is fit to train on.
type TaskCheck struct {
	Instance string   `json:"instance_id"`
	OK       bool     `json:"ok"`
	Problems []string `json:"problems"`
	Flaky    []string `json:"flaky"`   // listed tests whose result differs between repeats
	Unknown  []string `json:"unknown"` // listed tests that no run has
	// PassAtBase are the FAIL_TO_PASS tests that need no fix. They are no problem while others do.
	PassAtBase []string `json:"pass_at_base"`
}

// Check runs a task's tests several times, without a patch and with its reference. The rollout's patch is not used.
// An error is only the end of ctx.
func (r *Rewarder) Check(ctx context.Context, rollout Rollout, repeats int) (TaskCheck, error) {
	check := TaskCheck{Instance: rollout.Task.ID(), Problems: []string{}, Flaky: []string{}, Unknown: []string{}, PassAtBase: []string{}}
	var v *verifier
	j, err := r.job(rollout)
	if err == nil {
		v, err = r.open(ctx, j)
	}
	if err == nil {
		defer v.Close() // the next run sweeps what is left behind
		err = v.check(ctx, &check, max(repeats, 1))
	}
	if err != nil {
		check.Problems = append(check.Problems, err.Error())
	}
	check.OK = len(check.Problems) == 0
	return check, context.Cause(ctx)
}

func (v *verifier) check(ctx context.Context, check *TaskCheck, repeats int) error {
	problem := func(text string) { check.Problems = append(check.Problems, text) }
	bases, err := v.repeat(ctx, attempt{keepCaches: true}, repeats)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(bases, func(run *graded) bool { return run.Resolved() }) {
		problem(errPassesAtBase.Error())
	}
	var references []*graded
	if strings.TrimSpace(v.grader.instance.Reference) == "" {
		problem("the task has no reference patch, so nothing shows that a patch can pass")
	} else if v.reference == nil {
		problem("the reference patch does not apply: " + v.unfit)
	} else if references, err = v.repeat(ctx, attempt{files: filesOf(v.reference.change)}, repeats); err != nil {
		return err
	}
	if at := slices.IndexFunc(references, func(run *graded) bool { return !run.Resolved() }); at >= 0 {
		problem(v.faultOfReference(references[at]))
	}
	if check.Flaky = append(check.Flaky, distinct(slices.Concat(unsteady(bases), unsteady(references)))...); len(check.Flaky) > 0 {
		problem("repeats disagree on " + judge.List(check.Flaky))
	}
	if check.Unknown = append(check.Unknown, v.unknown(slices.Concat(bases, references))...); len(check.Unknown) > 0 {
		problem("no run has " + judge.List(check.Unknown))
	}
	check.PassAtBase = append(check.PassAtBase, filter(v.grader.instance.FailToPass, func(name string) bool { return bases[0].Listed[name] == "PASSED" })...)
	return nil
}

func (v *verifier) repeat(ctx context.Context, a attempt, times int) (runs []*graded, err error) {
	a.fresh = true
	for range times {
		run, err := v.run(ctx, a)
		if err != nil {
			return nil, err
		}
		runs = append(runs, run)
	}
	return runs, nil
}

func unsteady(runs []*graded) (names []string) {
	for _, run := range runs {
		for name := range run.Listed {
			if slices.ContainsFunc(runs, func(other *graded) bool { return other.Listed[name] != run.Listed[name] }) {
				names = append(names, name)
			}
		}
	}
	return names
}

// unknown leaves out the tests that a benchmark's rule lets be absent, and names none if nothing ran at all.
func (v *verifier) unknown(runs []*graded) []string {
	runs = filter(runs, func(run *graded) bool { return run.Listed != nil })
	if len(runs) == 0 {
		return nil
	}
	return filter(runs[len(runs)-1].Result.TestsStatus.Failures(), func(name string) bool {
		return !slices.ContainsFunc(runs, func(run *graded) bool { return run.Listed[name] != "" })
	})
}
