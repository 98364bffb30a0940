package testfiles

import (
	"bytes"
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/sys/lazy"
)

// standIns is how many tests stand in for a file that has none named after it.
const standIns = 3

var testAffix = lazy.Regexp(`^test[_-]|[_.-](?:unit)?(?:test|spec)$|Tests?$`)

// Related lists the test files that go with the given source files: those named
// after them, or else the nearby ones that mention them most.
func (x *Index) Related(sources []string) []string {
	return slices.Sorted(maps.Keys(x.Relations(sources)))
}

// Relations says for each of the Related files why it is.
func (x *Index) Relations(sources []string) map[string]string {
	all, reasons := x.Tests(), map[string]string{}
	for _, source := range sources {
		tests, reason := x.relatedTo(source, all)
		for _, test := range tests {
			reasons[test] = cmp.Or(reasons[test], reason)
		}
	}
	return reasons
}

func (x *Index) relatedTo(source string, all []string) (tests []string, reason string) {
	keep := func(tests []string, wanted func(string) bool) []string {
		return slices.DeleteFunc(slices.Clone(tests), func(test string) bool { return !wanted(test) })
	}
	// Inline tests go with their own file only.
	all = keep(all, func(test string) bool { return test == source || x.Collected(test) })
	if path.Ext(source) == ".go" {
		return keep(all, func(test string) bool { return path.Dir(test) == path.Dir(source) }), "it is in the package of " + source
	}
	name, folder := subject(source), subject(path.Dir(source))
	if named := keep(all, func(test string) bool { return subject(test) == name }); len(named) > 0 {
		return highest(named, func(test string) int { return sharedFolders(source, test) }), "it is named after " + source
	}
	// A test that is only partly named after the file must at least be in its part of the tree.
	nearby := highest(all, func(test string) int { return commonDepth(source, test) })
	mentions := map[string]int{}
	for _, test := range nearby {
		content, _ := fs.ReadFile(x.tree, test) // an unreadable test mentions nothing
		mentions[test] = bytes.Count(bytes.ToLower(content), []byte(name))
	}
	related := keep(nearby, func(test string) bool { return strings.Contains(subject(test), name) || subject(test) == folder })
	if reason = "it is named like " + source + " or its folder"; len(related) == 0 {
		related = keep(nearby, func(test string) bool { return mentions[test] > 0 })
		reason = fmt.Sprintf("its text has %q, as in %s (a guess)", name, source)
	}
	slices.SortStableFunc(related, func(a, b string) int { return mentions[b] - mentions[a] })
	return related[:min(len(related), standIns)], reason
}

// moduleName is what other code calls a file.
func moduleName(name string) string {
	stem := strings.TrimSuffix(path.Base(name), path.Ext(name))
	if stem == "__init__" || stem == "index" || stem == "mod" {
		return path.Base(path.Dir(name))
	}
	return stem
}

// IsNamesake reports whether a test file is named after a source file.
func IsNamesake(test, source string) bool { return subject(test) == subject(source) }

// subject is the name of what a file holds or tests.
func subject(name string) string {
	return strings.ToLower(strings.TrimLeft(testAffix().ReplaceAllString(moduleName(name), ""), "_"))
}

func highest(tests []string, score func(string) int) []string {
	most := 0
	for _, test := range tests {
		most = max(most, score(test))
	}
	return slices.DeleteFunc(slices.Clone(tests), func(test string) bool { return score(test) < most })
}

// sharedFolders also sees the likeness of src/net/x.py and tests/net/test_x.py.
func sharedFolders(source, test string) int {
	own := strings.Split(path.Dir(test), "/")
	return len(slices.DeleteFunc(strings.Split(path.Dir(source), "/"), func(folder string) bool { return !slices.Contains(own, folder) }))
}

func commonDepth(source, test string) int {
	a, b := strings.Split(source, "/"), strings.Split(test, "/")
	depth := 0
	for depth < min(len(a), len(b))-1 && a[depth] == b[depth] {
		depth++
	}
	return depth
}
