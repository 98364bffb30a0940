package pipeline

import (
	"cmp"
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/candidates"
	"github.com/patchwinnow/winnow/internal/code/changes"
	"github.com/patchwinnow/winnow/internal/code/graph"
	"github.com/patchwinnow/winnow/internal/code/impact"
	"github.com/patchwinnow/winnow/internal/output/render"
	"github.com/patchwinnow/winnow/internal/shell/placeholder"
	"github.com/patchwinnow/winnow/verdict"
)

func namesTests(command string) bool {
	return strings.Contains(command, "{tests}") || strings.Contains(command, "{test_modules}")
}

func (r *run) needsTests() bool {
	return namesTests(r.TestCommand) || slices.ContainsFunc(r.Reproductions, func(p Reproduction) bool { return namesTests(p.Command) })
}

// baseImpact is the base commit with its references bound.
type baseImpact struct {
	*impact.Analysis
	graph *graph.Graph
}

// quickCode is the most code, in bytes, that a run parses for the sake of blast radii alone, unless asked to.
const quickCode = 4 << 20

// analyseBase gives nil if that would slow the run, or if it fails.
func (r *run) analyseBase(ctx context.Context, base *changes.Base) *baseImpact {
	snapshot, err := base.Snapshot()
	if err != nil {
		r.warnOfImpact(ctx, err)
		return nil
	}
	b, size := &baseImpact{graph: graph.New(snapshot)}, int64(0)
	for _, f := range b.graph.Code() {
		size += f.Size
	}
	if size > quickCode && !r.BlastRadius && (r.NoTests || !r.needsTests()) {
		r.say(Progress{Message: "in a repository of this size, verdicts carry a blast radius only with --blast-radius"})
		return nil
	}
	if b.Analysis, err = impact.Of(ctx, b.graph); cmp.Or(err, snapshot.Err()) != nil {
		r.warnOfImpact(ctx, cmp.Or(err, snapshot.Err()))
		return nil
	}
	return b
}

func (r *run) warnOfImpact(ctx context.Context, err error) {
	if ctx.Err() == nil {
		r.warn("blast radii are left out, and {tests} goes by names alone: %v", err)
	}
}

// listedSymbols bounds the touched symbols that one verdict lists.
const listedSymbols = 20

// trace works out a change's blast radius, and its tests if a command asks for them.
func (p *preparer) trace(ctx context.Context, c *change, judged *candidates.Change, roles map[string]verdict.Role) {
	code := judged.With(slices.DeleteFunc(slices.Clone(judged.Files), func(f candidates.File) bool { return roles[f.Path] != verdict.RoleCode }))
	base := p.impact()
	if base == nil {
		return
	}
	after := graph.New(base.graph.With(code))
	edits := impact.Edits(base.graph.Snapshot, after.Snapshot, code)
	dependents := base.BlastOf(edits...)
	radius := base.Measure(dependents)
	c.radius = &verdict.BlastRadius{
		Symbols: []string{}, Risk: radius.Risk, RiskLevel: impact.Level(radius.Risk),
		Dependents: len(dependents), Direct: radius.Direct, Files: radius.Files, InTests: radius.InTests,
	}
	for _, edit := range edits {
		for _, touch := range firstOf(edit.Symbols, listedSymbols-len(c.radius.Symbols)) {
			holder := after
			if touch.After.File == nil {
				holder = base.graph
			}
			c.radius.Symbols = append(c.radius.Symbols, holder.ID(touch.Latest()))
		}
	}
	if p.needsTests() && !p.NoTests && c.rejection == "" {
		if selection, err := base.AffectedTests(ctx, edits); err == nil { // it fails only when the run is stopped
			c.tests, c.reaching = selection.Nearest(p.NearestTests), selection.Nearest(len(selection.Tests))
		}
	}
}

// fillTests puts the test files for the whole pool into the commands, so that every candidate faces the same tests.
func (r *run) fillTests() {
	touched := map[string]bool{}
	var tests, reaching []string
	for _, c := range r.changes {
		for _, edit := range c.edits {
			if edit.Role == verdict.RoleCode && c.rejection == "" {
				touched[edit.Path] = true
			}
		}
		tests, reaching = append(tests, c.tests...), append(reaching, c.reaching...)
	}
	tests = append(tests, r.guard.Tests.Related(slices.Sorted(maps.Keys(touched)))...)
	tests = slices.Compact(slices.Sorted(slices.Values(tests)))
	if len(tests) == 0 && len(touched) > 0 && !r.NoTests && namesTests(r.TestCommand) {
		r.warn("no test file is known to reach %s, so {tests} is empty", listOf(slices.Sorted(maps.Keys(touched))))
	}
	farther := slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(reaching))), func(name string) bool { return slices.Contains(tests, name) })
	if len(farther) > 0 && namesTests(r.TestCommand) {
		r.warn("{tests} leaves out %s that can reach the changes less directly; --nearest-tests brings more in", render.Count(len(farther), "test file"))
	}
	r.suite.nothingToTest = len(touched) == 0 && namesTests(r.TestCommand)
	r.suite.command = fillPaths(r.suite.command, tests)
	for _, p := range r.repros {
		own := r.testsAmong(p.supplied)
		if len(own) == 0 {
			own = tests
		}
		p.command = fillPaths(p.command, own)
		p.record.Cmd = p.command
	}
}

// fillPaths quotes each path as one word. The go command takes packages, and django dotted names.
func fillPaths(command string, paths []string) string {
	words, modules := make([]string, len(paths)), make([]string, len(paths))
	for i, name := range paths {
		modules[i] = strings.ReplaceAll(strings.TrimSuffix(strings.TrimPrefix(name, "tests/"), path.Ext(name)), "/", ".")
		if words[i] = name; path.Ext(name) == ".go" {
			words[i] = "./" + path.Dir(name)
		} else if strings.HasPrefix(name, "-") {
			words[i] = "./" + name
		}
	}
	slices.Sort(words)
	return placeholder.Fill(command, map[string][]string{"tests": slices.Compact(words), "test_modules": modules})
}
