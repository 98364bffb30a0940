package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/patchwinnow/winnow/candidates"
	"github.com/patchwinnow/winnow/internal/code/changes"
	"github.com/patchwinnow/winnow/internal/lint"
	"github.com/patchwinnow/winnow/internal/lint/compilers"
	"github.com/patchwinnow/winnow/verdict"
)

// change is one distinct result, and the candidates that lead to it. It keeps
// the small parsed patch and not the files, so that memory follows the patches' size.
type change struct {
	key     candidates.ExecutionKey
	patch   *candidates.Candidate
	members []int // indexes of candidates, in order
	paths   []string

	analyse   sync.Once
	prepared  verdict.Candidate // what is known of it without a sandbox
	tests     []string          // the base's test files that are nearest to it
	reaching  []string          // all that can reach it
	rejection string            // why the change needs no sandbox, or ""

	verdict verdict.Candidate
	settled bool // its candidates have that verdict
}

// preparer is the in-memory phase: parse, apply, set aside, deduplicate, normalise and lint.
type preparer struct {
	settings *settings
	subject  *subject
	ledger   *ledger

	linter     *lint.Linter
	impact     func() *baseImpact
	normalizer candidates.Normalizer
	distinct   sync.Map // ExecutionKey to *change
}

// noticeablePool is a number of candidates whose preparation takes long enough to announce.
const noticeablePool = 500

// prepare gives the ledger a verdict for each entry, and the distinct changes.
func (p *preparer) prepare(ctx context.Context, entries []candidates.Entry) error {
	defer func(began time.Time) { p.ledger.spend(stagePrepare, time.Since(began)) }(time.Now())
	endLinter, err := p.openLinter(ctx)
	if err != nil {
		return err
	}
	defer endLinter()
	endCheckers, err := p.addCheckers()
	if err != nil {
		return err
	}
	defer endCheckers()
	if len(entries) >= noticeablePool {
		p.ledger.say(Progress{Message: fmt.Sprintf("applying and checking %d candidates", len(entries))})
	}
	p.impact = sync.OnceValue(func() *baseImpact { return p.analyseBase(ctx) })
	verdicts, changeOf := make([]verdict.Candidate, len(entries)), make([]*change, len(entries))
	workers, inner := errgroup.WithContext(ctx)
	workers.SetLimit(p.settings.preparers)
	for i := 0; i < len(entries) && inner.Err() == nil; i++ {
		verdicts[i] = verdict.Candidate{ID: entries[i].ID, Index: i, Regression: verdict.NotEvaluated}
		workers.Go(func() (err error) {
			changeOf[i], err = p.candidate(inner, entries[i].Parse(), &verdicts[i])
			return err
		})
	}
	// A cancelled compiler leaves findings that are not true.
	if err := cmp.Or(workers.Wait(), context.Cause(ctx)); err != nil {
		return err
	}
	for i, c := range changeOf {
		if c == nil {
			continue
		}
		if c.members = append(c.members, i); len(c.members) == 1 {
			p.ledger.changes = append(p.ledger.changes, c)
		}
	}
	p.ledger.file.Candidates = verdicts
	return nil
}

// openLinter uses the tests' own Python where that can be told.
func (p *preparer) openLinter(ctx context.Context) (end func(), err error) {
	s, root := p.settings, p.subject.repo.Root
	words := strings.Join(append(slices.Clip(s.variables), s.TestCommand), " ")
	python, certain := compilers.FindPython(s.Python, p.subject.suite.executed.Calls(), words, root)
	compiler := &compilers.Pool{Python: python, Dir: root, Env: s.env}
	if s.Python != "" && python == "" {
		return nil, fmt.Errorf("--python: there is no program %s", s.Python)
	} else if s.Python != "" {
		if _, _, err := compiler.Compile(ctx, nil); err != nil {
			return nil, fmt.Errorf("--python: %w", err)
		}
	}
	base := changes.AtCommit(ctx, root, p.subject.revision, p.subject.files, s.CacheDir)
	if p.linter = (&lint.Linter{Base: base, Checks: lint.Checks(), ForPool: true}); python != "" {
		p.linter.Python, p.linter.PythonIsCertain = compiler, certain && s.image == nil
	}
	for _, warning := range base.Warnings {
		p.ledger.say(Progress{Message: "config: " + warning, Warning: true})
	}
	return func() {
		compiler.Close()
		base.Close()
	}, nil
}

