package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/patchwinnow/winnow/internal/proc"
	"github.com/patchwinnow/winnow/internal/shell"
)

const (
	// lowSpace is the free space below which a command's failure is put down to the disk.
	lowSpace = 256 << 10
	// longestScript stays under Linux's limit on one argument, 128 KiB.
	longestScript = 100_000
)

// lane is a place for one tree at a time.
type lane struct {
	supervisor *proc.Supervisor
	files      backing
	root       string    // the tree, as commands see it
	dir        string    // for scratch folders and kept caches; gone after the run
	temp       string    // the temporary folder, as this process sees it
	tmpdir     string    // the same folder, as commands see it
	redirect   *redirect // nil when the tree is at the checkout's path
	warmth     *warmth   // the caches that its trees start with, or nil
}

// backing is the part of a lane that differs between back ends.
type backing interface {
	// reset puts a clean tree at the lane's root.
	reset() error
	// retire ends the use of that tree. The methods below need it first.
	retire() error
	// written lists the regular files that were written, and the folder they are in.
	written() (dir string, paths []string, err error)
	// keepAll makes the tree's last state the clean one.
	keepAll() error
	// addCaches adds the files below dir, made in a tree at origin, to the clean state.
	addCaches(dir, origin string) error
	close() error
}

// view is the path by which this process reaches the tree.
func (l *lane) view() string { return l.supervisor.Reach(l.root) }

func (l *lane) close() error { return errors.Join(l.supervisor.Close(), l.files.close()) }

func (l *lane) run(ctx context.Context, c Command) (Result, error) {
	script, env := c.Script, l.environment(c.Env)
	if l.redirect != nil {
		script, env = l.redirect.script(script), l.redirect.environment(env)
	}
	if len(script) > longestScript {
		file := filepath.Join(l.dir, "script")
		if err := os.WriteFile(file, []byte(script), 0o600); err != nil {
			return Result{}, err
		}
		script = ". " + shell.Quote(file)
	}
	var stdout, stderr proc.Tail
	exit, err := l.supervisor.Run(ctx, proc.Command{
		Args: []string{"/bin/sh", "-c", script}, Dir: l.root, Env: env,
		Timeout: c.Timeout, Memory: c.Memory,
	}, tee(&stdout, c.Stdout), tee(&stderr, c.Stderr))
	if err == nil && exit.Code != 0 {
		err = errors.Join(checkSpace(l.dir), checkSpace(l.temp))
	}
	return Result{
		ExitCode: exit.Code, Signal: exit.Signal, TimedOut: exit.TimedOut, OverMemory: exit.OverMemory,
		Duration: exit.Duration, Stdout: stdout.String(), Stderr: stderr.String(),
	}, errors.Join(err, emptyDir(l.temp))
}

func tee(tail, full io.Writer) io.Writer {
	if full == nil {
		return tail
	}
	return io.MultiWriter(tail, full)
}

// environment takes out the settings through which trees would share state.
func (l *lane) environment(given []string) []string {
	env := make([]string, 0, len(given)+2)
	seen := map[string]bool{}
	for _, entry := range slices.Backward(given) { // the last setting of a name counts
		name, value, _ := strings.Cut(entry, "=")
		if seen[name] {
			continue
		}
		seen[name] = true
		switch name {
		case "TMPDIR", "PWD", "PYTHONPYCACHEPREFIX",
			"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY":
			continue
		case "CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR":
			if !filepath.IsLocal(value) {
				entry = name + "=" + filepath.Join(l.root, "target")
			}
		}
		env = append(env, entry)
	}
	slices.Reverse(env)
	return append(env, "PWD="+l.root, "TMPDIR="+l.tmpdir)
}

func checkSpace(dir string) error {
	var disk unix.Statfs_t
	measured := unix.Statfs(dir, &disk) == nil && disk.Blocks > 0
	if measured && (disk.Bavail*uint64(disk.Bsize) < lowSpace || disk.Files > 0 && disk.Ffree == 0) {
		return fmt.Errorf("the disk that holds %s is full: %w", dir, unix.ENOSPC)
	}
	return nil
}
