package board

import (
	"context"
	"database/sql"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

const (
	applicationID = 0x47524431 // "GRD1"
	sqliteFormat  = 1
)

var (
	//go:embed sqlite.sql
	sqliteSchema string
	//go:embed additions.sql
	sqliteAdditions string
)

// The whole file is locked by BEGIN IMMEDIATE, so no query locks a row.
var sqliteDialect = strings.NewReplacer(
	"{lock}", "",
	"{skip}", "",
	"{clock}", "0",
	"{next run}", "(SELECT max(last_run, coalesce((SELECT max(id) FROM runs), 0)) + 1 FROM board)",
	"{unsettled}", "INDEXED BY unsettled_runs",
)

// A sqliteDB is a board's file. It has one connection, and is also the session
// of the transaction that is using that connection.
type sqliteDB struct {
	path     string
	lockWait time.Duration // how long to wait for another process's lock
	db       *sql.DB
	turn     chan struct{} // holds a value while conn and stmts are in use
	conn     *sql.Conn
	stmts    map[string]*sql.Stmt
}

func (b *Board) openSQLite(ctx context.Context, path string) error {
	s := &sqliteDB{path: path, lockWait: time.Minute, turn: make(chan struct{}, 1), stmts: make(map[string]*sql.Stmt)}
	if err := s.connect(ctx, b.opts.MustExist); err != nil {
		return s.describe(err)
	}
	b.db = s
	b.location = s.path
	// Every path to the board must lead to the same run files.
	resolved, err := filepath.EvalSymlinks(s.path)
	if err == nil {
		b.runFiles = resolved + "-run-"
		b.fileLike, err = os.Stat(resolved)
	}
	if err == nil {
		err = b.retry(ctx, func() error { return s.prepare(ctx, b.opts.MustExist) })
	}
	if err != nil {
		return errors.Join(s.describe(err), s.close())
	}
	return nil
}

func (s *sqliteDB) connect(ctx context.Context, mustExist bool) error {
	path, err := filepath.Abs(s.path)
	if err != nil {
		return err
	}
	s.path = path
	if err := createFile(path, mustExist); err != nil {
		return err
	}
	// SQLite waits only briefly for a lock, so that a context can end the wait.
	name := url.URL{
		Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"),
		RawQuery: "mode=rw&_pragma=busy_timeout(50)",
	}
	if s.db, err = sql.Open("sqlite", name.String()); err != nil {
		return err
	}
	if s.conn, err = s.db.Conn(ctx); err != nil {
		return errors.Join(err, s.db.Close())
	}
	return nil
}

// creating keeps SQLite from opening a file while createFile has it open.
// Closing any descriptor of a file drops all of this process's locks on it.
var creating sync.Mutex

func createFile(path string, mustExist bool) error {
	creating.Lock()
	defer creating.Unlock()
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist) && mustExist:
		return errNoBoard
	case errors.Is(err, fs.ErrNotExist):
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return err
		}
		file, err := os.OpenFile(path, os.O_CREATE|os.O_WRONLY, 0o600)
		if err != nil {
			return err
		}
		return file.Close()
	case err != nil:
		return err
	case !info.Mode().IsRegular() || info.Size() == 1: // SQLite treats a file of one byte as empty.
		return ErrNotBoard
	}
	return nil
}

// prepare checks the format before anything is written, and then creates the
// tables and columns that are missing. Other processes may be doing the same.
func (s *sqliteDB) prepare(ctx context.Context, mustExist bool) error {
	empty, current, err := s.checkFormat()
	switch {
	case sqliteCode(err) == sqlite3.SQLITE_NOTADB:
		return ErrNotBoard
	case err != nil:
		return err
	case empty && mustExist:
		return errNoBoard
	case empty:
		// The file may come from mktemp or touch. SQLite gives the file's mode
		// to the files that it creates next to it.
		if err := os.Chmod(s.path, 0o600); err != nil {
			return err
		}
	}
	// FULL is needed because a result lost in a power failure would repeat the task.
	err = s.script("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL")
	if err != nil || current {
		return err
	}
	if _, err := s.begin(ctx, true); err != nil {
		return err
	}
	if err = s.createTables(); err == nil {
		err = s.commit(false)
	}
	if err != nil {
		s.rollback()
	}
	return err
}

