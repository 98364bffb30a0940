package testfiles_test

import (
	"strings"
	"testing"

	"github.com/patchwinnow/winnow/candidates"
)

func TestPytestsSettingsNameTheTests(t *testing.T) {
	const ini = "python_files = check_*.py\n  test_*.py\ntestpaths = qa\n"
	const toml = "python_files = ['check_*.py', 'test_*.py']\ntestpaths = ['qa']\n"
	for name, text := range map[string]string{
		"pytest.ini": "[pytest]\n" + ini, ".pytest.ini": "\ufeff[pytest]\r\n" + ini, "tox.ini": "[pytest] ; note\n" + ini,
		"setup.cfg": strings.ReplaceAll("[tool:pytest]\n"+ini, "\n", "\r"), "pytest.toml": "[pytest]\n" + toml,
		"pyproject.toml": "[tool.pytest.ini_options]\n" + toml,
	} {
		index := indexOf(map[string]string{
			name: text, "calc.py": "", "check_input.py": "def valid(): pass", "examples/test_demo.py": "def test_a(): pass",
			"qa/check_calc.py": "def test_a(): pass", "qa/test_kit.py": "def make(): pass", "qa/kit.py": "",
		})
		if got := strings.Join(index.Tests(), " "); got != "qa/check_calc.py" {
			t.Errorf("by %s the tests are %q", name, got)
		}
		if !index.IsTest("qa/kit.py") || !index.IsTest("examples/test_demo.py") || index.IsTest("check_input.py") {
			t.Errorf("by %s, support and source are mixed up", name)
		}
	}
}

func TestAWidePatternLeavesSourceAlone(t *testing.T) {
	index := indexOf(map[string]string{
		"pytest.ini": "[pytest]\npython_files = *.py\ntestpaths = app\n",
		"app/db.py":  "class Db:\n    def test_connection(self): pass", "app/checks.py": "def test_db(): pass",
	})
	if index.IsTest("app/db.py") || index.IsTest("app/new.py") || !index.IsTest("app/checks.py") {
		t.Errorf("the tests are %q", index.Tests())
	}
}

func TestJavaScriptSettingsNameTheTests(t *testing.T) {
	for name, text := range map[string]string{
		"package.json":   `{"jest": {"testMatch": ["<rootDir>/src/**/?(*.)+(check|qa).[jt]s?(x)"]}}`,
		"jest.config.js": `module.exports = {testRegex: '\\.check\\.js$'}`,
		"vitest.config.ts": `export default defineConfig({test: {include: ['**/*.check.{js,ts}'],
			coverage: {include: ['src/**']}}})`,
		".mocharc.yml": "spec: src/*.check.js",
	} {
		index := indexOf(map[string]string{
			name: text, "src/a.check.js": "it('a', f)", "src/a.js": "test(1)", "src/__tests__/kit.js": "export const a = 1",
		})
		if got := strings.Join(index.Tests(), " "); got != "src/a.check.js" {
			t.Errorf("by %s the tests are %q", name, got)
		}
	}
}

func TestSnapshotsBesideTests(t *testing.T) {
	index := indexOf(map[string]string{"a/b.test.js": "", "a/b.js": "", "a/test_c.py": ""})
	for name, want := range map[string]bool{
		"a/b.test.js.snapshot": true, "a/x.snap": true, "a/x.ambr": true, "a/b.test.js-snapshots/1.png": true,
		"a/test_c/case.yml": true, "a/b.json": false, "a/snapshot.js": false,
	} {
		if index.IsTest(name) != want {
			t.Errorf("IsTest(%s) = %t", name, !want)
		}
	}
}

func TestEditsSource(t *testing.T) {
	const code = "fn a() -> u8 { 1 }\n"
	const tests = "#[cfg(test)]\nuse x::y;\n// Why.\n#[cfg(test)]\nmod t { #[test] fn b() {} }\n"
	files := map[string]string{
		"m.py": "import missing\nopen('rates.csv')", "rates.csv": "", "samples/in.csv": "",
		"pkg/a.py": "", "src/lib.rs": code, "fixtures/sample.py": "", "go.mod": "",
	}
	index := indexOf(files)
	for _, c := range []struct {
		name, text string
		want       bool
	}{
		{"m.py", "x", true}, {"rates.csv", "x", true}, {"missing.py", "x", true}, {"pkg/new.py", "x", true},
		{"src/lib.rs", strings.Replace(code, "1", "2", 1) + tests, true}, {"src/lib.rs", code + tests, false},
		{"samples/in.csv", "x", false}, {"fixtures/sample.py", "x", false}, {"test_m.py", "x", false},
		{"helper.py", "x", false}, {"pkg/repro.py", "x", false}, {"go.mod", "x", false}, {"CHANGES.md", "x", false},
	} {
		edit := candidates.File{Path: c.name, New: &candidates.Blob{Content: []byte(c.text)}}
		if old, ok := files[c.name]; ok {
			edit.Old = &candidates.Blob{Content: []byte(old)}
		}
		if index.EditsSource(edit) != c.want {
			t.Errorf("EditsSource(%s, %q) = %t", c.name, c.text, !c.want)
		}
	}
}
