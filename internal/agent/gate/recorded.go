package gate

import (
	"context"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/candidates"
	"github.com/patchwinnow/winnow/internal/code/changes"
	"github.com/patchwinnow/winnow/internal/sys/git"
)

// sendsCommit reports whether the event is a push of what is committed already.
func (s *scope) sendsCommit() bool { return s.trigger == Push && s.tip != "" && !s.follows }

// findStrays catches the fix that was made but never staged, and the new file that was never added.
func (s *scope) findStrays(ctx context.Context) error {
	args := []string{"--"}
	if s.sendsCommit() || s.only && s.start != "" {
		args = []string{s.start, "--"}
	}
	dirty, err := s.diff(ctx, s.repo.Root, args...)
	if err != nil {
		return err
	}
	// Most checkouts have some untracked file. Only one of a type that the change has is likely to be part of it.
	types := map[string]bool{}
	for _, name := range s.files {
		types[path.Ext(name)] = true
	}
	untracked, err := s.paths(ctx, s.repo.Root, "ls-files", "-z", "--others", "--exclude-standard")
	untracked = slices.DeleteFunc(untracked, func(name string) bool {
		return path.Ext(name) == "" || !types[path.Ext(name)] || path.Base(name) == OwnFile || path.Base(name) == klaspFile
	})
	s.strays = slices.DeleteFunc(sortedSet(dirty, untracked), func(name string) bool { return inSet(s.unstaged, name) })
	return err
}

// misread lists the change's own files that are otherwise on disk.
func (s *scope) misread() []string {
	return slices.DeleteFunc(slices.Clone(s.strays), func(name string) bool { return !s.changes(name) })
}

func (s *scope) changes(name string) bool { return inSet(s.files, name) || inSet(s.inherited, name) }

// recorded returns the files as the commit will have them, with nil for one that it removes. Submodules are left out.
func (s *scope) recorded(ctx context.Context, names []string) (map[string]*candidates.Blob, error) {
	if len(names) == 0 {
		return nil, nil
	}
	entries, err := s.paths(ctx, s.repo.Root, "ls-files", "-z", "--stage")
	if err != nil {
		return nil, err
	}
	staged := map[string][]string{} // mode, id and stage
	for _, entry := range entries {
		header, name, _ := strings.Cut(entry, "\t")
		staged[name] = strings.Fields(header)
	}
	objects := s.repo.Blobs()
	defer objects.Close()
	blobs := map[string]*candidates.Blob{}
	for _, name := range names {
		switch entry := staged[name]; {
		case entry != nil && git.FileMode(entry[0]) == fs.ModeIrregular:
		case inSet(s.unstaged, name):
			blobs[name], err = changes.BlobAt(os.DirFS(s.repo.Root), name)
		case entry == nil:
			blobs[name] = nil
		default:
			blobs[name] = &candidates.Blob{Mode: blobMode(git.FileMode(entry[0]))}
			blobs[name].Content, err = objects.Read(entry[1])
		}
		if err != nil {
			return nil, err
		}
	}
	return blobs, nil
}

func blobMode(mode fs.FileMode) fs.FileMode {
	switch {
	case mode&fs.ModeSymlink != 0:
		return fs.ModeSymlink
	case mode&0o100 != 0:
		return 0o755
	}
	return 0o644
}
