package index

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/fstest"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/sys/unix"

	"github.com/patchwinnow/winnow/candidates"
	"github.com/patchwinnow/winnow/internal/code/facts"
	"github.com/patchwinnow/winnow/internal/dev/testkit"
)

func TestMain(m *testing.M) {
	home, err := os.MkdirTemp("", "home")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(home)
	for _, name := range []string{"HOME", "XDG_CONFIG_HOME", "WINNOW_CACHE_DIR"} {
		os.Setenv(name, home)
	}
	m.Run()
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func open(t *testing.T, root string) *Index {
	x := must(Open(root, Options{}))
	t.Cleanup(func() { check(x.Close()) })
	return x
}

// scan stands for a new process.
func scan(t *testing.T, root string) *Snapshot { return must(open(t, root).Scan(t.Context())) }

// settle waits until stamps vouch for what has been written.
func settle() { time.Sleep(fineTick + 10*time.Millisecond) }

func pathsOf(files []*File) (list []string) {
	for _, f := range files {
		list = append(list, f.Path)
	}
	return list
}

func declared(f *File) (names string) {
	for _, s := range f.Facts().Symbols {
		names += s.Name
	}
	return names
}

func def(name string) string { return "def " + name + "(): pass\n" }

func write(t *testing.T, root, path, content string) {
	testkit.WriteFiles(t, root, map[string]string{path: content})
}

func TestAnEditIsSeenThoughSizeAndTimeAreKept(t *testing.T) {
	root := testkit.Repo(t, map[string]string{"a.py": def("v0"), "b.py": def("b")})
	x, path, then := open(t, root), filepath.Join(root, "a.py"), time.Now().Add(-time.Hour)
	for round := 1; round < 9; round++ {
		name := fmt.Sprint("v", round)
		write(t, root, "a.py", def(name))
		check(os.Chtimes(path, then, then))
		if round%2 == 0 {
			settle()
		}
		for _, s := range []*Snapshot{scan(t, root), must(x.Scan(t.Context()))} {
			equal(t, "symbols", declared(s.File("a.py")), name)
			equal(t, "declaring", pathsOf(s.Declaring(name)), []string{"a.py"})
			equal(t, "dirty", s.State.Dirty, 1)
		}
	}
}

func TestAStampOfTheSameTickVouchesForNothing(t *testing.T) {
	now := time.Unix(1000, 500_000_000)
	for _, c := range []struct {
		modified, changed time.Duration
		want              bool
	}{
		{-time.Second, -time.Second, true}, {-time.Hour, -time.Millisecond, false}, {time.Hour, -time.Second, true},
		{-time.Hour, time.Hour, false}, {-1500 * time.Millisecond, -1500 * time.Millisecond, false}, // whole seconds
	} {
		s := stamp{modified: now.Add(c.modified).UnixNano(), changed: now.Add(c.changed).UnixNano()}
		equal(t, fmt.Sprint(c), s.settledBy(now), c.want)
	}
}

func TestWhatDidNotChangeIsKept(t *testing.T) {
	root := testkit.Repo(t, map[string]string{"a.py": def("a"), "b.py": def("b"), "go.mod": "module a\n"})
	x := open(t, root)
	first := must(x.Scan(t.Context()))
	kept := first.File("b.py").Facts()
	settle()
	write(t, root, "b.py", def("b"))
	if must(x.Scan(t.Context())) != first {
		t.Error("the same files gave another snapshot")
	}
	write(t, root, "go.mod", "module b\n")
	second := must(x.Scan(t.Context()))
	if second == first || second.File("b.py") != first.File("b.py") || second.File("b.py").Facts() != kept {
		t.Error("a change must give a new snapshot with the same untouched files")
	}
	write(t, root, "winnow.toml", "max_files = 3\n[languages.python]\nfiles = ['.mod']\n")
	equal(t, "setting", must(x.Scan(t.Context())).Config.MaxFiles, 3)
}

func TestAFileThatChangesAfterTheScanSaysSo(t *testing.T) {
	root := t.TempDir()
	testkit.WriteFiles(t, root, map[string]string{"a.py": def("a"), "b.py": def("b"), "notes": "one"})
	settle()
	x := open(t, root)
	s := must(x.Glance(t.Context()))
	testkit.WriteFiles(t, root, map[string]string{"a.py": def("z"), "notes": "two"})
	check(os.Remove(filepath.Join(root, "b.py")))
	if s.Err() != nil || declared(s.File("a.py")) != "" || !errors.Is(s.Err(), ErrChanged) {
		t.Errorf("facts of a changed file: %v", s.Err())
	}
	for _, f := range s.Files() {
		if _, err := f.Source(); !errors.Is(err, ErrChanged) {
			t.Errorf("%s: %v", f.Path, err)
		}
	}
	s = must(x.Scan(t.Context()))
	equal(t, "after", declared(s.File("a.py")), "z")
	check(s.Err())
}

func TestOddFilesAreSkippedAndCounted(t *testing.T) {
	outside := testkit.Repo(t, map[string]string{"secret.py": def("secret")})
	root := t.TempDir()
	testkit.WriteFiles(t, root, map[string]string{
		"a.py": def("a"), "binary.py": "ab\x00\x00\x00", "huge.py": strings.Repeat("#", maxCodeSize+1), "image.png": "\x00",
		"bom.py": "\ufeffdef bom():\r\n  pass\r\n", "wide.py": "\xff\xfew\x00=\x001\x00", "caf\xe9.py": def("latin"),
		"inner/b.py": def("b"), "inner.py": "", "node_modules/c.py": "", ".gitignore": "*.log\n", "x.log": "",
	})
	testkit.Git(t, filepath.Join(root, "inner"), "init", "-q")
	for link, target := range map[string]string{"loop": ".", "out": outside, "out.py": outside + "/secret.py"} {
		check(os.Symlink(target, filepath.Join(root, link)))
	}
	check(unix.Mkfifo(filepath.Join(root, "pipe.py"), 0o600))
	settle()
	for range 2 {
		s := scan(t, root)
		equal(t, "files", pathsOf(s.Files()), []string{".gitignore", "a.py", "binary.py", "bom.py", "caf\xe9.py", "huge.py", "image.png", "inner.py", "wide.py"})
		equal(t, "skipped", s.Skipped(), []Skip{
			{"binary.py", Binary, ""}, {"huge.py", TooLarge, ""}, {"inner", Repository, ""},
			{"loop", Symlink, ""}, {"out", Symlink, ""}, {"out.py", Symlink, ""}, {"pipe.py", Special, ""},
		})
		equal(t, "symbols", declared(s.File("bom.py"))+declared(s.File("wide.py"))+declared(s.File("caf\xe9.py")), "bomwlatin")
		equal(t, "link", string(must(fs.ReadFile(s.FS(), "out"))), outside)
	}
}

func TestALinkMadeAfterTheScanLeadsNowhere(t *testing.T) {
	root, outside := t.TempDir(), t.TempDir()
	write(t, root, "dir/a.py", def("a"))
	write(t, outside, "a.py", def("a")) // even the same text is not fetched from there
	settle()
	s := scan(t, root)
	check(os.RemoveAll(filepath.Join(root, "dir")))
	check(os.Symlink(outside, filepath.Join(root, "dir")))
	if text, err := s.File("dir/a.py").Source(); !errors.Is(err, ErrChanged) {
		t.Errorf("read %q, %v", text, err)
	}
}

func TestAParsersPanicIsAnError(t *testing.T) {
	_, err := contain(func() (*facts.File, error) { panic("lost") })
	equal(t, "error", fmt.Sprint(err), "the parser failed: lost")
}

func TestTooManyFilesAreRefusedBeforeAnyIsParsed(t *testing.T) {
	x := open(t, testkit.Repo(t, map[string]string{"a.py": "", "b/c.py": "", "b/d.py": ""}))
	x.maxFiles = 2
	if _, err := x.Scan(t.Context()); err == nil || !strings.Contains(err.Error(), "more than the 2 files") || x.store().parsed.Load() != 0 {
		t.Errorf("got %v", err)
	}
}

func manyFiles(t *testing.T, count int) (root string) {
	root = t.TempDir()
	for i := range count {
		write(t, root, fmt.Sprintf("d%d/f%d.py", i%7, i), def(fmt.Sprint("f", i)))
	}
	return root
}

// endsWhen is a context that is cancelled at the first look after a condition holds.
type endsWhen struct {
	context.Context
	cancel    func()
	condition func() bool
}

func (c endsWhen) Err() error {
	if c.condition() {
		c.cancel()
	}
	return c.Context.Err()
}

func TestCancellingStopsTheWorkAndKeepsIt(t *testing.T) {
	const count = 600
	root := manyFiles(t, count)
	x := open(t, root)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	if _, err := x.Scan(endsWhen{ctx, cancel, func() bool { return x.store().parsed.Load() >= 20 }}); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	done := int(x.store().parsed.Load())
	r := must(open(t, root).Build(t.Context(), false))
	if done > count/2 || r.Parsed != count-done {
		t.Errorf("%d parsed before the end, %d after", done, r.Parsed)
	}
	equal(t, "facts that were not kept in memory", declared(r.Snapshot.File("d4/f599.py")), "f599")
}

func TestEveryScanSeesTheWritesBeforeIt(t *testing.T) {
	root := manyFiles(t, 20)
	x := open(t, root)
	var callers sync.WaitGroup
	for caller := range 16 {
		callers.Go(func() {
			path := fmt.Sprintf("d%d/own%d.py", caller%3, caller)
			for round := range 10 {
				name := fmt.Sprintf("c%dr%d", caller, round)
				write(t, root, path, def(name))
				found := must(x.Scan(t.Context())).Declaring(name)
				if !slices.ContainsFunc(found, func(f *File) bool { return f.Path == path && declared(f) == name }) {
					t.Errorf("%s was not seen", name)
				}
			}
		})
	}
	callers.Wait()
}

func TestSearchesMissNothingAndListLittle(t *testing.T) {
	root := manyFiles(t, 100)
	write(t, root, "a.py", "from m import thing as other\n__all__ = ['listed']\nclass Élan:\n  def Run(self): return helper(1)\n")
	scan(t, root)
	s := scan(t, root)
	only := []string{"a.py"}
	equal(t, "declaring", pathsOf(s.Declaring("Run")), only)
	equal(t, "like", pathsOf(s.DeclaringLike("éLAN.r")), only)
	for _, name := range []string{"thing", "other", "listed", "helper"} {
		equal(t, name, pathsOf(s.Mentioning(name)), only)
	}
	many := &facts.File{Symbols: []facts.Symbol{{Measure: facts.Measure{BodyKey: 5000}}}}
	for key := range uint64(5000) {
		many.Blocks = append(many.Blocks, facts.Block{Key: key})
	}
	marks, wrong := summarize(key{}, many).marks, 0
	for key := range uint64(10_000) {
		if held := marks.mayHold(blockMark(key)); !held && key <= 5000 {
			t.Fatalf("%d was missed", key)
		} else if held && key > 5000 {
			wrong++
		}
	}
	if wrong > 15 {
		t.Errorf("%d of 5000 absent keys passed", wrong)
	}
}

func TestACommitReusesFactsAndAChangeSharesFiles(t *testing.T) {
	top := testkit.Repo(t, map[string]string{"sub/a.py": def("old"), "sub/b.py": def("b"), "sub/c/d.py": def("d"), "sub/winnow.toml": "max_files = 4", "other.py": ""})
	root := filepath.Join(top, "sub")
	write(t, root, "a.py", def("new"))
	scan(t, root)
	x := open(t, root)
	base := must(x.Commit(t.Context(), "HEAD"))
	equal(t, "state", base.State.Head+base.State.Tree, strings.ReplaceAll(testkit.Git(t, top, "rev-parse", "HEAD", "HEAD^{tree}"), "\n", ""))
	equal(t, "setting", base.Config.MaxFiles, 4)
	equal(t, "stored facts", declared(base.File("b.py")), "b")
	equal(t, "parsed", x.store().parsed.Load(), 0)
	equal(t, "search", pathsOf(base.Declaring("old")), []string{"a.py"})
	equal(t, "search", pathsOf(base.Declaring("absent")), nil)
	equal(t, "parsed", x.store().parsed.Load(), 0)
	equal(t, "facts", declared(base.File("a.py")), "old")
	equal(t, "parsed", x.store().parsed.Load(), 1)

	after := base.With(&candidates.Change{Files: []candidates.File{
		{Path: "a.py"}, {Path: "c.py", New: &candidates.Blob{Content: []byte(def("c")), Mode: 0o644}},
		{Path: "c/d.py", New: &candidates.Blob{Content: []byte(def("e")), Mode: 0o755}},
	}})
	equal(t, "files", pathsOf(after.Files()), []string{"b.py", "c.py", "c/d.py", "winnow.toml"})
	equal(t, "search", pathsOf(slices.Concat(after.Declaring("e"), after.Declaring("d"), base.Declaring("e"))), []string{"c/d.py"})
	equal(t, "text", string(must(fs.ReadFile(after.FS(), "c/d.py"))), def("e"))
	if after.File("b.py") != base.File("b.py") {
		t.Error("an untouched file was copied")
	}
	check(fstest.TestFS(after.FS(), "b.py", "c.py", "c/d.py"))
	equal(t, "read into memory", pathsOf(must(Of(after.FS())).Declaring("c")), []string{"c.py"})
}
