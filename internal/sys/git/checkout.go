package git

import (
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"
)

// Tracked is an entry of git's index.
type Tracked struct {
	Path string
	ID   string // the object id's bytes; none after `git add -N`
	Mode fs.FileMode
	// What git saw of the file when it last had this content, or zero. The times are in nanoseconds.
	Size              uint32
	Modified, Changed int64
	Unwatched         bool // skip-worktree or assume-unchanged
}

// Checkout is what git knows of a work tree without looking at its files, so no filter runs.
type Checkout struct {
	Revision           // zero before the first commit
	Tracked  []Tracked // sorted by path
	Staged   []string  // paths at which the index differs from the commit, sorted

	SHA256, IgnoreCase, FileMode, Symlinks bool

	Excludes []string // the ignore files that are not in the work tree, the weakest first
	Sources  []string // the files, present or not, that all of this was read from; the index is the first
}

// Checkout describes the part of the work tree below prefix, which is "" or ends in a slash. Paths are relative to it.
// A repository that is not Sealed may fetch.
func (r *Repo) Checkout(ctx context.Context, prefix string) (*Checkout, error) {
	c := &Checkout{Sources: []string{filepath.Join(r.GitDir, "index")}}
	git := func(args ...string) (string, error) {
		out, err := r.RunIn(ctx, filepath.Join(r.Root, prefix), args...)
		return string(out), err
	}
	var group errgroup.Group
	group.Go(func() error {
		out, err := git("ls-files", "-z", "--stage", "-v", "--debug")
		c.Tracked = parseTracked(out)
		return err
	})
	group.Go(func() error { return c.configure(ctx, r) })
	group.Go(func() error {
		out, err := git("rev-parse", "HEAD^{commit}", "HEAD^{tree}", "--")
		if _, unborn := errors.AsType[*Error](err); unborn {
			return nil
		} else if err != nil {
			return err
		}
		ids := append(strings.Fields(out), "", "")
		c.Revision = Revision{ids[0], ids[1]}
		out, err = git("diff-index", "--cached", "-z", "--name-only", "--relative", "--no-renames", "--no-ext-diff", "--ignore-submodules=dirty", c.Tree, "--")
		c.Staged = SplitRecords([]byte(out))
		return err
	})
	if err := group.Wait(); err != nil {
		return nil, err
	}
	if c.Commit == "" {
		for _, t := range c.Tracked {
			c.Staged = append(c.Staged, t.Path)
		}
	}
	slices.Sort(c.Staged)
	c.Staged = slices.Compact(c.Staged)
	c.Sources = append(c.Sources, r.headSources()...)
	return c, nil
}

// parseTracked reads records such as "H 100644 ID 0\tPATH\0", each followed by indented lines of what git last saw.
func parseTracked(out string) (tracked []Tracked) {
	const intentToAdd = 1 << 29
	for out != "" {
		var record string
		record, out, _ = strings.Cut(out, "\x00")
		header, name, _ := strings.Cut(record, "\t")
		fields := append(strings.Fields(header), "", "", "")
		id, _ := hex.DecodeString(fields[2])
		t := Tracked{Path: name, ID: string(id), Mode: FileMode(fields[1]), Unwatched: fields[0] != "H" && fields[0] != "M"}
		for strings.HasPrefix(out, "  ") {
			var line string
			line, out, _ = strings.Cut(out, "\n")
			line, flags, _ := strings.Cut(line[2:], "\tflags: ")
			if bits, _ := strconv.ParseUint(flags, 16, 32); bits&intentToAdd != 0 {
				t.ID = ""
			}
			switch key, value, _ := strings.Cut(line, ": "); key {
			case "ctime":
				t.Changed = nanoseconds(value)
			case "mtime":
				t.Modified = nanoseconds(value)
			case "size":
				size, _ := strconv.ParseInt(value, 10, 64)
				t.Size = uint32(size)
			}
		}
		if len(tracked) == 0 || tracked[len(tracked)-1].Path != name { // a conflict has several stages
			tracked = append(tracked, t)
		}
	}
	return tracked
}

func nanoseconds(text string) int64 {
	whole, part, _ := strings.Cut(text, ":")
	seconds, _ := strconv.ParseInt(whole, 10, 64)
	rest, _ := strconv.ParseInt(part, 10, 64)
	return seconds*1e9 + rest
}

