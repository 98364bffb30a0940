package score

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/sys/lazy"
	"github.com/patchwinnow/winnow/internal/sys/textio"
	"github.com/patchwinnow/winnow/verdict"
)

// Labels says, by instance, which candidates resolve their bug.
type Labels map[string][]label

type label struct {
	Instance  string `json:"instance_id"`
	Model     string `json:"model_name_or_path"`
	Candidate string `json:"candidate"`
	Resolved  *bool  `json:"resolved"`
}

var runNumber = lazy.Regexp(`#\d+$`)

// Of gives an instance's labels by candidate id. Those that name only a model go to its candidates in order.
// A slash in its name may be "__", as in the harness's folders.
func (l Labels) Of(instance string, file *verdict.File) map[string]bool {
	resolved, byModel := map[string]bool{}, map[string][]bool{}
	for _, label := range l[instance] {
		if model := strings.ReplaceAll(label.Model, "/", "__"); label.Candidate == "" {
			byModel[model] = append(byModel[model], *label.Resolved)
		} else {
			resolved[label.Candidate] = *label.Resolved
		}
	}
	if file == nil {
		return resolved
	}
	for _, c := range slices.SortedFunc(slices.Values(file.Candidates), func(a, b verdict.Candidate) int { return a.Index - b.Index }) {
		model := strings.ReplaceAll(c.ID, "/", "__")
		if byModel[model] == nil {
			model = runNumber().ReplaceAllString(model, "")
		}
		if _, known := resolved[c.ID]; !known && len(byModel[model]) > 0 {
			resolved[c.ID], byModel[model] = byModel[model][0], byModel[model][1:]
		}
	}
	return resolved
}

// ReadLabels reads records of instance_id, resolved, and either candidate or model_name_or_path.
func ReadLabels(r io.Reader) (Labels, error) {
	labels := Labels{}
	for record, err := range textio.Records(r) {
		if err != nil {
			return nil, err
		}
		var label label
		if err = record.Err; err == nil {
			err = json.Unmarshal(record.JSON, &label)
		}
		instance := cmp.Or(label.Instance, record.Key)
		if err == nil && (instance == "" || label.Model+label.Candidate == "" || label.Resolved == nil) {
			err = errors.New(`a label needs "instance_id", "model_name_or_path" or "candidate", and "resolved" as true or false`)
		}
		if err != nil {
			return nil, fmt.Errorf("record %d: %w", record.Number, err)
		}
		labels[instance] = append(labels[instance], label)
	}
	return labels, nil
}
