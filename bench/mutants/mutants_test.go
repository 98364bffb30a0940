package main

import (
	"fmt"
	"slices"
	"testing"

	"github.com/patchwinnow/winnow/internal/dev/testkit"
)

func TestTruthsAreFoundOnceAndTheCheckoutRestored(t *testing.T) {
	dir := testkit.Repo(t, map[string]string{"a.c": "int a = 1;\n", "b.py": "'doc'\nb(\n)\n", "test_b.py": "c = 3\n"})
	p, err := openProject(t.Context(), dir, "grep -q 1 a.c", 30, 1)
	if err != nil {
		t.Fatal(err)
	}
	if got, want := fmt.Sprint(p.mutants), `[a.c:1 "1" to "2" b.py:2 "b(\n)" to "pass"]`; got != want {
		t.Fatalf("mutants = %s, want %s", got, want)
	}
	known := &truths{passed: map[string]bool{}}
	want := []truth{{passes: false, loaded: true}, {passes: true, loaded: false}}
	if got, err := p.findTruths(t.Context(), known); !slices.Equal(got, want) {
		t.Errorf("truths = %v, %v", got, err)
	}
	if p, err = openProject(t.Context(), dir, p.command, 30, 1); err != nil {
		t.Fatal(err)
	}
	if got, err := p.findTruths(t.Context(), known); !slices.Equal(got, want) || !p.lastRun.IsZero() {
		t.Errorf("again, truths = %v, %v, with a run at %v", got, err, p.lastRun)
	}
	testkit.WriteFiles(t, dir, map[string]string{"a.c": ""})
	if _, err := openProject(t.Context(), dir, p.command, 30, 1); err == nil {
		t.Error("a dirty checkout was accepted")
	}
}
