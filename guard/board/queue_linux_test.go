package board

import (
	"context"
	"database/sql"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/fixtures"
	"github.com/redhanded-go/redhanded/guard"
)

// queueTests run on both databases. Each gets an empty board.
var queueTests = map[string]func(*fixture){
	"retries wait": testRetriesWait,
	"priority":     testPriority,
	"list":         testList,
	"prune":        testPrune,
	"any bytes":    testAnyBytes,
}

func TestQueue(t *testing.T) {
	for name, test := range queueTests {
		t.Run(name, func(t *testing.T) { test(emptyFixture(t)) })
	}
}

func testRetriesWait(s *fixture) {
	s.ok(s.Add(s.ctx, Task{Name: job, Command: []string{"/no/such/command"}, MaxFailures: 4, RetryDelay: time.Minute}))
	tries := func() int { return len(s.dispatch(DispatchOptions{}).Failed) }
	for _, wait := range []time.Duration{time.Minute, 2 * time.Minute, 4 * time.Minute} {
		require.Equal(s, 1, tries())
		assert.Equal(s, wait, s.task().NotBefore.Sub(s.task().Since))
		s.elapse(wait / 2)
		require.Zero(s, tries())
		s.elapse(wait / 2)
	}
	require.Equal(s, 1, tries())
	assert.Equal(s, Blocked, s.task().Status)

	s.ok(s.Unblock(s.ctx, job))
	s.ok(s.Set(s.ctx, job, Change{RetryDelay: new(time.Duration)}))
	require.Equal(s, 1, tries())
	assert.Equal(s, 2*time.Second, s.task().NotBefore.Sub(s.task().Since))
	s.claim() // A claim by name does not wait.
	assert.Equal(s, time.Hour, retryDelay(time.Second, 1000))
	assert.Equal(s, 24*time.Hour, retryDelay(24*time.Hour, 1000))
}

func testPriority(s *fixture) {
	for i, priority := range []int{0, -1, 5, 0, 5, 0} {
		s.ok(s.Add(s.ctx, Task{Name: fmt.Sprint(i), Priority: priority}))
	}
	s.ok(s.Set(s.ctx, "5", Change{Priority: new(9)}))
	pid := s.owner().PID
	var order string
	s.dispatch(DispatchOptions{Spawn: func(_ context.Context, run Run) (int, error) {
		order += run.Task
		return pid, nil
	}})
	assert.Equal(s, "524031", order)
}

func testList(s *fixture) {
	for _, name := range []string{"é%1", "b", "é%2", "éx", job} {
		s.ok(s.Add(s.ctx, Task{Name: name}))
	}
	s.ok(s.Block(s.ctx, "b", ""))
	s.claim()
	for want, filter := range map[string]Filter{
		"é%1 b é%2 éx job* ": {},
		"é%1 é%2 ":           {Prefix: "é%"},
		"b job* ":            {Statuses: []Status{Running, Blocked}},
		"é%2 éx ":            {After: "b", Limit: 2},
		"":                   {Statuses: []Status{Done}},
	} {
		list, err := s.List(s.ctx, filter)
		s.ok(err)
		var got string
		for _, task := range list {
			got += task.Name + "*"[:len(task.Holders)] + " "
		}
		assert.Equal(s, want, got)
	}
	require.ErrorIs(s, errorOf(s.List(s.ctx, Filter{After: "nobody"})), ErrNotFound)
	require.ErrorIs(s, errorOf(s.List(s.ctx, Filter{Statuses: []Status{"idle"}})), ErrInvalid)
	require.ErrorIs(s, errorOf(s.List(s.ctx, Filter{Limit: -1})), ErrInvalid)
}

func testPrune(s *fixture) {
	prune := func(opts PruneOptions) Pruned {
		pruned, err := s.Prune(s.ctx, opts)
		s.ok(err)
		return pruned
	}
	s.ok(s.Add(s.ctx, Task{Name: job}))
	owner := s.owner()
	held := s.running(owner)
	s.ok(s.Finish(s.ctx, held.ID, Succeeded, ""))
	s.ok(s.Add(s.ctx, Task{Name: "other"}))
	newest, err := s.Claim(s.ctx, "other", ReadyDoor)
	s.ok(err)
	s.record(newest, fixtures.DeadPID(s.T))
	s.ok(s.Finish(s.ctx, newest.ID, Succeeded, ""))

	s.elapse(time.Hour)
	assert.Zero(s, prune(PruneOptions{OlderThan: 2 * time.Hour, DoneTasks: true}))
	assert.Equal(s, Pruned{Runs: 1, Events: 5}, prune(PruneOptions{OlderThan: time.Minute}))
	assert.Equal(s, Pruned{Tasks: 1}, prune(PruneOptions{OlderThan: time.Minute, DoneTasks: true}))
	s.ok(s.Add(s.ctx, Task{Name: job}))
	s.held(owner.PID)
	assert.Len(s, s.run(held.ID).Spawns, 1)

	owner.Kill()
	s.elapse(time.Second)
	assert.Equal(s, 1, prune(PruneOptions{}).Runs)
	s.ok(s.read(s.ctx, func(t *tx) error {
		assert.False(s, t.exists(nextSpawnID, 0))
		return nil
	}))
	assert.Greater(s, s.claim().ID, newest.ID)
	require.ErrorIs(s, errorOf(s.Prune(s.ctx, PruneOptions{OlderThan: -1})), ErrInvalid)
}

