package index

import (
	"encoding/binary"
	"slices"

	"github.com/cespare/xxhash/v2"
)

// derivedKept is enough for the files on disk and for the base of a change, each with and without a SCIP index.
const derivedKept = 4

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
func (s *Snapshot) Remember(parts [][]byte) {
	sums, id := s.makeup()
	insert, files := statement{sql: "INSERT INTO derived VALUES (?, ?, ?)"}, any(sums)
	for _, part := range parts {
		insert.runs, files = append(insert.runs, []any{id, files, part}), nil
	}
	s.store.db.write(once("DELETE FROM derived WHERE id = ?1 OR id NOT IN "+
		"(SELECT id FROM derived WHERE files NOTNULL AND id != ?1 ORDER BY rowid DESC LIMIT ?2)", id, derivedKept-1), insert)
}

func (s *store) derived(id int64) (parts []string) {
	s.db.read("SELECT id, data FROM derived WHERE id = ? ORDER BY rowid", func(_ int64, part string) { parts = append(parts, part) }, id)
	return parts
}

// Recall returns what was remembered for the same files, or else for the most similar, or else nothing.
func (s *Snapshot) Recall() (parts []string, isSame bool) {
	if s.store == nil {
		return nil, false
	}
	sums, own := s.makeup()
	if parts = s.store.derived(own); parts != nil {
		return parts, true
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
