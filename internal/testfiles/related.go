package testfiles

import (
	"bytes"
	"cmp"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
)

// mentioningTests is how many tests stand in for a file that has none named after it.
const mentioningTests = 3

var testAffix = regexp.MustCompile(`^test[_-]|[_.-](?:unit)?(?:test|spec)$|Tests?$`)

// Related lists the test files that go with the given source files: those named
// after them, or else the nearby ones that mention them most.
func (x *Index) Related(sources []string) []string {
	all := x.Tests()
	related := map[string]bool{}
	for _, source := range sources {
		for _, test := range x.relatedTo(source, all) {
			related[test] = true
		}
	}
	return slices.Sorted(maps.Keys(related))
}

func (x *Index) relatedTo(source string, all []string) []string {
	keep := func(tests []string, wanted func(string) bool) []string {
		return slices.DeleteFunc(slices.Clone(tests), func(test string) bool { return !wanted(test) })
	}
	if path.Ext(source) == ".go" {
		return keep(all, func(test string) bool { return path.Dir(test) == path.Dir(source) })
	}
	name := subject(source)
	if named := keep(all, func(test string) bool {
		return subject(test) == name || path.Base(path.Dir(test)) == name && x.supportFolder(test) != path.Dir(test)
	}); len(named) > 0 {
		return nearest(source, named)
	}
	mentions := map[string]int{}
	for _, test := range nearest(source, all) {
		if content, err := fs.ReadFile(x.tree, test); err == nil && bytes.Contains(bytes.ToLower(content), []byte(name)) {
			mentions[test] = bytes.Count(bytes.ToLower(content), []byte(name))
		}
	}
	ranked := slices.SortedFunc(maps.Keys(mentions), func(a, b string) int { return cmp.Or(mentions[b]-mentions[a], cmp.Compare(a, b)) })
	return ranked[:min(len(ranked), mentioningTests)]
}

// moduleName is what other code calls a file.
func moduleName(name string) string {
	stem := strings.TrimSuffix(path.Base(name), path.Ext(name))
	if stem == "__init__" || stem == "index" || stem == "mod" {
		return path.Base(path.Dir(name))
	}
	return stem
}

// subject is the name of what a file holds or tests.
func subject(name string) string {
	return strings.ToLower(strings.TrimLeft(testAffix.ReplaceAllString(moduleName(name), ""), "_"))
}

// nearest keeps the tests that share the most folder names with source.
func nearest(source string, tests []string) []string {
	folders := strings.Split(path.Dir(source), "/")
	var kept []string
	most := 0
	for _, test := range tests {
		own := strings.Split(path.Dir(test), "/")
		shared := len(slices.DeleteFunc(slices.Clone(folders), func(folder string) bool { return !slices.Contains(own, folder) }))
		if shared > most {
			kept, most = nil, shared
		}
		if shared == most {
			kept = append(kept, test)
		}
	}
	return kept
}
