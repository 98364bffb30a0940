package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"

	"github.com/spf13/cobra"

	"github.com/patchwinnow/winnow/candidates"
	"github.com/patchwinnow/winnow/internal/output/render"
	"github.com/patchwinnow/winnow/internal/sys/git"
	"github.com/patchwinnow/winnow/internal/sys/proc"
)

func newPatchApply() *cobra.Command {
	var f patchFlags
	var inPlace bool
	cmd := f.register(&cobra.Command{
		Use:   "apply",
		Short: "Print a patch as a git diff, or write it to the checkout",
		RunE: func(cmd *cobra.Command, _ []string) error {
			var a *applied
			var err error
			if inPlace {
				a, err = f.applyInPlace(cmd)
			} else {
				a, err = f.apply(cmd, cmp.Or(f.base, "HEAD"))
			}
			if err != nil {
				return err
			}
			diff := a.base.fromTop(a.change).Diff()
			return f.finish(cmd, a, struct {
				Diff    string `json:"diff"`
				InPlace bool   `json:"in_place"`
				Base    string `json:"base"`
				*applied
			}{diff, inPlace, a.base.name, a}, diff)
		},
	}, "HEAD")
	cmd.Flags().BoolVar(&inPlace, "in-place", false, "write the checkout, which must be clean")
	cmd.MarkFlagsMutuallyExclusive("in-place", "base")
	return cmd
}

func (f *patchFlags) applyInPlace(cmd *cobra.Command) (*applied, error) {
	repo, err := git.Open(cmd.Context(), f.repo)
	if err != nil {
		return nil, err
	} else if repo.Bare {
		return nil, errors.New("--in-place needs a checkout, and this repository is bare")
	}
	if dirty, err := repo.DirtyCount(cmd.Context()); err != nil {
		return nil, err
	} else if dirty > 0 {
		return nil, no("--in-place needs a clean checkout, and this one has %s", render.Count(dirty, "uncommitted path"))
	}
	a, err := f.apply(cmd, "") // the files as they were checked out, whatever filters git applied
	if err != nil {
		return nil, err
	}
	return a, writeInPlace(checkoutEdit{repo.Root, a.base.fromTop(a.change).Files})
}

type checkoutEdit struct {
	Dir   string
	Files []candidates.File
}

// writeInPlace outlives a kill, since the next run would take a half-written checkout for the user's own work.
var writeInPlace = proc.Detached("winnow-writer", checkoutEdit.write)

// write writes every file, or puts back those that it had written.
func (e checkoutEdit) write() error {
	root, err := os.OpenRoot(e.Dir)
	if err != nil {
		return err
	}
	defer root.Close()
	if err := writeFiles(root, e.Files); err != nil {
		undo := slices.Clone(e.Files)
		for i, file := range undo {
			undo[i].Old, undo[i].New = file.New, file.Old
		}
		return errors.Join(fmt.Errorf("the patch was not applied: %w", err), writeFiles(root, undo))
	}
	return nil
}

// writeFiles removes first, since a deleted file may be in the way of a new folder. It goes on after an error, so that it can undo.
func writeFiles(root *os.Root, files []candidates.File) (err error) {
	for _, file := range files {
		if file.Old == nil || file.New != nil && file.New.Mode == file.Old.Mode && file.New.Mode != fs.ModeSymlink {
			continue
		}
		if removal := root.Remove(file.Path); !errors.Is(removal, fs.ErrNotExist) {
			err = cmp.Or(err, removal)
		}
		for folder := path.Dir(file.Path); file.New == nil && folder != "." && root.Remove(folder) == nil; {
			folder = path.Dir(folder)
		}
	}
	for _, file := range files {
		if file.New == nil {
			continue
		}
		err = cmp.Or(err, root.MkdirAll(path.Dir(file.Path), 0o777))
		if file.New.Mode == fs.ModeSymlink {
			err = cmp.Or(err, root.Symlink(string(file.New.Content), file.Path))
		} else {
			err = cmp.Or(err, root.WriteFile(file.Path, file.New.Content, file.New.Mode))
		}
	}
	return err
}
