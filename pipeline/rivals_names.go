package pipeline

import (
	"path"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/candidates"
	"github.com/patchwinnow/winnow/internal/code/extract"
	"github.com/patchwinnow/winnow/internal/judge"
)

// privateNames are the modules, symbols and parameters that an author's change declares, and of which neither the
// same files at the base, nor its tests' files there, nor a rival's change knows.
func privateNames(author, rival *candidates.Change, tests []candidates.File) map[string]bool {
	names := map[string]bool{}
	for _, f := range author.Files {
		language := extract.BuiltIn().Of(f.Path)
		if f.New == nil || language == nil || !language.IsCode() {
			continue
		}
		if f.Old == nil {
			names[stem(f.Path)] = true
		}
		if facts, err := language.Read(f.New.Content); err == nil { // a file that cannot be read declares nothing
			for _, symbol := range facts.Symbols {
				names[symbol.Name] = true
				for _, parameter := range symbol.Params {
					// Only an old function's new parameter can be missed: a new function is, by its own name.
					names[parameter.Name] = names[parameter.Name] || strings.Contains(textOf(f.Old), symbol.Name)
				}
			}
		}
	}
	var known []string
	for _, f := range slices.Concat(author.Files, tests) {
		known = append(known, textOf(f.Old))
	}
	for _, f := range rival.Files {
		known = append(known, textOf(f.New), stem(f.Path))
	}
	for _, text := range known {
		for word := range judge.Words(text) {
			delete(names, word)
		}
	}
	return names
}

func stem(name string) string { return strings.TrimSuffix(path.Base(name), path.Ext(name)) }
