package candidates

import (
	"bytes"
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"
)

// ErrIgnored is a base's error for a file whose text it keeps back. A candidate that touches the file is refused.
var ErrIgnored = errors.New("git ignores the file, so it is not read")

// workspace is the base with a candidate's edits so far laid over it.
type workspace struct {
	base     fs.FS
	root     string // the base's folder on disk, if known
	aliases  []string
	textOnly bool
	users    func() map[string]string
	files    map[string]*workFile
	modes    map[string]fs.FileMode // of the base's paths looked at so far
	blocks   map[string]int         // the index of each block applied, by its path and text
	inflated int                    // bytes that binary patches have expanded to
	failures int
	outcomes []Outcome
	repairs  []Repair
	err      error // the base could not be read, which is not the candidate's fault
}

type workFile struct {
	path      string
	index     int // the last block that opened it
	firstCall int // that of the first block to edit it
	old       *Blob
	blob      *Blob  // nil when absent
	text      *sheet // when set, it is newer than blob.Content
}

func (c *Candidate) newWorkspace(base fs.FS) *workspace {
	w := &workspace{
		base: base, root: c.root, aliases: c.aliases, textOnly: c.textOnly,
		files: map[string]*workFile{}, modes: map[string]fs.FileMode{".": fs.ModeDir}, blocks: map[string]int{},
	}
	w.users = sync.OnceValue(w.findUsers)
	return w
}

func (f *workFile) current() *Blob {
	if f.text != nil {
		f.set(&Blob{Content: f.text.bytes(), Mode: f.blob.Mode})
	}
	return f.blob
}

func (f *workFile) set(blob *Blob) { f.blob, f.text = blob, nil }

func (f *workFile) hasContent() bool {
	if f.text != nil {
		return !f.text.isEmpty()
	}
	return f.blob != nil && len(f.blob.Content) > 0
}

// absent is the mode of a path that has nothing at it.
const absent = ^fs.FileMode(0)

// baseMode is the mode of a path in the base, following no symlink on the way.
func (w *workspace) baseMode(name string) (fs.FileMode, bool) {
	mode, known := w.modes[name]
	if !known {
		mode = absent
		if folder, _ := w.baseMode(path.Dir(name)); folder.IsDir() {
			if info, err := fs.Lstat(w.base, name); err == nil {
				mode = info.Mode()
			} else if !errors.Is(err, fs.ErrNotExist) {
				w.err = cmp.Or(w.err, err)
			}
		}
		w.modes[name] = mode
	}
	if mode == absent {
		return 0, false
	}
	return mode, true
}

// mode is the mode of a path after the edits so far.
func (w *workspace) mode(name string) (fs.FileMode, bool) {
	if f := w.files[name]; f != nil && (f.blob != nil || f.old != nil) { // else it may be a folder
		if f.blob == nil {
			return 0, false
		}
		return f.blob.Mode, true
	}
	return w.baseMode(name)
}

// exists reports whether name is safe and is a file.
func (w *workspace) exists(name string) bool {
	name, failure := safePath(w.local(name))
	if failure != nil {
		return false
	}
	mode, ok := w.mode(name)
	return ok && !mode.IsDir()
}

