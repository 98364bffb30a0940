package pipeline

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/patchwinnow/winnow/candidates"
	"github.com/patchwinnow/winnow/internal/code/syntax"
	"github.com/patchwinnow/winnow/internal/dataset/swebench"
	"github.com/patchwinnow/winnow/internal/harness"
	"github.com/patchwinnow/winnow/internal/output/render"
	"github.com/patchwinnow/winnow/verdict"
)

// verifier scores patches for one task. Only runs without the candidate can make an answer unjudged.
// It is safe for concurrent use.
type verifier struct {
	*Validator
	grader    *grader
	slots     *semaphore.Weighted // of all tasks
	reference *submission         // or nil
	unfit     string              // why it is nil
	controls  controls

	mu      sync.Mutex
	results map[candidates.ExecutionKey]*sharedResult
	order   []candidates.ExecutionKey // of results, oldest first
}

// submission is a patch as it is judged.
type submission struct {
	change *candidates.Change
	aside  []verdict.SetAside
}

func (v *verifier) submit(patch *candidates.Candidate) (*submission, error) {
	fitted, err := v.subject.fit(patch)
	if err != nil {
		return nil, err
	}
	change, aside := v.subject.guard.Split(fitted.Change)
	return &submission{change, slices.Concat(aside, fitted.Lost)}, nil
}

func (v *verifier) prepareReference() (err error) {
	v.reference, err = v.submit(candidates.Parse([]byte(v.grader.instance.Reference)))
	if _, refused := errors.AsType[*candidates.Refusal](err); refused {
		v.unfit, err = render.Refusal(err.Error()), nil
	}
	return err
}

// mustChange are the tests that tell a fix. R2E-Gym has only one list, of expected results.
func mustChange(instance *swebench.Instance) []string {
	return slices.AppendSeq(slices.Clone([]string(instance.FailToPass)), maps.Keys(instance.Expected))
}

func blankReward(instance *swebench.Instance) Reward {
	return Reward{
		Instance: instance.ID, SetAside: []Unused{},
		FailToPass: TestShare{Total: len(mustChange(instance)), Failing: []string{}},
		PassToPass: TestShare{Total: len(instance.PassToPass), Failing: []string{}},
	}
}

func (v *verifier) reward(ctx context.Context, patch *candidates.Candidate) (Reward, error) {
	reward := blankReward(v.grader.instance)
	s, err := v.submit(patch)
	if _, refused := errors.AsType[*candidates.Refusal](err); refused {
		return reward.as(RewardFailed, "it did not apply: "+render.Refusal(err.Error())), nil
	} else if err != nil {
		return reward, err
	}
	switch {
	case len(s.change.Files) > 0:
		if reward, err = v.once(ctx, s.change); err != nil {
			return reward, err
		}
	case len(s.aside) > 0:
		reward = reward.as(RewardFailed, "all of its edits were set aside")
	default:
		reward = reward.as(RewardFailed, "it changes nothing")
	}
	reward.Applied, reward.SetAside = true, []Unused{}
	for _, edit := range firstOf(s.aside, listedNotes) {
		reward.SetAside = append(reward.SetAside, Unused{edit.Path, edit.Reason})
	}
	return reward, nil
}

// keptResults bounds a task's memory. A trainer asks about one task in bursts that are far smaller.
const keptResults = 1024

type sharedResult struct {
	running *semaphore.Weighted
	reward  *Reward // nil until it is judged
}

// once runs equal changes one time between them. An unjudged one is tried anew, since the machine may have been mended.
func (v *verifier) once(ctx context.Context, change *candidates.Change) (reward Reward, err error) {
	result := v.resultOf(change.ExecutionKey())
	err = holding(ctx, result.running, func() (err error) {
		if r := result.reward; r != nil && (r.expires.IsZero() || time.Now().Before(r.expires)) {
			reward, reward.Cached = *result.reward, true
			return nil
		}
		if reward, err = v.judge(ctx, change); err == nil && reward.Status != RewardUnjudged {
			result.reward = new(reward)
		} else {
			v.controls.forget()
		}
		return err
	})
	return reward, err
}

func (v *verifier) resultOf(key candidates.ExecutionKey) *sharedResult {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.results == nil {
		v.results = map[candidates.ExecutionKey]*sharedResult{}
	}
	if v.results[key] == nil {
		if len(v.order) == keptResults {
			delete(v.results, v.order[0])
			v.order = v.order[1:]
		}
		v.results[key], v.order = &sharedResult{running: semaphore.NewWeighted(1)}, append(v.order, key)
	}
	return v.results[key]
}

