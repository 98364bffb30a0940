package candidates_test

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/patchwinnow/winnow/candidates"
)

// functions is a file of n three-line functions that all return value.
func functions(n, value int) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, "def f%d():\n    return %d\n\n", i, value)
	}
	return text.String()
}

// manyEdits writes patches that change the first n functions to return 1.
func manyEdits(n int) map[string]string {
	edits := make([]edit, n)
	var hunks, anchored, elided strings.Builder
	for i := range edits {
		edits[i] = at(3*i+1, fmt.Sprintf(" def f%d():", i), "-    return 0", "+    return 1")
		hunks.WriteString(edits[i].hunk())
		fmt.Fprintf(&anchored, "@@ def f%d():\n-    return 0\n+    return 1\n", i)
		fmt.Fprintf(&elided, "<<<<<<< SEARCH\n...\n%s=======\n...\n%s>>>>>>> REPLACE\n", edits[i].side('+'), edits[i].side('-'))
	}
	rand.New(rand.NewPCG(1, 0)).Shuffle(n, func(i, j int) { edits[i], edits[j] = edits[j], edits[i] })
	patches := map[string]string{
		"hunks":    "--- a/d/f.py\n+++ b/d/f.py\n" + hunks.String(),
		"anchored": "*** Begin Patch\n*** Update File: d/f.py\n" + anchored.String() + "*** End Patch\n",
		"elided":   "d/f.py\n" + elided.String(),
	}
	for _, format := range []string{"aider", "json", "git", "begin"} {
		patches[format] = formats[format](edits...)
	}
	return patches
}

func TestEditsUpToTheLimit(t *testing.T) {
	const n = candidates.MaxEdits
	base, want := treeOf(map[string]string{"d/f.py": functions(n, 0)}), functions(n, 1)
	for name, patch := range manyEdits(n) {
		t.Run(name, func(t *testing.T) {
			if change := mustApply(t, base.fs(), patch); string(change.Files[0].New.Content) != want || len(change.Outcomes) != n {
				t.Errorf("wrong content, or %d outcomes", len(change.Outcomes))
			}
		})
	}
}

func TestTooManyEdits(t *testing.T) {
	for name, patch := range manyEdits(candidates.MaxEdits + 1) {
		t.Run(name, func(t *testing.T) {
			if got := wantRefusal(t, tree{}.fs(), candidates.Parse([]byte(patch)), candidates.TooLarge); !strings.Contains(got.Reason, "10000 edits") {
				t.Errorf("%v does not name the limit", got)
			}
		})
	}
}

func TestHopelessCandidateStopsEarly(t *testing.T) {
	base := treeOf(map[string]string{"d/f.py": functions(1000, 7)})
	for name, patch := range manyEdits(1000) {
		_, err := candidates.Parse([]byte(patch)).Apply(base.fs())
		if refusal, ok := errors.AsType[*candidates.Refusal](err); !ok || len(refusal.Failures()) != 100 {
			t.Errorf("%s: got %.200v, want 100 failures", name, err)
		}
	}
}

func TestSizeLimit(t *testing.T) {
	patch := formats["diff"](at(0, "+a"))
	padded := patch + strings.Repeat("x", candidates.MaxBytes-len(patch))
	mustApply(t, tree{}.fs(), padded)
	c, err := candidates.Read(io.MultiReader(strings.NewReader(padded+"x"), iotest.ErrReader(errors.New("read past the limit"))))
	if err != nil {
		t.Fatal(err)
	}
	if got := wantRefusal(t, tree{}.fs(), c, candidates.TooLarge); !strings.Contains(got.Reason, "16 MiB") {
		t.Errorf("%v does not name the limit", got)
	}
}

func TestBinaryPatchesExpandWithinALimit(t *testing.T) {
	zeros := changeOf(candidates.File{Path: "NAME", New: blob(strings.Repeat("\x00", 24<<20), 0o644)}).Diff()
	var patch string
	for _, name := range []string{"one", "two", "three"} {
		patch += strings.ReplaceAll(zeros, "/NAME", "/"+name)
	}
	if got := wantRefusal(t, tree{}.fs(), candidates.Parse([]byte(patch)), candidates.TooLarge); got.Path != "three" {
		t.Errorf("got %v", got)
	}
}

func BenchmarkManyEdits(b *testing.B) {
	for _, n := range []int{candidates.MaxEdits / 10, candidates.MaxEdits} {
		base := treeOf(map[string]string{"d/f.py": functions(n, 0)}).fs()
		for name, patch := range manyEdits(n) {
			b.Run(fmt.Sprint(name, "/", n), func(b *testing.B) {
				for b.Loop() {
					if _, err := candidates.Parse([]byte(patch)).Apply(base); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
