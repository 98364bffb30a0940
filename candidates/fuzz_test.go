package candidates_test

import (
	"errors"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/patchwinnow/winnow/candidates"
)

func FuzzApply(f *testing.F) {
	for _, c := range applyCases(f) {
		base, _ := c.trees()
		name := base.names()[0]
		f.Add(c.Candidate, name, base[name].Content)
	}
	f.Fuzz(func(t *testing.T, patch, name, content string) {
		base := tree{"link": {"d", fs.ModeSymlink}, "d/f.txt": {"one\n", 0o755}}
		if fs.ValidPath(name) && name != "." {
			base.put(name, file{content, 0o644})
		}
		change, err := candidates.Parse([]byte(patch)).Apply(base.fs())
		if refusal, ok := errors.AsType[*candidates.Refusal](err); ok && change == nil && len(refusal.Failures()) > 0 {
			return
		} else if err != nil {
			t.Fatalf("neither a change nor a refusal: %v", err)
		}
		if slices.ContainsFunc(change.Outcomes, func(o candidates.Outcome) bool { return o.Status != candidates.Applied }) {
			t.Fatalf("a part failed, yet there is a change: %v", change.Outcomes)
		}
		result := base.after(change)
		for _, f := range change.Files {
			if !fs.ValidPath(f.Path) || slices.Contains(strings.Split(strings.ToLower(f.Path), "/"), ".git") {
				t.Fatalf("unsafe path %q", f.Path)
			}
			for folder := path.Dir(f.Path); folder != "." && f.New != nil; folder = path.Dir(folder) {
				if _, taken := result[folder]; taken {
					t.Fatalf("%q is below the file or link %q", f.Path, folder)
				}
			}
		}
		if len(change.Files) > 0 {
			wantTree(t, base, change.Diff(), result)
		}
	})
}

// FuzzDiff checks that any content can be turned into any other by our own diff.
func FuzzDiff(f *testing.F) {
	f.Add("a\nb\n", "a\r\nb")
	f.Add("\uFEFFa\n", "-- a/x\n")
	f.Add("-- a/x\n", "++ b/x\n")
	f.Add("", "\x00")
	f.Fuzz(func(t *testing.T, before, after string) {
		base, want := treeOf(map[string]string{"f": before}), treeOf(map[string]string{"f": after})
		change := &candidates.Change{Files: []candidates.File{{Path: "f",
			Old: &candidates.Blob{Content: []byte(before), Mode: 0o644}, New: &candidates.Blob{Content: []byte(after), Mode: 0o644}}}}
		if !maps.Equal(base, want) {
			wantTree(t, base, change.Diff(), want)
		}
	})
}
