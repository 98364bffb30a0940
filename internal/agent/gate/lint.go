package gate

import (
	"cmp"
	"context"
	"embed"
	"errors"
	"io/fs"
	"slices"

	"github.com/patchwinnow/winnow/candidates"
	"github.com/patchwinnow/winnow/internal/code/changes"
	"github.com/patchwinnow/winnow/internal/code/index"
	"github.com/patchwinnow/winnow/internal/lint"
	"github.com/patchwinnow/winnow/internal/lint/compilers"
	"github.com/patchwinnow/winnow/internal/output/render"
	"github.com/patchwinnow/winnow/verdict"
)

// lintSettings defaults to every check, and to failing on warnings.
func (s Source) lintSettings() ([]lint.Check, []verdict.Severity, error) {
	only, failOn := s.Only, s.FailOn
	if len(only) == 0 {
		only = []string{"all"}
	}
	if len(failOn) == 0 || s.Preset != "" {
		failOn = append([]string{string(verdict.SeverityWarning)}, failOn...)
	}
	if s.Preset != "" && s.Preset != "ci" {
		return nil, nil, oneOf("preset", s.Preset, "ci")
	}
	checks, checksErr := lint.Select(only...)
	severities, err := lint.Severities(failOn)
	return checks, severities, cmp.Or(checksErr, err)
}

// A linting runs a check's linter on one change.
type linting func(*changes.Base, *changes.Change) []verdict.Finding

// lint judges just the files that the event records, in this process.
func (j *job) lint(ctx context.Context) (Result, error) {
	checks, failOn, err := j.Source.lintSettings()
	switch {
	case err != nil:
		return Result{}, err
	case len(j.files)+len(j.scope.inherited) > 0: // what a merge takes in whole can still break what was here
	case j.scope.trigger == Commit:
		return j.skip("nothing is staged"), nil
	default:
		return j.skip("the push changes none of its files"), nil
	}
	base, change, release, err := j.scope.change(ctx, j.Source.Preset != "")
	if err != nil {
		return Result{}, err
	}
	defer release()
	var python *compilers.Pool
	// A repository can choose the interpreter, through a version manager or a virtual environment.
	if compiler, _ := compilers.NewPool(""); compiler != nil && j.scope.untrusted == nil {
		compiler.Dir = j.dir()
		defer compiler.Close()
		python = compiler
	}
	run := func(base *changes.Base, change *changes.Change) []verdict.Finding {
		linter := &lint.Linter{Base: base, Checks: checks, CI: j.Source.Preset != "", Unnamed: len(j.Source.Only) == 0}
		if python != nil {
			linter.Python = python
		}
		return linter.Run(ctx, change.Change, change.Gaps...).Findings
	}
	found, err := j.withoutInherited(ctx, run(base, change), run)
	if err != nil {
		return Result{}, err
	}
	if misread := j.scope.misread(); len(misread) > 0 && j.scope.trigger == Commit {
		j.note = "lint left out the changes that are not staged, in " + render.Some(misread, 5)
	}
	result := Result{Outcome: Pass}
	for _, f := range found {
		if inSet(j.scope.files, f.Path) && !inSet(j.files, f.Path) {
			continue // another file of settings governs it
		}
		switch gap, fails := f.Severity == verdict.SeverityNotChecked, lint.Fails(f, failOn); {
		case fails && gap && j.Source.Preset == "" && !slices.Contains(failOn, f.Severity): // lint itself broke down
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

// change is what the event records: a commit, the index, or a mixture of the index and the working tree.
func (s *scope) change(ctx context.Context, baseSettings bool) (base *changes.Base, change *changes.Change, release func(), err error) {
	request := changes.Request{Repo: s.repo.Root, Since: s.from}
	if s.trigger == Commit && len(s.unstaged) == 0 {
		request = changes.Request{Repo: s.repo.Root, Staged: true, IndexFile: s.index}
	} else if s.sendsCommit() {
		request.Until = s.tip
	}
	request.BaseSettings = baseSettings
	disk, err := index.OpenWorkTree(ctx, s.repo.Root)
	if err != nil {
		return nil, nil, nil, err
	}
	defer disk.Close()
	if request.Since == "" && !request.Staged {
		base, change, err = s.firstChange(ctx, disk)
		release = base.Close
	} else if base, change, release, err = openChange(ctx, request); err != nil {
		return nil, nil, nil, err
	}
	whole := change
	change = &changes.Change{Change: whole.With(slices.DeleteFunc(slices.Clone(whole.Files), func(f candidates.File) bool {
		return !s.changes(f.Path)
	}))}
	for _, gap := range whole.Gaps {
		if gap.Reason == "unmerged" && inSet(s.unstaged, gap.Path) { // `git add` is about to resolve it
			change.AddFromDisk(disk, base.Files, gap.Path)
		} else if inSet(s.files, gap.Path) {
			change.Gaps = append(change.Gaps, gap)
		}
	}
	if err == nil && !request.Staged && request.Until == "" {
		err = s.takeFromIndex(ctx, base.Files, change)
	}
	if err != nil {
		release()
		return nil, nil, nil, err
	}
	slices.SortFunc(change.Files, func(a, b candidates.File) int { return cmp.Compare(a.Path, b.Path) })
	return base, change, release, nil
}

func openChange(ctx context.Context, request changes.Request) (*changes.Base, *changes.Change, func(), error) {
	set, err := changes.Open(ctx, request)
	if err != nil {
		return nil, nil, nil, err
	}
	change, err := set.Change(0)
	if err != nil {
		set.Close()
		return nil, nil, nil, err
	}
	return set.Base, change, set.Close, nil
}

// firstChange is a first commit or a first push, in which every file is new. Only its error may be nil.
func (s *scope) firstChange(ctx context.Context, files fs.FS) (*changes.Base, *changes.Change, error) {
	base, change := changes.InMemory(embed.FS{}), &changes.Change{Change: &candidates.Change{}}
	base.Config, _ = index.Settings(s.repo.Root)
	if s.sendsCommit() && len(s.misread()) > 0 {
		commit, err := s.repo.Snapshot(ctx, s.tip)
		if err != nil {
			return base, change, err
		}
		defer commit.Close()
		files = commit
	}
	for _, name := range s.files {
		change.AddFromDisk(files, base.Files, name)
	}
	return base, change, nil
}

// takeFromIndex corrects a change that was read from disk, in the files that are staged with other content.
func (s *scope) takeFromIndex(ctx context.Context, base fs.FS, change *changes.Change) error {
	blobs, err := s.recorded(ctx, s.misread())
	for name, blob := range blobs {
		change.Files = slices.DeleteFunc(change.Files, func(f candidates.File) bool { return f.Path == name })
		file := candidates.File{Path: name, New: blob}
		if file.Old, err = changes.BlobAt(base, name); err != nil {
			return err
		}
		if file.Old != nil || file.New != nil {
			change.Files = append(change.Files, file)
		}
	}
	return err
}
