package verdict

import (
	"cmp"
	"slices"
)

// election is a file's candidates during one vote.
type election struct {
	*File
	voters     []*Candidate // in index order
	contenders []*Candidate // those of them that may win
	excluded   []Excluded

	sources []source
	fixers  map[*Candidate]bool
	// Only Consensus has these.
	disputes  []Dispute
	outranked map[string]string
}

func newElection(f *File, strategy Strategy, tier Tier) *election {
	e := &election{File: f, excluded: []Excluded{}, outranked: map[string]string{}}
	var admitted []*Candidate
	reasons := make([]string, len(f.Candidates))
	for i := range f.Candidates {
		c := &f.Candidates[i]
		if reasons[i] = f.exclusion(c); reasons[i] == "" && strategy == Consensus && len(c.Edits) > 0 && len(c.codeEdits()) == 0 {
			reasons[i] = "it changes none of the project's code"
		} else if reasons[i] == "" {
			admitted = append(admitted, c)
		}
	}
	e.fixers = fixers(sourcesOf(f, admitted))
	for i := range f.Candidates {
		c := &f.Candidates[i]
		// A change that the suite does not load can still prove itself on a candidate's own tests.
		if reasons[i] == "" && !f.Run.NoTests && c.unseen() && (strategy != Consensus || !e.fixers[c]) {
			reasons[i] = c.Reason
		}
		if reasons[i] != "" {
			e.excluded = append(e.excluded, Excluded{ID: c.ID, Reason: reasons[i]})
			continue
		}
		e.voters = append(e.voters, c)
	}
	e.contenders = preferring(e.voters, func(c *Candidate) bool { return f.tier(c).AtLeast(tier) })
	if e.sources = sourcesOf(f, e.voters); strategy == Consensus && !f.Run.NoTests {
		e.disputes = e.findDisputes()
	}
	return e
}

// finalists bounds the changes whose tests are compared for the reader.
const finalists = 8

// declare fills in all that follows from a ranking's clusters.
func (e *election) declare(r *Ranking) {
	top, winner := r.Clusters[0], r.Clusters[0].members[0]
	r.Winner, r.Tier, r.Margin = new(top.Representative), e.tier(winner), top.Score
	r.Good = !e.Run.NoTests && winner.regressions(dismissed(e.disputes)) == 0 && (!e.Run.ReproValid || len(winner.fixed()) > 0)
	r.Unconfirmed = winner.Selected()
	r.Outranked = e.outranked
	if r.Good {
		r.LeavesRed = e.leavesRed(winner)
	}
	if len(r.Clusters) > 1 {
		r.Margin = rounded(top.Score - r.Clusters[1].Score)
	}
	var compared []*Candidate
	for i := range r.Clusters {
		cluster := &r.Clusters[i]
		if i > 0 && cluster.Score == top.Score && cluster.Size == top.Size {
			r.Tied = append(r.Tied, cluster.Representative)
		}
		compared = append(compared, cluster.members[0])
		cluster.Rank, cluster.members = i+1, nil // a ranking must not keep the whole file in memory
		r.Survived += cluster.Size
	}
	compared = compared[:min(len(compared), finalists)]
	others := slices.Clone(e.voters)
	slices.SortStableFunc(others, func(a, b *Candidate) int { return cmp.Compare(a.regressions(nil), b.regressions(nil)) })
	for _, c := range others {
		same := func(other *Candidate) bool {
			return other == c || other.ExecutionGroup == c.ExecutionGroup && c.ExecutionGroup != ""
		}
		if len(compared) < finalists && !slices.ContainsFunc(compared, same) {
			compared = append(compared, c)
		}
	}
	if !e.Run.NoTests {
		r.Differences = differences(e.sources, compared)
	}
}
