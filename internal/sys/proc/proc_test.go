package proc

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/patchwinnow/winnow/internal/dev/testkit"
)

// TestMain lets the test binary play the programs that the tests need.
func TestMain(m *testing.M) {
	switch role := os.Getenv("PROC_TEST_ROLE"); role {
	case "":
		m.Run()
	case "hog":
		megabytes, _ := strconv.Atoi(os.Args[1])
		held, _ := syscall.Mmap(-1, 0, 4<<30, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_ANON|syscall.MAP_SHARED|syscall.MAP_NORESERVE)
		for i := 0; i < megabytes<<20; i += 4096 {
			held[i] = 1
		}
		nap, _ := time.ParseDuration(os.Args[2])
		time.Sleep(nap)
	default: // a caller that is about to be killed
		s, err := Start(Options{Namespaces: role == "namespaces"})
		if err == nil {
			_, _ = s.Run(context.Background(), script(os.Args[1]), os.Stdout, os.Stderr)
		}
	}
}

func script(text string) Command {
	return Command{Args: []string{"/bin/sh", "-c", text}, Dir: "/", Env: []string{"PATH=" + os.Getenv("PATH")}}
}

func eachMode(t *testing.T, test func(t *testing.T, s *Supervisor)) {
	for name, o := range map[string]Options{"plain": {}, "namespaces": {Namespaces: true}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, err := Start(o)
			if err != nil && o.Namespaces {
				testkit.Missing(t, "the right to make namespaces ("+err.Error()+")")
			} else if err != nil {
				t.Fatal(err)
			}
			defer s.Close()
			test(t, s)
		})
	}
}

func run(t *testing.T, s *Supervisor, c Command) (Exit, string) {
	t.Helper()
	var output strings.Builder
	exit, err := s.Run(t.Context(), c, &output, &output)
	if err != nil {
		t.Fatal(err)
	}
	exit.Duration = 0
	return exit, output.String()
}

// escapees returns a script that starts processes which hold a lock and try to
// get away, and a function that reports whether any of them is left.
func escapees(t *testing.T) (text string, survive func() bool) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux lets a process adopt orphans")
	}
	lock := filepath.Join(t.TempDir(), "lock")
	text = "exec 9>" + lock + "; " + testkit.Need(t, "flock") + " 9; trap '' TERM; sleep 600 & (" +
		testkit.Need(t, "setsid") + " sh -c 'sleep 600 & sleep 600 &' &); trap - TERM; echo started; "
	return text, func() bool { return exec.Command("flock", "-n", lock, "true").Run() != nil }
}

func TestExits(t *testing.T) {
	eachMode(t, func(t *testing.T, s *Supervisor) {
		for text, want := range map[string]Exit{
			"cat":                        {},
			"exit 125":                   {Code: 125},
			"no-such-program":            {Code: 127},
			"kill -SEGV $$":              {Code: -1, Signal: "SIGSEGV"},
			"kill -INT $$":               {Code: -1, Signal: "SIGINT"},
			"kill -KILL 0":               {Code: -1, Signal: "SIGKILL"},
			"kill $PPID; exit 3":         {Code: 3},
			"test ! -e /dev/fd/3":        {},
			"(exit 9) & sleep 0.1; true": {},
		} {
			if got, output := run(t, s, script(text)); got != want {
				t.Errorf("%s: got %+v, want %+v\n%s", text, got, want, output)
			}
		}
	})
}

func TestOwnFailuresAreErrors(t *testing.T) {
	s, err := Start(Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	lost := script("true")
	lost.Dir = filepath.Join(t.TempDir(), "missing")
	if _, err := s.Run(t.Context(), lost, io.Discard, io.Discard); err == nil || !s.Alive() {
		t.Errorf("a missing folder gave %v; alive: %v", err, s.Alive())
	}
	_, closed := io.Pipe()
	closed.Close()
	if _, err := s.Run(t.Context(), script("head -c 1000000 /dev/zero"), closed, io.Discard); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("a failing writer gave %v", err)
	}
	if _, err := s.Run(t.Context(), script("kill -KILL $PPID"), io.Discard, io.Discard); err == nil || s.Alive() {
		t.Errorf("a killed supervisor gave %v; alive: %v", err, s.Alive())
	}
}

