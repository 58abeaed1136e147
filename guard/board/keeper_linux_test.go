package board

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/iotest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/fixtures"
	"github.com/redhanded-go/redhanded/guard"
	"github.com/redhanded-go/redhanded/guard/board/internal/keeper"
	"github.com/redhanded-go/redhanded/internal/jobcontrol"
	"github.com/redhanded-go/redhanded/internal/proc"
)

// escapes are the ways for a descendant to hide. Each is named after what can
// still find it once the keeper is gone. Descriptor 100 is the lock.
var escapes = map[string]string{
	"everything":      `%s`,
	"token and lock":  `set -m; %s`,
	"group":           `env -i %s 100<&-`,
	"lock":            `setsid env -i %s`,
	"token":           `setsid %s 100<&-`,
	"only the keeper": `setsid env -i %s 100<&-`,
}

// A tree is a job that leaves a descendant. The descendant ignores SIGTERM, and
// lives until it is killed.
type tree struct {
	*fixture
	dir  string
	args []string
}

// newTree returns a job that starts its descendant by one of the escapes, and
// then runs the script last.
func (s *fixture) newTree(escape, last string) *tree {
	t := &tree{fixture: s, dir: s.TempDir()}
	start := fmt.Sprintf(escapes[escape], `/bin/sh -c 'trap "" TERM; echo $$ >pid; exec /bin/sleep 60'`)
	t.args = []string{"bash", "-c", fmt.Sprintf("cd %s; mkfifo go; %s & until [ -s pid ]; do sleep 0.005; done; : >ready; %s", t.dir, start, last)}
	s.Cleanup(func() {
		if text, _ := os.ReadFile(filepath.Join(t.dir, "pid")); len(text) > 0 {
			t.descendant().Signal(syscall.SIGKILL)
		}
	})
	return t
}

func (t *tree) command() *exec.Cmd { return exec.Command(t.args[0], t.args[1:]...) }

// descendant waits for the descendant to start. If it has already exited, only
// the PID is set.
func (t *tree) descendant() proc.Stat {
	var text []byte
	t.eventually("the descendant has started", func() bool {
		text, _ = os.ReadFile(filepath.Join(t.dir, "pid"))
		return len(text) > 0
	})
	pid, err := strconv.Atoi(strings.TrimSpace(string(text)))
	t.ok(err)
	stat, _ := proc.ReadStat(pid)
	stat.PID = pid
	return stat
}

// proceed lets a job that is running "read <go" continue.
func (t *tree) proceed() {
	t.descendant()
	t.ok(os.WriteFile(filepath.Join(t.dir, "go"), []byte("\n"), 0))
}

func isAlive(pid int) bool {
	stat, err := proc.ReadStat(pid)
	return err == nil && !stat.Dead()
}

func (s *fixture) kill(pid int) {
	s.ok(syscall.Kill(pid, syscall.SIGKILL))
	s.eventually("the process is gone", func() bool { return !isAlive(pid) })
}

func (s *fixture) holders() []guard.Finding {
	holders, err := s.Holders(s.ctx, job)
	s.ok(err)
	return holders
}

func (s *fixture) becomesFree() {
	s.Helper()
	s.eventually("the task is free", func() bool { return len(s.holders()) == 0 })
}

// orphan starts the task as a dispatcher would, and then behaves as if that
// dispatcher had been killed.
func (s *fixture) orphan(args ...string) Run {
	s.Helper()
	claimer := s.owner()
	var run Run
	s.claimAs(claimer, func() {
		var err error
		run, err = s.claimNext(s.ctx, &Task{Priority: 1}, byDispatch, s.write)
		s.ok(err)
	})
	w, err := s.launch(s.ctx, &run, exec.Command(args[0], args[1:]...), keeper.Options{Service: true}, new(jobcontrol.Job))
	s.ok(err)
	s.ok(w.process.Close(nil, true))
	claimer.Kill()
	s.Cleanup(func() {
		if stat, err := proc.ReadStat(run.keeper.PID); err == nil && stat.StartTicks == run.keeper.StartTicks {
			for _, member := range append(proc.Descendants(stat.PID), stat) {
				member.Signal(syscall.SIGKILL)
			}
			for isAlive(stat.PID) {
				time.Sleep(time.Millisecond)
			}
		}
	})
	return run
}

