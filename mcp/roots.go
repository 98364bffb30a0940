package mcp

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/patchwinnow/winnow/internal/output/render"
	"github.com/patchwinnow/winnow/internal/sys/paths"
	"github.com/patchwinnow/winnow/internal/sys/textio"
)

const (
	maxRootsFileBytes = 1 << 20
	rootsShown        = 20
)

// roots are the folders that a server may read. What a client says of its own roots is never asked for.
type roots struct {
	fixed, files []string
	clientFolder string   // "" if it is not known
	counterparts sync.Map // from a root to its place in the client's worktree, or ""
}

func newRoots(config Config, clientFolder string, log *log.Logger) (*roots, error) {
	r := &roots{}
	if clientFolder != "" {
		r.clientFolder, _ = realFolder(clientFolder) // without it, calls name their root
	}
	for _, name := range config.Roots {
		root, err := realFolder(name)
		if err != nil {
			return nil, fmt.Errorf("cannot serve a root: %w", err)
		}
		r.fixed = append(r.fixed, root)
	}
	for _, name := range config.RootsFiles {
		r.files = append(r.files, paths.WithHome(name))
	}
	all, err := r.list(func(err error) { log.Printf("not served until it exists: %s", sentence(err)) })
	if err == nil && len(all) == 0 {
		log.Print("there is no root, so every call will be refused; give --root DIR")
	}
	return r, err
}

func realFolder(name string) (string, error) {
	folder, err := paths.Folder(paths.WithHome(name))
	if name == "" || err != nil {
		return "", fmt.Errorf("%q is not a folder", name)
	}
	return folder, nil
}

// several reports whether a call may have to name its root.
func (r *roots) several() bool { return len(r.fixed) > 1 || len(r.files) > 0 }

// list reads the files afresh: their times could miss a change.
func (r *roots) list(missing func(error)) ([]string, error) {
	all := slices.Clone(r.fixed)
	for _, file := range r.files {
		text, err := readRootsFile(file)
		if err != nil {
			return nil, fmt.Errorf("cannot read the roots file: %w", err)
		}
		for line := range strings.FieldsFuncSeq(text, func(c rune) bool { return c == '\n' || c == '\r' }) {
			if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
				continue
			}
			if root, err := realFolder(line); err == nil {
				all = append(all, root)
			} else {
				missing(err)
			}
		}
	}
	slices.Sort(all)
	return slices.Compact(all), nil
}

func readRootsFile(name string) (string, error) {
	if info, err := os.Stat(name); err == nil && !info.Mode().IsRegular() {
		return "", fmt.Errorf("%s is not a regular file", name)
	}
	file, err := os.Open(name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(textio.NewReader(file), maxRootsFileBytes+1))
	if len(text) > maxRootsFileBytes {
		return "", fmt.Errorf("%s is larger than %d MiB", name, maxRootsFileBytes>>20)
	}
	return string(text), err
}

// choose returns the root that a call names, or the only one that it can mean.
func (r *roots) choose(named string) (string, error) {
	all, err := r.list(func(error) {})
	if err != nil {
		return "", err
	}
	remedy := "start the server with --root DIR"
	if len(r.files) > 0 {
		remedy = "add it to " + r.files[0]
	}
	if len(all) == 0 {
		return "", errors.New("no repository is served; " + remedy)
	}
	meant := r.forClient(all)
	all = slices.Compact(slices.Sorted(slices.Values(slices.Concat(all, meant))))
	if named == "" {
		if len(meant) > 1 {
			meant = slices.DeleteFunc(meant, func(root string) bool { return !holds(root, r.clientFolder) })
		}
		if len(meant) != 1 {
			return "", fmt.Errorf("repo_root is needed, and must be one of: %s", render.Some(all, rootsShown))
		}
		named = meant[0]
	}
	// Even a listed root is resolved again, as a link may have taken its place.
	root, err := realFolder(named)
	if err != nil || !slices.Contains(all, root) {
		return "", fmt.Errorf("%q is not served; give repo_root as one of %s, or %s", named, render.Some(all, rootsShown), remedy)
	}
	return root, nil
}

// forClient puts in each root's place its counterpart in the client's worktree, where it has one.
func (r *roots) forClient(all []string) (moved []string) {
	for _, root := range all {
		place, known := r.counterparts.Load(root)
		if !known {
			place = counterpart(root, r.clientFolder)
			r.counterparts.Store(root, place)
		}
		moved = append(moved, cmp.Or(place.(string), root))
	}
	slices.Sort(moved)
	return slices.Compact(moved)
}

func holds(root, folder string) bool {
	below, err := filepath.Rel(root, folder)
	return err == nil && filepath.IsLocal(below)
}
