package guard

import (
	"path"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/candidates"
	"github.com/patchwinnow/winnow/internal/code/litter"
	"github.com/patchwinnow/winnow/verdict"
)

// withoutEnvironments sets aside each environment that a change adds, as a whole and without a diff. Its thousands
// of files are other people's, and the tests and settings among them are not the candidate's own.
func (g *Guard) withoutEnvironments(change *candidates.Change) (*candidates.Change, []verdict.SetAside) {
	var aside []verdict.SetAside
	found := map[string]bool{}
	for _, f := range change.Files {
		if f.Old != nil || g.AllowConfig {
			continue
		}
		folder := litter.EnvironmentOf(f.Path)
		if _, seen := found[folder]; seen || folder == "" {
			continue
		}
		// One among the tests is a fixture.
		if found[folder] = !g.Tests.Has(folder) && !g.Tests.IsTest(folder+"/x"); found[folder] {
			reason := reasonLeftover
			if path.Base(folder) == "node_modules" {
				reason = reasonShadow
			}
			aside = append(aside, verdict.SetAside{Path: folder + "/", Reason: reason})
		}
	}
	if aside == nil {
		return change, nil
	}
	inside := func(name string) bool {
		for name = path.Dir(name); name != "." && !found[name]; {
			name = path.Dir(name)
		}
		return name != "."
	}
	aside = slices.DeleteFunc(aside, func(a verdict.SetAside) bool { return inside(strings.TrimSuffix(a.Path, "/")) })
	return change.With(slices.DeleteFunc(slices.Clone(change.Files), func(f candidates.File) bool { return inside(f.Path) })), aside
}

// Roles says what part each file plays in a change, whose environments use nothing.
func (g *Guard) Roles(change *candidates.Change) map[string]verdict.Role {
	change, _ = g.withoutEnvironments(change)
	return g.Tests.Roles(change)
}
