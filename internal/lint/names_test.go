package lint

import (
	"maps"
	"strings"
	"testing"
)

func with(base texts, more texts) texts {
	joined := maps.Clone(base)
	maps.Copy(joined, more)
	return joined
}

var pythonApp = texts{
	"pyproject.toml":  "[project]\nname = 'app'\ndescription = 'like flask'\ndependencies = ['PyYAML>=6', 'Pillow']\n[dependency-groups]\ndev = ['pytest-mock']\n",
	"app/__init__.py": "from .util import clean\n",
	"app/util.py":     "def clean(text, strict=False, *, log=None):\n    return text\n\nclass Box:\n    def __init__(self, size):\n        self.size = size\n    def put(self, item):\n        pass\n",
	"app/main.py":     "from . import util\nfrom app import clean\n\ndef run(box):\n    box.put(1)\n    return clean(util.Box(2))\n",
}

var goApp = texts{
	"go.mod":       "module example.org/app\n\nrequire golang.org/x/sync v0.1.0\n",
	"util/util.go": "package util\n\ntype Box struct{}\n\nfunc (Box) Put(item int) {}\n\nfunc Clean(text string, more ...int) string { return text }\n\nfunc Two() (string, int) { return \"\", 0 }\n\nfunc Pair(a string, b int) {}\n",
	"run/run.go":   "package run\n\nimport \"example.org/app/util\"\n\nfunc Run(b util.Box) { b.Put(1); util.Clean(\"\") }\n",
}

var scriptApp = texts{
	"package.json": `{"name": "app", "dependencies": {"zod": "3"}, "devDependencies": {"@types/estree": "1"}}`,
	"src/util.ts":  "export interface Shape {}\nexport function clean(text: string, strict?: boolean) { return text }\n",
	"src/main.ts":  "import { clean } from './util'\nexport type Mode = 1\nexport const run = () => clean('')\n",
}

func inPython(code string) texts { return texts{"app/new.py": code + "\n"} }
func inScript(code string) texts { return texts{"src/new.ts": code + "\n"} }
func inGo(imports, body string) texts {
	return texts{"run/new.go": "package run\nimport (" + imports + ")\nfunc f() { " + body + " }\n"}
}

func edited(base texts, name, old, replacement string) texts {
	return texts{name: strings.Replace(base[name], old, replacement, 1)}
}

