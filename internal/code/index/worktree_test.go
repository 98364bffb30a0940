package index

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/patchwinnow/winnow/candidates"
	"github.com/patchwinnow/winnow/internal/dev/testkit"
)

func TestAWorkTreeKeepsBackWhatGitIgnores(t *testing.T) {
	home := t.TempDir()
	t.Setenv("XDG_CONFIG_HOME", home)
	root := testkit.Repo(t, map[string]string{"tracked.key": "", "out/tracked": ""})
	testkit.WriteFiles(t, home, map[string]string{"git/ignore": "global\n"})
	testkit.WriteFiles(t, root, map[string]string{
		".gitignore": "*.key\n!public.key\nout/\n", ".git/info/exclude": "local\n", "sub/.gitignore": "near\n",
		"inner/.gitignore": "own\n",
	})
	testkit.Git(t, filepath.Join(root, "inner"), "init", "-q")
	for link, target := range map[string]string{"to-key": "a.key", "to-out": "out", "to-git": ".git", "to-new": "new"} {
		if err := os.Symlink(target, filepath.Join(root, link)); err != nil {
			t.Fatal(err)
		}
	}
	hidden := map[string]bool{
		"a.key": true, "out/new": true, "out/public.key": true, "global": true, "local": true, "sub/near": true,
		"inner/own": true, "to-key": true, "to-out/new": true, ".git/description": true, "to-git/description": true,
		"tracked.key": false, "out/tracked": false, "public.key": false, "near": false, "inner/new": false,
		"new": false, "to-new": false, "to-out/tracked": false,
	}
	for name := range hidden {
		testkit.WriteFiles(t, root, map[string]string{name: "text"})
	}
	tree, err := OpenWorkTree(t.Context(), root)
	if err != nil {
		t.Fatal(err)
	}
	defer tree.Close()
	for name, want := range hidden {
		text, err := fs.ReadFile(tree, name)
		if errors.Is(err, candidates.ErrIgnored) != want || (string(text) == "text") == want {
			t.Errorf("%s: read %q, %v", name, text, err)
		}
		if Ignored(t.Context(), filepath.Join(root, name)) != want {
			t.Errorf("%s: Ignored is not %v", name, want)
		}
	}
}
