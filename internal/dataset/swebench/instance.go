// Package swebench speaks SWE-bench's formats: instances, the grading rule and its reports.
package swebench

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"time"

	"github.com/parquet-go/parquet-go"

	"github.com/patchwinnow/winnow/internal/harness"
	"github.com/patchwinnow/winnow/internal/sys/textio"
)

// Instance is one bug. The reference patch and the text are never read.
type Instance struct {
	ID         string  `json:"instance_id"`
	Repo       string  `json:"repo"`
	BaseCommit string  `json:"base_commit"`
	Version    text    `json:"version"`
	Image      string  `json:"image"`
	WorkDir    string  `json:"workdir,omitempty"`      // the repository's folder in the image
	Timeout    float64 `json:"eval_timeout,omitempty"` // seconds; see TimeLimit
	Answers
}

// Answers are the benchmark's own tests. Only grading may look at them.
type Answers struct {
	TestPatch  string `json:"test_patch"`
	FailToPass names  `json:"FAIL_TO_PASS"`
	PassToPass names  `json:"PASS_TO_PASS"`
	EvalType   string `json:"eval_type"`
	EvalScript string `json:"eval_script,omitempty"`
	LogParser  string `json:"log_parser,omitempty"`
}

// Spec is what the harness package needs to give the script and to grade its log.
func (a Answers) Spec() harness.Spec {
	return harness.Spec{EvalScript: a.EvalScript, LogParser: a.LogParser, EvalType: a.EvalType, FailToPass: a.FailToPass, PassToPass: a.PassToPass}
}

// TimeLimit is what the benchmark's harness allows one run of the script.
func (i *Instance) TimeLimit() time.Duration {
	return cmp.Or(time.Duration(i.Timeout*float64(time.Second)), harness.TimeLimit)
}

// Ungradable says why the instance cannot be graded by its own script, and what to supply. It is "" if it can.
func (i *Instance) Ungradable() string {
	if i.EvalScript == "" {
		return "the instance has no eval_script: use a current copy of the data set, or give a grade_cmd in --envs"
	}
	return i.Spec().Unreadable()
}

// text accepts a number too, and keeps its spelling: version 1.10 is not 1.1.
type text string

func (t *text) UnmarshalJSON(data []byte) error {
	var number json.Number
	if data[0] != '"' && json.Unmarshal(data, &number) == nil {
		*t = text(number)
		return nil
	}
	return json.Unmarshal(data, (*string)(t))
}

// names is a list, or a string that holds one.
type names []string

func (n *names) UnmarshalJSON(data []byte) error {
	var quoted string
	if json.Unmarshal(data, &quoted) == nil {
		data = []byte(cmp.Or(quoted, "[]"))
	}
	return json.Unmarshal(data, (*[]string)(n))
}

// ReadInstances streams the instances of a JSONL, JSON or Parquet file.
func ReadInstances(path string) iter.Seq2[Instance, error] {
	return func(yield func(Instance, error) bool) {
		for record, err := range records(path) {
			var instance Instance
			if err == nil {
				err = instance.decode(record)
			}
			if err != nil {
				err = fmt.Errorf("%s: %w", path, err)
			}
			if !yield(instance, err) || err != nil {
				return
			}
		}
	}
}

func (i *Instance) decode(record textio.Record) error {
	err := record.Err
	if err == nil {
		err = json.Unmarshal(record.JSON, i)
	}
	if i.ID = cmp.Or(i.ID, record.Key); err == nil && (i.ID == "" || i.Repo == "" || i.BaseCommit == "") {
		err = errors.New("an instance needs instance_id, repo and base_commit")
	}
	if err != nil {
		return fmt.Errorf("record %d: %w", record.Number, err)
	}
	i.WorkDir = cmp.Or(i.WorkDir, "/testbed")
	return nil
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
		if _, err := file.ReadAt(magic, 0); err != nil || string(magic) != "PAR1" {
			textio.Records(file)(yield)
		} else if err := readParquet(file, yield); err != nil {
			yield(textio.Record{}, fmt.Errorf("not readable as Parquet: %w", err))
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
		data, err := json.Marshal(row[0])
		if !yield(textio.Record{Number: number, JSON: data, Err: err}, nil) {
			break
		}
	}
	return nil
}
