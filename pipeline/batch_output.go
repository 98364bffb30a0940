package pipeline

import (
	"cmp"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/patchwinnow/winnow/candidates"
	"github.com/patchwinnow/winnow/internal/atomicfile"
	"github.com/patchwinnow/winnow/internal/swebench"
	"github.com/patchwinnow/winnow/verdict"
)

const (
	picksName  = "all_preds.jsonl"
	labelsName = "labels.jsonl"
)

// pick votes, and keeps the winner as a prediction.
func (b *batch) pick(n int, j *job, file *verdict.File, row *verdict.Instance) (err error) {
	ranking, err := file.Pick(b.Strategy)
	if err != nil {
		return err
	}
	row.Funnel, row.Tier, row.Winner, row.Evidence, row.Margin = file.Funnel(), ranking.Tier, ranking.Winner, ranking.Evidence, ranking.Margin
	row.Warnings = file.Run.Warnings
	if file.Run.Baseline != verdict.BaselineOK && !file.Run.NoTests && row.Funnel.Changed > 0 {
		row.Error = file.Run.BaselineDetail
	}
	line := struct {
		Instance  string  `json:"instance_id"`
		Model     string  `json:"model_name_or_path"`
		Patch     string  `json:"model_patch"`
		Candidate *string `json:"candidate"`
	}{Instance: row.ID, Model: b.RunID, Candidate: row.Winner}
	if row.Winner != nil {
		winner := file.Find(*row.Winner)
		line.Model, line.Patch = j.Predictions[winner.Index].Model, winner.Diff
	}
	b.picks[n], err = b.input.spool.put(line)
	return err
}

// reportGrades writes SWE-bench's report for each candidate. file is nil for an instance that failed.
func (b *batch) reportGrades(n int, j *job, file *verdict.File, row *verdict.Instance) (err error) {
	all := &grades{Error: row.Error}
	if file != nil {
		if all, err = readGrades(j.gradesPath()); err != nil {
			return err
		}
	}
	row.Grading = &verdict.Grading{Error: all.Error, Warning: all.Warning}
	var labels []any
	for i, p := range j.Predictions {
		outcome := swebench.Outcome{Empty: strings.TrimSpace(p.Patch) == "" && p.Fault == ""}
		if all.Error != "" && !outcome.Empty {
			outcome.Infra, outcome.Reason = true, all.Error
		} else if !outcome.Empty {
			outcome = all.outcomeOf(&file.Candidates[i])
		}
		folder := filepath.Join(b.Out, "logs", "run_evaluation", swebench.FileName(b.RunID), swebench.FileName(p.ID), swebench.FileName(row.ID))
		if err = removeAll(folder, "report.json"); err == nil && outcome.Result != nil {
			err = writeJSON(filepath.Join(folder, "report.json"), map[string]*swebench.Result{row.ID: outcome.Result})
		}
		if err != nil {
			return err
		}
		resolved := outcome.Result != nil && outcome.Result.Resolved
		if resolved {
			row.Grading.Resolved++
			row.Grading.WinnerResolved = row.Grading.WinnerResolved || row.Winner != nil && *row.Winner == p.ID
		}
		if all.Error == "" {
			labels = append(labels, map[string]any{"instance_id": row.ID, "model_name_or_path": p.Model, "candidate": p.ID, "resolved": resolved})
		}
		b.count(p.ID, row.ID, outcome)
	}
	b.labels[n], err = b.input.spool.put(labels...)
	return err
}

func (g *grades) outcomeOf(c *verdict.Candidate) swebench.Outcome {
	if c.Apply.Status != verdict.ApplyOK {
		first, _, _ := strings.Cut(c.Apply.Reasons[0], "\n")
		return swebench.Outcome{Reason: "the patch did not apply: " + first}
	}
	result := g.Base
	if c.ExecutionGroup != "" {
		result = g.Changes[candidates.ExecutionKey(c.ExecutionGroup)]
	}
	if result.Status == nil {
		return swebench.Outcome{Reason: result.Reason}
	}
	return swebench.Outcome{Result: &swebench.Result{PatchExists: true, Applied: true, Resolved: result.Status.Resolved(), TestsStatus: result.Status}}
}

func (b *batch) count(candidate, instance string, outcome swebench.Outcome) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.reports[candidate] == nil {
		b.reports[candidate] = &swebench.RunReport{}
	}
	b.reports[candidate].Add(instance, outcome)
}

// writeTotals writes the summary last, since it marks the batch as finished.
func (b *batch) writeTotals(summary *verdict.Summary) error {
	err := b.writeLines(picksName, b.picks)
	if b.Grade {
		err = cmp.Or(err, b.writeLines(labelsName, b.labels))
	}
	for candidate, report := range b.reports {
		name := swebench.FileName(candidate + "." + b.RunID + ".json")
		err = cmp.Or(err, writeJSON(filepath.Join(b.Out, name), report.Document(b.input.ids)))
	}
	if err != nil {
		return err
	}
	return writeJSON(filepath.Join(b.Out, verdict.SummaryName), summary)
}

func (b *batch) writeLines(name string, lines []spooled) error {
	return atomicfile.Write(filepath.Join(b.Out, name), func(w io.Writer) error {
		for _, at := range lines {
			if _, err := io.Copy(w, io.NewSectionReader(b.input.spool, at.offset, int64(at.length))); err != nil {
				return err
			}
		}
		return nil
	})
}

func writeJSON(path string, value any) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return atomicfile.Write(path, func(w io.Writer) error {
		encoder := json.NewEncoder(w)
		encoder.SetEscapeHTML(false)
		encoder.SetIndent("", "  ")
		return encoder.Encode(value)
	})
}

func removeAll(dir string, names ...string) (err error) {
	for _, name := range names {
		err = cmp.Or(err, os.RemoveAll(filepath.Join(dir, name)))
	}
	return err
}
