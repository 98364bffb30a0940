// Package engine lends clean trees of a container image, through docker's or podman's command line.
// It is the only code that runs either.
package engine

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/patchwinnow/winnow/internal/output/render"
	"github.com/patchwinnow/winnow/internal/sys/cachedir"
)

// Error is a failure of the engine. It says nothing about the code under test.
type Error struct{ error }

func (e Error) Unwrap() error { return e.error }

// ErrMemory is a command of which the kernel killed some process for want of memory.
var ErrMemory = errors.New("the kernel killed a process of the container for want of memory")

// Options describe an Engine.
type Options struct {
	Name     string // docker or podman
	CacheDir string // as in sandbox.Options
	// ImageDisk bounds the bytes of the images that this Engine pulls. With 0 they all stay.
	ImageDisk int64
}

// Engine is safe for concurrent use.
type Engine struct {
	name   string
	owners string // see owner
	images *images
}

// CheckName refuses all but the engines that are known.
func CheckName(name string) error {
	if name != "docker" && name != "podman" {
		return fmt.Errorf("--engine must be docker or podman, not %q", name)
	}
	return nil
}

// Open makes sure that the engine answers, and removes the containers of runs that were killed.
func Open(ctx context.Context, o Options) (*Engine, error) {
	if err := CheckName(o.Name); err != nil {
		return nil, err
	}
	cache, _ := cachedir.Find(o.CacheDir)
	if cache == "" {
		return nil, errors.New("--engine needs a cache folder: set $WINNOW_CACHE_DIR")
	} else if strings.ContainsAny(cache, ":\n") {
		return nil, fmt.Errorf("the cache folder %q cannot be mounted in a container: set $WINNOW_CACHE_DIR to a path without a colon", cache)
	}
	machine, _ := os.Hostname() // machines may share a home, but not their containers
	e := &Engine{name: o.Name, owners: filepath.Join(cache, "containers", o.Name+"-"+machine)}
	e.images = newImages(e, o.ImageDisk)
	if _, err := e.call(ctx, "ps", "--quiet"); err != nil {
		return nil, err
	}
	return e, e.sweep(ctx)
}

// Name is docker or podman.
func (e *Engine) Name() string { return e.name }

// command is in a session of its own, so that Ctrl-C reaches only us, who then end things in order.
func (e *Engine) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, e.name, args...)
	cmd.SysProcAttr, cmd.WaitDelay = &syscall.SysProcAttr{Setsid: true}, 5*time.Second
	return cmd
}

// call returns the trimmed output of one of the engine's commands.
func (e *Engine) call(ctx context.Context, args ...string) (string, error) {
	cmd := e.command(ctx, args...)
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); ctx.Err() != nil {
		return "", context.Cause(ctx)
	} else if err != nil {
		return "", e.failed(args[0], err, stderr.String())
	}
	return strings.TrimSpace(stdout.String()), nil
}

// failed quotes the engine's last words, which docker follows with a hint about its help.
func (e *Engine) failed(verb string, cause error, said string) error {
	for _, hint := range []string{"\nRun 'docker ", "\nSee 'docker "} {
		said, _, _ = strings.Cut(said, hint)
	}
	said = strings.TrimSpace(said)
	if said = said[strings.LastIndexByte(said, '\n')+1:]; said != "" {
		cause = fmt.Errorf("%.600s", render.Line(said))
	}
	return Error{fmt.Errorf("%s %s: %w", e.name, verb, cause)}
}
