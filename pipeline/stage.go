package pipeline

import (
	"cmp"
	"context"
	"crypto/rand"
	"slices"
	"time"

	"github.com/patchwinnow/winnow/internal/judge"
	"github.com/patchwinnow/winnow/internal/reach"
	"github.com/patchwinnow/winnow/sandbox"
	"github.com/patchwinnow/winnow/verdict"
)

// stage is work on one distinct change that adds to its verdict.
type stage struct {
	// needed reports whether the verdict so far calls for the stage, and lacks its evidence.
	// It is asked of resumed verdicts too.
	needed func(*trial) bool
	// run writes into the trial's verdict. An error stops the whole run: a bad candidate is a verdict.
	run func(context.Context, *trial) error
}

// stages is every stage. A change gets the first that it needs, again and again, each at most once.
//
// A new stage runs a command with t.observe, on a probe from t.lab.subject.newProbe; t.lab.observe runs it at the base.
// It sets t.Regression and t.Reason to fail the change, or calls t.withhold if it cannot judge. Unless it leaves a trace
// of having passed, it runs again on resuming. A rule that only reads the patch is better a lint check.
var stages = []stage{
	regressionStage,
	reproductionStage,
	sightStage,
}

// trial is one change under test.
type trial struct {
	verdict.Candidate // so far; all candidates of the change will get it

	lab      *lab
	base     *baseline
	change   *change
	files    []sandbox.File // what the change writes and removes
	watched  []reach.File   // the same, to be observed; none once that has disturbed the tests
	nonce    string
	shortcut shortcut // the zero value is none

	withheld bool // no stage may judge it
	bugFirst bool // try the reproductions first, and spare the suite if they fail
	// crowded is set once a command may have met another at a port, and alone keeps that from happening.
	crowded, alone bool
}

// furnish applies the change again, for the moment when its files are needed.
func (t *trial) furnish() error {
	judged, err := t.lab.subject.judged(t.change)
	if err != nil {
		return err
	}
	if t.files = filesOf(judged); !t.lab.settings.NoCanary {
		t.watched = watched(judged, t.Edits)
	}
	return nil
}

func (t *trial) needsAStage() bool {
	return slices.ContainsFunc(stages, func(s stage) bool { return s.needed(t) })
}

func (t *trial) runStages(ctx context.Context) error {
	t.nonce = rand.Text()
	for left := slices.Clone(stages); ; {
		next := slices.IndexFunc(left, func(s stage) bool { return s.needed(t) })
		if next < 0 || t.withheld {
			return nil
		}
		if err := left[next].run(ctx, t); err != nil {
			return err
		}
		left = slices.Delete(left, next, next+1)
	}
}

// observe runs a probe on the change. The base may have been quick only because its build was cached,
// so before a scaled limit is called a hang, the base is timed again with the same files in need of rebuilding.
func (t *trial) observe(ctx context.Context, p *probe, a attempt) (*judge.Observation, error) {
	a.files, a.timeout, a.alone, a.nonce = t.files, t.lab.scaled(p.atBase), t.alone, t.nonce
	o, err := t.lab.observe(ctx, p, a)
	if err == nil && o.TimedOut && !o.OutOfTime && t.lab.settings.Timeout == 0 && a.timeout < DefaultTimeout {
		var rebuild time.Duration
		if rebuild, err = t.lab.rebuildTime(ctx, p, t.change.paths); err == nil && t.lab.scaled(rebuild) > a.timeout*3/2 {
			a.timeout, t.Duration = t.lab.scaled(rebuild), t.Duration+o.Duration.Seconds()
			o, err = t.lab.observe(ctx, p, a)
		}
	}
	if err == nil {
		err = t.checkExit(ctx, p, o)
	}
	if err != nil {
		return nil, err
	}
	t.note(o)
	return o, nil
}

// note adds a run on the change to its verdict's account.
func (t *trial) note(o *judge.Observation) {
	t.Reach = cmp.Or(reach.Merge(t.Reach, o.Reach), t.Reach)
	t.Duration = judge.Rounded(t.Duration + o.Duration.Seconds())
	t.crowded, t.BudgetTruncated = t.crowded || o.Crowded, t.BudgetTruncated || o.OutOfTime
}

// tails returns the verdict's outputs for writing. An earlier copy of the verdict keeps its own.
func (t *trial) tails() *verdict.Tails {
	t.Tails = new(*cmp.Or(t.Tails, &verdict.Tails{}))
	return t.Tails
}

// hasStatus reports whether the regression stage or any reproduction ended in one of some ways.
func hasStatus(v *verdict.Candidate, statuses ...verdict.Status) bool {
	return slices.Contains(statuses, v.Regression) ||
		slices.ContainsFunc(v.Reproductions, func(r verdict.ReproResult) bool { return slices.Contains(statuses, r.Status) })
}
