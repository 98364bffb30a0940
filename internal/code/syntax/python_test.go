package syntax

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"os/exec"
	"testing"

	"github.com/patchwinnow/winnow/internal/dev/testkit"
)

const pythonSubject = `import os
from a import (b, c)

@d
def f(x, y=(1, 2), *z):
    if x and (y or z):
        return x[1:, 2], -x ** 2
    elif not x: g(); h()
    else:
        while x:
            try:
                x -= (y + 1) * 10
            except E:
                break
            finally:
                g({x: 1.5}, [y], k=b"a" b"\n")
        del x
    return (x,)

class C(B):
    v = f"{b:>3} {c!r}" + \
        'a'
`

// reportDifferent prints each source after the first that CPython does not read as it reads the first.
const reportDifferent = `
import ast, json, sys
first, *others = json.load(sys.stdin)
want = ast.dump(ast.parse(first))
for other in others:
    try:
        same = ast.dump(ast.parse(other)) == want
    except SyntaxError:
        same = False
    if not same:
        print(other)
`

func TestPythonMergesOnlyWhatCPythonDoes(t *testing.T) {
	python := testkit.Need(t, "python3")
	random := rand.New(rand.NewPCG(1, 2))
	want := Normalize("a.py", []byte(pythonSubject)).Digest
	merged := []string{pythonSubject}
	for range 4000 {
		mutant := mutate(random, pythonSubject)
		if random.IntN(2) == 0 {
			mutant = mutate(random, mutant)
		}
		if Normalize("a.py", []byte(mutant)).Digest == want {
			merged = append(merged, mutant)
		}
	}
	if len(merged) < 200 {
		t.Fatalf("only %d mutants merged", len(merged))
	}
	input, err := json.Marshal(merged)
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), python, "-I", "-c", reportDifferent)
	cmd.Stdin = bytes.NewReader(input)
	if out, err := cmd.CombinedOutput(); err != nil || len(out) > 0 {
		t.Errorf("false merges (%v):\n%s", err, out)
	}
}
