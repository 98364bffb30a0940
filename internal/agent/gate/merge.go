package gate

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/code/changes"
	"github.com/patchwinnow/winnow/internal/sys/lazy"
	"github.com/patchwinnow/winnow/verdict"
)

// findMerged notes the branches that the change merges, and takes the files that are wholly theirs out of it.
func (s *scope) findMerged(ctx context.Context) error {
	side := "--cached"
	if s.trigger == Commit {
		heads, _ := os.ReadFile(filepath.Join(s.repo.GitDir, "MERGE_HEAD")) // absent outside a merge
		for head := range strings.FieldsSeq(string(heads)) {
			if commit := s.commit(ctx, head); commit != "" {
				s.merged = append(s.merged, commit)
			}
		}
	} else if s.sendsCommit() && s.from != "" {
		// The remote's main branch may have been merged since this one was last pushed.
		side = s.tip
		if trunk := s.mergeBase(ctx, s.tip); trunk != "" && trunk != s.from && s.mergeBase(ctx, trunk, s.from) != trunk {
			s.merged = []string{trunk}
		}
	}
	for _, other := range s.merged {
		differing, err := s.diff(ctx, s.repo.Root, side, other, "--")
		if err != nil {
			return err
		}
		differing = sortedSet(differing, s.unstaged)
		theirs := slices.DeleteFunc(slices.Clone(s.files), func(name string) bool { return inSet(differing, name) })
		s.inherited = sortedSet(s.inherited, theirs)
	}
	s.files = slices.DeleteFunc(s.files, func(name string) bool { return inSet(s.inherited, name) })
	if s.trigger == Push && s.from != "" {
		s.merged = sortedSet(s.merged, slices.DeleteFunc(s.published(ctx), func(commit string) bool {
			return s.mergeBase(ctx, commit, s.from) == commit
		}))
	}
	return nil
}

// published lists the commits of remote branches on which the pushed ones build.
func (s *scope) published(ctx context.Context) (commits []string) {
	out, _ := s.repo.Run(ctx, "rev-list", "--boundary", s.tip, "--not", "--remotes", "--") // without them, more is judged
	for line := range strings.FieldsSeq(string(out)) {
		if commit, isBoundary := strings.CutPrefix(line, "-"); isBoundary {
			commits = append(commits, commit)
		}
	}
	return commits
}

// withoutInherited drops the findings that a merged branch had by itself. What only the merge breaks stays,
// such as their call of a function that we removed.
func (j *job) withoutInherited(ctx context.Context, found []verdict.Finding, run linting) ([]verdict.Finding, error) {
	s := j.scope
	for _, other := range s.merged {
		if len(found) == 0 {
			break
		}
		fork, err := s.repo.MergeBase(ctx, s.from, other)
		if err != nil {
			return nil, err
		}
		if fork == "" { // unrelated histories
			found = slices.DeleteFunc(found, func(f verdict.Finding) bool { return inSet(s.inherited, f.Path) })
			continue
		}
		base, change, release, err := openChange(ctx, changes.Request{Repo: s.repo.Root, Since: fork, Until: other, BaseSettings: j.Source.Preset != ""})
		if err != nil {
			return nil, err
		}
		found = without(found, run(base, change))
		release()
	}
	return found, nil
}

// without drops the findings that are like old ones. Where there are more than before, any may be the new one.
func without(found, old []verdict.Finding) []verdict.Finding {
	added := map[string]int{}
	for _, f := range found {
		added[identity(f)]++
	}
	for _, f := range old {
		added[identity(f)]--
	}
	return slices.DeleteFunc(found, func(f verdict.Finding) bool { return added[identity(f)] <= 0 })
}

var number = lazy.Regexp(`\b\d+\b`)

// identity leaves out numbers, since a merge moves lines and changes what a measure starts from.
func identity(f verdict.Finding) string {
	return f.Check + "\x00" + f.Path + "\x00" + number().ReplaceAllString(f.Message, "")
}
