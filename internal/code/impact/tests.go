package impact

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/code/graph"
	"github.com/patchwinnow/winnow/internal/code/index"
	"github.com/patchwinnow/winnow/internal/code/testfiles"
)

// Test is a test file that a change can reach.
type Test struct {
	Path string
	// Distance is 0 for a test that is itself changed. Each reference on the way adds 1, and each guess or import 3.
	Distance int
	// Via is the symbol through which the test is reached. It has no File for one that is changed or only Named.
	Via   graph.Symbol
	Basis Basis
	Named string // how it goes with a changed file, if it does so without a reference

	weight float64 // of the symbols in it that are reached
}

// Doubt is a changed file whose tests cannot all be known.
type Doubt struct{ Path, Reason string }

// Selection is the tests that a change can reach, nearest first.
type Selection struct {
	Tests  []Test
	Doubts []Doubt
}

const (
	guessCost     = 3
	namedDistance = 1
)

// AffectedTests finds the tests that the edits can reach. The analysis is of the time before them.
func (a *Analysis) AffectedTests(ctx context.Context, edits []Edit) (*Selection, error) {
	selection, tests := &Selection{}, map[string]*Test{}
	w := a.newWave()
	var sources, others []string
	for _, edit := range edits {
		f := cmp.Or(edit.After, edit.Before)
		if edit.losesFacts() {
			f = edit.Before
		}
		switch {
		case isCode(f) && !isTestData(edit.Path):
			w.startAt(edit)
			if !a.g.Tests.Collected(edit.Path) {
				sources = append(sources, edit.Path)
			} else if edit.After != nil && (a.isRun(edit.Path) || a.gainsTests(edit)) {
				tests[edit.Path] = &Test{Path: edit.Path}
			}
			if len(f.Facts().ErrorLines) > 0 {
				selection.Doubts = append(selection.Doubts, Doubt{edit.Path, "it has syntax errors"})
			}
		case a.isRun(edit.Path):
			if edit.After != nil {
				tests[edit.Path] = &Test{Path: edit.Path}
			}
		default:
			if others = append(others, edit.Path); !testfiles.IsDocumentation(edit.Path) {
				selection.Doubts = append(selection.Doubts, Doubt{edit.Path, "it is not code, so only the code that names it is followed"})
			}
		}
	}
	if err := w.startAtMentions(ctx, others); err != nil {
		return nil, err
	}
	w.spread(nil)
	w.collect(tests)
	selection.Doubts = append(selection.Doubts, w.unreached(edits, sources, len(tests) == 0)...)
	for name, reason := range a.g.Tests.Relations(sources) {
		if !a.isRun(name) {
			continue
		} else if tests[name] == nil {
			tests[name] = &Test{Path: name, Distance: namedDistance}
		}
		tests[name].Named, tests[name].Distance = reason, min(tests[name].Distance, namedDistance)
	}
	for _, edit := range edits {
		if edit.After == nil {
			delete(tests, edit.Path)
		}
	}
	for _, t := range slices.SortedFunc(maps.Values(tests), nearestFirst) {
		selection.Tests = append(selection.Tests, *t)
	}
	return selection, nil
}

// unreached doubts each source that leads to no test, whatever the rest of the change leads to. It uses the wave up.
// One that only gains symbols alters nothing by itself, so it is doubted only if the whole change reaches no test.
func (w *wave) unreached(edits []Edit, sources []string, reachesNone bool) (doubts []Doubt) {
	reachesTest := func(edit Edit) bool {
		clear(w.steps)
		clear(w.guessed)
		clear(w.loaded)
		w.queues = nil
		w.startAt(edit)
		return w.spread(w.isInTest)
	}
	for _, edit := range edits {
		if slices.Contains(sources, edit.Path) && (reachesNone || len(w.Roots(edit, edit.Symbols...)) > 0 && !reachesTest(edit)) {
			doubts = append(doubts, Doubt{edit.Path, "no test refers to it, though one may run it as a program or load it by name"})
		}
	}
	return doubts
}

// Qualified is a symbol's qualified name, without reading its file's facts.
func (a *Analysis) Qualified(s graph.Symbol) string { return a.edges.Outline(s).Qualified }

// isRun reports whether a test runner would run a file.
func (a *Analysis) isRun(name string) bool { return a.g.Tests.HoldsTests(name) && !isTestData(name) }

// gainsTests reports whether an edit leaves tests in a file that a runner collects.
func (a *Analysis) gainsTests(edit Edit) bool {
	source, _ := edit.After.Source() // the snapshot's Err reports a failure
	return a.g.Tests.Declares(edit.Path, source)
}

// isInTest is isRun for a symbol, which in Rust may be the code beside the tests.
func (a *Analysis) isInTest(s graph.Symbol) bool {
	return a.isRun(s.File.Path) && (a.g.Tests.Collected(s.File.Path) || a.g.Tests.IsTestAt(s.File.Path, int(s.Facts().Span.Start)))
}