// queuedFixture has one queued task with a command, and uses the real clock, as
// keepers do.
func queuedFixture(t *testing.T) *fixture {
	s := emptyFixture(t)
	s.opts.Now = time.Now
	s.ok(s.Add(s.ctx, Task{Name: job, Command: []string{"true"}}))
	return s
}

func TestEveryDescendantHoldsTheTask(t *testing.T) {
	for escape := range escapes {
		t.Run(escape, func(t *testing.T) {
			s := emptyFixture(t)
			tree := s.newTree(escape, "exit 3")
			cmd := tree.command()
			result, err := s.Exec(s.ctx, job, cmd, ExecOptions{})
			s.ok(err)
			assert.Equal(t, Result{Run: 1, Outcome: Failed, ExitCode: 3}, result)
			assert.Equal(t, 3, cmd.ProcessState.ExitCode())

			pid := tree.descendant().PID
			require.ErrorContains(t, errorOf(s.exec("true", ExecOptions{})), fmt.Sprint("its descendant PID ", pid))
			assert.Equal(t, pid, s.alerts()[0].Holder.Descendant)
			s.ok(s.Reclaim(s.ctx, job))
			assert.False(t, isAlive(pid))
			s.ok(errorOf(s.exec("true", ExecOptions{})))
		})
	}
}

func TestTreeOfAKilledKeeperHoldsTheTask(t *testing.T) {
	for escape := range escapes {
		t.Run(escape, func(t *testing.T) {
			s := queuedFixture(t)
			tree := s.newTree(escape, "read <go")
			run := s.orphan(tree.args...)
			pid := tree.descendant().PID
			s.eventually("the job has no other child", func() bool {
				_, err := os.Stat(filepath.Join(tree.dir, "ready"))
				return err == nil
			})
			if escape == "group" {
				// The worker's zombie would prove whose group it is, and init may be slow to reap it.
				s.kill(run.Spawns[0].PID)
				s.eventually("the keeper has reaped the worker", func() bool { return !proc.Inspect(run.Spawns[0].PID).Exists })
				s.kill(run.keeper.PID)
			} else {
				s.kill(run.keeper.PID)
				s.kill(run.Spawns[0].PID)
			}
			if escape == "only the keeper" { // This is the limit that the documentation names.
				s.becomesFree()
				return
			}
			s.held(run.Spawns[0].PID)
			if escape == "group" { // Without the token, the group's members are not signaled.
				require.ErrorAs(t, s.Reclaim(s.ctx, job), new(*HeldError))
				s.kill(pid)
			} else {
				assert.Equal(t, guard.Verified, s.holders()[0].State)
				s.ok(s.Reclaim(s.ctx, job))
			}
			assert.False(t, isAlive(pid))
			s.becomesFree()
		})
	}
}

func TestClaimerOutlivesItsKeeper(t *testing.T) {
	s := emptyFixture(t)
	tree := s.newTree("token", "read <go; exit 7")
	done := make(chan error)
	var result Result
	go func() {
		var err error
		result, err = s.Exec(s.ctx, job, tree.command(), ExecOptions{})
		done <- err
	}()
	tree.descendant()
	s.kill(s.run(1).keeper.PID)
	tree.proceed()
	if err := <-done; err != nil { // Before Linux 6.15, only a parent can learn an exit status.
		require.ErrorContains(t, err, "exit status is unknown")
		assert.Equal(t, Crashed, s.run(1).Outcome)
	} else {
		assert.Equal(t, Result{Run: 1, Outcome: Failed, ExitCode: 7}, result)
	}
	s.held(s.run(1).Spawns[0].PID)
}

func TestMaximumRuntimeCoversTheTree(t *testing.T) {
	for name, last := range map[string]string{"running": "read <go", "exited": "exit 1"} {
		t.Run(name, func(t *testing.T) {
			s := queuedFixture(t)
			s.limit(500 * time.Millisecond)
			tree := s.newTree("only the keeper", last)
			run := s.orphan(tree.args...)
			s.eventually("the keeper has settled the run", func() bool { return s.run(run.ID).settled })
			if text, _ := os.ReadFile(filepath.Join(tree.dir, "pid")); len(text) > 0 { // A slow job may not get that far.
				assert.False(t, isAlive(tree.descendant().PID))
			}
			assert.Contains(t, []Outcome{TimedOut, Failed}, s.run(run.ID).Outcome)
		})
	}
}

