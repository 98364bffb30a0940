package verdict

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ErrIncomplete marks a file whose run did not finish, or that was cut off afterwards.
var ErrIncomplete = errors.New("the verdict file is incomplete")

// Read reads a whole verdict file, winnow's or agentless-mcp's. It refuses an
// incomplete one, since the missing verdicts could change the ranking.
func Read(r io.Reader) (*File, error) {
	f, cutAt, err := read(r)
	switch {
	case err != nil:
		return nil, err
	case cutAt > 0:
		return nil, fmt.Errorf("%w: line %d is cut off", ErrIncomplete, cutAt)
	case len(f.Candidates) != f.Run.Candidates:
		return nil, fmt.Errorf("%w: it has %d of %d candidates", ErrIncomplete, len(f.Candidates), f.Run.Candidates)
	case f.End == nil && f.Run.FormatVersion > 0:
		return nil, fmt.Errorf("%w: it has no closing record", ErrIncomplete)
	}
	return f, nil
}

// ReadPartial reads the verdicts that a file has, finished or not.
func ReadPartial(r io.Reader) (*File, error) {
	f, _, err := read(r)
	return f, err
}

func read(r io.Reader) (f *File, cutAt int, err error) {
	in := bufio.NewReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
	for number, done := 0, false; !done; {
		text, err := in.ReadBytes('\n')
		if done = errors.Is(err, io.EOF); err != nil && !done {
			return nil, 0, err
		}
		// No JSON string holds a bare CR, so that ends a line too.
		lines := bytes.Split(bytes.TrimRight(text, "\r\n"), []byte("\r"))
		for i, line := range lines {
			number++
			if line = bytes.TrimSpace(line); len(line) == 0 {
				continue
			}
			if done && i == len(lines)-1 && line[0] == '{' && !json.Valid(line) {
				cutAt = number
			} else if f, err = addRecord(f, line); err != nil {
				return nil, 0, fmt.Errorf("line %d: %w", number, err)
			}
		}
	}
	if f == nil {
		return nil, 0, fmt.Errorf("%w: it has no whole run record", ErrIncomplete)
	}
	slices.SortStableFunc(f.Candidates, func(a, b Candidate) int { return cmp.Compare(a.Index, b.Index) })
	ids := map[string]bool{}
	for i, c := range f.Candidates {
		if ids[c.ID] || i > 0 && c.Index == f.Candidates[i-1].Index {
			return nil, 0, fmt.Errorf("the id or index of candidate %q occurs twice", c.ID)
		}
		ids[c.ID] = true
	}
	if len(f.Candidates) > f.Run.Candidates {
		return nil, 0, fmt.Errorf("the run record announces %d candidates, but the file has %d", f.Run.Candidates, len(f.Candidates))
	}
	return f, cutAt, nil
}

func addRecord(f *File, line []byte) (*File, error) {
	var head struct {
		Record        string `json:"record"`
		FormatVersion int    `json:"format_version"`
	}
	if !utf8.Valid(line) { // decoding would quietly alter a patch's text
		return nil, errors.New("the text is not UTF-8")
	}
	if err := json.Unmarshal(line, &head); err != nil {
		return nil, fmt.Errorf("not a JSON record: %w", err)
	}
	switch {
	case f == nil && head.Record != "run":
		return nil, errors.New(`not a verdict file: it does not start with a "run" record`)
	case f == nil && head.FormatVersion > FormatVersion:
		return nil, fmt.Errorf("format version %d is newer than this winnow reads (%d): upgrade winnow", head.FormatVersion, FormatVersion)
	case f == nil:
		f = &File{}
		return f, decode(line, &f.Run, f.Run.check)
	case head.Record == "run":
		return nil, errors.New("a second run starts here; a file holds one run")
	case head.Record == "candidate":
		var c Candidate
		err := decode(line, &c, c.check)
		f.Candidates = append(f.Candidates, c)
		return f, err
	case head.Record == "end":
		return f, json.Unmarshal(line, &f.End)
	}
	return f, nil // a kind of record that a later release added
}

func decode(line []byte, record any, check func() error) error {
	if err := json.Unmarshal(line, record); err != nil {
		return err
	}
	return check()
}

var statuses = []Status{Passed, Failed, Timeout, Error, NotEvaluated}

func (r *Run) check() error {
	return cmp.Or(
		oneOf("baseline", r.Baseline, BaselineOK, BaselineUnverified),
		oneOf("repro_verdict", r.ReproVerdict, ReproNotGiven, Reproduces, DoesNotReproduce, ReproUnrunnable, ReproNotEvaluated),
	)
}

func (c *Candidate) check() error {
	err := cmp.Or(
		oneOf("apply.status", c.Apply.Status, ApplyOK, ApplyFailed, ApplyNotEvaluated),
		oneOf("regression", c.Regression, statuses...),
	)
	if c.Reproduction != nil {
		err = cmp.Or(err, oneOf("reproduction", *c.Reproduction, statuses...))
	}
	for _, result := range c.Reproductions {
		err = cmp.Or(err, oneOf("reproductions.status", result.Status, statuses...))
	}
	return err
}

func oneOf[T ~string](field string, value T, allowed ...T) error {
	if !slices.Contains(allowed, value) {
		return fmt.Errorf("%s is %q, not one of %v", field, value, allowed)
	}
	return nil
}
