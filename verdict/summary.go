package verdict

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
)

// SummaryName is the file that makes a folder a batch's.
const SummaryName = "summary.json"

// Summary lists the instances of a batch.
type Summary struct {
	FormatVersion int        `json:"format_version"`
	Strategy      Strategy   `json:"strategy"`
	Instances     []Instance `json:"instances"` // in the order of the instances file
	// Shard is "I/N" if these are only that part of the batch's instances.
	Shard string `json:"shard,omitempty"`
	// Unknown are instances that have predictions but are not in the instances file.
	Unknown []string `json:"unknown,omitempty"`
	// Unreadable are records of the input files that could not be tied to an instance.
	Unreadable []string `json:"unreadable,omitempty"`
	Duration   float64  `json:"duration"` // seconds
}

// Instance is what became of one bug's pool.
type Instance struct {
	ID string `json:"instance_id"`
	// Error says why it has no usable verdicts: a missing clone, a broken environment, an unverified baseline.
	Error    string   `json:"error,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
	Verdicts string   `json:"verdicts,omitempty"` // its verdict file, from the batch's folder
	Funnel   Funnel   `json:"funnel"`
	Tier     Tier     `json:"tier"`
	Winner   *string  `json:"winner"`
	Evidence string   `json:"evidence,omitempty"`
	Margin   float64  `json:"margin"`
	Duration float64  `json:"duration"` // seconds
	Grading  *Grading `json:"grading,omitempty"`
}

// Grading is an instance's result under the benchmark's own tests. It never feeds the vote.
type Grading struct {
	Error          string `json:"error,omitempty"`
	Warning        string `json:"warning,omitempty"`
	Resolved       int    `json:"resolved"` // how many candidates
	WinnerResolved bool   `json:"winner_resolved"`
}

// ReadSummary reads the summary of the batch in dir.
func ReadSummary(dir string) (*Summary, error) {
	path := filepath.Join(dir, SummaryName)
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("%s is not a finished batch: %w", dir, err)
	}
	var summary Summary
	if err := json.Unmarshal(data, &summary); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if summary.FormatVersion < 1 || summary.FormatVersion > FormatVersion {
		return nil, fmt.Errorf("%s has format version %d, and this winnow reads up to %d", path, summary.FormatVersion, FormatVersion)
	}
	return &summary, nil
}

// Read reads the instance's verdict file in the batch's folder. It returns nil if the instance has none.
func (i Instance) Read(dir string) (*File, error) {
	if i.Verdicts == "" {
		return nil, nil
	}
	in, err := os.OpenInRoot(dir, i.Verdicts)
	if err != nil {
		return nil, err
	}
	defer in.Close()
	file, err := Read(in)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", in.Name(), err)
	}
	return file, nil
}
