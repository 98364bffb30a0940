package pipeline

import (
	"cmp"
	"context"
	"slices"

	"github.com/patchwinnow/winnow/candidates"
	"github.com/patchwinnow/winnow/internal/code/graph"
	"github.com/patchwinnow/winnow/internal/code/impact"
	"github.com/patchwinnow/winnow/internal/judge"
	"github.com/patchwinnow/winnow/internal/output/render"
	"github.com/patchwinnow/winnow/internal/runner"
	"github.com/patchwinnow/winnow/verdict"
)

func (p *preparer) selectsTests() bool { return p.settings.needsTests() && !p.settings.NoTests }

// baseImpact is the base commit with its references bound.
type baseImpact struct {
	*impact.Analysis
	graph *graph.Graph
}

// quickCode is the most code, in bytes, that a run parses for the sake of blast radii alone, unless asked to.
const quickCode = 4 << 20

// analyseBase gives nil if that would slow the run, or if it fails.
func (p *preparer) analyseBase(ctx context.Context) *baseImpact {
	snapshot, err := p.linter.Base.Snapshot()
	if err != nil {
		p.warnOfImpact(ctx, err)
		return nil
	}
	b, size := &baseImpact{graph: graph.New(snapshot)}, int64(0)
	for _, f := range b.graph.Code() {
		size += f.Size
	}
	if size > quickCode && !p.settings.BlastRadius && !p.selectsTests() {
		p.ledger.say(Progress{Message: "in a repository of this size, verdicts carry a blast radius only with --blast-radius"})
		return nil
	}
	if b.Analysis, err = impact.Of(ctx, b.graph); cmp.Or(err, snapshot.Err()) != nil {
		p.warnOfImpact(ctx, cmp.Or(err, snapshot.Err()))
		return nil
	}
	return b
}

func (p *preparer) warnOfImpact(ctx context.Context, err error) {
	if ctx.Err() == nil {
		p.ledger.warn("blast radii are left out, and {tests} goes by names alone: %v", err)
	}
}

// listedSymbols bounds the touched symbols that one verdict lists.
const listedSymbols = 20

// trace works out a change's blast radius, and its tests if a command asks for them.
func (p *preparer) trace(ctx context.Context, c *change, judged *candidates.Change, roles map[string]verdict.Role) {
	code := judged.With(filter(judged.Files, func(f candidates.File) bool { return roles[f.Path] == verdict.RoleCode }))
	base := p.impact()
	if base == nil {
		return
	}
	after := graph.New(base.graph.With(code))
	edits := impact.Edits(base.graph.Snapshot, after.Snapshot, code)
	dependents := base.BlastOf(edits...)
	radius := base.Measure(dependents)
	c.prepared.BlastRadius = &verdict.BlastRadius{
		Symbols: []string{}, Risk: radius.Risk, RiskLevel: impact.Level(radius.Risk),
		Dependents: len(dependents), Direct: radius.Direct, Files: radius.Files, InTests: radius.InTests,
	}
	for _, edit := range edits {
		for _, touch := range firstOf(edit.Symbols, listedSymbols-len(c.prepared.BlastRadius.Symbols)) {
			holder := after
			if touch.After.File == nil {
				holder = base.graph
			}
			c.prepared.BlastRadius.Symbols = append(c.prepared.BlastRadius.Symbols, holder.ID(touch.Latest()))
		}
	}
	if p.selectsTests() && c.rejection == "" {
		if selection, err := base.AffectedTests(ctx, edits); err == nil { // it fails only when the run is stopped
			c.tests, c.reaching = selection.Nearest(p.settings.NearestTests), selection.Nearest(len(selection.Tests))
		}
	}
}

// selection is what {tests} stands for in one pool.
type selection struct {
	tests       []string
	closer      [][]string // ever smaller parts of them, nearest to the changes
	touchesCode bool
}

func (p *preparer) nearestTests() selection {
	var touched, tests, first, reaching []string
	for _, c := range p.ledger.changes {
		for _, edit := range c.prepared.Edits {
			if edit.Role == verdict.RoleCode && c.rejection == "" {
				touched = append(touched, edit.Path)
			}
		}
		tests, first, reaching = append(tests, c.tests...), append(first, firstOf(c.tests, 1)...), append(reaching, c.reaching...)
	}
	touched = distinct(touched)
	named := p.subject.guard.Tests.Related(touched)
	tests = distinct(append(tests, named...))
	// Rust source with inline tests is no path to hand to a runner.
	isSource := func(name string) bool { return !p.subject.guard.Tests.Collected(name) }
	tests, reaching = slices.DeleteFunc(tests, isSource), slices.DeleteFunc(reaching, isSource)
	farther := slices.DeleteFunc(distinct(reaching), func(name string) bool { return slices.Contains(tests, name) })
	switch {
	case p.settings.NoTests || !runner.NamesTests(p.settings.TestCommand):
	case len(tests) == 0 && len(touched) > 0:
		p.ledger.warn("no test file is known to reach %s, so {tests} is empty", judge.List(touched))
	case len(farther) > 0:
		p.ledger.warn("{tests} leaves out %s that can reach the changes less directly; --nearest-tests brings more in",
			render.Count(len(farther), "test file"))
	}
	return selection{tests, [][]string{append(first, named...), named}, len(touched) > 0}
}
