package candidates_test

import (
	"io/fs"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/patchwinnow/winnow/candidates"
)

const buggy, fixed = "def add(a, b):\n    return a - b\n", "def add(a, b):\n    return a + b\n"

func blob(content string, mode fs.FileMode) *candidates.Blob {
	return &candidates.Blob{Content: []byte(content), Mode: mode}
}

func becomes(path string, after *candidates.Blob) candidates.File {
	return candidates.File{Path: path, Old: blob(buggy, 0o644), New: after}
}

func changeOf(files ...candidates.File) *candidates.Change { return &candidates.Change{Files: files} }

func TestKeysDoNotDependOnTheFormat(t *testing.T) {
	want := changeOf(becomes("d/f.py", blob(fixed, 0o644)))
	var keys candidates.Normalizer
	for format, write := range formats {
		got := mustApply(t, treeOf(map[string]string{"d/f.py": buggy}).fs(), write(at(2, "-    return a - b", "+    return a + b")))
		if got.ExecutionKey() != want.ExecutionKey() || keys.Normalize(got).Key != keys.Normalize(want).Key {
			t.Errorf("%s has other keys", format)
		}
	}
}

func TestWhichChangesShareKeys(t *testing.T) {
	fix := becomes("m.py", blob(fixed, 0o644))
	// No two changes may share a test run; those of one group, and no others, pool their votes.
	groups := [][]*candidates.Change{
		{
			changeOf(fix),
			changeOf(becomes("m.py", blob("def add(a, b):\n    # Sum.\n    return a+b\n", 0o644))),
			changeOf(becomes("m.py", blob(crlf(fixed), 0o644))),
			changeOf(fix, becomes("n.py", blob("# Untouched.\n"+buggy, 0o644))),
		},
		{changeOf(becomes("m.py", blob("def add(a, b):\n    return b + a\n", 0o644)))},
		{changeOf(becomes("n.py", blob(fixed, 0o644)))},
		{changeOf(becomes("m.py", blob(fixed, 0o755)))},
		{changeOf(becomes("m.py", blob(buggy, 0o755)))},
		{changeOf(becomes("m.py", blob(fixed, fs.ModeSymlink)))},
		{changeOf(becomes("m.py", blob("", 0o644)))},
		{changeOf(becomes("m.py", nil))},
		{changeOf(fix, candidates.File{Path: "p/__init__.py", New: blob("", 0o644)})},
		{changeOf(becomes("m.unknown", blob("a b\n", 0o644)))},
		{changeOf(becomes("m.unknown", blob("a  b\n", 0o644)))},
	}
	var keys candidates.Normalizer
	runs, votes := map[candidates.ExecutionKey]bool{}, map[candidates.VoteKey]int{}
	for group, changes := range groups {
		for i, change := range changes {
			if runs[change.ExecutionKey()] {
				t.Errorf("change %d of group %d shares an execution key", i, group)
			}
			key := keys.Normalize(change).Key
			if _, seen := votes[key]; key == "" || seen != (i > 0) || seen && votes[key] != group {
				t.Errorf("change %d of group %d has the vote key %q; so far there are %v", i, group, key, votes)
			}
			runs[change.ExecutionKey()], votes[key] = true, group
		}
	}
}

func TestCommentAloneHasNoVoteKey(t *testing.T) {
	if got := new(candidates.Normalizer).Normalize(changeOf(becomes("m.py", blob("# Adds.\n"+buggy, 0o644)))); got.Key != "" || got.Files != nil {
		t.Errorf("got %+v", got)
	}
}

func TestChangedTokens(t *testing.T) {
	got := new(candidates.Normalizer).Normalize(changeOf(becomes("m.py", blob("# Adds.\n"+fixed, 0o644)))).Files[0].Edits
	want := []candidates.TokenEdit{{Line: 2, Removed: []string{"-"}, Added: []string{"+"}}}
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Error(diff)
	}
}
