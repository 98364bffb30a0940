package proc

import (
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// The arguments that turn this program into a supervisor.
const (
	supervisorName = "winnow-supervisor"
	plainMode      = "plain"
	namespaceMode  = "namespaces"
	networkMode    = "namespaces+network"
)

const (
	// grace is the time between SIGTERM and SIGKILL.
	grace = time.Second
	// killLimit is how long processes may take to die of SIGKILL.
	killLimit = time.Minute
	// The descriptors of Options.Hold and Options.Register.
	heldFile, registerFile = 3, 4
	// pipeCapacity is the most that a pipe can hold, by Linux's default limit.
	pipeCapacity = 1 << 20
)

// Hooking in here makes every binary that imports the package, test binaries
// included, able to act as its own supervisor.
func init() {
	if len(os.Args) == 2 && os.Args[0] == supervisorName {
		serve(os.Args[1])
		syscall.Exit(0) // os.Exit would run the exit hooks of -race and -cover
	}
}

// server is the supervisor's end of the connection.
type server struct {
	namespaces, isolateNet bool
	mounted                []string
	requests               chan request // closed when the other end is gone
	mu                     sync.Mutex
	replies                *gob.Encoder
}

func serve(mode string) {
	syscall.CloseOnExec(heldFile)
	syscall.CloseOnExec(registerFile)
	withstandSignals()

	s := &server{
		namespaces: mode != plainMode, isolateNet: mode == networkMode,
		requests: make(chan request), replies: gob.NewEncoder(os.Stdout),
	}
	go s.read()
	s.finish(Exit{}, becomeSupervisor(s.namespaces))
	for r := range s.requests {
		switch {
		case r.Run != nil:
			s.finish(s.run(*r.Run))
		case r.Mount != nil:
			targets, err := mount(r.Mount)
			s.mounted = append(s.mounted, targets...)
			s.finish(Exit{}, err)
		case r.Unmount:
			s.finish(Exit{}, unmount(s.mounted))
			s.mounted = nil
		}
	}
}

func withstandSignals() {
	// Caught rather than ignored, because commands would inherit the ignoring.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGPIPE)
}

func (s *server) read() {
	defer close(s.requests)
	decoder := gob.NewDecoder(os.Stdin)
	for {
		var r request
		if decoder.Decode(&r) != nil {
			return
		}
		s.requests <- r
	}
}

func (s *server) send(r reply) {
	s.mu.Lock()
	defer s.mu.Unlock()
	_ = s.replies.Encode(r) // read notices when the other end is gone
}

func (s *server) finish(exit Exit, err error) {
	r := reply{Done: true, Exit: exit}
	if err != nil {
		r.Err = err.Error()
	}
	s.send(r)
}

func (s *server) run(c Command) (Exit, error) {
	w := newWarden(c.Claims)
	defer w.close()
	if !w.await(s.requests) {
		return Exit{}, errors.New("stopped while waiting for another command")
	}
	stdin, err := os.Open(os.DevNull)
	if err != nil {
		return Exit{}, err
	}
	defer stdin.Close()
	stdout, err := newRelay(func(p []byte) { s.send(reply{Stdout: p}) })
	if err != nil {
		return Exit{}, err
	}
	defer stdout.close()
	stderr, err := newRelay(func(p []byte) { s.send(reply{Stderr: p}) })
	if err != nil {
		return Exit{}, err
	}
	defer stderr.close()

	began := time.Now()
	var pid int
	var watched bool
	started := make(chan struct{})
	go func() {
		defer close(started)
		runtime.LockOSThread() // never unlocked: the thread's restrictions end with it
		if err = s.restrictThread(c); err != nil {
			return
		}
		watched = c.Claims.Watch && w.watchThread()
		if pid, err = syscall.ForkExec(c.Args[0], c.Args, &syscall.ProcAttr{
			Dir: c.Dir, Env: c.Env,
			Files: []uintptr{stdin.Fd(), stdout.in.Fd(), stderr.in.Fd()},
			Sys:   &syscall.SysProcAttr{Setsid: true},
		}); err != nil {
			err = fmt.Errorf("cannot start %s in %s: %w", c.Args[0], c.Dir, err)
		}
	}()
	<-started
	if err != nil {
		return Exit{}, err
	}
	s.send(reply{Started: pid})
	exit := s.watch(c, newFamily(pid), began, w.displaced)
	exit.Watched = watched
	return exit, nil
}

// restrictThread sets what a command inherits from the thread that starts it.
func (s *server) restrictThread(c Command) error {
	if s.isolateNet {
		if err := enterPrivateNetwork(); err != nil {
			return fmt.Errorf("cannot make a private network: %w", err)
		}
	}
	if s.namespaces {
		if err := dropCapabilities(); err != nil {
			return err
		}
	}
	if c.Writable == nil {
		return nil
	}
	return confineThread(c.Writable)
}

// watch enforces the command's limits, and returns when its last process is gone.
func (s *server) watch(c Command, f *family, began time.Time, displaced <-chan string) Exit {
	ended, empty := reap(f.leader)
	var deadline, poll <-chan time.Time
	if c.Timeout > 0 {
		deadline = time.After(c.Timeout)
	}
	if c.Memory > 0 || !adoptsOrphans {
		poll = time.Tick(pollInterval)
	}

	var exit Exit
	for running := true; running; {
		select {
		case <-ended.done:
			running = false
		case exit.Displaced = <-displaced:
			running = false
		case <-poll:
			members := f.members()
			exit.OverMemory = c.Memory > 0 && f.holdMore(members, c.Memory)
			running = !exit.OverMemory
		case <-deadline:
			exit.TimedOut, running = true, false
			f.terminate(empty)
		case <-s.requests:
			running = false
			f.terminate(empty)
		}
	}
	exit.Duration = time.Since(began)
	if !f.kill(empty) {
		// Carrying on would mix them up with the next command's.
		fmt.Fprintln(os.Stderr, "cannot kill processes", f.members())
		syscall.Exit(1)
	}

	exit.Code = ended.status.ExitStatus()
	if ended.status.Signaled() {
		exit.Signal = unix.SignalName(ended.status.Signal())
	}
	return exit
}

// ending is the status of a process, valid once done is closed.
type ending struct {
	done   chan struct{}
	status syscall.WaitStatus
}

// reap collects children, adopted ones included, and closes empty when none is left.
func reap(leader int) (ended *ending, empty chan struct{}) {
	ended, empty = &ending{done: make(chan struct{})}, make(chan struct{})
	go func() {
		defer close(empty)
		for {
			var status syscall.WaitStatus
			pid, err := syscall.Wait4(-1, &status, 0, nil)
			if err != nil && !errors.Is(err, syscall.EINTR) {
				return
			}
			if pid == leader {
				leader, ended.status = 0, status
				close(ended.done)
			}
		}
	}()
	return ended, empty
}

// terminate asks every process to end, and gives them the grace period.
func (f *family) terminate(empty <-chan struct{}) {
	f.signal(syscall.SIGTERM)
	select {
	case <-empty:
	case <-time.After(grace):
	}
}

// kill repeats, since a process may fork between being listed and being killed.
// It gives up on those that belong to another user or hang in the kernel.
func (f *family) kill(empty <-chan struct{}) bool {
	for began := time.Now(); time.Since(began) < killLimit; {
		f.signal(syscall.SIGKILL)
		select {
		case <-empty:
			return true
		case <-time.After(5 * time.Millisecond):
		}
	}
	return false
}

func (f *family) signal(sig syscall.Signal) {
	members := f.members()
	_ = syscall.Kill(-f.leader, sig) // fails when they have all ended
	for _, pid := range members {
		if group, err := syscall.Getpgid(pid); err == nil && group != f.leader {
			_ = syscall.Kill(pid, sig)
		}
	}
}

// relay is a pipe whose contents go to a function.
type relay struct {
	in, out *os.File
	deliver func([]byte)
	buffer  []byte
	idle    chan struct{}
}

func newRelay(deliver func([]byte)) (*relay, error) {
	out, in, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	r := &relay{in: in, out: out, deliver: deliver, buffer: make([]byte, 32<<10), idle: make(chan struct{})}
	go func() {
		defer close(r.idle)
		for {
			n, err := out.Read(r.buffer)
			if err != nil {
				return
			}
			deliver(r.buffer[:n])
		}
	}()
	return r, nil
}

// close delivers what the pipe holds now. It does not wait for the end of the
// stream, because a process outside the family may have been handed the pipe.
func (r *relay) close() {
	defer r.out.Close()
	defer r.in.Close()
	_ = r.out.SetReadDeadline(time.Now())
	<-r.idle
	raw, err := r.out.SyscallConn()
	if err != nil {
		return
	}
	_ = raw.Control(func(fd uintptr) {
		for total := 0; total < pipeCapacity; {
			n, _ := syscall.Read(int(fd), r.buffer) // os.Pipe made it non-blocking
			if n <= 0 {
				return
			}
			r.deliver(r.buffer[:n])
			total += n
		}
	})
}
