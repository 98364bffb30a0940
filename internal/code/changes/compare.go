package changes

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/patchwinnow/winnow/candidates"
	"github.com/patchwinnow/winnow/internal/code/syntax"
	"github.com/patchwinnow/winnow/internal/sys/git"
)

// difference is git's word that a path may differ from the base.
type difference struct {
	mode      string // as git writes it; all zeros if the file is gone
	blob      string // "" if only the disk has the content
	module    bool   // a submodule, or a repository inside this one
	unmerged  bool
	untracked bool
}

const gitlink, gone = "160000", "000000"

// compareWithGit has git list the paths only. Their contents are read here, so that no filter or converter runs.
func (s *Set) compareWithGit(ctx context.Context) error {
	id, commit, err := s.useCommit(ctx, cmp.Or(s.request.Since, "HEAD"))
	if err != nil {
		return err
	} else if s.repo.Bare && s.request.Until == "" {
		return fmt.Errorf("%s has no work tree to compare", s.root)
	}
	differences, err := s.differences(ctx, id)
	if err != nil {
		return err
	}
	c := &Change{ID: cmp.Or(s.request.Since, "staged"), Change: &candidates.Change{}}
	if s.request.SkipInstalled {
		c.Gaps = s.dropInstalled(differences)
	}
	for _, name := range slices.Sorted(maps.Keys(differences)) {
		switch d := differences[name]; {
		case d.module:
			c.Gaps = append(c.Gaps, submoduleGap(name))
		case d.unmerged:
			c.Gaps = append(c.Gaps, Gap{Path: name, Reason: "unmerged", Message: "a path is unmerged; resolve its conflict first", Fatal: true})
		default:
			old, oldErr := readBlob(s.Base.Files, name, syntax.MaxSize)
			now, err := d.read(commit, s.Disk, name)
			if err := cmp.Or(unlessFolder(oldErr), unlessFolder(err)); err != nil {
				c.unreadable(name, err)
			} else if d.differs(old, now) {
				c.Files = append(c.Files, candidates.File{Path: name, Old: old, New: now})
			}
		}
	}
	if s.only = c; s.request.Staged {
		c.noteIfEmpty("nothing is staged")
	} else {
		c.noteIfEmpty("nothing has changed since " + s.request.Since)
	}
	return ctx.Err()
}

// unlessFolder lets a file take a folder's place, or the reverse.
func unlessFolder(err error) error {
	if errors.Is(err, errNotAFile) {
		return nil
	}
	return err
}

func (s *Set) differences(ctx context.Context, base string) (map[string]difference, error) {
	var tracked, untracked []byte
	var both errgroup.Group
	both.Go(func() (err error) {
		command, sides := "diff-index", []string{base}
		if s.request.Staged {
			sides = []string{"--cached", "--ita-invisible-in-index", base}
		} else if s.request.Until != "" {
			command, sides = "diff-tree", []string{"-r", base, s.request.Until}
		}
		args := []string{"-C", s.root, command, "-z", "--raw", "--no-abbrev", "--relative", "--no-renames", "--ignore-submodules=dirty"}
		tracked, err = s.repo.Run(ctx, slices.Concat(args, sides, []string{"--"})...)
		return err
	})
	if !s.request.Staged && s.request.Until == "" {
		both.Go(func() (err error) {
			untracked, err = s.repo.Run(ctx, "-C", s.root, "ls-files", "-z", "--others", "--unmerged", "--exclude-standard", "-t")
			return err
		})
	}
	if err := both.Wait(); err != nil {
		return nil, err
	}
	found := map[string]difference{}
	for records := strings.Split(string(tracked), "\x00"); len(records) >= 2; records = records[2:] {
		fields := strings.Fields(strings.TrimPrefix(records[0], ":")) // both modes, both ids, the status
		if len(fields) != 5 {
			return nil, fmt.Errorf("git diff-index printed %q", records[0])
		}
		d := difference{mode: fields[1], module: fields[0] == gitlink || fields[1] == gitlink, unmerged: fields[4] == "U"}
		if strings.Trim(fields[3], "0") != "" {
			d.blob = fields[3]
		}
		found[records[1]] = d
	}
	for record := range strings.SplitSeq(string(untracked), "\x00") {
		if name, isNew := strings.CutPrefix(record, "? "); isNew {
			name, isRepository := strings.CutSuffix(name, "/")
			found[name] = difference{module: isRepository, untracked: true}
		} else if _, name, ok := strings.Cut(record, "\t"); ok {
			found[name] = difference{unmerged: true}
		}
	}
	return found, nil
}

func (d difference) read(objects *git.Snapshot, disk fs.FS, name string) (*candidates.Blob, error) {
	var blob *candidates.Blob
	var err error
	switch {
	case d.mode == gone:
		return nil, nil
	case d.blob == "":
		blob, err = readBlob(disk, name, syntax.MaxSize)
	default:
		blob = &candidates.Blob{}
		if blob.Content, err = objects.Blob(d.blob); len(blob.Content) > syntax.MaxSize {
			err = tooLarge(syntax.MaxSize)
		}
	}
	// Git's mode holds where the disk has no executable bit or no symlinks.
	if mode, known := map[string]fs.FileMode{"100644": 0o644, "100755": 0o755, "120000": fs.ModeSymlink}[d.mode]; known && blob != nil {
		blob.Mode = mode
	}
	return blob, err
}

// differs sees through a file that was only touched, and through what checking it out did to it.
func (d difference) differs(old, now *candidates.Blob) bool {
	if old == nil || now == nil {
		return old != now
	}
	if d.blob == "" && bytes.HasPrefix(old.Content, []byte("version https://git-lfs.")) {
		return false
	}
	if d.blob == "" && !bytes.ContainsAny(old.Content, "\r\x00") {
		now.Content = bytes.ReplaceAll(now.Content, []byte("\r\n"), []byte("\n"))
	}
	return old.Mode != now.Mode || !bytes.Equal(old.Content, now.Content)
}
