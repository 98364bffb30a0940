package graph

import (
	"path"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/code/index"
)

// followPaths schedules the files whose imports may lead elsewhere, now that some paths have come or gone.
func (r *rebinding) followPaths(earlier *table) {
	if !r.g.hasRead(earlier.read) {
		clear(r.read)
		r.scheduleWhere(func(*record) bool { return true })
		return
	}
	before, now := earlier.paths(), map[string]bool{}
	for _, f := range r.g.Files() {
		now[f.Path] = r.g.Place(f) >= 0
	}
	moved := slices.Concat(onlyIn(before, now), onlyIn(now, before))
	if len(moved) == 0 || len(r.due) == len(r.records) {
		return
	}
	foldersBefore, foldersNow := foldersOf(before), foldersOf(now)
	words, wholly := map[string]map[string]bool{}, map[string]bool{}
	for _, kept := range earlier.records {
		words[kept.family] = map[string]bool{}
	}
	for _, name := range moved {
		var folders []string // that came or went with it
		for folder := path.Dir(name); foldersBefore[folder] != foldersNow[folder]; folder = path.Dir(folder) {
			folders = append(folders, folder)
		}
		for family := range words {
			spelt, isKnown := r.importsLeadingTo(family, name, folders, before[name] || now[name])
			wholly[family] = wholly[family] || !isKnown || len(words[family]) > mostNames
			for _, word := range spelt {
				words[family][word] = true
			}
		}
	}
	r.scheduleWhere(func(kept *record) bool {
		return wholly[kept.family] || slices.ContainsFunc(strings.Fields(kept.words), func(word string) bool { return words[kept.family][word] })
	})
	for word := range words["python"] { // a submodule is a member of its package
		for _, f := range r.g.Mentioning(word) {
			if place := r.g.Place(f); place >= 0 && f.Language.Family == "python" {
				r.schedule(place)
			}
		}
	}
}

// onlyIn lists the paths that the other set lacks, or has with another value.
func onlyIn(paths, other map[string]bool) (names []string) {
	for name, isCode := range paths {
		if was, has := other[name]; !has || was != isCode {
			names = append(names, name)
		}
	}
	return names
}

func foldersOf(paths map[string]bool) map[string]bool {
	folders := map[string]bool{".": true}
	for name := range paths {
		for folder := path.Dir(name); !folders[folder]; folder = path.Dir(folder) {
			folders[folder] = true
		}
	}
	return folders
}

// importsLeadingTo lists words, one of which an import must spell for a path's coming or going to matter to it.
// The folders came or went too. Where that is not known, as when settings can give a file any name, all imports are suspect.
func (r *rebinding) importsLeadingTo(family, name string, folders []string, isCode bool) (words []string, isKnown bool) {
	folder, base := path.Dir(name), path.Base(name)
	hasStayed := func(extension string) bool { // such a file was in the folder, and still is
		return slices.ContainsFunc(r.g.Under(folder), func(f *index.File) bool {
			return r.earlier[f.Path] != nil && f.Path != name && path.Ext(f.Path) == extension && path.Dir(f.Path) == folder
		})
	}
	switch family {
	case "python":
		for _, folder := range folders {
			words = append(words, wordsOf(path.Base(folder))...)
		}
		if !slices.Contains([]string{".py", ".pyi", ".pyx", ".c", ".cpp", ".rs", ".so", ".in"}, path.Ext(name)) {
			return words, true
		}
		if !hasStayed(".py") { // a folder is a module once it holds Python
			words = append(words, wordsOf(folder)...)
		}
		stem, _, _ := strings.Cut(base, ".")
		return append(words, stem, unspelt), stem != "__init__" && name != "Lib/os.py"
	case "go":
		if path.Ext(name) != ".go" {
			return nil, base != "go.mod" && base != "go.work"
		} else if isCode && strings.HasSuffix(name, "_test.go") && hasStayed(".go") {
			return nil, true
		}
		// A module's top folder need not be called as the module is.
		return append(wordsOf(path.Base(folder)), unspelt), isCode && folder != "." && r.g.File(folder+"/go.mod") == nil
	}
	return nil, false
}
