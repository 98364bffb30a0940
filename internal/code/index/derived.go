package index

import (
	"encoding/binary"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"
)

// derivedKept is enough for the files on disk and for the base of a change, each with and without a SCIP index.
const derivedKept = 4

// derivedPart is the size of a row. SQLite and its driver each copy a value whole.
const derivedPart = 256 << 10

// Keeps reports whether what is given to Remember can be expected back.
func (s *Snapshot) Keeps() bool { return s.store.keeps() }

// makeup has a sum for each file: of its path and, if it is code, of its Version.
func (s *Snapshot) makeup() (sums []byte, id int64) {
	sums = make([]byte, 0, 8*len(s.list))
	for _, f := range s.list {
		sum := xxhash.Sum64String(f.Path)
		if f.Language != nil && f.Language.IsCode() {
			sum ^= f.Version()
		}
		sums = binary.LittleEndian.AppendUint64(sums, sum)
	}
	return sums, int64(xxhash.Sum64(sums))
}

// Remember stores what was derived from the snapshot's code and from the names of its other files.
func (s *Snapshot) Remember(data []byte) {
	sums, id := s.makeup()
	insert, files := statement{sql: "INSERT INTO derived VALUES (?, ?, ?)"}, any(sums)
	for part := range slices.Chunk(data, derivedPart) {
		insert.runs, files = append(insert.runs, []any{id, files, part}), nil
	}
	s.store.db.write(once("DELETE FROM derived WHERE id = ?1 OR id NOT IN "+
		"(SELECT id FROM derived WHERE files NOTNULL AND id != ?1 ORDER BY rowid DESC LIMIT ?2)", id, derivedKept-1), insert)
}

func (s *store) derived(id int64) string {
	var data strings.Builder
	s.db.read("SELECT count(*), '' FROM derived WHERE id = ?", func(parts int64, _ string) { data.Grow(int(parts) * derivedPart) }, id)
	s.db.read("SELECT id, data FROM derived WHERE id = ? ORDER BY rowid", func(_ int64, part string) { data.WriteString(part) }, id)
	return data.String()
}

// Recall returns what was remembered for the same files, or else for the most similar, or else nothing.
func (s *Snapshot) Recall() (data string, isSame bool) {
	if s.store == nil {
		return "", false
	}
	sums, own := s.makeup()
	if data = s.store.derived(own); data != "" {
		return data, true
	}
	has := make(map[string]bool, len(s.list))
	for sum := range slices.Chunk(sums, 8) {
		has[string(sum)] = true
	}
	nearest, most := int64(0), 0
	s.store.db.read("SELECT id, files FROM derived WHERE files NOTNULL ORDER BY rowid", func(id int64, files string) {
		shared := 0
		for at := 0; at+8 <= len(files); at += 8 {
			if has[files[at:at+8]] {
				shared++
			}
		}
		if shared > 0 && shared >= most {
			nearest, most = id, shared
		}
	})
	return s.store.derived(nearest), false
}
