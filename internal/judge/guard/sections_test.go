package guard_test

import (
	"strings"
	"testing"
	"testing/fstest"

	"github.com/patchwinnow/winnow/candidates"
	"github.com/patchwinnow/winnow/internal/code/testfiles"
	"github.com/patchwinnow/winnow/internal/judge/guard"
)

func guardOf(files map[string]string, command string) *guard.Guard {
	tree := fstest.MapFS{}
	for name, text := range files {
		tree[name] = &fstest.MapFile{Data: []byte(text)}
	}
	g := &guard.Guard{Tests: testfiles.New(tree), Scripts: map[string]bool{}, Programs: map[string]bool{}}
	g.Packages = &guard.Packages{Tree: tree, Roots: g.Tests.ImportRoots, Installed: func([]string) map[string]bool {
		return map[string]bool{"json": true, "yaml": true, "app": true}
	}}
	g.Watch(guard.FindExecuted(command, tree, "/repo"))
	return g
}

func TestOnlyTheRunnersSettingsAreSetAside(t *testing.T) {
	const (
		all, none = "all", "none"
		project   = "[project]\nname = 'm'\n"
		needs     = "dependencies = [\n  'a',  # why\n]\n"
		pytest    = "[tool.pytest.ini_options]\naddopts = '-q'\n"
		options   = "[options]\ninstall_requires =\n    a\n"
		scripts   = `{"scripts": {"test": "npm run unit", "unit": "jest", "qa": "x", "start": "a"}}`
		setup     = "from setuptools import setup\nsetup(name='m')\n"
	)
	for _, c := range []struct{ name, before, after, want string }{
		{"pyproject.toml", project + pytest, project + needs + pytest, all},
		{"pyproject.toml", project + pytest, project + "[tool]\npytest.ini_options = {addopts = \"-q\"}\n", all},
		{"pyproject.toml", project + pytest, project + needs + pytest + "x = 1\n[tool.a]\nb=1",
			project + needs + pytest + "[tool.a]\nb=1"},
		{"pyproject.toml", project + pytest, project + needs, project + needs + pytest},
		{"pyproject.toml", project, project + needs + "entry-points.\"pytest11\".x = 'x'\n", project + needs},
		{"pyproject.toml", project, "tool.\"py\\u0074est\".addopts = 'x'\n" + project + needs, project + needs},
		{"pyproject.toml", project, "tool = {a = 1, pytest = {addopts = 'x'}}\n" + project, none},
		{"pyproject.toml", project, project + "\n[tool.pytest.ini_options]\n", none},
		{"pyproject.toml", project + pytest, project + needs + pytest + pytest, none},
		{"pyproject.toml", project, project + "[tool.ruff]\nselect = []\n", none},
		{"pyproject.toml", project, project + "[tool.black]\nx = 1\n", all},
		{"setup.cfg", options, options + "    b\n[tool:pytest]\naddopts = -k x\n", options + "    b\n"},
		{"setup.cfg", options, options + "    b\n[options.entry_points]\npytest11 =\n  x = x\n",
			options + "    b\n[options.entry_points]\n"},
		{"setup.cfg", options, options + "x = 1\f[tool:pytest]\n", none},
		{"setup.cfg", options, options + "[DEFAULT]\naddopts = -k x\n", none},
		{"tox.ini", "[testenv]\ncommands = {[a]b}\n[a]\nb = 1\n", "[testenv]\ncommands = {[a]b}\n[a]\nb = 2\n", none},
		{"tox.ini", "[pytest]\na = 1\n", "[pytest]\na = 1\n[flake8]\nb = 2\n", all},
		{"package.json", scripts, strings.Replace(scripts, `"a"`, `"b"`, 1), all},
		{"package.json", scripts, strings.Replace(scripts, `"jest"`, `"true"`, 1), none},
		{"package.json", scripts, strings.Replace(scripts, `"x"`, `"x", "preqa": "y"`, 1), none},
		{"package.json", scripts, strings.Replace(scripts, `"x"`, `"x", "te\u0073t": "true"`, 1), none},
		{"package.json", "{\n  \"main\": \"a\"\n}\n", "{\n  \"main\":  \"b\",\n  \"jest\": {}\n}\n",
			"{\n  \"main\":  \"b\"\n}\n"},
		{"package.json", scripts, `{"a": ` + strings.Repeat("[", 1<<20), none},
		{"Cargo.toml", "[package]\n", "[package]\nautotests = false\n[dependencies]\na = '1'\n",
			"[package]\n[dependencies]\na = '1'\n"},
		{"setup.py", setup, strings.Replace(setup, "'m'", "'m', install_requires=['a>=1'],", 1), all},
		{"setup.py", setup, strings.Replace(setup, "'m'", "'m', entry_points={'pytest11': ['x=x']}", 1), none},
		{"setup.py", setup, setup + "x = open('conftest.py', 'w')\n", none},
	} {
		for _, lineEnd := range []string{"\n", "\r\n"} {
			text := strings.NewReplacer("\n", lineEnd).Replace
			g := guardOf(map[string]string{c.name: text(c.before)}, "ruff check && npm run qa")
			edit := candidates.File{Path: c.name, Old: blob(text(c.before)), New: blob(text(c.after))}
			judged, aside := g.Split(&candidates.Change{Files: []candidates.File{edit}})
			got := none
			if len(aside) == 0 {
				got = all
			} else if len(judged.Files) > 0 {
				got = string(judged.Files[0].New.Content)
			}
			if got != text(c.want) {
				t.Errorf("of %s\n%s\nit keeps %q, want %q", c.name, c.after, got, text(c.want))
			}
		}
	}
}

func TestANewFileMayNotShadowAPackage(t *testing.T) {
	g := guardOf(map[string]string{
		"app/__init__.py": "", "requirements.txt": "Shape-Check>=1\n", "pytest.ini": "[pytest]\npythonpath = lib tests\n",
		"test_a.py": "", "tests/coerce.py": "", "node_modules/ours/index.js": "",
	}, "pytest")
	for want, names := range map[bool]string{
		true: "json.py yaml/__init__.py src/yaml.py lib/json.pyc shape_check.py lib/coerce.py " +
			"node_modules/chai/index.js a/node_modules/@x/y/i.js",
		false: "missing.py missing/__init__.py app/json.py app/yaml/__init__.py yaml/data.py tools/json.py " +
			"node_modules/ours/more.js app/coerce.py",
	} {
		for name := range strings.FieldsSeq(names) {
			_, aside := g.Split(&candidates.Change{Files: []candidates.File{{Path: name, New: blob("x")}}})
			if got := len(aside) == 1 && aside[0].Reason == "shadows_package"; got != want {
				t.Errorf("a new %s: set aside %+v", name, aside)
			}
		}
	}
}
