package jobcontrol

import (
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The tests of package drain and of its command use this package on a real terminal.

func TestCloseStopsCatchingSignals(t *testing.T) {
	j := New(new(exec.Cmd), true)
	j.Close()
	for _, sig := range []syscall.Signal{syscall.SIGUSR1, syscall.SIGPIPE} {
		caught := make(chan os.Signal, 1)
		signal.Notify(caught, sig)
		require.NoError(t, syscall.Kill(os.Getpid(), sig))
		<-caught
		signal.Stop(caught)
	}
	assert.Empty(t, j.Signals)
	assert.Empty(t, j.sigpipe)
}

func TestWithNoTerminal(t *testing.T) {
	if os.Getenv("IN_OWN_SESSION") == "" {
		cmd := exec.Command(os.Args[0], "-test.v", "-test.timeout=20s", "-test.run=^"+t.Name()+"$")
		cmd.Env = append(os.Environ(), "IN_OWN_SESSION=1")
		cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
		out, err := cmd.CombinedOutput()
		require.NoError(t, err, "%s", out)
		assert.Contains(t, string(out), "--- PASS")
		return
	}
	j := New(new(exec.Cmd), true)
	defer j.Close()
	assert.False(t, j.present)

	// No shell could continue this group, so the kernel does not stop it.
	caught := make(chan os.Signal, 1)
	signal.Notify(caught, syscall.SIGTSTP)
	suspend(syscall.SIGTSTP)
	require.NoError(t, syscall.Kill(os.Getpid(), syscall.SIGTSTP))
	assert.Equal(t, syscall.SIGTSTP, <-caught, "the handler is restored")
}
