package pipeline

import (
	"cmp"
	"math"
	"slices"

	"github.com/patchwinnow/winnow/verdict"
)

// standings track, for one tier of the ladder, what each cluster has and could still get.
type standings struct {
	clusters []*cluster
	byKey    map[string]*cluster
	inTier   func(*verdict.Candidate) bool
	leader   *cluster
	rivals   []*cluster // those that might still unseat the leader
}

type cluster struct {
	sure      tally
	open      []*change // untested, by first appearance
	openVotes int
}

// tally is a cluster's votes in the tier, and its earliest voter.
type tally struct {
	votes, first int
}

func (t tally) plus(votes, first int) tally { return tally{t.votes + votes, min(t.first, first)} }

// compare orders tallies as the ladder does, the better first.
func (t tally) compare(other tally) int {
	return cmp.Or(cmp.Compare(other.votes, t.votes), cmp.Compare(t.first, other.first))
}

// atBest is the cluster's tally if all of its untested changes pass.
func (c *cluster) atBest() tally {
	if len(c.open) == 0 {
		return c.sure
	}
	return c.sure.plus(c.openVotes, c.open[0].members[0])
}

func newStandings(all, open []*change, inTier func(*verdict.Candidate) bool) *standings {
	s := &standings{byKey: map[string]*cluster{}, inTier: inTier}
	isOpen := map[*change]bool{}
	for _, c := range open {
		isOpen[c] = true
	}
	for _, c := range all {
		if c.prepared.Key() == "" {
			continue
		}
		group := s.byKey[c.prepared.Key()]
		if group == nil {
			group = &cluster{sure: tally{first: math.MaxInt}}
			s.byKey[c.prepared.Key()], s.clusters = group, append(s.clusters, group)
		}
		if isOpen[c] {
			group.open, group.openVotes = append(group.open, c), group.openVotes+len(c.members)
		} else {
			s.count(group, c)
		}
	}
	slices.SortFunc(s.clusters, func(a, b *cluster) int { return a.atBest().compare(b.atBest()) })
	s.rivals = s.clusters
	return s
}

func (s *standings) count(group *cluster, c *change) {
	if !s.inTier(&c.verdict) {
		return
	}
	if group.sure = group.sure.plus(len(c.members), c.members[0]); s.leader == nil || group.sure.compare(s.leader.sure) < 0 {
		s.leader = group
	}
}

// order lists the untested changes, those of the most promising cluster first.
func (s *standings) order() []*change {
	var changes []*change
	for _, group := range s.clusters {
		changes = append(changes, group.open...)
	}
	return changes
}

// close takes in the result of the next change of order.
func (s *standings) close(c *change) {
	group := s.byKey[c.prepared.Key()]
	group.open, group.openVotes = group.open[1:], group.openVotes-len(c.members)
	s.count(group, c)
}

// decided reports whether the winner stays the same whatever the untested changes do.
func (s *standings) decided() bool {
	if s.leader == nil || s.leader.atBest().first < s.leader.sure.first {
		return false
	}
	// A cluster that cannot pass the leader now never will, so it is looked at once.
	harmless := func(group *cluster) bool { return group == s.leader || s.leader.sure.compare(group.atBest()) < 0 }
	for len(s.rivals) > 0 && s.rivals[0] != s.leader && harmless(s.rivals[0]) {
		s.rivals = s.rivals[1:]
	}
	return !slices.ContainsFunc(s.rivals, func(group *cluster) bool { return !harmless(group) })
}
