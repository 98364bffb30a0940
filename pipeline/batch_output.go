package pipeline

import (
	"path/filepath"
	"strings"

	"github.com/patchwinnow/winnow/candidates"
	"github.com/patchwinnow/winnow/internal/harness"
	"github.com/patchwinnow/winnow/internal/output/render"
	"github.com/patchwinnow/winnow/verdict"
)

// pick votes, and keeps the winner as a prediction.
func (b *batch) pick(j *job, file *verdict.File, result *instanceResult) (err error) {
	row := &result.row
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
	result.pick, err = b.input.spool.put(line)
	return err
}

// reportGrades writes SWE-bench's report for each candidate. file is nil for an instance that failed.
func (b *batch) reportGrades(j *job, file *verdict.File, result *instanceResult) (err error) {
	row := &result.row
	result.outcomes = map[string]harness.Outcome{}
	all := &grades{Error: row.Error}
	if file != nil {
		if all, err = readGrades(filepath.Join(b.Out, gradesPath(row.ID))); err != nil {
			return err
		}
	}
	row.Grading = &verdict.Grading{Error: all.Error, Warning: all.Warning}
	var labels []any
	for i, p := range j.Predictions {
		outcome := harness.Outcome{Empty: strings.TrimSpace(p.Patch) == "" && p.Fault == ""}
		if all.Error != "" && !outcome.Empty {
			outcome.Infra, outcome.Reason = true, all.Error
		} else if !outcome.Empty {
			outcome = all.outcomeOf(&file.Candidates[i])
		}
		report := reportPath(b.RunID, p.ID, row.ID)
		if err = removeFile(filepath.Join(b.Out, report)); err == nil && outcome.Result != nil {
			err = writeJSON(filepath.Join(b.Out, report), map[string]*harness.Result{row.ID: outcome.Result})
			outcome.Result.TestsStatus = nil // the totals do not need its long lists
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
		result.outcomes[p.ID] = outcome
	}
	result.labels, err = b.input.spool.put(labels...)
	return err
}

func (g *grades) outcomeOf(c *verdict.Candidate) harness.Outcome {
	if c.Apply.Status != verdict.ApplyOK {
		return harness.Outcome{Reason: "the patch did not apply: " + render.Refusal(c.Apply.Reasons...)}
	}
	result := g.Base
	if c.ExecutionGroup != "" {
		result = g.Changes[candidates.ExecutionKey(c.ExecutionGroup)]
	}
	if result.Status == nil {
		return harness.Outcome{Reason: result.Reason}
	}
	return harness.Outcome{Result: &harness.Result{PatchExists: true, Applied: true, Resolved: result.Status.Resolved(), TestsStatus: result.Status}}
}
