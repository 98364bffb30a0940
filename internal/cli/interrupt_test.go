package cli_test

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/patchwinnow/winnow/internal/dev/testkit"
	"github.com/patchwinnow/winnow/verdict"
)

var kills = flag.Int("kills", 6, "how many runs TestAKilledRunResumesToTheSameVerdicts kills")

// pool is 200 candidates for a shell project: fixes, breakages, duplicates and refusals.
type pool struct {
	repo, folder, cache string
}

func newPool(t *testing.T) pool {
	p := pool{folder: t.TempDir(), cache: t.TempDir()}
	p.repo = testkit.Repo(t, map[string]string{
		"lib.sh":   "n=0\n",
		"check.sh": "test ! -e litter || exit 9\ntouch litter\n. ./lib.sh\ntest $((n % 5)) != 1\n",
		"bug.sh":   ". ./lib.sh\ntest $((n % 3)) = 1\n",
	})
	files := map[string]string{}
	for i := range 200 {
		search := map[bool]string{true: "absent", false: "n=0"}[i%40 == 7]
		files[fmt.Sprintf("%03d.txt", i)] = fmt.Sprintf("lib.sh\n<<<<<<< SEARCH\n%s\n=======\nn=%d\n>>>>>>> REPLACE\n", search, i%170)
	}
	testkit.WriteFiles(t, p.folder, files)
	return p
}

func (p pool) command(output string, more ...string) *exec.Cmd {
	args := []string{"validate", "--repo", p.repo, "--candidates", p.folder, "--repro-cmd", "sh bug.sh", "--resume", "-o", output}
	if !slices.Contains(more, "--test-cmd") {
		args = append(args, "--test-cmd", "sh check.sh")
	}
	cmd := exec.Command("winnow", append(args, more...)...)
	cmd.Env = append(os.Environ(), "WINNOW_CACHE_DIR="+p.cache)
	return cmd
}

func (p pool) finish(t *testing.T, output string, more ...string) *verdict.File {
	t.Helper()
	if out, err := p.command(output, more...).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	in, err := os.Open(output)
	if err != nil {
		t.Fatal(err)
	}
	defer in.Close()
	file, err := verdict.Read(in)
	if err != nil {
		t.Fatal(err)
	}
	return file
}

var timings = cmp.Options{cmpopts.IgnoreFields(verdict.Candidate{}, "Duration"), cmpopts.IgnoreFields(verdict.Command{}, "Duration")}

func TestAKilledRunResumesToTheSameVerdicts(t *testing.T) {
	p, random := newPool(t), rand.New(rand.NewPCG(7, 8))
	backends := []string{"auto", "worktree"}
	var want *verdict.File
	lasted := map[string]time.Duration{}
	for _, backend := range backends {
		began := time.Now()
		want = p.finish(t, filepath.Join(t.TempDir(), "v.jsonl"), "--sandbox", backend)
		lasted[backend] = time.Since(began)
	}
	for round := range *kills {
		output, backend := filepath.Join(t.TempDir(), "v.jsonl"), backends[round%2]
		signal := []syscall.Signal{syscall.SIGKILL, syscall.SIGKILL, syscall.SIGKILL, syscall.SIGINT, syscall.SIGTERM}[round%5]
		cmd := p.command(output, "--sandbox", backend)
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		time.Sleep(time.Duration(random.Float64() * float64(lasted[backend])))
		_ = cmd.Process.Signal(signal) // it may have finished
		ending := cmd.Wait()
		kept, _ := os.ReadFile(output)
		t.Logf("round %d, %s: %v after %d records", round, backend, ending, strings.Count(string(kept), "\n"))
		if diff := cmp.Diff(want.Candidates, p.finish(t, output, "--sandbox", backend).Candidates, timings); diff != "" {
			t.Fatalf("round %d (-undisturbed +resumed):\n%s", round, diff)
		}
	}
}

func TestCtrlCKeepsTheVerdictsAndEndsTheTests(t *testing.T) {
	p, state := newPool(t), t.TempDir()
	output, lock := filepath.Join(state, "v.jsonl"), filepath.Join(state, "lock")
	// The twentieth candidate holds a lock, from a session of its own, until it is killed.
	script := fmt.Sprintf(`. ./lib.sh; test $n != 20 || %s %s %s sh -c 'touch %s/held; sleep 300'`, testkit.Need(t, "setsid"), testkit.Need(t, "flock"), lock, state)
	cmd := p.command(output, "--jobs", "1", "--share", state, "--test-cmd", script+"; test $n != 20 || sleep 300")
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		if _, err := os.Stat(filepath.Join(state, "held")); err == nil {
			break
		}
	}
	_ = cmd.Process.Signal(syscall.SIGINT)
	if exit, ok := errors.AsType[*exec.ExitError](cmd.Wait()); !ok || exit.ExitCode() != 130 {
		t.Errorf("the run ended with %v, want exit code 130", exit)
	}
	if err := exec.Command("flock", "--nonblock", lock, "true").Run(); err != nil {
		t.Error("a test's process outlived the run")
	}
	kept, _ := os.ReadFile(output)
	if !strings.Contains(string(kept), `"id":"019"`) || strings.Contains(string(kept), `"id":"020"`) || strings.Contains(string(kept), `"record":"end"`) {
		t.Errorf("the file should hold the verdicts before the interrupted one, and no closing record:\n%.2000s", kept)
	}
}

func TestAFullDiskStopsTheRunAndLosesNothing(t *testing.T) {
	if exec.Command("unshare", "-Urm", "true").Run() != nil {
		testkit.Missing(t, "unshare with user namespaces")
	}
	p, small, rescued := newPool(t), t.TempDir(), filepath.Join(t.TempDir(), "v.jsonl")
	inner := p.command(filepath.Join(small, "v.jsonl"), "--sandbox", "worktree")
	script := `mount -t tmpfs -o size=48k none "$0" && { "$@"; echo "exit $?"; cp "$0/v.jsonl" ` + rescued + `; }`
	cmd := exec.Command("unshare", append([]string{"-Urm", "sh", "-c", script, small}, inner.Args...)...)
	cmd.Env = inner.Env
	if out, _ := cmd.CombinedOutput(); !strings.Contains(string(out), "no space left") || !strings.Contains(string(out), "exit 2") {
		t.Fatalf("want exit 2 and the cause, got:\n%s", out)
	}
	want := p.finish(t, filepath.Join(t.TempDir(), "v.jsonl"))
	if diff := cmp.Diff(want.Candidates, p.finish(t, rescued).Candidates, timings); diff != "" {
		t.Fatalf("(-undisturbed +resumed):\n%s", diff)
	}
}
