package hooks

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/candidates"
	"github.com/patchwinnow/winnow/internal/agent/agents"
	"github.com/patchwinnow/winnow/internal/code/extract"
	"github.com/patchwinnow/winnow/internal/code/graph"
	"github.com/patchwinnow/winnow/internal/code/impact"
	"github.com/patchwinnow/winnow/internal/code/index"
	"github.com/patchwinnow/winnow/internal/output/render"
	"github.com/patchwinnow/winnow/internal/sys/align"
	"github.com/patchwinnow/winnow/internal/sys/git"
	"github.com/patchwinnow/winnow/internal/sys/textio"
)

const (
	safeEditGate     = "safe-edit"
	listedDependents = 8
	// mostDenials frees an agent that has no way to do what is asked. The user is told.
	mostDenials = 5
)

// SafeEdit denies an edit to a symbol on which much depends, until the session has asked for that symbol's blast radius.
// It learns of that from the calls that it is shown, or else from the transcript.
func SafeEdit(ctx context.Context, p agents.Payload) (agents.Answer, error) {
	if targets := blastTargets(p); len(targets) > 0 {
		s, err := openSession(safeEditGate, p)
		for _, target := range targets {
			if err == nil {
				err = s.add(note{LookedAt: target})
			}
		}
		return agents.Answer{}, err
	}
	return bounded(ctx, func(ctx context.Context) (agents.Answer, error) {
		g := guard{call: p}
		err := eachEdit(ctx, p, (*extract.Language).IsCode, func(e *edit, change *candidates.Change) error { return g.weigh(ctx, e, change) })
		switch {
		case len(g.denials) > 0:
			return agents.Deny(strings.Join(g.denials, "\n")), nil
		case isSkip(err):
			return agents.Answer{}, nil
		}
		return agents.Answer{}, cmp.Or(err, g.lapse)
	})
}

// blastTargets lists the symbols whose blast radius a call asks for.
func blastTargets(p agents.Payload) (targets []string) {
	if call := toolCallOf(p); call.name == "get_blast_radius" || call.name == "impact" && call.Operation == "blast_radius" {
		return []string{cmp.Or(call.Target, call.SymbolID)}
	}
	calls, _ := shellCalls(p, "blast-radius") // a line that cannot be read asks for nothing
	for _, call := range calls {
		if args := winnowArgs(call); len(args) > 0 && args[0] == "blast-radius" {
			targets = append(targets, slices.DeleteFunc(args[1:], func(arg string) bool { return strings.HasPrefix(arg, "-") })...)
		}
	}
	return targets
}

// A guard judges one call.
type guard struct {
	call    agents.Payload
	denials []string
	lapse   error // why letting the call through is no clean pass
}

func (g *guard) weigh(ctx context.Context, e *edit, change *candidates.Change) error {
	settings := readSettings(e.root, e.Base.Config.SafeEdit, e.Base.Warnings)
	if lost := lostSetting(settings.Warnings, "safe_edit"); lost != "" {
		g.lapse = errors.New(lost)
	}
	if !settings.Enabled || !changesExistingCode(change) {
		return nil
	}
	return withGraph(ctx, e.root, func(code *graph.Graph) error {
		touched := touchedSymbols(code, change)
		if len(touched) == 0 {
			return nil
		}
		s, err := openSession(safeEditGate, g.call)
		if err != nil {
			return err
		}
		if touched = unexamined(code, touched, g.looks(s)); len(touched) == 0 {
			return nil
		}
		analysis, err := impact.Of(ctx, code)
		for _, symbol := range touched {
			if err == nil && analysis.Importance(graph.Damping).Of(symbol).Top <= settings.threshold().Top {
				if stake := analysis.StakeOf(symbol); settings.threshold().Passes(stake) {
					err = g.deny(s, e.root, code, stake)
				}
			}
		}
		return err
	})
}

func changesExistingCode(change *candidates.Change) bool {
	existing := slices.DeleteFunc(slices.Clone(change.Files), func(f candidates.File) bool { return f.Old == nil })
	return len(existing) > 0 && new(candidates.Normalizer).Normalize(change.With(existing)).Key != ""
}

func withGraph(ctx context.Context, root string, use func(*graph.Graph) error) error {
	x, err := index.Open(root, index.Options{})
	if err != nil {
		return err
	}
	defer x.Close()
	snapshot, err := x.Scan(ctx)
	if err != nil {
		return err
	}
	return cmp.Or(use(graph.New(snapshot)), snapshot.Err())
}

