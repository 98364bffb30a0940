package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/patchwinnow/winnow/internal/output/render"
	"github.com/patchwinnow/winnow/internal/shell"
	"github.com/patchwinnow/winnow/internal/sys/proc"
	"github.com/patchwinnow/winnow/sandbox"
)

// Tree is a lent state of the whole container. Its methods mean what sandbox.Tree's do.
type Tree struct {
	pool    *Pool
	scratch string
	pending string // shell code that writes the tree's files; it shares an exec with the first command
	wanted  []string
	used    bool
	keep    bool
}

func (p *Pool) newTree(files []sandbox.File) (t *Tree, err error) {
	t = &Tree{pool: p}
	if t.scratch, err = os.MkdirTemp(p.share, "scratch-"); err == nil && len(files) > 0 {
		t.pending, err = Lay(t.scratch, files)
	}
	return t, err
}

// Dir returns the repository's folder as commands see it.
func (t *Tree) Dir() string { return t.pool.options.Dir }

// Scratch returns a private folder at the same path for commands and for the caller.
func (t *Tree) Scratch() string { return t.scratch }

// Fetch has the files that later commands write copied to Fetched, if their names could match one of some globs.
func (t *Tree) Fetch(globs []string) { t.wanted = globs }

// Fetched holds what Fetch asked for, by its path from Dir.
func (t *Tree) Fetched() fs.FS { return os.DirFS(filepath.Join(t.scratch, "fetched")) }

// KeepCaches makes Release hand Python's bytecode of the unchanged files to later trees. It is for trusted code only.
func (t *Tree) KeepCaches() error {
	t.keep = true
	return nil
}

// Release returns the tree to the pool. It is called once.
func (t *Tree) Release() (err error) {
	p := t.pool
	defer p.turn.Release(1)
	if !p.layered {
		err = p.dropContainer()
	} else if t.keep {
		err = p.keep("caches")
	}
	_ = os.RemoveAll(t.scratch) // what root wrote just before a time-out may stay, where no later layer sees it
	return err
}

// Run runs a command. Its Env is added to the image's. After a time-out or an error the tree runs no other.
// An error is an Error, ErrMemory, sandbox.ErrBadPath, a fault of this machine or the end of ctx.
func (t *Tree) Run(ctx context.Context, c sandbox.Command) (result sandbox.Result, err error) {
	p := t.pool
	if p.container == nil {
		return result, Error{errors.New("the container is gone")}
	}
	if err := t.writeCommand(c); err != nil {
		return result, err
	}
	mode := "direct"
	if p.layered {
		mode = map[bool]string{false: "new", true: "same"}[t.used]
	}
	t.used, t.pending = true, ""
	var stdout, stderr proc.Tail
	limited, cancel := context.WithCancel(ctx)
	defer cancel()
	if c.Timeout > 0 {
		defer time.AfterFunc(c.Timeout, cancel).Stop()
	}
	client := p.command(limited, "exec", p.container.name, "/bin/sh", filepath.Join(p.share, "run.sh"), mode, layersFolder, t.scratch)
	writing := new(sync.Mutex)
	client.Stdout, client.Stderr = stream{writing, &stdout, c.Stdout}, stream{writing, &stderr, c.Stderr}
	began := time.Now()
	failure := client.Run()
	result = sandbox.Result{Duration: time.Since(began), Stdout: stdout.String(), Stderr: stderr.String()}

	// The command's status comes by a file, since the client's own cannot be told from it.
	notes := readNotes(filepath.Join(p.share, "notes"))
	result.ExitCode, err = strconv.Atoi(notes["exit"])
	switch _, started := notes["started"]; {
	case failure != nil && limited.Err() != nil:
		// Ending the client does not end the command.
		result.TimedOut, result.ExitCode = true, -1
		if err = cmp.Or(context.Cause(ctx), p.dropContainer()); err == nil && readNotes(filepath.Join(p.share, "notes"))["kills"] != notes["before"] {
			err = ErrMemory // which may be why it hung
		} else if err == nil && !started {
			err = Error{fmt.Errorf("%s exec: the command had not started after %s", p.engine.name, c.Timeout)}
		}
		return result, err
	case err == nil && notes["kills"] != notes["before"]:
		return result, ErrMemory
	case err == nil && notes["unwritable"] != "" && !strings.Contains(result.Stderr, "No space left"):
		return result, fmt.Errorf("%w%s", sandbox.ErrBadPath, render.LastLine(result.Stderr))
	case err == nil && notes["folder"] != "":
		return result, fmt.Errorf("the image %s has no folder %s", p.options.Image, t.Dir())
	case err != nil || failure != nil || !started:
		err = p.engine.failed("exec", cmp.Or(failure, errors.New("the command did not start")), result.Stderr)
		if started {
			err = Error{fmt.Errorf("%s exec: the container was lost while a command ran", p.engine.name)}
		}
		return result, errors.Join(err, p.dropContainer())
	}
	return result, nil
}

// writeCommand writes the files that run.sh runs. Variables go by file, since ps would show arguments.
func (t *Tree) writeCommand(c sandbox.Command) error {
	in := func(name string) string { return shell.Quote(filepath.Join(t.scratch, name)) }
	lines := []string{"cd " + shell.Quote(t.Dir()) + " || { echo folder missing >&4; exit 1; }"}
	if t.pending != "" {
		lines = append(lines, "("+t.pending+"\n) >&2 || { echo unwritable files >&4; exit 1; }")
	}
	lines = append(lines, "echo started >&4", "exec 4>&-", "(")
	for _, entry := range c.Env {
		lines = append(lines, "command export "+shell.Quote(entry)+" 2>/dev/null") // a shell cannot take every name
	}
	lines = append(lines, "exec /bin/sh "+in("script.sh"), ")", "status=$?")
	for _, glob := range t.wanted {
		name := path.Base(glob)
		if strings.ContainsAny(name, "{}") {
			name = "*" // find knows no alternatives
		}
		lines = append(lines, fmt.Sprintf("mkdir -p %s; find . -type f -name %s -newer %s -exec cp --parents -t %[1]s {} +",
			in("fetched"), shell.Quote(name), in("command.sh")))
	}
	return errors.Join(
		os.WriteFile(filepath.Join(t.pool.share, "notes"), nil, 0o600),
		replaceFile(filepath.Join(t.scratch, "script.sh"), c.Script+"\n"),
		replaceFile(filepath.Join(t.scratch, "command.sh"), strings.Join(lines, "\n")+"\nexit $status\n"))
}

// replaceFile does not follow a link that an earlier command left at the path.
func replaceFile(name, content string) error {
	if err := os.RemoveAll(name); err != nil {
		return err
	}
	return os.WriteFile(name, []byte(content), 0o644)
}

// readNotes reads the lines that the scripts leave: a word, and perhaps a value. The last of each word counts.
func readNotes(name string) map[string]string {
	text, _ := os.ReadFile(name) // without it, the command is taken not to have ended
	notes := map[string]string{}
	for line := range strings.Lines(string(text)) {
		word, value, _ := strings.Cut(strings.TrimSpace(line), " ")
		notes[word] = value
	}
	return notes
}

// stream is one of a command's two, which take turns at writing.
type stream struct {
	turn *sync.Mutex
	tail *proc.Tail
	rest io.Writer // or nil
}

func (s stream) Write(p []byte) (int, error) {
	s.turn.Lock()
	defer s.turn.Unlock()
	if n, err := s.tail.Write(p); s.rest == nil {
		return n, err
	}
	return s.rest.Write(p)
}
