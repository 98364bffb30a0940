package pipeline

import (
	"context"
	"maps"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/patchwinnow/winnow/candidates"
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
	marks map[candidates.ExecutionKey]mark // of the changes that only some tests may notice
	files []reach.File
	made  bool
	usage *reach.Usage // nil if the markers disturbed the tests
}

// mark is what a change does to the base's files, and the files that it adds.
type mark struct {
	footprint reach.Footprint
	added     []string
}

// planRecording returns nil if none would pay. It applies the patches itself, so that the baseline need not wait for lint.
func planRecording(s *subject, entries []candidates.Entry, workers int) (*recording, error) {
	r, whole := &recording{marks: map[candidates.ExecutionKey]mark{}}, reach.Footprint{}
	var surveyor reach.Surveyor
	var seen sync.Map
	var mu sync.Mutex
	var all errgroup.Group
	all.SetLimit(workers)
	for _, entry := range entries {
		all.Go(func() error {
			fitted, err := s.fit(entry.Parse())
			if err != nil {
				return nil //nolint:nilerr // the preparer reports it
			}
			judged, _ := s.guard.Split(fitted.Change)
			key := judged.ExecutionKey()
			if _, repeated := seen.LoadOrStore(key, true); repeated {
				return nil
			}
			m := markOf(&surveyor, judged)
			mu.Lock()
			defer mu.Unlock()
			for name, places := range m.footprint {
				r.marks[key], whole[name] = m, append(whole[name], places...)
			}
			return nil
		})
	}
	if err := all.Wait(); err != nil || len(r.marks) < worthRecording {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(whole)) {
		content, err := s.files.ReadFile(name)
		if err != nil {
			return nil, err
		}
		r.files = append(r.files, reach.File{Path: name, New: content, Places: slices.Compact(slices.Sorted(slices.Values(whole[name])))})
	}
	return r, nil
}

func markOf(surveyor *reach.Surveyor, judged *candidates.Change) (m mark) {
	var edited []candidates.File
	for _, f := range judged.Files {
		if f.Old == nil {
			m.added = append(m.added, f.Path)
		} else if edited = append(edited, f); f.New != nil && f.New.Mode != f.Old.Mode {
			return mark{}
		}
	}
	m.footprint = surveyor.Footprint(watched(judged.With(edited), nil))
	return m
}

// footprint is nil for a change that any test may notice, as it may any new file but scratch.
func (r *recording) footprint(c *change) reach.Footprint {
	m := r.marks[c.key]
	for _, name := range m.added {
		if !slices.ContainsFunc(c.prepared.Edits, func(e verdict.FileEdit) bool { return e.Path == name && e.Role == verdict.RoleScratch }) {
			return nil
		}
	}
	return m.footprint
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
	pending = filter(pending, func(c *change) bool { return r.footprint(c) != nil })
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
		if tests := r.usage.Reached(r.footprint(pending[i]), all); len(tests) > 0 && len(tests) < len(all) {
			s.selected[pending[i]] = tests
		}
	}
	return nil
}
