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
	var reasons []string
	running := fewestRegressions(e.contenders, dismissed(e.disputes))
	if dropped := len(e.contenders) - len(running); dropped > 0 {
		reasons = append(reasons, fmt.Sprintf("%d of the %d candidates broke more tests that count", dropped, len(e.contenders)))
	}
	narrow := func(kept []*Candidate, why func(*Candidate) string) (losers []*Candidate) {
		for rest := kept; len(running) > 0; running = running[1:] {
			if len(rest) > 0 && rest[0] == running[0] {
				rest = rest[1:]
			} else {
				losers, e.outranked[running[0].ID] = append(losers, running[0]), why(running[0])
			}
		}
		running = kept
		return losers
	}
	against := objections(e.sources)
	weight := func(c *Candidate) float64 { return -rounded(against[c]) }
	untrue := narrow(best(running, weight), func(*Candidate) string { return "it fails tests that could not judge the winner" })
	unrun := narrow(preferring(running, e.executed), func(*Candidate) string { return "the suite runs none of its change" })
	unfinished := narrow(e.finished(running), func(c *Candidate) string { return "it leaves " + e.leavesRed(c)[0] + " failing" })
	doubted := narrow(best(running, func(c *Candidate) int { return -len(c.Doubts()) }), func(c *Candidate) string {
		return c.Doubts()[0].Location + ": " + c.Doubts()[0].Message
	})

	pool := newAgreement(e.voters)
	clusters := clusterBy(running, (*Candidate).codeKey)
	for i := range clusters {
		clusters[i].Score = rounded(pool.support(clusters[i].members[0]))
	}
	clusters = ordered(clusters)

	if len(untrue) > 0 {
		reasons = append(reasons, e.advantage(clusters[0].members[0], untrue, best(untrue, weight)[0]))
	}
	if len(unrun) > 0 {
		reasons = append(reasons, "other changes passed without being run")
	}
	if len(unfinished) > 0 {
		reasons = append(reasons, "others fail their own tests, or do not update a test that they break")
	}
	if len(doubted) > 0 {
		reasons = append(reasons, "it has fewer lint warnings")
	}
	if len(clusters) > 1 {
		reasons = append(reasons, fmt.Sprintf("of the %d changes that nothing else separates, the pool's support for it is %g, against %g for the next",
			len(clusters), clusters[0].Score, clusters[1].Score))
	}
	return clusters, cmp.Or(strings.Join(reasons, "; "), "it is the only change in the running")
}

// advantage gives each loser the first test that it fails and the winner passes, and tells of the nearest loser's.
func (e *election) advantage(winner *Candidate, losers []*Candidate, nearest *Candidate) string {
	parting := map[*Candidate]string{}
	for _, s := range e.sources {
		for _, k := range s.checks {
			if !slices.Contains(k.passed, winner) {
				continue
			}
			for _, c := range k.failed {
				parting[c] = cmp.Or(parting[c], k.test+" ("+s.name+")")
			}
		}
	}
	for _, c := range losers {
		if parting[c] != "" {
			e.outranked[c.ID] = "it fails " + parting[c]
		}
	}
	if parting[nearest] == "" {
		return nearest.ID + " fails tests that could not judge the winner"
	}
	return fmt.Sprintf("it passes %s, which %s fails", parting[nearest], nearest.ID)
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

// finished drops the candidates that fail their own tests, or leave broken a test that another breaks and updates.
func (e *election) finished(candidates []*Candidate) []*Candidate {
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

// executed is false if the tests loaded the candidate's change and were seen to run none of it.
func (e *election) executed(c *Candidate) bool {
	return c.Reach == nil || c.Reach.Status != ReachLoaded || e.fixers[c]
}

// Doubts are the lint warnings that Consensus holds against a candidate: those that suggest that its code is broken.
// A right fix often adds a branch or a default, so the checks of upkeep say nothing about which candidate works.
func (c *Candidate) Doubts() []Finding {
	notCode := map[string]bool{}
	for _, edit := range c.Edits {
		notCode[edit.Path] = notCode[edit.Path] || edit.Role != RoleCode
	}
	return slices.DeleteFunc(slices.Clone(c.Findings), func(f Finding) bool {
		return f.Severity != SeverityWarning || slices.Contains([]string{"complexity_delta", "contract_drift", "test_weakening"}, f.Check) ||
			notCode[f.Path]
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
