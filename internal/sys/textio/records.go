package textio

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"unicode/utf8"

	"golang.org/x/text/transform"
)

// MaxRecordBytes bounds one record of a file.
const MaxRecordBytes = 128 << 20

// Record is one JSON object of a file.
type Record struct {
	Number int    // its line in JSONL, else its position; from 1
	Key    string // its key, when the file is a map of records
	JSON   []byte
	Err    error // this record is unreadable; the others are not affected
}

// ErrRecordTooLong is the Err of a line over MaxRecordBytes.
var ErrRecordTooLong = fmt.Errorf("the line is longer than the limit of %d MiB", MaxRecordBytes>>20)

// ErrNotUTF8 is the Err of a record in another encoding, whose letters encoding/json would silently replace.
var ErrNotUTF8 = errors.New("the text is not UTF-8")

func (r Record) checked() Record {
	if r.Err == nil && !utf8.Valid(r.JSON) {
		r.Err = ErrNotUTF8
	}
	return r
}

// Records streams the objects of JSONL, a JSON list, a JSON map of objects (or
// of lists of them), or indented objects one after another. It may be gzipped, and
// Python's NaN is null. An error ends the file.
func Records(r io.Reader) iter.Seq2[Record, error] {
	return func(yield func(Record, error) bool) {
		text, err := Unpack(r)
		if err != nil {
			yield(Record{}, err)
			return
		}
		in := bufio.NewReaderSize(transform.NewReader(text, &nanToNull{}), 64<<10)
		head, _ := in.Peek(in.Size())
		// In UTF-16 one of the first two bytes is zero. A run of zeros, as a crash leaves, spoils only its own line.
		if len(head) >= 2 && (head[0] == 0) != (head[1] == 0) {
			yield(Record{}, ErrBinary)
			return
		}
		emit := func(record Record) bool { return yield(record.checked(), nil) }
		switch shapeOf(head) {
		case lines:
			err = readLines(in, emit)
		case container:
			err = newDocumentReader(in, emit).containers()
		case sequence:
			err = newDocumentReader(in, emit).sequence()
		}
		if err != nil && !errors.Is(err, errStopped) {
			yield(Record{}, err)
		}
	}
}

// Lines streams JSONL as each line arrives, where Records first reads ahead to tell the file's shape.
func Lines(r io.Reader) iter.Seq2[Record, error] {
	return func(yield func(Record, error) bool) {
		err := readLines(bufio.NewReaderSize(NewReader(r), 64<<10), func(record Record) bool {
			record.JSON, _, _ = transform.Bytes(&nanToNull{}, record.JSON) // it refuses nothing
			return yield(record.checked(), nil)
		})
		if err != nil && !errors.Is(err, errStopped) {
			yield(Record{}, err)
		}
	}
}

var errStopped = errors.New("the caller stopped reading")

type shape int

const (
	lines shape = iota
	container
	sequence
)

func shapeOf(head []byte) shape {
	head = bytes.TrimSpace(head)
	if bytes.HasPrefix(head, []byte("[")) {
		return container
	}
	if !bytes.HasPrefix(head, []byte("{")) {
		return lines
	}
	if holdsOnlyRecords(head) {
		return container
	}
	if spansLines(head) {
		return sequence
	}
	return lines
}

// spansLines tells an object that goes on in the next line from a line of JSONL, whole or cut.
func spansLines(head []byte) bool {
	end := bytes.IndexAny(head, "\r\n")
	if end < 0 {
		return false
	}
	first := bytes.TrimSpace(head[:end])
	if len(first) == 1 {
		return true
	}
	in := json.NewDecoder(bytes.NewReader(head))
	err := in.Decode(new(json.RawMessage))
	return in.InputOffset() > int64(end) || errors.Is(err, io.ErrUnexpectedEOF) && bytes.ContainsAny(first[len(first)-1:], ",[{")
}

// holdsOnlyRecords tells a map of records from a record, which has some plain field or list of plain values.
func holdsOnlyRecords(head []byte) bool {
	in := json.NewDecoder(bytes.NewReader(head))
	_, _ = in.Token() // the opening brace
	members := 0
	for ; in.More(); members++ {
		if _, err := in.Token(); err != nil {
			break
		}
		value := bytes.TrimLeft(head[in.InputOffset():], ":[ \t\r\n")
		if len(value) > 0 && value[0] != '{' && value[0] != ']' {
			return false
		}
		if in.Decode(new(json.RawMessage)) != nil { // it goes on past head
			return true
		}
	}
	return members > 0
}

