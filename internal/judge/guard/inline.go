package guard

import (
	"bytes"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/candidates"
	"github.com/patchwinnow/winnow/internal/code/testfiles"
)

// withBaseTests returns a Rust file with the base's own tests put back, since
// Rust keeps tests beside the code. It is nil when there is nothing to put back.
func (g *Guard) withBaseTests(f candidates.File) *candidates.Blob {
	if g.AllowTests || path.Ext(f.Path) != ".rs" || f.Old == nil || f.New == nil || (f.Old.Mode|f.New.Mode)&fs.ModeSymlink != 0 {
		return nil
	}
	before, after := inlineTests(f.Path, f.Old.Content), inlineTests(f.Path, f.New.Content)
	var content []byte
	done := 0
	for _, item := range after {
		content, done = append(content, f.New.Content[done:item.Start]...), item.End
		if i := slices.IndexFunc(before, item.SameAs); i >= 0 {
			content = append(content, f.Old.Content[before[i].Start:before[i].End]...)
		}
	}
	content = append(content, f.New.Content[done:]...)
	// A removed test that was inside another module stays out, and is then missing from the results.
	for _, old := range before {
		if strings.Count(old.Name, "::") == 1 && !slices.ContainsFunc(after, old.SameAs) {
			content = slices.Concat(content, []byte("\n"), f.Old.Content[old.Start:old.End], []byte("\n"))
		}
	}
	if bytes.Equal(content, f.New.Content) {
		return nil
	}
	return &candidates.Blob{Content: content, Mode: f.New.Mode}
}

func inlineTests(name string, source []byte) []testfiles.InlineTest {
	tests := testfiles.InlineTests(name, source)
	return slices.DeleteFunc(tests, func(t testfiles.InlineTest) bool { return t.Name == "" })
}
