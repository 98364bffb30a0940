package pipeline

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"time"

	"github.com/patchwinnow/winnow/internal/judge"
	"github.com/patchwinnow/winnow/internal/runner"
	"github.com/patchwinnow/winnow/sandbox"
)

// warmed is the executor over one command that has started at the base, and forks a run for each attempt. Those runs
// cannot write in its tree, so putting a candidate's files back makes that clean.
//
// It takes one attempt at a time. Its user must not run other commands while it is open: they may wait for this one to end.
type warmed struct {
	*sandboxes
	base   fs.FS
	tree   *sandbox.Tree
	server *runner.Server
	stop   func() // ends the command, and waits for that
}

// errUnwritable is for files that only a new tree can get. Unlike runner.ErrCannotFork, it leaves the executor usable.
var errUnwritable = errors.New("the files cannot be put into a warm tree")

// warm starts a probe, which waits just before it would touch one of the paths.
func (s *sandboxes) warm(ctx context.Context, p *probe, base fs.FS, paths []string) (_ *warmed, err error) {
	pool, err := s.open(ctx)
	if err != nil {
		return nil, err
	}
	w := &warmed{sandboxes: s, base: base}
	if w.tree, err = pool.Lend(ctx, s.built.under(nil)); err != nil {
		return nil, err
	}
	capture, err := runner.Start(runner.Options{
		Script: p.command, Env: withSteadyHashes(s.settings.env), Spec: p.spec, Lenient: true, ForkBefore: paths,
		Tree: w.tree.FS(), Dir: w.tree.Dir(), Scratch: w.tree.Scratch(),
	})
	if err == nil {
		w.server, err = capture.Serve()
	}
	if err != nil {
		return nil, errors.Join(err, w.tree.Release())
	}
	ctx, cancel := context.WithCancel(ctx)
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		// However it ends, the attempts that remain start cold, and meet any fault of the machine themselves.
		_, _ = w.tree.Run(ctx, sandbox.Command{Script: capture.Script, Env: capture.Env, Memory: s.settings.Memory})
		_ = w.server.Close()
	}()
	w.stop = func() { cancel(); <-ended }
	if err := w.server.Await(s.settings.fullTimeout()); err != nil {
		return nil, errors.Join(err, w.close())
	}
	return w, nil
}

func (w *warmed) observe(ctx context.Context, p *probe, a attempt) (*judge.Observation, error) {
	return a.make(ctx, p, w.settings, w.settings.env, w.lend)
}

func (w *warmed) close() error {
	w.stop()
	return w.tree.Release()
}

// warmTree is the warm command's tree with one candidate's files in it.
type warmTree struct {
	*sandbox.Tree
	server  *runner.Server
	scratch string
	root    *os.Root
	undo    []func() error
}

func (w *warmed) lend(files []sandbox.File) (_ tree, err error) {
	t := &warmTree{Tree: w.tree, server: w.server}
	if t.root, err = os.OpenRoot(w.tree.View()); err != nil {
		return nil, fmt.Errorf("%w: %w", runner.ErrCannotFork, err)
	}
	t.scratch, err = os.MkdirTemp(w.tree.Scratch(), "")
	for i := 0; i < len(files) && err == nil; i++ {
		err = t.put(files[i], w.base)
	}
	if err != nil {
		return nil, errors.Join(errUnwritable, t.Release())
	}
	return t, nil
}

// put writes a plain file in a folder that exists. One that git's filters convert is not as the base has it.
func (t *warmTree) put(f sandbox.File, base fs.FS) error {
	if _, err := t.root.Stat(path.Dir(f.Path)); err != nil || f.Remove || !f.Mode.IsRegular() {
		return errUnwritable
	}
	before, err := t.root.Lstat(f.Path)
	if errors.Is(err, fs.ErrNotExist) {
		t.undo = append(t.undo, func() error { return t.root.RemoveAll(f.Path) })
		return t.write(f, time.Now())
	} else if err != nil || !before.Mode().IsRegular() {
		return errUnwritable
	}
	old := sandbox.File{Path: f.Path, Mode: before.Mode()}
	old.Content, err = t.root.ReadFile(f.Path)
	if stored, _ := fs.ReadFile(base, f.Path); err != nil || !bytes.Equal(stored, old.Content) {
		return errUnwritable
	}
	// Compiled forms of a file are known by its time, to the second.
	t.undo = append(t.undo, func() error { return t.write(old, before.ModTime()) })
	return t.write(f, before.ModTime().Add(2*time.Second))
}

func (t *warmTree) write(f sandbox.File, at time.Time) error {
	return errors.Join(t.root.RemoveAll(f.Path), t.root.WriteFile(f.Path, f.Content, f.Mode.Perm()), t.root.Chtimes(f.Path, at, at))
}

func (t *warmTree) Scratch() string { return t.scratch }

func (t *warmTree) Run(_ context.Context, c sandbox.Command) (sandbox.Result, error) {
	began := time.Now()
	status, err := t.server.Run(t.scratch, c.Env, c.Timeout)
	return sandbox.Result{ExitCode: status, Duration: time.Since(began)}, err
}

func (t *warmTree) Release() error {
	err := os.RemoveAll(t.scratch)
	for _, undo := range t.undo {
		err = errors.Join(err, undo())
	}
	if err = errors.Join(err, t.root.Close()); err != nil {
		return fmt.Errorf("%w: %w", runner.ErrCannotFork, err)
	}
	return nil
}