func TestDispatcherEnforcesTheLimitOfAKilledKeeper(t *testing.T) {
	s := queuedFixture(t)
	s.limit(time.Hour)
	tree := s.newTree("lock", "read <go")
	run := s.orphan(tree.args...)
	pid := tree.descendant().PID
	s.kill(run.keeper.PID)
	s.held(run.Spawns[0].PID)
	s.sql("UPDATE runs SET max_runtime = 1; UPDATE tasks SET retry_delay = 1")
	s.free()
	assert.False(t, isAlive(pid))
	assert.Equal(t, TimedOut, s.run(run.ID).Outcome)
}

func TestWallClockStopsNoWorker(t *testing.T) {
	for _, keeperKilled := range []bool{false, true} {
		s := newFixture(t, ReadyDoor)
		s.sql("UPDATE tasks SET command = x'7800'")
		s.limit(time.Hour)
		run := s.orphan("sleep", "60")
		worker, err := proc.ReadStat(run.Spawns[0].PID)
		s.ok(err)
		defer worker.Signal(syscall.SIGKILL)
		if keeperKilled {
			s.kill(run.keeper.PID)
		}
		s.elapse(2 * time.Hour)
		s.held(worker.PID)
	}
}

func TestDaemonIsLetGo(t *testing.T) {
	for name, c := range map[string]struct {
		escape, last string
		opts         ExecOptions
		letGo        bool
	}{
		"success":      {"lock", "true", ExecOptions{}, true},
		"failure":      {"lock", "false", ExecOptions{}, false},
		"same session": {"token and lock", "true", ExecOptions{}, false},
		"HoldDaemons":  {"lock", "true", ExecOptions{HoldDaemons: true}, false},
	} {
		t.Run(name, func(t *testing.T) {
			s := emptyFixture(t)
			tree := s.newTree(c.escape, c.last)
			s.ok(errorOf(s.Exec(s.ctx, job, tree.command(), c.opts)))
			pid := tree.descendant().PID
			assert.True(t, isAlive(pid))
			if !c.letGo {
				assert.Len(t, s.holders(), 1)
				assert.Empty(t, s.logged(EventLetGo))
				s.ok(s.Reclaim(s.ctx, job))
				return
			}
			assert.Empty(t, s.holders())
			require.Len(t, s.logged(EventLetGo), 1)
			assert.Contains(t, s.logged(EventLetGo)[0], fmt.Sprint("PID ", pid))
		})
	}
}

func TestKeeperRecordsTheResultOfAKilledClaimer(t *testing.T) {
	s := queuedFixture(t)
	tree := s.newTree("lock", "read <go")
	run := s.orphan(tree.args...)
	tree.proceed()
	s.eventually("the task is done", func() bool { return s.task().Status == Done })
	assert.Len(t, s.holders(), 1, "without a live claimer, a daemon is not let go")
	s.kill(tree.descendant().PID)
	s.eventually("the keeper has exited", func() bool { return !isAlive(run.keeper.PID) })
	assert.True(t, s.run(run.ID).settled)
	assert.False(t, s.runFile(run.token).Read().Exists)
}

func TestResultWaitsInTheRunFile(t *testing.T) {
	s := queuedFixture(t)
	s.location = "" // The keeper cannot reach the board.
	run := s.orphan("true")
	s.eventually("the keeper has exited", func() bool { return !isAlive(run.keeper.PID) })
	assert.Equal(t, Running, s.task().Status)
	assert.Empty(t, s.dispatch(DispatchOptions{}).Started)
	assert.Equal(t, Done, s.task().Status)
}

// fullDB refuses to write while full is true, as SQLite does on a full disk.
type fullDB struct {
	database
	full    *atomic.Bool
	refused *atomic.Int32
}

func (f fullDB) begin(ctx context.Context, write bool) (session, error) {
	if write && f.full.Load() {
		f.refused.Add(1)
		return nil, syscall.ENOSPC
	}
	return f.database.begin(ctx, write)
}

func (s *fixture) fillableDisk() fullDB {
	db := fullDB{s.db, new(atomic.Bool), new(atomic.Int32)}
	s.db = db
	return db
}

func TestServeOutlastsAFullDisk(t *testing.T) {
	s := queuedFixture(t)
	disk := s.fillableDisk()
	disk.full.Store(true)
	ctx, cancel := context.WithCancel(s.ctx)
	defer cancel()
	w := newWorkers()
	done := make(chan error, 1)
	go func() { done <- s.serve(ctx, DispatchOptions{}, w) }()
	s.eventually("a claim has failed", func() bool { return disk.refused.Load() > 0 })
	disk.full.Store(false)
	w.wake()
	s.eventually("the task is done", func() bool { return s.task().Status == Done || len(done) > 0 })
	cancel()
	s.ok(errors.Join(<-done, w.Wait()))
}