func TestUndeclaredImports(t *testing.T) {
	runPairCases(t, importsCheck, []pairCase{
		{"declared", pythonApp, inPython("import os.path, yaml, pytest_mock\nfrom PIL import Image\nfrom .util import Box"), ""},
		{"named only in prose", pythonApp, inPython("import flask"), "warning app/new.py:1"},
		{"used elsewhere", with(pythonApp, texts{"x.py": "from flask.json import dumps\n"}), inPython("import flask"), ""},
		{"declared by the change", pythonApp, with(inPython("import flask"), texts{"requirements-dev.txt": "\uFEFFFlask[async]==3\r\n"}), ""},
		{"optional", pythonApp, inPython("try:\n    import flask\nexcept ImportError:\n    pass"), ""},
		{"optional in other words", pythonApp, inPython("with suppress(ImportError):\n    import flask, app.fast\nif WINDOWS:\n    import wmi\nimportorskip('numpy')\nimport numpy"), ""},
		{"our own, under a condition", pythonApp, inPython("if a:\n    import app.mian\ntry:\n    import app.utl\nexcept ValueError:\n    pass\ntry:\n    import app.fast\nexcept:\n    pass"), "warning app/new.py:2, warning app/new.py:4"},
		{"not committed", with(pythonApp, texts{".gitignore": "local.py\n"}), inPython("from .local import x"), ""},
		{"in a folder for the path", with(pythonApp, texts{"libs/acme/one/__init__.py": "\n", "tools/helper.py": "\n"}), inPython("import acme.one, helper\nimport util"), "warning app/new.py:2"},
		{"in an included file", with(pythonApp, texts{"requirements.txt": "-r deps/a.txt\n", "deps/a.txt": "-r ../requirements.txt\nflask\n"}), inPython("import flask"), ""},
		{"our own, misspelt", pythonApp, inPython("from .utl import Box\nimport app.mian"), "warning app/new.py:1, warning app/new.py:2"},
		{"the library's, misspelt", pythonApp, inPython("import os.pth\nimport collections.abc"), "warning app/new.py:1"},
		{"a dependency's, misspelt", with(pythonApp, texts{"x.py": "import yaml.loader\n"}), inPython("import yaml.laoder\nimport yaml.loaders"), "warning app/new.py:1"},
		{"no manifest", nil, inPython("import flask"), "not_checked app/new.py"},
		{"Go", goApp, inGo(`"fmt"; "golang.org/x/sync/errgroup"; "example.org/app/util"`, ""), ""},
		{"Go, not required", goApp, inGo(`"golang.org/x/text"`, ""), "warning run/new.go:2"},
		{"Go, misspelt", goApp, inGo("\"strigns\"\n\"example.org/app/utl\"", ""), "warning run/new.go:2, warning run/new.go:3"},
		{"TypeScript", scriptApp, inScript("import 'zod/v4'; import 'node:fs'; import 'path'; import type { N } from 'estree'; import './util.js'"), ""},
		{"Node's, misspelt", scriptApp, inScript("import 'node:sqlite'\nimport 'node:cyrpto'"), "warning src/new.ts:2"},
		{"TypeScript, misspelt", scriptApp, inScript("import 'zdo'\nimport { clean } from './utl'"), "warning src/new.ts:1, warning src/new.ts:2"},
	})
}