// touchedSymbols lists the symbols outside tests that lose or gain a line. A local one counts as the function that holds it.
func touchedSymbols(code *graph.Graph, change *candidates.Change) (touched []graph.Symbol) {
	after := code.With(change)
	for _, f := range change.Files {
		before := code.File(f.Path)
		if before == nil || f.Old == nil || code.Tests.IsTest(f.Path) {
			continue
		}
		old, now := linesOf(f.Old), linesOf(f.New)
		names := map[string]bool{}
		for _, span := range align.Diff(old, now) {
			noteSymbols(names, before, old, span.Start, span.End)
			noteSymbols(names, after.File(f.Path), now, span.ReplStart, span.ReplEnd)
		}
		for s := range graph.Symbols(before) {
			if names[s.Facts().Qualified] {
				touched = append(touched, s)
			}
		}
	}
	return touched
}

func linesOf(blob *candidates.Blob) []string {
	if blob == nil {
		return nil
	}
	return strings.Split(withLF(string(textio.Source(blob.Content))), "\n")
}

func noteSymbols(names map[string]bool, f *index.File, lines []string, from, to int) {
	for i := from; i < to && f != nil; i++ {
		s := graph.At(f, i+1)
		for !s.IsTop() && s.IsLocal() {
			s = s.Parent()
		}
		if !s.IsTop() && strings.TrimSpace(lines[i]) != "" {
			names[s.Facts().Qualified] = true
		}
	}
}

// looks lists the targets whose blast radius the session has asked for.
func (g *guard) looks(s *session) (targets []string) {
	for _, n := range s.notes {
		targets = append(targets, n.LookedAt)
	}
	// Without a transcript, the notes are all that there is.
	_ = readTranscript(g.call.TranscriptPath, "blast", func(line transcriptLine) {
		for _, call := range line.calls() {
			targets = append(targets, blastTargets(call)...)
		}
	})
	slices.Sort(targets)
	return slices.Compact(targets)
}

// unexamined leaves out the symbols that a target names or holds. A name that several symbols share names none of them.
func unexamined(code *graph.Graph, symbols []graph.Symbol, targets []string) []graph.Symbol {
	for _, target := range targets {
		found := code.Lookup(target)
		if len(found) == 0 {
			continue
		}
		twins := code.Twins(found[0])
		if !slices.ContainsFunc(found, func(s graph.Symbol) bool { return !slices.Contains(twins, s) }) {
			symbols = slices.DeleteFunc(symbols, func(s graph.Symbol) bool {
				return slices.ContainsFunc(twins, func(twin graph.Symbol) bool { return twin.Contains(s) })
			})
		}
	}
	return symbols
}

func (g *guard) deny(s *session, root string, code *graph.Graph, stake impact.Stake) error {
	id := code.ID(stake.Symbol)
	denied := note{Denied: root + " " + id}
	if s.count(func(n note) bool { return n == denied }) >= mostDenials {
		g.lapse = fmt.Errorf("the edit to %s was denied %d times, and its blast radius was never asked for", id, mostDenials)
		return nil
	}
	if err := s.add(denied); err != nil {
		return err
	}
	var dependents []string
	for _, d := range stake.Dependents {
		dependents = append(dependents, render.Line(fmt.Sprintf("%s (%s)", code.ID(d.Symbol), d.Confidence)))
	}
	command, arguments := []string{"blast-radius", id}, map[string]string{"operation": "blast_radius", "target": id}
	if git.RootOf(resolve(g.call.Cwd, ".")) != root {
		command, arguments["repo_root"] = append(command, "--repo", root), root
	}
	encoded, _ := json.Marshal(arguments) // strings always encode
	heading := fmt.Sprintf("winnow: this edit changes %s, which is in the top %.0f%% by importance and has %s:",
		render.Line(id), math.Ceil(stake.Top), render.Count(len(dependents), "dependent"))
	g.denials = append(g.denials, listed(heading, dependents, listedDependents)+
		fmt.Sprintf("See what it can break, and then make the edit again. Only one of these unlocks it:\n  call winnow's MCP tool impact with %s\n  run: %s\n",
			encoded, winnowLine(command...)))
	return nil
}
