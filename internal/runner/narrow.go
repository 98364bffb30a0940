package runner

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/sys/lazy"
)

// maxFilterBytes keeps a filter well below the 128 KiB that Linux allows one argument.
const maxFilterBytes = 64 << 10

// filters select tests for the runners that need arguments. The others' hooks read the ids themselves.
type filters struct {
	goRun string
	cargo []string
	node  []string
	maven []string
}

var (
	goID    = lazy.Regexp(`^[^:]+::((?:Test|Example|Fuzz)[^/:]*)(?:/|$)`)
	cargoID = lazy.Regexp(`^[\w-]+\([^:]*\)(?:#\d+)?::(\S+)`)
	mavenID = lazy.Regexp(`^([\pL\pN_.]+)(?:\$[^:]*)?::`)
)

// narrow builds each runner's filter from the ids that could be its own. A runner that has
// none of them gets a filter that matches nothing.
func narrow(only []string, s survey) (filters, error) {
	var f filters
	if len(only) == 0 {
		return f, nil
	}
	const nothing = "WinnowSelectsNoTest"
	names := func(id *regexp.Regexp) []string {
		found := map[string]bool{}
		for _, test := range only {
			if m := id.FindStringSubmatch(test); m != nil {
				found[m[1]] = true
			}
		}
		if len(found) == 0 {
			return []string{nothing}
		}
		return slices.Sorted(maps.Keys(found))
	}
	if s.possible[goTest] {
		// Whole top-level tests: subtests may depend on their siblings.
		f.goRun = anyOf(names(goID()))
	}
	if s.possible[cargo] {
		f.cargo = names(cargoID()) // a doctest's first word is its file
	}
	if s.possible[maven] {
		// Whole classes: a report's method names may be display names.
		f.maven = []string{"-Dtest=" + strings.Join(names(mavenID()), ","), "-DfailIfNoTests=false", "-Dsurefire.failIfNoSpecifiedTests=false"}
	}
	if s.possible[nodeTest] {
		// Before Node 22 the pattern has to match at every level.
		var titles []string
		for _, test := range only {
			_, title, _ := strings.Cut(test, "::")
			parts := strings.Split(title, " > ")
			for i := range parts {
				for j := i + 1; j <= len(parts); j++ { // a title may itself hold the separator
					titles = append(titles, strings.Join(parts[i:j], " > "))
				}
			}
		}
		slices.Sort(titles)
		f.node = []string{"--test-name-pattern=" + anyOf(slices.Compact(titles))}
	}
	if all := strings.Join(slices.Concat(f.cargo, f.node, f.maven), " ") + f.goRun; len(all) > maxFilterBytes || strings.Contains(all, "\x00") {
		return filters{}, ErrCannotNarrow
	}
	return f, nil
}

func anyOf(names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = regexp.QuoteMeta(name)
	}
	return "^(" + strings.Join(quoted, "|") + ")$"
}
