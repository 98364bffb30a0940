package index

import (
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/patchwinnow/winnow/internal/dev/testkit"
	"github.com/patchwinnow/winnow/internal/sys/git"
)

func gitRecords(t *testing.T, root string, args ...string) []string {
	return strings.FieldsFunc(string(must(git.Run(t.Context(), root, args...))), func(r rune) bool { return r == 0 })
}

// agreeWithGit compares a long-lived index and a new one with what git says.
func agreeWithGit(t *testing.T, x *Index, story string) {
	t.Helper()
	var files []string
	for _, path := range gitRecords(t, x.root, "ls-files", "-z", "--cached", "--others", "--exclude-standard") {
		if info, err := os.Lstat(filepath.Join(x.root, path)); err == nil && info.Mode().IsRegular() {
			files = append(files, path)
		}
	}
	files = slices.Compact(slices.Sorted(slices.Values(files)))
	status := gitRecords(t, x.root, "status", "-z", "--porcelain", "--no-renames", "--ignore-submodules=all", ".")
	head, _ := git.Run(t.Context(), x.root, "rev-parse", "-q", "--verify", "HEAD")
	for _, s := range []*Snapshot{must(x.Scan(t.Context())), scan(t, x.root)} {
		equal(t, story+": files", pathsOf(s.Files()), files)
		equal(t, fmt.Sprintf("%s: dirty %q", story, status), s.State.Dirty, len(status))
		equal(t, story+": head", s.State.Head, strings.TrimSpace(string(head)))
	}
}

func TestRandomEditsAndIgnoreFilesAgreeWithGit(t *testing.T) {
	names := []string{"a", "b", "ab", "a.o", "B", "a b", "#a", "1", "a ", "é"}
	globs := []string{"a", "b", "*", "**", "a*", "*b", "?", "*.o", "[ab]", "[!a]", "[a-c]*", "[[:upper:][:digit:]]", `\#a`, `a\ `, "a b", "??", "[", `[]a]`}
	for seed := range uint64(4) {
		random := rand.New(rand.NewPCG(seed, 2))
		pick := func(from ...string) string { return from[random.IntN(len(from))] }
		path := func(from []string) string {
			return pick("", pick(from...)+"/", pick(from...)+"/"+pick(from...)+"/") + pick(from...)
		}
		rules := func() (text string) {
			for range 3 {
				text += pick("", "", "!", "#") + pick("", "", "/") + path(globs) + pick("", "", "/") + pick("\n", "\r\n", "  \n")
			}
			return pick("", "\ufeff") + text
		}
		top := testkit.Repo(t, map[string]string{"sub/kept": ""})
		root := filepath.Join(top, []string{".", "sub"}[seed%2])
		excludes := filepath.Join(t.TempDir(), "excludes")
		testkit.Git(t, top, "config", "core.excludesFile", excludes)
		put := func(path, content string) { // fails harmlessly where a file is in a folder's way
			_ = os.MkdirAll(filepath.Dir(path), 0o755)
			_ = os.WriteFile(path, []byte(content), 0o644)
		}
		x := open(t, root)
		for round := range 10 {
			for range 25 {
				switch target := filepath.Join(root, path(names)); random.IntN(12) {
				case 0:
					_ = os.RemoveAll(target)
				case 1:
					_ = os.Chmod(target, 0o755)
				case 2:
					_ = os.Symlink("nowhere", target)
				case 3:
					put(pick(filepath.Dir(target)+"/.gitignore", top+"/.gitignore", top+"/.git/info/exclude", excludes), rules())
				default:
					put(target, pick("one\n", "two\n", ""))
				}
			}
			command := pick("add --ignore-errors -A", "add -f .", "commit -qam next", "add -N .", "rm -rqf --cached a", "reset -q", "pack-refs --all")
			_, _ = git.Call{Dir: root, Args: strings.Fields(command), Env: git.Identity("test")}.Run(t.Context())
			if round%3 == 0 {
				settle()
			}
			if agreeWithGit(t, x, fmt.Sprint("seed ", seed, " round ", round)); t.Failed() {
				return
			}
		}
	}
}

