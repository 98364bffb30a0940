// Package swebench reads the instances of SWE-bench and of the benchmarks that follow it.
package swebench

import (
	"cmp"
	"iter"
	"time"

	"github.com/patchwinnow/winnow/internal/harness"
	"github.com/patchwinnow/winnow/internal/sys/lazy"
	"github.com/patchwinnow/winnow/internal/sys/textio"
)

// Instance is one bug, in SWE-bench's terms whatever its benchmark. The text is never read.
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
	TestPatch  string            `json:"test_patch"`
	FailToPass names             `json:"FAIL_TO_PASS"`
	PassToPass names             `json:"PASS_TO_PASS"`
	EvalType   string            `json:"eval_type"`
	EvalScript string            `json:"eval_script,omitempty"`
	LogParser  string            `json:"log_parser,omitempty"`
	Expected   map[string]string `json:"expected_statuses,omitempty"`
	Lacks      string            `json:"lacks,omitempty"` // what its benchmark keeps outside the rows
	// Reference is the patch that fixes the bug, if the row has it. It shows whether an environment can grade.
	Reference string `json:"reference_patch,omitempty"`
}

// Spec is what the harness package needs to give the script and to grade its log.
func (a Answers) Spec() harness.Spec {
	return harness.Spec{
		EvalScript: a.EvalScript, LogParser: a.LogParser, EvalType: a.EvalType,
		FailToPass: a.FailToPass, PassToPass: a.PassToPass, Expected: a.Expected,
	}
}

var binaryStub = lazy.Regexp(`(?m)^Binary files .* and b/(.*) differ$`)

// BinaryStubs lists the files that the test patch names without their data.
func (a Answers) BinaryStubs() (files []string) {
	for _, match := range binaryStub().FindAllStringSubmatch(a.TestPatch, -1) {
		files = append(files, match[1])
	}
	return files
}

// TimeLimit is what the benchmark's harness allows one run of the script.
func (i *Instance) TimeLimit() time.Duration {
	return cmp.Or(time.Duration(i.Timeout*float64(time.Second)), harness.TimeLimit)
}

// Ungradable says why the instance cannot be graded by its own script, and what to supply. It is "" if it can.
func (i *Instance) Ungradable() string {
	if i.Lacks == "" && i.EvalScript == "" {
		return "the instance has no eval_script: use a current copy of the data set, or give a grade_cmd in --envs"
	}
	return cmp.Or(i.Lacks, i.Spec().Unreadable())
}

// ReadInstances streams the instances of a JSONL, JSON, CSV or Parquet file.
func ReadInstances(path string) iter.Seq2[Instance, error] {
	return decoded(path, DecodeInstance)
}

// DecodeInstance reads one row of any benchmark.
func DecodeInstance(record textio.Record) (Instance, error) {
	var r row
	err := r.decode(record)
	return r.Instance, err
}
