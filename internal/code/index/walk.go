package index

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"github.com/patchwinnow/winnow/internal/code/index/ignore"
	"github.com/patchwinnow/winnow/internal/sys/parallel"
	"github.com/patchwinnow/winnow/internal/sys/treefs"
)

// maxHeld bounds the bytes that one walk keeps of files that are being written.
const maxHeld = 32 << 20

// walk brings a tree of folders up to date with the disk. It takes stamps by path, which is quick,
// but lists and reads only through an os.Root, which nothing can lead outside.
type walk struct {
	wasCompiled func(path string) bool // such a file needs an id, with or without a language

	root     string
	maxFiles int
	catalog  *catalog
	store    *store
	repo     *checkout
	rules    *ignore.Rules // those from outside the root; nil if they ignore all of it

	began time.Time
	jail  *os.Root
	fd    int // the root's
	files atomic.Int64
	held  atomic.Int64
	saved sync.Mutex // guards unsaved while files are examined
}

// place is an entry with its surroundings.
type place struct {
	*entry
	parent *folder
	rules  *ignore.Rules // nil inside an ignored folder
}

func (w *walk) run(ctx context.Context, top *folder) (err error) {
	w.began = time.Now()
	if w.jail, err = os.OpenRoot(w.root); err != nil {
		return err
	}
	defer w.jail.Close()
	opened, err := w.jail.Open(".")
	if err != nil {
		return err
	}
	defer opened.Close()
	w.fd = int(opened.Fd())

	// All folders come first, level by level, so that a refusal comes before any file is read.
	ctx, refuse := context.WithCancelCause(ctx)
	defer refuse(nil)
	const run = 32
	var mu sync.Mutex
	var files [][]place
	root := &entry{folder: top}
	for level := []place{{entry: root, rules: w.rules}}; len(level) > 0; {
		var next []place
		err := parallel.Runs(ctx, level, run, func(folders []place) {
			found := findings{make([]place, 0, 2*run), make([]place, 0, 3*run)}
			for _, p := range folders {
				w.visit(p, &found)
			}
			if w.files.Add(int64(len(found.files))) > int64(w.maxFiles) {
				refuse(fmt.Errorf("%s has more than the %d files that can be indexed; choose a folder inside it, or list some in .gitignore", w.root, w.maxFiles))
			}
			mu.Lock()
			defer mu.Unlock()
			next = append(next, found.folders...)
			for ; len(found.files) > 0; found.files = found.files[min(4*run, len(found.files)):] {
				files = append(files, found.files[:min(4*run, len(found.files))])
			}
		})
		if err != nil {
			return err
		}
		level = next
	}
	if root.file != nil {
		return fmt.Errorf("cannot list %s: %s", w.root, root.file.skip.Detail)
	}
	return parallel.Runs(ctx, files, 1, func(one [][]place) {
		for _, p := range one[0] {
			if ctx.Err() == nil {
				w.examine(ctx, p)
			}
		}
	})
}

type findings struct{ folders, files []place }

// visit lists a folder, and adds those of its entries that count to found.
func (w *walk) visit(p place, found *findings) {
	if p.folder == nil {
		p.folder = &folder{prefix: p.path}
	}
	d := p.folder
	err := w.list(d)
	switch {
	case gone(err):
		p.folder, p.file = nil, nil
		return
	case err != nil:
		p.standAs(fs.ModeDir, Skip{p.name(), Unreadable, cause(err)})
	case d.prefix != "" && w.isRepository(d):
		p.standAs(fs.ModeIrregular, Skip{Path: p.name(), Reason: Repository})
	default:
		p.file = nil
	}
	if p.file != nil {
		d.admit(func(*entry) bool { return false })
		return
	}
	rules := w.applyRules(d, p.rules)
	d.admit(func(e *entry) bool {
		return e.name()[len(d.prefix):] != ".git" && (!e.ignored || w.repo.tracksAny(e.path))
	})
	for i := range d.entries {
		switch e := &d.entries[i]; {
		case !e.counts:
		case !e.isFolder():
			found.files = append(found.files, place{entry: e, parent: d})
		case e.ignored:
			found.folders = append(found.folders, place{entry: e})
		default:
			found.folders = append(found.folders, place{entry: e, rules: rules})
		}
	}
}

// standAs puts an entry in the snapshot as one path that is skipped.
func (e *entry) standAs(mode fs.FileMode, skip Skip) {
	if e.file == nil || e.file.skip != skip {
		e.file = &File{Path: skip.Path, mode: mode, skip: skip}
	}
}

// cause is an error's text without the path.
func cause(err error) string {
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		err = inner.Err
	}
	return err.Error()
}

func (w *walk) list(d *folder) error {
	path := cmp.Or(strings.TrimSuffix(d.prefix, "/"), ".")
	now, err := stampAt(w.fd, path, unix.AT_SYMLINK_NOFOLLOW)
	switch {
	case err != nil:
		return err
	case !now.mode.IsDir():
		return unix.ENOTDIR
	case now == d.stamp:
		return nil
	}
	opened, err := w.jail.OpenFile(path, os.O_RDONLY|unix.O_DIRECTORY, 0)
	if err != nil {
		return err
	}
	defer opened.Close()
	found, err := readNames(opened)
	if err != nil {
		return err
	}
	d.relist(found)
	if d.stamp, d.unsaved = now, true; !now.settledBy(w.began) {
		d.stamp = stamp{}
	}
	return nil
}

