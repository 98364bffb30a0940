package verdict

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
)

// consensus keeps the candidates with the best test evidence, and among them
// prefers the change that the rest of the pool most nearly made too.
func consensus(f *File, voters []*Candidate) ([]Cluster, string) {
	// A patch of nothing but docs and scratch files cannot be the fix, unless all are.
	if coding := slices.DeleteFunc(slices.Clone(voters), func(c *Candidate) bool { return len(c.codeEdits()) == 0 }); len(coding) > 0 {
		voters = coding
	}
	weights := reproductionWeights(voters)
	evidence := func(c *Candidate) float64 {
		sum := 0.0
		for _, test := range c.fixed() {
			sum += weights[test]
		}
		return rounded(sum)
	}
	kept := best(best(fewestRegressions(voters), evidence), func(c *Candidate) int { return -len(c.Doubts()) })

	pool := newAgreement(voters)
	clusters := clusterBy(kept, (*Candidate).codeKey)
	for i := range clusters {
		clusters[i].Score = rounded(pool.support(clusters[i].members[0]))
	}
	clusters = ordered(clusters)
	top := clusters[0]
	text := fmt.Sprintf("%d of %d candidates have the best test evidence (%d reproduction tests passed, weight %g); the pool's support for this change is %g",
		len(kept), len(voters), len(top.members[0].fixed()), evidence(top.members[0]), top.Score)
	if f.Run.NoTests {
		text = fmt.Sprintf("the support of the %d candidates for this change is %g", len(voters), top.Score)
	}
	if len(clusters) > 1 {
		text += fmt.Sprintf(", against %g for the next", clusters[1].Score)
	}
	return clusters, text
}

// reproductionWeights values a test by how evenly it splits the pool. One that
// nobody or everybody passes tells the candidates apart no better than no test.
func reproductionWeights(voters []*Candidate) map[string]float64 {
	weights := map[string]float64{}
	for _, c := range voters {
		for _, test := range c.fixed() {
			weights[test]++
		}
	}
	for test, passers := range weights {
		share := passers / float64(len(voters))
		weights[test] = 4 * share * (1 - share)
	}
	return weights
}

// Doubts are the lint warnings that Consensus holds against a candidate: those that suggest that its code is broken.
// A right fix often adds a branch or a default, so the checks of upkeep say nothing about which candidate works.
func (c *Candidate) Doubts() []Finding {
	return slices.DeleteFunc(slices.Clone(c.Findings), func(f Finding) bool {
		return f.Severity != SeverityWarning || slices.Contains([]string{"complexity_delta", "contract_drift", "test_weakening"}, f.Check) ||
			slices.ContainsFunc(c.Edits, func(e FileEdit) bool { return e.Path == f.Path && e.Role != RoleCode })
	})
}

func (c *Candidate) codeEdits() []FileEdit {
	return slices.DeleteFunc(slices.Clone(c.Edits), func(e FileEdit) bool { return e.Role != RoleCode })
}

// codeKey is the vote key of the candidate's code alone.
func (c *Candidate) codeKey() string {
	code := c.codeEdits()
	if len(code) == 0 {
		return c.Key()
	}
	hash := sha256.New()
	for _, edit := range code {
		fmt.Fprintf(hash, "%s\x00%s\n", edit.Path, edit.Key)
	}
	return hex.EncodeToString(hash.Sum(nil))
}
