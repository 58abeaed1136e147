package board

import (
	"context"
	"database/sql"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func rawSQL(t testing.TB, path, script string) {
	t.Helper()
	db, err := sql.Open("sqlite", path)
	require.NoError(t, err)
	_, err = db.Exec(script)
	require.NoError(t, err)
	require.NoError(t, db.Close())
}

func TestOtherFilesAreRefusedUntouched(t *testing.T) {
	for name, c := range map[string]struct {
		text, script string
		want         error
	}{
		"text":              {text: strings.Repeat("my notes\n", 100), want: ErrNotBoard},
		"one byte":          {text: "\n", want: ErrNotBoard},
		"two bytes":         {text: "a\n", want: ErrNotBoard},
		"foreign tables":    {script: "CREATE TABLE tasks (x)", want: ErrNotBoard},
		"foreign WAL":       {script: "PRAGMA journal_mode = WAL; CREATE TABLE t (x)", want: ErrNotBoard},
		"foreign id":        {script: "PRAGMA application_id = 7", want: ErrNotBoard},
		"foreign version 1": {script: "PRAGMA user_version = 1", want: ErrNotBoard},
		"foreign version 2": {script: "PRAGMA user_version = 2", want: ErrNotBoard},
		"no version":        {script: "PRAGMA application_id = 0x47524431", want: ErrNotBoard},
		"newer":             {script: "PRAGMA application_id = 0x47524431; PRAGMA user_version = 2", want: ErrNewerBoard},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			path := filepath.Join(dir, "file")
			require.NoError(t, os.WriteFile(path, []byte(c.text), 0o600))
			require.NoError(t, os.Chmod(path, 0o644))
			if c.script != "" {
				rawSQL(t, path, c.script)
			}
			before, err := os.ReadFile(path)
			require.NoError(t, err)

			_, err = Open(t.Context(), path, Options{})
			require.ErrorIs(t, err, c.want)
			require.ErrorContains(t, err, "board "+path+": ")
			after, err := os.ReadFile(path)
			require.NoError(t, err)
			assert.Equal(t, before, after)
			assert.Equal(t, map[string]os.FileMode{"file": 0o644}, modes(t, dir))
		})
	}
}

func modes(t *testing.T, dir string) map[string]os.FileMode {
	t.Helper()
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	modes := make(map[string]os.FileMode)
	for _, entry := range entries {
		info, err := entry.Info()
		require.NoError(t, err)
		modes[entry.Name()] = info.Mode().Perm()
	}
	return modes
}

func TestOpenRefusesBadPathsAndOptions(t *testing.T) {
	dir := t.TempDir()
	fifo := filepath.Join(dir, "fifo")
	require.NoError(t, syscall.Mkfifo(fifo, 0o600))
	require.NoError(t, os.Symlink("gone/board.db", filepath.Join(dir, "dangling")))
	for path, want := range map[string]error{
		dir: ErrNotBoard, fifo: ErrNotBoard, fifo + "/board.db": syscall.ENOTDIR,
		dir + "/dangling": syscall.ENOENT, dir + "/dangling/board.db": syscall.EEXIST,
	} {
		require.ErrorIs(t, errorOf(Open(t.Context(), path, Options{})), want, path)
	}
	for _, opts := range []Options{{TTL: -1}, {Silence: -1}, {Grace: -1}, {MaxFailures: -1}} {
		require.ErrorIs(t, errorOf(Open(t.Context(), filepath.Join(dir, "board.db"), opts)), ErrInvalid)
	}
}

func TestBoardIsPrivateAndDurable(t *testing.T) {
	const name = "a ?#%41 é.db"
	for _, premade := range []bool{false, true} {
		root := t.TempDir()
		dir := filepath.Join(root, "state")
		if premade {
			require.NoError(t, os.Mkdir(dir, 0o700))
			require.NoError(t, os.WriteFile(filepath.Join(dir, name), nil, 0o644))
		}
		b, err := Open(t.Context(), filepath.Join(dir, name), Options{})
		require.NoError(t, err)
		assert.Equal(t, map[string]os.FileMode{"state": 0o700}, modes(t, root))
		assert.Equal(t, map[string]os.FileMode{name: 0o600, name + "-wal": 0o600, name + "-shm": 0o600}, modes(t, dir))
		var synchronous int
		require.NoError(t, b.db.(*sqliteDB).conn.QueryRowContext(t.Context(), "PRAGMA synchronous").Scan(&synchronous))
		assert.Equal(t, 2, synchronous, "FULL")
		assert.Equal(t, 5*time.Second, b.opts.Grace)

		require.NoError(t, b.Add(t.Context(), Task{Name: job}))
		require.NoError(t, b.Close())
		assert.Len(t, modes(t, dir), 1)
		require.ErrorIs(t, errorOf(b.Tasks(t.Context())), sql.ErrConnDone)
	}
}

