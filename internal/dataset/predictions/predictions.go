// Package predictions reads the patch lists that benchmarks and agents write.
package predictions

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"

	"github.com/patchwinnow/winnow/internal/sys/textio"
)

// Prediction is one patch for one instance.
type Prediction struct {
	Instance string
	Model    string // "line-N" when the record names none
	Unnamed  bool
	Patch    string
	Err      error // the record could not be read
}

// ErrEmpty is Read's error for a file without a record, as a run that crashed leaves.
var ErrEmpty = errors.New("the file holds no prediction")

var errNoPatchField = errors.New(`the record has no "model_patch" field`)

// Read streams every prediction. A bad record has its own Err; an error ends the file.
func Read(r io.Reader) iter.Seq2[Prediction, error] {
	return func(yield func(Prediction, error) bool) {
		empty := true
		for record, err := range textio.Records(r) {
			if err != nil {
				yield(Prediction{}, err)
				return
			}
			empty = false
			for _, p := range decode(record) {
				if !yield(p, nil) {
					return
				}
			}
		}
		if empty {
			yield(Prediction{}, ErrEmpty)
		}
	}
}

// fields are those of every format.
type fields struct {
	Instance json.RawMessage `json:"instance_id"`
	Model    json.RawMessage `json:"model_name_or_path"`
	Patch    json.RawMessage `json:"model_patch"`

	Raw json.RawMessage `json:"raw_output"` // Agentless

	// OpenHands
	TestResult json.RawMessage `json:"test_result"`
	GitPatch   json.RawMessage `json:"git_patch"`
	Metadata   json.RawMessage `json:"metadata"`

	// SWE-bench Pro
	PlainPatch json.RawMessage `json:"patch"`
	Prefix     json.RawMessage `json:"prefix"`

	// Multi-SWE-bench
	Org      json.RawMessage `json:"org"`
	Repo     json.RawMessage `json:"repo"`
	Number   json.RawMessage `json:"number"`
	FixPatch json.RawMessage `json:"fix_patch"`

	DockerImage json.RawMessage `json:"docker_image"` // all that names an instance of R2E-Gym

	// An instance has these. Its patch is the reference, which must never pass for a candidate.
	TestPatch  json.RawMessage `json:"test_patch"`
	FailToPass json.RawMessage `json:"FAIL_TO_PASS"`
	BaseCommit json.RawMessage `json:"base_commit"`
}

var errInstance = fmt.Errorf("%w: it is an instance, whose reference patch --predictions gold would take", errNoPatchField)

// patch finds the JSON of the patch, and the model's name for a record that gives none.
func (f *fields) patch() (patch json.RawMessage, model string, err error) {
	switch {
	case f.Patch != nil:
		return f.Patch, "", nil
	case f.Raw != nil:
		return f.Raw, "", nil
	case f.TestResult != nil || f.GitPatch != nil: // a run that ended in an error has no patch
		model = cmp.Or(name(member(f.Metadata, "llm", "model")), name(member(f.Metadata, "llm_config", "model")), "openhands")
		return first(member(f.TestResult, "git_patch"), f.GitPatch, []byte("null")), model, nil
	case first(f.PlainPatch, f.FixPatch) == nil || first(f.Instance, f.Org, f.DockerImage) == nil:
		return nil, "", errNoPatchField
	case first(f.TestPatch, f.FailToPass, f.BaseCommit) != nil:
		return nil, "", errInstance
	}
	return first(f.PlainPatch, f.FixPatch), "", nil
}

func decode(record textio.Record) []Prediction {
	var f fields
	var patch json.RawMessage
	var model string
	err := record.Err
	if err == nil {
		err = json.Unmarshal(record.JSON, &f)
	}
	if err == nil {
		patch, model, err = f.patch()
	}
	p := Prediction{
		Instance: cmp.Or(name(f.Instance), PullRequestID(name(f.Org), name(f.Repo), name(f.Number)), record.Key, name(f.DockerImage)),
		Model:    cmp.Or(name(f.Model), name(f.Prefix), model),
	}
	// Agentless's output.jsonl has all of an instance's samples as one list of raw answers.
	var answers []string
	if f.Patch == nil && json.Unmarshal(f.Raw, &answers) == nil && len(answers) > 0 {
		samples := make([]Prediction, len(answers))
		for i, answer := range answers {
			samples[i] = Prediction{Instance: p.Instance, Model: cmp.Or(p.Model, "agentless"), Patch: answer}
		}
		return samples
	}
	if err == nil && answers == nil {
		err = json.Unmarshal(patch, &p.Patch)
	}
	if p.Unnamed = p.Model == ""; p.Unnamed {
		p.Model = fmt.Sprintf("line-%d", record.Number)
	}
	if err != nil {
		p.Err = fmt.Errorf("line %d: %w", record.Number, err)
	}
	return []Prediction{p}
}

// PullRequestID is the instance_id of Multi-SWE-bench's three fields, or "" if one is missing.
func PullRequestID(org, repo, number string) string {
	if org == "" || repo == "" || number == "" {
		return ""
	}
	return org + "__" + repo + "-" + strings.TrimSuffix(number, ".0") // as pandas may write it
}

func first(values ...json.RawMessage) json.RawMessage {
	for _, value := range values {
		if value != nil {
			return value
		}
	}
	return nil
}

// member goes down through objects. It is nil where there is no such path.
func member(value json.RawMessage, keys ...string) json.RawMessage {
	for _, key := range keys {
		var object map[string]json.RawMessage
		_ = json.Unmarshal(value, &object)
		value = object[key]
	}
	return value
}

// name accepts a number too, as tables exported to JSON often have.
func name(raw json.RawMessage) string {
	var text string
	var number json.Number
	if json.Unmarshal(raw, &text) != nil && json.Unmarshal(raw, &number) == nil {
		return number.String()
	}
	return text
}
