package verdict

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
)

// consensus narrows the contenders by one kind of evidence after another, and orders the rest
// by how nearly the pool made the same change. It tells of each step that dropped somebody.
func consensus(e *election) ([]Cluster, string) {
	against := objections(e.sources)
	sound := fewestRegressions(e.contenders, dismissed(e.disputes))
	proven := best(sound, func(c *Candidate) float64 { return -rounded(against[c]) })
	executed := preferring(proven, func(c *Candidate) bool { return !e.unexecuted(c) })
	green := e.mostComplete(executed)
	kept := best(green, func(c *Candidate) int { return -len(c.Doubts()) })

	pool := newAgreement(e.voters)
	clusters := clusterBy(kept, (*Candidate).codeKey)
	for i := range clusters {
		clusters[i].Score = rounded(pool.support(clusters[i].members[0]))
	}
	clusters = ordered(clusters)

	var reasons []string
	winner := clusters[0].members[0]
	if dropped := len(e.contenders) - len(sound); dropped > 0 {
		reasons = append(reasons, fmt.Sprintf("it breaks fewer undisputed tests than %d of the %d candidates", dropped, len(e.contenders)))
	}
	if len(proven) < len(sound) {
		losers := slices.DeleteFunc(slices.Clone(sound), func(c *Candidate) bool { return rounded(against[c]) == rounded(against[winner]) })
		reasons = append(reasons, e.advantage(winner, best(losers, func(c *Candidate) float64 { return -against[c] })[0]))
	}
	if len(executed) < len(proven) {
		reasons = append(reasons, "other changes passed without being run")
	}
	if len(green) < len(executed) {
		reasons = append(reasons, "others fail their own tests, or do not update a test that they break")
	}
	if len(kept) < len(green) {
		reasons = append(reasons, "it has fewer lint warnings")
	}
	if len(clusters) > 1 {
		reasons = append(reasons, fmt.Sprintf("of the %d changes that nothing else separates, the pool's support for it is %g, against %g for the next",
			len(clusters), clusters[0].Score, clusters[1].Score))
	}
	return clusters, cmp.Or(strings.Join(reasons, "; "), "it is the only change in the running")
}

// advantage names a test that parts the winner from a rival against which more tests speak.
func (e *election) advantage(winner, rival *Candidate) string {
	if found := slices.DeleteFunc(differences(e.sources, []*Candidate{winner, rival}), func(d Difference) bool {
		return d.Passed[0] != winner.ID || d.Source == sourceSuite
	}); len(found) > 0 {
		return fmt.Sprintf("it passes %s (%s), which %s fails", found[0].Test, found[0].Source, rival.ID)
	}
	return rival.ID + " fails tests that say nothing against it"
}

// objections is how much the tests that a candidate fails weigh. A test weighs the share of the pool that passes it.
// Each author is one voice however many tests it brings, and so is the user.
func objections(sources []source) map[*Candidate]float64 {
	voices := [][]check{nil}
	for _, s := range sources {
		if splitting := slices.DeleteFunc(slices.Clone(s.checks), func(k check) bool { return !k.splits() }); s.supplied {
			voices[0] = append(voices[0], splitting...)
		} else {
			voices = append(voices, splitting)
		}
	}
	against := map[*Candidate]float64{}
	for _, checks := range voices {
		for _, k := range checks {
			share := float64(len(k.passed)) / float64(len(k.passed)+len(k.failed))
			for _, c := range k.failed {
				against[c] += share / float64(len(checks))
			}
		}
	}
	return against
}

// mostComplete drops the candidates that fail their own tests, or leave broken a test that another breaks and updates.
func (e *election) mostComplete(candidates []*Candidate) []*Candidate {
	red, updated := map[*Candidate][]string{}, map[string]bool{}
	for _, c := range candidates {
		red[c] = e.leavesRed(c)
		for _, test := range c.Broken() {
			updated[test] = updated[test] || !slices.Contains(red[c], test)
		}
	}
	return preferring(candidates, func(c *Candidate) bool {
		broken := c.Broken()
		return !slices.ContainsFunc(red[c], func(test string) bool { return updated[test] || !slices.Contains(broken, test) })
	})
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
