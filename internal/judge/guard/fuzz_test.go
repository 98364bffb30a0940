package guard_test

import (
	"bytes"
	"strings"
	"testing"

	"github.com/patchwinnow/winnow/candidates"
	"github.com/patchwinnow/winnow/internal/code/syntax"
)

// FuzzSections edits the files of which only a part judges.
func FuzzSections(f *testing.F) {
	const ini = "[options]\nneeds =\n    a\n; why\n[tool:pytest]\naddopts: -q\n[testenv]\ncommands = {[a]b}\n"
	files := [][2]string{
		{"setup.cfg", ini},
		{"tox.ini", ini},
		{"pyproject.toml", "[project]\nneeds = [\n 'a', # why\n]\n[tool]\npytest.ini_options = {addopts = \"-q\"}\n[[tool.a]]\nb = '''x'''\n"},
		{"Cargo.toml", "[lib]\nname = 'm'\n[[test]]\nname = 't'\n"},
		{"package.json", `{"main": "a", "scripts": {"test": "npm run unit", "unit": "jest"}, "jest": {}}`},
		{"setup.py", "from setuptools import setup\nsetup(name='m', test_suite='t')\n"},
		{"src/lib.rs", "fn m() {}\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn t() {}\n}\n"},
	}
	for i, file := range files {
		f.Add(uint8(i), []byte(file[1]), []byte(strings.NewReplacer("m", "z", "q", "z").Replace(file[1])))
	}
	f.Fuzz(func(t *testing.T, kind uint8, before, after []byte) {
		if bytes.Equal(before, after) {
			return
		}
		name := files[int(kind)%len(files)][0]
		g := guardOf(map[string]string{name: string(before)}, "pytest; npm test")
		kept, aside := g.Split(&candidates.Change{Files: []candidates.File{{
			Path: name, Old: &candidates.Blob{Content: before, Mode: 0o644}, New: &candidates.Blob{Content: after, Mode: 0o644},
		}}})
		if whole := len(kept.Files) == 1 && bytes.Equal(kept.Files[0].New.Content, after); whole == (len(aside) > 0) {
			t.Fatalf("kept whole: %v, yet set aside: %+v", whole, aside)
		}
		for _, side := range [][]byte{before, after} {
			if errors, _ := syntax.Errors(name, side); len(errors) > 0 { // no test runs with such a file
				return
			}
		}
		if _, again := g.Split(kept); len(again) > 0 {
			t.Errorf("what was kept still holds an edit that judges: %+v", again)
		}
	})
}
