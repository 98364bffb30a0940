package runner

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/shell"
	"github.com/patchwinnow/winnow/internal/shell/placeholder"
)

// NamesTests reports whether a command has a slot for test files.
func NamesTests(command string) bool {
	return strings.Contains(command, "{tests}") || strings.Contains(command, "{test_modules}")
}

// FillTests quotes each path as one word. {test_modules} takes dotted names.
func FillTests(command string, paths []string) string {
	words, modules := make([]string, len(paths)), make([]string, len(paths))
	for i, name := range paths {
		modules[i] = strings.ReplaceAll(strings.TrimSuffix(strings.TrimPrefix(name, "tests/"), path.Ext(name)), "/", ".")
		if words[i] = name; strings.HasPrefix(name, "-") {
			words[i] = "./" + name
		}
		for _, r := range able[targeter](runners) {
			words[i] = cmp.Or(r.Target(name), words[i])
		}
	}
	slices.Sort(words)
	return placeholder.Fill(command, map[string][]string{"tests": slices.Compact(words), "test_modules": modules})
}

// StopsEarly recognises fail-fast runners, and a chain whose later commands a red suite would skip.
func StopsEarly(steps []shell.Step) bool {
	return slices.ContainsFunc(steps, func(step shell.Step) bool {
		r, _ := runnerOf(step)
		var args []string // a script may pass on its own
		for _, s := range step.Chain() {
			if s.Gates && (r != nil || hasAny(step.Args[1:], "test")) {
				return true
			}
			if shell.IsShell(s.Program()) {
				s.Args = operands(s.Args[1:]) // in `sh -x`, the flag is the shell's
			}
			args = append(args, s.Args...)
		}
		own, ok := r.(stopper)
		return ok && own.StopsEarly(args) || slices.ContainsFunc(args, func(arg string) bool {
			flag, _, _ := strings.Cut(arg, "=")
			return hasAny([]string{flag}, "-failfast", "--failfast", "--fail-fast", "--bail") // usual everywhere
		})
	})
}

// NamesAny reports whether an entry of Report.Broken stands for one of the supplied files or of the base's tests.
// Runners name it by a path, a dotted module or an import path.
func NamesAny(broken string, supplied, tests []string) bool {
	name, _, _ := strings.Cut(broken, "::")
	stem := strings.ReplaceAll(name, ".", "/")
	alone := func(file string) bool {
		return slices.ContainsFunc(able[loader](runners), func(r loader) bool { return r.LoadsAlone(file) })
	}
	matches := func(file string) bool {
		bare := strings.TrimSuffix(file, path.Ext(file))
		folder := path.Dir(file)
		return strings.HasSuffix("/"+file, "/"+name) || strings.HasSuffix("/"+bare, "/"+stem) || strings.Contains("/"+stem+"/", "/"+bare+"/") ||
			!alone(file) && (folder == "." && !strings.HasPrefix(name, ".") || strings.HasSuffix(name, "/"+folder))
	}
	return slices.ContainsFunc(supplied, func(file string) bool { return matches(file) || !alone(file) }) ||
		slices.ContainsFunc(tests, matches)
}
