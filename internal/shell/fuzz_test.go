package shell

import (
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"unicode/utf8"
)

// FuzzScripts reads a text as a command, and as each file that a command can lead to.
func FuzzScripts(f *testing.F) {
	for _, seed := range []string{
		`A=1 env -u X B='2 3' timeout -k 1 5 nice -n 3 uv run --with p pytest -q MARK`,
		`cd "$(dirname "$0")/a" && bash -eo pipefail -c "export A=$B; x \"MARK\" | y <z"`,
		"cat <<END\n`x MARK`\nEND\nfor f in *.sh; do . $f; done",
		"include ci.mk\nPY ?= python3\ntest: a.sh\n\t@$(PY) $< && $(MAKE) -C sub qa X=$(PY)\n",
		"[testenv]\ncommands =\n    {envpython} {toxinidir}/d.py {posargs:a}\n",
		`{"scripts": {"test": "run-s qa:* && npm -w a run b", "qa:a": "sh run.sh"}}`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		file := &fstest.MapFile{Data: []byte(text)}
		tree := fstest.MapFS{"Makefile": file, "justfile": file, "tox.ini": file, "package.json": file, "run.sh": file}
		Follow("make; just test; tox; npm test; sh run.sh", tree, "/repo", func(*Script) bool { return true })
		QuoteAt(text, "MARK", []string{"a b"})

		if out, err := Rewrite(text, func(Call) []Splice { return nil }); err == nil && out != text {
			t.Errorf("no edit made it %q", out)
		}
		if out := RewriteVariable(text, "A", strings.Clone); out != text {
			t.Errorf("the same value made it %q", out)
		}
		_, _ = Rewrite(text, func(c Call) []Splice { return []Splice{{From: 1, To: len(c.Args), Words: []string{"it's"}}} })

		// The parser refuses what is not UTF-8, and drops NUL and the CR of a CRLF.
		if utf8.ValidString(text) && !strings.ContainsAny(text, "\x00\r") {
			if calls, err := Calls("x " + Quote(text) + " y"); err != nil || len(calls) != 1 || !slices.Equal(calls[0].Args, []string{"x", text, "y"}) {
				t.Errorf("quoted, it is read as %+v, %v", calls, err)
			}
		}
	})
}
