// Package predictions reads the patch lists that SWE-bench and Agentless write.
package predictions

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"

	"github.com/patchwinnow/winnow/internal/sys/textio"
)

// Prediction is one patch for one instance.
type Prediction struct {
	Instance string
	Model    string // "line-N" when the record names none
	Patch    string
	Err      error // the record could not be read
}

// ErrNoPatchField marks a JSON object that is not a prediction.
var ErrNoPatchField = errors.New(`the record has no "model_patch" field`)

// Read streams every prediction. A bad record has its own Err; an error ends the file.
func Read(r io.Reader) iter.Seq2[Prediction, error] {
	return func(yield func(Prediction, error) bool) {
		for record, err := range textio.Records(r) {
			if err != nil {
				yield(Prediction{}, err)
				return
			}
			for _, p := range decode(record) {
				if !yield(p, nil) {
					return
				}
			}
		}
	}
}

func decode(record textio.Record) []Prediction {
	var fields struct {
		Instance json.RawMessage `json:"instance_id"`
		Model    json.RawMessage `json:"model_name_or_path"`
		Patch    json.RawMessage `json:"model_patch"`
		Raw      json.RawMessage `json:"raw_output"`
	}
	err := record.Err
	if err == nil {
		err = json.Unmarshal(record.JSON, &fields)
	}
	p := Prediction{
		Instance: cmp.Or(name(fields.Instance), record.Key),
		Model:    cmp.Or(name(fields.Model), fmt.Sprintf("line-%d", record.Number)),
	}
	// Agentless's output.jsonl has all of an instance's samples as one list of raw answers.
	var answers []string
	switch {
	case err != nil:
	case json.Unmarshal(fields.Raw, &answers) == nil && len(answers) > 0 && fields.Patch == nil:
		samples := make([]Prediction, len(answers))
		for i, answer := range answers {
			samples[i] = Prediction{Instance: p.Instance, Model: cmp.Or(name(fields.Model), "agentless"), Patch: answer}
		}
		return samples
	case fields.Patch != nil:
		err = json.Unmarshal(fields.Patch, &p.Patch)
	case fields.Raw != nil && string(fields.Raw) != "[]":
		err = json.Unmarshal(fields.Raw, &p.Patch)
	case fields.Raw == nil:
		err = ErrNoPatchField
	}
	if err != nil {
		p.Err = fmt.Errorf("line %d: %w", record.Number, err)
	}
	return []Prediction{p}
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

// Names hands out ids: a model's name, then the name with #2, #3 and so on. The zero value is ready.
type Names struct {
	uses map[string]int
}

// Next returns an id that it has not returned before.
func (n *Names) Next(model string) string {
	if n.uses == nil {
		n.uses = map[string]int{}
	}
	id := model
	for n.uses[id] > 0 {
		n.uses[model]++
		id = fmt.Sprintf("%s#%d", model, n.uses[model])
	}
	n.uses[id] = 1
	return id
}