// open gives the entry for a path, whether or not a file is there.
func (w *workspace) open(name string, index int) (*workFile, *fault) {
	if slashed := strings.ReplaceAll(name, `\`, "/"); slashed != name && !w.exists(name) {
		name = slashed
		w.repair(index, name, repairPath, "backslashes were read as folder separators")
	}
	if inside := w.local(name); inside != name {
		name = inside
		w.repair(index, name, repairPath, "the absolute path was read from the repository's root")
	}
	name, failure := safePath(name)
	if failure != nil {
		return nil, failure
	}
	// A symlink that the candidate makes is checked last, as it may replace a folder that is emptied later.
	for folder := path.Dir(name); folder != "."; folder = path.Dir(folder) {
		was, _ := w.baseMode(folder)
		if is, _ := w.mode(folder); was&is&fs.ModeSymlink != 0 {
			return nil, throughSymlink(folder)
		} else if was&fs.ModeIrregular != 0 {
			return nil, faultf(Unsupported, "the path is inside the submodule %s", folder)
		}
	}
	f := w.files[name]
	if f == nil {
		f = &workFile{path: name}
		if f.old, failure = w.readBase(name); failure != nil {
			return nil, failure
		}
		f.blob, w.files[name] = f.old, f
	}
	f.index = index
	return f, nil
}

func (w *workspace) readBase(name string) (*Blob, *fault) {
	mode, ok := w.baseMode(name)
	var blob Blob
	var err error
	switch {
	case !ok || mode.IsDir():
		return nil, nil
	case mode&fs.ModeSymlink != 0:
		var target string
		target, err = fs.ReadLink(w.base, name)
		blob = Blob{Content: []byte(target), Mode: fs.ModeSymlink}
	case !mode.IsRegular():
		return nil, faultf(Unsupported, "the path is a submodule or a special file")
	default:
		blob.Mode = regularMode(mode)
		blob.Content, err = fs.ReadFile(w.base, name)
	}
	if errors.Is(err, ErrIgnored) {
		return nil, faultf(Unreadable, "%v", ErrIgnored)
	}
	w.err = cmp.Or(w.err, err)
	return &blob, nil
}

// regularMode keeps the one permission bit that git records.
func regularMode(mode fs.FileMode) fs.FileMode {
	if mode&0o100 != 0 {
		return 0o755
	}
	return 0o644
}

func throughSymlink(link string) *fault {
	return faultf(UnsafePath, "the path goes through the symlink %s", link)
}

func noSuchFile() *fault { return faultf(NoSuchFile, "the file does not exist") }

// text opens a file for the formats that speak of text rather than bytes.
func (w *workspace) text(f *workFile) (*sheet, *fault) {
	switch {
	case f.text != nil:
	case f.blob == nil:
		return nil, noSuchFile()
	case f.blob.Mode == fs.ModeSymlink:
		return nil, faultf(UnsafePath, "the path is a symlink to %s", clip(string(f.blob.Content)))
	case bytes.IndexByte(f.blob.Content, 0) >= 0:
		return nil, faultf(Unreadable, "the file is binary or UTF-16, not UTF-8 text")
	default:
		f.text = newSheet(string(f.blob.Content), true)
	}
	return f.text, nil
}

// create writes lines as a new file, or into an empty one.
func (w *workspace) create(f *workFile, lines []string) *fault {
	if f.hasContent() {
		return alreadyExists()
	}
	if f.blob == nil {
		f.set(&Blob{Mode: 0o644})
	}
	var h hunk
	h.add(opAdd, lines...)
	text := newSheet("", true)
	text.apply(splice{hunk: h, at: &text.edge})
	f.text = text
	return text.checkEncoding(h)
}

func alreadyExists() *fault {
	return faultf(AlreadyExists, "the file to be created already has content")
}

func (w *workspace) splice(index int, f *workFile, s splice) {
	if f.text.apply(s) {
		s.note(repairLineEndings, "added lines were given the file's line endings")
	}
	for _, r := range s.repairs {
		w.repair(index, f.path, r.Kind, r.Detail)
	}
}

func (w *workspace) repair(index int, name string, kind RepairKind, detail string) {
	w.repairs = append(w.repairs, Repair{Index: index, Path: name, Kind: kind, Detail: detail})
}

// report records a block's outcome; a nil failure means that it applied.
func (w *workspace) report(index int, name string, failure *fault) {
	outcome := Outcome{Index: index, Path: name, Status: Applied, Matches: 1}
	if failure != nil {
		w.failures++
		outcome.Status, outcome.Reason, outcome.Matches, outcome.Nearest = failure.status, failure.reason, failure.matches, failure.nearest
	}
	w.outcomes = append(w.outcomes, outcome)
}

// hopeless spares a candidate that is refused anyway the rest of its searches, since a miss may cost a pass over the file.
func (w *workspace) hopeless() bool { return w.failures >= mostFailures || w.err != nil }

const mostFailures = 100

// collision finds a file that would have to be a folder too. It is checked
// last, because a diff may create a file before it empties the folder of that name.
func (w *workspace) collision(f *workFile) *fault {
	for folder := path.Dir(f.path); folder != "."; folder = path.Dir(folder) {
		if mode, ok := w.mode(folder); mode&fs.ModeSymlink != 0 {
			return throughSymlink(folder)
		} else if ok && !mode.IsDir() {
			return faultf(AlreadyExists, "%s is a file, so it cannot be a folder", folder)
		}
	}
	var failure *fault
	if mode, _ := w.baseMode(f.path); mode.IsDir() {
		w.err = cmp.Or(w.err, fs.WalkDir(w.base, f.path, func(name string, entry fs.DirEntry, err error) error {
			if _, remains := w.mode(name); err == nil && remains && !entry.IsDir() {
				failure = faultf(AlreadyExists, "the path is a folder that holds %s", name)
				return fs.SkipAll
			}
			return err
		}))
	}
	return failure
}

func (w *workspace) finish() (*Change, error) {
	change := &Change{}
	if hashed, ok := w.base.(interface{ ObjectFormat() string }); ok {
		change.sha256 = hashed.ObjectFormat() == "sha256"
	}
	for _, name := range slices.Sorted(maps.Keys(w.files)) {
		f := w.files[name]
		if f.current().equal(f.old) {
			continue
		}
		change.Files = append(change.Files, File{Path: name, Old: f.old, New: f.blob})
		if f.blob == nil || w.hopeless() {
			continue
		}
		if failure := cmp.Or(w.collision(f), checkSymlink(f.blob)); failure != nil {
			w.outcomes = slices.DeleteFunc(w.outcomes, func(o Outcome) bool { return o.Index == f.index && o.Status == Applied })
			w.report(f.index, name, failure)
		}
	}
	if w.err != nil {
		return nil, w.err
	}
	if w.failures > 0 {
		return nil, &Refusal{Outcomes: w.outcomes}
	}
	slices.SortStableFunc(w.repairs, func(a, b Repair) int { return cmp.Compare(a.Index, b.Index) })
	change.Outcomes, change.Repairs = w.outcomes, w.repairs
	return change, nil
}

// checkSymlink refuses a link that no file system could hold.
func checkSymlink(b *Blob) *fault {
	if b.Mode == fs.ModeSymlink && (len(b.Content) == 0 || len(b.Content) > longestPath || bytes.IndexByte(b.Content, 0) >= 0) {
		return faultf(Malformed, "the symlink's target is empty, too long or not text")
	}
	return nil
}
