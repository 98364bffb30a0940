package verdict

import (
	"cmp"
	"fmt"
	"slices"
)

// Tier is how much the tests showed about the winner.
type Tier string

// The tiers, best first.
const (
	TierReproduction Tier = "regression+reproduction"
	TierRegression   Tier = "regression"
	TierApplied      Tier = "applied"  // it applied, and failed tests, be they disputed ones
	TierUntested     Tier = "untested" // no test was asked for
	TierNone         Tier = "none"
)

// Tiers lists every tier, best first.
func Tiers() []Tier {
	return []Tier{TierReproduction, TierRegression, TierApplied, TierUntested, TierNone}
}

// AtLeast reports whether t is as good as other. Untested and applied are level: neither shows a pass.
func (t Tier) AtLeast(other Tier) bool {
	level := map[Tier]int{TierReproduction: 3, TierRegression: 2, TierApplied: 1, TierUntested: 1}
	return level[t] >= level[other]
}

// Strategy is a rule for picking one candidate.
type Strategy string

// The strategies.
const (
	Ladder    Strategy = "ladder"    // agentless-mcp's: the best tier, then the largest cluster
	Agentless Strategy = "agentless" // fewest regressions, then reproduction, then the largest cluster
	CodeT     Strategy = "codet"     // groups that pass the same reproduction tests
	Consensus Strategy = "consensus" // test evidence, weighed against agreement between edits
)

// Strategies lists every strategy.
func Strategies() []Strategy { return []Strategy{Ladder, Agentless, CodeT, Consensus} }

// Ranking is the result of a vote.
type Ranking struct {
	Tier       Tier       `json:"tier"`
	TierDetail string     `json:"tier_detail"`
	ReproValid bool       `json:"repro_valid"`
	Considered int        `json:"considered"`
	Survived   int        `json:"survived"`
	Winner     *string    `json:"winner"`
	Clusters   []Cluster  `json:"clusters"`
	Excluded   []Excluded `json:"excluded"`

	Strategy Strategy `json:"strategy"`
	Evidence string   `json:"evidence"` // why the winner won
	// Margin is the winner's Score less the runner-up's. It is 0 for a tie, and the winner's Score if it stands alone.
	Margin float64 `json:"margin"`
	// Good says that the winner was tested, breaks no test but disputed ones, and passes some reproduction if there is one.
	Good bool `json:"good"`
	// Unconfirmed says that a fast run has not tried the whole command on this winner, since it confirmed another strategy's or ran out of time.
	Unconfirmed bool `json:"unconfirmed,omitempty"`
	// LeavesRed is what would newly fail if a Good winner were applied with its own tests.
	LeavesRed []string `json:"leaves_red,omitempty"`
	// Tied are the representatives of the other changes that the evidence does not separate from the winner.
	Tied        []string     `json:"tied,omitempty"`
	Disputed    []Dispute    `json:"disputed,omitempty"`
	Differences []Difference `json:"differences,omitempty"`
	// Outranked says, by id, why Consensus dropped each candidate that breaks no more tests than the winner.
	Outranked map[string]string `json:"outranked,omitempty"`
}

// Cluster is candidates that made the same change.
type Cluster struct {
	Rank               int      `json:"rank"`
	Key                string   `json:"key"`
	Size               int      `json:"size"`
	Members            []string `json:"members"`
	Representative     string   `json:"representative"`
	FirstAppearance    int      `json:"first_appearance"`
	RegressionPassed   int      `json:"regression_passed"`
	ReproductionPassed int      `json:"reproduction_passed"`
	Score              float64  `json:"score"` // what the strategy ordered the clusters by

	members []*Candidate // only during the vote
}

// Excluded is a candidate that took no part in the vote.
type Excluded struct {
	ID     string `json:"id"`
	Reason string `json:"reason"`
}

// A rule keeps the contenders with the best test evidence and orders their clusters.
type rule func(*election) (clusters []Cluster, evidence string)

var rules = map[Strategy]rule{Ladder: ladder, Agentless: agentless, CodeT: codeT, Consensus: consensus}

// Vote ranks the candidates. The same file always gives the same ranking.
// The strategy "" is Consensus, or Ladder for a run that stopped once that one's winner was known.
func (f *File) Vote(strategy Strategy) (Ranking, error) { return f.VoteWithin(strategy, TierNone) }

// VoteWithin is Vote with the winner taken from those that reach a tier, if any does. The others still vote.
func (f *File) VoteWithin(strategy Strategy, tier Tier) (Ranking, error) {
	if strategy == "" {
		strategy = map[bool]Strategy{false: Consensus, true: Ladder}[f.Run.UntilDecided]
	}
	if err := oneOf("the strategy", strategy, Strategies()...); err != nil {
		return Ranking{}, err
	}
	if f.Run.UntilDecided && strategy != Ladder {
		return Ranking{}, fmt.Errorf("the run stopped once the %s winner was known, so %s lacks its evidence: resume it without --until-decided", Ladder, strategy)
	}
	e := newElection(f, strategy, tier)
	ranking := Ranking{
		Tier: TierNone, Strategy: strategy, ReproValid: f.Run.ReproValid, Considered: len(f.Candidates),
		Clusters: []Cluster{}, Excluded: e.excluded, Disputed: e.disputes,
	}
	if len(e.voters) > 0 {
		ranking.Clusters, ranking.Evidence = rules[strategy](e)
		e.declare(&ranking)
	}
	if ranking.TierDetail = f.describe(ranking); ranking.Unconfirmed {
		ranking.TierDetail += "; this rests on selected tests, so resume the run with this strategy or without --fast"
	}
	return ranking, nil
}

