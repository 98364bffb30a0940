package fleet_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/patchwinnow/winnow/internal/cli"
	"github.com/patchwinnow/winnow/internal/dev/testkit"
	"github.com/patchwinnow/winnow/internal/fleet"
	"github.com/patchwinnow/winnow/internal/fleet/devserver"
	"github.com/patchwinnow/winnow/pipeline"
	"github.com/patchwinnow/winnow/verdict"
)

const asFleet = "WINNOW_TEST_AS_FLEET"

// TestMain lets the test binary stand in for winnow-fleet, so that workers are processes that can be killed.
func TestMain(m *testing.M) {
	if os.Getenv(asFleet) != "" {
		os.Exit(cli.Fleet{Work: fleet.Work, Submit: fleet.Submit}.Main())
	}
	os.Exit(m.Run())
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func startServer(t *testing.T) *devserver.Server {
	t.Helper()
	server, err := devserver.Start(testkit.Need(t, "temporal"), t.TempDir())
	must(t, err)
	t.Cleanup(server.Kill)
	return server
}

// patience only turns a hang into a failure.
const patience = 3 * time.Minute

func waitFor(t *testing.T, what string, happened func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !happened(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// story is a batch with a queue, a store and a folder for results of its own.
type story struct {
	*testing.T
	testkit.Benchmark
	dir, out, store string
	flags, env      []string // for every process
}

// Each test command logs its instance and code. While the file gate exists, that of the candidate
// "idle" leaves a mark and waits, holding a lock on the mark.
const gatedCommand = `echo {instance_id} $(cat calc.sh) >> 'DIR/runs'
if grep -q '2 \* ' calc.sh && [ -e 'DIR/gate' ]; then flock 'DIR/held-'{instance_id} sh -c "while [ -e 'DIR/gate' ]; do sleep 0.1; done"; fi`

func newStory(t *testing.T, address string, instances int) *story {
	testkit.Need(t, "flock")
	s := &story{T: t, dir: t.TempDir(), out: t.TempDir(), store: t.TempDir()}
	s.Benchmark = testkit.NewBenchmark(t, instances, strings.ReplaceAll(gatedCommand, "DIR", s.dir))
	s.flags = []string{"--address", address, "--queue", t.Name(), "--store", s.store}
	s.env = []string{
		asFleet + "=1", "PATH=" + os.Getenv("PATH"), "HOME=" + s.dir, "TMPDIR=" + t.TempDir(),
		"AWS_EC2_METADATA_DISABLED=true", "AWS_ACCESS_KEY_ID=test", "AWS_SECRET_ACCESS_KEY=test",
	}
	return s
}

// alone runs the batch on one machine, and returns its folder.
func (s *story) alone() string {
	request := pipeline.BatchRequest{
		Instances: []string{s.Instances}, Predictions: []string{s.Predictions}, Envs: s.Envs, Repos: s.Repos, Out: s.TempDir(), Grade: true,
		Options: pipeline.Options{Retries: 1, CacheDir: s.TempDir(), Share: []string{s.dir}},
	}
	_, err := pipeline.Batch(s.Context(), request)
	must(s.T, errors.Join(err, os.Remove(filepath.Join(s.dir, "runs"))))
	return request.Out
}

func (s *story) closeGate() { testkit.WriteFiles(s.T, s.dir, map[string]string{"gate": ""}) }
func (s *story) openGate()  { must(s.T, os.Remove(filepath.Join(s.dir, "gate"))) }

// held counts the test commands that are alive at the gate.
func (s *story) held() (count int) {
	marks, _ := filepath.Glob(filepath.Join(s.dir, "held-*"))
	for _, mark := range marks {
		file, err := os.Open(mark)
		must(s.T, err)
		if errors.Is(syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB), syscall.EWOULDBLOCK) {
			count++
		}
		must(s.T, file.Close())
	}
	return count
}

func (s *story) waitHeld(count int) {
	s.Helper()
	waitFor(s.T, fmt.Sprint(count, " commands at the gate"), func() bool { return s.held() == count })
}

// saved counts the tasks that have a verdict file to resume from.
func (s *story) saved() (count int) {
	tasks, _ := filepath.Glob(filepath.Join(s.store, "runs", "*", "tasks", "*"))
	for _, task := range tasks {
		if data, _ := os.ReadFile(task); regexp.MustCompile(`\.jsonl":"\w`).Match(data) {
			count++
		}
	}
	return count
}

// runs counts the test commands whose line in the log holds text.
func (s *story) runs(text string) int {
	log, _ := os.ReadFile(filepath.Join(s.dir, "runs"))
	return strings.Count(string(log), text)
}

func (s *story) summary() *verdict.Summary {
	s.Helper()
	summary, err := verdict.ReadSummary(s.out)
	must(s.T, err)
	return summary
}

func (s *story) worker(more ...string) *process {
	return s.start(slices.Concat([]string{"worker", "--repos", s.Repos, "--jobs", "1"}, s.flags, more))
}

func (s *story) submit(more ...string) *process {
	return s.start(slices.Concat([]string{
		"submit", "--instances", s.Instances, "--predictions", s.Predictions, "--envs", s.Envs, "--out", s.out, "--grade", "--share", s.dir,
	}, s.flags, more))
}

type process struct {
	t      *testing.T
	cmd    *exec.Cmd
	output string // a file
	ended  chan struct{}
}

// lastOfEach lets a test replace a flag of its story's, which the program would refuse to take twice.
func lastOfEach(args []string) (kept []string) {
	for _, word := range args {
		if i := slices.Index(kept, word); i >= 0 && strings.HasPrefix(word, "--") {
			kept = slices.Delete(kept, i, i+2)
		}
		kept = append(kept, word)
	}
	return kept
}

func (s *story) start(args []string) *process {
	s.Helper()
	self, err := os.Executable()
	must(s.T, err)
	output, err := os.CreateTemp(s.dir, "output-")
	must(s.T, err)
	defer output.Close()
	args = lastOfEach(args)
	p := &process{t: s.T, cmd: exec.Command(self, args...), output: output.Name(), ended: make(chan struct{})}
	p.cmd.Env, p.cmd.Stdout, p.cmd.Stderr = s.env, output, output
	must(s.T, p.cmd.Start())
	go func() {
		_ = p.cmd.Wait()
		close(p.ended)
	}()
	s.Cleanup(func() {
		p.stop(syscall.SIGKILL)
		if s.Failed() {
			s.Logf("%s said:\n%s", args[0], p.said())
		}
	})
	return p
}

func (p *process) said() string {
	data, _ := os.ReadFile(p.output)
	return string(data)
}

func (p *process) waitToSay(text string) {
	p.t.Helper()
	waitFor(p.t, text, func() bool { return strings.Contains(p.said(), text) })
}

func (p *process) stop(signal syscall.Signal) *process {
	_ = p.cmd.Process.Signal(signal) // it may have ended
	<-p.ended
	return p
}

// exits waits for the process, which must end with code and have said each of the texts.
func (p *process) exits(code int, texts ...string) {
	p.t.Helper()
	select {
	case <-p.ended:
	case <-time.After(patience):
		p.t.Fatalf("%s did not end", p.cmd.Args[1])
	}
	if got := p.cmd.ProcessState.ExitCode(); got != code {
		p.t.Fatalf("%s exited %d, want %d", p.cmd.Args[1], got, code)
	}
	for _, text := range texts {
		if !strings.Contains(p.said(), text) {
			p.t.Errorf("%s did not say %q", p.cmd.Args[1], text)
		}
	}
}
