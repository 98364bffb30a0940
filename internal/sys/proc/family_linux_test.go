package proc

import (
	"os"
	"os/exec"
	"slices"
	"testing"
)

func TestBothWaysToListChildren(t *testing.T) {
	child := exec.Command("sleep", "600")
	if err := child.Start(); err != nil {
		t.Fatal(err)
	}
	defer func() {
		_ = child.Process.Kill()
		_ = child.Wait()
	}()
	if got := scannedChildren()(os.Getpid()); !slices.Contains(got, child.Process.Pid) {
		t.Errorf("scanned %v, without %d", got, child.Process.Pid)
	}
	if got := listedChildren(os.Getpid()); kernelListsChildren() && !slices.Contains(got, child.Process.Pid) {
		t.Errorf("listed %v, without %d", got, child.Process.Pid)
	}
}
