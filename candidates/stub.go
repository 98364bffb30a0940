package candidates

import (
	"path"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/code/litter"
	"github.com/patchwinnow/winnow/internal/sys/lazy"
)

// stub is a file that a diff names without giving its content. Most are strays that git add -A
// swept up, and are left out. Without one that the patch needs, only half of it would apply.
type stub struct {
	index int
	names []string   // as in filePatch
	kind  RepairKind // that leaves it out
	isNew bool       // or else the base tells
}

var stubDetails = map[RepairKind]string{
	repairBinaryStub:  "the diff has no data for this binary file",
	repairGitlink:     "the diff has only a pointer for this nested repository",
	repairIgnoredText: "the diff has only the name of this file",
}

func (s stub) edits() []Edit {
	return []Edit{{Index: s.index, Path: s.names[0], Lost: "a file without its content"}}
}

func (s stub) without(drop func(Edit) bool) step { return unless(drop, s) }

// apply runs after the other steps, whose lines may name the file.
func (s stub) apply(w *workspace) {
	name := s.names[max(0, slices.IndexFunc(s.names, w.exists))]
	name, failure := safePath(w.local(name))
	if failure != nil && s.kind == repairIgnoredText {
		name, failure = path.Base(s.names[0]), nil // diff -r names the folder that it was given
	} else if failure != nil {
		name = s.names[0]
	}
	if failure == nil && !w.textOnly {
		failure = s.needed(w, name)
	}
	if failure == nil {
		w.repair(s.index, name, s.kind, stubDetails[s.kind]+", so it was left out")
	}
	w.report(s.index, name, failure)
}

func (s stub) needed(w *workspace, name string) *fault {
	word := path.Base(name)
	switch {
	case litter.IsByproduct(name):
		return nil
	case s.kind == repairGitlink:
		if f := w.files[".gitmodules"]; s.isNew && f != nil && slices.Contains(addedWords(f), word) {
			return faultf(Unsupported, "the diff adds a submodule")
		}
		return nil
	case s.kind == repairIgnoredText:
		word = strings.TrimSuffix(word, path.Ext(word)) // it may be a module
	case !s.isNew && w.exists(name):
		return faultf(NoData, "%s, which it changes; make it with git diff --binary", stubDetails[s.kind])
	}
	if user := w.users()[word]; user != "" && !w.exists(name) {
		return faultf(NoData, "%s, which its edit to %s uses", stubDetails[s.kind], user)
	}
	return nil
}

var onlyMentions = lazy.Regexp(`(?i)ignore$|\.(?:md|rst|adoc)$`)

// findUsers gives a file for each word that the edits add to the project. A new script outside its folders uses nothing.
func (w *workspace) findUsers() map[string]string {
	users := map[string]string{}
	for name, f := range w.files {
		folder, _ := w.baseMode(path.Dir(name))
		if f.old == nil && (!folder.IsDir() || path.Dir(name) == ".") || onlyMentions().MatchString(name) {
			continue
		}
		for _, word := range addedWords(f) {
			if users[word] == "" || name < users[word] {
				users[word] = name
			}
		}
	}
	return users
}

func addedWords(f *workFile) []string {
	var before []byte
	if f.current() == nil {
		return nil
	} else if f.old != nil {
		before = f.old.Content
	}
	return slices.Collect(litter.Words(litter.AddedLines(before, f.blob.Content)))
}

func stubsLast(s step) int {
	if _, is := s.(stub); is {
		return 1
	}
	return 0
}
