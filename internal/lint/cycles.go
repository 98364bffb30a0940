package lint

import (
	"path"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/code/facts"
	"github.com/patchwinnow/winnow/internal/code/graph"
	"github.com/patchwinnow/winnow/internal/code/index"
	"github.com/patchwinnow/winnow/verdict"
)

var cycleCheck = Check{
	Name: "cycle_delta", Input: Patch, run: checkCycles,
	Doc: "A new import closes a cycle among the imports that run when files are loaded.",
}

func checkCycles(p *pass) {
	reported, searches := map[string]bool{}, 0
	for _, f := range p.named() {
		added := slices.DeleteFunc(newImports(f), func(i int) bool { return f.new.facts().Imports[i].Traits.Has(facts.Deferred | facts.TypeOnly) })
		if len(added) == 0 {
			continue
		}
		g, ok := p.graphs()
		if !ok {
			return
		}
		old, file := g.files(f)
		if file == nil {
			continue
		}
		for _, load := range loadsOf(g.after, file, added) {
			if !runs(g.after, load) || reported[unitOf(file)+"\x00"+unitOf(load.To)] {
				continue
			}
			if to := p.formerly(g, load.To); old != nil && slices.ContainsFunc(g.before.Loads(old), func(was graph.Load) bool { return was.To == to && runs(g.before, was) }) {
				continue
			}
			if searches++; searches > plainSearches && !p.areTangled(g.after, file, load.To) {
				continue
			}
			back := chainTo(g.after, load.To, file)
			if back == nil || p.wasTangled(g, load, back) {
				continue
			}
			chain := []string{unitOf(file), unitOf(load.To)}
			for _, link := range back {
				chain = append(chain, unitOf(link.To))
			}
			for i := range chain[1:] {
				reported[chain[i]+"\x00"+chain[i+1]] = true
			}
			p.report(finding{
				severity: verdict.SeverityWarning, path: file.Path, line: load.Import.Line, evidence: strings.Join(chain, " -> "),
				message: "this import closes a cycle; move what is shared to a third place", detail: map[string]any{"chain": chain},
				mayWork: !p.cannotLoad(g.after, slices.Concat([]graph.Load{load}, back)),
			})
		}
	}
}

// loadsOf is the part of a file's loads that some of its imports make.
func loadsOf(g *graph.Graph, f *index.File, imports []int) (loads []graph.Load) {
	for _, i := range imports {
		if i >= len(f.Facts().Imports) { // the index passes over a very large file
			break
		}
		for to := range g.LoadedBy(f, i) {
			loads = append(loads, graph.Load{From: f, To: to, Import: &f.Facts().Imports[i]})
		}
	}
	return loads
}

// plainSearches is how many imports get a search each, before one pass over all that the change can load is cheaper.
const plainSearches = 32

// areTangled reports whether the units of a changed file and of one that it loads are on a common cycle.
func (p *pass) areTangled(g *graph.Graph, changed, loaded *index.File) bool {
	tangles := share(p, "tangles", func() map[string]int {
		var queue []*index.File
		var units []string
		var links []graph.Link
		numbers, seen := map[string]int32{}, map[*index.File]bool{}
		visit := func(f *index.File) int32 {
			if !seen[f] {
				queue, seen[f] = append(queue, f), true
			}
			if _, known := numbers[unitOf(f)]; !known {
				numbers[unitOf(f)], units = int32(len(units)), append(units, unitOf(f))
			}
			return numbers[unitOf(f)]
		}
		for name := range p.pairOf {
			if f := g.File(name); f != nil && f.Language != nil && f.Language.IsCode() {
				visit(f)
			}
		}
		for ; len(queue) > 0; queue = queue[1:] {
			for _, load := range g.Loads(queue[0]) {
				if runs(g, load) {
					links = append(links, graph.Link{From: visit(load.From), To: visit(load.To)})
				}
			}
		}
		tangles := map[string]int{}
		for number, component := range graph.Components(len(units), links) {
			for _, unit := range component {
				tangles[units[unit]] = number
			}
		}
		return tangles
	})
	return tangles[unitOf(changed)] == tangles[unitOf(loaded)]
}

// unitOf is what takes part in a cycle: a file, or in Go its package.
func unitOf(f *index.File) string {
	if f.Language != nil && f.Language.Family == golang && !strings.HasSuffix(f.Facts().Package, "_test") {
		return path.Dir(f.Path)
	}
	return f.Path
}

// runs reports whether an import is followed when its file loads. TypeScript drops one that brings only types.
func runs(g *graph.Graph, load graph.Load) bool {
	if !load.AtStart() || load.From.Language.Family != script || load.Import.Name == "" {
		return load.AtStart()
	}
	for i := range load.From.Facts().Imports {
		if &load.From.Facts().Imports[i] == load.Import {
			if isUsedOnlyAsType(load.From.Facts(), int32(i)) {
				return false
			}
			symbols := g.Imported(load.From, i).Symbols
			return len(symbols) == 0 || slices.ContainsFunc(symbols, func(s graph.Symbol) bool {
				return s.Facts().Kind != facts.Interface && s.Facts().Kind != facts.TypeAlias
			})
		}
	}
	return true
}

func isUsedOnlyAsType(file *facts.File, imported int32) (only bool) {
	value := facts.Value{Form: facts.OfImport, Index: imported}
	for _, ref := range file.Refs {
		if ref.From == value && ref.Role != facts.Imports {
			if only = ref.Traits.Has(facts.TypeOnly); !only {
				break
			}
		}
	}
	return only && !slices.ContainsFunc(file.Exports, func(export facts.Export) bool { return export.Value == value })
}

func chainTo(g *graph.Graph, from, to *index.File) []graph.Load {
	return g.Chain(from, func(f *index.File) bool { return unitOf(f) == unitOf(to) }, func(load graph.Load) bool { return runs(g, load) })
}

// formerly is a file as it was before the change, under its old name if it was renamed, or nil.
func (p *pass) formerly(g graphs, f *index.File) *index.File {
	if changed := p.pairOf[f.Path]; changed != nil {
		old, _ := g.files(changed)
		return old
	}
	return g.before.File(f.Path)
}

// wasTangled reports whether the files of a longer cycle already imported each other, so that it is only another way round.
func (p *pass) wasTangled(g graphs, load graph.Load, back []graph.Load) bool {
	members := []*index.File{p.formerly(g, load.To)}
	for _, link := range back {
		members = append(members, p.formerly(g, link.To))
	}
	if members = slices.DeleteFunc(members, func(f *index.File) bool { return f == nil }); len(members) < 2 || len(back) == 1 {
		return false
	}
	for i, member := range members {
		if chainTo(g.before, member, members[(i+1)%len(members)]) == nil {
			return false
		}
	}
	return true
}