func TestNothingOutlivesItsCommand(t *testing.T) {
	eachMode(t, func(t *testing.T, s *Supervisor) {
		text, survive := escapees(t)
		if exit, output := run(t, s, script(text)); exit != (Exit{}) || output != "started\n" || survive() {
			t.Errorf("after an exit: %+v, %q, survivors: %v", exit, output, survive())
		}

		hang := script(text + "trap 'echo asked; exit 0' TERM; sleep 600 & wait")
		hang.Timeout = time.Second
		if exit, output := run(t, s, hang); exit != (Exit{TimedOut: true}) || output != "started\nasked\n" || survive() {
			t.Errorf("after a time-out: %+v, %q, survivors: %v", exit, output, survive())
		}

		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		_, err := s.Run(ctx, script(text+"sleep 600"), onWrite(cancel), io.Discard)
		if !errors.Is(err, context.Canceled) || survive() {
			t.Errorf("after a cancellation: %v, survivors: %v", err, survive())
		}
		if _, output := run(t, s, script("echo again")); output != "again\n" {
			t.Errorf("the next command printed %q", output)
		}
	})
}

type onWrite func()

func (f onWrite) Write(p []byte) (int, error) {
	f()
	return len(p), nil
}

func TestNothingOutlivesAKilledCaller(t *testing.T) {
	eachMode(t, func(t *testing.T, _ *Supervisor) {
		text, survive := escapees(t)
		caller := exec.Command(os.Args[0], text+"yes")
		caller.Env = append(os.Environ(), "PROC_TEST_ROLE="+filepath.Base(t.Name()))
		caller.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
		output, err := caller.StdoutPipe()
		if err := errors.Join(err, caller.Start()); err != nil {
			t.Fatal(err)
		}
		if line, _ := bufio.NewReader(output).ReadString('\n'); line != "started\n" || !survive() {
			t.Errorf("the command printed %q", line)
		}
		if err := syscall.Kill(-caller.Process.Pid, syscall.SIGKILL); err != nil {
			t.Fatal(err)
		}
		_ = caller.Wait()
		for attempt := 0; survive(); attempt++ {
			if attempt == 600 {
				t.Fatal("processes survive")
			}
			time.Sleep(50 * time.Millisecond)
		}
	})
}

func TestMemoryCapCountsUsedPagesOfAllProcesses(t *testing.T) {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	eachMode(t, func(t *testing.T, s *Supervisor) {
		for text, over := range map[string]bool{
			"$HOG 10 300ms": false, // reserves 4 GB
			"$HOG 100 1m & $HOG 100 1m & $HOG 100 1m; :": true,
		} {
			c := script(text)
			c.Env, c.Memory = append(c.Env, "PROC_TEST_ROLE=hog", "HOG="+self), 250<<20
			if exit, output := run(t, s, c); exit.OverMemory != over || (exit.Code == 0) == over {
				t.Errorf("%s: %+v\n%s", text, exit, output)
			}
		}
	})
}

func TestOutputArrivesWhole(t *testing.T) {
	eachMode(t, func(t *testing.T, s *Supervisor) {
		var stdout strings.Builder
		var stderr, tail Tail
		_, err := s.Run(t.Context(), script(`head -c 3000000 /dev/zero; printf '\377end'; echo oops >/dev/stderr`), io.MultiWriter(&stdout, &tail), &stderr)
		want := strings.Repeat("\x00", 3_000_000) + "\xffend"
		if err != nil || stdout.String() != want || stderr.String() != "oops\n" {
			t.Errorf("got %d bytes and %q, %v", stdout.Len(), stderr.String(), err)
		}
		if tail.String() != want[len(want)-TailBytes:] || cap(tail.kept) > 4*TailBytes {
			t.Errorf("the tail has %d bytes and room for %d", len(tail.String()), cap(tail.kept))
		}
	})
}