func readLines(in *bufio.Reader, emit func(Record) bool) error {
	for number := 1; ; number++ {
		line, err := readLine(in)
		if len(line) > MaxRecordBytes {
			// The refusal comes first, since the line may never end.
			line = nil
			if !emit(Record{Number: number, Err: ErrRecordTooLong}) {
				return errStopped
			}
			for errors.Is(err, bufio.ErrBufferFull) {
				_, err = in.ReadSlice('\n')
			}
		}
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		// No JSON string holds a bare CR, so that ends a line too.
		for i, part := range bytes.Split(bytes.TrimRight(line, "\r\n"), []byte("\r")) {
			number += min(i, 1)
			if part = recordIn(part); len(part) > 0 && !emit(Record{Number: number, JSON: part}) {
				return errStopped
			}
		}
		if err != nil {
			return nil //nolint:nilerr // the end of the file
		}
	}
}

// recordIn drops what is pasted around JSONL: comments, Markdown fences, the commas
// of a list, and the byte-order mark that cat leaves where it joins two files.
func recordIn(line []byte) []byte {
	line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\uFEFF")))
	for _, prefix := range []string{"#", "//", "```"} {
		if bytes.HasPrefix(line, []byte(prefix)) {
			return nil
		}
	}
	return bytes.TrimSuffix(line, []byte(","))
}

// readLine stops as soon as the line is over the limit.
func readLine(in *bufio.Reader) (line []byte, err error) {
	for {
		part, err := in.ReadSlice('\n')
		if line = append(line, part...); len(line) > MaxRecordBytes || !errors.Is(err, bufio.ErrBufferFull) {
			return line, err
		}
	}
}

type documentReader struct {
	in    *json.Decoder
	limit *Limited
	emit  func(Record) bool
	count int
}

func newDocumentReader(r io.Reader, emit func(Record) bool) *documentReader {
	limit := &Limited{R: r, Limit: MaxRecordBytes}
	return &documentReader{in: json.NewDecoder(limit), limit: limit, emit: emit}
}

func (d *documentReader) containers() error {
	for d.in.More() {
		if err := d.container(); err != nil {
			return err
		}
	}
	return d.end()
}

func (d *documentReader) container() error {
	opening, err := d.in.Token()
	if err != nil {
		return d.fault(err)
	}
	if opening == json.Delim('[') {
		err = d.values()
	} else {
		err = d.members()
	}
	if err != nil {
		return err
	}
	if _, err := d.in.Token(); err != nil {
		return d.fault(err)
	}
	return nil
}

func (d *documentReader) sequence() error {
	if err := d.values(); err != nil {
		return err
	}
	return d.end()
}

// end refuses a stray closing bracket, at which the decoder stops as if the file were over.
func (d *documentReader) end() error {
	if _, err := d.in.Token(); !errors.Is(err, io.EOF) {
		return d.fault(err)
	}
	return nil
}

func (d *documentReader) values() error {
	for d.in.More() {
		var value json.RawMessage
		if err := d.in.Decode(&value); err != nil {
			return d.fault(err)
		}
		if err := d.record("", value); err != nil {
			return err
		}
	}
	return nil
}

func (d *documentReader) members() error {
	for d.in.More() {
		key, err := d.in.Token()
		var value json.RawMessage
		if err == nil {
			err = d.in.Decode(&value)
		}
		values := []json.RawMessage{value}
		if err == nil && value[0] == '[' {
			values = nil
			err = json.Unmarshal(value, &values)
		}
		if err != nil {
			return d.fault(err)
		}
		for _, value := range values {
			if err := d.record(fmt.Sprint(key), value); err != nil {
				return err
			}
		}
	}
	return nil
}

func (d *documentReader) record(key string, value []byte) error {
	d.count++
	d.limit.Renew()
	if !d.emit(Record{Number: d.count, Key: key, JSON: value}) {
		return errStopped
	}
	return nil
}

func (d *documentReader) fault(err error) error {
	if errors.Is(err, TooLarge(MaxRecordBytes)) {
		return fmt.Errorf("record %d: %w", d.count+1, err)
	} else if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	return fmt.Errorf("invalid JSON after %d records, at byte %d: %w", d.count, d.in.InputOffset(), err)
}
