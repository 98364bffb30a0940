package index

import (
	"io/fs"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/code/facts/wire"
)

// folder is what the last walk saw of one. Each part of it is used again only while its stamp stands,
// so a record of any age is safe.
type folder struct {
	prefix  string // its path and a slash; "" for the root
	stamp   stamp  // zero if the entries are not to be trusted
	rules   uint64 // the sum of the rules that set the entries' ignored
	entries []entry
	unsaved bool
}

// entry is one name in a folder. Entries are sorted by path.
type entry struct {
	path    string // that of a folder ends in a slash, so a walk in depth meets files in the order of their paths
	ignored bool
	counts  bool // it is tracked or not ignored, and no other repository's
	stamp   stamp
	settled bool // the digest holds for as long as the stamp does
	digest  digest

	folder    *folder   // if the walk went into it
	file      *File     // if it is part of the snapshot
	judgedFor *checkout // the stamp and digest suffice to compare the file with this one's index
}

func (e *entry) isFolder() bool { return strings.HasSuffix(e.path, "/") }

// name is the entry's path without a folder's slash.
func (e *entry) name() string { return strings.TrimSuffix(e.path, "/") }

func (d *folder) code(c *wire.Coder) {
	c.String(&d.prefix)
	d.stamp.code(c)
	wire.Uint(c, &d.rules)
	for i := range wire.Slice(c, &d.entries) {
		e := &d.entries[i]
		c.String(&e.path)
		c.Bool(&e.ignored)
		if c.Bool(&e.counts); !e.isFolder() {
			e.stamp.code(c)
			c.Bool(&e.settled)
			c.String(&e.digest.id)
			c.String(&e.digest.lfID)
			c.Bool(&e.digest.binary)
		}
	}
}

func (d *folder) entry(name string) *entry {
	i, found := slices.BinarySearchFunc(d.entries, name, func(e entry, name string) int { return strings.Compare(e.path[len(d.prefix):], name) })
	if !found {
		return nil
	}
	return &d.entries[i]
}

// relist replaces the entries, and keeps what is known of those that remain.
func (d *folder) relist(found []fs.DirEntry) {
	entries := make([]entry, len(found))
	for i, f := range found {
		name := f.Name()
		if f.IsDir() {
			name += "/"
		}
		if known := d.entry(name); known != nil {
			entries[i] = *known
		} else {
			entries[i].path, d.rules = d.prefix+name, 0
		}
	}
	slices.SortFunc(entries, func(a, b entry) int { return strings.Compare(a.path, b.path) })
	d.entries = slices.CompactFunc(entries, func(a, b entry) bool { return a.path == b.path }) // a rename may show a name twice
}

// admit says which entries count, and forgets what is behind the others.
func (d *folder) admit(counts func(*entry) bool) {
	for i := range d.entries {
		if e := &d.entries[i]; e.counts != counts(e) {
			*e, d.unsaved = entry{path: e.path, ignored: e.ignored, counts: !e.counts}, true
		}
	}
}

// each visits the folder and all below it.
func (d *folder) each(visit func(*folder)) {
	visit(d)
	for i := range d.entries {
		if below := d.entries[i].folder; below != nil {
			below.each(visit)
		}
	}
}

// listed appends the entries that are part of the snapshot, sorted by their files' paths.
func (d *folder) listed(entries []*entry) []*entry {
	for i := range d.entries {
		e := &d.entries[i]
		if e.file == nil {
			if e.folder != nil {
				entries = e.folder.listed(entries)
			}
			continue
		}
		// A folder that stands as one file loses its slash, and with it its place.
		at := len(entries)
		for e.isFolder() && at > 0 && entries[at-1].file.Path > e.file.Path {
			at--
		}
		entries = slices.Insert(entries, at, e)
	}
	return entries
}

// link joins stored folders to the entries that name them.
func (d *folder) link(stored map[string]*folder) {
	for i := range d.entries {
		if e := &d.entries[i]; e.isFolder() && e.counts {
			if e.folder = stored[e.path]; e.folder != nil {
				e.folder.link(stored)
			}
		}
	}
}
