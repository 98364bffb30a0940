package pipeline

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/patchwinnow/winnow/candidates"
	"github.com/patchwinnow/winnow/internal/code/changes"
	"github.com/patchwinnow/winnow/internal/lint"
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
	voteKey   *string
	diff      string
	edits     []verdict.FileEdit
	findings  []verdict.Finding
	radius    *verdict.BlastRadius
	tests     []string // the base's test files that are nearest to it
	reaching  []string // all that can reach it
	rejection string   // why the change needs no sandbox, or ""

	result *result // nil until it is settled
}

// preparer is the in-memory phase: parse, apply, set aside, deduplicate, normalise and lint.
type preparer struct {
	*run
	linter     *lint.Linter
	impact     func() *baseImpact
	normalizer candidates.Normalizer
	verdicts   []verdict.Candidate
	changeOf   []*change
	distinct   sync.Map // ExecutionKey to *change
}

// noticeablePool is a number of candidates whose preparation takes long enough to announce.
const noticeablePool = 500

func (r *run) prepare(ctx context.Context) error {
	defer r.spend(stagePrepare, time.Now())
	linter, endLinter, err := r.newLinter(ctx)
	if err != nil {
		return err
	}
	defer endLinter()
	linter.Base = changes.AtCommit(ctx, r.repo.Root, r.file.Run.Base, r.base, r.CacheDir)
	linter.Checks, linter.ForPool = lint.Checks(), true
	defer linter.Base.Close()
	for _, warning := range linter.Base.Warnings {
		r.say(Progress{Message: "config: " + warning, Warning: true})
	}
	if len(r.Candidates) >= noticeablePool {
		r.say(Progress{Message: fmt.Sprintf("applying and checking %d candidates", len(r.Candidates))})
	}
	p := &preparer{run: r, linter: linter, verdicts: make([]verdict.Candidate, len(r.Candidates)), changeOf: make([]*change, len(r.Candidates))}
	p.impact = sync.OnceValue(func() *baseImpact { return r.analyseBase(ctx, linter.Base) })
	workers, inner := errgroup.WithContext(ctx)
	if workers.SetLimit(runtime.GOMAXPROCS(0)); r.inBatch {
		workers.SetLimit(1)
	}
	for i := 0; i < len(r.Candidates) && inner.Err() == nil; i++ {
		workers.Go(func() error { return p.candidate(inner, i) })
	}
	if err := workers.Wait(); err != nil {
		return err
	}
	if ctx.Err() != nil { // a cancelled compiler leaves findings that are not true
		return context.Cause(ctx)
	}
	for i, c := range p.changeOf {
		if c == nil {
			continue
		}
		if c.members = append(c.members, i); len(c.members) == 1 {
			r.changes = append(r.changes, c)
		}
		v := &p.verdicts[i]
		v.EquivalenceKey, v.Diff, v.Edits, v.Findings, v.ExecutionGroup = c.voteKey, c.diff, c.edits, c.findings, string(c.key)
		v.BlastRadius = c.radius
	}
	r.file.Candidates = p.verdicts
	return nil
}

// listedNotes bounds the refusals and repairs that one verdict lists.
const listedNotes = 50

func (p *preparer) candidate(ctx context.Context, index int) error {
	patch := p.Candidates[index].Parse()
	v := &p.verdicts[index]
	*v = verdict.Candidate{ID: p.Candidates[index].ID, Index: index, Regression: verdict.NotEvaluated}
	v.Apply = verdict.Apply{Status: verdict.ApplyOK, Format: string(patch.Format)}

	whole, err := patch.Apply(p.base)
	if refusal, ok := errors.AsType[*candidates.Refusal](err); ok {
		v.Apply.Status, v.Reason = verdict.ApplyFailed, "it did not apply"
		for _, o := range firstOf(refusal.Failures(), listedNotes) {
			v.Apply.Reasons = append(v.Apply.Reasons, o.String())
			v.Apply.Refusals = append(v.Apply.Refusals, verdict.BlockNote{Block: o.Index, Path: o.Path, Kind: string(o.Status), Detail: o.Reason})
		}
		return nil
	} else if err != nil {
		return fmt.Errorf("cannot read the base: %w", err)
	}
	for _, repair := range firstOf(whole.Repairs, listedNotes) {
		v.Apply.Repairs = append(v.Apply.Repairs, verdict.BlockNote{Block: repair.Index, Path: repair.Path, Kind: string(repair.Kind), Detail: repair.Detail})
	}
	judged, aside := p.guard.Split(whole)
	if v.SetAside = aside; len(judged.Files) == 0 {
		if v.Reason = "it changes nothing"; len(aside) > 0 {
			v.Reason = "all of its edits were set aside"
		}
		return nil
	}
	key := judged.ExecutionKey()
	stored, _ := p.distinct.LoadOrStore(key, &change{key: key, patch: patch})
	c := stored.(*change)
	c.analyse.Do(func() { p.analyse(ctx, c, judged) })
	p.changeOf[index] = c
	return nil
}

// storedTokens bounds the changed tokens kept for one file.
const storedTokens = 2000

func (p *preparer) analyse(ctx context.Context, c *change, judged *candidates.Change) {
	defer lint.KeepTrees(judged)()
	c.diff, c.findings = judged.Diff(), p.linter.Run(ctx, judged).Findings
	c.rejection = verdict.Rejection(c.findings, p.LintFailOn)
	normal := p.normalizer.Normalize(judged)
	if normal.Key != "" {
		c.voteKey = new(string(normal.Key))
	}
	roles := map[string]verdict.Role{}
	for _, f := range judged.Files {
		c.paths, roles[f.Path] = append(c.paths, f.Path), p.guard.Tests.Role(judged, f)
	}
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
		c.edits = append(c.edits, edit)
	}
}

// judged applies the change again, for the moment when its files are needed.
func (r *run) judged(c *change) (*candidates.Change, error) {
	whole, err := c.patch.Apply(r.base)
	if err != nil {
		return nil, fmt.Errorf("cannot read the base: %w", err)
	}
	judged, _ := r.guard.Split(whole)
	return judged, nil
}

func firstOf[T any](items []T, n int) []T { return items[:min(len(items), n)] }
