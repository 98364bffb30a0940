package testfiles

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/candidates"
	"github.com/patchwinnow/winnow/internal/sys/lazy"
	"github.com/patchwinnow/winnow/verdict"
)

var (
	documentation = lazy.Regexp(`(?i)\.(?:md|markdown|rst|adoc)$|(?:^|/)(?:changelog|changes|news|history|authors|contributors|readme|\.mailmap|\.gitignore)(?:\.txt)?$|(?:^|/)(?:docs?|changelog(?:\.d)?|newsfragments)/.*\.(?:txt|html)$`)
	leftOver      = lazy.Regexp(`\.(?:orig|rej|bak|backup|log|patch|diff|pyc)$|~$`)
	scratchName   = lazy.Regexp(`(?i)repro|scratch|debug_|^(?:demo|verify|check|try|tmp|temp|bug|issue)(?:[_\d-]|\.|$)`)
	// builtByFolder are languages that compile a new file without anything importing it.
	builtByFolder = []string{".go", ".java", ".kt", ".scala", ".cs", ".swift"}
)

// Role says what part a file plays in a change.
func (x *Index) Role(change *candidates.Change, f candidates.File) verdict.Role {
	switch {
	case x.IsTestAfter(change, f.Path):
		return verdict.RoleTest
	case IsDocumentation(f.Path):
		return verdict.RoleDocs
	case f.Old == nil && x.isScratch(change, f.Path):
		return verdict.RoleScratch
	}
	return verdict.RoleCode
}

// isScratch recognises a new file that the rest of the change does not refer
// to, and that lies where no framework would find it by itself.
func (x *Index) isScratch(change *candidates.Change, name string) bool {
	if leftOver().MatchString(name) {
		return true
	}
	base := path.Base(name)
	top, _, _ := strings.Cut(name, "/")
	outsideProject := !x.exists(top) && !slices.Contains(builtByFolder, path.Ext(name))
	if !outsideProject && !scratchName().MatchString(base) {
		return false
	}
	stem := moduleName(name)
	return !slices.ContainsFunc(change.Files, func(other candidates.File) bool {
		return other.Old != nil && other.New != nil && bytes.Count(other.New.Content, []byte(stem)) > bytes.Count(other.Old.Content, []byte(stem))
	})
}

// IsTestAfter is IsTest for a file of a change, whose code may import a new file that would otherwise pass for support.
func (x *Index) IsTestAfter(change *candidates.Change, name string) bool {
	if !x.IsTest(name) {
		return false
	} else if x.Collected(name) || x.exists(name) {
		return true
	}
	names := x.moduleNames(name)
	return !slices.ContainsFunc(change.Files, func(f candidates.File) bool {
		return f.New != nil && f.Old != nil && !x.IsTest(f.Path) &&
			slices.ContainsFunc(importsOf(f.Path, f.New.Content, false), func(module string) bool {
				return slices.Contains(names, module)
			})
	})
}

// IsDocumentation reports whether a file is prose for people, by its name.
func IsDocumentation(name string) bool { return documentation().MatchString(name) }
