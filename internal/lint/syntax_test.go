package lint_test

import (
	"testing"

	"github.com/patchwinnow/winnow/candidates"
	"github.com/patchwinnow/winnow/internal/lint"
	"github.com/patchwinnow/winnow/internal/pycompile"
	"github.com/patchwinnow/winnow/internal/testkit"
	"github.com/patchwinnow/winnow/verdict"
)

func TestOnlyACompilerRejectsAndOnlyWhatCompiledBefore(t *testing.T) {
	python := &pycompile.Pool{Python: testkit.Need(t, "python3")}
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
		{"a.py", "x = 1\n", "x = 2\n", &pycompile.Pool{Python: testkit.Need(t, "false")}, true, verdict.SeverityNotChecked, 0},
		{"a.go", "package a\n", "package a\n\nfunc {\n", nil, false, verdict.SeverityError, 3},
		{"a.go", "package a\n", "package a\n\nvar p = new(42)\n", nil, false, "", 0},
		{"a.js", "f()\n", "f()\nf(]\n", nil, false, verdict.SeverityWarning, 2},
		{"a.json", "{}\n", "{,}\n", nil, false, verdict.SeverityWarning, 1},
		{"a.txt", "(\n", "((\n", nil, false, "", 0},
	} {
		file := candidates.File{Path: c.path, New: &candidates.Blob{Content: []byte(c.after)}}
		if c.before != absent {
			file.Old = &candidates.Blob{Content: []byte(c.before)}
		}
		linter := &lint.Linter{Python: c.compiler, PythonIsCertain: c.certain}
		got := append(linter.Run(t.Context(), &candidates.Change{Files: []candidates.File{file}}), verdict.Finding{})[0]
		if got.Severity != c.want || got.Line != c.line {
			t.Errorf("%s %q: got %+v, want %q at line %d", c.path, c.after, got, c.want, c.line)
		}
	}
}
