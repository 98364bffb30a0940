package scip

import (
	"bufio"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/code/facts/wire"
	"github.com/patchwinnow/winnow/internal/sys/atomicfile"
)

// Shelf is the documents that were loaded for a repository. Its file has their bodies, a list of them,
// and the list's offset. It holds nothing of our own readers, so it outlives an upgrade.
type Shelf struct {
	Edition   uint64 // differs from that of any other
	Documents map[string]*Document
}

// shelfFormat seals the list, so that one of another form reads as damaged.
const shelfFormat = 1

// A list names each content once, and refers to it by number.
type list struct {
	edition  uint64
	contents []Content
	entries  []entry
}

type entry struct {
	content  int32
	language string
	needs    []int32
	size     int64
}

func (l *list) code(c *wire.Coder) {
	wire.Uint(c, &l.edition)
	for i := range wire.Slice(c, &l.contents) {
		c.String(&l.contents[i].Path)
		c.String(&l.contents[i].ID)
	}
	for i := range wire.Slice(c, &l.entries) {
		e := &l.entries[i]
		wire.Int(c, &e.content)
		c.String(&e.language)
		wire.Int(c, &e.size)
		for j := range wire.Slice(c, &e.needs) {
			wire.Int(c, &e.needs[j])
		}
	}
}

// Store replaces the shelf at a path, all at once.
func Store(path string, documents map[string]*Document) error {
	var edition [8]byte
	rand.Read(edition[:])
	l, numbers := list{edition: binary.LittleEndian.Uint64(edition[:])}, map[Content]int32{}
	number := func(content Content) int32 {
		if _, isListed := numbers[content]; !isListed {
			numbers[content], l.contents = int32(len(l.contents)), append(l.contents, content)
		}
		return numbers[content]
	}
	return atomicfile.Write(path, func(w io.Writer) error {
		out, written := bufio.NewWriter(w), 0
		for _, name := range slices.Sorted(maps.Keys(documents)) {
			d := documents[name]
			data, err := d.body()
			if err != nil {
				return err
			}
			e := entry{content: number(d.Content), language: d.Language, size: int64(len(data))}
			for _, needed := range d.Needs {
				e.needs = append(e.needs, number(needed))
			}
			l.entries, written = append(l.entries, e), written+len(data)
			_, _ = out.WriteString(data) // Flush reports a failure
		}
		_, _ = out.Write(binary.LittleEndian.AppendUint64([]byte(wire.Encode(shelfFormat, l.code)), uint64(written)))
		return out.Flush()
	})
}

// Open reads a shelf's list. The file stays open for as long as one of its documents is in use.
func Open(path string) (*Shelf, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	l, err := readList(file)
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	shelf, offset := &Shelf{l.edition, make(map[string]*Document, len(l.entries))}, int64(0)
	for _, e := range l.entries {
		start := offset
		d := &Document{Content: l.contents[e.content], Language: e.language, Needs: make([]Content, len(e.needs))}
		d.body = func() (string, error) { return readPart(file, start, e.size) }
		for i, needed := range e.needs {
			d.Needs[i] = l.contents[needed]
		}
		shelf.Documents[d.Path], offset = d, offset+e.size
	}
	return shelf, nil
}

func readList(file *os.File) (l list, err error) {
	const offsetSize = 8
	end, err := file.Seek(-offsetSize, io.SeekEnd)
	var start int64
	if err != nil || binary.Read(file, binary.LittleEndian, &start) != nil || start < 0 || start > end {
		return l, wire.ErrDamaged
	}
	data, err := readPart(file, start, end-start)
	if err != nil {
		return l, err
	}
	return l, wire.Decode(data, shelfFormat, l.code)
}

func readPart(file *os.File, start, size int64) (string, error) {
	var text strings.Builder
	text.Grow(int(size))
	_, err := io.Copy(&text, io.NewSectionReader(file, start, size))
	return text.String(), err
}
