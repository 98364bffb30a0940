package index

import (
	"encoding/json"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/patchwinnow/winnow/internal/code/facts"
	"github.com/patchwinnow/winnow/internal/code/facts/wire"
)

const noCache = "none"

// The bounds on what is pending, and on what piles up in the two logs before they are written afresh.
const (
	flushBytes     = 4 << 20
	recordsPerRow  = 2048
	mostExtraRows  = 200
	spareEntries   = 2000
	spareSummaries = 500
)

// store keeps an index in a database. Facts have a row each. Summaries and folders, all of which
// every process needs, are logs: a change adds one small row, and later records outrank earlier ones.
// The methods that files call also work on a nil store, which keeps nothing.
type store struct {
	db     *database
	parsed atomic.Int64 // files, by this process

	folderLog log // guarded by the index's turn

	loading    sync.Once
	mu         sync.Mutex
	summaryLog log
	summaries  map[key]*summary
	history    []*summary // in the order of their arrival
	pending    batch
}

// log counts what a table holds, including what later records have replaced.
type log struct {
	rows, records int
	damaged       bool
}

func (l log) overgrown(mostRecords int) bool {
	return l.damaged || l.records > mostRecords || l.rows > mostExtraRows+l.records/recordsPerRow
}

// batch is what is yet to be written.
type batch struct {
	summaries []*summary
	facts     map[int64]string
	bytes     int
}

func newStore(db *database) *store { return &store{db: db, summaries: map[key]*summary{}} }

// record is a pointer to something that has a binary form.
type record[T any] interface {
	*T
	code(*wire.Coder)
}

func readLog[T any, P record[T]](db *database, table string, visit func(P)) (read log) {
	db.read("SELECT rowid, data FROM "+table+" ORDER BY rowid", func(_ int64, data string) {
		var records []T
		err := wire.Decode(data, 0, func(c *wire.Coder) {
			for i := range wire.Slice(c, &records) {
				P(&records[i]).code(c)
			}
		})
		if read.rows++; err != nil {
			read.damaged = true
			return
		}
		for i := range records {
			visit(&records[i])
		}
	})
	return read
}

func appendToLog[T any, P record[T]](table string, records []P) statement {
	insert := statement{sql: "INSERT INTO " + table + " VALUES (?)"}
	for row := range slices.Chunk(records, recordsPerRow) {
		insert.runs = append(insert.runs, []any{[]byte(wire.Encode(0, func(c *wire.Coder) {
			for _, r := range wire.Slice(c, &row) {
				r.code(c)
			}
		}))})
	}
	return insert
}

// loadListing returns the root folder as it was last stored, which may be empty, and what git then said, or nil.
func (s *store) loadListing() (top *folder, repo *checkout) {
	stored, entries := map[string]*folder{"": {}}, 0
	s.folderLog = readLog(s.db, "folders", func(d *folder) { stored[d.prefix], entries = d, entries+len(d.entries) })
	s.folderLog.records = entries
	stored[""].link(stored)
	readLog(s.db, "checkout", func(r *checkout) { repo = r })
	return stored[""], repo
}

func (s *store) saveCheckout(repo *checkout) {
	if repo.stamps != nil && s.keeps() {
		s.db.write(once("DELETE FROM checkout"), appendToLog("checkout", []*checkout{repo}))
	}
}

func (s *store) saveListing(top *folder) {
	if s.db.path == "" || s.db.readOnly {
		return
	}
	var folders []*folder
	entries, after := 0, s.folderLog
	top.each(func(d *folder) {
		if entries += len(d.entries); d.unsaved {
			folders, after.records = append(folders, d), after.records+len(d.entries)
		}
	})
	var statements []statement
	if after.overgrown(entries + entries/2 + spareEntries) {
		folders, after = nil, log{records: entries}
		top.each(func(d *folder) { folders = append(folders, d) })
		statements = append(statements, once("DELETE FROM folders"))
	}
	if len(folders) > 0 && s.db.write(append(statements, appendToLog("folders", folders))...) {
		after.rows++
		s.folderLog = after
		for _, d := range folders {
			d.unsaved = false
		}
	}
}

func (s *store) loadSummaries() {
	s.loading.Do(func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.readSummaries()
	})
}

func (s *store) readSummaries() {
	var found []*summary
	s.summaryLog = readLog(s.db, "summaries", func(known *summary) { found = append(found, known) })
	if s.summaryLog.records = len(found); len(s.summaries) == 0 {
		s.summaries = make(map[key]*summary, len(found))
	}
	for _, known := range found {
		s.remember(known)
	}
}

func (s *store) remember(known *summary) (isNew bool) {
	if isNew = s.summaries[known.key] == nil; isNew {
		s.summaries[known.key], s.history = known, append(s.history, known)
	}
	return isNew
}

