package install

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/patchwinnow/winnow/internal/agent/agents"
	"github.com/patchwinnow/winnow/internal/sys/git"
)

// The record that the user installed the commit gate has two halves. A random token in git's folder goes with the
// repository, so another clone at the same path lacks it. Its hash in the user's state cannot come with a download.
const (
	tokenFile   = "winnow-installed"
	trustFolder = "installed"
)

var errNotInstalled = errors.New("winnow install has not been run in this clone, so its commands are not run")

func recordOf(records, token string) string {
	return filepath.Join(records, fmt.Sprintf("%x", sha256.Sum256([]byte(token))))
}

// Trusted reports whether the user installed the commit gate in a repository, or in any of its worktrees.
func Trusted(_ context.Context, repo *git.Repo) bool {
	return hasRecord(repo) || hasReceipt(repo)
}

// TrustedByGit is Trusted for git's hooks, which are a repository's own unless all repositories share them.
func TrustedByGit(ctx context.Context, repo *git.Repo) bool {
	_, shared := hooksPath(ctx, repo.Root)
	return !shared || Trusted(ctx, repo)
}

// hasRecord also asks that git's folder is this work tree's, since a .git file or link can point anywhere.
func hasRecord(repo *git.Repo) bool {
	records, err := agents.StateDir(trustFolder)
	if err != nil {
		return false
	}
	root, err := os.ReadFile(recordOf(records, contents(repo.CommonDir, tokenFile)))
	return err == nil && (string(root) == repo.Root || belongs(repo))
}

// belongs reports whether git's folder is inside the work tree, or lists it as a linked one.
func belongs(repo *git.Repo) bool {
	if repo.GitDir == repo.CommonDir {
		return repo.GitDir == filepath.Join(repo.Root, ".git")
	}
	listed := filepath.Dir(strings.TrimSpace(contents(repo.GitDir, "gitdir")))
	if !filepath.IsAbs(listed) {
		listed = filepath.Join(repo.GitDir, listed)
	}
	listed, _ = filepath.EvalSymlinks(listed)
	return listed == repo.Root && filepath.Dir(repo.GitDir) == filepath.Join(repo.CommonDir, "worktrees")
}

// hasReceipt recognises an install that left no record, by the receipt for a file that still holds the gate.
// One that is older than the repository was for another at the same path.
func hasReceipt(repo *git.Repo) bool {
	var made unix.Stat_t // git writes this file once, and no archive can set the time of change
	if !belongs(repo) || unix.Stat(filepath.Join(repo.CommonDir, "description"), &made) != nil {
		return false
	}
	paths := []string{filepath.Join(repo.CommonDir, "hooks", "pre-commit")}
	for _, root := range []string{repo.Root, strings.TrimSuffix(repo.CommonDir, "/.git")} {
		paths = append(paths, filepath.Join(root, surfaceOf(claude).settings), filepath.Join(root, surfaceOf(codex).settings))
	}
	return slices.ContainsFunc(paths, func(path string) bool {
		f := readFile(path)
		if r, ok := f.receipt(); !ok || r.Version > 0 || !strings.Contains(f.text, " gate --") {
			return false
		}
		name, _ := receiptPath(path) // it has just been read
		info, err := os.Stat(name)
		return err == nil && info.ModTime().After(time.Unix(made.Ctim.Unix()))
	})
}

// record writes both halves. It never takes over a token that is there, which a download could have brought.
func record(records, gitDir, root string) error {
	token := rand.Text() + "\n"
	return cmp.Or(
		writeBytes(recordOf(records, token), []byte(root)),
		writeBytes(filepath.Join(gitDir, tokenFile), []byte(token)),
	)
}

// trust allows the repository's commands, and adds to result what that took.
func (p *project) trust(result *Result) {
	if hasRecord(p.repo) {
		return
	}
	records, err := agents.StateDir(trustFolder)
	if err == nil && !p.DryRun {
		err = record(records, p.repo.CommonDir, p.Root)
	}
	p.report(result, Create, err)
}

// distrust takes that back once no agent has the commit gate.
func (p *project) distrust(ctx context.Context, result *Result) {
	token := contents(p.repo.CommonDir, tokenFile)
	remains := func(agent string) bool {
		return p.installed(ctx, agent, commitGate) && !slices.Contains(p.Agents, agent)
	}
	if token == "" || slices.ContainsFunc(Agents(), remains) {
		return
	}
	var err error
	if !p.DryRun {
		if records, err := agents.StateDir(trustFolder); err == nil {
			_ = os.Remove(recordOf(records, token)) // it means nothing without the token
		}
		err = os.Remove(filepath.Join(p.repo.CommonDir, tokenFile))
	}
	p.report(result, Remove, err)
}

func (p *project) report(result *Result, action Action, err error) {
	change := Change{Path: p.relative(filepath.Join(p.repo.CommonDir, tokenFile)), Action: action}
	if err != nil {
		change.Action, change.Reason = Refused, err.Error()
	}
	result.Changes = append(result.Changes, change)
}
