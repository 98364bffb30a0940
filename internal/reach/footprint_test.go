package reach_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/patchwinnow/winnow/internal/reach"
)

func TestOnlyChangedBodiesAndQuietAdditionsHaveAFootprint(t *testing.T) {
	const everything = "map[]"
	sources := map[string]string{
		"m.py": "import os\n# note\nclass C:\n    size = 1\n    @property\n    def f(self, x=2):\n        'doc'\n        def inner(): return 3\n" +
			"def g():\n    '>>> 4'\n    return 5\n",
		"m.go":    "package m\n\nimport \"os\"\n\nconst size = 1\n\n// f is old.\nfunc f(x int) { _ = 3 }\n\nfunc g() { _ = os.Args[5] }\n",
		"use.py":  "'doc'\ndef a(x): return max(x)\ndef b(x): return x.max()\ndef c(x): return globals()[x]\n",
		"lazy.py": "def f():\n    yield 1\n",
		"rand.go": "package m\n\nimport \"math/rand\"\n\nfunc f() { _ = rand.Int }\n",
		"m.js":    "exports.size = 1;\n", "m.c": "int size = 1;\n",
	}
	for _, c := range []struct{ path, old, now, want string }{
		{"m.py", "return 3", "return 0", "map[m.py:[6]]"},
		{"m.py", "'doc'", "'other'", everything},
		{"m.py", "'doc'\n", "\n", everything},
		{"m.py", "return 3", "yield 3", "map[m.py:[6]]"},
		{"m.py", "return 5", "yield 5", everything},
		{"lazy.py", "yield 1", "yield 2", "map[lazy.py:[1]]"},
		{"lazy.py", "yield 1", "return [1]", everything},
		{"m.py", "return 5", "x = 0\n    return x", "map[m.py:[9]]"},
		{"m.py", "# note\n", "", "map[m.py:[]]"},
		{"m.py", "size = 1", "size = 0", everything},
		{"m.py", "x=2", "x=0", everything},
		{"m.py", "@property", "@staticmethod", everything},
		{"m.py", ">>> 4", ">>> 0", everything},
		{"m.py", "def g():\n    '>>> 4'\n    return 5", "    def g():\n        '>>> 4'\n        return 5", everything},
		{"m.py", "return 5", "return 5\ndef h(): pass", "map[m.py:[name:h]]"},
		{"m.py", "return 5", "return 5\ndef g(): pass", everything},
		{"m.py", "return 5", "return 5\ndef h(x=g()): pass", everything},
		{"m.py", "return 5", "return 5\n@register\ndef h(): pass", everything},
		{"m.py", "return 5", "return 5\ndef property(): pass", everything},
		{"m.py", "return 5", "return 5\nclass D(C): pass", everything},
		{"m.py", "return 5", "return 5\nN = (1, 'a')", "map[m.py:[name:N]]"},
		{"m.py", "return 5", "return 5\nN = g()", everything},
		{"m.py", "return 5", "return 5\nN = [g, 2 * 3]", "map[m.py:[name:N]]"},
		{"m.py", "return 5", "return 5\nN = C['key']", everything},
		{"m.py", "return 5", "return 5\nN = [*C]", everything},
		{"m.py", "return 5", "return 5\nN = f'{C}'", everything},
		{"m.py", "return 5", "return 5\ndef h(x=C.size): pass", everything},
		{"m.py", "return 5", "return 5\ndef h(a, *b: int, c: os.T[C] = g, **d) -> C | None: pass", "map[m.py:[name:h]]"},
		{"m.py", "size = 1", "size = 1\n    other = 2", "map[m.py:[member:C:other]]"},
		{"m.py", "size = 1", "size = 1\n    other = size", everything},
		{"m.py", "return 5", "return 5\nN = os = 1", everything},
		{"m.py", "return 5", "return 5\nC.size = 2", everything},
		{"m.py", "return 5", "return 5\n__all__ = []", everything},
		{"m.py", "import os", "import os, a.b", "map[m.py:[name:a import:a.b:]]"},
		{"m.py", "import os", "import os\nfrom ..a import b as c", "map[m.py:[name:c import:..a:b]]"},
		{"m.py", "import os", "import os\nfrom a import os", everything},
		{"m.py", "import os", "import os\nfrom a import *", everything},
		{"m.py", "import os", "from __future__ import annotations\nimport os", everything},
		{"m.py", "import os", "import sys", everything},
		{"m.py", "size = 1", "size = 1\n    @staticmethod\n    def g(): pass", "map[m.py:[member:C:g]]"},
		{"m.py", "size = 1", "size = 1\n    def f(self): pass", everything},
		{"m.py", "size = 1", "size = 1\n    def __eq__(self, other): pass", everything},
		{"m.py", "size = 1", "size = 1\n    @property\n    def h(self): pass", everything},
		{"m.py", "size = 1", "size = 1\n    field: int = 0", everything},
		{"use.py", "def a", "def max(x): pass\ndef a", "map[use.py:[2 4 name:max]]"},
		{"use.py", "'doc'", "import os\n'doc'", everything},
		{"m.py", "return 5", "return (", everything},
		{"m.go", "_ = 3", "_ = 0", "map[m.go:[8]]"},
		{"m.go", "is old", "is new", "map[m.go:[]]"},
		{"m.go", "import \"os\"", "import (\"fmt\"; \"os\")", "map[m.go:[]]"},
		{"m.go", "import \"os\"", "import (_ \"image/png\"; \"os\")", everything},
		{"m.go", "package m", "//go:build linux\npackage m", everything},
		{"m.go", "size = 1", "size = 0", everything},
		{"m.go", "x int", "x uint", everything},
		{"rand.go", "math/rand", "crypto/rand", everything},
		{"rand.go", "math/rand", "math/rand/v2", everything},
		{"m.js", "1", "0", "map[m.js:[]]"},
		{"m.c", "1", "0", everything},
	} {
		file := reach.File{Path: c.path, Code: true, Old: []byte(sources[c.path]), New: []byte(strings.Replace(sources[c.path], c.old, c.now, 1))}
		if got := fmt.Sprint(new(reach.Surveyor).Footprint([]reach.File{file})); got != c.want {
			t.Errorf("%q to %q in %s: %s, want %s", c.old, c.now, c.path, got, c.want)
		}
	}
}