func TestDanglingReferences(t *testing.T) {
	runPairCases(t, referencesCheck, []pairCase{
		{"all known", pythonApp, inPython("from app import *\ndef f(g):\n    return g(clean(len))"), ""},
		{"invented", pythonApp, inPython("def f():\n    return tidy(1) + tidy(2)"), "warning app/new.py:2"},
		{"not imported", pythonApp, inPython("clean(1)"), "warning app/new.py:1"},
		{"imported from the wrong place", pythonApp, inPython("from .util import tidy\ntidy()"), "warning app/new.py:1"},
		{"a module's", pythonApp, inPython("from . import util\nutil.tidy()"), "warning app/new.py:2"},
		{"a method", pythonApp, inPython("from .util import Box\nclass B(Box):\n    def f(self):\n        self.put(self.tidy())"), "warning app/new.py:4"},
		{"a subclass's method", pythonApp, inPython("class Mixin:\n    def f(self):\n        self.put(1)"), ""},
		{"an outside base's method", pythonApp, inPython("class D(dict):\n    def f(self):\n        self.tidy()"), ""},
		{"its import removed", pythonApp, edited(pythonApp, "app/main.py", "from app import clean\n", ""), "warning app/main.py:5"},
		{"its variable removed", texts{"a.py": "def f():\n    x = 1\n    return x\n"}, texts{"a.py": "def f():\n    return x\n"}, "warning a.py:2"},
		{"broken before", texts{"a.py": "def f():\n    tidy()\n"}, texts{"a.py": "def f():\n    tidy(1)\n"}, ""},
		{"guarded", nil, inPython("try:\n    unicode\nexcept NameError:\n    pass\nlong  # noqa: F821"), ""},
		{"guarded against another error", nil, inPython("def f(a):\n    'Raises NameError if bad.'\n    try:\n        tidy(a.b)\n    except AttributeError:\n        pass"), "warning app/new.py:4"},
		{"imported under a condition", pythonApp, inPython("if __name__:\n    from .util import tidy"), "warning app/new.py:2"},
		{"not committed", with(pythonApp, texts{".gitignore": "local.py\n"}), inPython("from . import local"), ""},
		{"an enum's", nil, inPython("from enum import Enum\nclass C(Enum):\n    RED = 1\nC.RED.value, C.__members__\nC.BLUE"), "warning app/new.py:5"},
		{"a mixin's", nil, inPython("class AMixin:\n    def f(self): self.tidy()\nclass B:\n    def f(self): super().setup()"), ""},
		{"from an heir's other base", nil, inPython("from unittest import TestCase\nclass A:\n    def f(self): self.assertIn()\nclass B(A, TestCase): pass"), ""},
		{"a typed property's setter", nil, inPython("class A:\n    @property\n    def x(self) -> 'A': pass\n    @x.setter\n    def x(self, v): pass"), ""},
		{"from a module that replaces itself", texts{"a.py": "import sys, os\nsys.modules[__name__] = os\n"}, inPython("from a import sep"), ""},
		{"listed in __all__", pythonApp, texts{"app/__init__.py": "from .util import clean\n__all__ = ['clean', 'main',\n'tidy']\n"}, "warning app/__init__.py:3"},
		{"in a file with CR line ends", nil, texts{"a.py": "import os\r\rtidy(os)\r"}, "warning a.py:3"},
		{"beside a look at the modules", nil, inPython("import sys\ndef __getattr__(name): return sys.modules.get(name), globals()[name]\ntidy()  # type: ignore[misc]"), "warning app/new.py:3"},
		{"made at run time", nil, inPython("globals()['tidy'] = 1\ntidy()"), "not_checked app/new.py"},
		{"from a module that makes names", texts{"a.py": "def __getattr__(name): pass\n"}, inPython("from a import tidy"), ""},
		{"for another version", nil, inPython("import sys\nif sys.version_info < (3,):\n    text = unicode\nlong"), "warning app/new.py:4"},
		{"a new syntax error", nil, inPython("tidy(1"), "not_checked app/new.py"},
		{"Go", goApp, inGo(`"example.org/app/util"`, "Run(util.Box{})\ntidy()\nutil.Tidy()\nutil.Box{}.Take()"), "warning run/new.go:4, warning run/new.go:5, warning run/new.go:6"},
		{"TypeScript", scriptApp, inScript("import { tidy } from './util'\nconsole.log(fetch, invented())"), "warning src/new.ts:1, warning src/new.ts:2"},
		{"Java", nil, texts{"A.java": "class A { void f() { tidy(); } }\n"}, "not_checked A.java"},
	})
	f := resultOf(t, referencesCheck, pythonApp, inPython("from . import util\nutil.claen()")).Findings[0]
	if f.Message != "app/util has no claen; did you mean clean?" {
		t.Errorf("got %q", f.Message)
	}
}

func TestDanglingCallers(t *testing.T) {
	renamed := edited(pythonApp, "app/util.py", "def clean", "def tidy")
	const getattr = "def __getattr__(name): raise AttributeError(name)\n"
	lazy := texts{"a.py": "def tidy(): pass\n" + getattr, "b.py": "from a import tidy\n"}
	barrel := with(scriptApp, texts{"src/index.ts": "export * from './util'\nexport * from './main'\n", "use.ts": "import { clean, run } from './src'\n"})
	runPairCases(t, callersCheck, []pairCase{
		{"from a module with __getattr__", lazy, texts{"a.py": getattr}, "warning b.py:1"},
		{"left to __getattr__", lazy, texts{"a.py": "OLD = ['tidy']\n" + getattr}, ""},
		{"a star no longer passes it on", barrel, edited(barrel, "src/index.ts", "export * from './util'\n", ""), "warning use.ts:1"},
		{"renamed", pythonApp, renamed, "warning app/__init__.py:1"},
		{"renamed, with an alias", pythonApp, texts{"app/util.py": renamed["app/util.py"] + "clean = tidy\n"}, ""},
		{"moved and passed on", pythonApp, texts{"app/util.py": "from .text import clean, Box\n", "app/text.py": pythonApp["app/util.py"]}, ""},
		{"no longer passed on", pythonApp, texts{"app/__init__.py": "\n"}, "warning app/main.py:2"},
		{"a module taken from its package", texts{"p/__init__.py": "\n", "p/m.py": "x = 1\n", "b.py": "from p import m\n"}, texts{"p/m.py": ""}, "warning b.py:1"},
		{"its file deleted", pythonApp, texts{"app/util.py": ""}, "warning app/__init__.py:1, advisory app/main.py:5"},
		{"a method, on a receiver of no known type", pythonApp, edited(pythonApp, "app/util.py", "def put", "def add"), "advisory app/main.py:5"},
		{"Go", goApp, edited(goApp, "util/util.go", "Put", "Add"), "warning run/run.go:5"},
		{"Go, moved in its package", goApp, texts{"util/util.go": "", "util/box.go": goApp["util/util.go"]}, ""},
		{"TypeScript, no longer exported", scriptApp, edited(scriptApp, "src/util.ts", "export function", "function"), "warning src/main.ts:1"},
	})
}

