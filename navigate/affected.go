package navigate

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/patchwinnow/winnow/internal/code/impact"
	"github.com/patchwinnow/winnow/internal/output/render"
)

// AffectedTestsRequest asks which tests a change can reach.
type AffectedTestsRequest struct {
	Change
	Distance int // no bound
	Limit    int // no bound
}

// AffectedTests is test files, nearest first.
type AffectedTests struct {
	Answer
	Base string `json:"base"` // what the change is from, in words
	// Complete says that there are no Doubts. Without it, a short or empty list does not mean that other tests are safe.
	Complete  bool `json:"complete"`
	SuiteSize int  `json:"suite_size"` // the test files before the change
	Limited
	Tests  []AffectedTest `json:"tests"`
	Doubts []Doubt        `json:"doubts"`
}

// AffectedTest is a test file, and how a change reaches it.
type AffectedTest struct {
	Path string `json:"path"`
	// Distance is 0 for a test that is itself changed. Each reference on the way adds 1, and each guess or import 3.
	Distance int    `json:"distance"`
	Reason   string `json:"reason"`
	Tier     string `json:"tier,omitempty"` // the weakest among the references on the way
}

// Doubt is a changed file whose tests cannot all be known.
type Doubt struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
}

// AffectedTests finds the test files that a change can reach.
func (r *Repo) AffectedTests(ctx context.Context, q AffectedTestsRequest) (*AffectedTests, error) {
	if err := errors.Join(bounded("limit", &q.Limit, maxLimit, 1, maxLimit), bounded("distance", &q.Distance, maxLimit, 1, maxLimit)); err != nil {
		return nil, err
	}
	return askAboutChange(ctx, r, q.Change, func(_ *view, c *changeView) (*AffectedTests, error) {
		var listing sync.WaitGroup
		defer listing.Wait()
		listing.Go(func() { c.before.Tests.Tests() }) // it reads every test file, which the other core can do meanwhile
		a, err := impact.Of(ctx, c.before.Graph)
		if err != nil {
			return nil, err
		}
		selection, err := a.AffectedTests(ctx, c.edits)
		if err != nil {
			return nil, err
		}
		result := &AffectedTests{Base: c.base, SuiteSize: len(c.before.Tests.Tests()), Tests: []AffectedTest{}, Doubts: []Doubt{}}
		for _, doubt := range selection.Doubts {
			result.Doubts = append(result.Doubts, Doubt(doubt))
		}
		for _, gap := range c.gaps {
			if gap.Path != "" {
				result.Doubts = append(result.Doubts, Doubt{gap.Path, gap.Message})
			}
		}
		near := slices.DeleteFunc(slices.Clone(selection.Tests), func(t impact.Test) bool { return t.Distance > q.Distance })
		for _, t := range near[:min(len(near), q.Limit)] {
			result.Tests = append(result.Tests, affectedTest(a, t))
		}
		result.Complete = len(result.Doubts) == 0
		result.Limited = Limited{Total: len(selection.Tests), Limit: q.Limit, Omitted: len(selection.Tests) - len(result.Tests)}
		return result, nil
	})
}

func affectedTest(a *impact.Analysis, t impact.Test) AffectedTest {
	return AffectedTest{t.Path, t.Distance, reasonFor(a, t), tierOf(t.Basis)}
}

func reasonFor(a *impact.Analysis, t impact.Test) string {
	var guess string
	if tier, has := t.Basis.Tier(); has && !tier.IsBound() {
		guess = " (by way of a guess)"
	}
	switch {
	case t.Distance == 0:
		return "it is changed"
	case t.Named != "":
		return t.Named
	case t.Via.File == nil:
		return "it names a changed file, or lies beside one"
	case t.Via.IsTop():
		return "it loads " + t.Via.File.Path + guess
	}
	return "it uses " + t.Via.File.Path + "::" + a.Qualified(t.Via) + guess
}

const doubtsShown = 20

// Text renders the result.
func (a *AffectedTests) Text() string {
	p := a.newPage()
	p.line("%s, of %d in the suite, for the change from %s", render.Count(a.Total, "test file"), a.SuiteSize, a.Base)
	for _, t := range a.Tests {
		p.line("%2d %s: %s", t.Distance, t.Path, t.Reason)
	}
	p.omitted(a.Omitted, "file", "raise limit or distance")
	doubts, cut := limited(a.Doubts, doubtsShown)
	for _, doubt := range doubts {
		p.line("cannot tell for %s: %s", doubt.Path, doubt.Reason)
	}
	p.omitted(cut.Omitted, "doubt", "the JSON lists all")
	return p.String()
}
