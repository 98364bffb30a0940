package verdict

import (
	"fmt"
	"maps"
	"slices"
)

// Dispute is an old test that may pin the bug, for a person to look at.
type Dispute struct {
	Test string `json:"test"`
	Why  string `json:"why"`
	// Upheld says that the test still counts against those who break it, since another candidate shows no need to.
	Upheld bool `json:"upheld,omitempty"`
}

// independentVoices is how many candidates make a pattern of breaking an old test.
const independentVoices = 2

func breakersOf(candidates []*Candidate) map[string][]*Candidate {
	breakers := map[string][]*Candidate{}
	for _, c := range candidates {
		for _, test := range c.Broken() {
			breakers[test] = append(breakers[test], c)
		}
	}
	return breakers
}

// listsItsFailures reports whether Broken is all that the candidate breaks.
func (c *Candidate) listsItsFailures() bool {
	return c.Runs() && (c.Tests == nil || !c.Tests.Partial && c.Tests.RegressedCount == len(c.Tests.Regressed))
}

// disputes finds the old tests that nobody satisfies along with a reproduction.
func disputes(voters []*Candidate, sources []source) []Dispute {
	found := map[string]Dispute{}
	for _, s := range sources {
		if len(s.replaces) == 0 {
			continue
		}
		d := Dispute{Why: s.author.ID + " breaks and rewrites it, and no candidate that keeps it is seen to fix as much"}
		if keeper := s.equalKeeper(voters, sources); keeper != nil {
			d = Dispute{Why: s.author.ID + " breaks and rewrites it, but " + keeper.ID + " fixes as much and keeps it", Upheld: true}
		}
		for _, d.Test = range s.replaces {
			found[d.Test] = d
		}
	}
	for _, s := range sources {
		for _, k := range s.checks {
			if !k.reproduces {
				continue
			}
			for test, breakers := range breakersOf(k.passed) {
				if why := s.objection(k, test); len(breakers) == len(k.passed) && why != "" && (found[test].Upheld || found[test].Why == "") {
					found[test] = Dispute{Test: test, Why: why}
				}
			}
		}
	}
	var all []Dispute
	breakers := breakersOf(voters)
	for _, test := range slices.Sorted(maps.Keys(found)) {
		if breakers[test] != nil {
			all = append(all, found[test])
		}
	}
	return all
}

// equalKeeper finds a candidate that makes an author's rewriting needless: it breaks nothing, is seen to fix
// something, and fails no other reproduction that the author passes. Anybody can rewrite what they break, so the
// rewritten tests themselves do not count.
func (s source) equalKeeper(voters []*Candidate, sources []source) *Candidate {
	fixes, behind := fixers(sources), map[*Candidate]bool{}
	for _, other := range sources {
		for _, k := range other.checks {
			if k.reproduces && !slices.Contains(s.replaces, k.test) && slices.Contains(k.passed, s.author) {
				for _, c := range k.failed {
					behind[c] = true
				}
			}
		}
	}
	if i := slices.IndexFunc(voters, func(c *Candidate) bool { return c.regressions(nil) == 0 && fixes[c] && !behind[c] }); i >= 0 {
		return voters[i]
	}
	return nil
}

// objection says why a check, all of whose passers break an old test, counts against that test. It is "" if it does not.
func (s source) objection(k check, old string) string {
	rewrites := k.test == old && (s.author != nil || old != WholeCommand)
	switch {
	case rewrites && s.author == nil: // whoever supplied it is one voice
		return s.name + " rewrites it, and every candidate that passes the new version breaks the old"
	case len(k.passed) < independentVoices:
		return ""
	case rewrites:
		return fmt.Sprintf("%s rewrites it, and %d candidates pass the new version in place of the old", s.author.ID, len(k.passed))
	case old == WholeCommand: // they may fail it for different reasons
		return ""
	}
	return fmt.Sprintf("all %d candidates that pass %s (%s) break it", len(k.passed), k.test, s.name)
}

// dismissed is the tests that are no veto.
func dismissed(disputes []Dispute) map[string]bool {
	tests := map[string]bool{}
	for _, d := range disputes {
		tests[d.Test] = !d.Upheld
	}
	return tests
}
