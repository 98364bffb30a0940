package verdict

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
)

// consensus keeps the candidates that break the fewest undisputed tests, and weighs for each
// the tests that it fails against how nearly the rest of the pool made the same change.
func consensus(e *election) ([]Cluster, string) {
	against := objections(e.sources)
	kept := fewestRegressions(e.contenders, dismissed(e.disputes))
	kept = best(kept, func(c *Candidate) float64 { return -rounded(against[c]) })
	kept = best(kept, func(c *Candidate) int {
		if e.unexecuted(c) {
			return 0
		}
		return 1
	})
	kept = best(kept, func(c *Candidate) int { return -len(c.Doubts()) })

	pool := newAgreement(e.voters)
	clusters := clusterBy(kept, (*Candidate).codeKey)
	for i := range clusters {
		clusters[i].Score = rounded(pool.support(clusters[i].members[0]))
	}
	clusters = ordered(clusters)
	top := clusters[0]
	text := fmt.Sprintf("%d of %d candidates have the best test evidence; the pool's support for this change is %g", len(kept), len(e.voters), top.Score)
	if e.Run.NoTests {
		text = fmt.Sprintf("the support of the %d candidates for this change is %g", len(e.voters), top.Score)
	}
	if len(clusters) > 1 {
		text += fmt.Sprintf(", against %g for the next", clusters[1].Score)
	}
	return clusters, text
}

// objections is how much the tests that a candidate fails weigh.
func objections(sources []source) map[*Candidate]float64 {
	against := map[*Candidate]float64{}
	for _, s := range sources {
		splitting := slices.DeleteFunc(slices.Clone(s.checks), func(k check) bool { return !k.splits() })
		for _, k := range splitting {
			share := float64(len(k.passed)) / float64(len(k.passed)+len(k.failed))
			for _, c := range k.failed {
				against[c] += share / float64(len(splitting))
			}
		}
	}
	return against
}

// unexecuted reports whether the tests loaded the candidate's change and were seen to run none of it.
func (e *election) unexecuted(c *Candidate) bool {
	return c.Reach != nil && c.Reach.Status == ReachLoaded && !e.fixers[c]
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
