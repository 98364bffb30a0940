package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/patchwinnow/winnow/verdict"
)

// Matrix has a row for each test that tells something, and the tested candidates as columns, best first.
type Matrix struct {
	Columns List[Column] `json:"columns"`
	Rows    List[Row]    `json:"rows"`
	// Merged says that there were too many candidates, so those with the same cells share a column.
	Merged   bool `json:"merged,omitempty"`
	Untested int  `json:"untested,omitempty"` // candidates that have no column
}

// Column is a candidate, or several with the same results.
type Column struct {
	ID   Text `json:"id"`
	More int  `json:"more,omitempty"` // how many others share it
}

// Row is a whole command, or a single test of the command above it.
type Row struct {
	Name    Text   `json:"name"`
	Command bool   `json:"command,omitempty"`
	Base    Cell   `json:"base"`
	Cells   []Cell `json:"cells"`
}

// Cell is what the verdict says about one test under one candidate.
type Cell string

const (
	cellPassed  Cell = "passed"
	cellHeld    Cell = "held" // only inferred: the test is not in a whole list of regressions
	cellFailed  Cell = "failed"
	cellUnfixed Cell = "unfixed"
	cellFlaky   Cell = "flaky"
	cellSkipped Cell = "skipped"
	cellMissing Cell = "missing"
	cellBroken  Cell = "broken"
	cellTimeout Cell = "timeout"
	cellError   Cell = "error"
	cellNotRun  Cell = "not_evaluated"
	cellUnknown Cell = "unknown"
)

// LegendEntry explains one sign.
type LegendEntry struct {
	Cell          Cell
	Sign, Meaning string
}

var legend = []LegendEntry{
	{cellPassed, "✓", "passed"}, {cellHeld, "·", "did not regress"}, {cellFailed, "✗", "failed"},
	{cellUnfixed, "○", "still not passing"}, {cellFlaky, "≈", "flaky"}, {cellSkipped, "S", "skipped"},
	{cellMissing, "M", "missing"}, {cellBroken, "B", "does not load"}, {cellTimeout, "T", "timed out"},
	{cellError, "E", "could not start"}, {cellNotRun, "–", "not run"}, {cellUnknown, "?", "not recorded"},
}

// cellOf reads a status or a regressed test's state, whose names the cells share.
func cellOf[T ~string](state T) Cell {
	if slices.ContainsFunc(legend, func(e LegendEntry) bool { return e.Cell == Cell(state) }) {
		return Cell(state)
	}
	return cellUnknown
}

// Sign is the character that stands for the cell.
func (c Cell) Sign() string {
	return legend[slices.IndexFunc(legend, func(e LegendEntry) bool { return e.Cell == c })].Sign
}

// Legend explains the signs that the matrix uses.
func (m *Matrix) Legend() []LegendEntry {
	return slices.DeleteFunc(slices.Clone(legend), func(e LegendEntry) bool {
		return !slices.ContainsFunc(m.Rows.Items, func(r Row) bool { return r.Base == e.Cell || slices.Contains(r.Cells, e.Cell) })
	})
}

// Remarks say what the matrix leaves out.
func (m *Matrix) Remarks() []string {
	var remarks []string
	if m.Merged {
		remarks = append(remarks, "Candidates that agree in these rows share a column; +N counts the others.")
	}
	for _, omitted := range []struct {
		count int
		what  string
	}{{m.Rows.LeftOut, "Tests left out"}, {m.Columns.LeftOut, "Tested candidates left out"}, {m.Untested, "Candidates that were not tested"}} {
		if omitted.count > 0 {
			remarks = append(remarks, fmt.Sprintf("%s: %d.", omitted.what, omitted.count))
		}
	}
	return remarks
}

// question is a row, and how to fill it in.
type question struct {
	Row
	ask func(*verdict.Candidate) Cell
}

func (b *builder) matrix(ranked []*verdict.Candidate) *Matrix {
	tested := slices.DeleteFunc(slices.Clone(ranked), func(c *verdict.Candidate) bool {
		return c.Regression == verdict.NotEvaluated && (c.Reproduction == nil || *c.Reproduction == verdict.NotEvaluated)
	})
	if len(tested) == 0 {
		return nil
	}
	// Each kind of test gets half of the rows, and more if the other leaves them.
	suite, repros := b.suiteQuestions(), b.reproductionQuestions()
	keptRepros := min(len(repros), max(b.tests/2, b.tests-len(suite)))
	questions := slices.Concat(repros[:keptRepros], suite[:min(len(suite), b.tests-keptRepros)])

	m := &Matrix{Merged: len(tested) > b.columns, Untested: len(ranked) - len(tested)}
	m.Rows = listOf(questions, len(questions), func(q question) Row { return q.Row })
	m.Rows.LeftOut = len(suite) + len(repros) - len(questions)
	columnOf := map[string]int{}
	for _, c := range tested {
		cells := make([]Cell, len(questions))
		for i, q := range questions {
			cells[i] = q.ask(c)
		}
		key := fmt.Sprint(cells)
		switch column, seen := columnOf[key]; {
		case seen && m.Merged:
			m.Columns.Items[column].More++
		case len(m.Columns.Items) == b.columns:
			m.Columns.LeftOut++
		default:
			columnOf[key] = len(m.Columns.Items)
			m.Columns.Items = append(m.Columns.Items, Column{ID: Text(c.ID)})
			for i, cell := range cells {
				m.Rows.Items[i].Cells = append(m.Rows.Items[i].Cells, cell)
			}
		}
	}
	return m
}

// reproductionQuestions has each valid reproduction, and under it the tests that it must fix.
func (b *builder) reproductionQuestions() []question {
	var questions []question
	for _, repro := range reproductions(b.file.Run) {
		if repro.Verdict != verdict.Reproduces {
			continue
		}
		questions = append(questions, question{
			Row{Name: Text(repro.Name), Command: true, Base: cellFailed},
			func(c *verdict.Candidate) Cell { return cellOf(reproResult(c, repro.Name).Status) },
		})
		if repro.Tests == nil {
			continue
		}
		for _, test := range repro.Tests.Failed {
			if !slices.Contains(repro.Excused, test) {
				questions = append(questions, question{
					Row{Name: Text(test), Base: cellFailed},
					func(c *verdict.Candidate) Cell { return reproTestCell(reproResult(c, repro.Name), test) },
				})
			}
		}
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

func reproTestCell(result verdict.ReproResult, test string) Cell {
	switch {
	case result.Status == verdict.Passed || slices.Contains(result.Fixed, test):
		return cellPassed
	case result.Status == verdict.NotEvaluated:
		return cellNotRun
	case result.Status == verdict.Failed && len(result.Fixed) < verdict.MaxListedTests:
		return cellUnfixed
	}
	return cellUnknown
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
			Row{Name: Text(test), Base: base},
			func(c *verdict.Candidate) Cell { return cmp.Or(stated[c][test], inferredCell(c, base)) },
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

// inferredCell is for a test that a verdict does not name. Silence counts only where the whole suite ran and the list is whole.
func inferredCell(c *verdict.Candidate, base Cell) Cell {
	switch changes := c.Tests; {
	case c.Regression == verdict.NotEvaluated || c.Regression == verdict.Error:
		return cellNotRun
	case changes == nil || changes.Partial || c.Selected() && changes.Selection.Tests != nil:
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
