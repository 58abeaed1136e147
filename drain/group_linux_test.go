package drain

import (
	"bytes"
	"context"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/redhanded-go/redhanded/fixtures"
	"github.com/redhanded-go/redhanded/internal/proc"
)

// unsupervised makes All behave as in a program that never called Init.
func unsupervised(t *testing.T) {
	initialized.Store(false)
	t.Cleanup(func() { initialized.Store(true) })
}

// interrupt runs cmd, and cancels it at its first output.
func interrupt(t *testing.T, cmd *exec.Cmd, opts ...Option) (string, Result, error) {
	ctx, cancel := context.WithCancel(timeoutContext(t))
	var out bytes.Buffer
	cmd.Stdout = onOutput(&out, cancel)
	res, err := Run(ctx, cmd, opts...)
	return out.String(), res, err
}

func TestInOwnGroup(t *testing.T) {
	type attr = syscall.SysProcAttr
	for _, c := range []struct {
		given *attr
		want  attr
		leads bool
	}{
		{nil, attr{Setpgid: true}, true},
		{&attr{Pgid: 7}, attr{Setpgid: true}, true},
		{&attr{Setsid: true}, attr{Setsid: true}, true},
		{&attr{Setpgid: true, Pgid: 7}, attr{Setpgid: true, Pgid: 7}, false},
		{&attr{Foreground: true, Pgid: 7}, attr{Foreground: true, Pgid: 7}, false},
	} {
		got, leads := inOwnGroup(c.given)
		assert.Equal(t, c.want, *got)
		assert.Equal(t, c.leads, leads)
	}
}

func TestCallersGroupIsNotEnded(t *testing.T) {
	for _, way := range []Option{shortGrace, portably} {
		leader := fixtures.Owner(t)
		cmd := sh(`echo; exec sleep 60`)
		cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: leader.PID}
		_, res, err := interrupt(t, cmd, way, Grace(defaultTimeout), Deadline(defaultTimeout))
		require.Equal(t, context.Canceled, err)
		assert.Equal(t, syscall.SIGTERM, res.Signal)
		assert.Empty(t, leader.Signals())
	}
}

func TestKeysAreNotPassedOnWithinOurGroup(t *testing.T) {
	cmd := exec.Command("sleep", "60")
	c := &portable{childEvents: newChildEvents(background(t, cmd).PID), cmd: cmd}
	for _, sig := range []syscall.Signal{unix.SIGINT, unix.SIGQUIT, unix.SIGTERM} {
		c.signal(sig)
	}
	eventually(t, "it ends", func() bool { return !alive(c.pid) })
	assert.EqualError(t, cmd.Wait(), "signal: terminated")
}

func TestWhatACancellationEnds(t *testing.T) {
	unsupervised(t)
	for name, c := range map[string]struct {
		opts        []Option
		daemonLives bool
	}{
		"the group":              {[]Option{Grace(0)}, true},
		"the group, with NoKill": {[]Option{Grace(0), NoKill(), All()}, true},
		"All, at once":           {[]Option{Grace(0), All()}, false},
		"All, with TERM":         {[]Option{Grace(defaultTimeout), All()}, false},
	} {
		for way, opt := range map[string]Option{"direct": Logger(nil), "portable": portably} {
			t.Run(name+"/"+way, func(t *testing.T) {
				fixtures.VerifyNoLeaks(t)
				ctx, cancel := context.WithCancel(t.Context())
				e, err := Start(ctx, sh(`sleep 60 & setsid sleep 60 & exec sleep 60`), append(c.opts, opt)...)
				require.NoError(t, err)
				var tree []proc.Stat
				eventually(t, "all three sleep", func() bool {
					tree = family(e.PID())
					return len(tree) == 3 && tree[0].Command == "sleep" && tree[1].Command == "sleep" && tree[2].Command == "sleep"
				})
				member := tree[1]
				daemon, err := os.FindProcess(tree[2].PID)
				require.NoError(t, err)
				defer daemon.Kill() //nolint:errcheck // it may be gone
				cancel()
				res, err := e.Wait()
				require.Equal(t, context.Canceled, err)
				assert.Contains(t, []int{137, 143}, res.ExitCode)
				assert.Equal(t, c.daemonLives, alive(daemon.Pid))
				assert.Empty(t, res.Left)
				if way == "direct" {
					want := []Process{{member.PID, "sleep", inGroup}}
					if !c.daemonLives {
						want = append(want, Process{daemon.Pid, "sleep", isDescendant})
					}
					assert.Equal(t, want, res.Killed)
				}
			})
		}
	}
}

func TestGroupHasTheGracePeriodToo(t *testing.T) {
	for _, way := range []Option{shortGrace, portably} {
		// The command ends at once, and its child takes a moment.
		cmd := sh(`(trap 'sleep 0.02; echo bye; exit' TERM; echo hi; while :; do :; done) & wait`)
		began := timeoutContext(t)
		out, res, err := interrupt(t, cmd, way, Grace(time.Minute))
		require.Equal(t, context.Canceled, err)
		assert.Equal(t, "hi\nbye\n", out)
		assert.Equal(t, syscall.SIGTERM, res.Signal)
		assert.NoError(t, began.Err(), "no one waits for a group that is gone")
	}
}

