package git

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// The bubble's clock stands still while git runs, so the caller always hears of the signal after git has died.
func TestAGitThatASignalEndsHasNotAnswered(t *testing.T) {
	bin := t.TempDir()
	if err := os.WriteFile(filepath.Join(bin, "git"), []byte("#!/bin/sh\nkill -TERM $$\n"), 0o755); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", bin)
	synctest.Test(t, func(t *testing.T) {
		repo := &Repo{Root: bin}
		ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		defer cancel()
		if _, err := repo.Resolve(ctx, "main"); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("when the caller is stopped too: %v", err)
		}
		if _, err := repo.Resolve(t.Context(), "main"); err == nil || !strings.Contains(err.Error(), "signal: terminated") {
			t.Errorf("when only git is: %v", err)
		}
	})
}

func TestBlobsAreReadAfterTheirProcessIsKilled(t *testing.T) {
	dir := t.TempDir()
	if err := Create(t.Context(), dir, "base", map[string]string{"a": "text"}); err != nil {
		t.Fatal(err)
	}
	blobs := (&Repo{Root: dir}).Blobs()
	defer blobs.Close()
	for range 2 {
		if content, err := blobs.Read("HEAD:a"); string(content) != "text" {
			t.Fatalf("read %q, %v", content, err)
		}
		_ = blobs.objects.cmd.Process.Kill()
	}
}
