package navigate_test

import (
	"strings"
	"testing"

	"github.com/patchwinnow/winnow/internal/dev/testkit"
	"github.com/patchwinnow/winnow/navigate"
)

func TestSkeletonShowsWhatTheTopLevelDoes(t *testing.T) {
	files := map[string][2]string{
		"a.test.ts":  {"describe('a', () => {\n  const App = () => 1\n  it('b', () => App())\n})\n", "describe('a', () => {\n  ...\n})\n"},
		"exports.ts": {"const a = 1\n// why\nexport {\n  a as b,\n}\nexport default a\n", "const a = 1\nexport {\n  ...\n}\nexport default a\n"},
		"wrapped.js": {"(function () {\n  function start() {\n    go()\n  }\n})()\n", "(function () {\n  function start() {\n      ...\n  }\n})()\n"},
		"run.py":     {"def main():\n    pass\nif __name__ == '__main__':\n    main()\n    main()\n", "def main():\n    ...\nif __name__ == '__main__':\n    ...\n"},
		"a.go":       {"// Package a is.\npackage a\n\nconst (\n\tA = iota\n\tB\n)\n", "package a\nconst (\n\tA = iota\n\tB\n)\n"},
		"a.h":        {"typedef struct {\n  int x;\n  int y;\n} Point;\n", "typedef struct {\n  int x;\n  int y;\n} Point;\n"},
		"mac.py":     {"import os\rdef a():\r    # why\r    return 1\rdef b():\r    return 2\r", "import os\ndef a():\n    ...\ndef b():\n    ...\n"},
	}
	repo, dir := open(t, "-- README --\n")
	for name, texts := range files {
		testkit.WriteFiles(t, dir, map[string]string{name: texts[0]})
		if got := must(repo.Skeleton(t.Context(), navigate.SkeletonRequest{Paths: []string{name}}))(t).Files[0].Source; got != texts[1] {
			t.Errorf("%s:\n%swant:\n%s", name, got, texts[1])
		}
	}
	if got := must(repo.Capabilities(t.Context()))(t).Config; strings.Contains(string(got), "null") {
		t.Errorf("the settings have a null: %s", got)
	}
}
