package syntax

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// A pair is two versions of a file that mean the same, or differ.
type pair struct{ Name, Meaning, Path, A, B string }

func readPairs(t testing.TB) []pair {
	t.Helper()
	files, err := filepath.Glob("../../fixtures/cases/equivalence*.jsonl")
	if err != nil || len(files) == 0 {
		t.Fatalf("no cases: %v", err)
	}
	var pairs []pair
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for line := range strings.Lines(string(data)) {
			var p pair
			if err := json.Unmarshal([]byte(line), &p); err != nil {
				t.Fatalf("%s: %v", file, err)
			}
			pairs = append(pairs, p)
		}
	}
	return pairs
}

func TestEquivalence(t *testing.T) {
	for _, p := range readPairs(t) {
		t.Run(p.Name, func(t *testing.T) {
			a, b := Normalize(p.Path, []byte(p.A)), Normalize(p.Path, []byte(p.B))
			if same := a.Digest == b.Digest; same != (p.Meaning == "same") {
				t.Errorf("should %s:\n%q (exact: %t)\n%q (exact: %t)", p.Meaning, p.A, a.Exact, p.B, b.Exact)
			}
		})
	}
}
