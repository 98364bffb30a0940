package testfiles

import (
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/patchwinnow/winnow/internal/sys/lazy"
	"github.com/patchwinnow/winnow/internal/sys/textio"
)

// pytestSettings has its paths and globs from the tree's root.
type pytestSettings struct {
	files, testPaths, importPaths []string
	declares                      *regexp.Regexp // finds a test in a file's text; nil without settings
}

type scriptSettings struct{ include, exclude []func(name string) bool }

// memo computes each key's value once.
func memo[T any](compute func(string) T) func(string) T {
	var known sync.Map
	return func(key string) T {
		value, ok := known.Load(key)
		if !ok {
			value, _ = known.LoadOrStore(key, sync.OnceValue(func() T { return compute(key) }))
		}
		return value.(func() T)()
	}
}

// MaxSettingsBytes bounds a manifest or a runner's settings.
const MaxSettingsBytes = 1 << 20

// Settings is ParseSettings for a file of the tree. One that is absent, too large or malformed gives nil.
func (x *Index) Settings(name string) map[string]any {
	content, err := textio.ReadFile(x.tree, name, MaxSettingsBytes)
	if err != nil {
		return nil
	}
	values, err := ParseSettings(name, content)
	if err != nil {
		return nil
	}
	return values
}

// pytestFiles are in pytest's order of precedence, each with the keys of its section.
var pytestFiles = [][]string{
	{"pytest.toml", "pytest"}, {".pytest.toml", "pytest"}, {"pytest.ini", "pytest"}, {".pytest.ini", "pytest"},
	{"pyproject.toml", "tool", "pytest", "ini_options"}, {"pyproject.toml", "tool", "pytest"},
	{"tox.ini", "pytest"}, {"setup.cfg", "tool:pytest"},
}

func (x *Index) readPytest(folder string) pytestSettings {
	for _, file := range pytestFiles {
		values := x.Settings(path.Join(folder, file[0]))
		section := Lookup(values, file[1:]...)
		// A file that is named after pytest wins even if it is empty.
		if section == nil && (values == nil || !strings.Contains(file[0], "pytest")) {
			continue
		}
		words := func(key string) (all []string) {
			if text, ok := Lookup(section, key).(string); ok {
				for _, word := range shellWord().FindAllString(text, -1) {
					all = append(all, strings.Trim(word, `"'`))
				}
				return all
			}
			return Strings(Lookup(section, key))
		}
		var s pytestSettings
		for _, glob := range words("python_files") {
			s.files = append(s.files, "**/"+glob)
		}
		for _, glob := range words("testpaths") {
			// pytest ignores a path that is not there.
			matches, _ := doublestar.Glob(x.tree, path.Join(folder, glob))
			s.testPaths = append(s.testPaths, matches...)
		}
		for _, name := range words("pythonpath") {
			s.importPaths = append(s.importPaths, path.Join(folder, name))
		}
		prefixes := func(key, standard string) string {
			quoted := regexp.QuoteMeta(strings.ToValidUTF8(strings.Join(append(words(key), standard), " "), ""))
			return strings.NewReplacer(" ", "|", `\*`, `\w*`, `\?`, `\w`).Replace(quoted)
		}
		s.declares = regexp.MustCompile(`(?m)^(?:async )?def (?:` + prefixes("python_functions", "test") +
			`)|^class (?:` + prefixes("python_classes", "Test") + `|\w+\(.*Test)`)
		return s
	}
	if folder == path.Dir(folder) {
		return pytestSettings{}
	}
	return x.pytest(path.Dir(folder))
}

var shellWord = lazy.Regexp(`"[^"]*"|'[^']*'|\S+`)

// names reports whether python_files has a pattern for the file.
func (s pytestSettings) names(name string) bool {
	return slices.ContainsFunc(s.files, func(glob string) bool { return doublestar.MatchUnvalidated(glob, name) })
}

// searches reports whether a file is within testpaths.
func (s pytestSettings) searches(name string) bool {
	return s.testPaths == nil || slices.ContainsFunc(s.testPaths, func(folder string) bool { return within(folder, name) })
}

func within(folder, name string) bool {
	return folder == "." || strings.HasPrefix(name+"/", folder+"/")
}

