package cache

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"hash/crc32"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// fileName includes the version of the schema, so that releases with different
// schemas use different files.
const fileName = "verdicts-1.db"

// schema gives each value a checksum, because SQLite does not detect a damaged value.
const schema = `
CREATE TABLE IF NOT EXISTS entries (
	key TEXT NOT NULL, variant TEXT NOT NULL, value BLOB NOT NULL, sum INTEGER NOT NULL, used INTEGER NOT NULL,
	UNIQUE (key, variant));
CREATE INDEX IF NOT EXISTS entries_by_use ON entries (used)`

const (
	selectValues = `SELECT variant, value, sum, used FROM entries WHERE key = ? ORDER BY used DESC LIMIT ?`
	selectSize   = `SELECT (page_count - freelist_count) * page_size
		FROM pragma_page_count, pragma_freelist_count, pragma_page_size`
	deleteOldest = `DELETE FROM entries WHERE rowid IN
		(SELECT rowid FROM entries ORDER BY used LIMIT (SELECT count(*) / 4 + 1 FROM entries))`
)

// maxVariants is the most values that get returns. A mutant can have a verdict
// for each branch, checkout and set of flags.
const maxVariants = 32

// A store maps a key to several values. After an error that it cannot repair, it acts as if empty.
type store struct {
	path string
	warn func(string)
	// maxSize is the size in bytes above which the least recently used entries are deleted.
	maxSize int64

	mu     sync.Mutex
	db     *sql.DB
	lookup *sql.Stmt
	queue  []row // not yet written
	flush  *time.Timer
}

type row struct {
	key, variant string
	value        []byte
	used         time.Time
}

// absoluteDir returns the absolute path of the cache directory dir, or of the default if dir is empty.
func absoluteDir(dir string) (string, error) {
	if dir != "" {
		return filepath.Abs(dir)
	}
	base, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	return filepath.Abs(filepath.Join(base, "redhanded"))
}

func openStore(dir string, warn func(string)) (*store, error) {
	dir, err := absoluteDir(dir)
	if err == nil {
		err = os.MkdirAll(dir, 0o700)
	}
	if err != nil {
		return nil, err
	}
	s := &store{path: filepath.Join(dir, fileName), warn: warn, maxSize: 256 << 20}
	if err = s.open(); isDamage(err) {
		err = s.rebuild(err)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", s.path, err)
	}
	return s, nil
}

func (s *store) open() error {
	// The rollback journal also works where WAL does not, as on a shared volume.
	address := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(s.path), "/"),
		RawQuery: "_pragma=busy_timeout(10000)&_pragma=synchronous(off)&_txlock=immediate"}
	db, err := sql.Open("sqlite", address.String())
	if err != nil {
		return err
	}
	db.SetMaxOpenConns(1)
	if _, err = db.Exec(schema); err == nil {
		s.lookup, err = db.Prepare(selectValues)
	}
	if err != nil {
		return errors.Join(err, db.Close())
	}
	s.db = db
	return nil
}

func isDamage(err error) bool {
	e, ok := errors.AsType[*sqlite.Error](err)
	if !ok {
		return false
	}
	code := e.Code() & 0xff
	return code == sqlite3.SQLITE_CORRUPT || code == sqlite3.SQLITE_NOTADB || code == sqlite3.SQLITE_ERROR
}

func (s *store) rebuild(cause error) error {
	s.warn(fmt.Sprintf("the cache %s is damaged, and is being rebuilt: %v", s.path, cause))
	_ = os.Remove(s.path + "-journal") // usually there is no journal
	if err := os.Remove(s.path); err != nil {
		return err
	}
	return s.open()
}

// fail handles an error of the database. It rebuilds a damaged file, and otherwise stops using the file.
func (s *store) fail(err error) {
	s.db.Close()
	s.db = nil
	if isDamage(err) {
		err = s.rebuild(err)
	}
	if err != nil {
		s.warn(fmt.Sprintf("going on without the cache %s: %v", s.path, err))
	}
}

func sum(r row) uint32 {
	return crc32.Update(crc32.ChecksumIEEE([]byte(r.key)), crc32.IEEETable, r.value)
}

// get returns the values of a key, most recently used first.
func (s *store) get(key string) []row {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.db == nil {
		return nil
	}
	found, err := s.query(key)
	if err != nil {
		s.fail(err)
	}
	return found
}

func (s *store) query(key string) (found []row, err error) {
	rows, err := s.lookup.QueryContext(context.Background(), key, maxVariants)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		r := row{key: key}
		var storedSum, used int64
		if rows.Scan(&r.variant, &r.value, &storedSum, &used) == nil && storedSum == int64(sum(r)) {
			r.used = time.UnixMilli(used)
			found = append(found, r)
		}
	}
	return found, rows.Err()
}

// touch marks a row as recently used. It writes the row at most once a day.
func (s *store) touch(r row) {
	if time.Since(r.used) > 24*time.Hour {
		s.put(r.key, r.variant, r.value)
	}
}

// put queues a row. The queue is written in one transaction, half a second after its first row.
func (s *store) put(key, variant string, value []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.queue = append(s.queue, row{key, variant, value, time.Now()})
	if len(s.queue) == 1 {
		s.flush = time.AfterFunc(500*time.Millisecond, func() {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.write()
		})
	}
}

func (s *store) write() {
	queue := s.queue
	s.queue = nil
	if s.db == nil || len(queue) == 0 {
		return
	}
	if err := s.insert(queue); err != nil {
		s.fail(err)
	}
}

func (s *store) insert(rows []row) error {
	tx, err := s.db.Begin()
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // it fails after a commit
	insert, err := tx.Prepare(`INSERT OR REPLACE INTO entries VALUES (?, ?, ?, ?, ?)`)
	if err != nil {
		return err
	}
	for _, r := range rows {
		if _, err := insert.Exec(r.key, r.variant, r.value, sum(r), r.used.UnixMilli()); err != nil {
			return err
		}
	}
	for {
		var size int64
		if err := tx.QueryRow(selectSize).Scan(&size); err != nil {
			return err
		}
		if size <= s.maxSize {
			return tx.Commit()
		}
		if _, err := tx.Exec(deleteOldest); err != nil {
			return err
		}
	}
}

func (s *store) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.flush != nil {
		s.flush.Stop()
	}
	s.write()
	if s.db != nil {
		s.db.Close()
		s.db = nil
	}
}
