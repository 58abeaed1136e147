package drain

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/fixtures"
)

func TestSupervisorEndsEveryDescendant(t *testing.T) {
	eachSupervisor(t, func(t *testing.T, s *Supervisor) {
		for variant := fixtures.Heartbeats; variant <= fixtures.HoldsNothing; variant++ {
			e := fixtures.Escapee(t, variant)
			out, res, err := capture(t.Context(), e.Cmd, Under(s))
			require.NoError(t, err)
			assert.Equal(t, bothLines, withoutHeartbeats(out))
			assert.False(t, e.Alive())
			assert.Empty(t, res.Left)
			if variant != fixtures.ForksForever {
				assert.Contains(t, pids(res.Killed), e.PID())
			}
		}
	})
}

func TestSupervisorReapsOrphansAsTheyDie(t *testing.T) {
	eachSupervisor(t, func(t *testing.T, s *Supervisor) {
		res, err := Run(timeoutContext(t), sh(`pid=$(true & echo $!); while kill -0 $pid; do sleep 0.01; done`), Under(s))
		require.NoError(t, err)
		assert.Empty(t, res.Killed)
	})
}

func TestCommandsRunSerially(t *testing.T) {
	eachSupervisor(t, func(t *testing.T, s *Supervisor) {
		var wg sync.WaitGroup
		for i := range rounds(8, 40) {
			wg.Go(func() {
				// Some are cancelled just as they exit.
				ctx, cancel := context.WithTimeout(t.Context(), time.Duration(i)*time.Millisecond)
				defer cancel()
				if _, err := Run(ctx, sh("true"), Under(s)); err != nil {
					assert.ErrorIs(t, err, context.DeadlineExceeded)
				}
				out, res, err := capture(t.Context(), sh(`echo $1`, fmt.Sprint(i)), Under(s))
				assert.NoError(t, err)
				assert.Empty(t, res.Killed)
				assert.Equal(t, fmt.Sprintln(i), out)
			})
		}
		wg.Wait()
	})
}

func TestCloseEndsTheCommand(t *testing.T) {
	eachSupervisor(t, func(t *testing.T, s *Supervisor) {
		e := fixtures.Escapee(t, fixtures.Heartbeats)
		cmd := sh(`"$@" >/dev/null; echo; sleep 60`, e.Cmd.Args...)
		cmd.Stdout = onOutput(io.Discard, func() { assert.NoError(t, s.Close()) })
		_, err := Run(t.Context(), cmd, Under(s))
		assert.ErrorContains(t, err, "closed")
		assert.False(t, e.Alive())
		_, err = Run(t.Context(), sh("true"), Under(s))
		assert.ErrorContains(t, err, "closed")
		assert.NoError(t, s.Close())
	})
}

func TestKilledSupervisorIsReplaced(t *testing.T) {
	fixtures.VerifyNoLeaks(t)
	s := supervisor(t, NewSupervisor)
	e := fixtures.Escapee(t, fixtures.Silent)
	_, res, err := capture(t.Context(), sh(`"$@"; kill -9 $PPID; exec sleep 60`, e.Cmd.Args...), Under(s))
	assert.EqualError(t, err, "the supervisor died: signal: killed")
	assert.Equal(t, -1, res.ExitCode)
	assert.False(t, e.Alive())
	_, err = Run(t.Context(), sh(`for sig in HUP INT QUIT ABRT TERM TSTP TTIN SYS; do kill -$sig $PPID; done`), Under(s))
	assert.NoError(t, err)
}

func TestSupervisorRefusals(t *testing.T) {
	s := supervisor(t, NewIsolatedSupervisor)
	cmd := sh("true")
	cmd.SysProcAttr = &syscall.SysProcAttr{Chroot: "/"}
	_, err := Run(t.Context(), cmd, Under(s))
	assert.ErrorContains(t, err, "SysProcAttr")
	_, err = Run(t.Context(), sh("true"), Under(s), NoKill())
	assert.ErrorContains(t, err, "NoKill")
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: 1}
	_, err = Run(t.Context(), cmd, Under(s))
	assert.ErrorContains(t, err, "SysProcAttr")
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	_, err = Run(t.Context(), cmd, Under(s))
	assert.NoError(t, err)
}

func TestWithoutInit(t *testing.T) {
	unsupervised(t)
	fixtures.VerifyNoLeaks(t)
	s, err := NewSupervisor()
	assert.ErrorIs(t, err, errors.ErrUnsupported)
	res, err := Run(t.Context(), sh(`sleep 60 &`), Under(s))
	require.NoError(t, err)
	assert.Len(t, res.Killed, 1, "best effort ends the group, though it holds no pipe")
}

