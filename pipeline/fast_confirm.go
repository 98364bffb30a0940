package pipeline

import (
	"context"
	"slices"

	"github.com/patchwinnow/winnow/verdict"
)

// favourite is the change that the pool agrees on most. It is nil where running it whole would seldom save time:
// with one job, or with a reproduction to decide.
func (s *scheduler) favourite(pending []*change) *change {
	if s.lab.settings.Jobs == 1 || s.base.record.ReproValid {
		return nil
	}
	untested := verdict.File{Run: verdict.Run{NoTests: true}}
	for _, c := range pending {
		for _, index := range c.members {
			untested.Candidates = append(untested.Candidates, s.ledger.verdictOf(index, c.verdict))
		}
	}
	slices.SortFunc(untested.Candidates, func(a, b verdict.Candidate) int { return a.Index - b.Index })
	return s.winnerOf(&untested, verdict.TierNone)
}

func (s *scheduler) winnerOf(f *verdict.File, tier verdict.Tier) *change {
	ranking, _ := f.VoteWithin(s.lab.settings.ConfirmBy, tier) // the strategy has been checked
	if ranking.Winner == nil {
		return nil
	}
	index := f.Find(*ranking.Winner).Index
	return s.ledger.changes[slices.IndexFunc(s.ledger.changes, func(c *change) bool { return slices.Contains(c.members, index) })]
}

// unconfirmed is a change that wins on a shortcut, outright or where a tier is required; or nil.
func (s *scheduler) unconfirmed() *change {
	for _, tier := range []verdict.Tier{verdict.TierNone, verdict.TierRegression, verdict.TierReproduction} {
		if c := s.winnerOf(&s.ledger.file, tier); c != nil && c.verdict.Selected() {
			return c
		}
	}
	return nil
}

// confirmWinner runs the whole command, cold, on the winner, until that is one which has had such a run.
// It reports whether some change turned out to break other tests than its shortcut showed.
func (s *scheduler) confirmWinner(ctx context.Context) (overturned bool, err error) {
	for s.lab.settings.Fast {
		c := s.unconfirmed()
		if c == nil {
			break
		}
		selected, id := c.verdict, s.ledger.file.Candidates[c.members[0]].ID
		s.ledger.say(Progress{Message: "confirming " + id + " with the whole command"})
		c.verdict.Regression, c.verdict.Tests, c.verdict.Tails = verdict.NotEvaluated, nil, nil
		if tails := selected.Tails; tails != nil && tails.Reproduction != nil {
			c.verdict.Tails = &verdict.Tails{Reproduction: tails.Reproduction}
		}
		var whole verdict.Candidate
		err = s.lab.inSlot(ctx, func() (err error) {
			whole, err = s.try(ctx, c, shortcut{}, false)
			return err
		})
		if c.verdict = selected; err != nil {
			return false, err
		} else if whole.BudgetTruncated {
			s.ledger.file.Run.BudgetTruncated = true
			s.ledger.warn("%s wins on selected tests: %s", id, reasonOutOfTime)
			return false, nil
		}
		// The journal keeps the earlier verdict, so an interrupted run confirms again.
		s.ledger.settle(c, whole)
		if whole.Regression != selected.Regression || !slices.Equal(whole.Broken(), selected.Broken()) {
			overturned = true
			s.ledger.warn("the whole command says otherwise of %s than the selected tests did, so other verdicts that rest on a selection may be wrong", id)
		}
	}
	return overturned, nil
}
