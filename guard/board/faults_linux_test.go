package board

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/guard"
)

// failingDB makes one commit fail.
type failingDB struct {
	database
	left *atomic.Int32 // commits until the failure
}

type failingSession struct {
	session
	left *atomic.Int32
}

func (f failingDB) begin(ctx context.Context, write bool) (session, error) {
	s, err := f.database.begin(ctx, write)
	return failingSession{s, f.left}, err
}

func (f failingSession) commit(wake bool) error {
	if f.left.Add(-1) == 0 {
		return errors.New("the commit failed")
	}
	return f.session.commit(wake)
}

// failCommit makes the nth commit from now fail. The returned function reports
// whether there were that many.
func (s *fixture) failCommit(n int32) (came func() bool) {
	left := new(atomic.Int32)
	left.Store(n)
	s.db = failingDB{s.db, left}
	return func() bool { return left.Load() <= 0 }
}

func TestEveryFailedTransactionIsReported(t *testing.T) {
	dispatch := func(s *fixture, spawn SpawnFunc) error {
		pass, err := s.Dispatch(s.ctx, DispatchOptions{Spawn: spawn})
		if spawn == nil && len(pass.Failed) > 0 { // Its start barrier stayed closed.
			err = pass.Failed[0]
		}
		return errors.Join(err, pass.Wait())
	}
	for name, operation := range map[string]func(*fixture) error{
		"dispatch": func(s *fixture) error { return dispatch(s, nil) },
		"spawn": func(s *fixture) error {
			return dispatch(s, func(context.Context, Run) (int, error) { return s.owner().PID, nil })
		},
		"failed spawn": func(s *fixture) error {
			return dispatch(s, func(context.Context, Run) (int, error) { return 0, os.ErrClosed })
		},
		"exec":    func(s *fixture) error { return errorOf(s.exec("true", ExecOptions{})) },
		"reclaim": func(s *fixture) error { return s.Reclaim(s.ctx, job) },
		"release": func(s *fixture) error { return s.ForceRelease(s.ctx, job, "why") },
		"set":     func(s *fixture) error { return s.Set(s.ctx, job, Change{}) },
		"add":     func(s *fixture) error { return s.Add(s.ctx, Task{Name: "other"}) },
		"alerts":  func(s *fixture) error { return errorOf(s.Alerts(s.ctx)) },
	} {
		t.Run(name, func(t *testing.T) {
			for n := int32(1); ; n++ {
				s := emptyFixture(t)
				s.ok(s.Add(s.ctx, Task{Name: job, Command: []string{"true"}}))
				s.running(s.owner())
				s.elapse(silence)
				came := s.failCommit(n)
				err := operation(s)
				if !came() {
					require.NoError(t, err)
					require.Greater(t, n, int32(1))
					return
				}
				require.ErrorContains(t, err, "the commit failed", "transaction %d", n)
				assert.Equal(t, job, s.task().Name, "the board can still be used")
			}
		})
	}
}

func TestServeEndsWithTheBoardsErrors(t *testing.T) {
	s := emptyFixture(t)
	s.ok(s.Add(s.ctx, Task{Name: job, Command: []string{"true"}}))
	s.sql("CREATE TRIGGER no_claim BEFORE INSERT ON runs BEGIN SELECT RAISE(ABORT, 'no claim'); END")
	require.ErrorContains(t, s.Serve(s.ctx, DispatchOptions{}), "no claim")

	s.sql("DROP TRIGGER no_claim; CREATE TRIGGER no_end BEFORE UPDATE OF ended ON runs BEGIN SELECT RAISE(ABORT, 'no result'); END")
	ctx, cancel := context.WithCancel(s.ctx)
	done := make(chan error, 1)
	go func() { done <- s.Serve(ctx, DispatchOptions{}) }()
	s.eventually("it has started", func() bool { return len(s.logged(EventSpawned)) > 0 })
	cancel()
	require.ErrorContains(t, <-done, "no result")
}

