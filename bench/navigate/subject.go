package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/patchwinnow/winnow/bench/internal/race"
	"github.com/patchwinnow/winnow/internal/sys/git"
)

// subject is a repository of the benchmark's own, so that the user's clone is never written.
type subject struct {
	ctx         context.Context
	root, cache string
	files       int
	limit       time.Duration
}

func trackedFiles(ctx context.Context, dir string) ([]string, error) {
	out, err := git.Run(ctx, dir, "ls-files", "-z")
	return git.SplitRecords(out), err
}

// copyOf commits copies of a clone's regular files. Each copy of a file ends in
// another number of newlines, or the index would parse only the first.
func (b *bench) copyOf(clone string, copies int) (*subject, error) {
	s := &subject{ctx: b.ctx, root: filepath.Join(b.dir, fmt.Sprint("repo", copies)), cache: filepath.Join(b.dir, fmt.Sprint("cache", copies)), limit: b.limit}
	paths, err := trackedFiles(b.ctx, clone)
	if err != nil {
		return nil, err
	}
	for _, path := range paths {
		if info, err := os.Lstat(filepath.Join(clone, path)); err != nil || !info.Mode().IsRegular() {
			continue
		}
		content, err := os.ReadFile(filepath.Join(clone, path))
		for i := 0; i < copies && err == nil; i++ {
			target := filepath.Join(s.root, path)
			if i > 0 {
				target, content = filepath.Join(s.root, fmt.Sprint("copy", i), path), append(content, '\n')
			}
			err = cmp.Or(os.MkdirAll(filepath.Dir(target), 0o755), os.WriteFile(target, content, 0o644))
		}
		if s.files += copies; err != nil {
			return nil, err
		}
	}
	// With these settings git writes one pack, not a file for each object.
	for _, step := range []string{"init -q", "-c core.bigFileThreshold=1 -c core.compression=0 add -f .", "commit -qm copy"} {
		if _, err := (git.Call{Dir: s.root, Args: strings.Fields(step), Env: append(git.Identity("bench"), "GIT_CONFIG_GLOBAL="+os.DevNull)}).Run(b.ctx); err != nil {
			return nil, err
		}
	}
	return s, os.WriteFile(filepath.Join(s.root, ".git", "info", "exclude"), []byte(".ast_mcp/\n"), 0o644)
}

// run returns a command's output, which goes through a pipe as it would to an agent, and its peak memory.
func (s *subject) run(args ...string) (out []byte, peak int64, err error) {
	ctx, cancel := context.WithTimeout(s.ctx, s.limit)
	defer cancel()
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	var stderr bytes.Buffer
	cmd.Dir, cmd.Stderr, cmd.WaitDelay = s.root, &stderr, time.Second
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + s.cache, "XDG_CACHE_HOME=" + s.cache, "WINNOW_CACHE_DIR=" + s.indexOf(args[0]), "AGENTLESS_MCP_NO_DOWNLOAD=1"}
	out, err = cmd.Output()
	// An index exits 1 for a file that it could not parse, as any large repository has some.
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == 1 && args[1] == "index" && len(out) > 0 {
		err = nil
	}
	if err != nil {
		return nil, 0, fmt.Errorf("%s: %w: %s", strings.Join(args, " "), cmp.Or(ctx.Err(), err), &stderr)
	}
	return out, race.PeakBytes(cmd.ProcessState), nil
}

// indexOf keeps the indexes of two builds of winnow apart.
func (s *subject) indexOf(program string) string {
	return filepath.Join(s.cache, url.PathEscape(program))
}

// forget removes a tool's index.
func (s *subject) forget(tool, program string) error {
	if tool == "ast-mcp" {
		return os.RemoveAll(filepath.Join(s.root, ".ast_mcp"))
	}
	return errors.Join(os.RemoveAll(filepath.Join(s.cache, tool)), os.RemoveAll(s.indexOf(program)))
}

// edit gives a file a content that it never had.
func (s *subject) edit(path string, change func(text string) string) error {
	content, err := os.ReadFile(filepath.Join(s.root, path))
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(s.root, path), []byte(change(string(content))), 0o644)
}
