package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/candidates"
	"github.com/patchwinnow/winnow/internal/code/index"
	"github.com/patchwinnow/winnow/internal/sys/git"
)

// patchBase is the files that a step of patch reads.
type patchBase struct {
	fs.ReadLinkFS
	name         string
	dir          string // on disk
	folder       string // where in the repository the patch's paths start
	objectFormat string
	source       io.Closer
}

// openPatchBase opens dir as it is in rev, or on disk if that is "". No dir means the top of the enclosing repository.
func openPatchBase(ctx context.Context, dir, rev string) (*patchBase, error) {
	b := &patchBase{name: "the working tree", dir: dir}
	repo, err := git.Open(ctx, dir)
	if err != nil {
		if info, statErr := os.Stat(dir); rev != "" || statErr != nil || !info.IsDir() {
			return nil, err
		}
		return b, b.serveDisk(ctx, dir) // reading a named folder needs no repository
	}
	out, err := git.Run(ctx, cmp.Or(dir, repo.Root), "rev-parse", "--show-object-format", "--show-prefix")
	if err != nil {
		return nil, err
	}
	b.objectFormat, b.folder, _ = strings.Cut(strings.TrimSuffix(string(out), "\n"), "\n")
	b.dir = path.Join(repo.Root, b.folder)
	if rev == "" && !repo.Bare {
		return b, b.serveDisk(ctx, repo.Root)
	}
	rev = cmp.Or(rev, "HEAD")
	revision, err := repo.Resolve(ctx, rev)
	if err != nil {
		return nil, err
	}
	snapshot, err := repo.Snapshot(ctx, revision.Commit)
	if err != nil {
		return nil, err
	}
	b.name, b.source = fmt.Sprintf("%s (%.8s)", rev, revision.Commit), snapshot
	return b, b.serve(snapshot)
}

func (b *patchBase) serveDisk(ctx context.Context, root string) error {
	disk, err := index.OpenWorkTree(ctx, root)
	if err != nil {
		return err
	}
	b.source = disk
	return b.serve(disk)
}

func (b *patchBase) serve(top fs.FS) error {
	files, err := fs.Sub(top, path.Clean(b.folder))
	b.ReadLinkFS, _ = files.(fs.ReadLinkFS)
	return err
}

// ObjectFormat lets a change's diff name binary contents as this repository does.
func (b *patchBase) ObjectFormat() string { return b.objectFormat }

func (b *patchBase) close() {
	_ = b.source.Close() // all that was needed has been read
}

// fromTop gives a change the paths that git knows its files by.
func (b *patchBase) fromTop(change *candidates.Change) *candidates.Change {
	files := slices.Clone(change.Files)
	for i := range files {
		files[i].Path = path.Join(b.folder, files[i].Path)
	}
	return change.With(files)
}
