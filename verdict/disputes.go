package verdict

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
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

// findDisputes finds the old tests that nobody satisfies along with a fix. Where several reasons hold, the first is given.
func (e *election) findDisputes() (all []Dispute) {
	found := map[string]Dispute{}
	breakers := breakersOf(e.voters)
	for _, d := range slices.Concat(e.rewritten(breakers), e.contradicted(), e.keptOnlyByIdlers(breakers)) {
		if earlier, seen := found[d.Test]; breakers[d.Test] != nil && (!seen || earlier.Upheld && !d.Upheld) {
			found[d.Test] = d
		}
	}
	for _, test := range slices.Sorted(maps.Keys(found)) {
		all = append(all, found[test])
	}
	return all
}

// rewritten disputes the old tests that a candidate breaks and rewrites.
func (e *election) rewritten(breakers map[string][]*Candidate) (found []Dispute) {
	for _, s := range e.sources {
		// Anybody can rewrite what they break, so the rewritten tests themselves do not count.
		rewrites := s.rewrites()
		counts := func(_ source, k check) bool { return !rewrites[k.test] }
		for _, test := range s.replaces {
			at := slices.IndexFunc(breakers[test], func(c *Candidate) bool { return slices.Contains(s.authors, c.ID) })
			if at < 0 {
				continue
			}
			author := breakers[test][at]
			deed := author.ID + " breaks and rewrites it"
			if test == WholeCommand {
				deed = author.ID + " passes it only with its own tests"
			}
			d := Dispute{Test: test, Why: deed + ", and no candidate that keeps it is seen to fix as much"}
			if keeper := e.keeperAsGood([]*Candidate{author}, false, counts); keeper != nil {
				d.Why, d.Upheld = deed+", but "+keeper.ID+" fixes as much and keeps it", true
			}
			found = append(found, d)
		}
	}
	return found
}

// rewrites are the tests that a source has in place of old ones. An id changes with the value that its parameter or
// title expects, so each old test that is gone takes the new one whose id begins most like its own.
func (s source) rewrites() map[string]bool {
	rewrites := map[string]bool{}
	for _, old := range s.replaces {
		rewrites[old] = true
	}
	for _, old := range s.replaces {
		// Less than a function's whole name, or half of a title, is no likeness.
		title := len(qualifiers().FindString(old))
		successor, longest := old, (title+len(old))/2
		if at := strings.IndexByte(old[title:], '['); at >= 0 {
			longest = title + at
		}
		for _, k := range s.checks {
			if n := commonPrefix(old, k.test); k.test == old {
				successor = old
				break
			} else if n > longest && k.reproduces && !rewrites[k.test] {
				successor, longest = k.test, n
			}
		}
		rewrites[successor] = true
	}
	return rewrites
}

var qualifiers = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[^\[]*(?:::| > )|^[\w./-]+\.`) })

func commonPrefix(a, b string) (n int) {
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return n
}

// contradicted disputes the old tests that are broken by all who pass some reproduction.
func (e *election) contradicted() (found []Dispute) {
	rewriters := map[string]int{}
	for _, set := range e.Run.RivalTests {
		for _, test := range set.Replaces {
			rewriters[test] += len(set.Authors)
		}
	}
	for _, s := range e.sources {
		for _, k := range s.checks {
			// To pass another's rewrite is only to break the old test in the same way.
			if !k.reproduces || slices.Contains(s.replaces, k.test) && rewriters[k.test] < independentVoices {
				continue
			}
			var against []Dispute
			for test, breakers := range breakersOf(k.passed) {
				if why := s.whyDisputed(k, test); len(breakers) == len(k.passed) && why != "" {
					against = append(against, Dispute{Test: test, Why: why})
				}
			}
			// Candidates that agree with each other do not overrule tests that none of them wrote.
			if against != nil && e.keeperAsGood(k.passed, true, func(other source, _ check) bool { return other.author == nil }) == nil {
				found = append(found, against...)
			}
		}
	}
	return found
}

// keptOnlyByIdlers disputes the old tests that several candidates break, where a reproduction shows
// none of the others to fix anything. Doing nothing keeps every test, so this holds even where nobody passes one.
func (e *election) keptOnlyByIdlers(breakers map[string][]*Candidate) (found []Dispute) {
	fixing := slices.DeleteFunc(slices.Clone(e.voters), func(c *Candidate) bool { return !e.fixers[c] })
	brokenByFixers := breakersOf(fixing)
	for test, all := range breakers {
		if e.Run.ReproValid && test != WholeCommand && len(all) >= independentVoices && len(brokenByFixers[test]) == len(fixing) {
			found = append(found, Dispute{Test: test, Why: fmt.Sprintf("%d candidates break it, and none that keeps it passes a reproduction", len(all))})
		}
	}
	return found
}

// keeperAsGood finds a candidate that breaks nothing, is seen to fix something, and of the reproducing tests that
// count fails none that a breaker passes. To be better, it must also pass one that no breaker does.
func (e *election) keeperAsGood(breakers []*Candidate, better bool, counts func(source, check) bool) *Candidate {
	breaks, behind, ahead := map[*Candidate]bool{}, map[*Candidate]bool{}, map[*Candidate]bool{}
	for _, c := range breakers {
		breaks[c] = true
	}
	for _, s := range e.sources {
		for _, k := range s.checks {
			if !k.reproduces || !counts(s, k) {
				continue
			}
			marks, marked := ahead, k.passed
			if slices.ContainsFunc(k.passed, func(c *Candidate) bool { return breaks[c] }) {
				marks, marked = behind, k.failed
			}
			for _, c := range marked {
				marks[c] = true
			}
		}
	}
	for _, c := range e.voters {
		if e.fixers[c] && !behind[c] && (ahead[c] || !better) && c.regressions(nil) == 0 {
			return c
		}
	}
	return nil
}

// whyDisputed says why a check, all of whose passers break an old test, counts against that test. It is "" if it does not.
func (s source) whyDisputed(k check, old string) string {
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