// listedNotes bounds the refusals and repairs that one verdict lists.
const listedNotes = 50

// candidate fills in how a patch applied, and returns its change if it makes one.
func (p *preparer) candidate(ctx context.Context, patch *candidates.Candidate, v *verdict.Candidate) (*change, error) {
	v.Apply = verdict.Apply{Status: verdict.ApplyOK, Format: string(patch.Format)}

	fitted, err := p.subject.fit(patch)
	if refusal, ok := errors.AsType[*candidates.Refusal](err); ok {
		v.Apply.Status, v.Reason = verdict.ApplyFailed, "it did not apply"
		for _, o := range firstOf(refusal.Failures(), listedNotes) {
			v.Apply.Reasons = append(v.Apply.Reasons, o.String())
			v.Apply.Refusals = append(v.Apply.Refusals, verdict.BlockNote{Block: o.Index, Path: o.Path, Kind: string(o.Status), Detail: o.Reason})
		}
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("cannot read the base: %w", err)
	}
	whole := fitted.Change
	for _, repair := range firstOf(whole.Repairs, listedNotes) {
		v.Apply.Repairs = append(v.Apply.Repairs, verdict.BlockNote{Block: repair.Index, Path: repair.Path, Kind: string(repair.Kind), Detail: repair.Detail})
	}
	judged, aside := p.subject.guard.Split(whole)
	if v.SetAside = slices.Concat(aside, fitted.Lost); len(judged.Files) == 0 {
		if v.Reason = "it changes nothing"; len(v.SetAside) > 0 {
			v.Reason = "all of its edits were set aside"
		}
		return nil, nil
	}
	key := judged.ExecutionKey()
	stored, _ := p.distinct.LoadOrStore(key, &change{key: key, patch: patch})
	c := stored.(*change)
	c.analyse.Do(func() { p.analyse(ctx, c, judged) })
	v.Edits = p.ownEdits(c.prepared.Edits, whole, aside)
	return c, nil
}

// ownEdits keeps the scratch files that this candidate's tests use. Its twins may have other tests, or none.
func (p *preparer) ownEdits(edits []verdict.FileEdit, whole *candidates.Change, aside []verdict.SetAside) []verdict.FileEdit {
	if len(aside) == 0 || !slices.ContainsFunc(edits, func(e verdict.FileEdit) bool { return e.Role == verdict.RoleScratch }) {
		return edits
	}
	roles := p.subject.guard.Roles(whole)
	edits = slices.Clone(edits)
	for i, edit := range edits {
		if edit.Role == verdict.RoleScratch {
			edits[i].Role = roles[edit.Path]
		}
	}
	return edits
}

// storedTokens bounds the changed tokens kept for one file.
const storedTokens = 2000

func (p *preparer) analyse(ctx context.Context, c *change, judged *candidates.Change) {
	defer lint.KeepTrees(judged)()
	v := &c.prepared
	v.ExecutionGroup, v.Diff, v.Findings = string(c.key), judged.Diff(), p.linter.Run(ctx, judged).Findings
	c.rejection = verdict.Rejection(v.Findings, p.settings.LintFailOn)
	normal := p.normalizer.Normalize(judged)
	if normal.Key != "" {
		v.EquivalenceKey = new(string(normal.Key))
	}
	for _, f := range judged.Files {
		c.paths = append(c.paths, f.Path)
	}
	roles := p.subject.guard.Roles(judged)
	p.trace(ctx, c, judged, roles)
	for _, f := range normal.Files {
		edit := verdict.FileEdit{Path: f.Path, Role: roles[f.Path], Key: string(f.Key)}
		room := storedTokens
		for _, e := range f.Edits {
			if room <= 0 {
				break
			}
			e.Removed, e.Added = slices.Clone(firstOf(e.Removed, room)), slices.Clone(firstOf(e.Added, room))
			room -= len(e.Removed) + len(e.Added)
			edit.Tokens = append(edit.Tokens, verdict.TokenEdit(e))
		}
		v.Edits = append(v.Edits, edit)
	}
}
