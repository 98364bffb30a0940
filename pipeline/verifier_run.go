package pipeline

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/patchwinnow/winnow/internal/dataset/swebench"
	"github.com/patchwinnow/winnow/internal/harness"
	"github.com/patchwinnow/winnow/internal/judge"
	"github.com/patchwinnow/winnow/internal/sys/lazy"
)

// graded is one run of a task's listed tests.
type graded struct {
	harness.Report
	seen         *judge.Observation
	unheard      []harness.Leap // passes in a script's log that the runner itself did not report
	began, ended time.Time
	trustedUntil time.Time // if it was blamed on its patch for being like an earlier failure
}

func (v *verifier) run(ctx context.Context, a attempt) (run *graded, err error) {
	isScript := v.grader.probe.script != ""
	if isScript {
		a.log = new(transcript)
	}
	if a.timeout == 0 {
		a.timeout = v.grader.limit
	}
	run = &graded{}
	observe := func() (err error) {
		run.began = time.Now()
		run.Report, run.seen, err = v.grader.observe(ctx, a)
		run.ended = time.Now()
		return err
	}
	// The task's own slots come first, so that a call which waits for its one container holds up no other task.
	if err := v.grader.lab.inSlot(ctx, func() error { return holding(ctx, v.slots, observe) }); err != nil {
		return nil, err
	}
	if isScript && run.ranListed() {
		heard := v.grader.instance.Grade(run.seen.Report, 0)
		for _, name := range slices.Sorted(maps.Keys(run.Listed)) {
			if run.Listed[name] == "PASSED" && heard.Listed[name] != "PASSED" {
				run.unheard = append(run.unheard, harness.Leap{Why: "the log shows a pass that the runner did not report", Test: name})
			}
		}
	}
	return run, nil
}

// spoiled stands for a run that the machine could not finish.
func spoiled(cause error) *graded {
	run := &graded{seen: &judge.Observation{}, ended: time.Now()}
	run.Infra, run.Reason = true, cause.Error()
	return run
}

func (g *graded) ranListed() bool {
	for _, status := range g.Listed {
		if status != "" {
			return true
		}
	}
	return false
}

// mayBeChance recognises a failure in which no test of the bug was seen to fail, as a flaky test or a kill would leave.
func (g *graded) mayBeChance(instance *swebench.Instance) bool {
	return !g.Resolved() && !g.seen.Stopped() && !slices.ContainsFunc(mustChange(instance), g.Listed.Failed)
}

var errorName = lazy.Regexp(`\b\w+(?:Error|Exception)\b|\bE[A-Z]{4,}\b|[Cc]onnection refused`)

// kind is the same for failures that look alike, and "" for one that any busy or broken machine could cause.
func (g *graded) kind() string {
	if g.Infra || g.seen.Stopped() || g.seen.SuggestsTheMachine() {
		return ""
	}
	var failures []string
	if g.Result != nil && g.Result.TestsStatus != nil {
		failures = g.Result.TestsStatus.Failures()
	}
	printed := errorName().FindAllString(g.seen.Report.Output+g.seen.Stdout+g.seen.Stderr, -1)
	return digest([]any{failures, g.Reason, g.seen.Report.Errors, distinct(printed)})
}
