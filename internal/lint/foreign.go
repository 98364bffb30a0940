package lint

import (
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/code/graph"
	"github.com/patchwinnow/winnow/internal/code/index"
	"github.com/patchwinnow/winnow/internal/code/testfiles"
	"github.com/patchwinnow/winnow/internal/sys/lazy"
)

// isForeign recognises the names of fixtures and of other people's code, which may be anything.
func isForeign(name string) bool {
	return isNeverOwn(name) || testfiles.IsVendored(name) || isUnder(name, "fixtures", "__fixtures__")
}

// isNeverOwn recognises the names to which tools give their meaning.
func isNeverOwn(name string) bool {
	return strings.Contains(path.Base(name), ".min.") || isUnder(name, "testdata", "node_modules", "_vendor")
}

func isUnder(name string, folders ...string) bool {
	return slices.ContainsFunc(strings.Split(path.Dir(name), "/"), func(folder string) bool { return slices.Contains(folders, folder) })
}

// leavesOut reports whether a file is foreign by more than its name: a shop's own package may be called vendor.
func (p *pass) leavesOut(name string) bool {
	if !isForeign(name) {
		return false
	}
	language := p.Base.Languages.Of(name)
	return language == nil || !language.IsCode() || isNeverOwn(name) || !p.mayScan() || p.isCopied(path.Dir(name)) || !p.imported()[name]
}

// mayScan keeps the checks of a single edit from waiting for the whole repository.
func (p *pass) mayScan() bool {
	return !p.Hasty && slices.ContainsFunc(p.Checks, func(c Check) bool { return c.Input == Patch || c.Name == "syntax" })
}

var vendoringMark = lazy.Regexp(`(?i)^(?:licen[cs]e|copying)(?:[-.](?:md|txt|rst|mit|apache|bsd))*$|^(?:modules|vendor)\.txt$|^autoload\.php$`)

// isCopied looks for a licence, or a vendoring tool's list, in a foreign folder and in those above it.
func (p *pass) isCopied(folder string) bool {
	if !isForeign(folder + "/") {
		return false
	}
	return share(p, "copied "+folder, func() bool {
		entries, _ := fs.ReadDir(p.Base.Files, folder) // only a new folder may bring its own licence
		return slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return vendoringMark().MatchString(e.Name()) }) ||
			len(entries) == 0 && slices.ContainsFunc(p.pairs, func(f *pair) bool {
				return f.old == nil && path.Dir(f.new.path) == folder && vendoringMark().MatchString(path.Base(f.new.path))
			}) || p.isCopied(path.Dir(folder))
	})
}

// imported is the files with foreign names that the project's own code loads, before or after the change.
func (p *pass) imported() map[string]bool {
	return share(p, "imported", func() map[string]bool {
		running := p.check
		defer func() { p.check = running }()
		p.check = Check{Name: coverage, Input: Patch}
		g, ok := p.graphs()
		if !ok {
			return nil
		}
		reached := maps.Clone(once(p.Linter, "imported", "", func() map[string]bool {
			_, _ = g.before.Importers(p.ctx) // it only loads the files in parallel
			return followIntoForeign(g.before, g.before.Code(), map[string]bool{})
		}))
		var changed []*index.File
		for name := range p.pairOf {
			if f := g.after.File(name); f != nil && f.Language != nil && f.Language.IsCode() {
				changed = append(changed, f)
			}
		}
		return followIntoForeign(g.after, changed, reached)
	})
}

// followIntoForeign adds to reached the foreign files that the project's own among some files load, directly or not.
func followIntoForeign(g *graph.Graph, files []*index.File, reached map[string]bool) map[string]bool {
	queue := slices.DeleteFunc(slices.Clone(files), func(f *index.File) bool { return isForeign(f.Path) && !reached[f.Path] })
	for ; len(queue) > 0; queue = queue[1:] {
		for _, load := range g.Loads(queue[0]) {
			if to := load.To; !reached[to.Path] && isForeign(to.Path) {
				reached[to.Path], queue = true, append(queue, to)
			}
		}
	}
	return reached
}
