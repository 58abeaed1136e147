package board

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/redhanded-go/redhanded/guard/board/internal/keeper"
)

// A database is SQLite or PostgreSQL.
type database interface {
	// begin starts a transaction. A write transaction excludes other writers
	// from the whole board on SQLite, and from the tasks that it reads on
	// PostgreSQL.
	begin(ctx context.Context, write bool) (session, error)
	// retryDelay returns how long to wait before repeating a transaction that
	// has failed with err for the given time. It returns 0 to give up.
	retryDelay(err error, failing time.Duration) time.Duration
	// temporary reports whether err can go away without a change to the board,
	// as a full disk or a lost connection can.
	temporary(err error) bool
	// describe adds the board's name to err, and the usual cause if err does
	// not name it.
	describe(err error) error
	close() error
}

// A session is an open transaction. Its queries are those of queries.go.
type session interface {
	// exec runs statements that do not depend on each other and that change
	// different tables.
	exec(statements ...statement) error
	// query calls read with the result of a statement.
	query(s statement, read func(*sql.Rows) error) error
	// commit ends the transaction. If wake is true, it wakes the dispatchers.
	// After an error, the caller must call rollback.
	commit(wake bool) error
	rollback()
}

type statement struct {
	query string
	args  []any
}

// A tx is a transaction that remembers its first error. Later statements do
// nothing, and the transaction is rolled back and fails with that error. The
// code in between therefore need not check for errors of the database.
type tx struct {
	*Board
	session  session
	writable bool
	err      error
	// now is the time of the transaction. On PostgreSQL it is set when a task
	// is read, or by readClock.
	now     time.Time
	nextRun int64 // the ID for a new run, set when a task is read for a claim

	events  []Event // passed to the logger after the commit
	wake    bool    // a task has become ready to start
	claimed *Run
	unused  []keeper.File // removed after the commit
}

// errNeedsWrite ends a read transaction that has tried to write.
var errNeedsWrite = errors.New("the transaction needs to write")

// read runs fn in a read transaction. Like write, it may call fn more than once.
func (b *Board) read(ctx context.Context, fn func(*tx) error) error {
	return b.transact(ctx, false, fn)
}

// write runs fn in a write transaction. An error from fn does not undo the
// transaction, so that a refusal can be logged.
func (b *Board) write(ctx context.Context, fn func(*tx) error) error {
	return b.transact(ctx, true, fn)
}

// writeIfNeeded is like write, but first tries fn in a read transaction. Loops
// that poll use it, so that a process that is stopped while it polls does not
// hold a write lock.
func (b *Board) writeIfNeeded(ctx context.Context, fn func(*tx) error) error {
	if err := b.read(ctx, fn); !errors.Is(err, errNeedsWrite) {
		return err
	}
	return b.write(ctx, fn)
}

func (b *Board) transact(ctx context.Context, write bool, fn func(*tx) error) error {
	var t *tx
	var answer error
	err := b.retry(ctx, func() error {
		session, err := b.db.begin(ctx, write)
		if err != nil {
			return err
		}
		t = &tx{Board: b, session: session, writable: write, now: b.opts.Now()}
		answer = fn(t)
		return t.finish(ctx)
	})
	if err != nil {
		return b.db.describe(err)
	}
	for _, file := range t.unused {
		file.Remove()
	}
	for _, e := range t.events {
		b.opts.Logger.InfoContext(ctx, string(e.Kind), "task", e.Task, "run", e.Run, "detail", e.Detail)
	}
	return answer
}

// finish commits the transaction if nothing has failed, or rolls it back.
func (t *tx) finish(ctx context.Context) error {
	committing := t.err == nil
	if committing && !t.fail(t.session.commit(t.wake)) {
		return nil
	}
	t.session.rollback()
	// A transaction without events can safely be applied twice.
	if committing && t.machine != nil && len(t.events) > 0 && t.db.temporary(t.err) {
		committed, err := t.wasCommitted(context.WithoutCancel(ctx), t.events[0])
		if committed {
			return nil
		} else if err != nil {
			t.err = fmt.Errorf("%w: %w", errUnanswered, t.err)
		}
	}
	if t.claimed != nil {
		t.abandon(t.claimed, errors.Is(t.err, errUnanswered))
	}
	return t.err
}

// errUnanswered marks a transaction that must not be repeated, because it may
// have been committed.
var errUnanswered = errors.New("the server did not say whether the change was made")

// wasCommitted reports whether the transaction that logged e was committed. It
// first waits for that transaction to end, by asking for the same task.
func (b *Board) wasCommitted(ctx context.Context, e Event) (committed bool, err error) {
	err = b.retry(ctx, func() error {
		session, err := b.db.begin(ctx, true)
		if err != nil {
			return err
		}
		defer session.rollback()
		t := &tx{Board: b, session: session, writable: true}
		task := t.taskOrNew(taskByName, e.Task)
		committed = t.exists(eventAt, task.id, e.Run, e.Kind, stamp(e.At))
		return t.err
	})
	return committed, err
}

// retry calls try until it succeeds or the database advises against another try.
func (b *Board) retry(ctx context.Context, try func() error) error {
	began := time.Now()
	for ctx.Err() == nil {
		err := try()
		if err == nil || errors.Is(err, errUnanswered) {
			return err
		}
		delay := b.db.retryDelay(err, time.Since(began))
		if delay == 0 {
			return err
		}
		sleep(ctx, delay)
	}
	return ctx.Err()
}

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}

// fail records err if it is the first error, and reports whether the
// transaction has failed.
func (t *tx) fail(err error) bool {
	if t.err == nil {
		t.err = err
	}
	return t.err != nil
}

// mayWrite reports whether the transaction can write. If it is a read
// transaction, mayWrite makes it fail.
func (t *tx) mayWrite() bool {
	if !t.writable {
		t.fail(errNeedsWrite)
	}
	return t.err == nil
}

func (t *tx) exec(query string, args ...any) { t.execTogether(statement{query, args}) }

func (t *tx) execTogether(statements ...statement) {
	if t.mayWrite() {
		t.fail(t.session.exec(statements...))
	}
}

// rows scans each row of a query into dest, and then calls each.
func (t *tx) rows(query string, args []any, each func(), dest ...any) {
	if t.err != nil {
		return
	}
	t.fail(t.session.query(statement{query, args}, func(rows *sql.Rows) error {
		for rows.Next() {
			if err := rows.Scan(dest...); err != nil {
				return err
			}
			each()
		}
		return rows.Err()
	}))
}

// row scans a query of at most one row, and reports whether there was a row.
func (t *tx) row(query string, args []any, dest ...any) (found bool) {
	t.rows(query, args, func() { found = true }, dest...)
	return found
}

func (t *tx) exists(query string, args ...any) bool { return t.row(query, args, new(int)) }

// column returns the values of a query that has one column.
func column[T any](t *tx, query string, args ...any) (values []T) {
	var v T
	t.rows(query, args, func() { values = append(values, v) }, &v)
	return values
}

// clockArg returns the argument that a query adds to {clock}. On SQLite, {clock}
// is 0 and the argument is this process's time. On PostgreSQL, {clock} is the
// server's time, which all machines share.
func (t *tx) clockArg() int64 {
	if t.machine != nil {
		return t.machine.clockOffset.Load()
	}
	return t.now.UnixNano()
}

func (t *tx) readClock() { t.row(selectClock, []any{t.clockArg()}, (*stamp)(&t.now)) }
