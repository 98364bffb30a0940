package sandbox_test

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/patchwinnow/winnow/internal/testkit"
	"github.com/patchwinnow/winnow/sandbox"
)

// BenchmarkColdRun is 200 one-file candidates, two at a time, on 5,000 files and an empty cache.
func BenchmarkColdRun(b *testing.B) {
	name := func(i int) string { return fmt.Sprintf("d%d/f%d.txt", i%400, i) }
	files := map[string]string{}
	for i := range 5000 {
		files[name(i)] = strings.Repeat(name(i)+"\n", 500)
	}
	repo := testkit.Repo(b, files)
	testkit.Git(b, repo, "gc", "-q")
	for _, backend := range []sandbox.Backend{sandbox.Overlay, sandbox.Worktree} {
		b.Run(string(backend), func(b *testing.B) {
			for b.Loop() {
				pool, err := sandbox.Open(b.Context(), sandbox.Options{Repo: repo, Commit: "HEAD", Backend: backend, CacheDir: b.TempDir()})
				if err != nil {
					b.Fatal(err)
				}
				var jobs errgroup.Group
				jobs.SetLimit(2)
				for i := range 200 {
					jobs.Go(func() error {
						tree, err := pool.Lend(b.Context(), []sandbox.File{file(name(i), "changed\n")})
						if err != nil {
							return err
						}
						if _, err := tree.Run(b.Context(), sandbox.Command{Script: "true"}); err != nil {
							return err
						}
						return tree.Release()
					})
				}
				if runErr, closeErr := jobs.Wait(), pool.Close(); runErr != nil || closeErr != nil {
					b.Fatal(runErr, closeErr)
				}
			}
		})
	}
}