// isTestData reports whether a file is input for tests, even if it looks like code or like a test.
func isTestData(name string) bool { return strings.Contains("/"+name, "/testdata/") }

// Nearest lists the paths of the tests that are named after the changed files, and as many others as make n.
func (s *Selection) Nearest(n int) (paths []string) {
	for i, t := range s.Tests {
		if i < n || t.Named != "" {
			paths = append(paths, t.Path)
		}
	}
	return paths
}

func nearestFirst(x, y *Test) int {
	rank := func(t *Test) int {
		if t.Named != "" {
			return 2 * t.Distance
		}
		return 2*t.Distance + 1
	}
	return cmp.Or(rank(x)-rank(y), cmp.Compare(y.weight, x.weight), strings.Compare(x.Path, y.Path))
}

// A wave finds the shortest distance from a change to each symbol.
type wave struct {
	*Analysis
	steps   []step           // by node
	queues  [][]graph.Symbol // by distance
	guessed map[guessedName]bool
	loaded  map[string]bool // the Go packages, and their tests, whose files have all been reached
}

type step struct {
	reached  bool
	basis    Basis
	distance int32
	via      graph.Symbol
}

type guessedName struct {
	name, family string
	atTop        bool
}

func (a *Analysis) newWave() *wave {
	return &wave{Analysis: a, steps: make([]step, len(a.edges.Nodes)), guessed: map[guessedName]bool{}, loaded: map[string]bool{}}
}

func (w *wave) reach(s graph.Symbol, distance int, via graph.Symbol) { w.reachBy(s, distance, via, 0) }

func (w *wave) reachBy(s graph.Symbol, distance int, via graph.Symbol, basis Basis) {
	number := w.edges.Number(s)
	if number < 0 || w.steps[number].reached && int(w.steps[number].distance) <= distance {
		return
	}
	w.steps[number] = step{true, basis, int32(distance), via}
	for len(w.queues) <= distance {
		w.queues = append(w.queues, nil)
	}
	w.queues[distance] = append(w.queues[distance], s)
}

func (w *wave) startAt(edit Edit) {
	for _, root := range w.Roots(edit, edit.Symbols...) {
		w.reach(root, 0, root)
		if root.IsTop() { // its imports may now bring something else
			for s := range graph.Symbols(root.File) {
				w.reach(s, guessCost, root)
			}
		} else {
			w.overriders(root, func(l link) { w.reachBy(l.from, guessCost, root, Basis(0).then(l)) })
		}
	}
	for _, t := range edit.Symbols {
		if edit.Before != nil && worksAtLoad(t.Latest()) { // if it fails, nothing can import the file
			w.reach(graph.Top(edit.Before), guessCost, graph.Top(edit.Before))
		}
		switch {
		case t.Before.File == nil:
			w.startAtAwaited(t.After)
		case t.After.File == nil: // whatever imports it no longer loads
			for use := range w.edges.In(t.Before) {
				w.reachBy(use.From, 1, t.Before, Basis(0).then(linkOf(use, Confirmed)))
			}
		}
	}
	if edit.Before == nil {
		w.startBeside(edit.Path)
	} else if len(edit.Symbols) == 0 { // something moved, or the file's mode changed
		w.reach(graph.Top(edit.Before), 0, graph.Top(edit.Before))
	}
}

// startAtAwaited starts at the references to a name that had no meaning before the change, as in a test that was written first.
func (w *wave) startAtAwaited(added graph.Symbol) {
	if added.IsTop() || added.IsLocal() {
		return
	}
	name := added.Facts().Name
	for _, f := range w.g.Mentioning(name) {
		if f.Language == nil || f.Language.Family != added.File.Language.Family {
			continue
		}
		for i, ref := range f.Facts().Refs {
			if ref.Name != name {
				continue
			}
			if status := w.g.Bind(f, i).Status; status == graph.Missing {
				w.reach(graph.Symbol{File: f, Index: ref.Within}, 1, added)
			} else if status == graph.Unknown {
				w.reachBy(graph.Symbol{File: f, Index: ref.Within}, guessCost, added, Basis(graph.Ambiguous)+1)
			}
		}
	}
}

// startBeside covers a new file that takes effect by its place alone.
func (w *wave) startBeside(name string) {
	for _, f := range w.loadedWith(name) {
		w.reach(graph.Top(f), guessCost, graph.Symbol{})
	}
}

// loadedWith lists the files that depend on a file's top level without importing it.
func (w *wave) loadedWith(name string) []*index.File {
	folder, base := path.Dir(name), path.Base(name)
	switch {
	case base == "conftest.py", base == "__init__.py":
		return slices.DeleteFunc(slices.Clone(w.g.Under(folder)), func(f *index.File) bool { return path.Ext(f.Path) != ".py" })
	case path.Ext(name) == ".go":
		return slices.DeleteFunc(slices.Clone(w.g.Under(folder)), func(f *index.File) bool {
			return path.Ext(f.Path) != ".go" || path.Dir(f.Path) != folder || strings.HasSuffix(name, "_test.go") && !strings.HasSuffix(f.Path, "_test.go")
		})
	}
	return nil
}

