package lint

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/code/facts"
	"github.com/patchwinnow/winnow/internal/code/graph"
	"github.com/patchwinnow/winnow/internal/code/index"
	"github.com/patchwinnow/winnow/internal/output/render"
	"github.com/patchwinnow/winnow/verdict"
)

var callersCheck = Check{
	Name: "dangling_callers", Input: Patch, run: checkCallers,
	Doc: "Something is removed or renamed, and files that the change does not touch still use it.",
}

const listedCallers = 5

// A site is a place in a file that a change has left behind.
type site struct {
	Path string `json:"path"`
	Line int32  `json:"line"`
}

func checkCallers(p *pass) {
	removed, gone := map[string]string{}, []string{} // names with their files, and files
	for _, f := range p.named() {
		kept := offered(f.new)
		for name := range offered(f.old) {
			if !kept[name] || f.old.path != f.new.path {
				removed[name[strings.LastIndex(name, ".")+1:]] = f.old.path
			}
		}
		if f.old != nil && (f.new == nil || f.new.path != f.old.path) {
			gone = append(gone, f.old.path)
		}
	}
	for _, f := range p.named() {
		for _, name := range p.lostWithStars(f) {
			removed[name] = cmp.Or(removed[name], f.old.path)
		}
	}
	if len(removed)+len(gone) == 0 {
		return
	}
	g, ok := p.graphs()
	if !ok {
		return
	}
	reported := map[string]bool{} // files whose import of a whole file is reported
	for _, name := range gone {
		sites := p.strandedImports(g, g.before.File(name))
		for _, s := range sites {
			reported[s.Path] = true
		}
		p.reportSites(verdict.SeverityWarning, name, name+" is gone, but is still imported in", sites)
	}
	for _, name := range slices.Sorted(maps.Keys(removed)) {
		sure, likely := p.strandedUses(g, name)
		sure = slices.DeleteFunc(sure, func(s site) bool { return reported[s.Path] })
		p.reportSites(verdict.SeverityWarning, name, fmt.Sprintf("%s is gone from %s, but is still used in", name, removed[name]), sure)
		if len(sure) == 0 {
			p.reportSites(verdict.SeverityAdvisory, name, fmt.Sprintf("%s is gone from %s, and nothing else declares it, but something of that name is still called in", name, removed[name]), likely)
		}
	}
}

// offered is the names that other files can take from a side, which may be nil.
func offered(s *side) map[string]bool {
	names, file := map[string]bool{}, s.facts()
	for _, symbol := range file.Symbols {
		if !symbol.Traits.Has(facts.Deferred) && (symbol.Parent == facts.Top || !file.Symbols[symbol.Parent].Kind.IsFunction()) {
			names[symbol.Qualified] = true
		}
	}
	for _, imported := range file.Imports {
		if imported.Within == facts.Top && imported.Alias != "" && s.language.Family == python {
			names[imported.Alias] = true
		}
	}
	for _, export := range file.Exports {
		names["exported."+export.Name] = true
	}
	return names
}

// lostWithStars lists the names that a file may have passed on through star imports that it no longer has.
func (p *pass) lostWithStars(f *pair) (names []string) {
	isDropped := func(was facts.Import) bool {
		return was.Name == "*" && !slices.ContainsFunc(f.new.facts().Imports, func(kept facts.Import) bool { return kept.Name == "*" && kept.Module == was.Module })
	}
	if f.new == nil || !slices.ContainsFunc(f.old.facts().Imports, isDropped) {
		return nil
	}
	g, ok := p.graphs()
	if !ok || g.before.File(f.old.path) == nil {
		return nil
	}
	sources := []*index.File{g.before.File(f.old.path)}
	for i := 0; i < len(sources); i++ {
		for _, load := range g.before.Loads(sources[i]) {
			if load.Import.Name == "*" && (i > 0 || isDropped(*load.Import)) && !slices.Contains(sources, load.To) {
				sources = append(sources, load.To)
			}
		}
	}
	for _, source := range sources[1:] {
		for _, symbol := range source.Facts().Symbols {
			if symbol.Parent == facts.Top {
				names = append(names, symbol.Name)
			}
		}
		for _, export := range source.Facts().Exports {
			names = append(names, export.Name)
		}
	}
	return names
}

func (p *pass) isUntouched(g graphs, f *index.File) bool {
	return f.Language != nil && g.before.File(f.Path) == f && g.after.File(f.Path) == f && !p.leavesOut(f.Path)
}

func (p *pass) strandedImports(g graphs, gone *index.File) (sites []site) {
	importers, err := g.before.Importers(p.ctx)
	if err != nil {
		p.fail(err)
	}
	for _, load := range importers[gone] {
		if !p.isUntouched(g, load.From) || isOptional(load.From, load.Import) {
			continue
		}
		stillLoads := slices.ContainsFunc(g.after.Loads(load.From), func(other graph.Load) bool { return other.Import == load.Import })
		if !stillLoads || losesSubmodule(g, load) {
			sites = append(sites, site{load.From.Path, load.Import.Line})
		}
	}
	return slices.Compact(sites)
}

// losesSubmodule covers `from package import module`, which goes on loading the package.
func losesSubmodule(g graphs, load graph.Load) bool {
	i := slices.Index(load.From.Facts().Imports, *load.Import)
	return g.before.Imported(load.From, i).Status == graph.InModule && g.after.Imported(load.From, i).Status == graph.Missing
}

// strandedUses finds the references that were bound and now dangle, and the unbound calls that have lost their only candidate.
func (p *pass) strandedUses(g graphs, name string) (sure, likely []site) {
	for _, f := range g.after.Mentioning(name) {
		if !p.isUntouched(g, f) {
			continue
		}
		for i, ref := range f.Facts().Refs {
			if ref.Name != name {
				continue
			}
			was, lost := g.before.Bind(f, i), p.lostMethod(g, f, i)
			wasBound := was.Status != graph.Missing && was.Status != graph.Unknown
			if wasBound && (lost == verdict.SeverityWarning || dangles(g.after, f, i) || isLeftToGetattr(g.after, f, i)) {
				sure = append(sure, site{f.Path, ref.Line})
			} else if wasBound && lost == verdict.SeverityAdvisory {
				likely = append(likely, site{f.Path, ref.Line})
			} else if _, tier := g.before.Meanings(f, i); tier == graph.Unique && ref.Role == facts.Calls && len(g.after.Named(name)) == 0 {
				likely = append(likely, site{f.Path, ref.Line})
			}
		}
	}
	return slices.Compact(sure), slices.Compact(likely)
}

// reportSites makes one finding, at the first of the sites.
func (p *pass) reportSites(severity verdict.Severity, name, message string, sites []site) {
	sites = slices.DeleteFunc(sites, func(s site) bool { return p.silencedByPath(p.check.Name, s.Path) })
	if len(sites) == 0 {
		return
	}
	places := make([]string, len(sites))
	for i, s := range sites {
		places[i] = place(s.Path, s.Line)
	}
	p.report(finding{
		severity: severity, path: sites[0].Path, line: sites[0].Line,
		message: message + " " + render.Count(len(sites), "place"), evidence: render.Some(places, listedCallers),
		detail: map[string]any{"name": name, "sites": sites[:min(len(sites), listedSites)], "sites_total": len(sites)},
	})
}
