package gate

import (
	"cmp"
	"context"
	"embed"
	"encoding/json"
	"errors"
	"slices"

	"github.com/patchwinnow/winnow/candidates"
	"github.com/patchwinnow/winnow/internal/code/changes"
	"github.com/patchwinnow/winnow/internal/code/index"
	"github.com/patchwinnow/winnow/internal/lint"
	"github.com/patchwinnow/winnow/internal/lint/compilers"
	"github.com/patchwinnow/winnow/verdict"
)

// lintSettings defaults to every check, and to failing on warnings.
func (s Source) lintSettings() ([]lint.Check, []verdict.Severity, error) {
	only, failOn := s.Only, s.FailOn
	if len(only) == 0 {
		only = []string{"all"}
	}
	if len(failOn) == 0 {
		failOn = []string{string(verdict.SeverityWarning)}
	}
	checks, checksErr := lint.Select(only...)
	severities, err := lint.Severities(failOn)
	return checks, severities, cmp.Or(checksErr, err)
}

// lint judges just the files that the event records, in this process.
func (j *job) lint(ctx context.Context) (Result, error) {
	checks, failOn, err := j.Source.lintSettings()
	if err != nil || len(j.files) == 0 {
		return Result{Outcome: Pass, skipped: true}, err
	}
	base, change, release, err := j.scope.change(ctx)
	if err != nil {
		return Result{}, err
	}
	defer release()
	linter := &lint.Linter{Base: base, Checks: checks}
	// A repository can choose the interpreter, through a version manager or a virtual environment.
	if compiler, _ := compilers.NewPool(""); compiler != nil && j.scope.untrusted == nil {
		compiler.Dir = j.dir()
		defer compiler.Close()
		linter.Python = compiler
	}
	result := Result{Outcome: Pass}
	for _, f := range linter.Run(ctx, change.Change, change.Gaps...).Findings {
		if inSet(j.scope.files, f.Path) && !inSet(j.files, f.Path) {
			continue // another file of settings governs it
		}
		if len(j.Source.Only) == 0 && wantsSettings(f) {
			continue // nobody asked for that check by name, and it would say so on every commit
		}
		switch gap, fails := f.Severity == verdict.SeverityNotChecked, lint.Fails(f, failOn); {
		case fails && gap && !slices.Contains(failOn, f.Severity): // lint itself broke down
			result.Outcome, result.degraded = result.Outcome.worse(Warn), errors.New(f.Message)
		case fails:
			result.Outcome, f.Severity = Fail, verdict.SeverityError
		case !gap:
			result.Outcome = result.Outcome.worse(Warn)
		}
		result.Findings = append(result.Findings, f)
	}
	return result, ctx.Err()
}

func wantsSettings(f verdict.Finding) bool {
	var detail struct{ Reason string }
	return json.Unmarshal(f.Detail, &detail) == nil && detail.Reason == "no_boundary_globs"
}

// change reads the index if that is what will be committed, and otherwise the working tree.
func (s *scope) change(ctx context.Context) (base *changes.Base, change *changes.Change, release func(), err error) {
	disk, err := index.OpenWorkTree(ctx, s.repo.Root)
	if err != nil {
		return nil, nil, nil, err
	}
	defer disk.Close()
	request := changes.Request{Repo: s.repo.Root, Since: s.from}
	if s.trigger == Commit && len(s.unstaged) == 0 {
		request = changes.Request{Repo: s.repo.Root, Staged: true, IndexFile: s.index}
	} else if s.from == "" { // a first commit or a first push
		base, change = changes.InMemory(embed.FS{}), &changes.Change{Change: &candidates.Change{}}
		base.Config, _ = index.Settings(s.repo.Root)
		for _, name := range s.files {
			change.AddFromDisk(disk, base.Files, name)
		}
		return base, change, base.Close, nil
	}
	set, err := changes.Open(ctx, request)
	if err != nil {
		return nil, nil, nil, err
	}
	whole, err := set.Change(0)
	if err != nil {
		set.Close()
		return nil, nil, nil, err
	}
	change = &changes.Change{Change: whole.With(slices.DeleteFunc(slices.Clone(whole.Files), func(f candidates.File) bool { return !inSet(s.files, f.Path) }))}
	for _, gap := range whole.Gaps {
		if gap.Reason == "unmerged" && inSet(s.unstaged, gap.Path) { // `git add` is about to resolve it
			change.AddFromDisk(disk, set.Base.Files, gap.Path)
		} else if inSet(s.files, gap.Path) {
			change.Gaps = append(change.Gaps, gap)
		}
	}
	slices.SortFunc(change.Files, func(a, b candidates.File) int { return cmp.Compare(a.Path, b.Path) })
	return set.Base, change, set.Close, nil
}
