package pipeline

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/patchwinnow/winnow/candidates"
	"github.com/patchwinnow/winnow/internal/judge"
	"github.com/patchwinnow/winnow/internal/output/render"
	"github.com/patchwinnow/winnow/internal/runner"
	"github.com/patchwinnow/winnow/sandbox"
	"github.com/patchwinnow/winnow/verdict"
)

const stageRivals = "rivals"

// Sets of tests are tried until there are this many, or this many pairs of a set and a change. One always is,
// so a large pool's cost at most doubles.
const (
	maxRivalSets  = 8
	maxRivalPairs = 200
)

// rivalry tries candidates' own tests on the base and on each other. It is no stage, since it compares across the pool.
type rivalry struct {
	*scheduler
	rivals []*change
}

// testRivals follows every change's own stages.
func (s *scheduler) testRivals(ctx context.Context, entries []candidates.Entry) error {
	r := &rivalry{scheduler: s, rivals: filter(s.ledger.changes, func(c *change) bool { return c.verdict.Key() != "" && c.verdict.Runs() })}
	s.ledger.file.Run.RivalTests = nil
	if options := s.lab.settings; options.NoRivals || options.UntilDecided || len(r.rivals) < 2 {
		return nil
	}
	sets, err := r.testSets(entries)
	if err != nil {
		return err
	}
	room := min(max(maxRivalPairs/len(r.rivals), 1), maxRivalSets)
	if err := r.try(ctx, firstOf(sets, room)); err != nil {
		return err
	}
	for i, set := range sets {
		if i >= room {
			set.Cut, set.Detail = true, "the pool has more sets of tests than are tried"
		}
		s.ledger.file.Run.RivalTests = append(s.ledger.file.Run.RivalTests, set.finished(r.rivals))
		s.ledger.file.Run.BudgetTruncated = s.ledger.file.Run.BudgetTruncated || set.outOfTime.Load()
	}
	return nil
}

func (r *rivalry) try(ctx context.Context, sets []*testSet) error {
	type pair struct {
		set   *testSet
		rival *change
	}
	unmeasured := filter(sets, func(set *testSet) bool { return !set.resume(r.ledger.journal.usableBaseline()) })
	if len(unmeasured) > 0 {
		r.ledger.say(Progress{Message: "trying the candidates' own tests on their rivals: " + render.Count(len(unmeasured), "set")})
	}
	if err := r.lab.each(ctx, len(unmeasured), func(ctx context.Context, i int) error { return r.measure(ctx, unmeasured[i]) }); err != nil {
		return err
	}
	var pairs []pair
	for _, set := range sets {
		for _, rival := range r.rivals {
			if _, known := set.results.Load(string(rival.key)); !known && len(set.Tests) > 0 {
				pairs = append(pairs, pair{set, rival})
			}
		}
		set.failingAlone = sync.OnceValues(func() ([]string, error) { return r.failingAlone(ctx, set) })
	}
	return r.lab.each(ctx, len(pairs), func(ctx context.Context, i int) error { return r.challenge(ctx, pairs[i].set, pairs[i].rival) })
}

// measure finds the set's tests by running it with its authors' patches, and then what those tests do at the base.
func (r *rivalry) measure(ctx context.Context, set *testSet) error {
	runs := make([]*judge.Observation, len(set.authors))
	var tests []string
	for i, author := range set.authors {
		o, err := r.observe(ctx, set, author, nil)
		if err != nil {
			return err
		}
		runs[i], tests = o, append(tests, r.base.expected.OwnTests(o, &set.rewritten, author.verdict.Broken())...)
	}
	if tests = distinct(tests); len(tests) == 0 {
		set.Detail = "the test command runs no test of it that passes with its author's patch"
	} else {
		atBase, err := r.observe(ctx, set, nil, tests)
		if err != nil {
			return err
		}
		set.Reproducing = firstOf(atBase.NotPassing(tests), verdict.MaxListedTests)
	}
	guarding := slices.DeleteFunc(tests, func(name string) bool { return slices.Contains(set.Reproducing, name) })
	set.Tests = distinct(firstOf(slices.Concat(set.Reproducing, guarding), verdict.MaxListedTests))
	for i, author := range set.authors {
		set.Replaces = distinct(append(set.Replaces, r.base.expected.Replaced(runs[i], author.verdict.Broken(), set.Reproducing)...))
		result := judge.AgainstRival(runs[i], set.Tests, new(judge.Rewritten))
		result.Red = firstOf(r.base.expected.NewlyRed(runs[i]), verdict.MaxListedTests)
		set.results.Store(string(author.key), result)
	}
	return nil
}

// challenge runs a set's tests on a rival.
func (r *rivalry) challenge(ctx context.Context, set *testSet, rival *change) error {
	o, err := r.observe(ctx, set, rival, set.Tests)
	if err != nil {
		return err
	}
	var result verdict.RivalResult
	if len(o.NotPassing(set.Tests)) > 0 {
		private, err := set.privateLines(r.lab.subject, rival)
		if err != nil {
			return err
		}
		result = judge.AgainstRival(o, set.Tests, private)
	}
	if len(result.Failed) > 0 {
		unsteady, err := set.failingAlone()
		if err != nil {
			return err
		}
		result.Excused = distinct(append(result.Excused, unsteady...))
		result.Failed = slices.DeleteFunc(result.Failed, func(name string) bool { return slices.Contains(unsteady, name) })
	}
	set.results.Store(string(rival.key), result)
	return nil
}

// failingAlone is the control for blaming a rival: the tests that no author passes when they are run as the rivals'
// are. Those are flaky, or need the tests before them.
func (r *rivalry) failingAlone(ctx context.Context, set *testSet) ([]string, error) {
	failing := set.Tests
	for i := 0; i < len(set.authors) && len(failing) > 0; i++ {
		o, err := r.observe(ctx, set, set.authors[i], set.Tests)
		if err != nil {
			return nil, err
		}
		failing = o.NotPassing(failing)
	}
	return failing, nil
}

// observe runs a set on a change, or with nil on the base: just some tests, where the runner can do that.
func (r *rivalry) observe(ctx context.Context, set *testSet, c *change, only []string) (o *judge.Observation, err error) {
	a := attempt{timeout: r.lab.scaled(r.base.suite.atBase), fresh: only != nil}
	if len(only) <= verdict.MaxListedTests && !slices.Contains(only, verdict.WholeCommand) {
		a.only = only
	}
	if a.files, err = set.filesWith(r.lab.subject, c); err != nil {
		return nil, err
	}
	p, err := set.probeFor(r.lab.subject, c)
	if err != nil {
		return nil, err
	}
	for {
		switch o, err = r.lab.observe(ctx, p, a); {
		case errors.Is(err, runner.ErrCannotNarrow):
			a.only = nil
		case errors.Is(err, sandbox.ErrBadPath): // the files do not fit together, so no test ran
			return &judge.Observation{Result: sandbox.Result{ExitCode: 1}}, nil
		case err != nil:
			return nil, err
		case o.Crowded && !o.Succeeded() && !a.alone:
			a.alone = true
		default:
			if o.OutOfTime {
				set.outOfTime.Store(true)
			}
			return o, nil
		}
	}
}
