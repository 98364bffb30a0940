package pipeline

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/patchwinnow/winnow/candidates"
	"github.com/patchwinnow/winnow/internal/judge"
	"github.com/patchwinnow/winnow/internal/judge/guard"
	"github.com/patchwinnow/winnow/internal/runner"
	"github.com/patchwinnow/winnow/sandbox"
	"github.com/patchwinnow/winnow/verdict"
)

// testSet is the test files that some candidates brought, while they are tried.
type testSet struct {
	verdict.RivalTests
	authors   []*change
	edits     []candidates.File // to the base, of tests alone
	inline    []candidates.File // those of them that are source files too
	rewritten judge.Rewritten
	probe     *probe

	results      sync.Map // execution key to verdict.RivalResult
	failingAlone func() ([]string, error)
	outOfTime    atomic.Bool
}

// testSets gathers the distinct sets, those with the most authors first.
func (r *rivalry) testSets(entries []candidates.Entry) (sets []*testSet, err error) {
	byContent := map[candidates.ExecutionKey]*testSet{}
	isTest := func(e verdict.FileEdit) bool { return e.Role == verdict.RoleTest }
	for _, c := range r.rivals {
		for _, index := range c.members {
			v := &r.ledger.file.Candidates[index]
			if len(v.SetAside) == 0 && !slices.ContainsFunc(v.Edits, isTest) {
				continue
			}
			whole, err := r.lab.subject.applied(entries[index].Parse())
			if err != nil {
				return nil, err
			}
			edits, inline := r.lab.subject.guard.TestsOf(whole)
			for i, f := range inline {
				inline[i].New = guard.Graft(f.Path, f.New, f.Old)
			}
			if edits = append(edits, inline...); len(edits) == 0 {
				continue
			}
			key := whole.With(edits).ExecutionKey()
			if byContent[key] == nil {
				byContent[key] = r.newTestSet(whole.With(edits[:len(edits)-len(inline)]), inline)
				byContent[key].Key, sets = string(key), append(sets, byContent[key])
			}
			byContent[key].addAuthor(c, v.ID)
		}
	}
	slices.SortStableFunc(sets, func(a, b *testSet) int { return cmp.Compare(len(b.Authors), len(a.Authors)) })
	return sets, nil
}

func (r *rivalry) newTestSet(whole *candidates.Change, inline []candidates.File) *testSet {
	s, files := r.lab.subject, filesOf(whole)
	set := &testSet{edits: slices.Concat(whole.Files, inline), inline: inline}
	set.probe = &probe{stage: stageRivals, command: r.base.suite.command, spec: s.suite.spec, executed: s.suite.executed, supplied: files}
	if tests := s.testsAmong(files); len(tests) > 0 && len(inline) == 0 {
		set.probe.command = runner.FillTests(s.suite.command, tests)
	}
	for _, f := range set.edits {
		set.Files = append(set.Files, f.Path)
		set.rewritten.Add(textOf(f.Old), textOf(f.New))
	}
	return set
}

func textOf(b *candidates.Blob) string {
	if b == nil {
		return ""
	}
	return string(b.Content)
}

func (set *testSet) addAuthor(c *change, id string) {
	if set.Authors = append(set.Authors, id); !slices.Contains(set.authors, c) {
		set.authors = append(set.authors, c)
		set.Key = fmt.Sprintf("%.8x", sha256.Sum256([]byte(set.Key+string(c.key))))
	}
}

// resume takes over what an earlier run, if there is one, found with the same files and authors.
func (set *testSet) resume(earlier *verdict.Run) bool {
	if earlier == nil {
		return false
	}
	i := slices.IndexFunc(earlier.RivalTests, func(t verdict.RivalTests) bool { return t.Key == set.Key && !t.Cut })
	if i < 0 {
		return false
	}
	known := earlier.RivalTests[i]
	set.Tests, set.Reproducing, set.Replaces, set.Detail = known.Tests, known.Reproducing, known.Replaces, known.Detail
	for _, result := range known.Results {
		set.results.Store(result.ExecutionGroup, result)
	}
	return true
}

// finished is the set as a verdict file holds it.
func (set *testSet) finished(rivals []*change) verdict.RivalTests {
	record := set.RivalTests
	if set.outOfTime.Load() { // half a row would favour the rivals that were not reached
		return verdict.RivalTests{Key: record.Key, Authors: record.Authors, Files: record.Files, Cut: true, Detail: reasonOutOfTime}
	}
	for _, rival := range rivals {
		if stored, tried := set.results.Load(string(rival.key)); tried {
			result := stored.(verdict.RivalResult)
			result.ExecutionGroup = string(rival.key)
			record.Results = append(record.Results, result)
		}
	}
	return record
}

// filesWith is the files of a change, or with nil of none, with the set's inline tests in place of the base's.
func (set *testSet) filesWith(s *subject, c *change) ([]sandbox.File, error) {
	change := new(candidates.Change)
	if c != nil {
		var err error
		if change, err = s.judged(c); err != nil {
			return nil, err
		}
	}
	files := slices.Clone(change.Files)
	for _, tests := range set.inline {
		if i := slices.IndexFunc(files, func(f candidates.File) bool { return f.Path == tests.Path }); i < 0 {
			files = append(files, tests)
		} else {
			files[i].New = guard.Graft(tests.Path, tests.New, files[i].New)
		}
	}
	return filesOf(change.With(files)), nil
}

// namesLacking are those that the set's first author declares, and that a rival, or with nil the base, lacks.
func (set *testSet) namesLacking(s *subject, rival *change) (map[string]bool, error) {
	ours, err := s.judged(set.authors[0])
	theirs := new(candidates.Change)
	if err == nil && rival != nil {
		theirs, err = s.judged(rival)
	}
	if err != nil {
		return nil, err
	}
	return privateNames(ours, theirs, set.edits), nil
}

// probeFor runs as much of the set as a change, or with nil the base, has the names for.
func (set *testSet) probeFor(s *subject, c *change) (*probe, error) {
	if slices.Contains(set.authors, c) {
		return set.probe, nil
	}
	names, err := set.namesLacking(s, c)
	p := *set.probe
	p.supplied = loadableWithout(p.supplied, names)
	return &p, err
}

// privateLines finds where the set uses names that a rival lacks.
func (set *testSet) privateLines(s *subject, rival *change) (*judge.Rewritten, error) {
	names, err := set.namesLacking(s, rival)
	var lines judge.Rewritten
	for _, f := range set.edits {
		lines.AddUses(textOf(f.Old), textOf(f.New), names)
	}
	return &lines, err
}
