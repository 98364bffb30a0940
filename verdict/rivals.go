package verdict

import "slices"

// RivalTests is one set of tests that candidates added or changed, and its row of the matrix against the pool.
// It is evidence for the ranking, and changes no verdict.
type RivalTests struct {
	Key     string   `json:"key"`     // of the files and the authors' changes
	Authors []string `json:"authors"` // the candidates that brought these very files
	Files   []string `json:"files"`
	// Tests are those of the set that pass with an author's patch, at most MaxListedTests.
	Tests []string `json:"tests,omitempty"`
	// Reproducing are those of Tests that do not pass at the base.
	Reproducing []string `json:"reproducing,omitempty"`
	// Replaces are old tests that an author breaks, and that the set rewrites or removes.
	Replaces []string      `json:"replaces,omitempty"`
	Results  []RivalResult `json:"results,omitempty"` // one for each distinct change that was tried, the authors' too
	Detail   string        `json:"detail,omitempty"`  // why there are no Tests
	Cut      bool          `json:"cut,omitempty"`     // one of the run's limits kept it from being tried
}

// RivalResult is what a set's Tests did with one change. Those in neither list passed.
type RivalResult struct {
	ExecutionGroup string   `json:"execution_group"`
	Failed         []string `json:"failed,omitempty"`
	// Excused say nothing against the change: they need names that only their author has, or they did not run.
	Excused []string `json:"excused,omitempty"`
	// Red is, for an author, the tests and files that newly fail with the set's files in place, be they in Tests or not.
	Red []string `json:"red,omitempty"`
}

// Outcome is what one of the set's Tests says of the change: Passed, Failed, or NotEvaluated if it is excused.
func (r RivalResult) Outcome(test string) Status {
	switch {
	case slices.Contains(r.Excused, test):
		return NotEvaluated
	case slices.Contains(r.Failed, test):
		return Failed
	}
	return Passed
}

// leavesRed lists what would newly fail if a candidate were applied with its own tests.
func (f *File) leavesRed(c *Candidate) []string {
	red := c.Broken()
	for _, set := range f.Run.RivalTests {
		if !slices.Contains(set.Authors, c.ID) {
			continue
		}
		if own := slices.IndexFunc(set.Results, func(r RivalResult) bool { return r.ExecutionGroup == c.ExecutionGroup }); own >= 0 {
			red = slices.DeleteFunc(red, func(test string) bool { return slices.Contains(set.Replaces, test) || slices.Contains(set.Tests, test) })
			red = append(red, set.Results[own].Red...)
		}
	}
	slices.Sort(red)
	return slices.Compact(red)
}

// WholeCommand stands in a list of tests for a command that names none.
const WholeCommand = "(the test command)"
