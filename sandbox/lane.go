package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/patchwinnow/winnow/internal/shell"
	"github.com/patchwinnow/winnow/internal/sys/proc"
)

const (
	// lowSpace is the free space below which a command's failure is put down to the disk.
	lowSpace = 256 << 10
	// longestScript stays under Linux's limit on one argument, 128 KiB.
	longestScript = 100_000
)

// lane is a place for one tree at a time.
type lane struct {
	pool       *Pool
	supervisor *proc.Supervisor
	files      backing
	shelter    shelter
	root       string    // the tree, as commands see it
	own        string    // a folder around the tree that commands may write too, or ""
	dir        string    // for scratch folders and kept caches; gone after the run
	temp       string    // the temporary folder, as this process sees it
	tmpdir     string    // the same folder, as commands see it
	redirect   *redirect // nil when the tree is at the checkout's path
	warmth     *warmth   // the caches that its trees start with, or nil
}

// backing is a set of files that can be made clean again.
type backing interface {
	// reset makes it clean, once the mounts that it returns are made. options are those for an overlay.
	reset(options string) ([]proc.Mount, error)
	// written lists the regular files that were written, and the folder they are in.
	// Like the methods below, it needs the lane to be retired.
	written() (dir string, paths []string, err error)
	// keepAll makes the last state the clean one.
	keepAll() error
	// addCaches adds the files below dir, which commands wrote at origin, to the clean state.
	addCaches(dir, origin string) error
	close() error
}

// shelter stands between a lane's commands and the territory. Like the tree, it is clean for each loan.
type shelter interface {
	backing
	// adapt gives a command what it needs to run here, and lists where it may write besides its lane.
	adapt(c *proc.Command, temp string) (writable []string)
	// unguarded lists the folders in which its commands can meet those of other lanes.
	unguarded() []string
}

// view is the path by which this process reaches the tree.
func (l *lane) view() string { return l.supervisor.Reach(l.root) }

func (l *lane) scratch() string { return filepath.Join(l.dir, "scratch") }

// reset puts a clean tree at the lane's root, in a clean shelter.
func (l *lane) reset() error {
	around, shelterErr := l.shelter.reset(l.pool.overlayOptions)
	mounts, err := l.files.reset(l.pool.overlayOptions)
	if err := errors.Join(shelterErr, err, emptyDir(l.scratch())); err != nil {
		return err
	}
	mounts = slices.Concat(around, mounts)
	if len(mounts) > 0 {
		mounts = append(mounts, proc.Mount{Source: l.temp, Target: l.tmpdir})
		for _, kept := range append([]string{l.scratch(), l.own}, l.pool.territory.shared...) {
			if kept != "" && kept != "/" {
				mounts = append(mounts, proc.Mount{Source: kept, Target: kept, Optional: kept != l.own})
			}
		}
	}
	return l.supervisor.Mount(mounts)
}

// retire ends the use of the tree.
func (l *lane) retire() error { return l.supervisor.Unmount() }

func (l *lane) close() error {
	err := errors.Join(l.supervisor.Close(), l.files.close())
	if l.shelter != nil {
		err = errors.Join(err, l.shelter.close())
	}
	return err
}

func (l *lane) run(ctx context.Context, c Command) (Result, error) {
	command, err := l.prepare(c)
	if err != nil {
		return Result{}, err
	}
	var stdout, stderr proc.Tail
	leave := machine.enter(c.Alone)
	exit, err := l.supervisor.Run(ctx, command, tee(&stdout, c.Stdout), tee(&stderr, c.Stderr))
	accompanied := leave()
	if exit.Displaced != "" {
		l.pool.contested.Store(exit.Displaced, true)
	} else if err == nil && exit.Code != 0 {
		err = errors.Join(checkSpace(l.dir), checkSpace(l.temp))
	}
	return Result{
		ExitCode: exit.Code, Signal: exit.Signal, TimedOut: exit.TimedOut, OverMemory: exit.OverMemory,
		Displaced: exit.Displaced != "", Crowded: accompanied && !exit.Watched,
		Duration: exit.Duration, Stdout: stdout.String(), Stderr: stderr.String(),
	}, errors.Join(err, emptyDir(l.temp))
}

func (l *lane) prepare(c Command) (proc.Command, error) {
	script, env := c.Script, l.environment(c.Env)
	if l.redirect != nil {
		script, env = l.redirect.script(script), l.redirect.environment(env)
	}
	command := proc.Command{Args: []string{"/bin/sh", "-c", script}, Dir: l.root, Env: env, Timeout: c.Timeout, Memory: c.Memory}
	if shared := l.pool.territory.shared; !slices.Contains(shared, "/") {
		private := []string{cmp.Or(l.own, l.root), l.scratch(), l.tmpdir}
		command.Writable = slices.Concat(l.shelter.adapt(&command, l.tmpdir), private, shared)
		command.Writable = append(command.Writable, devices(slices.Contains(command.Writable, "/dev/shm"))...)
		command.Claims = proc.Claims{
			Watch: true, Network: !l.pool.options.IsolateNet,
			Shared: l.shelter.unguarded(), Private: slices.Concat(private, shared, []string{l.pool.store.dir}),
		}
		for name := range l.pool.contested.Range {
			command.Claims.Await = append(command.Claims.Await, name.(string))
		}
	}
	if len(command.Args[2]) <= longestScript {
		return command, nil
	}
	file := filepath.Join(l.scratch(), "script")
	err := os.WriteFile(file, []byte(command.Args[2]), 0o600)
	command.Args[2] = ". " + shell.Quote(file)
	return command, err
}

// devices lists what holds nobody's files. /dev/shm may, so without it the rest of /dev is listed one by one.
func devices(withShm bool) []string {
	if withShm {
		return []string{"/dev", "/proc"}
	}
	entries, _ := os.ReadDir("/dev")
	paths := []string{"/proc"}
	for _, entry := range entries {
		if entry.Type() != os.ModeSymlink && entry.Name() != "shm" {
			paths = append(paths, "/dev/"+entry.Name())
		}
	}
	return paths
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

// setVariables replaces or adds entries of an environment.
func setVariables(env []string, entries ...string) []string {
	for _, entry := range entries {
		name, _, _ := strings.Cut(entry, "=")
		env = append(slices.DeleteFunc(env, func(old string) bool { return strings.HasPrefix(old, name+"=") }), entry)
	}
	return env
}

func checkSpace(dir string) error {
	var disk unix.Statfs_t
	measured := unix.Statfs(dir, &disk) == nil && disk.Blocks > 0
	if measured && (disk.Bavail*uint64(disk.Bsize) < lowSpace || disk.Files > 0 && disk.Ffree == 0) {
		return fmt.Errorf("the disk that holds %s is full: %w", dir, unix.ENOSPC)
	}
	return nil
}
