package pipeline

import (
	"cmp"
	"context"
	"io/fs"
	"slices"

	"github.com/patchwinnow/winnow/candidates"
	"github.com/patchwinnow/winnow/internal/judge"
	"github.com/patchwinnow/winnow/internal/reach"
	"github.com/patchwinnow/winnow/verdict"
)

// sightStage takes back what tests said of a change that they did not run. A failure that the base does not
// share stands even so, unless it came of loading two versions of the code.
var sightStage = stage{
	needed: func(t *trial) bool {
		judged := t.Regression != verdict.NotEvaluated || reproduced(&t.Candidate)
		return reach.Blindness(t.Reach) != "" && (t.Regression == verdict.Passed || judged && reach.Copied(t.Reach) != nil)
	},
	run: func(_ context.Context, t *trial) error {
		t.withhold(reach.Blindness(t.Reach))
		return nil
	},
}

func isBlind(o *judge.Observation) bool { return reach.Blindness(o.Reach) != "" }

// withhold makes the verdict say that the change could not be judged, and why.
func (t *trial) withhold(reason string) {
	untested := t.base.untested(t.change, reason)
	t.Regression, t.Reason = untested.Regression, reason
	if t.Selected() { // it may still win on its own tests, and must then be confirmed
		t.Tests = &verdict.TestChanges{Selection: t.Tests.Selection}
	} else {
		t.Tests = nil
	}
	t.Reproduction, t.Reproductions, t.withheld = untested.Reproduction, untested.Reproductions, true
}

// watched is the files of a change for package reach, code first.
func watched(judged *candidates.Change, edits []verdict.FileEdit) (files []reach.File) {
	content := func(b *candidates.Blob) []byte {
		if b == nil || b.Mode&fs.ModeSymlink != 0 {
			return nil
		}
		return append([]byte{}, b.Content...)
	}
	aside := map[string]bool{}
	for _, edit := range edits {
		aside[edit.Path] = edit.Role != verdict.RoleCode
	}
	var others []reach.File
	for _, f := range judged.Files {
		file := reach.File{Path: f.Path, Old: content(f.Old), New: content(f.New), Code: !aside[f.Path] && f.New != nil && reach.IsProgram(f.Path)}
		if file.Code {
			files = append(files, file)
		} else {
			others = append(others, file)
		}
	}
	return append(files, others...)
}

// checkExit fails a run in which changed code ended a test script, unless the unchanged code does so too.
// Per-test results would show that by themselves.
func (t *trial) checkExit(ctx context.Context, p *probe, o *judge.Observation) error {
	if o.Exit == "" || o.Report.Runner != "" || !o.Succeeded() {
		return nil
	}
	unchanged := filter(t.watched, func(f reach.File) bool { return f.Old != nil })
	for i := range unchanged {
		unchanged[i].Old, unchanged[i].New = nil, unchanged[i].Old // every line is then watched
	}
	control, err := t.lab.observe(ctx, p, attempt{watch: unchanged, stage: stageControl})
	o.EndedEarly = err == nil && control.Exit == "" && !control.Stopped()
	return err
}

// concludeSight records whether the tests saw any change. If they saw none, the baseline cannot judge.
func concludeSight(l *ledger) {
	record, cause := &l.file.Run, ""
	if slices.ContainsFunc(record.RivalTests, func(set verdict.RivalTests) bool { return len(set.Reproducing) > 0 }) && !l.settings.NoCanary {
		record.Canary = verdict.CanarySeen // a patch made a difference to its own tests
	}
	for _, c := range l.changes {
		if v := &c.verdict; v.Reach != nil && v.Reach.Files != nil && v.Reason == reach.Blindness(v.Reach) && v.Reason != "" {
			cause = cmp.Or(cause, v.Reason)
		} else if v.Regression != verdict.NotEvaluated && !l.settings.NoCanary {
			record.Canary = verdict.CanarySeen
		} else if c.rejection == "" {
			return
		}
	}
	if record.Canary == "" && cause != "" {
		record.Canary, record.Baseline, record.ReproValid = verdict.CanaryBlind, verdict.BaselineUnverified, false
		record.BaselineDetail = "the run is blind: " + cause
	}
}
