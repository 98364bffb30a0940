package engine

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

// ownerLabel is on every container that winnow starts. Its value names an owner.
const ownerLabel = "winnow.owner"

// owner is a folder in the cache that is locked for as long as its containers are wanted. A sweep goes from the
// unlocked folders to their containers, never the other way, so it cannot meet those of a live run or of another user.
type owner struct {
	engine *Engine
	dir    string
	lock   *flock.Flock
}

// listed does work while no other process makes or sweeps owners.
func (e *Engine) listed(ctx context.Context, work func() error) error {
	if err := os.MkdirAll(e.owners, 0o700); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(e.owners, "lock"))
	defer lock.Close()
	if _, err := lock.TryLockContext(ctx, 20*time.Millisecond); err != nil {
		return err
	}
	return work()
}

func (e *Engine) ownerNamed(name string) *owner {
	dir := filepath.Join(e.owners, name)
	return &owner{engine: e, dir: dir, lock: flock.New(filepath.Join(dir, "lock"))}
}

func (e *Engine) newOwner(ctx context.Context) (*owner, error) {
	o := e.ownerNamed(strings.ToLower(rand.Text()))
	return o, e.listed(ctx, func() error {
		if err := os.Mkdir(o.dir, 0o700); err != nil {
			return err
		}
		return o.lock.Lock()
	})
}

func (o *owner) label() string { return ownerLabel + "=" + filepath.Base(o.dir) }

// cleanupLimit bounds work that must go on after the run was stopped.
const cleanupLimit = 2 * time.Minute

func (o *owner) removeContainers() error {
	ctx, cancel := context.WithTimeout(context.Background(), cleanupLimit)
	defer cancel()
	var failure error
	// A container that is removing itself refuses another removal, so only the next listing tells.
	for pause := time.Duration(0); pause < 5*time.Second; pause = 2*pause + 100*time.Millisecond {
		time.Sleep(pause)
		ids, err := o.engine.call(ctx, "ps", "--all", "--quiet", "--filter", "label="+o.label())
		if err != nil || ids == "" {
			return err
		}
		if _, failure = o.engine.call(ctx, append([]string{"rm", "--force", "--volumes"}, strings.Fields(ids)...)...); failure == nil {
			break
		}
	}
	return failure
}

// end leaves the folder for a later sweep if its containers may still be there.
func (o *owner) end() error {
	err := o.removeContainers()
	if err == nil {
		_ = os.RemoveAll(o.dir) // what root wrote just before a kill may stay; it is small
	}
	return errors.Join(err, o.lock.Close())
}

func (e *Engine) sweep(ctx context.Context) error {
	return e.listed(ctx, func() error {
		entries, err := os.ReadDir(e.owners)
		for _, entry := range entries {
			if o := e.ownerNamed(entry.Name()); entry.IsDir() {
				if dead, _ := o.lock.TryLock(); dead { // it fails if the owner has just ended
					err = errors.Join(err, o.end())
				}
			}
		}
		return err
	})
}
