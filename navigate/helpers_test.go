package navigate_test

import (
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/patchwinnow/winnow/internal/dev/testkit"
	"github.com/patchwinnow/winnow/navigate"
)

// open commits the files of a txtar archive to a new repository, and opens it.
func open(t *testing.T, archive string) (repo *navigate.Repo, dir string) {
	t.Helper()
	t.Setenv("WINNOW_CACHE_DIR", t.TempDir())
	files := map[string]string{}
	for _, f := range txtar.Parse([]byte(archive)).Files {
		files[f.Name] = string(f.Data)
	}
	dir = testkit.Repo(t, files)
	repo, err := navigate.Open(dir, navigate.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = repo.Close() })
	return repo, dir
}

// must is for a call that has to succeed: must(repo.Map(ctx, q))(t).
func must[R any](result R, err error) func(*testing.T) R {
	return func(t *testing.T) R {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return result
	}
}
