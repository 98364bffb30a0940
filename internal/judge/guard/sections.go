package guard

import (
	"bytes"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"reflect"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/patchwinnow/winnow/candidates"
	"github.com/patchwinnow/winnow/internal/code/syntax"
	"github.com/patchwinnow/winnow/internal/code/testfiles"
	"github.com/patchwinnow/winnow/internal/sys/lazy"
)

const iniSections = `DEFAULT|(?:tool:)?pytest|coverage:[^/]*|tox(?::[^/]*)?|(?:test|pkg)env(?::[^/]*)?|nosetests`

// runnerKeys matches, in each file that a runner shares with the project, the runner's keys joined by slashes.
var runnerKeys = map[string]func(string) bool{
	"pyproject.toml": keys(`tool/(?:pytest[^/]*|coverage|tox|nox|nose2?|inline-snapshot|poe|taskipy|hatch/envs|` +
		`(?:pdm|rye)/scripts|pixi/(?:.*/)?tasks|setuptools/dynamic/entry-points)|` +
		`.*/(?:entry-?points|plugins)/(?:pytest11|tox)`),
	"setup.cfg": keys(iniSections + `|aliases|test|(?i:options/(?:entry.points|test.(?:suite|loader|runner)|cmdclass))|` +
		`options\.entry.points/(?:pytest11|tox)`),
	"tox.ini": keys(iniSections + `|gh(?:-actions[^/]*)?`),
	"package.json": keys(`jest[^/]*|mocha|ava|vitest|tap|jasmine|c8|nyc|babel|wireit|nx|config|` +
		`scripts/(?:(?:[^/]*[:_-])?(?:pre|post)?(?:tests?|specs?|cover(?:age)?)(?:[:_-][^/]*)?|` +
		`(?:pre|post)?(?:install|prepare))`),
	"Cargo.toml": keys(`test|package/autotests|lib/(?:test|doctest|harness)|profile/test`),
}

func keys(pattern string) func(string) bool {
	re := lazy.Regexp(`^(?:` + pattern + `)(?:/|$)`)
	return func(key string) bool { return re().MatchString(key) }
}

// HasSections reports whether only a part of the file belongs to the runner.
func HasSections(name string) bool {
	return runnerKeys[path.Base(name)] != nil || path.Base(name) == "setup.py"
}

// judgesBy tells the keys of a file that judge: a known runner's, and those of whatever the commands run.
func (g *Guard) judgesBy(name string, base map[string]any) func(key []string) bool {
	known, words := runnerKeys[path.Base(name)], slices.Clone(g.Words)
	isCalled := func(script string) bool {
		hooked := strings.TrimPrefix(strings.TrimPrefix(script, "pre"), "post")
		return slices.ContainsFunc(words, func(word string) bool {
			word = strings.TrimPrefix(word, "npm:")
			return word == script || word == hooked || word != "*" && doublestar.MatchUnvalidated(word, script)
		})
	}
	scripts, _ := base["scripts"].(map[string]any)
	scripts = maps.Clone(scripts)
	for left := -1; left != len(scripts); {
		left = len(scripts)
		for script, text := range scripts {
			if known("scripts/"+script) || isCalled(script) {
				words = append(words, scriptWord().FindAllString(fmt.Sprint(text), -1)...)
				delete(scripts, script)
			}
		}
	}
	text := strings.Join(testfiles.Strings(base), "\n")
	return func(key []string) bool {
		switch {
		case known(strings.Join(key, "/")):
			return true
		case path.Ext(name) == ".toml":
			return len(key) > 1 && key[0] == "tool" && g.Programs[key[1]] && !packager().MatchString(key[1])
		case path.Ext(name) == ".json":
			return g.Programs[strings.TrimSuffix(key[0], "Config")] || len(key) > 1 && key[0] == "scripts" && isCalled(key[1])
		}
		// tox takes values from any section, as {[name]key}.
		tool := scriptWord().FindString(strings.NewReplacer("tool:", "", ":", " ", "-", " ").Replace(key[0]))
		return g.Programs[tool] || strings.Contains(text, "{["+key[0]+"]")
	}
}

