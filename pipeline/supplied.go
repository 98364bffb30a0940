package pipeline

import (
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"testing/fstest"

	"github.com/patchwinnow/winnow/candidates"
	"github.com/patchwinnow/winnow/internal/judge/guard"
	"github.com/patchwinnow/winnow/internal/sys/lazy"
	"github.com/patchwinnow/winnow/sandbox"
)

// suppliedBy is what a record's test patch brings. A record may have none.
func suppliedBy(testPatch string) Supplied {
	if testPatch == "" {
		return Supplied{}
	}
	return Supplied{Patches: []string{testPatch}}
}

// suppliedFiles turns test patches and added files into the files that they leave, sorted by path.
func (s *subject) suppliedFiles(all ...Supplied) ([]sandbox.File, error) {
	byPath := map[string]sandbox.File{}
	for _, supplied := range all {
		patched, err := s.patchedFiles(supplied.Patches)
		if err != nil {
			return nil, err
		}
		for _, f := range patched {
			byPath[f.Path] = f
		}
		for _, f := range supplied.Files {
			f.Path = path.Clean(f.Path)
			if !fs.ValidPath(f.Path) || f.Path == "." || slices.Contains(strings.Split(strings.ToLower(f.Path), "/"), ".git") {
				return nil, fmt.Errorf("a supplied file cannot go to %q: the place must be inside the repository and outside .git", f.Path)
			}
			if info, err := s.files.Stat(f.Path); err == nil && info.IsDir() {
				return nil, fmt.Errorf("a supplied file cannot go to %q, which is a folder: end the name with / to put it inside", f.Path)
			}
			byPath[f.Path] = f
		}
	}
	var files []sandbox.File
	for _, name := range slices.Sorted(maps.Keys(byPath)) {
		files = append(files, byPath[name])
	}
	return files, nil
}

func (s *subject) patchedFiles(patches []string) ([]sandbox.File, error) {
	if len(patches) == 0 {
		return nil, nil
	}
	parsed := make([]*candidates.Candidate, len(patches))
	for i, patch := range patches {
		parsed[i] = candidates.Parse([]byte(patch))
	}
	change, err := candidates.Join(parsed...).Rooted(s.repo.Root).TextOnly().Apply(s.files)
	if err != nil && len(patches) > 1 {
		return nil, fmt.Errorf("the test patches do not apply to the base one after another: %w", err)
	} else if err != nil {
		return nil, fmt.Errorf("the test patch does not apply to the base: %w", err)
	}
	return filesOf(change), nil
}

// checkOnlyTests refuses a reproduction that edits the code itself. The fix would be in place at the base, and every
// candidate's edit to that file set aside. The caller's own added files are taken as meant.
func (s *subject) checkOnlyTests(p *probe, untrusted bool, added []sandbox.File) error {
	for _, f := range p.supplied {
		isAdded := slices.ContainsFunc(added, func(a sandbox.File) bool { return path.Clean(a.Path) == f.Path })
		isCheck := s.guard.IsConfig(f.Path) || s.suite.executed.All[f.Path] ||
			p.executed.All[f.Path] && (!untrusted || !s.has(f.Path))
		if isCheck || isAdded && (!untrusted || !s.has(f.Path)) || !s.guard.Tests.EditsSource(s.editOf(f)) {
			continue
		}
		if untrusted {
			return fmt.Errorf("it changes %s, which is not a test file", f.Path)
		}
		return fmt.Errorf("the test patch changes %s, which is the project's source, so it may hold the fix: "+
			"keep only its tests, or bring that file with --add", f.Path)
	}
	return nil
}

func (s *subject) editOf(f sandbox.File) candidates.File {
	edit := candidates.File{Path: f.Path}
	if old, err := fs.ReadFile(s.files, f.Path); err == nil {
		edit.Old = &candidates.Blob{Content: old, Mode: 0o644}
	}
	if !f.Remove {
		edit.New = &candidates.Blob{Content: f.Content, Mode: 0o644}
	}
	return edit
}

// testsAmong picks the files that a runner should be pointed at. A project may have pytest collect any name.
func (s *subject) testsAmong(files []sandbox.File) []string {
	var tests []string
	for _, f := range files {
		declaresTests := s.guard.Tests.IsTest(f.Path) &&
			(path.Ext(f.Path) == ".py" && pythonTest().Match(f.Content) || s.guard.Tests.ShowsTests(f.Path, f.Content))
		if !f.Remove && (s.guard.Tests.Collected(f.Path) || declaresTests) {
			tests = append(tests, f.Path)
		}
	}
	return tests
}

var pythonTest = lazy.Regexp(`(?m)^\s*(?:async )?def test`)

// sharedFiles picks the supplied files that candidates may have to edit too: Rust source, and the project's manifests.
func (s *subject) sharedFiles(supplied []sandbox.File) map[string]*candidates.Candidate {
	shared := map[string]*candidates.Candidate{}
	for _, f := range supplied {
		edit, mixed := s.editOf(f), path.Ext(f.Path) == ".rs" || guard.HasSections(f.Path)
		if mixed && edit.Old != nil && edit.New != nil && !s.guard.Tests.IsTest(f.Path) {
			shared[f.Path] = candidates.Parse([]byte((&candidates.Change{Files: []candidates.File{edit}}).Diff()))
		}
	}
	return shared
}

// editedOr is a file's content after one more edit, or the fallback if that does not fit.
func editedOr(fallback []byte, f sandbox.File, edit *candidates.Candidate) []byte {
	merged, err := edit.Apply(fstest.MapFS{f.Path: {Data: f.Content, Mode: 0o644}})
	if err != nil || len(merged.Files) != 1 {
		return fallback
	}
	return merged.Files[0].New.Content
}

// withSupplied lays the probe's files over a candidate's. A shared file gets both
// edits; where they collide the supplied version stands, as it does for any other file.
func (p *probe) withSupplied(files []sandbox.File) []sandbox.File {
	files = slices.Clone(files)
	for _, supplied := range p.supplied {
		i := slices.IndexFunc(files, func(f sandbox.File) bool { return f.Path == supplied.Path })
		if i < 0 {
			files = append(files, supplied)
			continue
		}
		if edit := p.shared[supplied.Path]; edit != nil {
			supplied.Content = editedOr(supplied.Content, files[i], edit)
		}
		files[i] = supplied
	}
	return files
}

func filesOf(change *candidates.Change) []sandbox.File {
	files := make([]sandbox.File, len(change.Files))
	for i, f := range change.Files {
		if files[i] = (sandbox.File{Path: f.Path, Remove: f.New == nil}); f.New != nil {
			files[i].Content, files[i].Mode = f.New.Content, f.New.Mode
		}
	}
	return files
}
