package git_test

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"testing"

	"github.com/patchwinnow/winnow/internal/dev/testkit"
	"github.com/patchwinnow/winnow/internal/sys/git"
)

func TestPartialCloneFetchesInFewRequestsUnlessSealed(t *testing.T) {
	files := map[string]string{}
	for i := range 12 {
		files[fmt.Sprintf("d%d/f", i)] = fmt.Sprint(i)
	}
	origin := testkit.Repo(t, files)
	commit := testkit.Git(t, origin, "rev-parse", "HEAD")
	testkit.Git(t, origin, "config", "uploadpack.allowFilter", "true")
	for filter, want := range map[string]int{"blob:none": 1, "tree:0": 2} {
		dir := t.TempDir()
		testkit.Git(t, dir, "clone", "-q", "-n", "-o", "up.stream", "--filter="+filter, "file://"+origin, ".")
		fetches := func() int {
			packs, _ := filepath.Glob(filepath.Join(dir, ".git/objects/pack/*.pack"))
			return len(packs) - 1
		}
		repo, err := git.Open(t.Context(), dir)
		if err != nil {
			t.Fatal(err)
		}
		sealed, err := repo.Sealed(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		if _, _ = sealed.Snapshot(t.Context(), commit); fetches() != 0 {
			t.Errorf("%s: a sealed repository fetched", filter)
		}
		snapshot, err := repo.Snapshot(t.Context(), commit)
		if err != nil {
			t.Fatal(err)
		}
		if content, err := fs.ReadFile(snapshot, "d7/f"); string(content) != "7" || fetches() != want {
			t.Errorf("%s: read %q, %v after %d fetches; want %d", filter, content, err, fetches(), want)
		}
		snapshot.Close()
	}
}
