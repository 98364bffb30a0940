package runner

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/patchwinnow/winnow/internal/shell"
)

func TestParseSpec(t *testing.T) {
	for _, flag := range []string{"auto", "none", "tap", "go-json", "junit:build/**/*.xml"} {
		if spec, err := ParseSpec(flag); err != nil || spec.String() != flag {
			t.Errorf("%s: got %v, %v", flag, spec, err)
		}
	}
	for _, flag := range []string{"xml", "junit", "junit:", "junit:/abs.xml", "junit:../up.xml", "junit:[", "tap:x"} {
		if _, err := ParseSpec(flag); err == nil || !strings.Contains(err.Error(), flag) {
			t.Errorf("%s: got %v", flag, err)
		}
	}
}

func TestSurvey(t *testing.T) {
	tree := fstest.MapFS{}
	for name, text := range map[string]string{
		"web/package.json":      "\uFEFF" + `{"scripts": {"test": "npm run unit", "unit": "cross-env A=1 jest", "loop": "npm run loop"}}`,
		"Makefile":              "GO := $(shell which go)\r\ninclude more.mk\r\ntest:\r\n\t@$(GO) \\\r\n  test ./...\r\n",
		"more.mk":               "rust: ; cargo +nightly test\n",
		"run.sh":                "#!/bin/sh\n[ \"$1\" ] && pytest\n./run.sh\n",
		"sympy/__init__.py":     "",
		"django/test/runner.py": "",
	} {
		tree[name] = &fstest.MapFile{Data: []byte(text)}
	}
	// A runner that is only possible has a question mark.
	for script, want := range map[string]string{
		"uv run python3.12 -X dev -m pytest -c x.ini":    "pytest",
		"python -mpytest tests":                          "pytest",
		`"$PYTHON" -m coverage run --source a -m pytest`: "pytest",
		"python -m pip install pytest":                   "",
		"python -c pytest; echo go test":                 "",
		"./tests/runtests.py --parallel 1":               "unittest",
		"python manage.py migrate":                       "",
		"python test_bug.py":                             "unittest?",
		"/box/bin/test -C":                               "sympy",
		"cd web && bin/test":                             "",
		"cd /box/web && npm t":                           "jest",
		"npm --prefix web run loop":                      "",
		"npx vitest@3 run; yarn jest":                    "jest vitest",
		"node --import tsx --test":                       "node:test",
		"./mvnw -DskipTests install":                     "maven?",
		"make test":                                      "cargo? go?",
		"./run.sh":                                       "pytest?",
	} {
		s := surveyScript(script, tree, "/box")
		var got []string
		for _, r := range s.possible {
			runner := r.Name()
			if !s.expected[runner] {
				runner += "?"
			}
			got = append(got, runner)
		}
		slices.Sort(got)
		if got := strings.Join(got, " "); got != want {
			t.Errorf("%s: got %q, want %q", script, got, want)
		}
	}
}

func TestCommandsWithNothingToObserveAreLeftAlone(t *testing.T) {
	for _, script := range []string{"grep -q fixed a.txt && echo ok", "pytest 'unclosed", ""} {
		c, err := Start(Options{Script: script})
		must(t, err)
		if r := c.Finish(); c.Script != script || r.Runner != "" {
			t.Errorf("%q became %q, with runner %q", script, c.Script, r.Runner)
		}
	}
}

func TestCannotNarrow(t *testing.T) {
	var many []string
	for i := range 20_000 {
		many = append(many, fmt.Sprint("demo::Test", i))
	}
	tree := fstest.MapFS{"check.sh": {Data: []byte("mvn test")}}
	for script, want := range map[string]error{
		"go test":         ErrCannotNarrow, // too long for one argument
		"python check.py": ErrCannotNarrow,
		"sh check.sh":     ErrCannotNarrow,
		"pytest":          nil,
	} {
		if _, err := Start(Options{Script: script, Tree: tree, Scratch: t.TempDir(), Only: many}); !errors.Is(err, want) {
			t.Errorf("%s: got %v, want %v", script, err, want)
		}
	}
}

func TestStopsEarly(t *testing.T) {
	tree := fstest.MapFS{"run.sh": {Data: []byte(`set -x; pytest "$@"`)}}
	for command, want := range map[string]bool{
		"pytest -qx": true, "sh run.sh --maxfail=1": true, "cargo test": true, "go test -failfast": true,
		"mocha --bail": true, "sh run.sh && echo ok": true, "npm test && ruff check": true,
		"sh -x run.sh": false, "sh run.sh": false, "cargo build; cargo test --no-fail-fast": false,
		"pip install pytest && pytest": false, "go test -x": false, "pytest -k 'a && b'": false,
	} {
		plan := shell.Follow(command, tree, "", func(*shell.Script) bool { return true })
		if StopsEarly(plan.Steps) != want {
			t.Errorf("%s: got %t", command, !want)
		}
	}
}
