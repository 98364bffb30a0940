package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/patchwinnow/winnow/internal/dev/testkit"
)

func TestThePythonClient(t *testing.T) {
	testkit.Need(t, "ps")
	if exec.Command("python3", "-m", "pytest", "--version").Run() != nil {
		testkit.Missing(t, "pytest")
	}
	bin, source := t.TempDir(), t.TempDir()
	// Reading the files here tells go's test cache about them.
	if err := os.CopyFS(source, os.DirFS("python")); err != nil {
		t.Fatal(err)
	}
	testkit.Output(t, "", "go", "build", "-o", filepath.Join(bin, "winnow"), ".")
	t.Setenv("PATH", bin+string(os.PathListSeparator)+os.Getenv("PATH"))
	t.Log(testkit.Output(t, source, "python3", "-m", "pytest", "-q", "-W", "error", "--basetemp", t.TempDir()))
}
