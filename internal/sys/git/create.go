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
	env := append(Identity("winnow"), "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1")
	for _, args := range [][]string{{"init", "-q"}, {"add", "-A"}, {"commit", "-q", "-m", message}} {
		if err == nil {
			_, err = Call{Dir: dir, Args: args, Env: env}.Run(ctx)
		}
	}
	return err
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