// readNames lists a folder through a descriptor of its own, as a file of an os.Root would stat every entry.
func readNames(folder *os.File) ([]fs.DirEntry, error) {
	fd, err := unix.FcntlInt(folder.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	plain := os.NewFile(uintptr(fd), folder.Name())
	defer plain.Close()
	return plain.ReadDir(-1)
}

// isRepository follows git: a folder with tracked files is part of this repository whatever else it holds.
func (w *walk) isRepository(d *folder) bool {
	if w.repo.submodules()[d.prefix] {
		return true
	}
	if d.entry(".git/") != nil {
		_, err := stampAt(w.fd, d.prefix+".git/HEAD", unix.AT_SYMLINK_NOFOLLOW)
		return err == nil && !w.repo.tracksAny(d.prefix)
	}
	return d.entry(".git") != nil && !w.repo.tracksAny(d.prefix)
}

// applyRules marks the ignored entries of a folder, and returns the rules for what is below it.
func (w *walk) applyRules(d *folder, rules *ignore.Rules) *ignore.Rules {
	sum := uint64(1) // all is ignored
	if rules != nil {
		if e := d.entry(".gitignore"); e != nil {
			rules = rules.With(w.repo.prefix+d.prefix, readIgnoreFile(w.jail, e.path))
		}
		sum = rules.Sum()
	}
	if d.rules != sum {
		for i := range d.entries {
			e := &d.entries[i]
			e.ignored = rules == nil || rules.Ignores(w.repo.prefix+e.name(), e.isFolder())
		}
		d.rules, d.unsaved = sum, true
	}
	return rules
}

// readIgnoreFile does not follow a symlink, as git does not.
func readIgnoreFile(root *os.Root, path string) string {
	if info, err := root.Lstat(path); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	text, _ := readRegular(root, path, maxDataSize)
	return string(text)
}

// examine brings the entry of a file up to date, reading it only if it must.
func (w *walk) examine(ctx context.Context, p place) {
	now, err := stampAt(w.fd, p.path, unix.AT_SYMLINK_NOFOLLOW)
	if gone(err) || now.mode.IsDir() {
		p.file = nil
		return
	} else if err != nil {
		p.standAs(fs.ModeDevice, Skip{p.path, Unreadable, cause(err)})
		return
	}
	before, old := *p.entry, p.file
	failed := old != nil && old.failure.Load() != nil
	unchanged := p.settled && now == p.stamp && !failed && (p.digest.id == "" || len(p.digest.id) == w.repo.idSize())
	if !unchanged {
		p.stamp, p.settled, p.digest = now, now.settledBy(w.began), digest{}
	}
	judged := p.digest.id != "" || (unchanged && p.judgedFor == w.repo || !w.repo.needsID(p.entry)) && !w.wasCompiled(p.path)
	p.judgedFor = w.repo
	if unchanged && judged && old != nil && old.catalog == w.catalog {
		return
	}

	f := w.catalog.describe(p.path, now.mode, now.size)
	var content []byte
	// Without a language a file is read only if its stamp cannot tell it from git's copy, or from the last or the next scan's.
	wanted := f.Language != nil || !judged || (!p.settled || before.digest.id != "") && now.size <= maxDataSize
	if wanted && p.digest.id == "" && treefs.HasContent(now.mode) {
		if content, err = w.read(ctx, p.entry); content != nil {
			f.Size = int64(len(content))
		}
	}
	switch {
	case gone(err):
		p.file, p.settled = nil, false
		return
	case err != nil:
		p.settled = false
		f.skipFor(Unreadable, cause(err))
	case p.digest.binary && f.Language != nil:
		f.skipFor(Binary, "")
	}
	w.catalog.identify(f, p.digest.id)
	f.store, f.origin = w.store, &onDisk{w.root, now}
	if old != nil && !failed && old.catalog == f.catalog && old.mode == f.mode && old.skip == f.skip && old.id == f.id && (f.id != "" || now == before.stamp) {
		f = old
	}
	// A file that was written a moment ago may well be again, before it is parsed or shown.
	if !p.settled && content != nil && w.held.Add(f.Size) <= maxHeld {
		f.held.Store(&content)
	} else {
		f.held.Store(nil)
	}
	if p.file = f; p.stamp != before.stamp || p.settled != before.settled || p.digest != before.digest {
		w.saved.Lock()
		p.parent.unsaved = true
		w.saved.Unlock()
	}
}

// read sets an entry's digest, and returns the file's bytes unless they are many.
func (w *walk) read(ctx context.Context, e *entry) (content []byte, err error) {
	switch {
	case !e.stamp.mode.IsRegular():
		content, err = readLink(w.jail, e.path)
	case e.stamp.size > maxDataSize:
		e.digest, err = digestLarge(ctx, w.jail, e.path, w.repo.idSize())
		return nil, err
	default:
		content, err = readRegular(w.jail, e.path, maxDataSize)
	}
	if err != nil {
		return nil, err
	}
	e.digest = digestOf(w.repo.idSize(), content)
	e.settled = e.settled && int64(len(content)) == e.stamp.size
	return content, nil
}
