package report

import (
	"slices"

	"github.com/patchwinnow/winnow/internal/output/render"
	"github.com/patchwinnow/winnow/verdict"
)

// Dispute is an old test that may pin the bug.
type Dispute struct {
	Test     Text       `json:"test"`
	Upheld   bool       `json:"upheld,omitempty"` // it still counts
	Says     Text       `json:"says"`             // in the words of vote
	BrokenBy List[Text] `json:"broken_by"`        // best first
}

func (b *builder) disputes(ranked []*verdict.Candidate) List[Dispute] {
	return listOf(b.ranking.Disputed, b.names, func(d verdict.Dispute) Dispute {
		var breakers []Text
		for _, c := range ranked {
			if slices.Contains(c.Broken(), d.Test) {
				breakers = append(breakers, Text(c.ID))
			}
		}
		return Dispute{Test: Text(d.Test), Upheld: d.Upheld, Says: Text(render.Dispute(d)), BrokenBy: firstOf(breakers, fewNames)}
	})
}

func (b *builder) isDisputed(test string) bool {
	return slices.ContainsFunc(b.ranking.Disputed, func(d verdict.Dispute) bool { return d.Test == test })
}
