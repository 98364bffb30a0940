package predictions

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/sys/textio"
)

// collected are the names under which agents gather a run's patches. Each has the files, beside it or deeper,
// that hold the same patches again, and would vote twice.
var collected = map[string][]string{
	"preds.json":               {"*.pred", "all_preds.jsonl"},
	"all_preds.jsonl":          {"*.pred"},
	"output.jsonl":             {"output.*.jsonl", "output_errors.jsonl"},
	"output_0_processed.jsonl": {"output.jsonl", "output_*_normalized.jsonl", "all_preds.jsonl"},
}

// Files are the predictions files that path stands for: itself, or those in a folder of runs.
// What lies in the folder except is passed over.
func Files(path, except string) ([]string, error) {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return []string{path}, nil //nolint:nilerr // opening it names the fault
	}
	files, err := textio.FilesIn(path, ".json", ".jsonl", ".pred")
	if err != nil {
		return nil, err
	}
	copies := map[string][]string{} // by folder
	for _, file := range files {
		copies[filepath.Dir(file)] = append(copies[filepath.Dir(file)], collected[plainName(file)]...)
	}
	excepted, _ := os.Stat(except)
	files = slices.DeleteFunc(files, func(file string) bool {
		name := plainName(file)
		for dir := filepath.Dir(file); ; dir = filepath.Dir(dir) {
			for _, pattern := range copies[dir] {
				if copied, _ := filepath.Match(pattern, name); copied && (dir == filepath.Dir(file) || pattern == "*.pred") {
					return true
				}
			}
			if dir == filepath.Clean(path) {
				// An empty file among the runs is a lost run. Deeper, or as .json, it may be any log or setting.
				evenEmpty := dir == filepath.Dir(file) && filepath.Ext(name) != ".json"
				return collected[name] == nil && (strings.HasSuffix(name, ".traj.json") || !mayHoldPredictions(file, evenEmpty))
			}
			if info, _ := os.Stat(dir); os.SameFile(info, excepted) {
				return true
			}
		}
	})
	if len(files) == 0 {
		return nil, errors.New("no .json, .jsonl or .pred file in this folder holds predictions")
	}
	return files, nil
}

func plainName(path string) string { return strings.TrimSuffix(filepath.Base(path), ".gz") }

// mayHoldPredictions is true of a file that cannot be opened, so that reading it fails aloud.
func mayHoldPredictions(path string, evenEmpty bool) bool {
	file, err := os.Open(path)
	if err != nil {
		return true
	}
	defer file.Close()
	for p, err := range Read(file) {
		if err == nil && p.Err == nil && p.Instance != "" || evenEmpty && errors.Is(err, ErrEmpty) {
			return true
		}
	}
	return false
}