func TestFailedHeartbeatIsAWarning(t *testing.T) {
	s := newFixture(t, ReadyDoor)
	s.sql("CREATE TRIGGER no_beat BEFORE UPDATE OF heartbeat ON runs BEGIN SELECT RAISE(ABORT, 'no beat'); END")
	log, logged := s.tempFile()
	s.opts.Silence = 1
	s.opts.Logger = slog.New(slog.NewTextHandler(log, nil))
	result, err := s.exec("until grep -q 'no beat' "+log.Name()+"; do sleep 0.01; done", ExecOptions{})
	s.ok(err)
	assert.Equal(t, Succeeded, result.Outcome)
	assert.Equal(t, 1, strings.Count(logged(), `level=WARN msg="heartbeat failed" task=job run=1 detail=`))
}

func TestSQLiteErrorsGetAHint(t *testing.T) {
	s := newFixture(t, ReadyDoor)
	for statement, hint := range map[string]string{
		"ATTACH '/no/such/dir/file' AS other": "is the disk read-only?",
		"SELECT nonsense":                     "nonsense (1)",
	} {
		err := s.db.describe(errorOf(s.file().conn.ExecContext(s.ctx, statement)))
		assert.True(t, strings.HasSuffix(err.Error(), hint), err)
	}
}

func TestRelativePathOutlivesAChangeOfDirectory(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	b, err := Open(t.Context(), "board.db", Options{})
	require.NoError(t, err)
	defer b.Close()
	gone := t.TempDir()
	t.Chdir(gone)
	var out bytes.Buffer
	cmd := exec.Command("sh", "-c", "printf %s $GUARD_DB")
	cmd.Stdout = &out
	require.NoError(t, errorOf(b.Exec(t.Context(), job, cmd, ExecOptions{Foreground: true})))
	assert.Equal(t, filepath.Join(dir, "board.db"), out.String())

	require.NoError(t, os.Remove(gone))
	require.ErrorIs(t, errorOf(Open(t.Context(), "board.db", Options{})), os.ErrNotExist)
	require.ErrorIs(t, errorOf(b.Exec(t.Context(), job, exec.Command("true"), ExecOptions{})), os.ErrNotExist)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	require.ErrorIs(t, errorOf(Open(ctx, filepath.Join(dir, "board.db"), Options{})), context.Canceled)
}

func TestRowsDoNotShareScannedValues(t *testing.T) {
	s := emptyFixture(t)
	s.ok(s.Add(s.ctx, Task{Name: "full", Command: []string{"a"}, Dir: "/", Params: params{"k": "v"}}))
	s.ok(s.Add(s.ctx, Task{Name: job}))
	tasks, err := s.Tasks(s.ctx)
	s.ok(err)
	assert.Equal(t, s.task(), tasks[1])
	var stored string
	s.ok(s.file().conn.QueryRowContext(s.ctx, "SELECT params FROM tasks WHERE id = 2").Scan(&stored))
	assert.Equal(t, "{}", stored)
}

func TestEventsNameTheirRun(t *testing.T) {
	s := newFixture(t, ReadyDoor)
	s.claim()
	s.ok(s.Set(s.ctx, job, Change{}))
	require.Error(t, s.Reclaim(s.ctx, job))
	s.leak()
	s.ok(s.Complete(s.ctx, job))
	s.ok(s.ForceRelease(s.ctx, job, "why"))
	events, err := s.Events(s.ctx, job)
	s.ok(err)
	var log []string
	for _, e := range events {
		log = append(log, fmt.Sprint(e.Kind, " ", e.Run))
	}
	assert.Equal(t, "added 0, claimed 1, changed 0, reclaimed 1, blocked 0, unblocked 0, completed 0, released 0, ended 1", strings.Join(log, ", "))
}

func TestRebootFreesAClaimWithNoPID(t *testing.T) {
	for _, finished := range []bool{false, true} {
		s := newFixture(t, ReadyDoor)
		s.self = guard.Identity{PID: os.Getpid(), Boot: "yesterday"}
		s.dispatch(DispatchOptions{Spawn: func(ctx context.Context, run Run) (int, error) {
			if finished {
				s.ok(s.Finish(ctx, run.ID, Failed, ""))
			}
			return 0, nil
		}})
		s.free()
	}
}
