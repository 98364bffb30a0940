package report

import (
	"cmp"
	"maps"
	"slices"

	"github.com/patchwinnow/winnow/internal/output/render"
	"github.com/patchwinnow/winnow/verdict"
)

// question is a row, and how to fill it in. A list of them starts with a command, and goes on with its tests.
type question struct {
	Row
	ask func(*verdict.Candidate) Cell
}

// reproductionQuestions has a valid reproduction, the tests that it must fix, and any other that a candidate did.
func (b *builder) reproductionQuestions(repro verdict.Reproduction) []question {
	required := map[string]bool{}
	for _, c := range b.byID {
		for _, test := range reproResult(c, repro.Name).Fixed {
			required[test] = false
		}
	}
	base := cmp.Or(repro.Tests, &verdict.Tests{})
	for _, test := range base.Failed {
		if !slices.Contains(repro.Excused, test) {
			required[test] = true
		}
	}
	questions := []question{{
		Row{Name: Text(repro.Name), Command: true, Base: cellFailed},
		func(c *verdict.Candidate) Cell { return cellOf(reproResult(c, repro.Name).Status) },
	}}
	for _, test := range slices.Sorted(maps.Keys(required)) {
		questions = append(questions, question{
			Row{Name: Text(test), Base: baseCell(base, test)},
			func(c *verdict.Candidate) Cell {
				return reproTestCell(reproResult(c, repro.Name), test, required[test])
			},
		})
	}
	return questions
}

func reproResult(c *verdict.Candidate, name string) verdict.ReproResult {
	if i := slices.IndexFunc(c.Reproductions, func(r verdict.ReproResult) bool { return r.Name == name }); i >= 0 {
		return c.Reproductions[i]
	}
	if len(c.Reproductions) == 0 && c.Reproduction != nil { // agentless-mcp has only one
		return verdict.ReproResult{Status: *c.Reproduction}
	}
	return verdict.ReproResult{Status: verdict.NotEvaluated}
}

func reproTestCell(result verdict.ReproResult, test string, required bool) Cell {
	switch {
	case required && result.Status == verdict.Passed || slices.Contains(result.Fixed, test):
		return cellPassed
	case result.Status == verdict.NotEvaluated:
		return cellNotRun
	case (result.Status == verdict.Failed || result.Status == verdict.Passed) && len(result.Fixed) < verdict.MaxListedTests:
		return cellUnfixed
	}
	return cellUnknown
}

// rivalQuestions has a set of candidates' own tests, and those of them that fail at the base or for somebody.
func rivalQuestions(set verdict.RivalTests) []question {
	results, failed := map[string]verdict.RivalResult{}, map[string]bool{}
	for _, result := range set.Results {
		results[result.ExecutionGroup] = result
		for _, test := range result.Failed {
			failed[test] = true
		}
	}
	ask := func(name string, tests ...string) question {
		row := Row{Name: Text(name), Base: cellPassed}
		if slices.ContainsFunc(tests, func(test string) bool { return slices.Contains(set.Reproducing, test) }) {
			row.Base = cellFailed
		}
		return question{row, func(c *verdict.Candidate) Cell {
			if result, tried := results[c.ExecutionGroup]; tried {
				return rivalCell(result, tests)
			}
			return cellNotRun
		}}
	}
	questions := []question{ask("tests of "+render.Some(set.Authors, 1), set.Tests...)}
	questions[0].Command = true
	for _, test := range set.Tests {
		if failed[test] || slices.Contains(set.Reproducing, test) {
			questions = append(questions, ask(test, test))
		}
	}
	return questions
}

// rivalCell is the worst outcome of some tests.
func rivalCell(result verdict.RivalResult, tests []string) Cell {
	cell := cellPassed
	for _, test := range tests {
		switch result.Outcome(test) {
		case verdict.Failed:
			return cellFailed
		case verdict.NotEvaluated:
			cell = cellExcused
		}
	}
	return cell
}

// suiteQuestions has the test command, and under it each test that changed for anyone, the most telling first.
func (b *builder) suiteQuestions() []question {
	stated := map[*verdict.Candidate]map[string]Cell{}
	weight := map[string]int{}
	for _, test := range b.flakyTests() {
		weight[test] = 0
	}
	for _, c := range b.byID {
		stated[c] = statedCells(c.Tests)
		for test, cell := range stated[c] {
			// One crash makes every later test missing, which says little about any of them.
			if weight[test]++; cell != cellMissing {
				weight[test] += len(b.byID)
			}
		}
	}
	questions := []question{b.commandQuestion()}
	for _, test := range slices.SortedFunc(maps.Keys(weight), func(x, y string) int { return cmp.Or(weight[y]-weight[x], cmp.Compare(x, y)) }) {
		base := baseCell(b.file.Run.BaselineTests, test)
		questions = append(questions, question{
			Row{Name: Text(test), Base: base, Disputed: b.isDisputed(test)},
			func(c *verdict.Candidate) Cell { return cmp.Or(stated[c][test], inferredCell(c, test, base)) },
		})
	}
	return questions
}

func (b *builder) commandQuestion() question {
	base := cellUnknown
	if run := b.file.Run.BaselineRun; run != nil {
		base = cellOf(run.Status)
	}
	return question{Row{Name: "test command", Command: true, Base: base}, func(c *verdict.Candidate) Cell {
		// Where some tests fail at the base, a candidate that breaks no more is passed though the command fails.
		if c.Regression == verdict.Passed && base == cellFailed {
			return cellHeld
		}
		return cellOf(c.Regression)
	}}
}

func statedCells(changes *verdict.TestChanges) map[string]Cell {
	if changes == nil {
		return nil
	}
	cells := map[string]Cell{}
	for _, test := range changes.NewlyPassing {
		cells[test] = cellPassed
	}
	for _, test := range changes.Flaky {
		cells[test] = cellFlaky
	}
	for _, regressed := range changes.Regressed {
		cells[regressed.Test] = cellOf(regressed.Now)
	}
	return cells
}

// inferredCell is for a test that a verdict does not name. Silence counts only where the test ran and the list is whole.
func inferredCell(c *verdict.Candidate, test string, base Cell) Cell {
	switch changes := c.Tests; {
	case c.Regression == verdict.NotEvaluated || c.Regression == verdict.Error:
		return cellNotRun
	case changes == nil || changes.Partial:
	case c.Selected() && changes.Selection.Tests != nil && !slices.Contains(changes.Selection.Tests, test):
	case base == cellPassed && changes.RegressedCount == len(changes.Regressed):
		return cellHeld
	case (base == cellFailed || base == cellSkipped) && changes.NewlyPassingCount == len(changes.NewlyPassing):
		return cellUnfixed
	}
	return cellUnknown
}

func baseCell(tests *verdict.Tests, name string) Cell {
	if tests == nil {
		return cellUnknown
	}
	for _, kind := range []struct {
		sorted []string
		cell   Cell
	}{{tests.Flaky, cellFlaky}, {tests.Broken, cellBroken}, {tests.Failed, cellFailed}, {tests.Skipped, cellSkipped}, {tests.Passed, cellPassed}} {
		if _, found := slices.BinarySearch(kind.sorted, name); found {
			return kind.cell
		}
	}
	return cellUnknown
}
