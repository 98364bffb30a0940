package mcp

import (
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/patchwinnow/winnow/internal/dev/testkit"
)

func TestTheServerAnswersAboutTheWorktreeThatItStartsIn(t *testing.T) {
	t.Setenv("WINNOW_CACHE_DIR", t.TempDir())
	root := testkit.Repo(t, map[string]string{"src/a.py": "def old(): pass\n"})
	find := func(served, named string) string {
		text, _ := Dial(t, Config{Roots: []string{served}, NoAutoIndex: true}).
			Ask("symbols", `{"operation":"find","name":"fresh","repo_root":`+strconv.Quote(named)+`}`)
		return text
	}
	for _, linked := range []string{filepath.Join(t.TempDir(), "beside"), filepath.Join(root, ".worktrees", "inside")} {
		testkit.Git(t, root, "worktree", "add", "-q", linked)
		testkit.WriteFiles(t, linked, map[string]string{"src/b.py": "def fresh(): pass\n"})
		t.Chdir(filepath.Join(linked, "src"))
		for _, c := range []struct {
			served, named string
			found         bool
		}{{root, "", true}, {root, linked, true}, {root, root, false}, {filepath.Join(root, "src"), "", true}} {
			if text := find(c.served, c.named); strings.Contains(text, "b.py") != c.found || strings.Contains(text, "not served") {
				t.Errorf("in %s, %+v: %s", linked, c, text)
			}
		}
		t.Chdir(root)
		if text := find(linked, ""); !strings.Contains(text, "b.py") {
			t.Errorf("%s, served from the main checkout: %s", linked, text)
		}
	}
	unlisted := t.TempDir()
	testkit.WriteFiles(t, unlisted, map[string]string{".git": "gitdir: " + filepath.Join(root, ".git"), "b.py": "def fresh(): pass\n"})
	t.Chdir(unlisted)
	if text := find(root, unlisted); !strings.Contains(text, "not served") {
		t.Errorf("a folder that the repository does not list: %s", text)
	}
}
