package pipeline

import "github.com/patchwinnow/winnow/verdict"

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
