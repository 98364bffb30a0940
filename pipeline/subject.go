package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/patchwinnow/winnow/candidates"
	"github.com/patchwinnow/winnow/internal/code/testfiles"
	"github.com/patchwinnow/winnow/internal/judge/guard"
	"github.com/patchwinnow/winnow/internal/output/render"
	"github.com/patchwinnow/winnow/internal/runner"
	"github.com/patchwinnow/winnow/internal/sys/git"
	"github.com/patchwinnow/winnow/sandbox"
)

// subject is one commit, opened, with the commands that judge it and what they keep candidates from changing.
// It never changes.
type subject struct {
	repo     *git.Repo
	revision git.Revision
	dirty    int // uncommitted paths of the checkout
	files    *git.Snapshot
	guard    guard.Guard
	built    built
	workDir  string // see manner

	suite    *probe
	repros   []*probe
	warnings []string
}

func openSubject(ctx context.Context, settings *settings) (s *subject, err error) {
	s = &subject{workDir: settings.workDir}
	if s.repo, err = git.Open(ctx, settings.Repo); err != nil {
		return nil, err
	}
	if s.revision, err = s.repo.Resolve(ctx, cmp.Or(settings.Base, "HEAD")); err != nil && settings.Base == settings.Instance {
		// SWE-smith has a branch for each instance, and a clone makes only the default one local.
		if remote, fault := s.repo.Resolve(ctx, "origin/"+settings.Base); fault == nil {
			s.revision, err = remote, nil
		}
	}
	if err != nil {
		return nil, err
	}
	var both errgroup.Group
	both.Go(func() (err error) {
		if !settings.carryIgnored { // a reward has no use for it, and an agent may have spoilt the index
			s.dirty, err = settings.dirtyCounts.of(ctx, s.repo)
		}
		return err
	})
	s.files, err = s.repo.Snapshot(ctx, s.revision.Commit)
	if err := cmp.Or(both.Wait(), err); err != nil {
		return nil, err
	}
	if settings.asBuilt {
		s.built, err = s.readBuilt(ctx)
	}
	if err := cmp.Or(err, s.readCommands(settings)); err != nil {
		return nil, errors.Join(err, s.files.Close())
	}
	return s, nil
}

// readCommands works out what the commands need and execute, which is what candidates may not touch.
func (s *subject) readCommands(settings *settings) error {
	s.guard = guard.Guard{
		Tests: testfiles.New(s.files), Supplied: map[string]bool{}, Scripts: map[string]bool{},
		Programs: map[string]bool{},
		Protect:  settings.Protect, AllowTests: settings.AllowTestEdits, AllowConfig: settings.AllowTestConfigEdits,
	}
	s.suite = s.newProbe(stageRegression, settings.TestCommand, settings.spec, nil)
	for _, request := range settings.Reproductions {
		files, err := s.suppliedFiles(settings.Supplied, request.Supplied)
		p := s.newProbe(stageReproduction, request.Command, settings.spec, files)
		if err == nil {
			err = s.checkOnlyTests(p, settings.untrustedRepros, slices.Concat(settings.Files, request.Files))
		}
		if err != nil && settings.untrustedRepros {
			s.warnings = append(s.warnings, request.Name+" was left out: "+render.Refusal(err.Error()))
			continue
		} else if err != nil {
			return err
		}
		p.name, p.markers = request.Name, request.Markers
		s.protect(files)
		s.repros = append(s.repros, p)
	}
	probes := append([]*probe{s.suite, s.newProbe("", settings.SetupCommand, settings.spec, nil)}, s.repros...)
	for _, p := range probes {
		s.guard.Watch(p.executed)
	}
	s.guard.Packages = s.packages(settings, probes)
	return nil
}

// protect keeps candidates from supplied files, but for those that hold code too.
func (s *subject) protect(supplied []sandbox.File) {
	shared := s.sharedFiles(supplied)
	for _, f := range supplied {
		if shared[f.Path] == nil {
			s.guard.Supplied[f.Path] = true
		}
	}
}

func (s *subject) newProbe(stage, command string, spec runner.Spec, supplied []sandbox.File) *probe {
	return &probe{
		stage: stage, command: command, spec: spec, supplied: supplied, shared: s.sharedFiles(supplied),
		executed: guard.FindExecuted(command, s.files, s.repo.Root), rebuilds: new(sync.Map),
	}
}

// fit applies a candidate as far as judging it needs.
func (s *subject) fit(patch *candidates.Candidate) (guard.Fitted, error) {
	return s.guard.Fit(patch.Rooted(s.repo.Root, s.workDir), s.files)
}

// judged applies a change again, for the moment when its files are needed.
func (s *subject) judged(c *change) (*candidates.Change, error) {
	whole, err := s.applied(c.patch)
	if err != nil {
		return nil, err
	}
	judged, _ := s.guard.Split(whole)
	return judged, nil
}

// applied is the whole of a patch that is known to fit.
func (s *subject) applied(patch *candidates.Candidate) (*candidates.Change, error) {
	fitted, err := s.fit(patch)
	if err != nil {
		return nil, fmt.Errorf("cannot read the base: %w", err)
	}
	return fitted.Change, nil
}

// touched is the base's regular files among some paths, each with one more line feed: changed, but the same code.
func (s *subject) touched(paths []string) (files []sandbox.File, err error) {
	for _, name := range paths {
		if info, err := s.files.Lstat(name); err == nil && info.Mode().IsRegular() {
			content, err := s.files.ReadFile(name)
			if err != nil {
				return nil, err
			}
			files = append(files, sandbox.File{Path: name, Mode: info.Mode(), Content: append(content, '\n')})
		}
	}
	return files, nil
}

func (s *subject) has(name string) bool {
	_, err := s.files.Lstat(name)
	return err == nil
}
