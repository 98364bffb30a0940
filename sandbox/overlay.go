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

	"github.com/patchwinnow/winnow/internal/sys/cachedir"
	"github.com/patchwinnow/winnow/internal/sys/proc"
)

// layers are the read-only layers that every overlay shares. From the top:
// what the set-up command left, the base, the mask, the checkout. They are
// fixed once Open returns.
type layers struct {
	target string // where they are mounted
	mask   *mask  // nil for a bare repository
	dirs   []string
}

// overlayOptions are those of every overlay whose writes go below dir.
func overlayOptions(dir string) string {
	// Renaming a folder of a lower layer needs redirects, which need trusted attributes.
	if unix.Setxattr(dir, "trusted.winnow", []byte("1"), 0) == nil {
		return "index=off,metacopy=off,redirect_dir=on"
	}
	return "index=off,metacopy=off,userxattr"
}

var escapeOption = strings.NewReplacer(`\`, `\\`, ",", `\,`, ":", `\:`).Replace

func overlayMount(target string, lower []string, upper, work, options string) proc.Mount {
	escaped := make([]string, len(lower))
	for i, dir := range lower {
		escaped[i] = escapeOption(dir)
	}
	// Without "volatile", every unmount would flush the whole disk.
	options = fmt.Sprintf("%s,volatile,lowerdir=%s,upperdir=%s,workdir=%s",
		options, strings.Join(escaped, ":"), escapeOption(upper), escapeOption(work))
	return proc.Mount{Source: "winnow", Target: target, Type: "overlay", Data: options}
}

func (p *Pool) newLayers() (*layers, error) {
	repo, run := p.base.repo(), p.base.slot.path(runName)
	l := &layers{target: repo.Root, dirs: []string{p.base.dir}}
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

// probeOverlay does what a mount that only half works would fail at.
func (l *lane) probeOverlay(ctx context.Context) error {
	result, err := l.run(ctx, Command{Script: ": >> .git/HEAD"})
	if err != nil {
		return err
	} else if result.ExitCode != 0 {
		return fmt.Errorf("cannot write in it: %s", strings.TrimSpace(result.Stderr))
	}
	replaced := filepath.Join(l.view(), ".git", "refs")
	return errors.Join(os.RemoveAll(replaced), os.Mkdir(replaced, 0o755))
}

// writable is the top of an overlay: what the present tree wrote, over the caches and the lower layers.
type writable struct {
	dir    string
	caches []string
	lower  *[]string // shared by the lanes that share a set-up; the top one first
}

func (w *writable) upper() string { return filepath.Join(w.dir, "upper") }
func (w *writable) work() string  { return filepath.Join(w.dir, "work") }

// clear drops what was written, and returns the layers below it.
func (w *writable) clear() ([]string, error) {
	return slices.Concat(w.caches, *w.lower), errors.Join(removeAll(w.upper()), removeAll(w.work()), makeAll(w.upper(), w.work()))
}

func (w *writable) written() (string, []string, error) {
	paths, err := regularFiles(w.upper())
	return w.upper(), paths, err
}

func (w *writable) keepAll() error {
	layer := w.dir + "-setup"
	*w.lower = slices.Insert(*w.lower, 0, layer)
	return os.Rename(w.upper(), layer)
}

func (w *writable) addCaches(dir, _ string) error { //nolint:unparam // a replica's can fail
	w.caches = append(w.caches, dir)
	return nil
}

func (w *writable) close() error { return removeAll(w.dir) }

// overlay mounts the shared layers under a new, empty upper layer for each tree.
type overlay struct {
	writable
	layers *layers
}

func (p *Pool) newOverlayLane() (*lane, error) {
	supervisor, err := p.startSupervisor(true, p.base.slot)
	if err != nil {
		return nil, err
	}
	// Every lane has its own folder at this one path, so that they share go's test cache.
	l := &lane{pool: p, supervisor: supervisor, root: p.layers.target, tmpdir: filepath.Join(p.store.tempRoot, "tmp")}
	if l.dir, err = os.MkdirTemp(p.base.slot.path(runName), "lane"); err == nil {
		l.temp, l.files = filepath.Join(l.dir, "tmp"), &overlay{writable{dir: l.dir, lower: &p.layers.dirs}, p.layers}
		err = errors.Join(emptyDir(l.temp), cachedir.MakePrivate(l.tmpdir))
	}
	if err == nil && p.base.repo().Bare { // the tree cannot lie over a git folder that it borrows from
		l.redirect, err = p.newRedirect(l)
	}
	if err != nil {
		return nil, errors.Join(err, supervisor.Close())
	}
	return l, nil
}

func (o *overlay) reset(options string) ([]proc.Mount, error) {
	stage := filepath.Join(o.dir, "stage")
	lower, err := o.clear()
	if err == nil && o.layers.mask != nil {
		err = o.layers.mask.refresh()
	}
	mounts := []proc.Mount{overlayMount(stage, lower, o.upper(), o.work(), options), {Source: stage, Target: o.layers.target}}
	return mounts, errors.Join(err, makeAll(stage))
}
