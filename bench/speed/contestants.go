package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/patchwinnow/winnow/candidates"
	"github.com/patchwinnow/winnow/internal/sys/git"
	"github.com/patchwinnow/winnow/verdict"
)

const (
	loopName = "git worktree loop"
	peerName = "agentless-mcp"
	// peerCaps give each of its processes 4 GiB of data, and the whole 15 minutes.
	peerCaps = `ulimit -d 4194304; set -- timeout 900 "$@"`
)

type timed = func() (int, error)

// floor is the test command alone in warm checkouts: once for the base, then once for each distinct change.
func (b *bench) floor() contestant {
	trees := make(chan string, b.jobs)
	return contestant{floorName, func(p pool, diffs []string) (timed, error) {
		for len(trees) < b.jobs {
			tree, err := b.clone(p.repo, "HEAD")
			if err != nil {
				return nil, err
			}
			_ = b.command(tree, "sh", "-c", p.test).Run() // only to warm it
			trees <- tree
		}
		changes, votes := distinctChanges(p.repo, diffs)
		return func() (int, error) {
			var passed atomic.Int64
			try := func(files []candidates.File, votes int) error {
				tree := <-trees
				defer func() { trees <- tree }()
				if err := writeSide(tree, files, func(f candidates.File) *candidates.Blob { return f.New }); err != nil {
					return err
				}
				if b.command(tree, "sh", "-c", p.test).Run() == nil {
					passed.Add(int64(votes))
				}
				return writeSide(tree, files, func(f candidates.File) *candidates.Blob { return f.Old })
			}
			if err := try(nil, 0); err != nil {
				return 0, err
			}
			var all errgroup.Group
			all.SetLimit(b.jobs)
			for _, change := range changes {
				all.Go(func() error { return try(change.Files, votes[change.ExecutionKey()]) })
			}
			err := all.Wait()
			return int(passed.Load()), err
		}, nil
	}}
}

func distinctChanges(repo string, diffs []string) (changes []*candidates.Change, votes map[candidates.ExecutionKey]int) {
	votes = map[candidates.ExecutionKey]int{}
	for _, diff := range diffs {
		if change, err := candidates.Parse([]byte(diff)).Apply(os.DirFS(repo)); err == nil && len(change.Files) > 0 {
			if votes[change.ExecutionKey()]++; votes[change.ExecutionKey()] == 1 {
				changes = append(changes, change)
			}
		}
	}
	return changes, votes
}

func writeSide(tree string, files []candidates.File, side func(candidates.File) *candidates.Blob) error {
	contents := map[string]string{}
	for _, f := range files {
		if blob := side(f); blob != nil {
			contents[f.Path] = string(blob.Content)
		} else if err := os.Remove(filepath.Join(tree, f.Path)); err != nil {
			return err
		}
	}
	return writeFiles(tree, contents)
}

// loopScript is what people write by hand. Adding and removing are retried, since they race with each other in git.
const loopScript = `
cat > "$WORK/one.sh" <<'END'
tree=$(mktemp -u "$WORK/tree.XXXXXX")
for try in 1 2 3; do git worktree add -q --detach "$tree" HEAD && break; done
(cd "$tree" && { test -z "$1" || git apply "$1"; } && sh -c "$TEST") >/dev/null 2>&1 && test -n "$1" && echo passed
git worktree remove --force "$tree" || git worktree remove --force "$tree" || true
END
sh "$WORK/one.sh" ""
ls "$WORK"/*.diff | xargs -P "$JOBS" -n 1 sh "$WORK/one.sh"
`

func (b *bench) loop() contestant {
	return contestant{loopName, func(p pool, diffs []string) (timed, error) {
		dir, err := b.candidateFolder(diffs, ".diff")
		cmd := b.command(p.repo, "sh", "-c", loopScript)
		cmd.Env = append(cmd.Env, "WORK="+dir, "TEST="+p.test, "JOBS="+strconv.Itoa(b.jobs))
		return func() (int, error) {
			out, err := cmd.Output()
			return bytes.Count(out, []byte("passed")), err
		}, err
	}}
}

// peer is agentless-mcp if it is on PATH. It takes no diffs, so it gets the same hunks as edits.json.
func (b *bench) peer() []contestant {
	if _, err := exec.LookPath(peerName); err != nil {
		log.Printf("%s is not on PATH, so it does not take part", peerName)
		return nil
	}
	return []contestant{{peerName, func(p pool, diffs []string) (timed, error) {
		documents := make([]string, len(diffs))
		for i, diff := range diffs {
			document, err := json.Marshal(map[string]any{"edits": append([]candidates.Edit{}, candidates.Parse([]byte(diff)).Edits()...)})
			if err != nil {
				return nil, err
			}
			documents[i] = string(document)
		}
		return b.validator(p, documents, peerName)
	}}}
}

func (b *bench) winnowWith(flags ...string) contestant {
	return contestant{strings.Join(append([]string{defaultName}, flags...), " "), func(p pool, diffs []string) (timed, error) {
		return b.validator(p, diffs, b.winnow, flags...)
	}}
}

// validator runs either tool with an empty cache folder, so that its set-up is on the clock.
func (b *bench) validator(p pool, patches []string, program string, flags ...string) (timed, error) {
	dir, err := b.candidateFolder(patches, ".txt")
	words := append([]string{program, "validate", "--candidates", dir, "--test-cmd", p.test, "--jobs", strconv.Itoa(b.jobs)}, flags...)
	cmd := b.command(p.repo, words...)
	cmd.Env = append(cmd.Env, "WINNOW_CACHE_DIR="+dir+".cache")
	if program == peerName {
		cmd = b.command(p.repo, append([]string{"sh", "-c", peerCaps + `; exec "$@"`, "sh"}, words...)...)
		// Go's build cache would follow this variable too.
		cmd.Env = append(cmd.Env, "XDG_CACHE_HOME="+dir+".cache", "GOCACHE="+goCache())
	}
	return func() (int, error) {
		out, runErr := cmd.Output()
		file, err := verdict.Read(bytes.NewReader(out))
		if err != nil {
			return 0, fmt.Errorf("%w (%w)", err, runErr)
		} else if file.Run.Baseline != verdict.BaselineOK {
			return 0, fmt.Errorf("it judged nobody: %s", file.Run.BaselineDetail)
		}
		if b.keep != "" {
			name := fmt.Sprintf("%.8s %s.jsonl", file.Run.Receipt.Head, strings.Join(append([]string{filepath.Base(program)}, flags...), " "))
			err = writeFiles(b.keep, map[string]string{name: string(out)})
		}
		return file.Funnel().Passed, err
	}, err
}

func goCache() string {
	folder, _ := os.UserCacheDir() // without one, go says so
	return filepath.Join(folder, "go-build")
}

func (b *bench) candidateFolder(patches []string, extension string) (string, error) {
	dir, err := b.folder()
	if err != nil {
		return "", err
	}
	files := map[string]string{}
	for i, patch := range patches {
		files[fmt.Sprintf("%05d%s", i, extension)] = patch
	}
	return dir, writeFiles(dir, files)
}

// clone checks a revision out in a folder of the benchmark's own, so that the user's clone is never written.
func (b *bench) clone(repo, revision string) (string, error) {
	dir, err := b.folder()
	if err == nil {
		_, err = git.Run(b.ctx, "", "clone", "-q", "--shared", "--no-checkout", repo, dir)
	}
	if err == nil {
		_, err = git.Run(b.ctx, dir, "checkout", "-q", "--detach", revision)
	}
	return dir, err
}
