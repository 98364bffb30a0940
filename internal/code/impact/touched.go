package impact

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/candidates"
	"github.com/patchwinnow/winnow/internal/code/facts"
	"github.com/patchwinnow/winnow/internal/code/graph"
	"github.com/patchwinnow/winnow/internal/code/index"
)

// Edit is what a change does to one file. Before is nil for a new file, and After for a deleted one.
// Both are nil for a file that the index leaves out.
type Edit struct {
	Path          string
	Status        string // added, removed or modified
	Before, After *index.File
	Symbols       []Touch
}

// Touch is a symbol whose own text, without that of the symbols in it, a change alters.
// Before has no File if the change adds it, and After none if it removes it.
type Touch struct{ Before, After graph.Symbol }

// Status is added, removed or modified.
func (t Touch) Status() string { return status(t.Before.File != nil, t.After.File != nil) }

func status(before, after bool) string {
	switch {
	case !before:
		return "added"
	case !after:
		return "removed"
	}
	return "modified"
}

// Latest is the symbol after the change, or else before it.
func (t Touch) Latest() graph.Symbol { return cmp.Or(t.After, t.Before) }

// Edits finds the symbols that a change touches. One that only moves is not touched.
func Edits(before, after *index.Snapshot, change *candidates.Change) []Edit {
	edits := make([]Edit, len(change.Files))
	for i, f := range change.Files {
		edit := Edit{Path: f.Path, Status: status(f.Old != nil, f.New != nil), Before: before.File(f.Path), After: after.File(f.Path)}
		if edit.losesFacts() {
			edit.Symbols = altered(edit.Before, edit.After)
		} else {
			edit.Symbols = pair(ownTexts(edit.Before), ownTexts(edit.After))
		}
		edits[i] = edit
	}
	return edits
}

// losesFacts reports whether only a SCIP index told of the file, and so only of its old text.
func (e Edit) losesFacts() bool {
	return e.Before != nil && e.Before.IsCompiled() && e.After != nil && e.After.Language == nil
}

// altered takes the symbols whose text is no longer in a file for modified, or else its top level.
func altered(before, after *index.File) (touches []Touch) {
	now, _ := after.Source() // the snapshot's Err reports a failure
	was, err := before.Source()
	for s := range graph.Symbols(before) {
		if err == nil && !bytes.Contains(now, s.Facts().Span.In(was)) {
			touches = append(touches, Touch{s, s})
		}
	}
	if len(touches) == 0 {
		return []Touch{{graph.Top(before), graph.Top(before)}}
	}
	return touches
}

type ownText struct {
	symbol graph.Symbol
	text   []byte
}

// ownTexts splits a file among its symbols and its top level, leaving out blank lines and the space at their ends.
func ownTexts(f *index.File) []ownText {
	if f == nil || f.Language == nil {
		return nil
	}
	source, err := f.Source()
	if err != nil { // the snapshot's Err reports it
		return nil
	}
	texts := []ownText{{symbol: graph.Top(f)}}
	owners := make([]int32, len(source))
	for s := range graph.Symbols(f) {
		if d := s.Facts(); !d.Traits.Has(facts.Assigned) {
			for _, span := range []facts.Span{d.Doc, d.Span} {
				for at := span.Start; at < span.End; at++ {
					owners[at] = int32(len(texts))
				}
			}
			texts = append(texts, ownText{symbol: s})
		}
	}
	for start, end := 0, 0; start < len(source); start = end {
		for end < len(source) && owners[end] == owners[start] {
			end++
		}
		own := &texts[owners[start]]
		if d := own.symbol.Facts(); start > 0 && d.Kind.IsData() && int32(start) == d.Span.Start && own.symbol.Parent().Facts().Kind.IsType() {
			holder := &texts[owners[start-1]] // the order of a type's fields is part of the type
			holder.text = append(holder.text, d.Name...)
		}
		for line := range bytes.Lines(source[start:end]) {
			if line = bytes.TrimRight(line, " \t\r\n"); len(line) > 0 {
				own.text = append(append(own.text, line...), '\n')
			}
		}
	}
	return texts
}

