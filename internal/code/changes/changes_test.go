package changes_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/patchwinnow/winnow/candidates"
	"github.com/patchwinnow/winnow/internal/code/changes"
	"github.com/patchwinnow/winnow/internal/dev/testkit"
	"github.com/patchwinnow/winnow/internal/sys/git"
)

type texts = map[string]string

// described lists a request's files as path:old>new, and then its gaps.
func described(t *testing.T, request changes.Request) string {
	t.Helper()
	request.NoCache = true
	set, err := changes.Open(t.Context(), request)
	if err != nil {
		return "error: " + err.Error()
	}
	defer set.Close()
	change, err := set.Change(0)
	if err != nil {
		t.Fatal(err)
	}
	snapshot, err := set.Base.Snapshot()
	if err != nil {
		t.Fatal(err)
	}
	set.Receipt(t.Context())
	text := func(b *candidates.Blob) string {
		if b == nil {
			return "-"
		}
		return strings.TrimSuffix(string(b.Content), "\n")
	}
	var parts []string
	for _, f := range change.Files {
		if parts = append(parts, fmt.Sprintf("%s:%s>%s", f.Path, text(f.Old), text(f.New))); (snapshot.File(f.Path) == nil) != (f.Old == nil) {
			t.Errorf("the snapshot is not the base of %s", f.Path)
		}
	}
	for _, gap := range change.Gaps {
		parts = append(parts, gap.Reason+"("+gap.Path+")")
	}
	return strings.Join(parts, " ")
}