func TestResultOutlastsAFullDisk(t *testing.T) {
	s := emptyFixture(t)
	disk := s.fillableDisk()
	s.location = "" // The keeper cannot step in.
	cmd := exec.Command("cat")
	var finish func()
	cmd.Stdin, finish = s.blockingInput()
	done := make(chan error)
	go func() { done <- errorOf(s.Exec(s.ctx, job, cmd, ExecOptions{})) }()
	s.eventually("the worker is recorded", func() bool {
		runs, _ := s.Runs(s.ctx, job)
		return len(runs) > 0 && len(runs[0].Spawns) > 0
	})
	disk.full.Store(true)
	finish()
	s.eventually("recording has failed", func() bool { return disk.refused.Load() > 0 })
	disk.full.Store(false)
	s.ok(<-done)
	assert.Equal(t, Done, s.task().Status)
}

// A waiter that is stopped inside a write transaction would block the board.
func TestWaiterTakesNoWriteLock(t *testing.T) {
	s := newFixture(t, ReadyDoor)
	s.running(s.owner())
	disk := s.fillableDisk()
	s.look = func(spawn guard.Spawn) guard.Sighting {
		disk.full.Store(true) // The first claim has begun, and logs the refusal.
		return guard.Look(spawn)
	}
	require.Error(t, errorOf(s.exec("true", ExecOptions{Wait: 2 * waitPollEvery})))
	assert.Zero(t, disk.refused.Load())
}

func TestLimitCountsWorkersThatOutlivedTheirDispatcher(t *testing.T) {
	s := queuedFixture(t)
	s.orphan("sleep", "60")
	s.ok(s.Add(s.ctx, Task{Name: "next", Command: []string{"true"}}))
	assert.Empty(t, s.dispatch(DispatchOptions{Limit: 1}).Started)
	assert.Len(t, s.dispatch(DispatchOptions{Limit: 2}).Started, 1)
}

func TestOnlyTheTasksOwnFaultsCount(t *testing.T) {
	const waitForMark = `until [ "$(od -An -j3 -N1 -tu1 /dev/fd/100)" -eq 1 ]; do sleep 0.005; done; `
	for name, c := range map[string]struct {
		script   string
		outcome  Outcome
		failures int
	}{
		"service stopped":             {`kill -TERM $PPID; ` + waitForMark + `kill -TERM $$`, Reclaimed, 0},
		"service stopped then killed": {`kill -TERM $PPID; ` + waitForMark + `kill -KILL $PPID $$`, Reclaimed, 0},
		"worker terminated":           {`kill -TERM $$`, Failed, 1},
		"keeper killed":               {`kill -KILL $PPID $$`, Crashed, 1},
	} {
		t.Run(name, func(t *testing.T) {
			s := queuedFixture(t)
			fifo := filepath.Join(t.TempDir(), "go")
			s.ok(syscall.Mkfifo(fifo, 0o600))
			run := s.orphan(sh("read x <" + fifo + "; " + c.script)...)
			s.ok(os.WriteFile(fifo, []byte("\n"), 0))
			s.becomesFree()
			s.ok(errorOf(s.review(s.ctx, "")))
			assert.Equal(t, c.outcome, s.run(run.ID).Outcome)
			assert.Equal(t, c.failures, s.task().Failures)
		})
	}
}

func TestExecLeavesAQueuedCommandAlone(t *testing.T) {
	dir, err := os.Getwd()
	require.NoError(t, err)
	s := emptyFixture(t)
	s.ok(s.Add(s.ctx, Task{Name: job, Command: sh("exit 0"), Dir: dir}))
	for _, step := range []struct {
		script string
		want   Status
	}{
		{"true", Ready}, {"false", Ready},
		{"exit 0", Done}, // This is the queued command itself.
		{"false", Done}, {"true", Done},
	} {
		s.ok(errorOf(s.exec(step.script, ExecOptions{})))
		assert.Equal(t, step.want, s.task().Status, step.script)
		assert.Zero(t, s.task().Failures)
	}
	run, err := s.claimFor(s.ctx, Task{Name: job}, s.write)
	s.ok(err)
	s.ok(run.lock.Close())
	s.ok(s.Reclaim(s.ctx, job))
	assert.Equal(t, Done, s.task().Status)
}

