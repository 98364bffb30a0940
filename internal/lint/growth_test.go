package lint

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/patchwinnow/winnow/internal/code/changes"
)

// numbered fills {i} in with each number below n, and {next} with the one after it.
func numbered(n int, name, text string) texts {
	files := map[string]*strings.Builder{}
	for i := range n {
		fill := strings.NewReplacer("{i}", fmt.Sprint(i), "{next}", fmt.Sprint(i+1)).Replace
		if files[fill(name)] == nil {
			files[fill(name)] = &strings.Builder{}
		}
		files[fill(name)].WriteString(fill(text))
	}
	all := texts{}
	for name, text := range files {
		all[name] = text.String()
	}
	return all
}

const longBody = "    b = a + 1\n    c = b * 2\n    if c > 4:\n        return b + c\n    return None\n"

// Bytes allocated stand in for time, which a busy machine would blur.
func TestWorkGrowsWithTheChangeAndNotWithItsSquare(t *testing.T) {
	for name, text := range map[string]string{
		"repeats.py":   "def f{i}(a):\n" + longBody,
		"copy{i}.py":   "def f(a):\n" + longBody,
		"link{i}.py":   "import link{next}\n",
		"unknown.py":   "class C{i}:\n    def f(self):\n        return self.g{i}()\n",
		"p/file{i}.go": "package p\nfunc F{i}() {}\n",
	} {
		allocated := func(n int) float64 {
			linter, change := &Linter{Base: changes.InMemory(treeOf(nil)), Checks: patchChecks()}, editOf(nil, numbered(n, name, text))
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			linter.Run(t.Context(), change)
			runtime.ReadMemStats(&after)
			return float64(after.TotalAlloc - before.TotalAlloc)
		}
		allocated(1) // tables that are made once
		if ratio := allocated(1500) / allocated(150); ratio > 15 {
			t.Errorf("%s: ten times the size took %.0f times the memory", name, ratio)
		}
	}
}

func TestCopiesAreCountedWithoutThoseInTheSameRole(t *testing.T) {
	methods := numbered(3, "a.py", "class C{i}:\n  def run(self, a):\n"+longBody)
	result := resultOf(t, duplicatesCheck, nil, with(methods, numbered(2, "b.py", "def f{i}(a):\n"+longBody)))
	if len(result.Findings) != 5 {
		t.Fatalf("got %+v", result.Findings)
	}
	method, function := result.Findings[0], result.Findings[3]
	if method.Evidence != "f0 at b.py:1, f1 at b.py:7" || !strings.Contains(method.Message, "2 other functions") ||
		function.Evidence != "C0.run at a.py:2, C1.run at a.py:9, C2.run at a.py:16 and 1 more" {
		t.Errorf("got %+v and %+v", method, function)
	}
}

func TestCyclesAreFoundAmongManyNewImports(t *testing.T) {
	const n = 2 * plainSearches
	chain := numbered(n, "a{i}.py", "import a{next}\n")
	chain[fmt.Sprintf("a%d.py", n)] = "x = 1\n"
	runPairCases(t, cycleCheck, []pairCase{
		{"none", nil, chain, ""},
		{"through the base", texts{"y.py": "import z\n"}, with(chain, texts{"z.py": "import a0, y\n"}), "warning z.py:1"},
		{"Go", goApp, with(chain, texts{"util/more.go": "package util\nimport _ \"example.org/app/run\"\n"}), "warning util/more.go:2"},
	})
}