func TestAModuleThatIsTakenFromItsPackage(t *testing.T) {
	const own = "from . import m\n"
	base := texts{"p/__init__.py": own, "p/m.py": "x = 1\n", "p/a.py": own, "b.py": "from p import m\n"}
	gone := texts{"p/m.py": ""}
	if found := resultOf(t, callersCheck, base, gone).Findings; len(found) != 1 || found[0].Evidence != "b.py:1, p/__init__.py:1, p/a.py:1" {
		t.Errorf("got %+v", found)
	}
	base["p/__init__.py"] = "\n"
	runPairCases(t, callersCheck, []pairCase{
		{"renamed", base, with(gone, texts{"p/n.py": "x = 1\n"}), "warning b.py:1"},
		{"now a package", base, with(gone, texts{"p/m/__init__.py": "x = 1\n"}), ""},
		{"now an alias", base, with(gone, texts{"p/n.py": "x = 1\n", "p/__init__.py": "from . import n as m\n"}), ""},
		{"now built", base, with(gone, texts{".gitignore": "m.py\n"}), ""},
	})
	base["p/__init__.py"] = own
	kept := with(gone, texts{"p/__init__.py": own + "y = 1\n"})
	runPairCases(t, referencesCheck, []pairCase{{"kept in an edited package", base, kept, "warning p/__init__.py:1"}})
	runPairCases(t, importsCheck, []pairCase{{"said once", base, kept, ""}})
}