func TestLockFreesATaskInAnotherNamespace(t *testing.T) {
	s := queuedFixture(t)
	run := s.orphan("sleep", "60")
	s.sql("UPDATE spawns SET namespace = 1")
	s.held(run.Spawns[0].PID)
	assert.Contains(t, s.holders()[0].Reason, "another PID namespace")
	s.kill(run.keeper.PID)
	s.held(run.Spawns[0].PID)
	s.kill(run.Spawns[0].PID)
	s.free()
}

func TestWorkerGetsOnlyItsOwnFilesAndTheLock(t *testing.T) {
	fixtures.VerifyNoLeaks(t)
	s := emptyFixture(t)
	extra, err := os.Open("board.go")
	s.ok(err)
	defer extra.Close()
	direct := exec.Command("ls", "/proc/self/fd")
	direct.ExtraFiles = []*os.File{extra}
	want, err := direct.Output()
	s.ok(err)

	var out bytes.Buffer
	cmd := exec.Command("sh", "-c", `echo $$ "$0" "$1"; cat; head -c 10 <&3 >&2; echo; exec ls /proc/self/fd`, "zero", "\xff 1")
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = strings.NewReader("input\n"), &out, &out, direct.ExtraFiles
	s.ok(errorOf(s.Exec(s.ctx, job, cmd, ExecOptions{})))
	head, fds, _ := strings.Cut(out.String(), "// Package\n")
	assert.Equal(t, fmt.Sprintf("%d zero \xff 1\ninput\n", cmd.Process.Pid), head)
	assert.ElementsMatch(t, append(strings.Fields(string(want)), "100"), strings.Fields(fds))
	assert.True(t, cmd.ProcessState.Success())
}

func TestExecKeepsTheBehaviorOfCmd(t *testing.T) {
	s := emptyFixture(t)
	ctx, cancel := context.WithCancel(s.ctx)
	defer cancel()
	cmd := exec.CommandContext(ctx, "sh", "-c", "echo started; exec sleep 60")
	cmd.Stdout = writerFunc(func(p []byte) (int, error) { cancel(); return len(p), nil })
	result, err := s.Exec(s.ctx, job, cmd, ExecOptions{})
	s.ok(err)
	assert.Equal(t, Result{Run: 1, Outcome: Failed, ExitCode: 128 + 9}, result)
	assert.Equal(t, "signal: killed", cmd.ProcessState.String())
	require.ErrorContains(t, errorOf(s.Exec(s.ctx, job, cmd, ExecOptions{})), "already started")

	cmd = exec.Command("echo")
	cmd.Stdout = writerFunc(func([]byte) (int, error) { return 0, io.ErrNoProgress })
	require.ErrorIs(t, errorOf(s.Exec(s.ctx, job, cmd, ExecOptions{})), io.ErrNoProgress)
	cmd = exec.Command("cat")
	cmd.Stdin = iotest.ErrReader(io.ErrNoProgress)
	require.ErrorIs(t, errorOf(s.Exec(s.ctx, job, cmd, ExecOptions{})), io.ErrNoProgress)

	// A descendant that keeps the output open does not keep Exec waiting.
	var out bytes.Buffer
	cmd = s.newTree("everything", "echo last").command()
	cmd.Stdout = &out
	s.ok(errorOf(s.Exec(s.ctx, job, cmd, ExecOptions{})))
	assert.Equal(t, "last\n", out.String())
	s.ok(s.Reclaim(s.ctx, job))
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

func TestDispatchFindsProgramsAsAShellDoes(t *testing.T) {
	s := emptyFixture(t)
	dir := t.TempDir()
	s.ok(os.Mkdir(filepath.Join(dir, "bin"), 0o700))
	s.ok(os.WriteFile(filepath.Join(dir, "bin", "script"), []byte(`echo "no #! line, $1"`), 0o700))
	t.Setenv("PATH", "bin:"+os.Getenv("PATH"))
	s.ok(s.Add(s.ctx, Task{Name: job, Dir: dir, Command: []string{"script", "relative PATH"}}))
	stdout, out := s.tempFile()
	s.dispatch(DispatchOptions{Stdout: stdout})
	assert.Equal(t, "no #! line, relative PATH\n", out())
}
