package board

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

const (
	beginRead  = "BEGIN"
	beginWrite = "BEGIN IMMEDIATE"

	busyTimeout = time.Minute
	// pollEvery paces the waits for which the system offers no event.
	pollEvery = 10 * time.Millisecond
)

// A tx is a transaction whose first error sticks: later statements do nothing,
// and the transaction is rolled back and fails with that error, whatever its
// function concluded from the rows that it did not get.
type tx struct {
	*Board
	now    time.Time // read once the lock is held
	err    error
	events []Event // for the logger, after the commit
}

// read and write run fn in a transaction. An error from fn does not undo it,
// so that a refusal can be logged.
func (b *Board) read(ctx context.Context, fn func(*tx) error) error {
	return b.transact(ctx, beginRead, fn)
}

func (b *Board) write(ctx context.Context, fn func(*tx) error) error {
	return b.transact(ctx, beginWrite, fn)
}

func (b *Board) transact(ctx context.Context, begin string, fn func(*tx) error) error {
	var verdict error
	var done *tx
	err := b.retry(ctx, func() error {
		select {
		case b.turn <- struct{}{}:
			defer func() { <-b.turn }()
		case <-ctx.Done():
			return ctx.Err()
		}
		return b.attempt(begin, func(t *tx) error {
			done, verdict = t, fn(t)
			return nil
		})
	})
	if err != nil {
		return b.describe(err)
	}
	for _, e := range done.events {
		b.opts.Logger.InfoContext(ctx, string(e.Kind), "task", e.Task, "run", e.Run, "detail", e.Detail)
	}
	return verdict
}

// attempt runs fn in a transaction once, and commits if nothing failed.
func (b *Board) attempt(begin string, fn func(*tx) error) error {
	t := &tx{Board: b}
	t.exec(begin)
	t.now = b.opts.Now()
	t.fail(fn(t))
	if t.exec("COMMIT"); t.err != nil {
		(&tx{Board: b}).exec("ROLLBACK") // fails if SQLite has done it already
	}
	return t.err
}

// retry calls try until the database is not locked.
func (b *Board) retry(ctx context.Context, try func() error) error {
	deadline := time.Now().Add(b.busy)
	for ctx.Err() == nil {
		if err := try(); code(err) != sqlite3.SQLITE_BUSY || time.Now().After(deadline) {
			return err
		}
		sleep(ctx, time.Millisecond) // SQLite gives up at once where waiting could deadlock
	}
	return ctx.Err()
}

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}

// code returns SQLite's primary result code, or 0 for another error.
func code(err error) int {
	if e, ok := errors.AsType[*sqlite.Error](err); ok {
		return e.Code() & 0xff
	}
	return 0
}

// fail keeps the first error, and reports whether there is one.
func (t *tx) fail(err error) bool {
	if t.err == nil {
		t.err = err
	}
	return t.err != nil
}

// statement prepares a query once for the life of the board, since parsing
// costs more than running. It returns nil once the transaction has failed.
func (t *tx) statement(query string) *sql.Stmt {
	if t.err != nil {
		return nil
	}
	if t.stmts[query] == nil {
		stmt, err := t.conn.PrepareContext(context.Background(), query)
		if t.fail(err) {
			return nil
		}
		t.stmts[query] = stmt
	}
	return t.stmts[query]
}

// exec runs a statement, and returns the id of the last row inserted.
func (t *tx) exec(query string, args ...any) (id int64) {
	if stmt := t.statement(query); stmt != nil {
		if result, err := stmt.Exec(args...); !t.fail(err) {
			id, _ = result.LastInsertId() // SQLite always has one
		}
	}
	return id
}

// rows scans each row of a query into dest, and calls each.
func (t *tx) rows(query string, args []any, each func(), dest ...any) {
	stmt := t.statement(query)
	if stmt == nil {
		return
	}
	rows, err := stmt.Query(args...)
	if t.fail(err) {
		return
	}
	defer rows.Close()
	for rows.Next() && !t.fail(rows.Scan(dest...)) {
		each()
	}
	t.fail(rows.Err())
}

// row scans a query of at most one row, and reports whether there was one.
func (t *tx) row(query string, args []any, dest ...any) (found bool) {
	t.rows(query, args, func() { found = true }, dest...)
	return found
}
