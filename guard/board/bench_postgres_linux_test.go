package board

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/internal/pgtest"
)

func openMachine(b *testing.B, url, name string) (*Board, *sql.DB) {
	board, err := Open(b.Context(), url, Options{Machine: name, StateDir: b.TempDir()})
	require.NoError(b, err)
	b.Cleanup(func() { _ = board.Close() })
	return board, board.db.(*postgresDB).DB
}

// claimAfter returns a function that times one claim of a task with a history.
func claimAfter(b *testing.B, url string, runs int) func() time.Duration {
	board, db := openMachine(b, url, "a")
	require.NoError(b, board.Add(b.Context(), Task{Name: job}))
	require.NoError(b, errorOf(db.Exec(fmt.Sprintf(`
		INSERT INTO guard_runs SELECT nextval('guard_run_ids'), 1, 'ready', 'caller', '', '', '{}', 0, '', 2, '', 0, 0, 0,
			1, 1, 1, 0, 1, 'crashed', '', 1 FROM generate_series(1, %d);
		INSERT INTO guard_events (task, run, at, kind, detail) SELECT 1, id, 1, 'claimed', '' FROM guard_runs;
		ANALYZE guard_runs, guard_events`, runs))))
	return func() time.Duration { return timeClaim(b, board) }
}

// BenchmarkPostgresClaim alternates between a transaction of one insert, a claim
// after one run, and a claim after a million runs.
func BenchmarkPostgresClaim(b *testing.B) {
	server := pgtest.Start(b)
	young := claimAfter(b, server.NewURL(b), 1)
	old := claimAfter(b, server.NewURL(b), 1_000_000)
	_, db := openMachine(b, server.NewURL(b), "bare")
	require.NoError(b, errorOf(db.Exec("CREATE TABLE t (x bigint)")))
	require.NoError(b, errorOf(db.Exec("CHECKPOINT")))
	var bareTime, youngTime, oldTime time.Duration
	for b.Loop() {
		began := time.Now()
		tx, err := db.BeginTx(b.Context(), nil)
		require.NoError(b, err)
		require.NoError(b, errorOf(tx.ExecContext(b.Context(), "INSERT INTO t VALUES ($1)", 1)))
		require.NoError(b, tx.Commit())
		bareTime += time.Since(began)
		youngTime += young()
		oldTime += old()
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(bareTime.Microseconds())/float64(b.N), "µs/bare")
	b.ReportMetric(float64(youngTime)/float64(bareTime), "claim/bare")
	b.ReportMetric(float64(oldTime)/float64(bareTime), "old-claim/bare")
}

// BenchmarkPostgresDispatchers lets eight dispatchers of one machine claim from
// one queue. It counts the times that one of them waits for a row that
// another has locked,
// by making such a wait an error.
func BenchmarkPostgresDispatchers(b *testing.B) {
	const tasks = 2000
	server := pgtest.Start(b)
	var waits int
	for b.Loop() {
		url := server.NewURL(b)
		var boards []*Board
		for range 8 {
			board, _ := openMachine(b, url+"&lock_timeout=1", "a")
			board.db.(*postgresDB).retryFor = 0
			boards = append(boards, board)
		}
		require.NoError(b, boards[0].write(b.Context(), func(t *tx) error {
			for i := range tasks {
				addTask(t, fmt.Sprint("task ", i))
			}
			return nil
		}))
		var mu sync.Mutex
		var claims int
		var wg sync.WaitGroup
		for _, board := range boards {
			wg.Go(func() {
				for last := (Task{Priority: 1}); ; {
					_, err := board.claimNext(context.Background(), &last, byFunction, board.write)
					mu.Lock()
					if err == nil {
						claims++
					} else if e, ok := errors.AsType[*pgconn.PgError](err); ok {
						last.id--
						// Other waits are for a table or an index to grow.
						if strings.Contains(e.Where, "tuple") {
							waits++
						}
					}
					mu.Unlock()
					if err != nil && sqlState(err) != "55P03" {
						assert.ErrorIs(b, err, ErrNotFound)
						return
					}
				}
			})
		}
		wg.Wait()
		b.ReportMetric(float64(claims), "claims")
	}
	b.ReportMetric(float64(waits), "row-waits")
}
