package pipeline

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"sync"
	"sync/atomic"
	"testing/fstest"

	"github.com/patchwinnow/winnow/internal/engine"
	"github.com/patchwinnow/winnow/internal/judge"
	"github.com/patchwinnow/winnow/sandbox"
)

// containers is the executor over an image.
type containers struct {
	*image
	settings *settings
	base     fs.FS

	settingUp sync.Mutex
	isSetUp   bool
}

// image is an instance's image, running.
type image struct {
	name, engine string
	pool         *engine.Pool
	survey       *engine.Survey
	starved      atomic.Bool // some attempt met a memory kill, so the next run may know more
}

func (c *containers) setUp(ctx context.Context) (err error) {
	c.settingUp.Lock()
	defer c.settingUp.Unlock()
	if s := c.settings; !c.isSetUp && s.SetupCommand != "" {
		err = c.pool.SetUp(ctx, sandbox.Command{Script: s.SetupCommand, Env: slices.Concat(c.survey.Env, s.env), Timeout: max(s.Timeout, setupTimeout)})
	}
	c.isSetUp = err == nil
	return err
}

func (c *containers) observe(ctx context.Context, p *probe, a attempt) (*judge.Observation, error) {
	if err := c.setUp(ctx); err != nil {
		return nil, err
	}
	env := c.settings.env
	if p.script == "" { // a benchmark's script activates what it needs
		env = slices.Concat(c.survey.Env, env)
	}
	lend := func(files []sandbox.File) (tree, error) {
		t, err := c.pool.Lend(ctx, files)
		return &imageTree{t, layOver(c.base, files)}, err
	}
	o, err := a.make(ctx, p, c.settings, env, lend)
	if errors.As(err, new(engine.Error)) { // once more, in a new container
		o, err = a.make(ctx, p, c.settings, env, lend)
	}
	if errors.Is(err, engine.ErrMemory) {
		c.starved.Store(true)
		if a.files == nil && p.stage != stageGrade { // nobody is blamed for the base
			return &judge.Observation{Result: sandbox.Result{ExitCode: -1, OverMemory: true, Stderr: err.Error()}}, nil
		}
	}
	return o, err
}

func (c *containers) describe(context.Context) place {
	return place{kind: c.engine, note: c.pool.Note()}
}

func (*containers) tryAnother(string, func(executor) bool) error { return nil }

func (c *containers) close() error { return c.pool.Close() }

// imageTree shows this process a tree's files as they were before any command, and without the ignored ones.
type imageTree struct {
	*engine.Tree
	files fs.FS
}

func (*imageTree) View() string { return "" }
func (t *imageTree) FS() fs.FS  { return t.files }

// laidOver is a base with some files written. Its folders list the base's.
type laidOver struct {
	base    fs.FS
	written fstest.MapFS // nil for a file that is removed
}

func layOver(base fs.FS, files []sandbox.File) fs.FS {
	l := laidOver{base, fstest.MapFS{}}
	for _, f := range files {
		if l.written[f.Path] = nil; !f.Remove {
			l.written[f.Path] = &fstest.MapFile{Data: f.Content, Mode: f.Mode.Perm()}
		}
	}
	return l
}

func (l laidOver) Open(name string) (fs.File, error) {
	if file, changed := l.written[name]; file != nil {
		return fstest.MapFS{name: file}.Open(name)
	} else if changed {
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
	}
	return l.base.Open(name)
}
