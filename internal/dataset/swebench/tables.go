package swebench

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go"

	"github.com/patchwinnow/winnow/internal/sys/textio"
)

// Files are the files of instances that path stands for: itself, or a data set's shards in a folder.
func Files(path string) ([]string, error) {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return []string{path}, nil //nolint:nilerr // opening it names the fault
	}
	// Beside shards lie notes in JSON, such as dataset_info.json.
	for _, extensions := range [][]string{{".parquet", ".jsonl"}, {".json", ".csv"}} {
		files, err := textio.FilesIn(path, extensions...)
		files = slices.DeleteFunc(files, func(file string) bool {
			return strings.HasPrefix(filepath.Base(file), "dataset_") && filepath.Ext(file) == ".json" || filepath.Base(file) == "state.json"
		})
		if err != nil || len(files) > 0 {
			return files, err
		}
	}
	return nil, errors.New("this folder has no Parquet, JSONL, JSON or CSV file; export an Arrow data set with to_parquet")
}

// decoded streams a file's records. The first error ends it, and names the file and the record.
func decoded[T any](path string, decode func(textio.Record) (T, error)) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for record, err := range records(path) {
			var value T
			if err == nil {
				if err = record.Err; err == nil {
					value, err = decode(record)
				}
				if err != nil && record.Err == nil && !json.Valid(record.JSON) {
					err = fmt.Errorf("line %d: %w; the file must be JSONL, or JSON with nothing around it", record.Number, err)
				} else if err != nil {
					err = fmt.Errorf("record %d: %w", record.Number, err)
				}
			}
			if err != nil {
				err = fmt.Errorf("%s: %w", path, err)
			}
			if !yield(value, err) || err != nil {
				return
			}
		}
	}
}

func records(path string) iter.Seq2[textio.Record, error] {
	return func(yield func(textio.Record, error) bool) {
		file, err := os.Open(path)
		if err != nil {
			yield(textio.Record{}, errors.Unwrap(err))
			return
		}
		defer file.Close()
		magic := make([]byte, 4)
		_, _ = file.ReadAt(magic, 0) // a pipe or a short file is no Parquet
		switch {
		case string(magic) == "PAR1":
			if err := readParquet(file, yield); err != nil {
				yield(textio.Record{}, fmt.Errorf("not readable as Parquet: %w", err))
			}
		case strings.EqualFold(filepath.Ext(strings.TrimSuffix(path, ".gz")), ".csv"):
			if err := readCSV(file, yield); err != nil {
				yield(textio.Record{}, fmt.Errorf("not readable as CSV with a header: %w", err))
			}
		default:
			textio.Records(file)(yield)
		}
	}
}

// readParquet gives each row as JSON, so that one decoder serves every format.
func readParquet(file *os.File, yield func(textio.Record, error) bool) (err error) {
	defer func() { // the library panics on some damaged files
		if fault := recover(); fault != nil {
			err = fmt.Errorf("%v", fault)
		}
	}()
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	table, err := parquet.OpenFile(file, size)
	if err != nil {
		return err
	}
	reader := parquet.NewGenericReader[any](table)
	defer reader.Close()
	for number := 1; number <= int(table.NumRows()); number++ {
		row := make([]any, 1)
		if n, err := reader.Read(row); n == 0 {
			return cmp.Or(err, io.ErrUnexpectedEOF)
		}
		data, err := json.Marshal(withoutNaN(row[0]))
		if !yield(textio.Record{Number: number, JSON: data, Err: err}, nil) {
			break
		}
	}
	return nil
}

// withoutNaN replaces what JSON cannot hold, and pandas writes for a missing value.
func withoutNaN(value any) any {
	switch v := value.(type) {
	case float32:
		return withoutNaN(float64(v))
	case float64:
		if math.IsNaN(v) || math.IsInf(v, 0) {
			return nil
		}
	case []any:
		for i := range v {
			v[i] = withoutNaN(v[i])
		}
	case map[string]any:
		for key := range v {
			v[key] = withoutNaN(v[key])
		}
	}
	return value
}

// readCSV gives each row as JSON too, without its empty cells.
func readCSV(file io.Reader, yield func(textio.Record, error) bool) error {
	in, err := textio.Unpack(file)
	if err != nil {
		return err
	}
	limit := &textio.Limited{R: in, Limit: textio.MaxRecordBytes}
	table, err := openCSV(bufio.NewReader(limit))
	if err != nil {
		return err
	}
	columns, err := table.Read()
	for number := 1; err == nil; number++ {
		limit.Renew()
		var cells []string
		cells, err = table.Read()
		if errors.Is(err, csv.ErrFieldCount) && strings.TrimSpace(strings.Join(cells, "")) == "" {
			err = nil // a line of blanks
		} else if err == nil {
			record := recordOf(columns, cells)
			record.Number = number
			if string(record.JSON) != "{}" && !yield(record, nil) {
				return nil
			}
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	} else if errors.Is(err, textio.TooLarge(limit.Limit)) {
		return fmt.Errorf("a row: %w", err)
	}
	return err
}

// openCSV takes the separator from the header, since no column's name holds one.
func openCSV(in *bufio.Reader) (*csv.Reader, error) {
	head, _ := in.Peek(in.Size()) // reading meets any error again
	header, _, _ := bytes.Cut(bytes.TrimSpace(head), []byte("\n"))
	if bytes.ContainsRune(bytes.TrimSpace(header), '\r') {
		return nil, errors.New("its lines end in a bare CR; save it with LF or CRLF")
	} else if bytes.ContainsRune(header, 0) {
		return nil, textio.ErrBinary
	}
	table := csv.NewReader(in)
	if at := bytes.IndexAny(header, ";\t"); at >= 0 && !bytes.ContainsRune(header, ',') {
		table.Comma = rune(header[at])
	}
	table.TrimLeadingSpace = table.Comma != '\t' // which would swallow empty cells
	return table, nil
}

func recordOf(columns, cells []string) (record textio.Record) {
	row := map[string]string{}
	for i, cell := range cells {
		if !utf8.ValidString(cell) {
			return textio.Record{Err: textio.ErrNotUTF8}
		} else if !strings.Contains(cell, "\n") { // in a patch, blanks count
			cell = strings.TrimSpace(cell)
		}
		if cell != "" {
			row[strings.TrimSpace(columns[i])] = cell
		}
	}
	record.JSON, record.Err = json.Marshal(row)
	return record
}
