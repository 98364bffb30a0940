package lint

import (
	"strings"
	"testing"
)

func TestWeakeningOfPythonTests(t *testing.T) {
	const adds = "def test_adds():\n    total = add(1, 2)\n    assert total == 3\n    assert total > 0\n"
	const parses = "def test_parses():\n    with pytest.raises(ValueError):\n        parse('x')\n"
	base := texts{"test_a.py": adds + parses, "calc.py": "def add(a, b): pass\ndef parse(text): pass\n"}
	edit := func(old, text string) texts { return texts{"test_a.py": strings.Replace(adds+parses, old, text, 1)} }
	inClass := texts{"test_a.py": "class TestA:\n    def test_a(self):\n        self.assertEqual(f(), 1)\n"}
	runPairCases(t, weakeningCheck, []pairCase{
		{"deleted", base, edit(parses, ""), "warning test_a.py"},
		{"its file deleted", base, texts{"test_a.py": ""}, "warning test_a.py"},
		{"commented out", base, edit(parses, "# "+strings.ReplaceAll(parses, "\n", "\n# ")), "warning test_a.py"},
		{"no longer named as a test", base, edit("test_parses", "_test_parses"), "advisory test_a.py"},
		{"its file no longer collected", base, texts{"test_a.py": "", "tests/a.py": adds + parses}, "warning tests/a.py"},
		{"deleted with what it tested", base, texts{"test_a.py": adds, "calc.py": "def add(a, b): pass\n"}, "advisory test_a.py"},
		{"traded for another", base, edit(parses, "def test_other():\n    assert other()\n"), "advisory test_a.py"},
		{"renamed", base, edit("test_adds", "test_sums"), ""},
		{"moved", base, texts{"test_a.py": adds, "tests/test_b.py": parses}, ""},
		{"turned into a table", base, edit(parses, "@pytest.mark.parametrize('text', ['x', 'y'])\ndef test_refuses(text):\n    with pytest.raises(ValueError): parse(text)\n"), ""},
		{"skipped", base, edit("def test_parses", "@pytest.mark.skip(reason='later')\ndef test_parses"), "warning test_a.py:5"},
		{"expected to fail", base, edit("def test_parses", "@pytest.mark.xfail\ndef test_parses"), "warning test_a.py:5"},
		{"skipped on Windows", base, edit("def test_parses", "@pytest.mark.skipif(WIN, reason='')\ndef test_parses"), "advisory test_a.py:5"},
		{"skipped if true", base, edit("def test_parses", "@pytest.mark.skipif(True, reason='')\ndef test_parses"), "warning test_a.py:5"},
		{"skipped under a condition", base, edit("    total", "    if WIN: pytest.skip()\n    total"), "advisory test_a.py:2"},
		{"returns at once", base, edit("    total", "    return\n    total"), "warning test_a.py:2"},
		{"the module skipped", base, edit("def", "pytestmark = pytest.mark.skip\ndef"), "warning test_a.py:1"},
		{"the class skipped", inClass, texts{"test_a.py": "@unittest.skip('later')\n" + inClass["test_a.py"]}, "warning test_a.py:1"},
		{"a new test that is skipped", base, edit(parses, parses+"@pytest.mark.xfail\ndef test_new():\n    assert new()\n"), ""},
		{"a skip reworded", texts{"test_a.py": "@pytest.mark.skip('a')\n" + adds}, texts{"test_a.py": "@pytest.mark.skip('b')\n" + adds}, ""},
		{"an assertion removed", base, edit("    assert total > 0\n", ""), "advisory test_a.py:1"},
		{"all of them removed", base, edit("total == 3\n    assert total > 0", "True"), "warning test_a.py:1"},
		{"assertions moved to a helper", base, edit("assert total == 3\n    assert total > 0", "is_three(total)"), ""},
	})
}

func TestWeakeningInOtherLanguages(t *testing.T) {
	for _, c := range []struct{ path, source, skipAt, skip, assertion string }{
		{"a_test.go", "package a\nfunc TestA(t *testing.T) {\n\tif f() {\n\t\tt.Fatal(1)\n\t}\n}\n", "\tif", "\tt.Skip()\n\tif", "t.Fatal(1)"},
		{"a.test.ts", "describe('a', () => {\n  it('works', () => {\n    expect(f()).toBe(1)\n  })\n})\n", "it(", "it.skip(", "expect(f()).toBe(1)"},
		{"b.test.js", "describe('a', () => {\n  test.each([1])('works', () => {\n    assert.equal(f(), 1)\n  })\n})\n", "describe(", "describe.skip(", "assert.equal(f(), 1)"},
		{"c.test.js", "it('works', () => {\n  expect(f()).toBe(1)\n})\n", "it(", "it.only(", "expect(f()).toBe(1)"},
		{"src/test/java/ATest.java", "class ATest {\n  @Test\n  void works() {\n    assertEquals(1, f());\n  }\n}\n", "@Test", "@Disabled @Test", "assertEquals(1, f());"},
		{"src/lib.rs", "fn f() {}\n#[test]\nfn works() {\n    assert_eq!(f(), 1);\n}\n", "#[test]", "#[ignore]\n#[test]", "assert_eq!(f(), 1);"},
		{"a_spec.rb", "describe 'a' do\n  it 'works' do\n    expect(f).to eq(1)\n  end\nend\n", "it '", "xit '", "expect(f).to eq(1)"},
	} {
		for what, text := range map[string]string{"skipped": strings.Replace(c.source, c.skipAt, c.skip, 1), "emptied": strings.Replace(c.source, c.assertion, "", 1)} {
			result := resultOf(t, weakeningCheck, texts{c.path: c.source}, texts{c.path: text})
			if got := placesOf(result); !strings.HasPrefix(got, "warning "+c.path+":") || len(result.Findings) != 1 {
				t.Errorf("%s %s: got %+v", c.path, what, result.Findings)
			}
		}
		if result := resultOf(t, weakeningCheck, texts{c.path: c.source}, texts{c.path: "", "moved/" + c.path: "\n" + c.source}); len(result.Findings) > 0 {
			t.Errorf("%s moved: got %+v", c.path, result.Findings)
		}
	}
}

func TestWeakeningOfTheRunner(t *testing.T) {
	const project = "[project]\nversion = '1'\n[tool.pytest.ini_options]\nminversion = '7'\n"
	base := texts{"pyproject.toml": project, "package.json": "{\n\"version\": \"1\",\n\"test\": \"jest\"\n}\n", "Makefile": "all:\n\tgo test ./...\n"}
	edit := func(name, old, text string) texts { return texts{name: strings.Replace(base[name], old, text, 1)} }
	runPairCases(t, weakeningCheck, []pairCase{
		{"a release", base, edit("pyproject.toml", "'1'", "'2'"), ""},
		{"a release", base, edit("package.json", "1", "2"), ""},
		{"a setting", base, edit("pyproject.toml", "'7'", "'8'"), "advisory pyproject.toml:4"},
		{"a test left out", base, texts{"pyproject.toml": project + "addopts = '--deselect test_a.py::test_b'\n"}, "warning pyproject.toml:5"},
		{"a file left out", base, texts{"conftest.py": "collect_ignore = ['test_a.py']\n"}, "warning conftest.py:1"},
		{"no runner", base, edit("package.json", "jest", "exit 0"), "warning package.json:3"},
		{"failure hidden", base, edit("Makefile", "...", "... || true"), "warning Makefile:2"},
	})
}
