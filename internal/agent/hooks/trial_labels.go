package hooks

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"github.com/patchwinnow/winnow/internal/sys/textio"
)

const samplePerCheck = 30

// The labels that a person gives a finding.
const (
	correct = "correct"
	wrong   = "wrong"
)

// WriteSample writes, as CSV to be labelled, a random sample of each check's applied findings. It returns their number.
func (t *Trial) WriteSample(w io.Writer, seed int64) (int, error) {
	applied := slices.DeleteFunc(slices.Clone(t.cases), func(c *trialCase) bool { return !c.wasApplied() })
	rand.New(rand.NewPCG(uint64(seed), 0)).Shuffle(len(applied), func(i, j int) { applied[i], applied[j] = applied[j], applied[i] })
	slices.SortStableFunc(applied, func(a, b *trialCase) int { return strings.Compare(a.Check, b.Check) })
	rows, taken := [][]string{{"finding_id", "check", "label", "session_id", "path", "line", "unit", "message", "evidence"}}, map[string]int{}
	for _, c := range applied {
		if taken[c.Check]++; taken[c.Check] <= samplePerCheck {
			rows = append(rows, []string{
				cell(c.id), cell(c.Check), "", cell(c.session), cell(c.Path), strconv.Itoa(c.Line), cell(c.detail.Unit), cell(c.Message), cell(c.Evidence),
			})
		}
	}
	return len(rows) - 1, csv.NewWriter(w).WriteAll(rows)
}

// cell keeps a spreadsheet from running text as a formula.
func cell(text string) string {
	if strings.IndexAny(text, "=+-@\t\r") == 0 {
		return "'" + text
	}
	return text
}

// ReadLabels takes the labels from a filled sample.
func (t *Trial) ReadLabels(data []byte) error {
	reader, idColumn, labelColumn := labelRows(strings.ReplaceAll(withLF(string(textio.Decode(data))), "\r", "\n"))
	if reader == nil {
		return errors.New("no row has the columns finding_id and label")
	}
	cases := map[string]*trialCase{}
	for _, c := range t.cases {
		cases[c.id] = c
	}
	for t.isLabelled = true; ; {
		row, err := reader.Read()
		switch {
		case err == io.EOF:
			return nil
		case err != nil:
			return err
		case len(row) <= max(idColumn, labelColumn):
			continue
		}
		line, _ := reader.FieldPos(0)
		id, label := strings.TrimPrefix(strings.TrimSpace(row[idColumn]), "'"), strings.ToLower(strings.TrimSpace(row[labelColumn]))
		switch c := cases[id]; {
		case label == "":
		case label != correct && label != wrong:
			return fmt.Errorf("line %d: the label must be correct or wrong, not %q", line, row[labelColumn])
		case c == nil:
			return fmt.Errorf("line %d: the log has no finding %q", line, id)
		case c.label != "" && c.label != label:
			return fmt.Errorf("line %d: %q is labelled both correct and wrong", line, id)
		default:
			c.label = label
		}
	}
}

// labelRows returns a reader of the rows below the header, whichever separator a spreadsheet chose, or nil.
func labelRows(text string) (_ *csv.Reader, idColumn, labelColumn int) {
	for _, separator := range ",;\t" {
		reader := csv.NewReader(strings.NewReader(text))
		reader.Comma, reader.FieldsPerRecord, reader.LazyQuotes = separator, -1, true
		for row, err := reader.Read(); err == nil; row, err = reader.Read() {
			column := func(name string) int {
				return slices.IndexFunc(row, func(title string) bool { return strings.EqualFold(strings.TrimSpace(title), name) })
			}
			if idColumn, labelColumn = column("finding_id"), column("label"); min(idColumn, labelColumn) >= 0 {
				return reader, idColumn, labelColumn
			}
		}
	}
	return nil, 0, 0
}
