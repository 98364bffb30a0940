package gate

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/sys/git"
)

// noBase is KLASP_BASE_REF where no remote branch is known.
const noBase = "HEAD~1"

// A scope is what an event will send or record.
type scope struct {
	Event
	repo     *git.Repo
	base     string   // KLASP_BASE_REF
	from     string   // the commit that the change starts from; "" if everything is new
	files    []string // sorted, relative to the root, deleted ones included
	unstaged []string // those of files that will be taken from the working tree
	notes    []string

	merged    []string // the commits of other branches that the change takes in
	inherited []string // the changed files that are just as one of those has them, and so not in files

	start   string   // the commit that is pushed, or that the next one will follow; "" if there is none
	strays  []string // where the working tree is not what will be recorded
	replica replica
	lost    error // why no check can be run in the right worktree

	untrusted error // why no program may be started
	shut      bool  // a check that is not run for that reason fails
}

func newScope(ctx context.Context, event Event, root string) (*scope, error) {
	repo, err := git.Open(ctx, root)
	if err != nil {
		return nil, err
	}
	// A folder that git is asked in may itself look like a repository, with a configuration of its own.
	env := []string{"GIT_DIR=" + repo.GitDir, "GIT_WORK_TREE=" + repo.Root}
	if event.index == filepath.Join(repo.GitDir, "index") {
		event.index = ""
	}
	s := &scope{Event: event}
	if s.repo, err = repo.Sealed(ctx, append(env, s.indexEnvironment()...)...); err != nil {
		return nil, err
	}
	s.vet(ctx)
	if s.doubt != "" {
		s.note("only the shell can follow %s, so the checks ran in %s", s.doubt, root)
		if worktrees, _ := s.repo.Worktrees(ctx); len(worktrees) > 1 {
			s.notes, s.lost = nil, fmt.Errorf("not run, as only the shell can follow %s and this repository has several worktrees; "+
				"name the folder in plain text", s.doubt)
		}
	}
	if err := s.findUnstaged(ctx); err != nil {
		return nil, err
	}
	head := s.commit(ctx, "HEAD")
	if s.trigger == Push {
		err = s.findPushed(ctx, head)
	} else {
		err = s.findStaged(ctx, head)
	}
	if err != nil {
		return nil, err
	}
	s.files = sortedSet(s.files, s.unstaged)
	s.start = cmp.Or(s.tip, head)
	if err := s.findMerged(ctx); err != nil {
		return nil, err
	}
	return s, s.findStrays(ctx)
}

func (s *scope) note(format string, args ...any) {
	s.notes = append(s.notes, fmt.Sprintf(format, args...))
}

func (s *scope) findUnstaged(ctx context.Context) error {
	for _, step := range s.staging {
		if git.RootOf(step.dir) != s.repo.Root {
			continue
		}
		args := slices.Concat([]string{"ls-files", "-z", "--full-name"}, step.which, []string{"--"})
		paths, err := s.paths(ctx, step.dir, slices.Concat(args, step.paths)...)
		if err != nil { // a pathspec that git refuses must not switch the gate off
			paths, err = s.paths(ctx, step.dir, append(args, wholeTree)...)
		}
		if err != nil {
			return err
		}
		s.unstaged = sortedSet(s.unstaged, paths)
	}
	return nil
}

func (s *scope) findStaged(ctx context.Context, head string) (err error) {
	s.from, s.base = head, cmp.Or(s.mergeBase(ctx, "HEAD", "@{upstream}"), noBase)
	args := []string{"--cached"}
	dir := s.repo.Root
	if s.only {
		dir, args = s.dir, append([]string{"--cached", "--"}, s.staging[len(s.staging)-1].paths...)
	}
	if s.files, err = s.diff(ctx, dir, args...); err != nil && s.only {
		s.files, err = s.diff(ctx, dir, "--cached")
	}
	if s.only { // these are taken from the working tree too
		s.unstaged = sortedSet(s.unstaged, s.files)
	}
	return err
}

func (s *scope) findPushed(ctx context.Context, head string) (err error) {
	// A branch that the same line has yet to make is HEAD.
	name := cmp.Or(s.tip, "HEAD")
	if s.tip = cmp.Or(s.commit(ctx, name), head); s.tip != head {
		s.follows, s.unstaged = false, nil // the line's commit goes to another branch
	}
	s.from = s.mergeBase(ctx, cmp.Or(s.tip, "HEAD"), s.remote, name+"@{upstream}")
	s.base = cmp.Or(s.from, noBase)
	if s.from == "" && s.tip != "" { // the remote, or its main branch, may have another name
		s.from = cmp.Or(s.published(ctx)...)
	}
	switch {
	case s.tip == "":
	case s.from == "":
		s.files, err = s.paths(ctx, s.repo.Root, "ls-tree", "-r", "-z", "--name-only", s.tip)
	default:
		s.files, err = s.diff(ctx, s.repo.Root, s.from, s.tip, "--")
	}
	if err == nil && s.follows {
		var staged []string
		staged, err = s.diff(ctx, s.repo.Root, "--cached")
		s.files = append(s.files, staged...)
	}
	return err
}

// mergeBase tries the given revisions, then the remote's usual main branches.
func (s *scope) mergeBase(ctx context.Context, tip string, others ...string) string {
	for _, other := range append(others, "origin/main", "origin/master") {
		if strings.Trim(other, "0") == "" {
			continue
		}
		if out, err := s.repo.Run(ctx, "merge-base", "--end-of-options", tip, other); err == nil {
			return strings.TrimSpace(string(out))
		}
	}
	return ""
}

// commit returns "" if rev names no commit.
func (s *scope) commit(ctx context.Context, rev string) string {
	revision, _ := s.repo.Resolve(ctx, rev)
	return revision.Commit
}

func (s *scope) diff(ctx context.Context, dir string, args ...string) ([]string, error) {
	// To call a submodule dirty, git would run its filters.
	diff := strings.Fields("diff --name-only -z --no-renames --no-ext-diff --ignore-submodules=dirty")
	return s.paths(ctx, dir, append(diff, args...)...)
}

func (s *scope) paths(ctx context.Context, dir string, args ...string) ([]string, error) {
	out, err := s.repo.RunIn(ctx, dir, args...)
	return git.SplitRecords(out), err
}

func (s *scope) indexEnvironment() []string {
	if s.index == "" {
		return nil
	}
	return []string{"GIT_INDEX_FILE=" + s.index}
}

func sortedSet(lists ...[]string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(lists...))))
}

func inSet(sorted []string, item string) bool {
	_, found := slices.BinarySearch(sorted, item)
	return found
}
