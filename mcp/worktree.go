package mcp

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/patchwinnow/winnow/internal/sys/git"
)

// counterpart returns root's place in the worktree that holds folder, or "" unless that is a linked worktree of root's
// repository. A registration names one checkout, and is committed, so every worktree starts a server with that name.
func counterpart(root, folder string) string {
	if folder == "" {
		return ""
	}
	top, here := git.RootOf(root), git.RootOf(folder)
	if top == "" || here == "" || top == here {
		return ""
	}
	if info, err := os.Stat(filepath.Join(here, ".git")); err != nil || info.IsDir() {
		return "" // from the main checkout, a linked worktree is named on purpose
	}
	// Only the served repository's own list counts: any folder can claim to belong to it.
	worktrees, err := (&git.Repo{Root: top}).Worktrees(context.Background())
	if err != nil || !slices.ContainsFunc(worktrees, func(listed string) bool {
		resolved, _ := realFolder(listed)
		return resolved == here
	}) {
		return ""
	}
	below, _ := filepath.Rel(top, root) // both are absolute
	return filepath.Join(here, below)
}
