package sandbox

import (
	"context"
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/sys/lazy"
)

const pycache = "__pycache__"

// Only caches that are known to notice a changed source are kept. Make's
// objects are not among them: few makefiles list every header.
var (
	bytecodeFile = lazy.Regexp(`^(|.*/)__pycache__/([^./]+)\.[^/]+\.pyc$`)
	cargoFile    = lazy.Regexp(`^(|.*?/)target/(\.rustc_info\.json|CACHEDIR\.TAG|([^/]+/){1,2}(\.fingerprint|build|deps|examples|incremental)/.+)$`)
)

// warmth is the build caches that a tree left.
type warmth struct {
	dir      string   // holds them at their paths in the tree
	origin   string   // the root of that tree
	outdated []string // files that differed from the commit while they were built
	// baseline is set when compiled code is among them. That code may hold the
	// tree's path, so a tree at another path repeats the baseline to build its own.
	baseline *Tree
	// installed holds the bytecode of the environments' modules, which was written in the folder installedFrom.
	installed, installedFrom string
}

func (w *warmth) addTo(l *lane) error {
	l.warmth = w
	return errors.Join(l.files.addCaches(w.dir, w.origin), l.shelter.addCaches(w.installed, w.installedFrom))
}

func (p *Pool) keepCaches(t *Tree) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.warmth != nil {
		return nil
	}
	w, err := p.harvest(t)
	p.warmth = w
	return err
}

// harvest moves the caches out of a retired tree and into its lane's clean state.
func (p *Pool) harvest(t *Tree) (*warmth, error) {
	from, written, err := t.lane.files.written()
	if err != nil {
		return nil, err
	}
	slices.Sort(written)
	w := &warmth{origin: t.lane.root}
	if w.dir, err = os.MkdirTemp(p.base.slot.path(runName), "caches"); err != nil {
		return nil, err
	}
	for _, name := range written {
		bytecode, cargo := bytecodeFile().FindStringSubmatch(name), cargoFile().FindStringSubmatch(name)
		switch {
		case isRegular(p.base.dir, name):
			if !slices.Contains(strings.Split(name, "/"), ".git") {
				w.outdated = append(w.outdated, name)
			}
			continue
		case bytecode != nil && p.isCleanSource(from, written, bytecode[1]+bytecode[2]+".py"):
		case cargo != nil && isRegular(p.base.dir, cargo[1]+"Cargo.toml"):
			w.baseline = t
		default:
			continue
		}
		if err := moveFile(from, w.dir, name); err != nil {
			return nil, err
		}
	}
	if w.baseline == nil {
		w.outdated = nil // bytecode is kept only for files that did not differ
	}
	if err := w.harvestInstalled(t.lane.shelter); err != nil {
		return nil, err
	}
	return w, w.addTo(t.lane)
}

// harvestInstalled spares later trees compiling an environment that was installed without bytecode.
func (w *warmth) harvestInstalled(s shelter) error {
	from, written, err := s.written()
	w.installed, w.installedFrom = w.dir+"-installed", from
	err = errors.Join(err, makeAll(w.installed))
	slices.Sort(written)
	for _, name := range written {
		if bytecode := bytecodeFile().FindStringSubmatch(name); bytecode != nil && !covers(written, bytecode[1]+bytecode[2]+".py") {
			err = errors.Join(err, moveFile(from, w.installed, name))
		}
	}
	return err
}

func moveFile(from, to, name string) error {
	if err := makeDirs(to, path.Dir(name)); err != nil {
		return err
	}
	if err := os.Rename(filepath.Join(from, name), filepath.Join(to, name)); !errors.Is(err, os.ErrPermission) {
		return err
	}
	return nil
}

// isCleanSource reports whether a file is part of the clean state and was left alone.
func (p *Pool) isCleanSource(from string, written []string, name string) bool {
	if _, found := slices.BinarySearch(written, name); found {
		return false
	}
	holders := []string{from, p.base.dir}
	if p.layers != nil {
		holders = p.layers.dirs
	}
	return slices.ContainsFunc(holders, func(dir string) bool { return isRegular(dir, name) })
}

// warm gives a lane the kept caches, if it lacks them.
func (p *Pool) warm(ctx context.Context, l *lane, w *warmth) error {
	switch {
	case w == nil || l.warmth != nil:
		return nil
	case w.baseline == nil || l.root == w.origin:
		return w.addTo(l)
	}
	t, err := p.furnish(ctx, l, w.baseline.files)
	if err != nil {
		return err
	}
	moved := strings.NewReplacer(w.baseline.scratch, t.scratch, w.origin, l.root)
	for _, c := range w.baseline.commands {
		c.Script, c.Env, c.Stdout, c.Stderr = moved.Replace(c.Script), slices.Clone(c.Env), nil, nil
		for i, entry := range c.Env {
			c.Env[i] = moved.Replace(entry)
		}
		if result, err := t.Run(ctx, c); err != nil || result.Displaced { // the next loan tries again
			return errors.Join(err, l.retire())
		}
	}
	if err := errors.Join(removeAll(t.scratch), l.retire()); err != nil {
		return err
	}
	_, err = p.harvest(t)
	return err
}
