package lint

import (
	"testing"

	"github.com/patchwinnow/winnow/candidates"
	"github.com/patchwinnow/winnow/internal/dev/testkit"
	"github.com/patchwinnow/winnow/internal/lint/compilers"
)

func TestAPythonThatMayBeTooOldJudgesAllButNewerSyntax(t *testing.T) {
	python := &compilers.Pool{Python: testkit.Need(t, "python3")}
	defer python.Close()
	refusedAt := func(source string) int {
		return (&Linter{Python: python}).Syntax(t.Context(), candidates.File{Path: "a.py", New: &candidates.Blob{Content: []byte(source)}}).Line
	}
	for source, lines := range map[string]int{
		"type A[T = int] = list[T]\n":                                         1,
		"def f[\n    T: int = bool,\n    **P = [],\n](a: T, *b: *Ts): pass\n": 4,
		"class A[T](B):\n    type C = T\n":                                    2,
		"a = f\"{b[\"c\"]}\" f'{\n1}'\n":                                      2,
		"a = t'{b}' + rt'c'\n":                                                1,
		"try: pass\nexcept A, B: pass\nexcept A, b.B, C: pass\n":              3,
		"try: pass\nexcept* A, B: pass\n":                                     2,
		"match a, b:\n    case [1, *c] if c:\n        d = e[*c][g := 1]\n":    3,
		"def f(*a: *tuple[int, ...]): pass\n":                                 1,
	} {
		if line := refusedAt(source); line != 0 {
			t.Errorf("%q is refused at line %d", source, line)
		}
		if line := refusedAt(source + "return 1\n"); line != lines+1 {
			t.Errorf("a mistake after %q is found at line %d", source, line)
		}
	}
	for _, broken := range []string{"a = f'{b'\n", "a = f'{}'\n", "def f[T(): pass\n", "type A =\n", "try: pass\nexcept A, B as e: pass\n", "print 'a'\n"} {
		if refusedAt(broken) == 0 {
			t.Errorf("%q passes", broken)
		}
	}
}

func TestAStatementThatIsNotReadHidesOnlyItsOwnNames(t *testing.T) {
	runPairCases(t, referencesCheck, []pairCase{
		{"Python", pythonApp, inPython("def f(a):\n    b = a ?? c\n    return b\ndef g():\n    return nothing()"), "warning app/new.py:5, not_checked app/new.py"},
		{"Go", goApp, inGo("", "b := 1 ? 2\n_ = b\nnothing()"), "warning run/new.go:5"},
		{"TypeScript", scriptApp, inScript("export function f(a) {\n  const b = a |> c;\n  return nothing(b);\n}"), "warning src/new.ts:3, not_checked src/new.ts"},
		{"an open bracket", scriptApp, inScript("export function f(a) {\n  if (a) {\n  return nothing(a);\n}"), "not_checked src/new.ts"},
	})
	runPairCases(t, complexityCheck, []pairCase{
		{"another function", nil, texts{"a.py": branching("f", 11) + "\ndef g(a):\n    return a ?? b\n"}, "warning a.py:1"},
	})
}

func TestAGenericCallAfterAnOperatorIsACall(t *testing.T) {
	const start = "import { clean } from './util'\nexport const f = async (a) => "
	runPairCases(t, arityCheck, []pairCase{
		{"await", scriptApp, inScript(start + "await clean<number>('', true, 1)"), "warning src/new.ts:2"},
		{"not", scriptApp, inScript(start + "a && !clean<number>('', true, 1)"), "warning src/new.ts:2"},
		{"nested", scriptApp, inScript(start + "await clean<Map<string, number>>('', true, 1)"), "warning src/new.ts:2"},
		{"right", scriptApp, inScript(start + "await clean<number>('')"), ""},
	})
}
