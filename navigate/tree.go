package navigate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/patchwinnow/winnow/internal/code/index"
	"github.com/patchwinnow/winnow/internal/output/render"
)

// TreeRequest asks for the files below a folder.
type TreeRequest struct {
	Path       string // the root
	Depth      int    // 4
	MaxEntries int    // 500
}

// Tree is an indented listing. Upper levels are filled first, and a folder that is cut counts its hidden files.
type Tree struct {
	Answer
	Listing    string `json:"tree"`
	FileCount  int    `json:"file_count"`
	Omitted    int    `json:"omitted"`
	Depth      int    `json:"depth"`
	MaxEntries int    `json:"max_entries"`
}

type treeEntry struct {
	path     string // a folder's ends in a slash
	files    []*index.File
	children []*treeEntry
}

// Tree lists the files that git does not ignore.
func (r *Repo) Tree(ctx context.Context, q TreeRequest) (*Tree, error) {
	if err := errors.Join(bounded("depth", &q.Depth, 4, 1, 100), bounded("max entries", &q.MaxEntries, 500, 1, maxLimit)); err != nil {
		return nil, err
	}
	return askWith(ctx, r.glance, func(v *view) (*Tree, error) {
		folder, err := v.relative(cmp.Or(q.Path, "."))
		if err != nil {
			return nil, err
		}
		root := &treeEntry{files: v.Under(folder)}
		if folder != "." {
			if root.path = folder + "/"; len(root.files) == 0 {
				return nil, notFoundf("no folder %s in the repository, or git ignores it", folder)
			}
		}
		room, level := q.MaxEntries, []*treeEntry{root}
		for range q.Depth {
			var next []*treeEntry
			for _, entry := range level {
				entry.open(room)
				room, next = room-len(entry.children), append(next, entry.children...)
			}
			level = next
		}
		t := &Tree{FileCount: len(v.Under(folder)), Depth: q.Depth, MaxEntries: q.MaxEntries}
		var text strings.Builder
		t.Omitted = root.write(&text, "")
		t.Listing = text.String()
		return t, nil
	})
}

// open lists up to room children, and leaves in e.files those that none of them holds.
func (e *treeEntry) open(room int) {
	for len(e.files) > 0 && len(e.children) < room {
		name, _, isFolder := strings.Cut(e.files[0].Path[len(e.path):], "/")
		child, held := &treeEntry{path: e.path + name}, 1
		if isFolder {
			child.path += "/"
			for held < len(e.files) && strings.HasPrefix(e.files[held].Path, child.path) {
				held++
			}
			child.files = e.files[:held]
		}
		e.children, e.files = append(e.children, child), e.files[held:]
	}
}

func (e *treeEntry) write(text *strings.Builder, indent string) (omitted int) {
	for _, child := range e.children {
		text.WriteString(indent + render.Line(child.path[len(e.path):]))
		if len(child.children) == 0 && len(child.files) > 0 {
			fmt.Fprintf(text, " ... %s\n", render.Count(len(child.files), "file"))
			omitted += len(child.files)
			continue
		}
		text.WriteString("\n")
		omitted += child.write(text, indent+"    ")
	}
	if len(e.files) > 0 {
		fmt.Fprintf(text, "%s... %s\n", indent, render.Count(len(e.files), "more file"))
	}
	return omitted + len(e.files)
}

// Text renders the result.
func (t *Tree) Text() string {
	p := t.newPage()
	p.block("", t.Listing)
	p.omitted(t.Omitted, "file", "name a folder, or raise depth or max entries")
	return p.String()
}
