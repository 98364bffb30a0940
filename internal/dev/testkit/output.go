package testkit

import (
	"os/exec"
	"testing"
)

// Output runs a command in dir, which must succeed, and returns all that it printed.
func Output(t testing.TB, dir string, args ...string) string {
	t.Helper()
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %v\n%s", args, err, out)
	}
	return string(out)
}
