package pipeline

import (
	"context"
	"slices"

	"github.com/patchwinnow/winnow/internal/judge"
	"github.com/patchwinnow/winnow/internal/runner"
)

// maxTrims bounds the runs at the base that are spent on finding test files which can judge.
const maxTrims = 4

// trim takes out of {tests} what stops the runner at the base, since the choice of those files was ours.
// It returns the runs of what is left, or the first runs if that is no better.
func (b *baseline) trim(ctx context.Context, lab *lab, first judge.Runs) (runs judge.Runs, dropped []string, err error) {
	runs, tests := first, b.selection.tests
	for i := 0; i < maxTrims && runner.NamesTests(lab.subject.suite.command); i++ {
		kept := b.selection.without(tests, runs)
		if len(kept) == 0 || len(kept) == len(tests) {
			break
		}
		tests, b.suite.command = kept, runner.FillTests(lab.subject.suite.command, kept)
		if runs, err = b.repeat(ctx, lab); err != nil {
			return nil, nil, err
		}
	}
	if runs.Problem() != "" {
		b.suite.command = b.planned
		return first, nil, nil
	}
	return runs, filter(b.selection.tests, func(file string) bool { return !slices.Contains(tests, file) }), nil
}

// without drops the files that did not load and so ended a run. If it ended otherwise, the farthest from the changes go.
func (s selection) without(tests []string, runs judge.Runs) []string {
	o, judges := runs[len(runs)-1], runs.Problem() == ""
	if o.OutOfTime || judges && !o.Report.Cut {
		return tests
	}
	kept := filter(tests, func(file string) bool {
		return !slices.ContainsFunc(o.Report.Broken, func(name string) bool { return runner.NamesAny(name, nil, []string{file}) })
	})
	for i := 0; i < len(s.closer) && len(kept) == len(tests) && !judges; i++ {
		kept = filter(tests, func(file string) bool { return slices.Contains(s.closer[i], file) })
	}
	return kept
}
