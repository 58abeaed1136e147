package board

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/fixtures"
	"github.com/redhanded-go/redhanded/guard"
	"github.com/redhanded-go/redhanded/guard/board/internal/keeper"
	"github.com/redhanded-go/redhanded/internal/jobcontrol"
)

func sh(script string) []string { return []string{"sh", "-c", script} }

func (s *fixture) dispatch(opts DispatchOptions) Pass {
	s.Helper()
	pass, err := s.Dispatch(s.ctx, opts)
	s.ok(err)
	s.ok(pass.Wait())
	return pass
}

func (s *fixture) exec(script string, opts ExecOptions) (Result, error) {
	return s.Exec(s.ctx, job, exec.Command("sh", "-c", script), opts)
}

// blockingInput returns a file to read from that blocks until cut is called.
func (s *fixture) blockingInput() (file *os.File, cut func()) {
	r, w, err := os.Pipe()
	s.ok(err)
	s.Cleanup(func() { r.Close(); w.Close() })
	return r, func() { w.Close() }
}

func (s *fixture) tempFile() (file *os.File, content func() string) {
	file, err := os.CreateTemp(s.TempDir(), "")
	s.ok(err)
	s.Cleanup(func() { file.Close() })
	return file, func() string {
		text, err := os.ReadFile(file.Name())
		s.ok(err)
		return string(text)
	}
}

func TestDispatchRunsCommands(t *testing.T) {
	fixtures.VerifyNoLeaks(t)
	t.Setenv("GUARD_PARAM_outer", "leaks")
	s := emptyFixture(t)
	dir, err := filepath.EvalSymlinks(t.TempDir())
	s.ok(err)
	s.ok(s.Add(s.ctx, Task{Name: "no command"}))
	s.ok(s.Add(s.ctx, Task{Name: job, Dir: dir, Door: ReviewDoor, Params: map[string]string{"k": "v"},
		Command: sh(`echo $$ $(pwd -P) $GUARD_DOOR $GUARD_PARAM_k $GUARD_PARAM_outer; echo oops >&2`)}))
	s.ok(s.Add(s.ctx, Task{Name: "fails", Command: sh("echo discarded && exit 3")}))
	stdout, out := s.tempFile()
	stderr, errOut := s.tempFile()

	pass := s.dispatch(DispatchOptions{Limit: 1, Stdout: stdout, Stderr: stderr})
	require.Len(t, pass.Started, 1)
	spawn := pass.Started[0].Spawns[0]
	assert.Equal(t, fmt.Sprintln(spawn.PID, dir, "review v"), out())
	assert.Equal(t, "oops\n", errOut())
	assert.True(t, spawn.Group)
	assert.True(t, s.run(1).Gated)
	assert.Equal(t, Done, s.task().Status)

	assert.Len(t, s.dispatch(DispatchOptions{}).Started, 1)
	tasks, err := s.Tasks(s.ctx)
	s.ok(err)
	require.Len(t, tasks, 3)
	assert.Equal(t, "failed: exit status 3", tasks[2].Note)
	assert.NoError(t, Pass{}.Wait())
}

func TestFailedSpawnsBlockTheTask(t *testing.T) {
	fixtures.VerifyNoLeaks(t)
	failing := func(context.Context, Run) (int, error) { return 0, os.ErrDeadlineExceeded }
	for name, c := range map[string]struct {
		task  Task
		spawn SpawnFunc
		want  error
	}{
		"not on PATH":    {Task{Command: []string{"no-such-command"}}, nil, exec.ErrNotFound},
		"no such file":   {Task{Command: []string{"/no/such/command"}}, nil, fs.ErrNotExist},
		"not a program":  {Task{Command: []string{"/dev/null"}}, nil, fs.ErrPermission},
		"no directory":   {Task{Command: []string{"true"}, Dir: "/dev/null"}, nil, syscall.ENOTDIR},
		"spawn function": {Task{}, failing, os.ErrDeadlineExceeded},
	} {
		t.Run(name, func(t *testing.T) {
			s := emptyFixture(t)
			c.task.Name = job
			s.ok(s.Add(s.ctx, c.task))
			for _, status := range []Status{Ready, Ready, Blocked} {
				pass := s.dispatch(DispatchOptions{Spawn: c.spawn})
				require.Len(t, pass.Failed, 1)
				require.ErrorIs(t, pass.Failed[0], c.want)
				require.ErrorContains(t, pass.Failed[0], `starting task "job": `)
				assert.Equal(t, status, s.task().Status)
				s.elapse(time.Minute)
			}
			assert.Equal(t, NotStarted, s.run(3).Outcome)
		})
	}
}

