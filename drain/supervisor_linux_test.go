package drain

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"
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
			assert.True(t, res.Complete)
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
		ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
		defer cancel()
		res, err := Run(ctx, sh(`pid=$(true & echo $!); while kill -0 $pid; do sleep 0.01; done`), Under(s))
		require.NoError(t, err)
		assert.Empty(t, res.Killed)
	})
}

func TestCommandsTakeTurns(t *testing.T) {
	eachSupervisor(t, func(t *testing.T, s *Supervisor) {
		var wg sync.WaitGroup
		for i := range 40 {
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
	_, err = Run(t.Context(), sh(`kill -TERM $PPID; kill -HUP $PPID`), Under(s))
	assert.NoError(t, err)
}

func TestStoppedSupervisorCannotOutlastTheContext(t *testing.T) {
	s := supervisor(t, NewSupervisor)
	ctx, cancel := context.WithCancel(t.Context())
	cmd := sh(`sleep 0.05; kill -STOP $PPID; echo; exec sleep 60`)
	cmd.Stdout = onOutput(io.Discard, cancel)
	defer time.AfterFunc(5*time.Second, cancel).Stop()
	res, err := Run(ctx, cmd, Under(s))
	assert.Equal(t, context.Canceled, err)
	assert.Equal(t, syscall.SIGKILL, res.Signal)
}

func TestIsolationContainsSignals(t *testing.T) {
	outside := fixtures.Owner(t)
	s := supervisor(t, NewIsolatedSupervisor)
	// Signals go out only once the command has proof that it is alone with its supervisor.
	const alone = `[ $PPID = 1 ] && [ "$(cat /proc/1/comm)" = drain ] && set -- /proc/[0-9]* && [ $# = 2 ] || exit 99; `
	first := s.server
	for script, code := range map[string]int{
		`sleep 60 & kill -9 -1; wait $!`:                  137,
		`for sig in $(seq 64); do kill -$sig $PPID; done`: 0,
		`kill -9 0`: 137,
	} {
		out, res, _ := capture(t.Context(), sh(alone+script), Under(s))
		assert.Equal(t, code, res.ExitCode, "%s: %s", script, out)
	}
	out, _, err := capture(t.Context(), sh(`id -u; grep CapPrm /proc/self/status`), Under(s))
	require.NoError(t, err)
	assert.Same(t, first, s.server)
	assert.True(t, strings.HasPrefix(out, fmt.Sprintln(os.Geteuid())), out)
	if os.Geteuid() != 0 {
		assert.Contains(t, out, "\t0000000000000000")
	}
	assert.Empty(t, outside.Signals())
	assert.True(t, outside.Alive())
}

func TestIsolationNests(t *testing.T) {
	s := supervisor(t, NewIsolatedSupervisor)
	out, _, err := capture(t.Context(), again("^TestIsolationContainsSignals$"), Under(s))
	require.NoError(t, err, out)
	if os.Geteuid() == 0 && strings.Contains(out, "--- SKIP") {
		t.Skip("root without capabilities may not map its own id again")
	}
	assert.Contains(t, out, "--- PASS: TestIsolationContainsSignals")
}

func TestSupervisorLendsATerminal(t *testing.T) {
	eachSupervisor(t, func(t *testing.T, s *Supervisor) {
		if os.Getenv("ON_A_TERMINAL") != "" {
			cmd := sh(`[ -t 1 ] && read x && [ "$x" = key ]`)
			cmd.Stdin, cmd.Stdout = os.Stdin, os.Stdout
			ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
			defer cancel()
			_, err := Run(ctx, cmd, Under(s))
			require.NoError(t, err)
			var line string
			_, err = fmt.Scanln(&line)
			require.NoError(t, err, "the terminal is ours again")
			return
		}
		cmd := again("^" + t.Name() + "$")
		cmd.Env = append(cmd.Env, "ON_A_TERMINAL=1")
		tty, err := pty.Start(cmd)
		require.NoError(t, err)
		defer tty.Close()
		_, err = io.WriteString(tty, "key\nours\n")
		require.NoError(t, err)
		out, _ := io.ReadAll(tty)
		assert.NoError(t, cmd.Wait(), "%s", out)
		assert.Contains(t, string(out), "--- PASS: "+t.Name())
	})
}

func TestSupervisorRefusals(t *testing.T) {
	s := supervisor(t, NewIsolatedSupervisor)
	cmd := sh("true")
	cmd.SysProcAttr = &syscall.SysProcAttr{Chroot: "/"}
	_, err := Run(t.Context(), cmd, Under(s))
	assert.ErrorContains(t, err, "SysProcAttr")
	_, err = Run(t.Context(), sh("true"), Under(s), NoKill())
	assert.ErrorContains(t, err, "NoKill")
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	_, err = Run(t.Context(), cmd, Under(s))
	assert.NoError(t, err)
}

func TestWithoutInit(t *testing.T) {
	initialized.Store(false)
	defer initialized.Store(true)
	fixtures.VerifyNoLeaks(t)
	s, err := NewSupervisor()
	assert.ErrorIs(t, err, errors.ErrUnsupported)
	res, err := Run(t.Context(), sh(`sleep 60 &`), Under(s))
	require.NoError(t, err)
	assert.Len(t, res.Killed, 1, "best effort ends the group, though it holds no pipe")
}
