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
	// Upheld says that the test still counts against those who break it, since only one candidate objects to it.
	Upheld bool `json:"upheld,omitempty"`
}

// independentVoices is how many must agree against an old test: one candidate alone could rewrite whatever it breaks.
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
func disputes(f *File, voters []*Candidate, sources []source) []Dispute {
	found := map[string]Dispute{}
	for _, set := range f.Run.RivalTests {
		for _, test := range set.Replaces {
			found[test] = Dispute{test, set.Authors[0] + " breaks it and rewrites it, but no other candidate bears that out", true}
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

// objection says why a check, all of whose passers break an old test, counts against that test. It is "" if it does not.
func (s source) objection(k check, old string) string {
	rewrites := k.test == old && (s.authors != nil || old != WholeCommand)
	switch {
	case rewrites && s.authors == nil: // whoever supplied it is one voice
		return s.name + " rewrites it, and every candidate that passes the new version breaks the old"
	case len(k.passed) < independentVoices:
		return ""
	case rewrites:
		return fmt.Sprintf("%s rewrites it, and %d candidates pass the new version in place of the old", s.authors[0], len(k.passed))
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
