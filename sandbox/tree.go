package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"sync"
	"time"
)

// Command is a shell command to run in a tree.
type Command struct {
	// Script is run by `sh -c` in the tree's root, with /dev/null as its input.
	Script string
	// Env is the whole environment. TMPDIR is set to an empty private folder,
	// and paths into the checkout are made to lead into the tree.
	Env []string
	// Timeout is when all of its processes get SIGTERM, and a second later SIGKILL. 0 is none.
	Timeout time.Duration
	// Memory caps the bytes that its processes hold together. 0 is no cap.
	Memory int64
	// Stdout and Stderr, if set, get the full streams as they arrive, one write at a time.
	Stdout, Stderr io.Writer
	// Alone makes it wait until no other command of this process runs, and keeps others waiting.
	Alone bool
}

// Result is how a command ended. With TimedOut or OverMemory it was stopped,
// whatever ExitCode says.
type Result struct {
	ExitCode   int    // -1 if a signal ended the shell
	Signal     string // such as "SIGKILL"
	TimedOut   bool
	OverMemory bool
	// Displaced means that it was stopped on asking for a port or a temporary file that another command had.
	// That says nothing about the tree: run it again in a new one, where it will wait its turn.
	Displaced bool
	// Crowded means that it ran beside others where such meetings cannot be seen. Trust a failure only if it repeats Alone.
	Crowded  bool
	Duration time.Duration
	// Stdout and Stderr hold the last 100,000 bytes of each stream.
	Stdout, Stderr string
}

// shareable returns a copy that several lanes can run at once.
func (c Command) shareable() *Command {
	mu := new(sync.Mutex)
	for _, w := range []*io.Writer{&c.Stdout, &c.Stderr} {
		if *w != nil {
			*w = lockedWriter{mu, *w}
		}
	}
	return &c
}

type lockedWriter struct {
	mu *sync.Mutex
	w  io.Writer
}

func (l lockedWriter) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.w.Write(p)
}

var errReleased = errors.New("the sandbox tree is released")

// Tree is a lent tree. It is not safe for concurrent use.
type Tree struct {
	pool     *Pool
	lane     *lane
	scratch  string
	files    []File
	commands []Command
	keep     bool
	released bool
}

// furnish makes a clean tree in l and applies files to it.
func (p *Pool) furnish(ctx context.Context, l *lane, files []File) (*Tree, error) {
	converted, err := p.base.convert(ctx, files)
	if err == nil {
		err = l.reset()
	}
	if err == nil && l.warmth != nil {
		err = touchFiles(l.view(), l.warmth.outdated)
	}
	if err == nil {
		err = applyFiles(l.view(), converted)
	}
	t := &Tree{pool: p, lane: l, files: files}
	if err == nil {
		t.scratch, err = os.MkdirTemp(l.scratch(), "")
	}
	if err != nil {
		return nil, fmt.Errorf("cannot prepare a sandbox: %w; try again, or with another --sandbox", err)
	}
	return t, nil
}

// Dir returns the root as commands see it. Under the overlay that is the
// checkout's own path, so use FS to read the tree from outside.
func (t *Tree) Dir() string { return t.lane.root }

// Scratch returns a private folder outside the tree, at the same path for
// commands and for the caller. It starts empty and is gone after Release.
func (t *Tree) Scratch() string { return t.scratch }

// View returns the root as this process reaches it. It is valid until Release.
func (t *Tree) View() string { return t.lane.view() }

// FS returns the tree's present files. It is valid until Release.
func (t *Tree) FS() fs.FS { return os.DirFS(t.lane.view()) }

// Run runs a command until all of its processes are gone. An error is a fault
// of the machine or the end of ctx, never the command's own failure.
func (t *Tree) Run(ctx context.Context, c Command) (Result, error) {
	if t.released {
		return Result{}, errReleased
	}
	t.commands = append(t.commands, c)
	return t.lane.run(ctx, c)
}

// KeepCaches makes Release hand the build caches that this tree's commands
// warmed to later trees. It is meant for the baseline; only the first tree
// released after it counts.
func (t *Tree) KeepCaches() error {
	if t.released {
		return errReleased
	}
	t.keep = true
	return nil
}

// Release returns the tree to the pool. Calling it again does nothing.
func (t *Tree) Release() error {
	if t.released {
		return nil
	}
	t.released = true
	err := removeAll(t.scratch)
	if t.lane.supervisor.Alive() {
		err = errors.Join(err, t.lane.retire())
		if err == nil && t.keep {
			err = t.pool.keepCaches(t)
		}
	}
	return errors.Join(err, t.pool.giveBack(t.lane, err == nil))
}
