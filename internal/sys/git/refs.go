package git

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// refsSource is the file of a clone that says what its refs were worked out from.
const refsSource = "refs-source"

// refList is the text of a packed-refs file, and a hash of what it came from.
type refList struct{ packed, source string }

// trunks are the branches that test commands compare with, as in `git diff origin/main`.
var trunks = []string{"HEAD", "main", "master", "develop", "trunk"}

// pastRefs lists the branches and tags that lead to nothing but commit and its ancestors, since a later
// commit may hold the fix. A trunk that has moved on stands where commit left it.
// That takes a walk of the whole history, so the answer in the git folder of an earlier clone is reused.
func (r *Repo) pastRefs(ctx context.Context, commit, earlier string) (refList, error) {
	list := []string{"for-each-ref", "--format=%(objectname) %(refname)", "refs/heads", "refs/remotes", "refs/tags"}
	all, err := Run(ctx, r.Root, list...)
	if err != nil {
		return refList{}, err
	}
	refs := refList{source: fmt.Sprintf("%s %x\n", commit, sha256.Sum256(all))}
	if source, _ := os.ReadFile(filepath.Join(earlier, refsSource)); string(source) == refs.source {
		if packed, err := os.ReadFile(filepath.Join(earlier, "packed-refs")); err == nil {
			refs.packed = string(packed)
			return refs, nil
		}
	}
	past, err := Run(ctx, r.Root, slices.Insert(list, 1, "--merged="+commit)...)
	refs.packed = string(past)
	forks := map[string]string{} // each is a walk, and the trunks are mostly one commit
	for line := range strings.Lines(string(all)) {
		id, name, _ := strings.Cut(strings.TrimSpace(line), " ")
		if !slices.Contains(trunks, path.Base(name)) || strings.HasPrefix(name, "refs/tags/") || strings.Contains(refs.packed, line) {
			continue
		}
		if _, known := forks[id]; !known {
			fork, _ := Run(ctx, r.Root, "merge-base", commit, id) // unrelated histories have none
			forks[id] = strings.TrimSpace(string(fork))
		}
		if forks[id] != "" {
			refs.packed += forks[id] + " " + name + "\n"
		}
	}
	return refs, err
}
