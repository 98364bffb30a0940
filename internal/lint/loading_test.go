package lint

import (
	"testing"

	"github.com/patchwinnow/winnow/internal/code/changes"
)

func TestAPythonCycleBlocksIfEveryWayInFails(t *testing.T) {
	const future, closed = "from __future__ import annotations\n", "from p.b import B\nT = int\n"
	for _, c := range []struct {
		name, init, a, b string
		fails            bool
	}{
		{"an annotation", "", closed, "from p import a\nclass B:\n    def f(x: a.T): pass", true},
		{"a lazy annotation", "", closed, future + "from p import a\nclass B:\n    def f(x: a.T): pass", false},
		{"a default", "", closed, future + "import p.a\ndef B(x=p.a.T): pass", true},
		{"a base", "", closed, "from . import a\nclass B(a.T): pass", true},
		{"a body", "", closed, "from . import a\ndef B(): a.T", false},
		{"a lambda", "", closed, "from . import a\nB = lambda: a.T", false},
		{"a branch", "", closed, "from . import a\nB = 1\nif __name__ == '__main__':\n    a.T", false},
		{"declared in time", "", "T = int\nfrom p.b import B", "from . import a\nB = a.T", false},
		{"the package's order fails", "from . import b", closed, "from . import a\nB = 1", true},
		{"the package's order works", "from . import a", closed, "from . import a\nB = 1", false},
		{"a branch may set the order", "if X:\n    from . import a\nfrom . import b", closed, "from . import a\nB = 1", false},
		{"optional", "", "try:\n    from p.b import B\nexcept ImportError:\n    pass\nT = int", "from . import a\nB = a.T", false},
	} {
		base := texts{"pyproject.toml": "requires-python = '>=3.10'\n", "p/__init__.py": c.init + "\n", "p/a.py": "T = int\n", "p/b.py": c.b + "\n"}
		linter := &Linter{Base: changes.InMemory(treeOf(base)), Checks: []Check{cycleCheck}, CI: true}
		found := linter.Run(t.Context(), editOf(base, texts{"p/a.py": c.a + "\n"})).Findings
		if len(found) != 1 || (found[0].Severity == "warning") != c.fails {
			t.Errorf("%s: got %+v", c.name, found)
		}
	}
}

func TestANameForTypeCheckersAlone(t *testing.T) {
	const guard, use = "import typing\nif typing.TYPE_CHECKING:\n    from lib import T\n", "def f(x: list[T]): pass"
	old, latest := texts{"pyproject.toml": "requires-python = '>=3.10'\n"}, texts{"pyproject.toml": "requires-python = '>=3.14'\n"}
	runPairCases(t, referencesCheck, []pairCase{
		{"unquoted", old, inPython(guard + use), "warning app/new.py:4"},
		{"quoted", old, inPython(guard + "def f(x: 'T'):\n    y: T = x"), ""},
		{"postponed", old, inPython("from __future__ import annotations\n" + guard + use), ""},
		{"lazy since 3.14", latest, inPython(guard + use), ""},
		{"no word on the version", nil, inPython(guard + use), ""},
		{"a base, in any version", latest, inPython(guard + "class A(T): pass"), "warning app/new.py:4"},
		{"with a stand-in", old, inPython(guard + "else:\n    T = object\n" + use), ""},
		{"a bound and an alias", old, inPython(guard + "def f[U: T](): pass\ntype V = T"), ""},
		{"a stub", old, texts{"a.pyi": guard + use}, ""},
		{"there before", with(old, inPython(guard+use)), inPython(guard + "\n" + use), ""},
	})
}
