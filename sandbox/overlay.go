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

// overlay mounts the shared layers under a new, empty upper layer for each tree.
type overlay struct {
	layers *layers
	dir    string
	caches []string // layers above the shared ones
}

func (p *Pool) newOverlayLane() (*lane, error) {
	supervisor, err := p.startSupervisor(true, p.base.slot)
	if err != nil {
		return nil, err
	}
	// Every lane has its own folder at this one path, so that they share go's test cache.
	l := &lane{pool: p, supervisor: supervisor, root: p.layers.target, tmpdir: filepath.Join(p.store.tempRoot, "tmp")}
	if l.dir, err = os.MkdirTemp(p.base.slot.path(runName), "lane"); err == nil {
		l.temp, l.files = filepath.Join(l.dir, "tmp"), &overlay{layers: p.layers, dir: l.dir}
		err = errors.Join(emptyDir(l.temp), makePrivateDir(l.tmpdir))
	}
	if err != nil {
		return nil, errors.Join(err, supervisor.Close())
	}
	return l, nil
}

func (o *overlay) upper() string { return filepath.Join(o.dir, "upper") }

func (o *overlay) reset(options string) ([]proc.Mount, error) {
	work, stage := filepath.Join(o.dir, "work"), filepath.Join(o.dir, "stage")
	err := errors.Join(removeAll(o.upper()), removeAll(work), makeAll(o.upper(), work, stage))
	if err == nil && o.layers.mask != nil {
		err = o.layers.mask.refresh()
	}
	return []proc.Mount{
		overlayMount(stage, slices.Concat(o.caches, o.layers.dirs), o.upper(), work, options),
		{Source: stage, Target: o.layers.target},
	}, err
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
