package gate

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/patchwinnow/winnow/internal/code/changes"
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
	return nil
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
		theirs := map[string]int{}
		for _, f := range run(base, change) {
			theirs[identity(f)]++
		}
		release()
		found = slices.DeleteFunc(found, func(f verdict.Finding) bool {
			theirs[identity(f)]--
			return theirs[identity(f)] >= 0
		})
	}
	return found, nil
}

// identity leaves out numbers, since a merge moves lines and changes what a measure starts from.
func identity(f verdict.Finding) string {
	return strings.Join(append([]string{f.Check, f.Path}, strings.FieldsFunc(f.Message, unicode.IsDigit)...), "\x00")
}
