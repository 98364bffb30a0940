package pipeline

import (
	"context"
	"sync"

	"github.com/patchwinnow/winnow/internal/sys/git"
)

// dirtyCounts asks git about each checkout once. In a new clone that may mean hashing every file,
// since git does not trust times as recent as its index, and we may not write a newer one.
type dirtyCounts struct {
	byRoot sync.Map
}

// of is the number of a checkout's uncommitted paths. A nil receiver remembers nothing.
func (d *dirtyCounts) of(ctx context.Context, repo *git.Repo) (int, error) {
	if d == nil {
		return repo.DirtyCount(ctx)
	}
	ask, _ := d.byRoot.LoadOrStore(repo.Root, sync.OnceValues(func() (int, error) { return repo.DirtyCount(ctx) }))
	count, err := ask.(func() (int, error))()
	if err != nil {
		d.byRoot.Delete(repo.Root)
	}
	return count, err
}