// pair sets equal texts aside first, so that a new overload does not seem to change those after it.
func pair(before, after []ownText) (touches []Touch) {
	type same struct{ name, text string }
	unchanged := map[same]int{}
	for _, own := range before {
		unchanged[same{own.symbol.Facts().Qualified, string(own.text)}]++
	}
	newer, kept := map[string][]int{}, map[same]int{}
	for _, own := range after {
		if key := (same{own.symbol.Facts().Qualified, string(own.text)}); kept[key] < unchanged[key] {
			kept[key]++
		} else {
			newer[key.name], touches = append(newer[key.name], len(touches)), append(touches, Touch{After: own.symbol})
		}
	}
	for _, own := range before {
		if key := (same{own.symbol.Facts().Qualified, string(own.text)}); kept[key] > 0 {
			kept[key]--
		} else if places := newer[key.name]; len(places) > 0 {
			touches[places[0]].Before, newer[key.name] = own.symbol, places[1:]
		} else {
			touches = append(touches, Touch{Before: own.symbol})
		}
	}
	return touches
}

// Roots lists the symbols before a change whose behaviour its touches can alter. The analysis is of that time.
func (a *Analysis) Roots(edit Edit, touches ...Touch) (roots []graph.Symbol) {
	for _, t := range touches {
		switch s := t.Latest(); {
		case !s.File.Language.IsCode():
		case t.Before.File == nil:
			roots = append(roots, a.displaced(edit, s)...)
		case s.Facts().Kind.IsType():
			roots = append(roots, a.Whole(t.Before)...)
		default:
			roots = append(roots, a.g.Twins(t.Before)...)
		}
	}
	return slices.DeleteFunc(roots, func(s graph.Symbol) bool { return a.edges.Number(s) < 0 })
}

// BlastOf lists what depends on all that some edits touch.
func (a *Analysis) BlastOf(edits ...Edit) []Dependent {
	var roots []graph.Symbol
	for _, edit := range edits {
		roots = append(roots, a.Roots(edit, edit.Symbols...)...)
	}
	return a.Blast(roots, Reach{})
}

// displaced finds where a new symbol takes effect without any other edit: the inherited member that
// it overrides, the type that runs it unasked, or the file that registers it.
func (a *Analysis) displaced(edit Edit, added graph.Symbol) []graph.Symbol {
	if added.IsTop() || edit.Before == nil || edit.Before.Language == nil {
		return nil
	}
	d := added.Facts()
	if cut := len(d.Qualified) - len(d.Name) - 1; cut > 0 {
		for _, holder := range a.g.Named(lastName(d.Qualified[:cut])) {
			if holder.File != edit.Before || holder.Facts().Qualified != d.Qualified[:cut] || !holder.Facts().Kind.IsType() {
				continue
			}
			inherited := a.g.Select(edit.Before, graph.Target{Status: graph.Found, Instance: true, Symbols: []graph.Symbol{holder}}, d.Name)
			if inherited.Status != graph.Missing || d.Traits.Has(facts.Entry|facts.Decorated) {
				return []graph.Symbol{holder}
			}
		}
	} else if d.Traits.Has(facts.Entry | facts.Decorated) {
		return []graph.Symbol{graph.Top(edit.Before)}
	}
	return a.g.Inside(graph.Top(edit.Before), d.Qualified)
}

func lastName(qualified string) string {
	return qualified[strings.LastIndexByte(qualified, '.')+1:]
}

// worksAtLoad reports whether declaring s evaluates more than a literal when its file is loaded.
func worksAtLoad(s graph.Symbol) bool {
	if s.IsTop() || s.IsLocal() || s.Facts().Traits.Has(facts.TypeOnly) {
		return false
	}
	source, err := s.File.Source()
	if err != nil { // the snapshot's Err reports it
		return false
	}
	d, family := s.Facts(), s.File.Language.Family
	names := func(counts func(facts.Ref) bool) bool {
		return slices.ContainsFunc(s.File.Facts().Refs, func(ref facts.Ref) bool {
			return ref.Within == s.Index && !ref.Traits.Has(facts.TypeOnly) && counts(ref)
		})
	}
	anything := func(facts.Ref) bool { return true }
	switch {
	case d.Kind.IsData():
		isShared := s.Parent().Facts().Kind == facts.Module || d.Traits.Has(facts.Static) || family == "python"
		_, value, _ := bytes.Cut(d.Span.In(source), []byte("="))
		computes := d.Type.Form != facts.Builtin && bytes.ContainsAny(value, "([/%") // it can fail without naming anything
		return isShared && !d.Traits.Has(facts.Assigned) && (computes || names(anything))
	case d.Kind.IsType(): // its bases and its body
		return (family == "python" || family == "script") && names(anything)
	case d.Kind.IsFunction() && family == "python": // its defaults and decorators
		head := source[:d.Body.Start]
		line, column := int32(1+bytes.Count(head, []byte("\n"))), int32(len(head)-1-bytes.LastIndexByte(head, '\n'))
		return names(func(ref facts.Ref) bool { return cmp.Or(ref.Line-line, ref.Column-column) < 0 })
	}
	return false
}
