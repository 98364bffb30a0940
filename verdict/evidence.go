package verdict

import (
	"fmt"
	"maps"
	"slices"
)

// source is tests of one origin: a reproduction, one author's tests, or those that are red at the base.
type source struct {
	name     string
	checks   []check
	supplied bool // it is a reproduction that the user brought
	// Of a candidate's own tests: the first that brought them, and the old tests that they take the place of.
	author   *Candidate
	authors  []string // all who did
	replaces []string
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
		if i := slices.IndexFunc(voters, func(c *Candidate) bool { return slices.Contains(set.Authors, c.ID) }); i >= 0 {
			sources = append(sources, set.source(voters[i], voters))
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
	tests := slices.Sorted(maps.Keys(passers))
	if i := slices.Index(tests, WholeCommand); i >= 0 { // it says least, so it comes last
		tests = append(slices.Delete(tests, i, i+1), WholeCommand)
	}
	s := source{name: name}
	for _, test := range tests {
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
		s := passLists(name, voters, passes[name])
		s.supplied = true
		sources = append(sources, s)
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

func (set RivalTests) source(author *Candidate, voters []*Candidate) source {
	results := map[string]RivalResult{}
	for _, result := range set.Results {
		results[result.ExecutionGroup] = result
	}
	s := source{name: "tests of " + author.ID, author: author, authors: set.Authors, replaces: set.Replaces}
	if len(set.Authors) > 1 {
		s.name += fmt.Sprintf(" and %d more", len(set.Authors)-1)
	}
	for _, test := range set.Tests {
		k := check{test: test, reproduces: slices.Contains(set.Reproducing, test)}
		for _, c := range voters {
			switch result, tried := results[c.ExecutionGroup]; {
			case !tried:
			case result.Outcome(test) == Failed:
				k.failed = append(k.failed, c)
			case result.Outcome(test) == Passed:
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