func (s *sqliteDB) createTables() error {
	empty, current, err := s.checkFormat()
	if err != nil || current {
		return err
	}
	script := sqliteAdditions
	if empty {
		header := fmt.Sprintf("PRAGMA application_id = %d; PRAGMA user_version = %d;", applicationID, sqliteFormat)
		script = header + sqliteSchema + script
	}
	return s.script(script)
}

// checkFormat reports whether the file is empty, and whether it is a board that
// has the columns of additions.sql.
func (s *sqliteDB) checkFormat() (empty, current bool, err error) {
	var id, version, tables int
	err = s.conn.QueryRowContext(context.Background(), `SELECT application_id, user_version,
		(SELECT count(*) FROM sqlite_schema), EXISTS (SELECT 1 FROM sqlite_schema WHERE name = 'board')
		FROM pragma_application_id, pragma_user_version`).Scan(&id, &version, &tables, &current)
	empty = id == 0 && version == 0 && tables == 0
	switch {
	case err != nil || empty || id == applicationID && version == sqliteFormat:
		return empty, current, err
	case id == applicationID && version > sqliteFormat:
		return false, false, newerBoardError(version, sqliteFormat)
	}
	return false, false, ErrNotBoard
}

func (s *sqliteDB) script(text string) error {
	_, err := s.conn.ExecContext(context.Background(), text)
	return err
}

func (s *sqliteDB) begin(ctx context.Context, write bool) (session, error) {
	select {
	case s.turn <- struct{}{}:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	begin := "BEGIN"
	if write {
		begin = "BEGIN IMMEDIATE"
	}
	if err := s.exec(statement{query: begin}); err != nil {
		<-s.turn
		return nil, err
	}
	return s, nil
}

func (s *sqliteDB) commit(bool) error {
	err := s.exec(statement{query: "COMMIT"})
	if err == nil {
		<-s.turn
	}
	return err
}

func (s *sqliteDB) rollback() {
	_ = s.exec(statement{query: "ROLLBACK"}) // It fails if SQLite has already rolled back.
	<-s.turn
}

// prepared prepares a query once for the life of the board, because parsing a
// query costs more than running it.
func (s *sqliteDB) prepared(query string) (*sql.Stmt, error) {
	if s.stmts[query] == nil {
		stmt, err := s.conn.PrepareContext(context.Background(), sqliteDialect.Replace(query))
		if err != nil {
			return nil, err
		}
		s.stmts[query] = stmt
	}
	return s.stmts[query], nil
}

func (s *sqliteDB) exec(statements ...statement) error {
	for _, st := range statements {
		stmt, err := s.prepared(st.query)
		if err != nil {
			return err
		}
		if _, err := stmt.Exec(st.args...); err != nil {
			return err
		}
	}
	return nil
}

func (s *sqliteDB) query(st statement, read func(*sql.Rows) error) error {
	stmt, err := s.prepared(st.query)
	if err != nil {
		return err
	}
	rows, err := stmt.Query(st.args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	return read(rows)
}

func (s *sqliteDB) retryDelay(err error, failing time.Duration) time.Duration {
	if sqliteCode(err) != sqlite3.SQLITE_BUSY || failing >= s.lockWait {
		return 0
	}
	return time.Millisecond // SQLite does not wait at all where waiting could deadlock.
}

func (*sqliteDB) temporary(err error) bool {
	switch sqliteCode(err) {
	case sqlite3.SQLITE_BUSY, sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_NOMEM, sqlite3.SQLITE_CANTOPEN:
		return true
	}
	return isDiskFull(err)
}

func isDiskFull(err error) bool {
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT)
}

func (s *sqliteDB) describe(err error) error {
	var hint string
	switch sqliteCode(err) {
	case sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY:
		hint = "; the file and its directory must be writable: is the disk read-only?"
	case sqlite3.SQLITE_IOERR:
		hint = "; is the disk full?"
	}
	return fmt.Errorf("board %s: %w%s", s.path, err, hint)
}

func (s *sqliteDB) close() error {
	s.turn <- struct{}{}
	defer func() { <-s.turn }()
	var err error
	for _, stmt := range s.stmts {
		err = errors.Join(err, stmt.Close())
	}
	clear(s.stmts)
	return errors.Join(err, s.conn.Close(), s.db.Close())
}

// sqliteCode returns SQLite's primary result code, or 0 for any other error.
func sqliteCode(err error) int {
	if e, ok := errors.AsType[*sqlite.Error](err); ok {
		return e.Code() & 0xff
	}
	return 0
}