// scriptRunners says where each JavaScript runner keeps its patterns. Keys are joined by dots.
var scriptRunners = []struct{ files, globs, regexps, notGlobs, notRegexps string }{
	{"package.json", "jest.testMatch jest.projects.testMatch mocha.spec ava.files", "jest.testRegex",
		"mocha.ignore mocha.exclude", "jest.testPathIgnorePatterns"},
	{"jest.config.*", "testMatch projects.testMatch", "testRegex projects.testRegex", "", "testPathIgnorePatterns"},
	{"vite{,st}.{config,workspace}.*", "test.include test.projects.test.include", "", "test.exclude", ""},
	{".mocharc.*", "spec", "", "ignore exclude", ""},
	{"ava.config.*", "files", "", "", ""},
}

func (x *Index) readScriptRunners(folder string) (s scriptSettings) {
	entries, _ := fs.ReadDir(x.tree, folder) // a folder that a patch adds has no settings
	for _, entry := range entries {
		for _, runner := range scriptRunners {
			if doublestar.MatchUnvalidated(runner.files, entry.Name()) {
				values := x.Settings(path.Join(folder, entry.Name()))
				s.addGlobs(folder, patternsAt(values, runner.globs), false)
				s.addGlobs(folder, patternsAt(values, runner.notGlobs), true)
				s.include = append(s.include, regexpsIn(folder, patternsAt(values, runner.regexps))...)
				s.exclude = append(s.exclude, regexpsIn(folder, patternsAt(values, runner.notRegexps))...)
			}
		}
	}
	if s.include == nil && s.exclude == nil && folder != path.Dir(folder) {
		return x.script(path.Dir(folder))
	}
	return s
}

func patternsAt(values map[string]any, keys string) (patterns []string) {
	for key := range strings.FieldsSeq(keys) {
		patterns = append(patterns, Strings(Lookup(values, strings.Split(key, ".")...))...)
	}
	return patterns
}

var extendedGlob = lazy.Regexp(`[?*+@]?\([^()]*\)`)

func (s *scriptSettings) addGlobs(folder string, globs []string, exclude bool) {
	for _, glob := range globs {
		glob, negated := strings.CutPrefix(glob, "!")
		glob = extendedGlob().ReplaceAllStringFunc(glob, func(group string) string {
			kind, choices, _ := strings.Cut(strings.TrimSuffix(group, ")"), "(")
			if kind == "?" || kind == "*" {
				choices += "|"
			}
			return "{" + strings.ReplaceAll(choices, "|", ",") + "}"
		})
		glob = path.Join(folder, strings.TrimPrefix(glob, "<rootDir>"))
		matches := func(name string) bool {
			return doublestar.MatchUnvalidated(glob, name) || path.Dir(name) == glob
		}
		if exclude || negated {
			s.exclude = append(s.exclude, matches)
		} else {
			s.include = append(s.include, matches)
		}
	}
}

func regexpsIn(folder string, patterns []string) (matchers []func(string) bool) {
	for _, pattern := range patterns {
		// One that only JavaScript can read leaves the decision to the names.
		if re, err := regexp.Compile(strings.Replace(pattern, "<rootDir>", "^", 1)); err == nil {
			matchers = append(matchers, func(name string) bool {
				return re.MatchString("/" + strings.TrimPrefix(name, folder+"/"))
			})
		}
	}
	return matchers
}

func anyMatches(matchers []func(string) bool, name string) bool {
	return slices.ContainsFunc(matchers, func(matches func(string) bool) bool { return matches(name) })
}

// configured reports whether a runner's own patterns take the file in, and whether its settings leave it out.
func (x *Index) configured(name string) (in, out bool) {
	switch {
	case path.Ext(name) == ".py":
		s := x.pytest(path.Dir(name))
		in = s.names(name)
		out = !s.searches(name) || s.files != nil && !in
	case isScript(name):
		// A project may have several runners, so that one's patterns do not rule other files out.
		s := x.script(path.Dir(name))
		in, out = anyMatches(s.include, name), anyMatches(s.exclude, name)
	}
	return in && !out, out
}

// singledOut reports whether a pattern picks the file by its name, and does not just take all of its folder.
func (x *Index) singledOut(name string) bool {
	in, _ := x.configured(name)
	if !in {
		return false
	}
	all, _ := x.configured(path.Join(path.Dir(name), "any"+path.Ext(name)))
	return !all
}

// ImportRoots lists the folders that pytest's settings and its tests put on Python's path.
func (x *Index) ImportRoots() map[string]bool {
	roots := map[string]bool{}
	for _, name := range x.listing().files {
		if path.Ext(name) != ".py" || path.Base(name) != "conftest.py" && !x.Collected(name) {
			continue
		}
		for _, folder := range x.pytest(path.Dir(name)).importPaths {
			roots[folder] = true
		}
		for x.InPackage(name) {
			name = path.Dir(name)
		}
		roots[path.Dir(name)] = true
	}
	return roots
}
