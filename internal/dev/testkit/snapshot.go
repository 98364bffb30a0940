package testkit

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// Snapshot compares text with a committed file, or with update rewrites that file.
func Snapshot(t testing.TB, path, text string, update bool) {
	t.Helper()
	if update {
		WriteFiles(t, filepath.Dir(path), map[string]string{filepath.Base(path): text})
		return
	}
	stored, err := os.ReadFile(path)
	if err != nil {
		t.Fatalf("%v; run this test with -update", err)
	}
	if diff := cmp.Diff(strings.Split(string(stored), "\n"), strings.Split(text, "\n")); diff != "" {
		t.Errorf("%s differs (-committed +now); if that is meant, run this test with -update:\n%s", path, diff)
	}
}
