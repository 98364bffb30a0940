package gate

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/patchwinnow/winnow/internal/output/render"
	"github.com/patchwinnow/winnow/internal/shell"
	"github.com/patchwinnow/winnow/sandbox"
)

// A replica lends sandboxes that hold what an event records, for when the working tree does not.
type replica struct {
	once   sync.Once
	pool   *sandbox.Pool
	files  []sandbox.File
	branch string // the checkout's, as a full ref; "" if it has none
	err    error
}

func (r *replica) open(ctx context.Context, s *scope) error {
	if s.start == "" {
		return errors.New("there is no commit yet")
	}
	var names []string
	var err error
	if s.trigger == Commit {
		names = slices.Concat(s.files, s.inherited)
	} else if s.follows {
		if names, err = s.diff(ctx, s.repo.Root, "--cached"); err != nil {
			return err
		}
	}
	blobs, err := s.recorded(ctx, sortedSet(names, s.unstaged))
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(blobs)) {
		file := sandbox.File{Path: name, Remove: blobs[name] == nil}
		if !file.Remove {
			file.Content, file.Mode = blobs[name].Content, blobs[name].Mode
		}
		r.files = append(r.files, file)
	}
	branch, _ := s.repo.Run(ctx, "symbolic-ref", "-q", "HEAD") // it fails if there is none
	r.branch = strings.TrimSpace(string(branch))
	// The checks are the user's own, so they keep their environments and may write where they always do.
	r.pool, err = sandbox.Open(ctx, sandbox.Options{Repo: s.repo.Root, Commit: s.start, CarryIgnored: true, Share: []string{"/"}})
	return err
}

func (r *replica) close() {
	if r.pool != nil {
		_ = r.pool.Close() // a later run reclaims what is left
	}
}

// lend gives the job a tree in which git, too, shows the branch and what is staged. The caller releases it.
func (r *replica) lend(ctx context.Context, j *job) error {
	r.once.Do(func() { r.err = r.open(ctx, j.scope) })
	if r.err != nil {
		return r.err
	}
	var names strings.Builder
	for _, file := range r.files {
		names.WriteString(file.Path + "\x00")
	}
	list, err := j.scratchFile("staged", names.String())
	if err != nil {
		return err
	}
	const git = "git -c core.hooksPath=/dev/null "
	line := git + "update-index --add --remove --replace -z --stdin <" + shell.Quote(list)
	if r.branch != "" {
		line += fmt.Sprintf(" && %[1]supdate-ref %[2]s HEAD && %[1]ssymbolic-ref HEAD %[2]s", git, shell.Quote(r.branch))
	}
	tree, err := r.pool.Lend(ctx, r.files)
	if err != nil {
		return err
	}
	end, err := command{script: line, dir: tree.Dir(), env: j.environment(), tree: tree}.run(ctx)
	if err == nil && !end.ok() {
		err = errors.New(end.String())
	}
	if err != nil {
		return errors.Join(err, tree.Release())
	}
	j.tree = tree
	return nil
}

// needsReplica leaves out the checks that read git's index by themselves.
func (j *job) needsReplica() bool {
	s := j.scope
	readsIndex := j.Source.Type == "pre_commit" && s.trigger == Commit && len(s.unstaged) == 0
	return len(s.strays) > 0 && j.Source.Type != "lint" && !readsIndex
}

// place moves the job to a replica if it needs one. Failing that, it may stay only if the change's own files are on disk.
func (j *job) place(ctx context.Context) error {
	if !j.needsReplica() {
		return nil
	}
	s, what := j.scope, "staged"
	if s.sendsCommit() {
		what = "committed"
	}
	err := s.replica.lend(ctx, j)
	switch misread := s.misread(); {
	case err == nil:
		j.note = fmt.Sprintf("the checks ran in a sandbox, without the changes that are not %s, in %s", what, render.Some(s.strays, 5))
	case len(misread) > 0:
		return fmt.Errorf("not run, as it would see changes that are not %s, in %s; add or stash them\nno sandbox could be made: %w",
			what, render.Some(misread, 5), err)
	default:
		j.note = fmt.Sprintf("the checks saw changes that are not %s, in %s", what, render.Some(s.strays, 5))
	}
	return nil
}

// root is the top of the tree as the job's commands see it.
func (j *job) root() string {
	if j.tree != nil {
		return j.tree.Dir()
	}
	return j.scope.repo.Root
}

// reach turns a path of the job's commands into one that this process can open.
func (j *job) reach(path string) string {
	if j.tree == nil {
		return path
	}
	return moved(path, j.tree.Dir(), j.tree.View())
}

// moved is path's place under to, if it lies under from.
func moved(path, from, to string) string {
	if below, err := filepath.Rel(from, path); err == nil && filepath.IsLocal(below) {
		return filepath.Join(to, below)
	}
	return path
}
