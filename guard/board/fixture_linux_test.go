package board

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/fixtures"
	"github.com/redhanded-go/redhanded/guard"
)

const (
	job     = "job"
	ttl     = 15 * time.Minute
	silence = time.Hour
	// defaultTimeout limits a wait for something that must happen.
	defaultTimeout = 20 * time.Second
)

// A fixture is an open board with a clock that moves only when elapse is called.
// Most of its methods concern the task named job.
type fixture struct {
	*testing.T
	*Board
	ctx   context.Context
	door  Door
	start time.Time
	moved atomic.Int64
}

func newFixture(t *testing.T, door Door) *fixture {
	t.Helper()
	s := emptyFixture(t)
	s.door = door
	s.ok(s.Add(s.ctx, Task{Name: job, Door: door}))
	return s
}

// blankBoard returns the bytes of an empty board, which saves each fixture the
// flushes of creating a board.
var blankBoard = sync.OnceValues(func() ([]byte, error) {
	dir, err := os.MkdirTemp("", "board")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	b, err := Open(context.Background(), filepath.Join(dir, "board.db"), Options{})
	if err != nil {
		return nil, err
	}
	closeErr := b.Close()
	blank, err := os.ReadFile(b.location)
	return blank, errors.Join(closeErr, err)
})

func emptyFixture(t *testing.T) *fixture {
	t.Helper()
	path := filepath.Join(t.TempDir(), "board.db")
	blank, err := blankBoard()
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(path, blank, 0o600))
	s := openFixture(t, path, Options{})
	s.sql("PRAGMA synchronous = OFF") // No test cuts the power.
	return s
}

// openFixture opens the board at a path or URL.
func openFixture(t *testing.T, location string, opts Options) *fixture {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), defaultTimeout)
	t.Cleanup(cancel)
	s := &fixture{T: t, ctx: ctx, door: ReadyDoor, start: time.Now().Round(0)}
	opts.Now = s.now
	opts.Grace = 20 * time.Millisecond
	var err error
	s.Board, err = Open(ctx, location, opts)
	s.ok(err)
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func (s *fixture) file() *sqliteDB { return s.db.(*sqliteDB) }

// elapse moves the board's clock forward.
func (s *fixture) elapse(d time.Duration) {
	s.moved.Add(int64(d))
	if s.machine != nil {
		s.machine.clockOffset.Add(int64(d))
	}
}

func atBothDoors(t *testing.T, run func(*fixture)) {
	t.Helper()
	for _, door := range []Door{ReadyDoor, ReviewDoor} {
		t.Run(string(door), func(t *testing.T) { run(newFixture(t, door)) })
	}
}

func (s *fixture) now() time.Time { return s.start.Add(time.Duration(s.moved.Load())) }

func (s *fixture) ok(err error) {
	s.Helper()
	require.NoError(s, err)
}

func (s *fixture) claim() Run {
	s.Helper()
	run, err := s.Claim(s.ctx, job, s.door)
	s.ok(err)
	return run
}

// startAs makes a pass of a dispatcher. If the pass starts the task, it calls
// worker for the process.
func (s *fixture) startAs(worker func() *fixtures.Process) (pass Pass, p *fixtures.Process) {
	s.Helper()
	pass, err := s.Dispatch(s.ctx, DispatchOptions{Spawn: func(context.Context, Run) (int, error) {
		p = worker()
		return p.PID, nil
	}})
	s.ok(err)
	return pass, p
}

func (s *fixture) owner() *fixtures.Process { return fixtures.Owner(s.T) }

// running dispatches the task to the process.
func (s *fixture) running(p *fixtures.Process) Run {
	s.Helper()
	pass, _ := s.startAs(func() *fixtures.Process { return p })
	require.Len(s, pass.Started, 1)
	return pass.Started[0]
}

func (s *fixture) record(run Run, pid int) {
	s.Helper()
	spawn, err := guard.NewSpawn(pid)
	s.ok(err)
	s.ok(s.RecordSpawn(s.ctx, run.ID, spawn))
}

// leak makes the task claimable, and leaves its run open.
func (s *fixture) leak() {
	s.Helper()
	s.ok(s.Block(s.ctx, job, ""))
	s.ok(s.Unblock(s.ctx, job))
}

// held checks that the process with the PID makes both a dispatcher and Claim
// refuse the task.
func (s *fixture) held(pid int) {
	s.Helper()
	_, second := s.startAs(s.owner)
	require.Nil(s, second, "a second worker was started")
	_, err := s.Claim(s.ctx, job, s.door)
	refusal, ok := errors.AsType[*HeldError](err)
	require.True(s, ok, "want a refusal, got %v", err)
	require.Len(s, refusal.Holders, 1)
	assert.Equal(s, pid, refusal.Holders[0].Spawn.PID)
}

// free checks that a dispatcher starts a worker, through the fixture's door.
func (s *fixture) free() {
	s.Helper()
	assert.Equal(s, s.door, s.running(s.owner()).Door)
}

func (s *fixture) task() Task {
	s.Helper()
	task, err := s.Task(s.ctx, job)
	s.ok(err)
	return task
}

func (s *fixture) run(id int64) Run {
	s.Helper()
	runs, err := s.Runs(s.ctx, job)
	s.ok(err)
	for _, run := range runs {
		if run.ID == id {
			return run
		}
	}
	s.Fatalf("no run %d", id)
	return Run{}
}

// logged returns the details of the task's events of a kind.
func (s *fixture) logged(kind EventKind) (details []string) {
	s.Helper()
	events, err := s.Events(s.ctx, job)
	s.ok(err)
	for _, e := range events {
		if e.Kind == kind {
			details = append(details, e.Detail)
		}
	}
	return details
}

func (s *fixture) alerts() []Alert {
	s.Helper()
	alerts, err := s.Alerts(s.ctx)
	s.ok(err)
	return alerts
}

func (s *fixture) limit(d time.Duration) { s.ok(s.Set(s.ctx, job, Change{MaxRuntime: &d})) }

func (s *fixture) sql(statement string) {
	s.Helper()
	if p, ok := s.db.(*postgresDB); ok {
		s.ok(errorOf(p.DB.ExecContext(s.ctx, statement)))
	} else {
		s.ok(s.file().script(statement))
	}
}

// blind makes a process's start time and inode unreadable, as hidepid does on a
// kernel without pidfs.
func (s *fixture) blind(pid int) {
	s.look = func(spawn guard.Spawn) guard.Sighting {
		seen := guard.Look(spawn)
		if spawn.PID == pid {
			seen.StartTicks, seen.Inode, seen.Started = 0, 0, time.Time{}
		}
		return seen
	}
}

// claimAs makes a process the claimer of the runs that f opens.
func (s *fixture) claimAs(p *fixtures.Process, f func()) {
	spawn, err := guard.NewSpawn(p.PID)
	s.ok(err)
	s.self = spawn.Identity
	f()
	s.self = guard.Self()
}

func (s *fixture) eventually(what string, happened func() bool) {
	s.Helper()
	for !happened() {
		require.NoError(s, s.ctx.Err(), "waiting until %s", what)
		time.Sleep(2 * time.Millisecond)
	}
}
