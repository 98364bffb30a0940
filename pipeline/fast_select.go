package pipeline

import (
	"context"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/patchwinnow/winnow/internal/judge"
	"github.com/patchwinnow/winnow/internal/reach"
	"github.com/patchwinnow/winnow/internal/runner"
	"github.com/patchwinnow/winnow/verdict"
)

// worthRecording is how many changes must stand to gain before the base is recorded. One of them is run whole anyway.
const worthRecording = 3

// recording is a run at the base that notes which tests touch what a pool changes. Nothing else is marked, so it costs
// so little that the baseline's own run can be it.
type recording struct {
	footprints map[*change]reach.Footprint // of the changes that only some tests may notice
	files      []reach.File
	made       bool
	usage      *reach.Usage // nil if the markers disturbed the tests
}

// planRecording returns nil if none would pay.
func planRecording(s *subject, changes []*change, workers int) (*recording, error) {
	changes = filter(changes, func(c *change) bool { return c.rejection == "" })
	if len(changes) < worthRecording {
		return nil, nil
	}
	var surveyor reach.Surveyor
	var all errgroup.Group
	all.SetLimit(workers)
	footprints := make([]reach.Footprint, len(changes))
	for i, c := range changes {
		all.Go(func() error {
			judged, err := s.judged(c)
			if err == nil {
				footprints[i] = surveyor.Footprint(filter(watched(judged, c.prepared.Edits), func(f reach.File) bool { return !isScratch(c, f) }))
			}
			return err
		})
	}
	if err := all.Wait(); err != nil {
		return nil, err
	}
	r, whole := &recording{footprints: map[*change]reach.Footprint{}}, reach.Footprint{}
	for i, footprint := range footprints {
		for name, lines := range footprint {
			r.footprints[changes[i]], whole[name] = footprint, append(whole[name], lines...)
		}
	}
	if len(r.footprints) < worthRecording {
		return nil, nil
	}
	for _, name := range slices.Sorted(maps.Keys(whole)) {
		content, err := s.files.ReadFile(name)
		if err != nil {
			return nil, err
		}
		r.files = append(r.files, reach.File{Path: name, New: content, Functions: slices.Compact(slices.Sorted(slices.Values(whole[name])))})
	}
	return r, nil
}

func isScratch(c *change, f reach.File) bool {
	return f.Old == nil && slices.ContainsFunc(c.prepared.Edits, func(e verdict.FileEdit) bool { return e.Path == f.Path && e.Role == verdict.RoleScratch })
}

// undisturbed returns runs without the recording's markers, if those are what failed a test.
func (b *baseline) undisturbed(ctx context.Context, lab *lab, runs judge.Runs) (judge.Runs, error) {
	r := b.recording
	if r == nil || !runs.FailSteadily() {
		return runs, nil
	}
	b.recording = nil
	better, err := b.betterRuns(ctx, lab, runs)
	if better != nil {
		r.made = true
		return better, nil
	}
	b.recording = r
	return runs, err
}

// tests lists all that the suite has at the base.
func (b *baseline) tests() []string {
	t := b.expected.Tests
	return distinct(slices.Concat(t.Passed, t.Failed, t.Skipped, t.Flaky))
}

// canSelect reports whether the baseline knows every test of the suite.
func (b *baseline) canSelect() bool {
	return b.expected.Tests != nil && !b.expected.Tests.Cut && (!b.expected.Red() || !runner.StopsEarly(b.suite.executed.Steps))
}

// selectTests works out the tests that each change reaches, where those are not all.
func (s *scheduler) selectTests(ctx context.Context, pending []*change) error {
	r := s.recording
	if r == nil || !s.base.canSelect() {
		return nil
	}
	pending = filter(pending, func(c *change) bool { return r.footprints[c] != nil })
	if !r.made && len(pending) >= worthRecording { // the baseline is an earlier run's
		if err := s.lab.inSlot(ctx, func() error {
			o, err := s.lab.observe(ctx, s.base.suite, attempt{watch: r.files, record: true, keepCaches: true, stage: stageBaseline})
			if err == nil && !s.base.expected.Compare(o).Failed() {
				r.usage = o.Usage
			}
			return err
		}); err != nil {
			return err
		}
	}
	s.selected = map[*change][]string{}
	for i, all := 0, s.base.tests(); i < len(pending) && r.usage != nil; i++ {
		if tests := r.usage.Reached(r.footprints[pending[i]], all); len(tests) > 0 && len(tests) < len(all) {
			s.selected[pending[i]] = tests
		}
	}
	return nil
}
