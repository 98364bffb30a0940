package index

import (
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"
)

// Every row has a checksum, so nothing is synced: what a crash spoils is noticed and made again.
const (
	connection = "mode=rw&_txlock=immediate&_pragma=busy_timeout(1000)&_pragma=synchronous(off)"
	schema     = `
		PRAGMA page_size = 8192;
		BEGIN IMMEDIATE;
		CREATE TABLE IF NOT EXISTS facts (id INTEGER PRIMARY KEY, data BLOB NOT NULL);
		CREATE TABLE IF NOT EXISTS summaries (data BLOB NOT NULL);
		CREATE TABLE IF NOT EXISTS folders (data BLOB NOT NULL);
		CREATE TABLE IF NOT EXISTS checkout (data BLOB NOT NULL);
		CREATE TABLE IF NOT EXISTS derived (id INTEGER NOT NULL, files BLOB, data BLOB NOT NULL);
		COMMIT`
)

// respite is how long a database is left alone after it was found locked, so that one lock costs one wait.
const respite = 10 * time.Second

// database is a SQLite file whose every failure means only that something is not stored.
type database struct {
	path     string // "" if there is none
	readOnly bool
	trouble  atomic.Pointer[string] // why there is none, or why the last write failed
	isNew    atomic.Bool            // it was made, and no room has been made for it

	mu                   sync.Mutex
	db                   *sql.DB
	closed               bool
	noReading, noWriting time.Time // until then
	evicted              Evicted
}

func (d *database) usable() bool { return d.path != "" && !d.closed }

func (d *database) connect() (err error) {
	if d.db == nil {
		if d.db, err = sql.Open("sqlite", (&url.URL{Scheme: "file", Path: d.path, RawQuery: connection}).String()); err == nil {
			d.db.SetMaxOpenConns(1)
		}
	}
	return err
}

func (d *database) disconnect() {
	if d.db != nil {
		_ = d.db.Close()
		d.db = nil
	}
}

// read hands the id and data of each row that a query finds to visit.
func (d *database) read(query string, visit func(id int64, data string), args ...any) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if !d.usable() || time.Now().Before(d.noReading) {
		return
	}
	if d.db == nil {
		if info, err := os.Stat(d.path); err != nil || !info.Mode().IsRegular() || info.Size() == 0 {
			return
		}
		markUsed(d.path, d.readOnly)
	}
	if err := d.query(query, visit, args); err != nil && !d.repair(err) {
		d.noReading = time.Now().Add(respite)
		d.noWriting = d.noReading
	}
}

func (d *database) query(query string, visit func(id int64, data string), args []any) error {
	if err := d.connect(); err != nil {
		return err
	}
	rows, err := d.db.Query(query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	var id int64
	var data string
	for rows.Next() {
		if err := rows.Scan(&id, &data); err != nil {
			return err
		}
		visit(id, data)
	}
	return rows.Err()
}

// statement is SQL with the arguments for each time that it runs.
type statement struct {
	sql  string
	runs [][]any
}

func once(sql string, args ...any) statement { return statement{sql, [][]any{args}} }

// write runs statements in one transaction, and reports whether it took effect.
func (d *database) write(statements ...statement) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	if !d.usable() || d.readOnly || time.Now().Before(d.noWriting) {
		return false
	}
	err := d.transact(statements)
	if err != nil && d.repair(err) {
		err = d.transact(statements)
	}
	if err != nil {
		d.noWriting = time.Now().Add(respite)
		d.complain(err)
		return false
	}
	d.trouble.Store(nil)
	return true
}

func (d *database) transact(statements []statement) error {
	fresh := false
	if info, err := os.Stat(d.path); err != nil || info.Size() == 0 {
		d.disconnect()
		if err := create(d.path); err != nil {
			return err
		}
		fresh = true
		d.isNew.Store(true)
	}
	if err := d.connect(); err != nil {
		return err
	}
	if fresh {
		if _, err := d.db.Exec(schema); err != nil {
			return err
		}
	}
	tx, err := d.db.Begin()
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	for _, s := range statements {
		if err := s.run(tx); err != nil {
			return err
		}
	}
	return tx.Commit()
}

func (s statement) run(tx *sql.Tx) error {
	prepared, err := tx.Prepare(s.sql)
	if err != nil {
		return err
	}
	defer prepared.Close()
	for _, args := range s.runs {
		if _, err := prepared.Exec(args...); err != nil {
			return err
		}
	}
	return nil
}

// create makes an empty file. It opens none that exists, as closing one would drop this process's SQLite locks on it.
func create(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, os.ErrExist) {
		return nil
	} else if err != nil {
		return err
	}
	return file.Close()
}

// repair removes a damaged database, or lets go of one that another process removed. It reports whether to try again.
func (d *database) repair(err error) bool {
	d.disconnect()
	failure, ok := errors.AsType[*sqlite.Error](err)
	if ok && failure.Code() == codes.SQLITE_READONLY_DBMOVED {
		return true
	}
	if ok && !d.readOnly {
		switch failure.Code() & 0xff {
		case codes.SQLITE_CORRUPT, codes.SQLITE_NOTADB, codes.SQLITE_ERROR, codes.SQLITE_CONSTRAINT:
			if removeDatabase(d.path) == nil {
				return true
			}
		}
	}
	d.complain(err)
	return false
}

func removeDatabase(path string) error {
	return errors.Join(os.RemoveAll(path+"-journal"), os.RemoveAll(path))
}

func (d *database) complain(cause error) {
	d.trouble.Store(new(fmt.Sprintf("the index is not being stored: %v", cause)))
}

// discard removes the file, so that the next write begins a new one.
func (d *database) discard() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.disconnect()
	d.noReading, d.noWriting = time.Time{}, time.Time{}
	return removeDatabase(d.path)
}

// makeRoom evicts other indexes, and returns all that it has evicted so far.
func (d *database) makeRoom() Evicted {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.evicted.evict(d.path, time.Now())
	return d.evicted
}

func (d *database) close() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.disconnect()
	d.closed = true
}