func testAnyBytes(s *fixture) {
	want := Task{Name: `'); DROP TABLE tasks; -- ? $1 {lock}`, Command: []string{"\xff", ""}, Dir: "/\xfe", Params: map[string]string{"k": "é\n"}}
	s.ok(s.Add(s.ctx, want))
	run, err := s.Claim(s.ctx, want.Name, ReadyDoor)
	s.ok(err)
	s.ok(s.Finish(s.ctx, run.ID, Failed, "\xff\x00"))
	runs, err := s.Runs(s.ctx, want.Name)
	s.ok(err)
	require.Len(s, runs, 1)
	assert.Equal(s, want, Task{Name: runs[0].Task, Command: runs[0].Command, Dir: runs[0].Dir, Params: runs[0].Params})
}

func TestPruneRemovesOnlyUnusedRunFiles(t *testing.T) {
	s := newFixture(t, ReadyDoor)
	s.sql("UPDATE tasks SET command = x'7800'")
	needed := s.runFile(s.orphan("sleep", "60").token)
	const token = "ABCDEFGHIJKLMNOPQRSTUVWXY"
	unused, young, foreign := s.runFile(token+"A"), s.runFile(token+"B"), s.runFile("notes")
	for _, file := range []string{string(unused), string(young), string(foreign)} {
		s.ok(os.WriteFile(file, nil, 0o600))
	}
	for _, file := range []string{string(needed), string(unused), string(foreign)} {
		s.ok(os.Chtimes(file, time.Time{}, time.Now().Add(-2*time.Hour)))
	}
	s.ok(errorOf(s.Prune(s.ctx, PruneOptions{})))
	assert.Equal(t, []bool{true, false, true, true},
		[]bool{needed.Read().Exists, unused.Read().Exists, young.Read().Exists, foreign.Read().Exists})
	require.ErrorContains(t, s.file().script("DELETE FROM events"), "append-only")
}

func TestMustExistCreatesNothing(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "empty"), nil, 0o644))
	for _, name := range []string{"typo/board.db", "empty"} {
		require.ErrorIs(t, errorOf(Open(t.Context(), filepath.Join(dir, name), Options{MustExist: true})), fs.ErrNotExist)
	}
	assert.Equal(t, map[string]os.FileMode{"empty": 0o644}, modes(t, dir))
}

// The statements are those of the first release, on a connection that stays
// open while the board gets its new columns.
func TestBoardOfTheFirstReleaseOpensWithALiveWorker(t *testing.T) {
	path := filepath.Join(t.TempDir(), "board.db")
	old, err := sql.Open("sqlite", path)
	require.NoError(t, err)
	defer old.Close()
	old.SetMaxOpenConns(1)
	owner := fixtures.Owner(t)
	spawn, err := guard.NewSpawn(owner.PID)
	require.NoError(t, err)
	now := time.Now()
	for _, st := range []statement{
		{"PRAGMA journal_mode = WAL; PRAGMA application_id = 0x47524431; PRAGMA user_version = 1;" + sqliteSchema, nil},
		{`INSERT INTO tasks VALUES (1, 'job', 'running', 'ready', x'6100', x'2f', '{"k":"v"}', 0, 7, 2, 1, '')`, nil},
		{`INSERT INTO runs VALUES (7, 1, 'ready', 'dispatcher', x'6100', x'2f', '{}', 0, 'T', ?, ?, ?, ?, ?, ?, ?, ?, 0, 0, '', '', 0)`,
			[]any{spawn.PID, spawn.Boot, spawn.Namespace, spawn.StartTicks, spawn.Inode, stamp(now), stamp(now), stamp(now.Add(ttl))}},
		{`INSERT INTO spawns VALUES (1, 7, ?, ?, ?, ?, ?, 1, 'T', 1, '')`, []any{spawn.PID, spawn.Boot, spawn.Namespace, spawn.StartTicks, spawn.Inode}},
		{`INSERT INTO events VALUES (1, 1, 7, 1, 'claimed', 'by the first release')`, nil},
	} {
		require.NoError(t, errorOf(old.Exec(st.query, st.args...)))
	}
	logEvent, err := old.Prepare("INSERT INTO events (task, run, at, kind, detail) VALUES (1, 7, 2, 'extended', 'still works')")
	require.NoError(t, err)

	s := openFixture(t, path, Options{})
	assert.Equal(t, Task{Name: job, Command: []string{"a"}, Dir: "/", Params: map[string]string{"k": "v"}, Door: ReadyDoor,
		Status: Running, Since: time.Unix(0, 1), Run: 7, Failures: 2, id: 1}, s.task())
	s.held(owner.PID)
	s.ok(errorOf(logEvent.Exec()))
	assert.Equal(t, []string{"still works"}, s.logged(EventExtended))
	owner.Kill()
	assert.EqualValues(t, 8, s.claim().ID)
}