func TestBadPIDKeepsTheClaim(t *testing.T) {
	for _, pid := range []int{0, 1, -1} {
		s := newFixture(t, ReadyDoor)
		pass := s.dispatch(DispatchOptions{Spawn: func(context.Context, Run) (int, error) { return pid, nil }})
		require.Len(t, pass.Failed, 1)
		require.ErrorIs(t, pass.Failed[0], guard.ErrBadPID)
		require.ErrorIs(t, s.RecordSpawn(s.ctx, 1, guard.Spawn{Identity: guard.Identity{PID: pid}}), guard.ErrBadPID)
		assert.Empty(t, s.run(1).Spawns)
		s.held(0)
		s.ok(s.ForceRelease(s.ctx, job, "it started nothing"))
		s.free()
	}
}

func TestSpawnIsRecordedEvenIfTheDispatchIsCancelled(t *testing.T) {
	s := newFixture(t, ReadyDoor)
	owner := s.owner()
	ctx, cancel := context.WithCancel(s.ctx)
	defer cancel()
	pass, err := s.Dispatch(ctx, DispatchOptions{Spawn: func(context.Context, Run) (int, error) {
		cancel()
		return owner.PID, nil
	}})
	require.ErrorIs(t, err, context.Canceled)
	assert.Len(t, pass.Started, 1)
	s.held(owner.PID)
}

func TestWorkerDoesNothingUnlessRecorded(t *testing.T) {
	fixtures.VerifyNoLeaks(t)
	for name, c := range map[string]struct {
		meanwhile func(*fixture)
		want      string
	}{
		"control":           {func(*fixture) {}, ""},
		"the task is taken": {func(s *fixture) { s.ok(s.Block(s.ctx, job, "")) }, "the run is superseded"},
		"the record fails":  {func(s *fixture) { s.sql("PRAGMA query_only = 1") }, "is the disk read-only?\nboard"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newFixture(t, ReadyDoor)
			run, err := s.claimFor(s.ctx, Task{Name: job}, s.write)
			s.ok(err)
			c.meanwhile(s)
			mark := filepath.Join(t.TempDir(), "ran")
			s.location = "" // The keeper must not record what this process cannot.
			w, err := s.launch(s.ctx, &run, exec.Command("touch", mark), keeper.Options{}, new(jobcontrol.Job))
			if c.want != "" {
				require.ErrorContains(t, err, c.want)
				assert.NoFileExists(t, mark)
				return
			}
			s.ok(err)
			_, _, err = w.wait(s.ctx, keeper.Order{})
			s.ok(err)
			assert.FileExists(t, mark)
		})
	}
}

func TestExec(t *testing.T) {
	fixtures.VerifyNoLeaks(t)
	s := emptyFixture(t)
	for i := range int64(4) {
		result, err := s.exec("exit 7", ExecOptions{})
		s.ok(err)
		assert.Equal(t, Result{Run: i + 1, Outcome: Failed, ExitCode: 7}, result)
	}
	assert.Empty(t, s.dispatch(DispatchOptions{}).Started, "the command is not the task's")
	dir, err := os.Getwd()
	s.ok(err)
	assert.Equal(t, sh("exit 7"), s.run(1).Command)
	assert.Equal(t, dir, s.run(1).Dir)

	for range 2 {
		var out bytes.Buffer
		cmd := exec.Command("env")
		cmd.Env, cmd.Stdout = []string{"odd.name-1=kept"}, &out
		result, err := s.Exec(s.ctx, job, cmd, ExecOptions{})
		s.ok(err)
		assert.Equal(t, Succeeded, result.Outcome)
		assert.Equal(t, "odd.name-1=kept\n"+strings.Join(s.run(result.Run).Environ(), "\n")+"\n", out.String())
	}

	s.ok(s.Block(s.ctx, job, ""))
	require.ErrorIs(t, errorOf(s.exec("true", ExecOptions{Wait: time.Hour})), ErrStatus)
}