func expect(t *testing.T, request changes.Request, want string) {
	t.Helper()
	if got := described(t, request); got != want && (!strings.HasPrefix(got, "error: ") || !strings.HasSuffix(got, want)) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestSinceAndStaged(t *testing.T) {
	repo := testkit.Repo(t, texts{"a": "1\n", "b": "1\n", "crlf": "1\n", "gone": "1\n", "kept": "1\n", "sub/é d": "1\n", ".gitignore": "ignored\n"})
	expect(t, changes.Request{Repo: repo, Since: "HEAD"}, "no_change()")
	testkit.WriteFiles(t, repo, texts{"a": "2\n"})
	testkit.Git(t, repo, "commit", "-qam", "second")
	testkit.WriteFiles(t, repo, texts{"b": "2\n"})
	testkit.Git(t, repo, "add", "b")
	testkit.Git(t, repo, "rm", "-q", "gone")
	testkit.Git(t, repo, "rm", "-q", "--cached", "kept")
	testkit.WriteFiles(t, repo, texts{"b": "3\n", "crlf": "1\r\n", "gone/new": "1\n", "ignored": "1\n", "sub/é d": "2\n", "nested/a": "1\n"})
	testkit.Git(t, filepath.Join(repo, "nested"), "init", "-q")

	expect(t, changes.Request{Repo: repo, Since: "HEAD~"}, "a:1>2 b:1>3 gone:1>- gone/new:->1 sub/é d:1>2 submodule(nested)")
	expect(t, changes.Request{Repo: filepath.Join(repo, "sub"), Since: "HEAD~"}, "é d:1>2")
	expect(t, changes.Request{Repo: repo, Staged: true}, "b:1>2 gone:1>- kept:1>-")
	expect(t, changes.Request{Repo: repo, Since: "--output=x"}, "is not a commit of "+repo)

	other := git.Call{Dir: repo, Args: []string{"read-tree", "HEAD~"}, Env: []string{"GIT_INDEX_FILE=.git/other"}}
	if _, err := other.Run(t.Context()); err != nil {
		t.Fatal(err)
	}
	expect(t, changes.Request{Repo: repo, Staged: true, IndexFile: ".git/other"}, "a:2>1")
	expect(t, changes.Request{Repo: repo, Staged: true, IndexFile: ".git/none"}, "no such file or directory")
}

func TestTheFirstCommitAndAConflict(t *testing.T) {
	repo := t.TempDir()
	testkit.WriteFiles(t, repo, texts{"a": "1\n"})
	testkit.Git(t, repo, "init", "-q")
	testkit.Git(t, repo, "add", "a")
	expect(t, changes.Request{Repo: repo, Staged: true}, "a:->1")

	testkit.Git(t, repo, "commit", "-qm", "first")
	testkit.WriteFiles(t, repo, texts{"a": "2\n"})
	testkit.Git(t, repo, "stash", "-q")
	testkit.WriteFiles(t, repo, texts{"a": "3\n"})
	testkit.Git(t, repo, "commit", "-qam", "second")
	if _, err := git.Run(t.Context(), repo, "stash", "pop"); err == nil {
		t.Fatal("there is no conflict")
	}
	expect(t, changes.Request{Repo: repo, Staged: true}, "unmerged(a)")
	expect(t, changes.Request{Repo: repo, Since: "HEAD"}, "unmerged(a)")
}

func TestTheRepositorysFiltersNeverRun(t *testing.T) {
	repo, marker := testkit.Repo(t, texts{"a": "1\n", "b": "1\n", ".gitattributes": "* filter=x=y diff=x\n"}), filepath.Join(t.TempDir(), "ran")
	for _, key := range []string{"filter.x=y.clean", "filter.x=y.smudge", "diff.x.textconv", "diff.x.command", "core.fsmonitor"} {
		testkit.Git(t, repo, "config", key, "touch "+marker+"; cat")
	}
	testkit.Git(t, repo, "config", "filter.x=y.required", "true")
	testkit.WriteFiles(t, repo, texts{"a": "2\n"})
	// Git looks inside the files that are no older than its index.
	if err := os.Chtimes(filepath.Join(repo, ".git/index"), time.Time{}, time.Unix(1000, 0)); err != nil {
		t.Fatal(err)
	}
	expect(t, changes.Request{Repo: repo, Since: "HEAD"}, "a:1>2")
	expect(t, changes.Request{Repo: repo, Staged: true}, "no_change()")
	if _, err := os.Stat(marker); err == nil {
		t.Fatal("a configured command ran")
	}
	testkit.Git(t, repo, "diff-index", "HEAD")
	if _, err := os.Stat(marker); err != nil {
		t.Fatal("plain git runs no filter here either, so this test shows nothing")
	}
}

func TestAnEditStaysInsideTheRepository(t *testing.T) {
	repo := testkit.Repo(t, texts{"a": "1\n", "sub/b": "1\n"})
	for link, target := range (texts{"in": "sub", "out": t.TempDir()}) {
		if err := os.Symlink(target, filepath.Join(repo, link)); err != nil {
			t.Fatal(err)
		}
	}
	for path, want := range (texts{
		"a": "a:1>2", repo + "/./a": "a:1>2", "new/c": "new/c:->2", "in/b": "sub/b:1>2", "sub": "unreadable(sub)",
		"../a": "is not a file inside " + repo, "out/a": "is not a file inside " + repo,
	}) {
		expect(t, changes.Request{Repo: repo, Path: path, After: []byte("2\n")}, want)
	}
	expect(t, changes.Request{Repo: repo, Path: "a", After: make([]byte, changes.MaxEditBytes+1)}, "too_large(a)")
}

func TestRenames(t *testing.T) {
	change := &candidates.Change{}
	for name, text := range (texts{"a": "one\ntwo\nthree\n", "b": "four\nfive\n", "p/__init__.py": "", "p/x": "same\n", "p/y": "same\n"}) {
		change.Files = append(change.Files, candidates.File{Path: name, Old: &candidates.Blob{Content: []byte(text)}})
	}
	for name, text := range (texts{"c": "one\r\n  two\r\nthree\r\nsix\r\n", "d": "four\nand much else\n", "q/__init__.py": "", "q/y": "same\n"}) {
		change.Files = append(change.Files, candidates.File{Path: name, New: &candidates.Blob{Content: []byte(text)}})
	}
	if got, want := changes.Renames(change), (texts{"c": "a", "q/__init__.py": "p/__init__.py", "q/y": "p/y"}); !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestAnAppliedDiffIsRecognised(t *testing.T) {
	for name, edit := range map[string]texts{
		"inserted": {"a": "1\n1\n2\n3\n"}, "removed": {"a": "1\n3\n"}, "replaced": {"a": "1\n4\n3\n"},
		"created": {"b": "5\n"}, "deleted": {"a": ""}, "renamed": {"a": "", "b": "1\n2\n3\n"},
	} {
		repo := testkit.Repo(t, texts{"a": "1\n2\n3\n"})
		if testkit.WriteFiles(t, repo, edit); edit["a"] == "" && name != "created" {
			testkit.Git(t, repo, "rm", "-qf", "a")
		}
		testkit.Git(t, repo, "add", "-A")
		for _, context := range []string{"-U0", "-U3"} {
			request := changes.Request{Repo: repo, DiffID: name, Diff: []byte(testkit.Git(t, repo, "diff", "--no-ext-diff", "--cached", context) + "\n")}
			expect(t, request, "already_applied()")
			if request.Base = "HEAD"; strings.Contains(described(t, request), "(") {
				t.Errorf("%s %s: against its base, got %s", name, context, described(t, request))
			}
		}
	}
	repo := testkit.Repo(t, texts{"a": "1\n2\n"})
	expect(t, changes.Request{Repo: repo, DiffID: "no ids", Diff: []byte("--- a/a\n+++ b/a\n@@ -1,0 +2 @@\n+2\n")}, "already_applied()")
}

func TestASubmoduleDoesNotCostTheRestOfADiff(t *testing.T) {
	repo := testkit.Repo(t, texts{"a": "1\n"})
	diff := func() changes.Request {
		return changes.Request{Repo: repo, Base: "HEAD", DiffID: "d", Diff: []byte(testkit.Git(t, repo, "diff", "--no-ext-diff", "--cached") + "\n")}
	}
	testkit.Git(t, repo, "update-index", "--add", "--cacheinfo", "160000,"+strings.Repeat("1", 40)+",Lib")
	expect(t, diff(), "submodule(Lib)")
	testkit.Git(t, repo, "commit", "-qm", "add")
	testkit.Git(t, repo, "update-index", "--cacheinfo", "160000,"+strings.Repeat("2", 40)+",Lib")
	testkit.WriteFiles(t, repo, texts{"a": "2\n"})
	testkit.Git(t, repo, "add", "a")
	expect(t, diff(), "a:1>2 submodule(Lib)")
}
