package pipeline

import (
	"context"
	"errors"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/patchwinnow/winnow/sandbox"
)

// warmTasks keeps a bounded number of verifiers open, and drops the one that has been idle longest.
type warmTasks struct {
	limit    int
	cacheDir string

	mu    sync.Mutex
	byKey map[string]*warmTask
	clock int
	freed chan struct{} // closed when a task falls idle
}

type warmTask struct {
	users, lastUsed int

	opening  *semaphore.Weighted
	verifier *verifier // nil until it has opened
}

func newWarmTasks(limit int, cacheDir string) *warmTasks {
	return &warmTasks{limit: limit, cacheDir: cacheDir, byKey: map[string]*warmTask{}, freed: make(chan struct{})}
}

// with lends the verifier of a key, and waits while all the others are busy. One that fails to open is tried again next time.
func (w *warmTasks) with(ctx context.Context, key string, open func() (*verifier, error), use func(*verifier) error) error {
	task, dropped, freed := w.claim(key)
	for task == nil {
		select {
		case <-freed:
			task, dropped, freed = w.claim(key)
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	defer w.release(task)
	if dropped != nil {
		// Its tree stays for the next task to reuse, and those that nobody reused go. The next run sweeps what either leaves.
		_, _ = sandbox.Reclaim(w.cacheDir, true)
		_ = dropped.Close()
	}
	err := holding(ctx, task.opening, func() (err error) {
		if task.verifier == nil {
			task.verifier, err = open()
		}
		return err
	})
	if err != nil {
		return err
	}
	return use(task.verifier)
}

// claim gives the task and any verifier that had to make room for it, or else what to wait for.
func (w *warmTasks) claim(key string) (task *warmTask, dropped *verifier, freed <-chan struct{}) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if task = w.byKey[key]; task == nil {
		if len(w.byKey) >= w.limit {
			idlest := ""
			for other, t := range w.byKey {
				if t.users == 0 && (idlest == "" || t.lastUsed < w.byKey[idlest].lastUsed) {
					idlest = other
				}
			}
			if idlest == "" {
				return nil, nil, w.freed
			}
			dropped = w.byKey[idlest].verifier
			delete(w.byKey, idlest)
		}
		task = &warmTask{opening: semaphore.NewWeighted(1)}
		w.byKey[key] = task
	}
	task.users++
	return task, dropped, nil
}

func (w *warmTasks) release(task *warmTask) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.clock++
	if task.users, task.lastUsed = task.users-1, w.clock; task.users == 0 {
		close(w.freed)
		w.freed = make(chan struct{})
	}
}

func (w *warmTasks) close() (err error) {
	for _, task := range w.byKey {
		if task.verifier != nil {
			err = errors.Join(err, task.verifier.Close())
		}
	}
	clear(w.byKey)
	return err
}

// holding does work with one unit of a lock that a caller can give up waiting for.
func holding(ctx context.Context, lock *semaphore.Weighted, work func() error) error {
	if err := lock.Acquire(ctx, 1); err != nil {
		return context.Cause(ctx)
	}
	defer lock.Release(1)
	return work()
}
