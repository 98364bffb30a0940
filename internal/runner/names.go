package runner

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/shell"
	"github.com/patchwinnow/winnow/internal/shell/placeholder"
	"github.com/patchwinnow/winnow/internal/sys/lazy"
)

// NamesTests reports whether a command has a slot for test files.
func NamesTests(command string) bool {
	return strings.Contains(command, "{tests}") || strings.Contains(command, "{test_modules}")
}

// FillTests quotes each path as one word. The go command takes packages, and django dotted names.
func FillTests(command string, paths []string) string {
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

var (
	failFastFlag = lazy.Regexp(`^--?(?:[qvs]*x[qvs]*|exitfirst|maxfail|failfast|bail)(?:=|$)`)
	chainedSuite = lazy.Regexp(`(?:pytest|unittest|jest|vitest|[ /]test)\b[^;&|]*&&`)
)

// StopsEarly recognises fail-fast runners, and a chain whose later commands a red suite would skip.
func StopsEarly(command string, calls []shell.Call) bool {
	return chainedSuite().MatchString(command) || slices.ContainsFunc(calls, func(call shell.Call) bool {
		if call.Program() == "cargo" {
			return !slices.Contains(call.Args, "--no-fail-fast")
		}
		return call.Program() != "set" && slices.ContainsFunc(call.Args, failFastFlag().MatchString)
	})
}

// NamesAny reports whether an entry of Report.Broken stands for one of the supplied files or of the base's tests.
// Runners name it by a path, a dotted module or an import path.
func NamesAny(broken string, supplied, tests []string) bool {
	name, _, _ := strings.Cut(broken, "::")
	stem := strings.ReplaceAll(name, ".", "/")
	matches := func(file string) bool {
		bare := strings.TrimSuffix(file, path.Ext(file))
		folder := path.Dir(file)
		return strings.HasSuffix("/"+file, "/"+name) || strings.HasSuffix("/"+bare, "/"+stem) || strings.Contains("/"+stem+"/", "/"+bare+"/") ||
			path.Ext(file) != ".py" && (folder == "." && !strings.HasPrefix(name, ".") || strings.HasSuffix(name, "/"+folder))
	}
	return slices.ContainsFunc(supplied, func(file string) bool { return matches(file) || path.Ext(file) != ".py" }) ||
		slices.ContainsFunc(tests, matches)
}

// Files lists the files that may hold a report's tests, where their ids do not say.
func (r Report) Files() (files []string) {
	modules := map[string]bool{}
	for name := range r.Tests {
		if parts := strings.Split(name, "."); len(parts) > 2 && strings.Contains(r.Runner, unittest) {
			modules[strings.Join(parts[:len(parts)-2], "/")+".py"] = true
		}
	}
	for _, module := range slices.Sorted(maps.Keys(modules)) {
		files = append(files, module, "tests/"+module)
	}
	return files
}
