package pipeline

import (
	"bytes"
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/patchwinnow/winnow/candidates"
	"github.com/patchwinnow/winnow/sandbox"
)

// built is how an image's own repository differs from the base commit, ignored files aside. Its tests need that.
type built []candidates.File

func (s *subject) readBuilt(ctx context.Context) (b built, err error) {
	names, err := s.repo.SetUpEdits(ctx, s.revision.Commit)
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		edit, path := s.editOf(sandbox.File{Path: name, Remove: true}), filepath.Join(s.repo.Root, name)
		if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() {
			continue // a link or a submodule stays as it was committed
		} else if err == nil {
			if edit.New = (&candidates.Blob{Mode: 0o644}); info.Mode()&0o100 != 0 {
				edit.New.Mode = 0o755
			}
			if edit.New.Content, err = os.ReadFile(path); err != nil {
				return nil, err
			}
		}
		// In a container no file has the inode that the index remembers, so most are only suspected.
		if edit.Old == nil || edit.New == nil || !bytes.Equal(edit.Old.Content, edit.New.Content) {
			b = append(b, edit)
		}
	}
	return b, nil
}

// under puts the image's edits beneath some files. A file that has both gets both, unless they collide.
func (b built) under(files []sandbox.File) []sandbox.File {
	files = slices.Clone(files)
	for _, edit := range b {
		change := &candidates.Change{Files: []candidates.File{edit}}
		at := slices.IndexFunc(files, func(f sandbox.File) bool { return f.Path == edit.Path })
		if at < 0 {
			files = append(files, filesOf(change)...)
		} else if f := &files[at]; !f.Remove && f.Mode&fs.ModeSymlink == 0 && edit.Old != nil && edit.New != nil {
			f.Content = editedOr(f.Content, *f, candidates.Parse([]byte(change.Diff())))
		}
	}
	return files
}
