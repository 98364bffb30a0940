package verdict

import (
	"maps"
	"slices"
)

// source is tests of one origin: a reproduction, one author's tests, or those that are red at the base.
// However many they are, they speak with one voice.
type source struct {
	name    string
	authors []string // of rivals' tests
	checks  []check
}

// check is one test, and the voters of which it says something.
type check struct {
	test           string
	reproduces     bool // it does not pass at the base
	passed, failed []*Candidate
}

func (k check) splits() bool { return len(k.passed) > 0 && len(k.failed) > 0 }

// The names of the sources that have none of their own.
const (
	sourceSuite = "the suite"
	sourceRed   = "red at the base"
)

// sourcesOf gathers all that the tests say beyond whether old ones still pass.
func sourcesOf(f *File, voters []*Candidate) (sources []source) {
	if f.Run.NoTests {
		return nil
	}
	sources = append(reproductionSources(voters), redSource(f, voters))
	for _, set := range f.Run.RivalTests {
		if slices.ContainsFunc(set.Authors, func(id string) bool { return f.Find(id) != nil }) {
			sources = append(sources, set.source(voters))
		}
	}
	return sources
}

// passLists makes a source from the reproducing tests that each voter passes. Of those not in it, the tests say nothing.
func passLists(name string, voters []*Candidate, passes map[*Candidate][]string) source {
	passers := map[string]map[*Candidate]bool{}
	for c, tests := range passes {
		for _, test := range tests {
			if passers[test] == nil {
				passers[test] = map[*Candidate]bool{}
			}
			passers[test][c] = true
		}
	}
	s := source{name: name}
	for _, test := range slices.Sorted(maps.Keys(passers)) {
		k := check{test: test, reproduces: true}
		for _, c := range voters {
			if _, tried := passes[c]; passers[test][c] {
				k.passed = append(k.passed, c)
			} else if tried {
				k.failed = append(k.failed, c)
			}
		}
		s.checks = append(s.checks, k)
	}
	return s
}

func reproductionSources(voters []*Candidate) (sources []source) {
	passes := map[string]map[*Candidate][]string{}
	for _, c := range voters {
		for _, result := range c.reproductions() {
			if passes[result.Name] == nil {
				passes[result.Name] = map[*Candidate][]string{}
			}
			passes[result.Name][c] = result.passedTests()
		}
	}
	for _, name := range slices.Sorted(maps.Keys(passes)) {
		sources = append(sources, passLists(name, voters, passes[name]))
	}
	return sources
}

// reproductions are the candidate's results, with the one that a file of version 0 holds.
func (c *Candidate) reproductions() []ReproResult {
	if len(c.Reproductions) == 0 && c.Reproduction != nil {
		return []ReproResult{{Name: "reproduction", Status: *c.Reproduction}}
	}
	return c.Reproductions
}

// passedTests counts the whole command as a test too, since it may hold some that the base never reached.
func (r ReproResult) passedTests() []string {
	if r.Status == Passed {
		return append(slices.Clip(r.Fixed), WholeCommand)
	}
	return r.Fixed
}

func redSource(f *File, voters []*Candidate) source {
	passes := map[*Candidate][]string{}
	if base := f.Run.BaselineTests; base != nil {
		for _, c := range voters {
			if passes[c] = nil; c.Tests == nil {
				continue
			}
			// A test that is merely new may be the candidate's own, such as a doctest. Those of a file that did not load are not.
			passes[c] = slices.DeleteFunc(slices.Clone(c.Tests.NewlyPassing), func(test string) bool {
				_, failed := slices.BinarySearch(base.Failed, test)
				_, expected := slices.BinarySearch(base.Skipped, test)
				return !failed && !expected && len(base.Broken) == 0 && !base.Cut
			})
		}
	}
	return passLists(sourceRed, voters, passes)
}

func (set RivalTests) source(voters []*Candidate) source {
	results := map[string]RivalResult{}
	for _, result := range set.Results {
		results[result.ExecutionGroup] = result
	}
	s := source{name: "tests of " + set.Authors[0], authors: set.Authors}
	for _, test := range set.Tests {
		k := check{test: test, reproduces: slices.Contains(set.Reproducing, test)}
		for _, c := range voters {
			switch result, tried := results[c.ExecutionGroup]; {
			case !tried || slices.Contains(result.Excused, test):
			case slices.Contains(result.Failed, test):
				k.failed = append(k.failed, c)
			default:
				k.passed = append(k.passed, c)
			}
		}
		s.checks = append(s.checks, k)
	}
	return s
}

// fixers are the voters that pass some test which does not pass at the base. That also shows that their change runs.
func fixers(sources []source) map[*Candidate]bool {
	found := map[*Candidate]bool{}
	for _, s := range sources {
		for _, k := range s.checks {
			for _, c := range k.passed {
				found[c] = found[c] || k.reproduces
			}
		}
	}
	return found
}

// Difference is a test on which the finalists differ.
type Difference struct {
	Test   string   `json:"test"`
	Source string   `json:"source"` // "the suite", "red at the base", a reproduction's name, or "tests of" a candidate
	Passed []string `json:"passed"`
	Failed []string `json:"failed"`
}

// differences lists the tests that tell some of the finalists apart, at most MaxListedTests.
func differences(sources []source, finalists []*Candidate) []Difference {
	ids := func(among []*Candidate) (ids []string) {
		for _, c := range finalists {
			if slices.Contains(among, c) {
				ids = append(ids, c.ID)
			}
		}
		return ids
	}
	var all []Difference
	for _, s := range append(slices.Clip(sources), suiteSource(finalists)) {
		from := len(all)
		for _, k := range slices.Backward(s.checks) { // the whole command comes last, and only if it adds something
			d := Difference{Test: k.test, Source: s.name, Passed: ids(k.passed), Failed: ids(k.failed)}
			same := func(other Difference) bool { return slices.Equal(other.Passed, d.Passed) }
			if d.Passed != nil && d.Failed != nil && (k.test != WholeCommand || !slices.ContainsFunc(all[from:], same)) {
				all = append(all, d)
			}
		}
		slices.Reverse(all[from:])
	}
	return all[:min(len(all), MaxListedTests)]
}

// suiteSource is the old tests that some candidate breaks.
func suiteSource(candidates []*Candidate) source {
	breakers := breakersOf(candidates)
	s := source{name: sourceSuite}
	for _, test := range slices.Sorted(maps.Keys(breakers)) {
		passed := slices.DeleteFunc(slices.Clone(candidates), func(c *Candidate) bool {
			return slices.Contains(breakers[test], c) || c.Regression != Passed && !c.listsItsFailures()
		})
		s.checks = append(s.checks, check{test: test, passed: passed, failed: breakers[test]})
	}
	return s
}
