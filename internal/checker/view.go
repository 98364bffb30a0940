package checker

import (
	"io/fs"
	"iter"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/candidates"
	"github.com/patchwinnow/winnow/sandbox"
)

// view is a commit with some files replaced. Its paths start at the top of the repository.
type view struct {
	commit fs.FS
	edits  map[string]*candidates.Blob // nil for a file that is removed
}

func (v *view) with(files []candidates.File) *view {
	edits := map[string]*candidates.Blob{}
	maps.Copy(edits, v.edits)
	for _, f := range files {
		edits[f.Path] = f.New
	}
	return &view{v.commit, edits}
}

func (v *view) has(name string) bool {
	if blob, edited := v.edits[name]; edited {
		return blob != nil
	}
	_, err := fs.Stat(v.commit, name)
	return err == nil
}

func (v *view) hasAny(dir string, names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return v.has(path.Join(dir, name)) })
}

// text is "" for a file that is not there.
func (v *view) text(name string) string {
	blob, edited := v.edits[name]
	if !edited {
		content, _ := fs.ReadFile(v.commit, name)
		return string(content)
	} else if blob == nil {
		return ""
	}
	return string(blob.Content)
}

// list gives the paths in a folder, in no order and perhaps twice.
func (v *view) list(dir string) (names []string) {
	entries, _ := fs.ReadDir(v.commit, dir) // the folder may be new
	for _, entry := range entries {
		if name := path.Join(dir, entry.Name()); v.has(name) {
			names = append(names, name)
		}
	}
	for edited, blob := range v.edits {
		for name := range upwards(edited) {
			if blob != nil && name != dir && path.Dir(name) == dir {
				names = append(names, name)
			}
		}
	}
	return names
}

// files are what turns a tree of the commit into the view, sorted by path.
func (v *view) files() (files []sandbox.File) {
	for _, name := range slices.Sorted(maps.Keys(v.edits)) {
		if blob := v.edits[name]; blob != nil {
			files = append(files, sandbox.File{Path: name, Content: blob.Content, Mode: blob.Mode})
		} else {
			files = append(files, sandbox.File{Path: name, Remove: true})
		}
	}
	return files
}

// upwards yields a path and each folder above it, ending with ".".
func upwards(name string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for yield(name) && name != path.Dir(name) {
			name = path.Dir(name)
		}
	}
}

func depth(dir string) int {
	if dir == "." {
		return 0
	}
	return strings.Count(dir, "/") + 1
}

// relative is the way from dir to name, or name itself if there is none.
func relative(dir, name string) string {
	if rel, err := filepath.Rel(dir, name); err == nil {
		return rel
	}
	return name
}
