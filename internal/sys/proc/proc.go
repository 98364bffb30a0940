// Package proc runs commands so that none of their processes outlives them.
//
// A Supervisor is a second copy of this program. It adopts every orphan of the
// command it runs, and kills them all when the command ends or when its
// connection to this process closes, as it does on kill -9. It serves many
// commands in turn, so its start-up is paid once.
package proc

import (
	"cmp"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"
	"time"
)

// Options say how a Supervisor is set apart from this process.
type Options struct {
	// Namespaces gives it its own mounts and process ids (Linux only).
	Namespaces bool
	// IsolateNet gives each command a new network with only a loopback. It implies Namespaces.
	IsolateNet bool
	// Hold stays open until its last process is gone, and so does a lock on it.
	Hold *os.File
	// Register is the file that holds Claims, the same for all commands that may meet.
	Register string
}

// Command is a program to run with /dev/null as its input.
type Command struct {
	Args    []string // Args[0] is the program's path
	Dir     string
	Env     []string      // the whole environment
	Timeout time.Duration // 0 for none
	Memory  int64         // bytes held by all of its processes together; 0 for no cap
	// Writable, if set, are the only paths below which it may write, where the kernel can enforce that.
	Writable []string
	Claims   Claims
}

// Exit is how a command ended.
type Exit struct {
	Code       int    // -1 if a signal ended it
	Signal     string // such as "SIGKILL"
	TimedOut   bool
	OverMemory bool
	Duration   time.Duration
	Watched    bool   // its Claims were enforced
	Displaced  string // what it was stopped for asking for, since another command had it
}

// Mount holds the arguments of mount(2). With no Type it is a bind mount.
type Mount struct {
	Source, Target, Type, Data string
	Optional                   bool // left out if it is a bind that fails, or another mount whose folders have gone
}

// request is a message to the supervisor, with one field set.
type request struct {
	Run     *Command
	Mount   []Mount
	Unmount bool
	Stop    bool // ends the running command; has no reply of its own
}

// reply is a message from the supervisor. Each request gets one that is Done.
type reply struct {
	Stdout, Stderr []byte
	Started        int // the command's process id
	Done           bool
	Exit           Exit
	Err            string
}

// Supervisor runs one command at a time. It is not safe for concurrent use.
type Supervisor struct {
	cmd        *exec.Cmd
	pipe       io.Closer
	requests   *gob.Encoder
	replies    *gob.Decoder
	stderr     Tail
	namespaces bool
	group      int   // the process group of the running command
	lost       error // set once the supervisor is gone
}

