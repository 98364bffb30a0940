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
)

func newPatchApply() *cobra.Command {
	var f patchFlags
	var inPlace bool
	cmd := f.register(&cobra.Command{
		Use:   "apply",
		Short: "Print a patch as a git diff, or write it to the checkout",
		RunE: func(cmd *cobra.Command, _ []string) error {
			rev := cmp.Or(f.base, "HEAD")
			against := rev
			if inPlace {
				against = "" // the files as they were checked out, whatever filters git applied
			}
			a, err := f.apply(cmd, against)
			if err != nil {
				return err
			}
			revision, err := a.repo.Resolve(cmd.Context(), rev)
			if err != nil {
				return err
			}
			if inPlace && a.refusal == nil {
				if err := writeInPlace(cmd, a); err != nil {
					return err
				}
			}
			diff := a.change.Diff()
			return f.finish(cmd, a, struct {
				Diff    string `json:"diff"`
				InPlace bool   `json:"in_place"`
				Base    string `json:"base"`
				*applied
			}{diff, inPlace, fmt.Sprintf("%s (%.8s)", rev, revision.Commit), a}, diff)
		},
	}, "HEAD")
	cmd.Flags().BoolVar(&inPlace, "in-place", false, "write the checkout, which must be clean")
	cmd.MarkFlagsMutuallyExclusive("in-place", "base")
	return cmd
}

func writeInPlace(cmd *cobra.Command, a *applied) error {
	if a.repo.Bare {
		return errors.New("--in-place needs a checkout, and this repository is bare")
	}
	if dirty, err := a.repo.DirtyCount(cmd.Context()); err != nil {
		return err
	} else if dirty > 0 {
		return no("--in-place needs a clean checkout, and this one has %d uncommitted paths", dirty)
	}
	root, err := os.OpenRoot(a.repo.Root)
	if err != nil {
		return err
	}
	defer root.Close()
	if err := writeFiles(root, a.change.Files); err != nil {
		undo := slices.Clone(a.change.Files)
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