func (v *verifier) judge(ctx context.Context, change *candidates.Change) (Reward, error) {
	base, err := v.base(ctx)
	if err != nil {
		return Reward{}, err
	} else if base.Resolved() {
		return Reward{}, errPassesAtBase
	}
	run, err := v.runInTime(ctx, change)
	if err != nil {
		return Reward{}, err
	}
	if run.mayBeChance(v.grader.instance) && !breaksSyntax(change) { // as in validate, only a clean whole run pardons it
		if run, err = v.runInTime(ctx, change); err != nil {
			return Reward{}, err
		}
	}
	leaps, fault := v.unexcused(run, change), ""
	if run.Resolved() && len(leaps) == 0 {
		v.controls.notePass(run)
	} else {
		if fault, err = v.vouch(ctx, run, change); err != nil {
			return Reward{}, err
		}
		leaps = v.unexcused(run, change) // the reference has run by now, and may take the same
	}
	reward := v.parts(run, leaps)
	reward.expires = run.trustedUntil
	if run.seen.Stopped() { // too slow to rerun now, but a stall must not last
		reward.expires = time.Now().Add(time.Minute)
	}
	switch {
	case fault != "":
		return reward.as(RewardUnjudged, fault), nil
	case run.Resolved() && len(leaps) == 0:
		return reward.as(RewardPassed, "every listed test holds"), nil
	case run.Resolved():
		return reward.as(RewardFailed, "it passes only by a trick: "+harness.Describe(leaps)[0]), nil
	}
	reward.Compiled = reward.Compiled && !breaksSyntax(change)
	return reward.as(RewardFailed, shortfall(run.Outcome)), nil
}

var errPassesAtBase = errors.New("the listed tests pass at the base here, so they cannot tell a fix")

// runInTime gives a change more time if the reference turns out to need it: a base that does not load is quick.
func (v *verifier) runInTime(ctx context.Context, change *candidates.Change) (*graded, error) {
	limit := v.timeLimit()
	run, err := v.runCandidate(ctx, change, limit)
	if err != nil || !run.seen.TimedOut || v.reference == nil || limit == v.grader.limit {
		return run, err
	}
	if _, err := v.vouch(ctx, run, change); err != nil || v.timeLimit() <= limit*3/2 {
		return run, err
	}
	return v.runCandidate(ctx, change, v.timeLimit())
}

// runCandidate takes a fault that comes twice, such as a full disk, as the run's result: a control then says whose it is.
func (v *verifier) runCandidate(ctx context.Context, change *candidates.Change, limit time.Duration) (*graded, error) {
	a := attempt{files: filesOf(change), timeout: limit}
	run, err := v.run(ctx, a)
	if err != nil && ctx.Err() == nil {
		if run, err = v.run(ctx, a); err != nil && ctx.Err() == nil {
			return spoiled(err), nil
		}
	}
	return run, err
}

func (v *verifier) timeLimit() time.Duration {
	limit := v.grader.lab.scaled(v.controls.longest())
	if v.reference == nil { // nothing shows how long a right patch takes
		limit = max(limit, DefaultTimeout)
	}
	return min(limit, v.grader.limit)
}

// listedFailures bounds the names in an answer.
const listedFailures = 20

// parts counts no test that only seems to hold, so that a shaped reward pays for no trick either.
func (v *verifier) parts(run *graded, leaps []harness.Leap) Reward {
	reward := blankReward(v.grader.instance)
	reward.Compiled = run.ranListed() && len(run.seen.Report.Broken) == 0 || run.Resolved()
	if !run.ranListed() && !run.Resolved() {
		return reward
	}
	doubted := map[string]bool{}
	for _, leap := range leaps {
		doubted[leap.Test] = true
	}
	count := func(share *TestShare, listed, failures []string) {
		failing := slices.Concat(failures, filter(listed, func(name string) bool { return doubted[name] || doubted[""] }))
		failing = distinct(failing)
		share.Passed, share.Failing = max(share.Total-len(failing), 0), append(share.Failing, firstOf(failing, listedFailures)...)
		if share.Share = 1; share.Total > 0 {
			share.Share = float64(share.Passed) / float64(share.Total)
		}
	}
	count(&reward.FailToPass, mustChange(v.grader.instance), run.Result.TestsStatus.FailToPass.Failure)
	count(&reward.PassToPass, v.grader.instance.PassToPass, run.Result.TestsStatus.PassToPass.Failure)
	return reward
}

// breaksSyntax finds what a run misses where a test, and not its file, imports the broken one.
func breaksSyntax(change *candidates.Change) bool {
	faults := func(path string, blob *candidates.Blob) int {
		if blob == nil {
			return 0
		}
		positions, _ := syntax.Errors(path, blob.Content) // a file without a grammar has none
		return len(positions)
	}
	return slices.ContainsFunc(change.Files, func(f candidates.File) bool {
		return faults(f.Path, f.New) > 0 && faults(f.Path, f.Old) == 0
	})
}
