// Package board keeps tasks, their runs and an event log in one SQLite file,
// and starts workers under the rule of package guard: a task never has two
// live workers, and is never stranded behind one that is provably gone.
//
// There are three ways to work a task. [Board.Exec] runs one command under
// the task's name. [Board.Dispatch] starts whatever is queued. With
// [Board.Claim], [Board.RecordSpawn] and [Board.Finish] you do it yourself.
// Any number of processes on one machine may use a board at once.
//
// A worker that the board starts first waits, as a copy of the running
// program, until its PID is on record. Importing this package is all that
// takes: the copy is stopped during package initialisation.
package board

import (
	"cmp"
	"context"
	"database/sql"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	sqlite3 "modernc.org/sqlite/lib"

	"github.com/redhanded-go/redhanded/guard"
)

// Options are a board's settings. They are not stored: each process that
// opens the board brings its own. A zero field takes its default.
type Options struct {
	// TTL is how long a claim lasts without a heartbeat before it is looked
	// into. The default is 15 minutes.
	TTL time.Duration
	// Silence is how long a live worker may go without a heartbeat before it
	// is stopped. The default is an hour.
	Silence time.Duration
	// Grace is the time between TERM and KILL. The default is 5 seconds.
	Grace time.Duration
	// MaxFailures is how many failures in a row block a task. The default is 3.
	MaxFailures int
	// Now dates what is recorded and decides what has expired. It does not
	// shorten any wait. The default is [time.Now].
	Now func() time.Time
	// Logger is told of each event that this process adds to the log.
	Logger *slog.Logger
}

// A Board is an open board file. It is safe for concurrent use.
type Board struct {
	path  string
	opts  Options
	self  guard.Identity
	look  func(guard.Spawn) guard.Sighting
	busy  time.Duration // how long to wait for another process's lock
	db    *sql.DB
	turn  chan struct{} // holds a value while conn and stmts are in use
	conn  *sql.Conn
	stmts map[string]*sql.Stmt
}

const (
	applicationID = 0x47524431 // "GRD1"
	format        = 1
)

//go:embed schema.sql
var schema string

// Open opens the board at path, and creates it, readable by its owner alone,
// if there is none. Any other file is left as it is, with [ErrNotBoard] or
// [ErrNewerBoard].
func Open(ctx context.Context, path string, opts Options) (*Board, error) {
	if min(opts.TTL, opts.Silence, opts.Grace) < 0 || opts.MaxFailures < 0 {
		return nil, fmt.Errorf("%w: a board's options cannot be negative", ErrInvalid)
	}
	opts.TTL = cmp.Or(opts.TTL, 15*time.Minute)
	opts.Silence = cmp.Or(opts.Silence, time.Hour)
	opts.Grace = cmp.Or(opts.Grace, 5*time.Second)
	opts.MaxFailures = cmp.Or(opts.MaxFailures, 3)
	opts.Logger = cmp.Or(opts.Logger, slog.New(slog.DiscardHandler))
	if opts.Now == nil {
		opts.Now = time.Now
	}
	b := &Board{
		path: path, opts: opts, self: guard.Self(), look: guard.Look, busy: busyTimeout,
		turn: make(chan struct{}, 1), stmts: make(map[string]*sql.Stmt),
	}
	if err := b.connect(ctx); err != nil {
		return nil, b.describe(err)
	}
	if err := b.retry(ctx, b.prepare); err != nil {
		return nil, errors.Join(b.describe(err), b.Close())
	}
	return b, nil
}

// Close closes the board. Workers go on running, and hold their tasks.
func (b *Board) Close() error {
	b.turn <- struct{}{}
	defer func() { <-b.turn }()
	var err error
	for _, stmt := range b.stmts {
		err = errors.Join(err, stmt.Close())
	}
	clear(b.stmts)
	return errors.Join(err, b.conn.Close(), b.db.Close())
}

func (b *Board) connect(ctx context.Context) error {
	path, err := filepath.Abs(b.path)
	if err != nil {
		return err
	}
	b.path = path
	if err := create(path); err != nil {
		return err
	}
	// SQLite waits only briefly for a lock, so that retry can watch a context.
	name := url.URL{
		Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"),
		RawQuery: "mode=rw&_pragma=busy_timeout(50)",
	}
	if b.db, err = sql.Open("sqlite", name.String()); err != nil {
		return err
	}
	if b.conn, err = b.db.Conn(ctx); err != nil {
		return errors.Join(err, b.db.Close())
	}
	return nil
}

// creating keeps SQLite away from a file while create has it open: closing any
// descriptor of a file drops all of this process's locks on it.
var creating sync.Mutex

func create(path string) error {
	creating.Lock()
	defer creating.Unlock()
	info, err := os.Stat(path)
	switch {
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
	case !info.Mode().IsRegular() || info.Size() == 1: // SQLite takes one byte for none
		return ErrNotBoard
	}
	return nil
}

// prepare checks the format before anything is written, and gives an empty
// file its tables. Other processes may be doing the same.
func (b *Board) prepare() error {
	var empty bool
	check := func(t *tx) error {
		var id, version, tables int
		t.row(`SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
			FROM pragma_application_id, pragma_user_version`, nil, &id, &version, &tables)
		empty = id == 0 && version == 0 && tables == 0
		switch {
		case empty || id == applicationID && version == format:
			return nil
		case id == applicationID && version > format:
			return fmt.Errorf("%w: it has format %d, and this version reads %d; upgrade guard",
				ErrNewerBoard, version, format)
		}
		return ErrNotBoard
	}
	err := b.attempt(beginRead, check)
	if code(err) == sqlite3.SQLITE_NOTADB {
		return ErrNotBoard
	} else if err != nil {
		return err
	}
	if empty {
		// The file may have been made by mktemp or touch. SQLite gives its
		// mode to the files that it puts beside it.
		if err := os.Chmod(b.path, 0o600); err != nil {
			return err
		}
	}
	// FULL, because a result lost in a power cut would run the task again.
	_, err = b.conn.ExecContext(context.Background(), "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL")
	if err != nil || !empty {
		return err
	}
	return b.attempt(beginWrite, func(t *tx) error {
		err := check(t)
		if empty {
			t.exec(fmt.Sprintf("%sPRAGMA application_id = %d; PRAGMA user_version = %d", schema, applicationID, format))
		}
		return err
	})
}