func TestExecRefusesBadInput(t *testing.T) {
	s := emptyFixture(t)
	require.ErrorIs(t, errorOf(s.exec("true", ExecOptions{Wait: -1})), ErrInvalid)
	require.ErrorIs(t, errorOf(s.exec("true", ExecOptions{MaxRuntime: -1})), ErrInvalid)
	err := errorOf(s.Exec(s.ctx, job, exec.Command("no-such-command"), ExecOptions{}))
	require.ErrorAs(t, err, new(*StartError))
	require.ErrorIs(t, errorOf(s.Task(s.ctx, job)), ErrNotFound)
	require.ErrorIs(t, errorOf(s.Exec(s.ctx, job, exec.Command("/dev/null"), ExecOptions{})), fs.ErrPermission)
	assert.Equal(t, Ready, s.task().Status)
}

func TestExecIsHeldByWhatItLeftInItsGroup(t *testing.T) {
	s := emptyFixture(t)
	cmd := exec.Command("sh", "-c", "exec 3<&0; cat <&3 &")
	var cut func()
	cmd.Stdin, cut = s.blockingInput()
	cmd.Stdout, _ = s.tempFile()
	_, err := s.Exec(s.ctx, job, cmd, ExecOptions{})
	s.ok(err)

	began := time.Now()
	require.ErrorContains(t, errorOf(s.exec("true", ExecOptions{Wait: 60 * time.Millisecond})), "but its descendant PID")
	assert.GreaterOrEqual(t, time.Since(began), 60*time.Millisecond)
	time.AfterFunc(20*time.Millisecond, cut)
	s.ok(errorOf(s.exec("true", ExecOptions{Wait: defaultTimeout})))
}

func TestExecStopsAnOverdueOrphan(t *testing.T) {
	s := newFixture(t, ReadyDoor)
	owner := s.owner()
	s.running(owner)
	require.ErrorAs(t, errorOf(s.exec("true", ExecOptions{})), new(*HeldError))
	s.elapse(silence)
	s.ok(errorOf(s.exec("true", ExecOptions{})))
	assert.False(t, owner.Alive())
}

func TestOwnWorkerIsStoppedAtItsMaximumRuntime(t *testing.T) {
	s := newFixture(t, ReadyDoor)
	s.opts.Grace, s.opts.Now = defaultTimeout, time.Now
	s.limit(time.Millisecond)
	result, err := s.exec("exec sleep 20", ExecOptions{})
	s.ok(err)
	assert.Equal(t, Result{Run: 1, Outcome: TimedOut, ExitCode: 128 + int(syscall.SIGTERM)}, result)
	assert.Equal(t, "past its maximum runtime of 1ms", s.run(1).Detail)

	result, err = s.exec("sleep 0.02", ExecOptions{MaxRuntime: time.Hour})
	s.ok(err)
	assert.Equal(t, Succeeded, result.Outcome)
	assert.Equal(t, time.Millisecond, s.task().MaxRuntime)
}

func TestOwnWorkerHasHeartbeatsAndEndsWithItsContext(t *testing.T) {
	s := newFixture(t, ReadyDoor)
	var log bytes.Buffer
	s.opts.TTL, s.opts.Logger = 30*time.Millisecond, slog.New(slog.NewTextHandler(&log, nil))
	ctx, cancel := context.WithCancel(s.ctx)
	defer cancel()
	results := make(chan Result)
	go func() {
		result, err := s.Exec(ctx, job, exec.Command("sleep", "20"), ExecOptions{})
		assert.NoError(t, err)
		results <- result
	}()
	s.eventually("it has started", func() bool { return len(s.logged(EventSpawned)) > 0 })
	for range 2 {
		s.elapse(time.Millisecond)
		s.eventually("a heartbeat arrives", func() bool { return s.run(1).Heartbeat.Equal(s.now()) })
		s.ok(s.Block(s.ctx, job, "")) // which stops neither worker nor heartbeats
	}
	cancel()
	assert.Equal(t, Reclaimed, (<-results).Outcome)
	assert.Contains(t, log.String(), `msg=ended task=job run=1 detail="reclaimed: its claimer was cancelled"`)
	assert.NotContains(t, log.String(), "WARN")
}