func TestArity(t *testing.T) {
	const prelude = "from .util import *\n"
	for call, fits := range map[string]bool{
		"clean(1)": true, "clean(1, 2, log=3)": true, "clean(*a)": true, "clean(strict=1, text=2)": true, "Box(size=1).put(2)": true, "Box.put(Box(1), 2)": true,
		"clean()": false, "clean(1, 2, 3)": false, "clean(1, text=1)": false, "clean(1, loud=1)": false, "Box()": false, "Box(1).put()": false,
	} {
		if got := resultOf(t, arityCheck, pythonApp, inPython(prelude+call)).Findings; fits != (len(got) == 0) {
			t.Errorf("%s: got %+v", call, got)
		}
	}
	runPairCases(t, arityCheck, []pairCase{
		{"decorated", nil, inPython("@wrap\ndef f(): pass\nf(1)"), ""},
		{"cached", nil, inPython("@functools.lru_cache(1)\ndef f(): pass\nf(1)"), "warning app/new.py:3"},
		{"no constructor", nil, inPython("class A: pass\nclass E(Exception): pass\nA(), E(1)\nA(1)"), "warning app/new.py:4"},
		{"replaced", nil, inPython("class A:\n    def f(self): pass\n    def g(self): pass\nclass B(A):\n    def f(self, x): pass\ndef h(a: A):\n    a.g = print\n    a.f(1), a.g(1)\nA().f(1)"), "warning app/new.py:9"},
		{"a new keyword after an optional one", pythonApp, edited(pythonApp, "app/util.py", "self, size", "self, size, a=1, *, b"), "warning app/main.py:6"},
		{"heirs and aliases", with(pythonApp, texts{"app/main.py": "from .util import Box as B\nclass C(B): pass\nC(1)\n"}), edited(pythonApp, "app/util.py", "self, size", "self"), "warning app/main.py:3"},
		{"a new field", texts{"a.py": "@dataclass\nclass A:\n    x: int\n", "b.py": "import a\na.A(1)\n"}, texts{"a.py": "@dataclass\nclass A:\n    x: int\n    y: int\n"}, "warning b.py:2"},
		{"a test of the error", pythonApp, inPython(prelude + "def test():\n    with raises(TypeError):\n        clean()"), ""},
		{"a new parameter", pythonApp, edited(pythonApp, "app/util.py", "self, size", "self, size, colour"), "warning app/main.py:6"},
		{"a new optional parameter", pythonApp, edited(pythonApp, "app/util.py", "self, size", "self, size, colour=0"), ""},
		{"Go", goApp, inGo(`"example.org/app/util"`, "util.Clean(\"\", 1, 2); util.Pair(util.Two()); util.Box.Put(util.Box{}, 1)\nutil.Clean()"), "warning run/new.go:4"},
		{"Go's callers", goApp, edited(goApp, "util/util.go", "item int", ""), "warning run/run.go:5"},
		{"TypeScript", scriptApp, inScript("import { clean } from './util'\nclean('', true)\nclean()"), "warning src/new.ts:3"},
		{"TypeScript's declared types", nil, inScript("export const f: F = () => {}\nconst o: O = { m(a) {} }\nclass A { h: F = (a) => {} }\nf(1), o.m(), new A().h()\nconst g = (a: 1) => {}\ng()"), "warning src/new.ts:6"},
		{"JavaScript", nil, texts{"a.js": "function f(a) {}\nfunction g() { return arguments }\nf(); g(1)\nf(1, 2)\n"}, "advisory a.js:4"},
	})
}

func TestArityOfDataclasses(t *testing.T) {
	const classes = `@dataclass
class A:
    a: int
    n: ClassVar[int]
    b: int = field(repr=False)
    c: list = field(default_factory=list)
    d: int = field(init=False)
    _: KW_ONLY
    e: int = 0
@dataclass(kw_only=True)
class B(A):
    f: int
@dataclass(init=False)
class C:
    a: int
`
	for call, fits := range map[string]bool{
		"A(1, 2)": true, "A(1, 2, [], e=3)": true, "B(1, b=2, f=3)": true, "C()": true,
		"A(1)": false, "A(1, 2, 3, 4)": false, "A(1, 2, d=1)": false, "A(1, 2, n=1)": false, "B(1, 2)": false, "B(f=1)": false,
	} {
		if got := resultOf(t, arityCheck, nil, inPython(classes+call)).Findings; fits != (len(got) == 0) {
			t.Errorf("%s: got %+v", call, got)
		}
	}
}