// Pick is Vote for a benchmark, which needs an answer for every bug: where the
// baseline is unverified it ranks as if no test had been asked for, in tier untested.
func (f *File) Pick(strategy Strategy) (Ranking, error) {
	pool := *f
	pool.Run.NoTests = f.Run.NoTests || f.Run.Baseline != BaselineOK
	return pool.Vote(strategy)
}

// Find returns the candidate with an id, or nil.
func (f *File) Find(id string) *Candidate {
	if i := slices.IndexFunc(f.Candidates, func(c Candidate) bool { return c.ID == id }); i >= 0 {
		return &f.Candidates[i]
	}
	return nil
}

func (f *File) exclusion(c *Candidate) string {
	switch {
	case c.Apply.Status == ApplyFailed:
		return "it did not apply"
	case c.Apply.Status != ApplyOK:
		return "it was not evaluated"
	case c.Key() == "" && len(c.SetAside) > 0:
		return "it changes no code beyond its edits that were set aside"
	case c.Key() == "":
		return "it changes no code"
	case Rejection(c.Findings, f.Run.LintFailOn) != "":
		return Rejection(c.Findings, f.Run.LintFailOn)
	case f.Run.NoTests:
		return ""
	case f.Run.Baseline != BaselineOK:
		return "the tests cannot judge it: the baseline is unverified"
	case c.Regression == Error || c.Regression == NotEvaluated && !c.unseen():
		return cmp.Or(c.Reason, "its tests did not run")
	}
	return ""
}

func (f *File) tier(c *Candidate) Tier {
	switch {
	case f.Run.NoTests:
		return TierUntested
	case c.Regression != Passed && !c.unseen():
		return TierApplied
	case f.Run.ReproValid && c.Fixes():
		return TierReproduction
	}
	return TierRegression
}

func (f *File) describe(r Ranking) string {
	switch tier := r.Tier; {
	case tier == TierReproduction:
		return "the winner passes the reproduction and breaks no test"
	case tier == TierRegression && f.Run.ReproValid:
		return "the winner breaks no test, but it does not pass the whole reproduction"
	case tier == TierRegression:
		return "the winner breaks no test; no reproduction of yours shows that it fixes the bug"
	case tier == TierApplied && r.Good:
		return "the winner breaks only disputed tests, which may pin the bug"
	case tier == TierApplied && slices.ContainsFunc(f.Candidates, func(c Candidate) bool { return c.Regression == Passed }):
		return "the winner fails tests, and those that passed the suite did no better"
	case tier == TierApplied:
		return "no candidate passed the tests; the winner is only the best of those that failed"
	case tier == TierUntested:
		return "no test was run; the winner is only the change that the pool agrees on most"
	case f.Run.Baseline != BaselineOK && !f.Run.NoTests:
		return "the baseline is unverified: " + f.Run.BaselineDetail
	}
	return "no candidate applied, changed code and was tested"
}

// best keeps the candidates with the highest merit.
func best[T cmp.Ordered](candidates []*Candidate, merit func(*Candidate) T) []*Candidate {
	var kept []*Candidate
	var highest T
	for _, c := range candidates {
		if m := merit(c); len(kept) == 0 || m > highest {
			kept, highest = []*Candidate{c}, m
		} else if m == highest {
			kept = append(kept, c)
		}
	}
	return kept
}

// preferring keeps the candidates that have a quality, or all of them if none has it.
func preferring(candidates []*Candidate, has func(*Candidate) bool) []*Candidate {
	if kept := slices.DeleteFunc(slices.Clone(candidates), func(c *Candidate) bool { return !has(c) }); len(kept) > 0 {
		return kept
	}
	return candidates
}

// clusterBy groups candidates that are in index order, scoring each cluster by its size.
func clusterBy(candidates []*Candidate, key func(*Candidate) string) []Cluster {
	var clusters []Cluster
	position := map[string]int{}
	for _, c := range candidates {
		k := key(c)
		if _, seen := position[k]; !seen {
			position[k] = len(clusters)
			clusters = append(clusters, Cluster{Key: k, Representative: c.ID, FirstAppearance: c.Index})
		}
		cluster := &clusters[position[k]]
		cluster.members, cluster.Members = append(cluster.members, c), append(cluster.Members, c.ID)
		cluster.Size++
		cluster.Score++
		if c.Regression == Passed {
			cluster.RegressionPassed++
		}
		if c.Fixes() {
			cluster.ReproductionPassed++
		}
	}
	return clusters
}

// ordered puts higher scores first, then larger clusters, then earlier ones.
func ordered(clusters []Cluster) []Cluster {
	slices.SortStableFunc(clusters, func(a, b Cluster) int { return cmp.Or(cmp.Compare(b.Score, a.Score), cmp.Compare(b.Size, a.Size)) })
	return clusters
}