// startAtMentions starts at the code that names a file of data, and at the tests whose folder holds it.
func (w *wave) startAtMentions(ctx context.Context, names []string) error {
	if len(names) == 0 {
		return nil
	}
	words, folders := map[string]bool{}, map[string]bool{}
	for _, name := range names {
		words[path.Base(name)] = true
		if w.g.Tests.MayBeTest(name) {
			w.startAround(name, folders)
		}
	}
	files := w.g.Code()
	mentions := make([][]graph.Symbol, len(files))
	err := w.g.Each(ctx, files, func(i int, f *index.File) { mentions[i] = mentionsIn(f, words) })
	for _, s := range slices.Concat(mentions...) {
		w.reach(s, 1, graph.Symbol{})
	}
	return err
}

// startAround starts at the tests in the nearest folder above a file that has any. No folder is searched twice.
func (w *wave) startAround(name string, searched map[string]bool) {
	for found := false; !found && !searched[path.Dir(name)]; {
		name = path.Dir(name)
		searched[name] = true
		for _, f := range w.g.Under(name) {
			if w.isRun(f.Path) {
				found = true
				w.reach(graph.Top(f), guessCost, graph.Symbol{})
			}
		}
	}
}

// mentionsIn finds the symbols whose text has any of the files' names, in one pass however many they are.
func mentionsIn(f *index.File, names map[string]bool) (symbols []graph.Symbol) {
	source, _ := f.Source() // the snapshot's Err reports a failure
	for at, end := 0, 0; at < len(source); at = end + 1 {
		for end = at; end < len(source) && (isWordByte(source[end]) || source[end] == '.' || source[end] == '-'); {
			end++
		}
		if end > at && names[string(source[at:end])] {
			line := 1 + bytes.Count(source[:at], []byte("\n"))
			if symbols = append(symbols, graph.At(f, line)); len(symbols) == mentionsPerFile {
				return append(symbols, graph.Top(f))
			}
		}
	}
	return symbols
}

const mentionsPerFile = 50

// spread reaches all that it can, or stops at the first symbol that is a goal and reports so.
func (w *wave) spread(isGoal func(graph.Symbol) bool) bool {
	for distance := 0; distance < len(w.queues); distance++ {
		for _, s := range w.queues[distance] {
			if isGoal != nil && isGoal(s) {
				return true
			} else if int(w.steps[w.edges.Number(s)].distance) == distance {
				w.leave(s, distance)
			}
		}
	}
	return false
}

func (w *wave) leave(s graph.Symbol, distance int) {
	basis := w.steps[w.edges.Number(s)].basis
	visit := func(l link) {
		switch {
		case l.kind == byImport && !s.IsTop(): // importing a name does not run it
		case l.typeOnly && distance > 0:
		case l.confidence == Potential:
			w.reachBy(l.from, distance+guessCost, s, basis.then(l))
		default:
			w.reachBy(l.from, distance+1, s, basis.then(l))
		}
	}
	w.dependents(s, visit)
	if s.IsTop() {
		if name := s.File.Path; path.Ext(name) == ".go" { // the nearest file of a package speaks for all
			key := path.Dir(name) + strings.Repeat("/", strings.Count(path.Base(name), "_test.go"))
			if w.loaded[key] {
				return
			}
			w.loaded[key] = true
		}
		for _, f := range w.loadedWith(s.File.Path) {
			w.reachBy(graph.Top(f), distance+guessCost, s, max(basis, Basis(graph.ViaImport)+1))
		}
		return
	}
	d := w.edges.Outline(s)
	if name := (guessedName{d.Name, s.File.Language.Family, d.Qualified == d.Name}); !w.guessed[name] && !d.Is(graph.IsLocal) {
		w.guessed[name] = !testfiles.NamedAsTest(s.File.Path)
		w.guessers(s, visit)
	}
}

// collect adds the test files that the wave has reached.
func (w *wave) collect(tests map[string]*Test) {
	for number, at := range w.steps {
		if !at.reached {
			continue
		}
		f := w.edges.Nodes[number].File
		if !w.isInTest(w.edges.Nodes[number]) {
			continue
		}
		distance := max(1, int(at.distance))
		if t := tests[f.Path]; t == nil {
			tests[f.Path] = &Test{Path: f.Path, Distance: distance, Via: at.via, Basis: at.basis}
		} else if distance < t.Distance {
			t.Distance, t.Via, t.Basis = distance, at.via, at.basis
		}
		tests[f.Path].weight += 1 / float64(distance*distance)
	}
}