func TestShadowing(t *testing.T) {
	runPairCases(t, shadowingCheck, []pairCase{
		{"a second copy", pythonApp, texts{"app/util.py": pythonApp["app/util.py"] + "def clean(): pass\n"}, "warning app/util.py:9"},
		{"a second method", pythonApp, texts{"app/util.py": pythonApp["app/util.py"] + "    def put(self): pass\n"}, "warning app/util.py:9"},
		{"over an import", nil, inPython("from os import sep\ndef sep(): pass"), "warning app/new.py:2"},
		{"extends an import", nil, inPython("from a import B\nclass B(B): pass"), ""},
		{"overloads and branches", nil, inPython("@overload\ndef f(): ...\ndef f(): pass\nif a:\n    def g(): pass\nelse:\n    def g(): pass"), ""},
		{"there before", texts{"a.py": "def f(): pass\ndef f(): pass\n"}, texts{"a.py": "def f(): pass\n\ndef f(): return 1\n"}, ""},
		{"Go, in another file", goApp, texts{"run/b.go": "package run\nfunc Run() {}\nfunc init() {}\nfunc init() {}\n"}, "warning run/b.go:2"},
		{"a second property", nil, inPython("class A:\n    @property\n    def x(s): pass\n    @x.setter\n    def x(s, v): pass\n    @property\n    def y(s): pass\n    @property\n    def y(s): pass"), "warning app/new.py:9"},
		{"Go's other declarations", goApp, texts{"util/b.go": "package util\ntype Box int\nconst c = 1\nvar c, _, _ = 1, 2, 3\n"}, "warning util/b.go:2, warning util/b.go:4"},
		{"TypeScript's constants and imports", nil, inScript("import { a, b } from 'x'\nimport { a } from 'x'\nconst b = 1\nconst c = 1\ntype c = 1\nexport const c = 2\nexport { d } from 'x'\nconst d = 1\n{ const d = 2 }"), "warning src/new.ts:2, warning src/new.ts:3, warning src/new.ts:6"},
		{"Go, for another system", goApp, texts{"run/b_linux.go": "package run\nfunc g() {}\n", "run/b_darwin.go": "package run\nfunc g() {}\n"}, ""},
		{"imported in two callbacks", nil, inScript("it('a', async () => { const { x } = await import('./a') })\nit('b', async () => { const { x } = await import('./a') })"), ""},
		{"in two callbacks", nil, inScript("it('a', () => { function App() {} })\nit('b', () => { function App() {} })"), ""},
		{"TypeScript", nil, inScript("function f(a: 1): 1\nfunction f(a) {}\nclass A { static m() {}\n m() {}\n m() {} }"), "warning src/new.ts:5"},
	})
}

func TestNearDuplicates(t *testing.T) {
	base := texts{"a.py": "def mean(xs):\n    total = sum(xs)\n    return total / len(xs)\n"}
	runPairCases(t, duplicatesCheck, []pairCase{
		{"copied", base, texts{"b.py": "def avg(xs):\n  total = sum(xs)  # all\n  return total/len(xs)\n"}, "advisory b.py:1"},
		{"moved", base, texts{"a.py": "import os\n", "b.py": "import sys\n" + base["a.py"]}, ""},
		{"another body", base, texts{"b.py": strings.Replace(base["a.py"], "/", "//", 1)}, ""},
	})
}

func TestCycleDelta(t *testing.T) {
	ring := texts{"a.py": "import b\n", "b.py": "import c\n", "c.py": "x = 1\n"}
	tangled := with(ring, texts{"c.py": "import d\n", "d.py": "import a\n"})
	runPairCases(t, cycleCheck, []pairCase{
		{"closed", ring, texts{"c.py": "import a\n"}, "warning c.py:1"},
		{"said once", nil, texts{"a.py": "import b\n", "b.py": "import a\n"}, "warning a.py:1"},
		{"deferred", ring, texts{"c.py": "def f():\n    import a\nif TYPE_CHECKING:\n    import b\n"}, ""},
		{"another way round", tangled, texts{"a.py": "import b, c\n"}, ""},
		{"Go", goApp, texts{"util/more.go": "package util\nimport _ \"example.org/app/run\"\n"}, "warning util/more.go:2"},
		{"Go's outside tests", goApp, texts{"util/a_test.go": "package util_test\nimport _ \"example.org/app/run\"\n"}, ""},
		{"TypeScript", scriptApp, texts{"src/util.ts": "import { run } from './main'\n" + scriptApp["src/util.ts"]}, "warning src/util.ts:1"},
		{"a class that is used as a type", texts{"a.ts": "import './b'\nexport class A {}\n", "b.ts": "\n"}, texts{"b.ts": "import { A } from './a'\nlet a: A\n"}, ""},
		{"TypeScript's types", scriptApp, texts{"src/util.ts": "import { Mode } from './main'\n" + scriptApp["src/util.ts"]}, ""},
	})
	if got := resultOf(t, cycleCheck, ring, texts{"c.py": "import a\n"}).Findings[0].Evidence; got != "c.py -> a.py -> b.py -> c.py" {
		t.Errorf("got %s", got)
	}
}
