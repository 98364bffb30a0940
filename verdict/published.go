package verdict

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

func ladder(e *election) ([]Cluster, string) {
	tiers := Tiers()
	kept := best(e.contenders, func(c *Candidate) int { return -slices.Index(tiers, e.tier(c)) })
	clusters := ordered(clusterBy(kept, (*Candidate).Key))
	return clusters, majority(clusters, len(kept), "in the best tier")
}

func agentless(e *election) ([]Cluster, string) {
	kept := preferring(fewestRegressions(e.contenders, nil), func(c *Candidate) bool { return e.Run.ReproValid && c.Fixes() })
	clusters := ordered(clusterBy(kept, (*Candidate).Key))
	return clusters, majority(clusters, len(kept), "with the fewest regressions and the best reproduction result")
}

// codeT scores a group that passes the same tests by their number times the root of its size.
func codeT(e *election) ([]Cluster, string) {
	kept := fewestRegressions(e.contenders, nil)
	signature := func(c *Candidate) string { return strings.Join(c.fixed(), "\x00") }
	groupSize := map[string]int{}
	for _, c := range kept {
		groupSize[signature(c)]++
	}
	score := func(c *Candidate) float64 {
		return rounded(float64(len(c.fixed())) * math.Sqrt(float64(groupSize[signature(c)])))
	}
	kept = best(kept, score)
	clusters := ordered(clusterBy(kept, (*Candidate).Key))
	top := clusters[0].members[0]
	return clusters, fmt.Sprintf("its group of %d passes %d reproduction tests (score %g); %s",
		groupSize[signature(top)], len(top.fixed()), score(top), majority(clusters, len(kept), "with that score"))
}

func fewestRegressions(voters []*Candidate, dismissed map[string]bool) []*Candidate {
	return best(voters, func(c *Candidate) int { return -c.regressions(dismissed) })
}

// regressions counts the old tests that the candidate breaks. An unknown number is the largest.
func (c *Candidate) regressions(dismissed map[string]bool) int {
	standing := slices.DeleteFunc(c.Broken(), func(test string) bool { return dismissed[test] })
	switch {
	case c.listsItsFailures() && len(standing) == 0:
		return 0
	case c.Regression == Failed && c.Tests != nil && c.Tests.RegressedCount > 0 && !c.Tests.Partial:
		return c.Tests.RegressedCount - (len(c.Broken()) - len(standing))
	}
	return math.MaxInt
}

// fixed names the reproduction tests that the candidate passes.
func (c *Candidate) fixed() (names []string) {
	for _, result := range c.reproductions() {
		for _, test := range result.passedTests() {
			names = append(names, result.Name+"\t"+test)
		}
	}
	return names
}

func majority(clusters []Cluster, survivors int, which string) string {
	text := fmt.Sprintf("among the candidates %s, this change has %d of %d votes", which, clusters[0].Size, survivors)
	switch {
	case len(clusters) == 1:
		return text
	case clusters[1].Size == clusters[0].Size:
		return text + "; it ties with the next change and wins only by coming first"
	}
	return fmt.Sprintf("%s; the next change has %d", text, clusters[1].Size)
}

// rounded keeps sums that differ only by floating-point noise equal.
func rounded(score float64) float64 { return math.Round(score*1e6) / 1e6 }
