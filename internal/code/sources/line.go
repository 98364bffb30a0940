package sources

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/patchwinnow/winnow/candidates"
	"github.com/patchwinnow/winnow/internal/code/changes"
	"github.com/patchwinnow/winnow/internal/sys/git"
)

// A line is a source in git: some commits and, in a checkout, the uncommitted work on top of them.
type line struct {
	id       string
	named    bool      // not merely found beside others
	checkout string    // "" for a revision
	repo     *git.Repo // one that has both its commits and the base's
	tip      string
	fork     string // where it left the history of HEAD, or of the base that was given

	start  string // the commit that change is counted from
	change *changes.Change
	fault  error // why it cannot be a candidate
}

var errUnrelated = errors.New("it shares no history with the base")

func (l *loader) addRevision(ctx context.Context, name string) error {
	tip, err := l.repo.Resolve(ctx, name)
	if err != nil {
		return fmt.Errorf("%q is no file or folder, and no branch or commit of %s", name, l.repo.Root)
	}
	if slices.ContainsFunc(l.lines, func(s *line) bool { return s.id == name }) {
		return nil
	}
	s := &line{id: name, named: true, repo: l.repo, tip: tip.Commit}
	s.fault = l.locate(ctx, s)
	l.lines = append(l.lines, s)
	return l.warnOfUncommitted(ctx, name)
}

// warnOfUncommitted is for an agent that did not commit: its branch looks like all of its work, and is not.
func (l *loader) warnOfUncommitted(ctx context.Context, branch string) error {
	out, err := l.repo.Run(ctx, "for-each-ref", "--format=%(refname:short)%00%(worktreepath)%00", "--count=1",
		"refs/heads/"+branch)
	fields := git.SplitRecords(out)
	if err != nil || len(fields) < 2 || fields[0] != branch || !filepath.IsAbs(fields[1]) {
		return ctx.Err() // a revision need not be a usable pattern
	}
	own, err := git.Open(ctx, fields[1])
	if err == nil {
		own, err = own.Sealed(ctx)
	}
	if err == nil {
		if dirty, _ := own.DirtyCount(ctx); dirty > 0 {
			l.warnf("%s stands for its commits alone; to include the uncommitted work, name %s", branch, fields[1])
		}
	}
	return ctx.Err()
}

func (l *loader) locate(ctx context.Context, s *line) error {
	head, err := l.reference(ctx)
	if err != nil {
		return err
	}
	if s.fork, err = s.repo.MergeBase(ctx, head, s.tip); err != nil || s.fork != "" {
		return err
	}
	if _, err := os.Stat(filepath.Join(l.repo.CommonDir, "shallow")); err == nil {
		return fmt.Errorf("%w, as far as this shallow clone shows: fetch more", errUnrelated)
	}
	return errUnrelated
}

// read finds what the source has changed since a commit of its history.
func (s *line) read(ctx context.Context, start string) {
	if s.fault != nil || s.start == start {
		return
	}
	request := changes.Request{Repo: s.checkout, Since: start, SkipInstalled: true}
	if s.checkout == "" {
		request.Repo, request.Until = s.repo.Root, s.tip
	}
	set, err := changes.Open(ctx, request)
	s.start, s.fault = start, err
	if err != nil {
		return
	}
	defer set.Close()
	s.change, s.fault = set.Change(0)
	if s.fault == nil {
		s.fault = s.change.Err()
	}
}

// readLines gives each source as a diff of its own work, so that none gets the credit or the blame
// for what the main line did meanwhile.
func (l *loader) readLines(ctx context.Context) (pool Pool, err error) {
	if len(l.lines) == 0 {
		return pool, nil
	}
	for _, s := range l.lines {
		s.read(ctx, s.fork)
	}
	if pool.Base, err = l.chooseBase(ctx); err != nil {
		return pool, err
	}
	for _, s := range l.lines {
		if l.counts(s) {
			start, err := l.repo.MergeBase(ctx, pool.Base, s.fork)
			if err != nil {
				return pool, err
			}
			s.read(ctx, start)
		}
		pool.Entries = append(pool.Entries, l.entry(s, pool.Base))
	}
	return pool, ctx.Err()
}

// counts leaves out a worktree that was lying idle at some commit of the main line.
func (l *loader) counts(s *line) bool {
	return s.fault == nil && (s.named || len(s.change.Files) > 0)
}

// chooseBase is the merge base of HEAD and the sources. Where they forked at different commits it is the newest
// of those, so that one stale worktree does not drag the others into the past. That would leave nothing of a
// source that HEAD itself holds, and then it is the commit that all of them share.
func (l *loader) chooseBase(ctx context.Context) (string, error) {
	head, err := l.reference(ctx)
	var forks []string
	held := false
	for _, s := range l.lines {
		if l.counts(s) {
			forks = append(forks, s.fork)
			held = held || s.fork == s.tip && (len(s.change.Files) == 0 || s.checkout == l.repo.Root)
		}
	}
	if err != nil || l.Base != "" || len(forks) == 0 {
		return head, err
	}
	if !held {
		if forks, err = l.repo.Newest(ctx, forks...); err != nil {
			return "", err
		}
	}
	base, err := l.repo.MergeBase(ctx, forks...)
	if err == nil && base == "" {
		err = errors.New("the sources have no commit in common; name one with --base")
	}
	return base, err
}

func (l *loader) entry(s *line, base string) candidates.Entry {
	if s.fault != nil {
		return candidates.UnreadableEntry(s.id, s.fault)
	}
	for _, gap := range s.change.Gaps {
		if gap.Path != "" {
			l.warnf("%s: %s is left out: %s", s.id, gap.Path, gap.Message)
		}
	}
	switch empty := len(s.change.Files) == 0; {
	case empty && s.named:
		l.warnf("%s has nothing that the base lacks; --base names an earlier one", s.id)
	case !empty && s.start != base && l.Base == "":
		l.warnf("%s forked earlier, at %.8s, so its own changes are applied to the base", s.id, s.start)
	}
	return candidates.NewEntry(s.id, s.change.Diff())
}
