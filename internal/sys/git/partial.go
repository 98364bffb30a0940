package git

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
)

// fetchMissing gives a partial clone all of commit at once. Left alone, git would make a request for each file.
func (r *Repo) fetchMissing(ctx context.Context, commit string) error {
	packs, _ := os.ReadDir(r.ObjectDir() + "/pack")
	partial := slices.ContainsFunc(packs, func(f os.DirEntry) bool { return strings.HasSuffix(f.Name(), ".promisor") })
	if !partial || slices.Contains(r.env, noLazyFetch) {
		return nil
	}
	promisors, err := r.settings(ctx, `^(remote\..*\.promisor|extensions\.partialclone)$`)
	if err != nil {
		return err
	}
	var failure error
	for _, s := range promisors {
		remote := s.value
		if name, ok := strings.CutPrefix(s.key, "remote."); ok {
			if remote = strings.TrimSuffix(name, ".promisor"); !isTrue(s.value) {
				continue
			}
		}
		if failure = r.fetchFrom(ctx, remote, commit); failure == nil {
			return nil
		}
	}
	if failure != nil {
		return fmt.Errorf("the partial clone cannot fetch the files of %.12s: %w", commit, failure)
	}
	return nil
}

func (r *Repo) fetchFrom(ctx context.Context, remote, commit string) error {
	for range 2 { // missing folders come first, and tell which files are missing
		out, err := r.Run(ctx, "rev-list", "--objects", "--no-walk", "--missing=print", "--quiet", commit, "--")
		if err != nil || len(out) == 0 {
			return err
		}
		// This is the command of git's own fetches on demand, which moves no ref.
		_, err = Call{
			Dir: r.Root, Stdin: strings.NewReader(strings.ReplaceAll(string(out), "?", "")),
			Env: asVariables([]setting{{"fetch.negotiationAlgorithm", "noop"}}),
			Args: []string{
				"fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--recurse-submodules=no",
				"--filter=blob:none", "--stdin", "--", remote,
			},
		}.Run(ctx)
		if err != nil {
			return err
		}
	}
	return nil
}