var (
	scriptWord = lazy.Regexp(`[^\s"'&|;()]+`)
	// packager is a tool whose section describes the project, even if a command runs it.
	packager = lazy.Regexp(`^(?:poetry|pdm|uv|hatch|pixi|rye|flit|maturin|setuptools)$`)
)

// settings are a file's values by key, in two parts.
type settings struct{ judging, other map[string]any }

func sortSettings(values map[string]any, judges func([]string) bool) settings {
	s := settings{map[string]any{}, map[string]any{}}
	var walk func(table map[string]any, above []string)
	walk = func(table map[string]any, above []string) {
		for name, value := range table {
			key := append(slices.Clip(above), name)
			if inner, isTable := value.(map[string]any); judges(key) {
				s.judging[fmt.Sprintf("%q", key)] = value
			} else if isTable {
				walk(inner, key)
			} else {
				s.other[fmt.Sprintf("%q", key)] = value
			}
		}
	}
	walk(values, nil)
	return s
}

// withBaseSettings returns the candidate's file with the runner's settings as they are at the base. It is not ok
// unless parsing the result shows just that, with all of the candidate's other values.
func (g *Guard) withBaseSettings(f candidates.File) (kept *candidates.Blob, ok bool) {
	if f.New != nil && f.New.Mode&fs.ModeSymlink != 0 || f.Old != nil && f.Old.Mode&fs.ModeSymlink != 0 {
		return nil, false
	}
	var old []byte
	if f.Old != nil {
		old = f.Old.Content
	} else if path.Ext(f.Path) == ".json" {
		old = []byte("{}")
	}
	if path.Base(f.Path) == "setup.py" && f.New == nil {
		return nil, false
	} else if path.Base(f.Path) == "setup.py" {
		before, wasRead := testfiles.Tokens(f.Path, old, isMetadata)
		after, isRead := testfiles.Tokens(f.Path, f.New.Content, isMetadata)
		isComma := func(token string) bool { return strings.TrimSpace(token) == "," }
		return f.New, wasRead && isRead && slices.Equal(slices.DeleteFunc(before, isComma), slices.DeleteFunc(after, isComma))
	}
	base, err := testfiles.ParseSettings(f.Path, old)
	if err != nil {
		return nil, false
	}
	judges := g.judgesBy(f.Path, base)
	read := func(content []byte) (settings, bool) {
		values, err := testfiles.ParseSettings(f.Path, content)
		return sortSettings(values, judges), err == nil
	}
	before := sortSettings(base, judges)
	if f.New == nil {
		return nil, len(before.judging) == 0
	}
	after, ok := read(f.New.Content)
	if !ok || reflect.DeepEqual(before.judging, after.judging) {
		return f.New, ok
	}
	content := restore(f.Path, old, f.New.Content, judges)
	got, ok := read(content)
	return &candidates.Blob{Content: content, Mode: f.New.Mode},
		ok && reflect.DeepEqual(got, settings{before.judging, after.other}) && !reflect.DeepEqual(got, before)
}

// notMetadata is a call, which can do anything, or an argument of setup that concerns the tests.
var notMetadata = lazy.Regexp(`[\w)\]] *\(|pytest11|test_(?:suite|loader|runner)|cmdclass`)

// isMetadata picks the plain values of a setup.py, such as its version and requirements.
func isMetadata(node syntax.Node) bool {
	switch node.Kind() {
	case "keyword_argument":
		return bytes.HasSuffix(node.Parent().Parent().Child("function").Text(), []byte("setup")) &&
			!notMetadata().Match(node.Text())
	case "assignment":
		return node.Child("left").Kind() == "identifier" && !notMetadata().Match(node.Text())
	}
	return false
}
