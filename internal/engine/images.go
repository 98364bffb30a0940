package engine

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/patchwinnow/winnow/internal/sys/lazy"
)

// image is what `image inspect` says, in the fields that both engines have.
type image struct {
	ID     string `json:"Id"`
	Size   int64
	Config struct{ Volumes map[string]struct{} }
}

// images pulls images, and keeps those that it pulled within a bound.
type images struct {
	engine  *Engine
	bound   int64
	pulling *semaphore.Weighted // with a bound, one pull at a time: a size is known only afterwards

	mu     sync.Mutex
	users  map[string]int // by name
	pulled []pulledImage  // those that may be removed, oldest first
	freed  chan struct{}  // closed when an image loses a user
}

type pulledImage struct {
	name string
	size int64
}

func newImages(e *Engine, bound int64) *images {
	return &images{engine: e, bound: bound, pulling: semaphore.NewWeighted(1), users: map[string]int{}, freed: make(chan struct{})}
}

var imageName = lazy.Regexp(`^\w[\w.:/@+\[\]-]*$`)

// hold keeps an image from being removed until release is called.
func (m *images) hold(name string) (release func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.users[name]++
	return func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.users[name]--
		m.shrinkTo(m.bound)
		close(m.freed)
		m.freed = make(chan struct{})
	}
}

func (m *images) inspect(ctx context.Context, name string) (*image, error) {
	out, err := m.engine.call(ctx, "image", "inspect", name)
	if err != nil {
		return nil, err
	}
	var found []image
	if err := json.Unmarshal([]byte(out), &found); err != nil || len(found) == 0 {
		return nil, Error{fmt.Errorf("%s image inspect gave no answer for %s", m.engine.name, name)}
	}
	return &found[0], nil
}

// get returns an image, and pulls it if it is not there.
func (m *images) get(ctx context.Context, name string) (*image, error) {
	if !imageName().MatchString(name) {
		return nil, fmt.Errorf("%q is not the name of an image", name)
	}
	if found, err := m.inspect(ctx, name); err == nil {
		return found, nil
	}
	if m.bound == 0 {
		return m.pull(ctx, name)
	}
	if err := m.pulling.Acquire(ctx, 1); err != nil {
		return nil, context.Cause(ctx)
	}
	defer m.pulling.Release(1)
	if found, err := m.inspect(ctx, name); err == nil { // another instance has the same image
		return found, nil
	}
	if err := m.awaitRoom(ctx); err != nil {
		return nil, err
	}
	before, err := m.engine.call(ctx, "images", "--all", "--quiet", "--no-trunc")
	if err != nil {
		return nil, err
	}
	found, err := m.pull(ctx, name)
	if err == nil && !strings.Contains(before, strings.TrimPrefix(found.ID, "sha256:")) { // else it was there, under another name
		m.mu.Lock()
		defer m.mu.Unlock()
		m.pulled = append(m.pulled, pulledImage{name, found.Size})
		m.shrinkTo(m.bound)
	}
	return found, err
}

// awaitRoom waits while the images in use fill the bound.
func (m *images) awaitRoom(ctx context.Context) error {
	for {
		m.mu.Lock()
		full := !m.shrinkTo(m.bound-1) && slices.ContainsFunc(m.pulled, func(p pulledImage) bool { return m.users[p.name] > 0 })
		freed := m.freed
		m.mu.Unlock()
		if !full {
			return nil
		}
		select {
		case <-freed:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// shrinkTo removes idle images until the rest fit, and reports whether they do. The caller holds mu.
func (m *images) shrinkTo(limit int64) bool {
	ctx, cancel := context.WithTimeout(context.Background(), cleanupLimit)
	defer cancel()
	var total int64
	for _, p := range m.pulled {
		total += p.size
	}
	m.pulled = slices.DeleteFunc(m.pulled, func(p pulledImage) bool {
		if total <= limit || m.users[p.name] > 0 {
			return false
		}
		// Without --force the engine refuses while another run's container has the image.
		if _, err := m.engine.call(ctx, "rmi", qualified(p.name)); err != nil {
			return false
		}
		total -= p.size
		return true
	})
	return total <= limit
}

// qualified names the registry that docker assumes, since podman assumes none.
func qualified(name string) string {
	if host, _, found := strings.Cut(name, "/"); found && (strings.ContainsAny(host, ".:") || host == "localhost") {
		return name
	}
	return "docker.io/" + name
}

var (
	// firstPause is a variable only so that tests need not wait for it.
	firstPause = 5 * time.Second

	limited = lazy.Regexp(`(?i)too ?many ?requests|rate limit`)
	refused = lazy.Regexp(`(?i)manifest unknown|name unknown|not found|does not exist|denied|unauthorized|invalid reference|blocked`)
)

// A pull is tried this often. The pauses double, so a rate limit is waited out for about 20 minutes.
const (
	pullTries        = 4
	limitedPullTries = 9
)

func (m *images) pull(ctx context.Context, name string) (*image, error) {
	args := []string{"pull", "--quiet"}
	if strings.Contains(name, ".x86_64.") && runtime.GOARCH != "amd64" {
		args = append(args, "--platform", "linux/amd64")
	}
	for try, pause := 1, firstPause; ; try, pause = try+1, 2*pause {
		_, err := m.engine.call(ctx, append(args, qualified(name))...)
		if err == nil {
			return m.inspect(ctx, qualified(name))
		}
		failure, ours := errors.AsType[Error](err)
		switch said := strings.ReplaceAll(err.Error(), name, ""); {
		case !ours:
			return nil, err
		case limited().MatchString(said) && try < limitedPullTries:
		case refused().MatchString(said): // no other machine would fare better
			return nil, fmt.Errorf("the image %s cannot be had: %w", name, failure.error)
		case try >= pullTries:
			return nil, fmt.Errorf("the image %s was not pulled in %d tries: %w", name, try, err)
		}
		select {
		case <-time.After(pause + rand.N(pause/4)):
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}
