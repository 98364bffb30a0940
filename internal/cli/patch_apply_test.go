package cli

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/patchwinnow/winnow/candidates"
)

// The files are pipes, so the writing waits at each for the test.
func TestAKillDoesNotCutWritingInPlaceShort(t *testing.T) {
	blob := &candidates.Blob{Content: []byte(strings.Repeat("x", 2<<20)), Mode: 0o644}
	files := []candidates.File{{Path: "a", New: blob}, {Path: "b", New: blob}}
	if dir := os.Getenv("WRITE_IN_PLACE"); dir != "" {
		t.Fatal("not killed:", writeInPlace(checkoutEdit{dir, files}))
	}
	dir := t.TempDir()
	a, b := filepath.Join(dir, "a"), filepath.Join(dir, "b")
	caller := exec.Command(os.Args[0], "-test.run="+t.Name())
	caller.Env, caller.SysProcAttr = append(os.Environ(), "WRITE_IN_PLACE="+dir), &syscall.SysProcAttr{Setpgid: true}
	if err := errors.Join(syscall.Mkfifo(a, 0o644), syscall.Mkfifo(b, 0o644), caller.Start()); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{a, b} {
		pipe, err := os.Open(name)
		if err != nil {
			t.Fatal(err)
		}
		defer pipe.Close()
		if name == a {
			_ = syscall.Kill(-caller.Process.Pid, syscall.SIGKILL)
			_ = caller.Wait()
		}
		if written, err := io.ReadAll(pipe); len(written) != len(blob.Content) {
			t.Fatalf("%s got %d bytes: %v", name, len(written), err)
		}
	}
}

func TestAFailedWriteInPlaceIsUndone(t *testing.T) {
	dir, empty := t.TempDir(), &candidates.Blob{Mode: 0o644}
	err := writeInPlace(checkoutEdit{dir, []candidates.File{{Path: "a", New: empty}, {Path: "a/b", New: empty}}})
	if left, _ := os.ReadDir(dir); err == nil || !strings.HasPrefix(err.Error(), "the patch was not applied") || len(left) > 0 {
		t.Errorf("it left %v, and said: %v", left, err)
	}
}
