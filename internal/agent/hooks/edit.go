package hooks

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/patchwinnow/winnow/candidates"
	"github.com/patchwinnow/winnow/internal/agent/agents"
	"github.com/patchwinnow/winnow/internal/code/changes"
	"github.com/patchwinnow/winnow/internal/code/extract"
	"github.com/patchwinnow/winnow/internal/code/index"
	"github.com/patchwinnow/winnow/internal/sys/cachedir"
	"github.com/patchwinnow/winnow/internal/sys/git"
	"github.com/patchwinnow/winnow/internal/sys/paths"
	"github.com/patchwinnow/winnow/internal/sys/textio"
)

// skip is the reason why a call is none of a gate's business.
type skip string

func (s skip) Error() string { return string(s) }

func isSkip(err error) bool {
	_, ok := errors.AsType[skip](err)
	return ok
}

// A step is what a tool call does to one file.
type step struct {
	path, moveTo string
	creates      bool                             // the file need not exist
	rewrite      func(old string) (string, error) // nil deletes the file
}

func stepsOf(p agents.Payload) ([]step, error) {
	switch {
	case !isBeforeCall(p):
		return nil, skip("not a PreToolUse call: " + p.Event)
	case p.Tool == "Write" || p.Tool == "Edit" || p.Tool == "MultiEdit":
		s, err := claudeStep(p)
		return []step{s}, err
	case p.Tool == "apply_patch":
		patch, err := p.Command()
		if err != nil {
			return nil, err
		}
		return codexSteps(patch)
	}
	return nil, skip("not an edit: " + p.Tool)
}

// An edit is what a tool call would do to the code of one repository.
type edit struct {
	*changes.Set
	root  string
	files map[string]*candidates.File
}

// change lists the files that would differ.
func (e *edit) change() *candidates.Change {
	change := &candidates.Change{}
	for _, name := range slices.Sorted(maps.Keys(e.files)) {
		if f := e.files[name]; (f.Old == nil) != (f.New == nil) || f.Old != nil && !bytes.Equal(f.Old.Content, f.New.Content) {
			change.Files = append(change.Files, *f)
		}
	}
	return change
}

// A forecast works out in memory what a call would leave on disk.
type forecast struct {
	cwd    string
	wanted func(*extract.Language) bool
	edits  []*edit
	passed skip // why the last file was left out
}

// eachEdit visits what a call would do to each repository's files in the wanted languages.
// If there are none, or the agent's own tool would refuse the call, the error is a skip.
func eachEdit(ctx context.Context, p agents.Payload, wanted func(*extract.Language) bool, visit func(*edit, *candidates.Change) error) error {
	steps, err := stepsOf(p)
	if err != nil {
		return err
	}
	f := forecast{cwd: p.Cwd, wanted: wanted}
	defer func() {
		for _, e := range f.edits {
			e.Close()
		}
	}()
	for _, s := range steps {
		if err := f.take(ctx, s); err != nil {
			return err
		}
	}
	var outcome error = cmp.Or(f.passed, "the call changes nothing")
	for _, e := range f.edits {
		if change := e.change(); len(change.Files) > 0 {
			if outcome = visit(e, change); outcome != nil {
				break
			}
		}
	}
	return outcome
}

func (f *forecast) take(ctx context.Context, s step) error {
	from, err := f.file(ctx, s.path)
	to := from
	if err == nil && s.moveTo != "" {
		to, err = f.file(ctx, s.moveTo)
	}
	if err == nil && from == nil && to != nil { // it becomes code by being moved
		if index.Ignored(ctx, resolve(f.cwd, s.path)) {
			f.passed = skip("git ignores " + s.path)
			return nil
		}
		from = &candidates.File{}
		from.New, err = readBlob(resolve(f.cwd, s.path))
	}
	if err != nil || from == nil {
		return err
	}
	old := from.New
	if old == nil && !s.creates {
		return skip(s.path + " does not exist, so the call fails")
	}
	if from.New = nil; s.rewrite == nil || to == nil {
		return nil
	}
	old = cmp.Or(old, &candidates.Blob{Mode: 0o644})
	text, err := s.rewrite(string(textio.Decode(old.Content)))
	if err == nil && len(text) > changes.MaxEditBytes {
		err = tooLarge(s.path)
	}
	to.New = &candidates.Blob{Content: []byte(text), Mode: old.Mode}
	return err
}

// file returns a file as the steps so far leave it, or nil if it is not wanted.
func (f *forecast) file(ctx context.Context, name string) (*candidates.File, error) {
	path := resolve(f.cwd, name)
	root := git.RootOf(filepath.Dir(path))
	if root == "" {
		f.passed = skip("not in a git repository: " + path)
		return nil, nil
	}
	rel, err := filepath.Rel(root, path)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(f.edits, func(e *edit) bool { return e.root == root })
	if i < 0 {
		set, err := changes.Open(ctx, changes.Request{Repo: root, Path: rel})
		if err != nil {
			return nil, err
		}
		i, f.edits = len(f.edits), append(f.edits, &edit{set, root, map[string]*candidates.File{}})
	}
	e := f.edits[i]
	if language := e.Base.Languages.Of(rel); language == nil || !f.wanted(language) {
		f.passed = skip("not in a language that this gate reads: " + rel)
		return nil, nil
	}
	if e.Disk.Ignores(rel) {
		f.passed = skip("git ignores " + rel)
		return nil, nil
	}
	if e.files[rel] == nil {
		blob, err := readBlob(path)
		if err != nil {
			return nil, err
		}
		e.files[rel] = &candidates.File{Path: rel, Old: blob, New: blob}
	}
	return e.files[rel], nil
}

// readBlob gives nil if there is no file.
func readBlob(path string) (*candidates.Blob, error) {
	switch info, err := os.Stat(path); {
	case errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR):
		return nil, nil
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, skip(path + " is not a regular file")
	case info.Size() > changes.MaxEditBytes:
		return nil, tooLarge(path)
	}
	content, err := os.ReadFile(path)
	return &candidates.Blob{Content: content, Mode: 0o644}, err
}

func tooLarge(path string) error {
	return fmt.Errorf("%s is larger than the limit of %d bytes", path, changes.MaxEditBytes)
}

// resolve gives the absolute path, without links, that writing to name from the folder cwd would reach.
func resolve(cwd, name string) string {
	if name = paths.WithHome(name); !filepath.IsAbs(name) {
		cwd, _ = filepath.Abs(cwd) // without a working folder, no file is found
		name = filepath.Join(cwd, name)
	}
	return cachedir.Resolve(filepath.Clean(name))
}