func TestManyCreateTheBoardAtOnce(t *testing.T) {
	path := filepath.Join(t.TempDir(), "board.db")
	var wg sync.WaitGroup
	for _, name := range strings.Split("abcdefgh", "") {
		wg.Go(func() {
			if b, err := Open(t.Context(), path, Options{}); assert.NoError(t, err) {
				assert.NoError(t, b.Add(t.Context(), Task{Name: name}))
				assert.NoError(t, b.Close())
			}
		})
	}
	wg.Wait()
	b, err := Open(t.Context(), path, Options{})
	require.NoError(t, err)
	defer b.Close()
	tasks, err := b.Tasks(t.Context())
	require.NoError(t, err)
	assert.Len(t, tasks, 8)
}

func TestLockedBoardIsWaitedFor(t *testing.T) {
	s := newFixture(t, ReadyDoor)
	other, err := Open(s.ctx, s.location, Options{})
	s.ok(err)
	defer other.Close()
	claimed := make(chan error)
	s.ok(s.write(s.ctx, func(*tx) error {
		other.db.(*sqliteDB).lockWait = 0
		assert.ErrorContains(t, other.Block(s.ctx, job, ""), "database is locked")
		other.db.(*sqliteDB).lockWait = time.Minute
		go func() { claimed <- errorOf(other.Claim(s.ctx, job, ReadyDoor)) }()
		for _, b := range []*Board{other, s.Board} {
			ctx, cancel := context.WithTimeout(s.ctx, 60*time.Millisecond)
			assert.ErrorIs(t, b.Block(ctx, job, ""), context.DeadlineExceeded)
			cancel()
		}
		return nil
	}))
	s.ok(<-claimed)
}

func TestFullBoardLosesNothing(t *testing.T) {
	s := emptyFixture(t)
	s.ok(s.Add(s.ctx, Task{Name: job, Command: []string{"true", strings.Repeat("x", 50_000)}}))
	before := s.task()
	s.sql("PRAGMA max_page_count = 1") // SQLite raises that to the present size
	pass, err := s.Dispatch(s.ctx, DispatchOptions{})
	require.ErrorContains(t, err, "database or disk is full")
	assert.Empty(t, pass.Started)
	run, err := s.Claim(s.ctx, job, ReadyDoor)
	require.Error(t, err)
	assert.Zero(t, run)
	assert.Equal(t, before, s.task())

	s.sql("PRAGMA max_page_count = 1000")
	s.dispatch(DispatchOptions{})
	assert.Equal(t, Done, s.task().Status)
}

// A history that cannot be read must not pass for an empty one.
func TestDamagedBoardAllowsNothing(t *testing.T) {
	for _, damage := range []string{"DROP TABLE spawns", "UPDATE runs SET params = '['", "UPDATE spawns SET inode = -1"} {
		s := newFixture(t, ReadyDoor)
		s.ok(s.Finish(s.ctx, s.running(s.owner()).ID, Failed, ""))
		s.sql(damage)
		require.ErrorContains(t, errorOf(s.Claim(s.ctx, job, ReadyDoor)), "board "+s.location, damage)
		assert.Equal(t, Ready, s.task().Status)
	}
}

func TestLogIsAppendOnly(t *testing.T) {
	s := newFixture(t, ReadyDoor)
	for _, statement := range []string{"DELETE FROM events", "UPDATE events SET detail = ''"} {
		require.ErrorContains(t, errorOf(s.file().conn.ExecContext(s.ctx, statement)), "append-only")
	}
}

func TestAdd(t *testing.T) {
	s := emptyFixture(t)
	half := strings.Repeat("x", 2<<20)
	for want, tasks := range map[string][]Task{
		"name must be":   {{}, {Name: "a\x00"}, {Name: "\xff"}, {Name: strings.Repeat("x", 1025)}},
		"no door":        {{Name: job, Door: "back"}},
		"negative":       {{Name: job, MaxRuntime: -1}},
		"hold NUL":       {{Name: job, Command: []string{"a", "\x00"}}, {Name: job, Dir: "\x00"}},
		"parameter name": {{Name: job, Params: params{"": "v"}}, {Name: job, Params: params{"a b": "v"}}},
		"must be UTF-8":  {{Name: job, Params: params{"k": "\xff"}}},
		"4 MiB":          {{Name: job, Command: []string{half}, Params: params{"k": half}}},
	} {
		for _, task := range tasks {
			err := s.Add(s.ctx, task)
			require.ErrorIs(t, err, ErrInvalid)
			require.ErrorContains(t, err, want)
		}
	}
	require.NoError(t, Task{Name: job, Door: ReadyDoor, Command: []string{half, half}}.validate())

	for _, name := range []string{`'); DROP TABLE tasks; --`, "a\nb", "\x1b[2J", `"`, "%", "007", "7", strings.Repeat("é", 512)} {
		s.ok(s.Add(s.ctx, Task{Name: name, Status: Done, Failures: 9, Run: 9}))
		task, err := s.Task(s.ctx, name)
		s.ok(err)
		assert.Equal(t, Task{Name: name, Door: ReadyDoor, Status: Ready, Since: s.now(), id: task.id}, task)
		require.ErrorIs(t, s.Add(s.ctx, Task{Name: name}), ErrStatus)
	}
}
