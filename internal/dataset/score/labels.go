package score

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/patchwinnow/winnow/internal/dataset/predictions"
	"github.com/patchwinnow/winnow/internal/sys/textio"
)

// Labels says, by instance and then candidate id, which candidates resolve their bug.
type Labels map[string]map[string]bool

// ReadLabels reads records of instance_id, resolved, and either candidate or
// model_name_or_path, which is numbered on repeats as the predictions were.
func ReadLabels(r io.Reader) (Labels, error) {
	labels := Labels{}
	names := map[string]*predictions.Names{}
	for record, err := range textio.Records(r) {
		if err != nil {
			return nil, err
		}
		var label struct {
			Instance  string `json:"instance_id"`
			Model     string `json:"model_name_or_path"`
			Candidate string `json:"candidate"`
			Resolved  *bool  `json:"resolved"`
		}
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
		if labels[instance] == nil {
			labels[instance], names[instance] = map[string]bool{}, &predictions.Names{}
		}
		labels[instance][cmp.Or(label.Candidate, names[instance].Next(label.Model))] = *label.Resolved
	}
	return labels, nil
}