func TestOddPatternsAgreeWithGit(t *testing.T) {
	root := testkit.Repo(t, nil)
	testkit.WriteFiles(t, root, map[string]string{"a/b/c": "", "a/c": "", "b": "", "-": "", "]": "", `x\`: "", strings.Repeat("a", 60): ""})
	x := open(t, root)
	for _, pattern := range []string{"[/b]", `a\/c`, "a/**/c", "a/**\n!a/c", "**/b/", "***/c", "[b-]", "[]-b]", `x\`, `x\\`, "[[:no:]b]", "/", strings.Repeat("*a", 25) + "b*"} {
		write(t, root, ".gitignore", pattern)
		agreeWithGit(t, x, pattern)
	}
}

func TestEveryKindOfCheckoutAgreesWithGit(t *testing.T) {
	for name, steps := range map[string][]string{
		"packed refs":      {"pack-refs --all", "commit -q --allow-empty -m next", "pack-refs --all", "reset -q --soft HEAD~", "checkout -q --detach"},
		"no commit":        {"checkout -q --orphan empty", "commit -q -m first"},
		"autocrlf":         {"config core.autocrlf true", "rm -q a.py", "reset -q --hard", "touch a.py"},
		"assume unchanged": {"update-index --assume-unchanged a.py", "edit a.py"},
		"sparse":           {"sparse-checkout set elsewhere"},
		"intent to add":    {"rm -q --cached empty", "add -N empty"},
		"no file mode":     {"chmod a.py", "config core.fileMode false"},
		"ignore case":      {"edit x.LOG", "config core.ignoreCase true"},
		"conflict":         {"checkout -qb side", "edit a.py", "commit -qam side", "checkout -q -", "rm -q a.py", "commit -qm gone", "merge side"},
		"nested":           {"init -q d/inner", "edit d/inner/x.py", "edit d/inner.py", "init -q d"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			root := testkit.Repo(t, map[string]string{"a.py": def("a"), "d/b.py": def("b"), "empty": "", ".gitignore": "*.log\n"})
			x := open(t, root)
			for _, step := range steps {
				switch verb, path, _ := strings.Cut(step, " "); verb {
				case "edit":
					write(t, root, path, def("edited"))
				case "touch":
					write(t, root, path, string(must(os.ReadFile(filepath.Join(root, path)))))
				case "chmod":
					check(os.Chmod(filepath.Join(root, path), 0o755))
				default:
					if _, err := (git.Call{Dir: root, Args: strings.Fields(step), Env: git.Identity("test")}).Run(t.Context()); err != nil && verb != "merge" {
						t.Fatal(err)
					}
				}
				settle()
				agreeWithGit(t, x, step)
			}
		})
	}
}

func TestALinkedWorktreeOfASHA256Repository(t *testing.T) {
	top, linked := t.TempDir(), filepath.Join(t.TempDir(), "linked")
	write(t, top, "a.py", def("a"))
	for _, step := range []string{"init -q --object-format=sha256", "add .", "commit -qm base", "worktree add -q " + linked} {
		testkit.Git(t, top, strings.Fields(step)...)
	}
	x := open(t, linked)
	for range 2 {
		settle()
		agreeWithGit(t, x, "linked")
		testkit.Git(t, linked, "commit", "-q", "--allow-empty", "-m", "next")
	}
	equal(t, "symbols", declared(must(x.Commit(t.Context(), "HEAD")).File("a.py")), "a")
	equal(t, "parsed", x.store().parsed.Load(), 1)
}

func TestASubmoduleIsOnePath(t *testing.T) {
	root := testkit.Repo(t, map[string]string{"lib.py": def("a")})
	testkit.Git(t, root, "-c", "protocol.file.allow=always", "submodule", "add", "-q", testkit.Repo(t, map[string]string{"b.py": ""}), "lib")
	x := open(t, root)
	for _, step := range []string{"commit -qm add", "submodule deinit -q lib"} {
		testkit.Git(t, root, strings.Fields(step)...)
		agreeWithGit(t, x, step)
		equal(t, step, slices.Concat(scan(t, root).Skipped(), must(x.Commit(t.Context(), "HEAD")).Skipped()), slices.Repeat([]Skip{{"lib", Repository, ""}}, 2))
	}
}

func TestAnIgnoredRootIsAFolderWithoutGit(t *testing.T) {
	top := testkit.Repo(t, map[string]string{".gitignore": "build/\n", "build/x/a.py": def("a")})
	s := scan(t, filepath.Join(top, "build", "x"))
	equal(t, "files", pathsOf(s.Files()), []string{"a.py"})
	equal(t, "head", s.State.Head, "")
}

func TestAWarmScanNeedsNoGit(t *testing.T) {
	root := testkit.Repo(t, map[string]string{"a.py": def("a")})
	settle()
	want := scan(t, root).State
	write(t, root, "a.py", def("b"))
	t.Setenv("PATH", "")
	got := scan(t, root).State
	equal(t, "state", fmt.Sprint(got.Head, got.Dirty, got.Notes), fmt.Sprint(want.Head, 1, []string{}))

	cold := must(must(Open(root, Options{NoCache: true})).Scan(t.Context()))
	if len(cold.Files()) != 1 || len(cold.State.Notes) != 1 || cold.State.Cache != "none" {
		t.Errorf("without git and a cache: %+v", cold.State)
	}
}

func TestARepositorysConfigurationRunsNothing(t *testing.T) {
	origin := testkit.Repo(t, map[string]string{"a.py": def("old"), ".gitattributes": "* filter=mark\n"})
	write(t, origin, "a.py", def("new"))
	testkit.Git(t, origin, "commit", "-qam", "next")
	testkit.Git(t, origin, "config", "uploadpack.allowFilter", "true")
	root, mark := t.TempDir(), filepath.Join(t.TempDir(), "mark")
	testkit.Git(t, root, "clone", "-q", "--filter=blob:none", "file://"+origin, ".")
	for _, key := range []string{"filter.mark.clean", "filter.mark.smudge", "core.fsmonitor", "remote.origin.uploadpack"} {
		testkit.Git(t, root, "config", key, "touch "+mark+"; false")
	}
	write(t, root, "a.py", def("now"))
	x := open(t, root)
	equal(t, "dirty", must(x.Scan(t.Context())).State.Dirty, 1)
	if base, err := x.Commit(t.Context(), "HEAD~"); err == nil && (declared(base.File("a.py")) != "" || base.Err() == nil) {
		t.Error("a missing object must be an error")
	}
	if _, err := os.Stat(mark); !errors.Is(err, fs.ErrNotExist) {
		t.Error("a configured command ran")
	}
}
