package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/patchwinnow/winnow/verdict"
)

// Matrix has a row for each test that tells something, and the tested candidates as columns, best first.
type Matrix struct {
	Columns List[Column] `json:"columns"`
	Rows    List[Row]    `json:"rows"`
	// Merged says that there were too many candidates, so those with the same cells share a column.
	Merged      bool `json:"merged,omitempty"`
	Untested    int  `json:"untested,omitempty"`     // candidates that have no column
	UntriedSets int  `json:"untried_sets,omitempty"` // of candidates' own tests, for the run's limits
}

// Column is a candidate, or several with the same results.
type Column struct {
	ID       Text `json:"id"`
	More     int  `json:"more,omitempty"` // how many others share it
	Winner   bool `json:"winner,omitempty"`
	Selected bool `json:"selected,omitempty"` // the verdicts rest on --fast
}

// Row is a whole command, or a single test of the command above it.
type Row struct {
	Name     Text   `json:"name"`
	Command  bool   `json:"command,omitempty"`
	Disputed bool   `json:"disputed,omitempty"`
	Base     Cell   `json:"base"`
	Cells    []Cell `json:"cells"`
}

// Cell is what the verdict says about one test under one candidate.
type Cell string

const (
	cellPassed  Cell = "passed"
	cellHeld    Cell = "held" // only inferred: the test is not in a whole list of regressions
	cellFailed  Cell = "failed"
	cellUnfixed Cell = "unfixed"
	cellExcused Cell = "excused" // a rival's test that says nothing of this candidate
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
	{cellError, "E", "could not start"}, {cellNotRun, "–", "not run, or not judged"}, {cellUnknown, "?", "not recorded"},
	{cellExcused, "e", "excused: it could not judge this candidate"},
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
	if slices.ContainsFunc(m.Columns.Items, func(c Column) bool { return c.Selected }) {
		remarks = append(remarks, "A column marked fast rests on selected tests or a warm start.")
	}
	for _, omitted := range []struct {
		count int
		what  string
	}{
		{m.Rows.LeftOut, "Tests left out"}, {m.Columns.LeftOut, "Tested candidates left out"},
		{m.Untested, "Candidates that no test judged"}, {m.UntriedSets, "Sets of candidates' tests that were not tried"},
	} {
		if omitted.count > 0 {
			remarks = append(remarks, fmt.Sprintf("%s: %d.", omitted.what, omitted.count))
		}
	}
	return remarks
}

func (b *builder) matrix(ranked []*verdict.Candidate) *Matrix {
	m, challenged := &Matrix{}, map[string]bool{}
	var commands [][]question
	for _, repro := range reproductions(b.file.Run) {
		if repro.Verdict == verdict.Reproduces {
			commands = append(commands, b.reproductionQuestions(repro))
		}
	}
	for _, set := range b.file.Run.RivalTests {
		if set.Cut {
			m.UntriedSets++
		} else if len(set.Tests) > 0 {
			commands = append(commands, rivalQuestions(set))
			for _, result := range set.Results {
				challenged[result.ExecutionGroup] = true
			}
		}
	}
	tested := slices.DeleteFunc(slices.Clone(ranked), func(c *verdict.Candidate) bool {
		reproduced := c.Reproduction != nil && *c.Reproduction != verdict.NotEvaluated
		return c.Regression == verdict.NotEvaluated && !reproduced && !challenged[c.ExecutionGroup]
	})
	if len(tested) == 0 {
		return nil
	}
	m.Merged, m.Untested = len(tested) > b.columns, len(ranked)-len(tested)
	questions, leftOut := b.mostTelling(append(commands, b.suiteQuestions()))
	m.Rows = listOf(questions, len(questions), func(q question) Row { return q.Row })
	m.Rows.LeftOut = leftOut
	columnOf := map[string]int{}
	for _, c := range tested {
		cells := make([]Cell, len(questions))
		for i, q := range questions {
			cells[i] = q.ask(c)
		}
		won := b.ranking.Winner != nil && *b.ranking.Winner == c.ID
		key := fmt.Sprint(cells, c.Selected(), won) // a column's marks must hold for all who share it
		switch column, seen := columnOf[key]; {
		case seen && m.Merged:
			m.Columns.Items[column].More++
		case len(m.Columns.Items) == b.columns:
			m.Columns.LeftOut++
		default:
			columnOf[key] = len(m.Columns.Items)
			m.Columns.Items = append(m.Columns.Items, Column{ID: Text(c.ID), Winner: won, Selected: c.Selected()})
			for i, cell := range cells {
				m.Rows.Items[i].Cells = append(m.Rows.Items[i].Cells, cell)
			}
		}
	}
	return m
}

// mostTelling keeps the rows that fit, in their order. The tests that the vote names get room first, disputed ones
// before those that part its finalists; then the commands take turns.
func (b *builder) mostTelling(commands [][]question) (kept []question, leftOut int) {
	urgency := map[Text]int{}
	for i, d := range slices.Backward(b.ranking.Differences) {
		urgency[Text(d.Test)] = len(b.ranking.Differences) - i
	}
	for _, d := range b.ranking.Disputed {
		urgency[Text(d.Test)] = len(b.ranking.Differences) + 1
	}
	type place struct{ command, row int }
	var places []place
	for command, questions := range commands {
		for row := range questions {
			places = append(places, place{command, row})
		}
	}
	queue, chosen := slices.Clone(places), map[place]bool{}
	urgencyAt := func(p place) int { return urgency[commands[p.command][p.row].Name] }
	slices.SortStableFunc(queue, func(x, y place) int { return cmp.Or(urgencyAt(y)-urgencyAt(x), x.row-y.row) })
	for _, p := range queue {
		for _, needed := range []place{{p.command, 0}, p} { // a test needs the row of its command
			if len(chosen) < b.tests {
				chosen[needed] = true
			}
		}
	}
	for _, p := range places {
		if chosen[p] {
			kept = append(kept, commands[p.command][p.row])
		}
	}
	return kept, len(places) - len(kept)
}
