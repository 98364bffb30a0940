package engine

import (
	"cmp"
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/patchwinnow/winnow/internal/output/render"
	"github.com/patchwinnow/winnow/sandbox"
)

//go:embed scripts
var scripts embed.FS

// PoolOptions describe a Pool.
type PoolOptions struct {
	Image      string
	Dir        string // the repository's folder in it
	Memory     int64  // bytes; 0 is no cap
	IsolateNet bool
}

// Pool lends clean trees of one image, one at a time, so that no two commands meet at a port or share a memory kill.
// It is safe for concurrent use.
//
// It keeps one container, and gives each tree a copy-on-write layer over that container's whole root. Where that
// cannot be done, each tree gets a new container.
type Pool struct {
	engine  *Engine
	options PoolOptions
	owner   *owner
	share   string // a folder at the same path in the container
	release func() // of the image
	turn    *semaphore.Weighted

	// The rest belongs to whoever has the turn.
	image     *image
	container *container // or nil
	layered   bool
	note      string
	setup     *sandbox.Command
}

// OpenPool pulls the image if need be, and starts its container. The caller closes the pool.
func (e *Engine) OpenPool(ctx context.Context, o PoolOptions) (*Pool, error) {
	owner, err := e.newOwner(ctx)
	if err != nil {
		return nil, err
	}
	p := &Pool{
		engine: e, options: o, owner: owner, share: filepath.Join(owner.dir, "share"),
		release: e.images.hold(o.Image), turn: semaphore.NewWeighted(1),
	}
	if err := p.open(ctx); err != nil {
		return nil, errors.Join(err, p.Close())
	}
	return p, nil
}

func (p *Pool) open(ctx context.Context) (err error) {
	files, _ := fs.Sub(scripts, "scripts") // the name is valid
	if err := os.CopyFS(p.share, files); err != nil {
		return err
	}
	if p.image, err = p.engine.images.get(ctx, p.options.Image); err != nil {
		return err
	}
	if p.layered = len(p.image.Config.Volumes) == 0; !p.layered {
		p.note = "each run has a new container, since the image has volumes"
		return nil
	}
	if _, err = p.run(ctx, sandbox.Command{Script: ":", Timeout: stopLimit}, nil); errors.As(err, new(Error)) {
		p.layered, p.note = false, "each run has a new container, since no layer could be mounted: "+err.Error()
		return p.dropContainer()
	}
	return err
}

// Note says why each tree gets a new container, and is empty if not.
func (p *Pool) Note() string { return p.note }

// Scratch is a folder on this machine that goes with the pool, even after a kill.
func (p *Pool) Scratch() string { return p.owner.dir }

// Close removes the container. No tree may be out.
func (p *Pool) Close() error {
	defer p.release()
	return errors.Join(p.dropContainer(), p.owner.end())
}

func (p *Pool) dropContainer() error {
	if p.container == nil {
		return nil
	}
	defer func() { p.container = nil }()
	return p.container.stop()
}

// SetUp runs a command whose writes are part of every later tree. It comes before any Lend.
func (p *Pool) SetUp(ctx context.Context, c sandbox.Command) error {
	p.setup = &c
	if err := p.dropContainer(); err != nil {
		return err
	}
	return p.ensureContainer(ctx)
}

func (p *Pool) ensureContainer(ctx context.Context) (err error) {
	if p.container != nil {
		return nil
	}
	if p.container, err = p.startContainer(ctx); err != nil && ctx.Err() == nil {
		// Another run may have removed the image while no container had it.
		var again *image
		if again, err = p.engine.images.get(ctx, p.options.Image); err == nil {
			p.image = again
			p.container, err = p.startContainer(ctx)
		}
	}
	if err != nil || p.setup == nil {
		return err
	}
	t, err := p.newTree(nil)
	if err != nil {
		return err
	}
	result, err := t.Run(ctx, *p.setup)
	if err == nil && (result.ExitCode != 0 || result.TimedOut) {
		err = fmt.Errorf("%w%s", &sandbox.SetupError{Result: result}, render.LastLine(cmp.Or(result.Stderr, result.Stdout)))
	}
	if err == nil {
		err = p.keep("all")
	}
	if err != nil {
		return errors.Join(err, p.dropContainer())
	}
	return nil
}

// keep makes what the last tree wrote, or some of it, part of every later one. See keep.sh.
func (p *Pool) keep(what string) error {
	if !p.layered || p.container == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), cleanupLimit)
	defer cancel()
	_, err := p.engine.call(ctx, "exec", p.container.name, "/bin/sh", filepath.Join(p.share, "keep.sh"), layersFolder, what)
	return err
}

// Lend waits for its turn, and returns a clean tree with files applied. The caller releases it.
func (p *Pool) Lend(ctx context.Context, files []sandbox.File) (t *Tree, err error) {
	if err := p.turn.Acquire(ctx, 1); err != nil {
		return nil, context.Cause(ctx)
	}
	if err = p.ensureContainer(ctx); err == nil {
		t, err = p.newTree(files)
	}
	if err != nil {
		p.turn.Release(1)
	}
	return t, err
}

// ownLimit bounds the commands that are winnow's own.
const ownLimit = 10 * time.Minute

// run runs a command of our own in a clean tree. after, if set, may then read its scratch folder.
func (p *Pool) run(ctx context.Context, c sandbox.Command, after func(scratch string) error) (result sandbox.Result, err error) {
	t, err := p.Lend(ctx, nil)
	if err != nil {
		return result, err
	}
	defer func() { err = cmp.Or(err, t.Release()) }()
	c.Env = append(c.Env, "scratch="+t.Scratch())
	if result, err = t.Run(ctx, c); err == nil && result.TimedOut {
		err = Error{errors.New("the container does not answer")}
	} else if err == nil && result.ExitCode == 0 && after != nil {
		err = after(t.Scratch())
	}
	return result, err
}