// UserExcludes is the user's own ignore file, unless the configuration names another.
func UserExcludes() string {
	settings := cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(os.Getenv("HOME"), ".config"))
	return filepath.Join(settings, "git", "ignore")
}

// Settings is the part of Checkout that comes from git's configuration, which is quick to have.
func (r *Repo) Settings(ctx context.Context) (*Checkout, error) {
	c := &Checkout{}
	return c, c.configure(ctx, r)
}

// configure reads pairs of "file:ORIGIN\0" and "KEY\nVALUE\0".
func (c *Checkout) configure(ctx context.Context, r *Repo) error {
	out, err := r.Run(ctx, "config", "-z", "--list", "--show-origin")
	if err != nil {
		return err
	}
	home := os.Getenv("HOME")
	locate := func(base, name string) string {
		if rest, ok := strings.CutPrefix(name, "~/"); ok {
			return filepath.Join(home, rest)
		} else if name == "" || filepath.IsAbs(name) {
			return name
		}
		return filepath.Join(base, name)
	}
	excludes := UserExcludes()
	userFolder := filepath.Dir(excludes)
	sources := []string{
		cmp.Or(os.Getenv("GIT_CONFIG_SYSTEM"), "/etc/gitconfig"),
		filepath.Join(userFolder, "config"), cmp.Or(os.Getenv("GIT_CONFIG_GLOBAL"), filepath.Join(home, ".gitconfig")),
		filepath.Join(r.CommonDir, "config"), filepath.Join(r.GitDir, "config.worktree"),
	}
	c.FileMode, c.Symlinks = true, true
	for fields := strings.Split(string(out), "\x00"); len(fields) > 1; fields = fields[2:] {
		origin, isFile := strings.CutPrefix(fields[0], "file:")
		if !isFile {
			continue
		}
		origin = locate(r.Root, origin)
		sources = append(sources, origin)
		key, value, hasValue := strings.Cut(fields[1], "\n")
		enabled := !hasValue || isTrue(value)
		switch key {
		case "core.excludesfile":
			excludes = locate(r.Root, value)
		case "core.ignorecase":
			c.IgnoreCase = enabled
		case "core.filemode":
			c.FileMode = enabled
		case "core.symlinks":
			c.Symlinks = enabled
		case "extensions.objectformat":
			c.SHA256 = value == "sha256"
		}
		if strings.HasPrefix(key, "include") && strings.HasSuffix(key, ".path") {
			sources = append(sources, locate(filepath.Dir(origin), value))
		}
	}
	slices.Sort(sources)
	c.Sources = append(c.Sources, slices.Compact(sources)...)
	c.Excludes = []string{excludes, filepath.Join(r.CommonDir, "info", "exclude")}
	return nil
}

func isTrue(value string) bool {
	return !slices.Contains([]string{"false", "no", "off", "0", ""}, strings.ToLower(value))
}

// headSources lists the files that decide which commit HEAD is.
func (r *Repo) headSources() []string {
	const deepestSymbolicRef = 5
	sources := []string{
		filepath.Join(r.CommonDir, "packed-refs"),
		filepath.Join(r.CommonDir, "reftable", "tables.list"), filepath.Join(r.GitDir, "reftable", "tables.list"),
		filepath.Join(r.GitDir, "HEAD"),
	}
	for range deepestSymbolicRef {
		content, _ := os.ReadFile(sources[len(sources)-1])
		ref, symbolic := strings.CutPrefix(string(content), "ref:")
		if !symbolic {
			break
		}
		sources = append(sources, filepath.Join(r.CommonDir, strings.TrimSpace(ref)))
	}
	return sources
}

// Object is a file, symlink or submodule of a commit.
type Object struct {
	ID   string // the object id's bytes
	Mode fs.FileMode
	Size int64
}

// Objects yields all but the folders, by path, in no order.
func (s *Snapshot) Objects() iter.Seq2[string, Object] {
	return func(yield func(string, Object) bool) {
		for name, e := range s.entries {
			id, _ := hex.DecodeString(e.id)
			if !e.info.IsDir() && !yield(name, Object{string(id), e.info.Mode(), e.info.Size()}) {
				return
			}
		}
	}
}
