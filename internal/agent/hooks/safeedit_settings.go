package hooks

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/patchwinnow/winnow/internal/code/config"
	"github.com/patchwinnow/winnow/internal/code/impact"
	"github.com/patchwinnow/winnow/internal/code/index"
)

const (
	ctxoFile     = ".ctxo/config.yaml"
	maxCtxoBytes = 64 << 10
)

// settings say which symbols the safe-edit gate guards.
type settings struct {
	Enabled       bool     `json:"enabled"`
	Sensitivity   string   `json:"sensitivity"`
	MinDependents int      `json:"min_dependents"`
	Percentile    float64  `json:"percentile"` // the top share by importance
	Warnings      []string `json:"warnings,omitempty"`
}

func (s settings) threshold() impact.Threshold {
	return impact.Threshold{Dependents: s.MinDependents, Top: s.Percentile}
}

// A layer is one file's settings. Its zero values leave those beneath it in force.
type layer struct {
	Enabled       *bool   `yaml:"enabled"`
	Sensitivity   string  `yaml:"sensitivity"`
	MinDependents int     `yaml:"minDependents"`
	Percentile    float64 `yaml:"percentile"`
}

func sensitivities() map[string]impact.Threshold {
	return map[string]impact.Threshold{"strict": {Dependents: 2, Top: 30}, "balanced": {Dependents: 3, Top: 15}, "lenient": {Dependents: 5, Top: 5}}
}

// readSettings puts winnow's own settings over Ctxo's.
func readSettings(root string, own config.SafeEdit, warnings []string) settings {
	s := settings{Enabled: true, Warnings: slices.Clone(warnings)}
	s.take(layer{Sensitivity: "balanced"})
	if ctxo, err := readCtxo(filepath.Join(root, ctxoFile)); err == nil {
		s.take(ctxo)
	} else if !errors.Is(err, fs.ErrNotExist) {
		s.Warnings = append(s.Warnings, fmt.Sprintf("%s was ignored: %v", ctxoFile, err))
	}
	s.take(layer{own.Enabled, own.Sensitivity, own.MinDependents, float64(own.Percentile)})
	return s
}

func (s *settings) take(l layer) {
	if l.Enabled != nil {
		s.Enabled = *l.Enabled
	}
	if t, ok := sensitivities()[l.Sensitivity]; ok {
		s.Sensitivity, s.MinDependents, s.Percentile = l.Sensitivity, t.Dependents, t.Top
	}
	if l.MinDependents > 0 {
		s.MinDependents = l.MinDependents
	}
	if l.Percentile > 0 {
		s.Percentile = l.Percentile
	}
}

func readCtxo(path string) (layer, error) {
	if info, err := os.Stat(path); err != nil {
		return layer{}, err
	} else if !info.Mode().IsRegular() || info.Size() > maxCtxoBytes {
		return layer{}, fmt.Errorf("it is not a regular file of at most %d KiB", maxCtxoBytes>>10)
	}
	if err := index.CheckSettings(path); err != nil {
		return layer{}, err
	}
	var file struct{ Gate layer }
	data, err := os.ReadFile(path)
	if err == nil {
		err = yaml.Unmarshal(data, &file)
	}
	switch _, known := sensitivities()[file.Gate.Sensitivity]; {
	case err != nil:
	case !known && file.Gate.Sensitivity != "":
		err = fmt.Errorf("gate.sensitivity must be strict, balanced or lenient, not %q", file.Gate.Sensitivity)
	case file.Gate.MinDependents < 0 || file.Gate.Percentile < 0 || file.Gate.Percentile > 100:
		err = errors.New("gate.minDependents must not be negative, and gate.percentile must be from 0 to 100")
	}
	return file.Gate, err
}
