package guard

import (
	"github.com/patchwinnow/winnow/candidates"
)

// TestsOf returns the edits of a change that are tests or serve them: whole files, and source files for the sake of
// the tests inside them.
func (g Guard) TestsOf(change *candidates.Change) (whole, inline []candidates.File) {
	g.AllowTests = false
	_, aside := g.Split(change)
	reasons, isTest := map[string]string{}, g.Tests.TestsAfter(change)
	for _, edit := range aside {
		reasons[edit.Path] = edit.Reason
	}
	for _, f := range change.Files {
		switch reason := reasons[f.Path]; {
		case reason == reasonInline:
			inline = append(inline, f)
		case reason == reasonScript || reason == reasonTest || (reason == reasonConfig || reason == reasonSupplied) && isTest(f.Path):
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
