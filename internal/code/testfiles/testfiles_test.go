package testfiles_test

import (
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/patchwinnow/winnow/internal/code/testfiles"
)

func indexOf(files map[string]string) *testfiles.Index {
	tree := fstest.MapFS{}
	for name, content := range files {
		tree[name] = &fstest.MapFile{Data: []byte(content)}
	}
	return testfiles.New(tree)
}

func TestAFoldersNameAloneDecidesNothing(t *testing.T) {
	index := indexOf(map[string]string{
		"django/test/client.py": "", "tests/basic/tests.py": "from django.test import client",
		"sympy/testing/runtests.py": "", "sympy/testing/tests/test_runtests.py": "",
		"testing/acceptance_test.py": "", "testing/python/collect.py": "",
		"lib/__init__.py": "from .tests import (\n  shared,\n)\nimport helpers\nimport testing", "lib/tests/shared.py": "from . import deeper",
		"lib/tests/deeper.py": "", "lib/tests/helpers.py": "", "lib/tests/test_x.py": "from lib.tests import helpers",
		"jinja/defaults.py": "from .tests import TESTS", "jinja/tests.py": "",
		"package.json": "", "web/app.ts": `import {x} from "./tests/kit.js"`, "web/tests/kit.ts": "", "web/tests/other.ts": "",
		"cmd/main.go": "import (\n\t\"testing\"\n\t\"example.test/m/pkg/tests\"\n)", "pkg/tests/fake.go": "",
	})
	for want, names := range map[bool]string{
		true: `tests/basic/tests.py tests/data/golden.json testing/python/collect.py lib/tests/helpers.py web/tests/other.ts test_new.py
			a/b_test.go pkg/testdata/in.txt x.test.tsx x.spec.js a/__tests__/b.js test/unit.js src/test/java/A.java crate/tests/it.rs t/a.t test/expected.txt`,
		false: `django/test/client.py sympy/testing/runtests.py src/_pytest/unittest.py lib/tests/shared.py lib/tests/deeper.py jinja/tests.py
			web/tests/kit.ts pkg/tests/fake.go src/test/runner.js latest.py contest/a.py src/main/java/Test.java`,
	} {
		for name := range strings.FieldsSeq(names) {
			if index.IsTest(name) != want {
				t.Errorf("IsTest(%s) = %t", name, !want)
			}
		}
	}
}

func TestAnExampleThatTheTestsLinkToSupportsThem(t *testing.T) {
	link := func(target string) *fstest.MapFile {
		return &fstest.MapFile{Data: []byte(target), Mode: fs.ModeSymlink}
	}
	index := testfiles.New(fstest.MapFS{
		"tests/test_a.py": {}, "tests/coerce.py": link("../docs/coerce.py"), "tests/lib.py": link("../lib.py"),
		"lib.py": {}, "docs/coerce.py": {}, "docs/conf.py": {}, "conf.py": link("docs/conf.py"),
	})
	for name, want := range map[string]bool{"docs/coerce.py": true, "lib.py": false, "docs/conf.py": false} {
		if index.IsTest(name) != want {
			t.Errorf("IsTest(%s) = %t", name, !want)
		}
	}
}

func TestRelated(t *testing.T) {
	index := indexOf(map[string]string{
		"p/core/tests/test_util.py": "", "p/geo/tests/test_util.py": "", "p/core/tests/test_arit.py": "Mul Mul", "p/core/tests/test_sym.py": "",
		"testing/test_assertrewrite.py": "", "testing/test_assertion.py": "", "testing/example/src/test_foo.py": "",
		"g/a_test.go": "", "g/b_test.go": "", "h/a_test.go": "", "src/test/java/x/ShopTest.java": "", "ui/cart.test.ts": "",
	})
	for source, want := range map[string]string{
		"p/geo/util.py": "p/geo/tests/test_util.py", "p/core/mul.py": "p/core/tests/test_arit.py", "g/c.go": "g/a_test.go g/b_test.go",
		"lib/assertion/rewrite.py":  "testing/test_assertion.py testing/test_assertrewrite.py",
		"src/main/java/x/Shop.java": "src/test/java/x/ShopTest.java", "ui/cart/index.ts": "ui/cart.test.ts", "nothing/alike.py": "",
	} {
		if got := strings.Join(index.Related([]string{source}), " "); got != want {
			t.Errorf("Related(%s) = %q, want %q", source, got, want)
		}
	}
}