// Start starts a supervisor. The caller closes it.
func Start(o Options) (*Supervisor, error) {
	self, err := executable()
	if err != nil {
		return nil, err
	}
	o.Namespaces = o.Namespaces || o.IsolateNet
	attributes, err := supervisorAttributes(o.Namespaces)
	if err != nil {
		return nil, err
	}
	s := &Supervisor{namespaces: o.Namespaces}
	s.cmd = &exec.Cmd{
		Path: self, Args: []string{supervisorName, plainMode}, Dir: "/",
		Env: append(os.Environ(), "GOMAXPROCS=2"), Stderr: &s.stderr, SysProcAttr: attributes,
	}
	if o.IsolateNet {
		s.cmd.Args[1] = networkMode
	} else if o.Namespaces {
		s.cmd.Args[1] = namespaceMode
	}
	register, err := os.OpenFile(cmp.Or(o.Register, os.DevNull), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	defer register.Close()
	s.cmd.ExtraFiles = []*os.File{cmp.Or(o.Hold, register), register}
	stdin, err := s.cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	stdout, err := s.cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := s.cmd.Start(); err != nil {
		if o.Namespaces {
			return nil, fmt.Errorf("cannot create namespaces: %w", err)
		}
		return nil, fmt.Errorf("cannot start the process supervisor: %w", err)
	}
	s.pipe, s.requests, s.replies = stdin, gob.NewEncoder(stdin), gob.NewDecoder(stdout)
	if _, err := s.await(io.Discard, io.Discard); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// Run runs a command until all of its processes are gone. The error is never
// the command's own failure: it could not start, the supervisor died, a writer
// failed or ctx ended.
func (s *Supervisor) Run(ctx context.Context, c Command, stdout, stderr io.Writer) (Exit, error) {
	if ctx.Err() != nil {
		return Exit{}, context.Cause(ctx)
	}
	if err := s.send(request{Run: &c}); err != nil {
		return Exit{}, err
	}
	sent := make(chan struct{})
	disarm := context.AfterFunc(ctx, func() {
		defer close(sent)
		_ = s.requests.Encode(request{Stop: true}) // await reports a broken connection
	})
	exit, err := s.await(stdout, stderr)
	if !disarm() {
		<-sent
		return exit, context.Cause(ctx)
	}
	return exit, err
}

// Mount makes mounts that only this supervisor's commands see. Binds come last, outer targets first, so
// no source is hidden by another's target.
func (s *Supervisor) Mount(mounts []Mount) error {
	if len(mounts) == 0 {
		return nil
	}
	return s.changeMounts(request{Mount: mounts})
}

// Unmount undoes every Mount.
func (s *Supervisor) Unmount() error {
	if !s.namespaces {
		return nil
	}
	return s.changeMounts(request{Unmount: true})
}

func (s *Supervisor) changeMounts(r request) error {
	if !s.namespaces {
		return errors.New("mounting needs namespaces")
	}
	if err := s.send(r); err != nil {
		return err
	}
	_, err := s.await(io.Discard, io.Discard)
	return err
}

// Reach returns the path by which this process sees what commands see at path.
func (s *Supervisor) Reach(path string) string {
	if !s.namespaces {
		return path
	}
	return fmt.Sprintf("/proc/%d/root%s", s.cmd.Process.Pid, path)
}

// Alive reports whether the supervisor still answered when last asked.
func (s *Supervisor) Alive() bool { return s.lost == nil }

// Close ends the supervisor, and its mounts with it.
func (s *Supervisor) Close() error {
	if !s.Alive() {
		return nil
	}
	s.lost = errors.New("the process supervisor is closed")
	return errors.Join(s.pipe.Close(), s.cmd.Wait())
}

func (s *Supervisor) send(r request) error {
	if s.lost != nil {
		return s.lost
	}
	if err := s.requests.Encode(r); err != nil {
		return s.lose(err)
	}
	return nil
}

// await passes output on until the last reply to a request.
func (s *Supervisor) await(stdout, stderr io.Writer) (Exit, error) {
	var writeErr error
	for {
		var r reply
		if err := s.replies.Decode(&r); err != nil {
			return Exit{}, s.lose(err)
		}
		switch {
		case r.Done:
			s.group = 0
			if r.Err != "" {
				return Exit{}, errors.New(r.Err)
			}
			return r.Exit, writeErr
		case r.Started != 0:
			s.group = r.Started
		case writeErr != nil: // keep reading, or the command would block
		case len(r.Stdout) > 0:
			_, writeErr = stdout.Write(r.Stdout)
		default:
			_, writeErr = stderr.Write(r.Stderr)
		}
	}
}

// lose cleans up after a supervisor that stopped answering.
func (s *Supervisor) lose(cause error) error {
	if s.group != 0 && !s.namespaces { // a pid namespace dies with its first process
		_ = syscall.Kill(-s.group, syscall.SIGKILL)
	}
	_ = s.cmd.Process.Kill()
	if err := s.cmd.Wait(); err != nil {
		cause = err
	}
	s.lost = fmt.Errorf("the process supervisor died: %w", cause)
	if said := s.stderr.String(); said != "" {
		s.lost = fmt.Errorf("%w: %.500s", s.lost, said)
	}
	return s.lost
}

// RunScript runs one script for sh under a supervisor of its own, so that nothing it starts outlives it.
func RunScript(ctx context.Context, script, dir string, env []string, stdout, stderr io.Writer) (Exit, error) {
	supervisor, err := Start(Options{})
	if err != nil {
		return Exit{}, err
	}
	defer supervisor.Close()
	return supervisor.Run(ctx, Command{Args: []string{"/bin/sh", "-c", script}, Dir: dir, Env: env}, stdout, stderr)
}