func TestLostResultIsAnError(t *testing.T) {
	s := emptyFixture(t)
	s.ok(s.Add(s.ctx, Task{Name: job, Command: []string{"true"}}))
	s.sql("CREATE TRIGGER broken BEFORE UPDATE OF ended ON runs BEGIN SELECT RAISE(ABORT, 'no room'); END")
	pass, err := s.Dispatch(s.ctx, DispatchOptions{})
	s.ok(err)
	require.ErrorContains(t, pass.Wait(), "no room")
	require.ErrorContains(t, errorOf(s.Dispatch(s.ctx, DispatchOptions{})), "no room")
	require.ErrorContains(t, s.Serve(s.ctx, DispatchOptions{}), "no room")
	require.ErrorContains(t, errorOf(s.exec("true", ExecOptions{})), "no room")
}

func TestServe(t *testing.T) {
	fixtures.VerifyNoLeaks(t)
	for limit, want := range map[int]struct{ first, then string }{
		1: {"running ready ready ready", "done running ready ready"},
		2: {"running running ready ready", "done running running ready"},
		0: {"running running running running", "done running running running"},
	} {
		s := emptyFixture(t)
		dir := t.TempDir()
		for _, name := range []string{"a", "b", "c", "d"} {
			s.ok(s.Add(s.ctx, Task{Name: name, Dir: dir, Command: sh(`until [ -e $GUARD_TASK ] || [ ! -e $GUARD_DB ]; do sleep 0.01; done`)}))
		}
		reach := func(want string) {
			s.eventually(want, func() bool {
				tasks, err := s.Tasks(s.ctx)
				s.ok(err)
				return fmt.Sprint(tasks[0].Status, " ", tasks[1].Status, " ", tasks[2].Status, " ", tasks[3].Status) == want
			})
		}
		ctx, cancel := context.WithCancel(s.ctx)
		done := make(chan error, 1)
		go func() { done <- s.Serve(ctx, DispatchOptions{Limit: limit}) }()
		reach(want.first)
		s.ok(os.WriteFile(filepath.Join(dir, "a"), nil, 0o600))
		reach(want.then)
		time.Sleep(50 * time.Millisecond) // A start past the limit would happen now. Its absence has no event.

		cancel()
		for _, name := range []string{"b", "c", "d"} {
			s.ok(os.WriteFile(filepath.Join(dir, name), nil, 0o600))
		}
		s.ok(<-done)
		reach(strings.ReplaceAll(want.then, "running", "done"))
	}
}

func TestAFullServerStartsNothingAtItsNextPass(t *testing.T) {
	for running, want := range map[int64]int{0: 1, 1: 0} {
		s, w := emptyFixture(t), newWorkers()
		s.ok(s.Add(s.ctx, Task{Name: job, Command: []string{"true"}}))
		w.running.Store(running)
		s.ok(s.Board.dispatch(s.ctx, DispatchOptions{Limit: 1}, &Pass{workers: w}))
		s.ok((&Pass{workers: w}).Wait())
		assert.Len(t, s.logged(EventSpawned), want)
	}
}

func TestDispatchRefusesBadOptions(t *testing.T) {
	s := emptyFixture(t)
	require.ErrorIs(t, errorOf(s.Dispatch(s.ctx, DispatchOptions{Limit: -1})), ErrInvalid)
	require.ErrorIs(t, s.Serve(s.ctx, DispatchOptions{Limit: -1}), ErrInvalid)
	require.ErrorIs(t, s.Serve(s.ctx, DispatchOptions{Spawn: func(context.Context, Run) (int, error) { return 0, nil }}), ErrInvalid)
}