func (s *store) summaryOf(k key) *summary {
	if s == nil {
		return nil
	}
	s.loadSummaries()
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.summaries[k]
}

// keeps reports whether what is added now can be expected back.
func (s *store) keeps() bool {
	return s != nil && s.db.path != "" && !s.db.readOnly && s.db.trouble.Load() == nil
}

// fetch returns the encoded facts that are stored for files, by the rows of their keys.
func (s *store) fetch(files []*File) map[int64]string {
	if s == nil || s.db.path == "" {
		return nil
	}
	found := make(map[int64]string, len(files))
	var rows []int64
	s.mu.Lock()
	for _, f := range files {
		if data, ok := s.pending.facts[f.key.row]; ok {
			found[f.key.row] = data
		} else if f.store != nil {
			rows = append(rows, f.key.row)
		}
	}
	s.mu.Unlock()
	keep := func(row int64, data string) { found[row] = data }
	if len(rows) == 1 {
		s.db.read("SELECT id, data FROM facts WHERE id = ?", keep, rows[0])
	} else if len(rows) > 1 {
		s.db.read("SELECT id, data FROM facts WHERE id IN (SELECT value FROM json_each(?))", keep, asJSON(rows))
	}
	return found
}

func asJSON(rows []int64) string {
	text, _ := json.Marshal(rows) // numbers always can be
	return string(text)
}

// add stores a summary, and the facts behind it if they were just parsed.
func (s *store) add(known *summary, parsed *facts.File) {
	if s == nil || s.db.path == "" {
		return
	}
	var data string
	if parsed != nil && known.reason == "" {
		s.parsed.Add(1)
		data = facts.Encode(parsed, known.key.seal)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.remember(known) {
		s.pending.summaries = append(s.pending.summaries, known)
	}
	if data != "" {
		if s.pending.facts == nil {
			s.pending.facts = map[int64]string{}
		}
		s.pending.facts[known.key.row] = data
	}
	if s.pending.bytes += len(data); s.pending.bytes > flushBytes {
		s.writePending()
	}
}

func (s *store) writePending() {
	if len(s.pending.summaries)+len(s.pending.facts) == 0 {
		return
	}
	insert := statement{sql: "INSERT OR REPLACE INTO facts VALUES (?, ?)"}
	for row, data := range s.pending.facts {
		insert.runs = append(insert.runs, []any{row, []byte(data)})
	}
	if s.db.write(insert, appendToLog("summaries", s.pending.summaries)) {
		s.summaryLog.rows++
		s.summaryLog.records += len(s.pending.summaries)
	}
	s.pending = batch{}
}

func (s *store) flush() {
	if s == nil {
		return
	}
	s.mu.Lock()
	s.writePending()
	s.mu.Unlock()
	if s.db.isNew.Swap(false) {
		s.db.makeRoom()
	}
}

// dropUnused forgets the facts of old contents once there are as many as files, and at least spare.
// The newest half stay, for they may be those of another branch, or of the commit that changes are compared with.
func (s *store) dropUnused(files []*File, spare int) {
	if s.db.path == "" || s.db.readOnly {
		return
	}
	used := 0
	for _, f := range files {
		if f.Language != nil {
			used++
		}
	}
	s.loadSummaries()
	s.mu.Lock()
	defer s.mu.Unlock()
	spare = max(used, spare)
	if !s.summaryLog.overgrown(used+spare) && len(s.history) <= used+spare {
		return
	}
	s.writePending()
	s.readSummaries() // with what other processes have added
	inUse := make(map[key]bool, used)
	for _, f := range files {
		inUse[f.key] = true
	}
	history, rows := s.history, []int64{}
	s.summaries, s.history, spare = map[key]*summary{}, nil, spare/2
	for _, known := range slices.Backward(history) {
		if !inUse[known.key] {
			if spare--; spare < 0 {
				continue
			}
		}
		s.remember(known)
		rows = append(rows, known.key.row)
	}
	slices.Reverse(s.history)
	s.db.write(once("DELETE FROM facts WHERE id NOT IN (SELECT value FROM json_each(?))", asJSON(rows)),
		once("DELETE FROM summaries"), appendToLog("summaries", s.history))
	s.summaryLog = log{records: len(s.history)}
}

// discard forgets everything, here and on disk.
func (s *store) discard() error {
	s.loadSummaries()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.summaries, s.history, s.pending, s.summaryLog = map[key]*summary{}, nil, batch{}, log{}
	return s.db.discard()
}

// state gives State.Cache for a generation, and a note if something is amiss.
func (s *store) state(generation string) (cache, note string) {
	if trouble := s.db.trouble.Load(); trouble != nil {
		note = *trouble
	}
	switch {
	case s.db.path == "":
		return noCache, note
	case note != "":
		return "g:" + generation + " stale", note
	}
	return "g:" + generation + " fresh", ""
}

func (s *store) close() {
	s.flush()
	s.db.close()
}
