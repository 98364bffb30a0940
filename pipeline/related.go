package pipeline

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/placeholder"
	"github.com/patchwinnow/winnow/verdict"
)

const testsPlaceholder = "{tests}"

func (r *run) needsTests() bool {
	return strings.Contains(r.TestCommand, testsPlaceholder) ||
		slices.ContainsFunc(r.Reproductions, func(p Reproduction) bool { return strings.Contains(p.Command, testsPlaceholder) })
}

// fillTests puts the test files for the whole pool into the commands, so that every candidate faces the same tests.
func (r *run) fillTests() {
	touched := map[string]bool{}
	for _, c := range r.changes {
		for _, edit := range c.edits {
			if edit.Role == verdict.RoleCode && c.rejection() == "" {
				touched[edit.Path] = true
			}
		}
	}
	tests := r.guard.Tests.Related(slices.Sorted(maps.Keys(touched)))
	if len(tests) == 0 && len(touched) > 0 && !r.NoTests && strings.Contains(r.TestCommand, testsPlaceholder) {
		r.warn("no test file relates by name to %s, so %s is empty", listOf(slices.Sorted(maps.Keys(touched))), testsPlaceholder)
	}
	r.suite.command = fillPaths(r.suite.command, tests)
	for _, p := range r.repros {
		var own []string
		for _, f := range p.supplied {
			if !f.Remove && r.guard.Tests.Collected(f.Path) {
				own = append(own, f.Path)
			}
		}
		if len(own) == 0 {
			own = tests
		}
		p.command = fillPaths(p.command, own)
		p.record.Cmd = p.command
	}
}

// fillPaths quotes each path as one word. The go command takes packages, not files.
func fillPaths(command string, paths []string) string {
	words := make([]string, len(paths))
	for i, name := range paths {
		if words[i] = name; path.Ext(name) == ".go" {
			words[i] = "./" + path.Dir(name)
		} else if strings.HasPrefix(name, "-") {
			words[i] = "./" + name
		}
	}
	slices.Sort(words)
	return placeholder.Fill(command, map[string][]string{"tests": slices.Compact(words)})
}
