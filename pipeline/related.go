package pipeline

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/placeholder"
	"github.com/patchwinnow/winnow/verdict"
)

func namesTests(command string) bool {
	return strings.Contains(command, "{tests}") || strings.Contains(command, "{test_modules}")
}

func (r *run) needsTests() bool {
	return namesTests(r.TestCommand) || slices.ContainsFunc(r.Reproductions, func(p Reproduction) bool { return namesTests(p.Command) })
}

// fillTests puts the test files for the whole pool into the commands, so that every candidate faces the same tests.
func (r *run) fillTests() {
	touched := map[string]bool{}
	for _, c := range r.changes {
		for _, edit := range c.edits {
			if edit.Role == verdict.RoleCode && c.rejection == "" {
				touched[edit.Path] = true
			}
		}
	}
	tests := r.guard.Tests.Related(slices.Sorted(maps.Keys(touched)))
	if len(tests) == 0 && len(touched) > 0 && !r.NoTests && namesTests(r.TestCommand) {
		r.warn("no test file relates by name to %s, so {tests} is empty", listOf(slices.Sorted(maps.Keys(touched))))
	}
	r.suite.nothingToTest = len(touched) == 0 && namesTests(r.TestCommand)
	r.suite.command = fillPaths(r.suite.command, tests)
	for _, p := range r.repros {
		own := r.testsAmong(p.supplied)
		if len(own) == 0 {
			own = tests
		}
		p.command = fillPaths(p.command, own)
		p.record.Cmd = p.command
	}
}

// fillPaths quotes each path as one word. The go command takes packages, and django dotted names.
func fillPaths(command string, paths []string) string {
	words, modules := make([]string, len(paths)), make([]string, len(paths))
	for i, name := range paths {
		modules[i] = strings.ReplaceAll(strings.TrimSuffix(strings.TrimPrefix(name, "tests/"), path.Ext(name)), "/", ".")
		if words[i] = name; path.Ext(name) == ".go" {
			words[i] = "./" + path.Dir(name)
		} else if strings.HasPrefix(name, "-") {
			words[i] = "./" + name
		}
	}
	slices.Sort(words)
	return placeholder.Fill(command, map[string][]string{"tests": slices.Compact(words), "test_modules": modules})
}
