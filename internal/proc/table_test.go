//go:build darwin || windows

package proc

import (
	"io"
	"os"
	"os/exec"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestMain(m *testing.M) {
	if os.Getenv("READ_STDIN") != "" {
		_, _ = os.Stdout.WriteString("\n")
		_, _ = io.Copy(io.Discard, os.Stdin)
		return
	}
	m.Run()
}

func TestTableFollowsAProcessToItsEnd(t *testing.T) {
	self, err := os.Executable()
	require.NoError(t, err)
	cmd := exec.Command(self, "a b")
	cmd.Env = append(os.Environ(), "READ_STDIN=1")
	in, _ := cmd.StdinPipe()
	out, _ := cmd.StdoutPipe()
	require.NoError(t, cmd.Start())
	defer in.Close()
	_, err = out.Read(make([]byte, 1))
	require.NoError(t, err)

	s, err := ReadStat(cmd.Process.Pid)
	require.NoError(t, err)
	assert.Contains(t, s.Command, "proc.test")
	assert.False(t, s.Dead())
	assert.Greater(t, s.Resident, int64(1<<20))
	assert.InDelta(t, 0, Age(s.StartTicks), float64(time.Minute))
	assert.Equal(t, s.StartTicks, Inspect(s.PID).StartTicks)
	isChild := func(s Stat) bool { return s.Parent == os.Getpid() && s.PID == cmd.Process.Pid }
	found, complete := Search(s.StartTicks, isChild)
	assert.True(t, complete)
	require.Len(t, found, 1)
	assert.Equal(t, s.StartTicks, found[0].StartTicks)
	found, _ = Search(s.StartTicks+1, isChild)
	assert.Empty(t, found)
	if runtime.GOOS == "darwin" {
		args, err := Cmdline(s.PID)
		require.NoError(t, err)
		assert.Equal(t, cmd.Args, args)
		assert.True(t, StartedWith(s.PID, "READ_STDIN=1"))
		assert.False(t, StartedWith(s.PID, "READ_STDIN=2"))
	}

	in.Close()
	require.NoError(t, cmd.Wait())
	now := Inspect(s.PID)
	assert.True(t, !now.Exists || now.Exited || now.StartTicks != s.StartTicks, now)
}
