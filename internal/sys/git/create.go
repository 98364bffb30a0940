package git

import (
	"cmp"
	"context"
	"io"
	"os"
	"path/filepath"
)

// Create writes files below dir, and makes a repository whose one commit holds all that is there.
// The user's configuration plays no part.
func Create(ctx context.Context, dir, message string, files map[string]string) (err error) {
	for name, content := range files {
		path := filepath.Join(dir, name)
		err = cmp.Or(err, os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644))
	}
	if err != nil {
		return err
	}
	return author(ctx, dir, [][]string{{"init", "-q"}, {"add", "-A"}, {"commit", "-q", "-m", message}})
}

// Branch commits a patch file to a new branch of a repository that Create made, and returns to the branch that it left.
func Branch(ctx context.Context, dir, name, patch string) error {
	return author(ctx, dir, [][]string{
		{"checkout", "-q", "-b", name}, {"apply", "--index", patch}, {"commit", "-q", "-m", name}, {"checkout", "-q", "-"},
	})
}

// author runs commands without the user's settings, which could sign a commit or start a hook.
func author(ctx context.Context, dir string, commands [][]string) error {
	env := append(Identity("winnow"), "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1")
	for _, args := range commands {
		if _, err := (Call{Dir: dir, Args: args, Env: env}).Run(ctx); err != nil {
			return err
		}
	}
	return nil
}

// Unpack makes a bare repository at dir from a pack that holds one commit, without its history.
func Unpack(ctx context.Context, dir, commit string, pack io.Reader) error {
	if _, err := Run(ctx, filepath.Dir(dir), "init", "-q", "--bare", "--template=", dir); err != nil {
		return err
	}
	if _, err := (Call{Dir: dir, Args: []string{"index-pack", "--stdin"}, Stdin: pack}).Run(ctx); err != nil {
		return err
	}
	line := []byte(commit + "\n")
	return cmp.Or(os.WriteFile(filepath.Join(dir, "shallow"), line, 0o644), os.WriteFile(filepath.Join(dir, "HEAD"), line, 0o644))
}