func TestStoppedSupervisorIsContinued(t *testing.T) {
	s := supervisor(t, NewSupervisor)
	freeze := func() {
		require.NoError(t, s.server.cmd.Process.Signal(syscall.SIGSTOP))
		waitid(s.server.cmd.Process.Pid, syscall.WSTOPPED)
	}
	for grace, want := range map[time.Duration]syscall.Signal{0: syscall.SIGKILL, defaultTimeout: syscall.SIGTERM} {
		ctx, cancel := context.WithCancel(t.Context())
		e, err := Start(ctx, exec.Command("sleep", "60"), Under(s), Grace(grace), Deadline(defaultTimeout))
		require.NoError(t, err)
		freeze()
		cancel()
		res, err := e.Wait()
		require.Equal(t, context.Canceled, err)
		require.Equal(t, want, res.Signal)
	}

	freeze()
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	_, err := Run(ctx, exec.Command("sleep", "60"), Under(s))
	require.Equal(t, context.DeadlineExceeded, err)
	freeze()
	assert.NoError(t, s.Close())
}

func TestSupervisorIsKeptUnlessItLeftSomething(t *testing.T) {
	fixtures.VerifyNoLeaks(t)
	s := supervisor(t, NewSupervisor)
	pid := s.server.cmd.Process.Pid
	before := descriptors(pid)
	for _, script := range []string{"true", "sleep 60 &", "true"} {
		_, _, err := capture(t.Context(), sh(script), Under(s), All())
		require.NoError(t, err)
	}
	assert.Equal(t, before, descriptors(pid))
	assert.Equal(t, pid, stat(t, pid).Group, "the keyboard's signals pass it by")

	e := fixtures.Escapee(t, fixtures.HoldsNothing)
	_, res, err := interrupt(t, sh(`"$@" >/dev/null; echo; exec sleep 60`, e.Cmd.Args...), Under(s), NoKill())
	require.Equal(t, context.Canceled, err)
	assert.Equal(t, syscall.SIGKILL, res.Signal)
	assert.Equal(t, []Process{{e.PID(), "sh", isDescendant}}, res.Left)
	res, err = Run(t.Context(), sh("true"), Under(s))
	require.NoError(t, err)
	assert.Empty(t, res.Killed)
	assert.True(t, e.Alive())

	require.NoError(t, s.server.cmd.Process.Kill())
	waitid(s.server.cmd.Process.Pid, syscall.WEXITED|syscall.WNOWAIT)
	eventually(t, "its socket closes", func() bool { return !hasWriter(s.server.socket) })
	_, err = Run(t.Context(), sh("true"), Under(s))
	require.NoError(t, err, "one that died while idle is replaced")
	require.NoError(t, s.server.cmd.Process.Kill())
	assert.EqualError(t, s.Close(), "the supervisor died: signal: killed")
}

func TestWaitForABusySupervisorEndsWithTheContext(t *testing.T) {
	s := supervisor(t, NewSupervisor)
	first, cancel := context.WithCancel(timeoutContext(t))
	e, err := Start(first, exec.Command("sleep", "60"), Under(s))
	require.NoError(t, err)
	second, stop := context.WithTimeout(t.Context(), 5*time.Millisecond)
	defer stop()
	_, err = Run(second, sh("true"), Under(s))
	assert.Equal(t, context.DeadlineExceeded, err)
	cancel()
	_, err = e.Wait()
	assert.Equal(t, context.Canceled, err)
}

func TestSupervisorReceivesTheWholeCommand(t *testing.T) {
	s := supervisor(t, NewSupervisor)
	dir, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	out, _, err := capture(t.Context(), &exec.Cmd{Path: "/bin/sh", Dir: dir, Stdin: strings.NewReader("echo $0; pwd -P")}, Under(s))
	require.NoError(t, err)
	assert.Equal(t, "/bin/sh\n"+dir+"\n", out)

	cmd := sh(`[ -e /proc/$$/fd/0 ] && [ ! -e /proc/$$/fd/3 ] && [ -e /proc/$$/fd/4 ]`)
	cmd.Stdin, cmd.ExtraFiles = os.Stdin, []*os.File{nil, os.Stdin}
	_, err = Run(t.Context(), cmd, Under(s))
	require.NoError(t, err)

	cmd = sh(`[ -e /proc/$$/fd/252 ]`)
	cmd.ExtraFiles = slices.Repeat([]*os.File{os.Stdin}, 250)
	_, err = Run(t.Context(), cmd, Under(s))
	require.NoError(t, err)
	cmd.ExtraFiles = append(cmd.ExtraFiles, os.Stdin)
	_, err = Run(t.Context(), cmd, Under(s))
	assert.ErrorContains(t, err, "at most 253 files")

	t.Chdir(dir)
	require.NoError(t, os.Remove(dir))
	_, err = Run(t.Context(), sh("true"), Under(s))
	assert.ErrorIs(t, err, os.ErrNotExist)
	assert.ErrorContains(t, err, "working directory")
}

func TestOnlyBothArgumentsMakeASupervisor(t *testing.T) {
	for _, args := range [][]string{{supervisorName, "-test.run=^$", "-test.v"}, {"other", "-test.run=^$"}} {
		cmd := rerun("")
		cmd.Args = args
		out, err := cmd.Output()
		require.NoError(t, err)
		assert.Contains(t, string(out), "PASS")
	}
}

func TestFailedStartLeavesNoSupervisor(t *testing.T) {
	verifyNoLeaks(t)
	_, err := Run(t.Context(), exec.Command("/no/such"), All())
	assert.ErrorIs(t, err, os.ErrNotExist)
}
