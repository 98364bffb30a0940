package guard

import (
	"path"
	"slices"

	"github.com/patchwinnow/winnow/candidates"
	"github.com/patchwinnow/winnow/verdict"
)

func isOwnTest(edit verdict.SetAside) bool {
	return edit.Reason == reasonTest || edit.Reason == reasonInline || edit.Reason == reasonScript
}

// SortSetAside parts a candidate's tests, with the conftest.py that may hold their fixtures, from its other edits
// that were set aside. Unlike TestsOf it takes no other settings, since these tests are for keeping.
func SortSetAside(aside []verdict.SetAside) (tests, others []verdict.SetAside) {
	hasTests := slices.ContainsFunc(aside, isOwnTest)
	for _, edit := range aside {
		if isOwnTest(edit) || hasTests && edit.Reason == reasonConfig && path.Base(edit.Path) == "conftest.py" {
			tests = append(tests, edit)
		} else {
			others = append(others, edit)
		}
	}
	return tests, others
}

// TestsOf returns the edits of a change that are tests or serve them: whole files, and source files for the sake of
// the tests inside them.
func (g Guard) TestsOf(change *candidates.Change) (whole, inline []candidates.File) {
	g.AllowTests = false
	_, aside := g.Split(change)
	byPath, isTest := map[string]verdict.SetAside{}, g.Tests.TestsAfter(change)
	for _, edit := range aside {
		byPath[edit.Path] = edit
	}
	for _, f := range change.Files {
		switch edit := byPath[f.Path]; {
		case edit.Reason == reasonInline:
			inline = append(inline, f)
		case isOwnTest(edit) || (edit.Reason == reasonConfig || edit.Reason == reasonSupplied) && isTest(f.Path):
			whole = append(whole, f)
		}
	}
	return whole, inline
}

// Graft gives one version of a source file the inline tests of another.
func Graft(name string, from, onto *candidates.Blob) *candidates.Blob {
	if grafted := new(Guard).withBaseTests(candidates.File{Path: name, Old: from, New: onto}); grafted != nil {
		return grafted
	}
	return onto
}
