package verdict

import (
	"maps"
	"slices"
)

// Difference is a test on which the finalists differ.
type Difference struct {
	Test   string   `json:"test"`
	Source string   `json:"source"` // "the suite", "red at the base", a reproduction's name, or "tests of" a candidate
	Passed []string `json:"passed"`
	Failed []string `json:"failed"`
}

// differences lists at most MaxListedTests tests that tell finalists apart. Those are in rank order,
// and what parts the winner from its nearest rival comes first.
func differences(sources []source, finalists []*Candidate) []Difference {
	byRank := make([][]Difference, len(finalists))
	for _, s := range append(slices.Clip(sources), suiteSource(finalists)) {
		var seen [][]string
		for _, k := range s.checks {
			d, rank := k.among(finalists)
			repeats := k.test == WholeCommand && slices.ContainsFunc(seen, func(passed []string) bool { return slices.Equal(passed, d.Passed) })
			if d.Source = s.name; rank > 0 && !repeats {
				byRank[rank], seen = append(byRank[rank], d), append(seen, d.Passed)
			}
		}
	}
	all := slices.Concat(byRank...)
	return all[:min(len(all), MaxListedTests)]
}

// among also gives the rank of the first finalist that differs from one above it, or 0.
func (k check) among(finalists []*Candidate) (d Difference, first int) {
	d.Test = k.test
	for rank, c := range finalists {
		if slices.Contains(k.passed, c) {
			d.Passed = append(d.Passed, c.ID)
		} else if slices.Contains(k.failed, c) {
			d.Failed = append(d.Failed, c.ID)
		}
		if first == 0 && d.Passed != nil && d.Failed != nil {
			first = rank
		}
	}
	return d, first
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
