package board

import (
	"context"
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/fixtures"
	"github.com/redhanded-go/redhanded/internal/proc"
)

func addTask(t *tx, name string) {
	task := t.taskOrNew(taskByName, name)
	task.Door = ReadyDoor
	t.add(&task)
}

// benchBoard opens a board, and calls fill in one transaction.
func benchBoard(b *testing.B, fill func(*tx)) *Board {
	b.Helper()
	board, err := Open(b.Context(), filepath.Join(b.TempDir(), "board.db"), Options{})
	require.NoError(b, err)
	b.Cleanup(func() { _ = board.Close() })
	require.NoError(b, board.write(b.Context(), func(t *tx) error {
		fill(t)
		t.events = nil
		return nil
	}))
	return board
}

// withRuns returns a function that times one claim of a task with a history.
func withRuns(b *testing.B, runs int) func() time.Duration {
	b.Helper()
	board := benchBoard(b, func(t *tx) {
		addTask(t, job)
		t.exec(`WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ?)
			INSERT INTO runs SELECT i, 1, 'ready', 'caller', x'', x'', '{}', 0, '', 2, '', 0, 0, 0,
			1, 1, 1, 0, 1, 'crashed', '', 1, 0, '', '', 0, 0 FROM n`, runs)
		t.exec("INSERT INTO events (task, run, at, kind, detail) SELECT 1, id, 1, 'claimed', '' FROM runs")
	})
	return func() time.Duration { return timeClaim(b, board) }
}

// timeClaim returns the time that a claim takes, and then ends its run.
func timeClaim(b *testing.B, board *Board) time.Duration {
	began := time.Now()
	run, err := board.Claim(b.Context(), job, ReadyDoor)
	took := time.Since(began)
	require.NoError(b, err)
	require.NoError(b, board.Finish(b.Context(), run.ID, Crashed, ""))
	return took
}

// bareWrite returns a function that times a transaction of one prepared
// insert, as durable as the board's.
func bareWrite(b *testing.B) func() time.Duration {
	b.Helper()
	path := filepath.Join(b.TempDir(), "bare.db")
	rawSQL(b, path, "PRAGMA journal_mode = WAL; CREATE TABLE t (x)")
	db, err := sql.Open("sqlite", path+"?_pragma=synchronous(FULL)&_txlock=immediate")
	require.NoError(b, err)
	b.Cleanup(func() { _ = db.Close() })
	insert, err := db.Prepare("INSERT INTO t VALUES (1)")
	require.NoError(b, err)
	return func() time.Duration {
		began := time.Now()
		tx, err := db.Begin()
		require.NoError(b, err)
		require.NoError(b, errorOf(tx.Stmt(insert).Exec()))
		require.NoError(b, tx.Commit())
		return time.Since(began)
	}
}

// BenchmarkClaim alternates between the three operations, so that they meet
// the same disk and the same load.
func BenchmarkClaim(b *testing.B) {
	bare, young, old := bareWrite(b), withRuns(b, 1), withRuns(b, 100_000)
	// A log that is still growing costs more to flush than one that is reused.
	for range 1100 {
		bare()
		young()
	}
	var bareTime, youngTime, oldTime time.Duration
	for b.Loop() {
		bareTime += bare()
		youngTime += young()
		oldTime += old()
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(bareTime.Microseconds())/float64(b.N), "µs/bare")
	b.ReportMetric(float64(youngTime.Microseconds())/float64(b.N), "µs/claim")
	b.ReportMetric(float64(youngTime)/float64(bareTime), "claim/bare")
	b.ReportMetric(float64(oldTime)/float64(youngTime), "old/young")
}

// BenchmarkDispatch times a pass that claims every task and records its
// worker, then a pass that finds them all running.
func BenchmarkDispatch(b *testing.B) {
	for _, tasks := range []int{1000, 10_000} {
		b.Run(fmt.Sprint(tasks), func(b *testing.B) {
			owner := fixtures.Owner(b)
			var starting, watching time.Duration
			var peak int64
			for b.Loop() {
				board := benchBoard(b, func(t *tx) {
					for i := range tasks {
						addTask(t, fmt.Sprint("task ", i))
					}
				})
				pass := func(starts int) time.Duration {
					began := time.Now()
					pass, err := board.Dispatch(b.Context(), DispatchOptions{Spawn: func(_ context.Context, run Run) (int, error) {
						if run.ID%100 != 0 {
							return owner.PID, nil
						}
						self, err := proc.ReadStat(os.Getpid())
						peak = max(peak, self.Resident)
						return owner.PID, err
					}})
					require.NoError(b, err)
					require.Len(b, pass.Started, starts)
					return time.Since(began)
				}
				starting += pass(tasks)
				watching += pass(0)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(starting.Microseconds())/float64(b.N*tasks), "µs/start")
			b.ReportMetric(float64(watching.Microseconds())/float64(b.N*tasks), "µs/running")
			b.ReportMetric(float64(peak)/1e6, "MB-resident")
		})
	}
}
