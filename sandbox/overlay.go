package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/patchwinnow/winnow/internal/proc"
)

// layers are the read-only layers that every overlay shares. From the top:
// what the set-up command left, the base, the mask, the checkout. They are
// fixed once Open returns.
type layers struct {
	target  string // where they are mounted
	options string
	mask    *mask // nil for a bare repository
	dirs    []string
}

func (p *Pool) newLayers() (*layers, error) {
	repo, run := p.base.repo(), p.base.slot.path(runName)
	// Without "volatile", every unmount would flush the whole disk.
	l := &layers{target: repo.Root, options: "volatile,index=off,metacopy=off,userxattr", dirs: []string{p.base.dir}}
	// Renaming a folder of a lower layer needs redirects, which need trusted attributes.
	if unix.Setxattr(run, "trusted.winnow", []byte("1"), 0) == nil {
		l.options = "volatile,index=off,metacopy=off,redirect_dir=on"
	}
	if repo.Bare {
		l.target = p.base.slot.path(runName + "/root")
		return l, os.Mkdir(l.target, 0o755)
	}

	shown := slices.Concat(p.extras.ignored, p.extras.carried)
	for _, m := range p.base.modules {
		// The base borrows these objects by a path that the overlay covers.
		if rel, inside := within(repo.Root, m.repo.ObjectDir()); inside {
			shown = append(shown, rel)
		}
	}
	var err error
	if l.mask, err = newMask(filepath.Join(run, "mask"), repo.Root, outermost(shown)); err != nil {
		return nil, err
	}
	l.dirs = append(l.dirs, l.mask.dir, repo.Root)
	return l, nil
}

// probeOverlay returns a lane in which an overlay has been seen to work.
func (p *Pool) probeOverlay(ctx context.Context) (*lane, error) {
	l, err := p.newOverlayLane()
	if err != nil {
		return nil, err
	}
	if err = l.files.reset(); err == nil {
		err = l.probe(ctx)
	}
	if err == nil {
		err = l.files.retire()
	}
	if err != nil {
		return nil, errors.Join(err, l.close())
	}
	return l, nil
}

// probe does what a mount that only half works would fail at.
func (l *lane) probe(ctx context.Context) error {
	result, err := l.run(ctx, Command{Script: ": >> .git/HEAD"})
	if err != nil {
		return err
	} else if result.ExitCode != 0 {
		return fmt.Errorf("cannot write in it: %s", strings.TrimSpace(result.Stderr))
	}
	replaced := filepath.Join(l.view(), ".git", "refs")
	return errors.Join(os.RemoveAll(replaced), os.Mkdir(replaced, 0o755))
}

// overlay mounts the shared layers under a new, empty upper layer for each tree.
type overlay struct {
	layers     *layers
	supervisor *proc.Supervisor
	dir        string
	caches     []string // layers above the shared ones
	mounted    bool
}

func (p *Pool) newOverlayLane() (*lane, error) {
	supervisor, err := proc.Start(proc.Options{Namespaces: true, IsolateNet: p.options.IsolateNet, Hold: p.base.slot.lock})
	if err != nil {
		return nil, err
	}
	// Every lane has its own folder at this one path, so that they share go's test cache.
	l := &lane{supervisor: supervisor, tmpdir: filepath.Join(p.store.tempRoot, "tmp")}
	if p.layers == nil { // the probe's lane, in Open
		p.layers, err = p.newLayers()
	}
	if err == nil {
		l.dir, err = os.MkdirTemp(p.base.slot.path(runName), "lane")
	}
	if err == nil {
		l.root, l.temp = p.layers.target, filepath.Join(l.dir, "tmp")
		l.files = &overlay{layers: p.layers, supervisor: supervisor, dir: l.dir}
		err = errors.Join(emptyDir(l.temp), makePrivateDir(l.tmpdir))
	}
	if err == nil {
		err = supervisor.Mount(proc.Mount{Source: l.temp, Target: l.tmpdir})
	}
	if err != nil {
		return nil, errors.Join(err, supervisor.Close())
	}
	return l, nil
}

func (o *overlay) upper() string { return filepath.Join(o.dir, "upper") }

var escapeOption = strings.NewReplacer(`\`, `\\`, ",", `\,`, ":", `\:`).Replace

func (o *overlay) reset() error {
	work := filepath.Join(o.dir, "work")
	for _, dir := range []string{o.upper(), work} {
		if err := errors.Join(removeAll(dir), os.Mkdir(dir, 0o755)); err != nil {
			return err
		}
	}
	if o.layers.mask != nil {
		if err := o.layers.mask.refresh(); err != nil {
			return err
		}
	}
	var lower []string
	for _, dir := range slices.Concat(o.caches, o.layers.dirs) {
		lower = append(lower, escapeOption(dir))
	}
	err := o.supervisor.Mount(proc.Mount{
		Source: "winnow", Target: o.layers.target, Type: "overlay",
		Data: fmt.Sprintf("lowerdir=%s,upperdir=%s,workdir=%s,%s",
			strings.Join(lower, ":"), escapeOption(o.upper()), escapeOption(work), o.layers.options),
	})
	o.mounted = err == nil
	return err
}

func (o *overlay) retire() error {
	if !o.mounted {
		return nil
	}
	o.mounted = false
	return o.supervisor.Unmount(o.layers.target)
}

func (o *overlay) written() (string, []string, error) {
	paths, err := regularFiles(o.upper())
	return o.upper(), paths, err
}

func (o *overlay) keepAll() error {
	layer := o.dir + "-setup"
	if err := os.Rename(o.upper(), layer); err != nil {
		return err
	}
	o.layers.dirs = slices.Insert(o.layers.dirs, 0, layer)
	return nil
}

func (o *overlay) addCaches(dir, _ string) error {
	o.caches = append(o.caches, dir)
	return nil
}

func (o *overlay) close() error { return removeAll(o.dir) }