func TestNoKillLeavesTheGroup(t *testing.T) {
	for name, c := range map[string]struct {
		way     Option
		reasons []string
	}{"direct": {shortGrace, []string{inGroup}}, "portable": {portably, nil}, "supervised": {All(), []string{isDescendant}}} {
		t.Run(name, func(t *testing.T) {
			in, _ := pipe(t)
			cmd := sh(`exec 3<&0; { read _ <&3; } & echo $!`)
			cmd.Stdin = in
			opts := []Option{c.way, Grace(0), NoKill()}
			if name == "portable" {
				opts = append(opts, Deadline(10*time.Millisecond))
			}
			out, res, err := capture(t.Context(), cmd, opts...)
			require.NoError(t, err)
			pid, _ := strconv.Atoi(strings.TrimSpace(out))
			assert.True(t, alive(pid))
			assert.False(t, res.Complete)
			assert.Empty(t, res.Killed)
			var want []Process
			for _, reason := range c.reasons {
				want = append(want, Process{pid, "sh", reason})
			}
			assert.Equal(t, want, res.Left)
		})
	}
}

func TestPortablePathKillsAGroupThatIgnoresTerm(t *testing.T) {
	fixtures.VerifyNoLeaks(t)
	unsupervised(t)
	_, res, err := capture(t.Context(), sh(`trap '' TERM; sleep 60 &`), Grace(time.Millisecond), portably)
	require.NoError(t, err)
	assert.True(t, res.Complete)
	_, err = Run(t.Context(), sh(`sleep 60 &`), Grace(0), portably, All())
	require.NoError(t, err)
}

func TestPortablePathWaitsASecondForWriters(t *testing.T) {
	r, w := pipe(t)
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		new(portable).killHolders(t.Context(), nil, []*os.File{r})
		assert.Equal(t, time.Second, time.Since(began))
		time.AfterFunc(2500*time.Microsecond, func() { w.Close() })
		new(portable).killHolders(t.Context(), nil, []*os.File{r})
		assert.Equal(t, time.Second+3*time.Millisecond, time.Since(began))
	})
}

func TestZombieInTheGroupWasNotKilled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	in, release := pipe(t)
	cmd := sh(`exec 3<&0; read _ <&3 & exec sleep 60`)
	cmd.Stdin = in
	e, err := Start(ctx, cmd)
	require.NoError(t, err)
	eventually(t, "no shell is there to reap", func() bool { return stat(t, e.PID()).Command == "sleep" })
	release.Close()
	eventually(t, "its child exits", func() bool { return family(e.PID())[1].Dead() })
	cancel()
	res, _ := e.Wait()
	assert.Empty(t, res.Killed)
}

func TestBlockedListingLeavesTimeToKill(t *testing.T) {
	p := fixtures.Owner(t)
	synctest.Test(t, func(t *testing.T) {
		stuck := make(chan struct{})
		defer close(stuck)
		c := &direct{childEvents: newChildEvents(p.PID), config: &config{deadline: 10 * time.Second, scanning: func() { <-stuck }}}
		c.cmd = &exec.Cmd{Process: &os.Process{}}
		close(c.exited)
		began := time.Now()
		c.kill(t.Context(), new(killLog), killScope{interrupted: true})
		assert.Equal(t, 5*time.Second, time.Since(began))
	})
	assert.False(t, p.Alive())
}

func TestCommandThatCannotBeKilled(t *testing.T) {
	prefix := asNobody(t)
	if !inOwnProcess(t, func(cmd *exec.Cmd) (err error) {
		withoutCapability(t, unix.CAP_KILL, func() { err = cmd.Run() })
		return err
	}) {
		return
	}
	for _, way := range []Option{shortGrace, portably} {
		in, release := pipe(t)
		cmd := sh(`exec ` + prefix + `sh -c 'echo; read _'`)
		cmd.Stdin = in
		_, res, err := interrupt(t, cmd, way, Grace(time.Millisecond), Deadline(5*time.Millisecond))
		assert.ErrorIs(t, err, errUnkillable)
		assert.Equal(t, -1, res.ExitCode)
		release.Close()
		eventually(t, "it leaves no zombie", func() bool { return len(family(cmd.Process.Pid)) == 0 })
	}
}

func TestCommandThatAnotherReaped(t *testing.T) {
	cmd := exec.Command("true")
	_, err := syscall.Wait4(background(t, cmd).PID, nil, 0, nil)
	require.NoError(t, err)
	res, err := waitCmd(cmd)
	assert.ErrorIs(t, err, syscall.ECHILD)
	assert.Equal(t, -1, res.ExitCode)
}
