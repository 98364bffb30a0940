package extract

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"slices"
	"strconv"
	"strings"

	"github.com/patchwinnow/winnow/internal/code/facts"
	"github.com/patchwinnow/winnow/internal/sys/textio"
)

// csvSample is how many rows show which is the delimiter and which the header.
const csvSample = 20

type csvRow struct {
	cells []string
	span  facts.Span
}

// readCSV makes a symbol of each column. Its preview is the type of its cells, never one of them.
func readCSV(lang *Language, source []byte) (*facts.File, error) {
	r := newTextReader(lang, source)
	r.source = textio.WithLineFeeds(source)
	var header csvRow
	delimiter, best := ',', 0
	for _, candidate := range ",\t;|" {
		if row, score := csvHeader(r, candidate); score > best {
			header, delimiter, best = row, candidate, score
		}
	}
	names := header.cells[:min(len(header.cells), maxKeys)]
	r.file.Omitted = int32(len(header.cells) - len(names))
	kinds, mixed, rows := make([]facts.Kind, len(names)), make([]bool, len(names)), int32(0)
	csvRows(r, int(header.span.End), delimiter, func(row csvRow) bool {
		if rows++; len(row.cells) > len(header.cells) {
			r.errorAt(int(row.span.Start))
		}
		for i, cell := range row.cells[:min(len(row.cells), len(names))] {
			if kind := csvKind(cell); kind != "" {
				mixed[i] = mixed[i] || kinds[i] != "" && kinds[i] != kind
				kinds[i] = cmp.Or(kinds[i], kind)
			}
		}
		return true
	})
	for i, name := range names {
		shape := &facts.Shape{Preview: string(cmp.Or(kinds[i], facts.Null)), Children: rows, Uniformity: keysUniform}
		if mixed[i] {
			shape.Preview, shape.Uniformity = string(facts.String), keysMixed
		}
		name = cmp.Or(clipped(strings.Join(strings.Fields(name), " "), maxKeyName), "["+strconv.Itoa(i)+"]")
		r.place(facts.Symbol{Name: name, Kind: facts.Column, Span: header.span, Signature: name + ": " + shape.Preview, Shape: shape}, header.span.Start)
	}
	return r.finish()
}

// csvHeader returns the first row that is no title, and a score that is higher the better the delimiter fits the rows after it.
func csvHeader(r *reader, delimiter rune) (header csvRow, score int) {
	var sample []csvRow
	csvRows(r, 0, delimiter, func(row csvRow) bool {
		if len(sample) > 0 || !strings.HasPrefix(row.cells[0], "sep=") {
			sample = append(sample, row)
		}
		return len(sample) < csvSample
	})
	if len(sample) == 0 {
		return header, 0
	}
	widest := 0
	for _, row := range sample {
		widest = max(widest, csvFilled(row))
	}
	at := slices.IndexFunc(sample, func(row csvRow) bool { return csvFilled(row) >= min(widest, 2) })
	header = sample[at]
	if widest == 1 || at > 0 && at == len(sample)-1 { // one column, and perhaps a cell with this character in it
		return sample[0], 1
	}
	for _, row := range sample[at:] {
		if len(row.cells) == len(header.cells) {
			score += maxKeys
		}
	}
	return header, score + min(len(header.cells), maxKeys-1)
}

func csvFilled(row csvRow) (count int) {
	for _, cell := range row.cells {
		if strings.TrimSpace(cell) != "" {
			count++
		}
	}
	return count
}

// csvRows visits the rows from an offset on that are not empty.
func csvRows(r *reader, from int, delimiter rune, visit func(csvRow) bool) {
	rows := csv.NewReader(bytes.NewReader(r.source[from:]))
	rows.Comma, rows.LazyQuotes, rows.FieldsPerRecord, rows.TrimLeadingSpace = delimiter, true, -1, delimiter != '\t'
	for {
		start := from + int(rows.InputOffset())
		cells, err := rows.Read()
		if err != nil { // with these settings, only the end
			return
		}
		if row := (csvRow{cells, r.trimmed(between(start, from+int(rows.InputOffset())))}); csvFilled(row) > 0 && !visit(row) {
			return
		}
	}
}

// csvKind is "" for an empty cell.
func csvKind(cell string) facts.Kind {
	if cell = strings.TrimSpace(cell); cell == "" {
		return ""
	} else if strings.EqualFold(cell, "true") || strings.EqualFold(cell, "false") {
		return facts.Bool
	} else if strings.Trim(cell, "0123456789+-.eE") != "" {
		return facts.String
	} else if _, err := strconv.ParseFloat(cell, 64); err != nil {
		return facts.String
	}
	return facts.Number
}
