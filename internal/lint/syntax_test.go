package lint_test

import (
	"math/rand/v2"
	"testing"
	"testing/fstest"

	"github.com/patchwinnow/winnow/candidates"
	"github.com/patchwinnow/winnow/internal/code/changes"
	"github.com/patchwinnow/winnow/internal/dev/testkit"
	"github.com/patchwinnow/winnow/internal/lint"
	"github.com/patchwinnow/winnow/internal/lint/compilers"
	"github.com/patchwinnow/winnow/verdict"
)

func TestOnlyACompilerRejectsAndOnlyWhatCompiledBefore(t *testing.T) {
	python := &compilers.Pool{Python: testkit.Need(t, "python3")}
	defer python.Close()
	const absent = "absent"
	for _, c := range []struct {
		path, before, after string
		compiler            lint.Compiler
		certain             bool
		want                verdict.Severity
		line                int
	}{
		{"a.py", "x = 1\n", "x = 1\n  y = 2\n", python, true, verdict.SeverityError, 2},
		{"a.py", "x = 1\n", "return 1\n", python, true, verdict.SeverityError, 1},
		{"a.py", "x = 1\n", "\uFEFFx = '\\d'\r\nraise SystemExit\r\n", python, true, "", 0},
		{"a.py", "x = 1\n", "# coding: latin-1\nx = '\xe9'\n", python, true, "", 0},
		{"a.py", "x = 1\n", "  x = 1\n", python, false, verdict.SeverityWarning, 1},
		{"a.py", absent, "  x = 1\n", python, true, verdict.SeverityWarning, 1},
		{"a.py", "print 1\n", "print 2\n", python, true, verdict.SeverityNotChecked, 0},
		{"a.py", "x = 1\n", "x = 2\n", nil, false, verdict.SeverityNotChecked, 0},
		{"a.py", "x = 1\n", "x = 2\n", &compilers.Pool{Python: testkit.Need(t, "false")}, true, verdict.SeverityNotChecked, 0},
		{"a.go", "package a\n", "package a\n\nfunc {\n", nil, false, verdict.SeverityError, 3},
		{"a.go", "package a\n", "package a\n\nvar p = new(42)\n", nil, false, "", 0},
		{"a.js", "f()\n", "f()\nf(]\n", nil, false, verdict.SeverityWarning, 2},
		{"a.json", "{}\n", "{,}\n", nil, false, verdict.SeverityWarning, 1},
		{"tsconfig.json", "{}\n", "{\"a\": 1, // why\n}\n", nil, false, "", 0},
		{"chart.yaml", "a: 1\n", "{{- if .A }}\na: 1\n{{- end }}\n", nil, false, "", 0},
		{"a.txt", "(\n", "((\n", nil, false, "", 0},
	} {
		file := candidates.File{Path: c.path, New: &candidates.Blob{Content: []byte(c.after)}}
		if c.before != absent {
			file.Old = &candidates.Blob{Content: []byte(c.before)}
		}
		linter := &lint.Linter{Base: changes.InMemory(fstest.MapFS{}), Checks: lint.Checks()[:1], Python: c.compiler, PythonIsCertain: c.certain}
		got := append(linter.Run(t.Context(), &candidates.Change{Files: []candidates.File{file}}).Findings, verdict.Finding{})[0]
		if got.Severity != c.want || got.Line != c.line {
			t.Errorf("%s %q: got %+v, want %q at line %d", c.path, c.after, got, c.want, c.line)
		}
	}
}

func TestCompilingOnlyTheEditedStatementsAgreesWithCompilingAll(t *testing.T) {
	python := &compilers.Pool{Python: testkit.Need(t, "python3")}
	defer python.Close()
	const base = "\"\"\"Doc.\"\"\"\nfrom __future__ import annotations\nimport os; x = 1\n\n@dec\ndef f(a):\n    if a:\n        return '''\ntext\n'''\n# note\n    return (1,\n2)\n" +
		"try:\n    y = \\\n3\nexcept E:\n    pass\nglobal z\nclass C:\n    k = 1\nif x: pass\nelse: pass\nw = 2"
	pieces := []string{"", " ", "    ", "\n", "\\", "\\\n", "(", ")", "'''", "#", "z = 1\n", "else: pass\n", "@dec\n", "global x\n", "from __future__ import division\n", "return\n"}
	random := rand.New(rand.NewPCG(1, 2))
	linter := &lint.Linter{Python: python, PythonIsCertain: true}
	for range 4000 {
		at := random.IntN(len(base) + 1)
		edited := base[:at] + pieces[random.IntN(len(pieces))] + base[min(len(base), at+random.IntN(3)*random.IntN(9)):]
		_, message, err := python.Compile(t.Context(), []byte(edited))
		got := linter.Syntax(t.Context(), candidates.File{Path: "a.py", Old: &candidates.Blob{Content: []byte(base)}, New: &candidates.Blob{Content: []byte(edited)}})
		if err != nil || got.Message != message {
			t.Fatalf("got %q, want %q (%v) for:\n%s", got.Message, message, err, edited)
		}
	}
}
