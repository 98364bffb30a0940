package swebench

import (
	"cmp"
	"encoding/json"
	"errors"
	"iter"

	"github.com/patchwinnow/winnow/internal/sys/textio"
)

// Repro is a model-written reproduction of one instance: a test diff or a script.
type Repro struct {
	Instance  string `json:"instance_id"`
	Model     string `json:"model_name_or_path"`
	TestPatch string `json:"test_patch"`
	Path      string `json:"path"`
	Script    string `json:"script"`
}

// ReadRepros streams reproduction tests, Agentless's included. Records without a test are left out.
func ReadRepros(path string) iter.Seq2[Repro, error] {
	return func(yield func(Repro, error) bool) {
		for repro, err := range decoded(path, decodeRepro) {
			if (err != nil || repro.TestPatch+repro.Script != "") && !yield(repro, err) {
				return
			}
		}
	}
}

func decodeRepro(record textio.Record) (repro Repro, err error) {
	err = json.Unmarshal(record.JSON, &repro)
	if repro.Instance = cmp.Or(repro.Instance, record.Key); err == nil && repro.Instance == "" {
		err = errors.New("it has no instance_id")
	}
	return repro, err
}
