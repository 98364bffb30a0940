package testfiles

import (
	"path"
	"slices"
	"sync"

	"github.com/patchwinnow/winnow/candidates"
	"github.com/patchwinnow/winnow/internal/code/litter"
	"github.com/patchwinnow/winnow/internal/sys/lazy"
	"github.com/patchwinnow/winnow/verdict"
)

var documentation = lazy.Regexp(`(?i)\.(?:md|markdown|rst|adoc)$|(?:^|/)(?:changelog|changes|news|history|authors|contributors|readme|\.mailmap|\.gitignore)(?:\.txt)?$|(?:^|/)(?:docs?|changelog(?:\.d)?|newsfragments)/.*\.(?:txt|html)$`)

// Roles says what part each file plays in a change.
func (x *Index) Roles(change *candidates.Change) map[string]verdict.Role {
	isTest := x.TestsAfter(change)
	editsManifest := slices.ContainsFunc(change.Files, func(f candidates.File) bool {
		return manifest().MatchString(path.Base(f.Path))
	})
	removed := map[string]bool{} // by name and by content
	for _, f := range change.Files {
		if f.New == nil {
			removed[path.Base(f.Path)], removed[string(f.Old.Content)] = true, true
		}
	}
	// To drop the new half of a move would be to delete the file.
	isMoved := func(f candidates.File) bool { return removed[path.Base(f.Path)] || removed[string(f.New.Content)] }
	roles := map[string]verdict.Role{}
	for _, f := range change.Files {
		switch {
		case isTest(f.Path) && (!isLooseScript(f) || isMoved(f)):
			roles[f.Path] = verdict.RoleTest
		case litter.IsLock(f.Path) && (f.Old != nil || editsManifest || path.Ext(f.Path) == ".sum"):
			roles[f.Path] = verdict.RoleLock
		case f.Old == nil && !isMoved(f) && (litter.IsLock(f.Path) || x.looksStray(f)):
			roles[f.Path] = verdict.RoleScratch
		default:
			roles[f.Path] = plainRole(f.Path)
		}
	}
	x.keepUsed(change, roles)
	return roles
}

var manifest = lazy.Regexp(`^(?:(?:package|composer|deno)\.json|.+\.(?:toml|gemspec|gradle|kts|\w+proj|cabal|nix|tf)|` +
	`(?:Gem|Pip|Pod|Cart)file|go\.mod|mix\.exs|(?:pubspec|Chart|pnpm-workspace)\.yaml|Package\.swift)$`)

func plainRole(name string) verdict.Role {
	if IsDocumentation(name) {
		return verdict.RoleDocs
	}
	return verdict.RoleCode
}

// TestsAfter is IsTest for the files of a change, whose code may import a new file that would otherwise pass for support.
func (x *Index) TestsAfter(change *candidates.Change) func(name string) bool {
	imported := sync.OnceValue(func() map[string]bool {
		modules := map[string]bool{}
		for _, f := range change.Files {
			if f.New != nil && f.Old != nil && !x.IsTest(f.Path) {
				for _, module := range importsOf(f.Path, f.New.Content, false) {
					modules[module] = true
				}
			}
		}
		return modules
	})
	return func(name string) bool {
		return x.IsTest(name) && (x.Collected(name) || x.Has(name) ||
			!slices.ContainsFunc(x.moduleNames(name), func(module string) bool { return imported()[module] }))
	}
}

// IsDocumentation reports whether a file is prose for people, by its name.
func IsDocumentation(name string) bool { return documentation().MatchString(name) }
