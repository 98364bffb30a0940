package pipeline

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/harness"
	"github.com/patchwinnow/winnow/internal/judge"
	"github.com/patchwinnow/winnow/verdict"
)

// reportGrades writes what the harness would keep of each candidate. file is nil for an instance that failed.
func (b *batch) reportGrades(j *job, file *verdict.File, result *instanceResult) (err error) {
	row := &result.row
	result.outcomes = map[string]harness.Outcome{}
	all := &grades{Error: row.Error}
	if file != nil {
		if all, err = readGrades(filepath.Join(b.Out, gradesPath(row.ID))); err != nil {
			return err
		}
	}
	row.Grading = &verdict.Grading{Error: all.Error}
	var labels []any
	var notes []string
	for _, p := range j.Predictions {
		g := all.of(p)
		if err := b.writeLogs(p, row.ID, g, all); err != nil {
			return err
		}
		label := map[string]any{"instance_id": row.ID, "model_name_or_path": p.Model, "candidate": p.ID, "resolved": g.Resolved()}
		outcome := g.Outcome
		if g.Result != nil {
			outcome.Result = new(*g.Result)
			outcome.Result.TestsStatus = nil // the totals do not need its long lists
			if doubts := g.Result.Doubts; len(doubts) > 0 {
				label["doubts"], notes = doubts, append(notes, p.ID+"'s label is in doubt: "+doubts[0])
			}
		}
		if g.Resolved() {
			row.Grading.Resolved++
		}
		if result.outcomes[p.ID] = outcome; all.Error == "" && g.Infra {
			notes = slices.Insert(notes, 0, p.ID+" has no label: "+g.Reason)
		} else if all.Error == "" {
			labels = append(labels, label)
		}
	}
	if all.Warning != "" {
		notes = slices.Insert(notes, 0, all.Warning)
	}
	if row.Grading.Warning = judge.List(notes); len(labels) == 0 {
		row.Grading.Error = cmp.Or(all.Error, row.Grading.Warning)
	}
	if row.Winner != nil && row.Grading.Error == "" {
		winner := file.Find(*row.Winner)
		g := cmp.Or(all.Patches[keyOf(winner.Diff)], all.of(j.Predictions[winner.Index]))
		row.Grading.WinnerResolved = g.Resolved()
		if g.Infra {
			row.Grading.Error = "the winner, " + winner.ID + ", has no label: " + g.Reason
		}
	}
	result.labels, err = b.input.spool.put(labels...)
	return err
}

func (p prediction) isEmpty() bool { return p.Fault == "" && strings.TrimSpace(p.Patch) == "" }

func (all *grades) of(p prediction) *grade {
	known := all.Patches[keyOf(p.Patch)]
	switch {
	case p.isEmpty():
		return &grade{Outcome: harness.Outcome{Empty: true}}
	case all.Error == "" && p.Fault != "":
		return &grade{Outcome: harness.Outcome{Reason: errNotApplied.Error() + ": " + p.Fault}}
	case all.Error != "" || known == nil:
		return &grade{Outcome: harness.Outcome{Infra: true, Reason: cmp.Or(all.Error, "it was not graded")}}
	}
	return known
}

// writeLogs fills a candidate's folder. Where there is no label it has no test_output.txt, from which one could be made.
func (b *batch) writeLogs(p prediction, instance string, g *grade, all *grades) (err error) {
	in := func(name string) string { return filepath.Join(b.Out, logPath(b.RunID, p.ID, instance, name)) }
	texts := map[string]string{}
	if !g.Empty {
		ending, outputs := fmt.Sprint("resolved: ", g.Resolved()), []string{g.Applying.text()}
		if g.Infra {
			ending, outputs = "no label", append(outputs, g.Output.text(), all.Control.text())
		} else {
			texts[outputName] = g.Output.text()
		}
		if g.unapplied() { // without the harness's mark, regrade could not tell this from a run that never started
			outputs = append(outputs, harness.ApplyFailed+"\n")
		}
		texts[runLogName] = fmt.Sprintf("winnow graded %s: %s\n%s\n%s", instance, ending, shortfall(g.Outcome), strings.Join(outputs, ""))
		texts[patchName], texts[scriptName] = cmp.Or(g.Diff.text(), p.Patch), all.Script.text()
	}
	for _, name := range logNames {
		switch {
		case name == reportName && g.Result != nil:
			err = cmp.Or(err, writeJSON(in(name), g.Result.Document(instance)))
		case texts[name] != "":
			err = cmp.Or(err, writeFile(in(name), strings.NewReader(texts[name])))
		default:
			err = cmp.Or(err, removeFile(in(name)))
		}
	}
	return err
}
