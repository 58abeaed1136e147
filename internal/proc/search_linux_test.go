package proc

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Start returns while exec is still setting up the environment, which is when a
// plain read of it comes back empty.
func TestSearchFindsAProcessThatIsStarting(t *testing.T) {
	entry := "PROC_TEST=" + t.TempDir()
	self, err := ReadStat(os.Getpid())
	require.NoError(t, err)
	search := func(since uint64) []Stat {
		found, _ := Search(since, func(s Stat) bool { return HasEnv(s.PID, entry) })
		return found
	}
	for range 10 {
		cmd := exec.Command("sleep", "60")
		cmd.Env = []string{entry}
		require.NoError(t, cmd.Start())
		t.Cleanup(func() { _ = cmd.Process.Kill() })
		assert.True(t, HasEnv(cmd.Process.Pid, entry))
		assert.False(t, HasEnv(cmd.Process.Pid, entry[1:]))
		found := search(self.StartTicks)
		require.Len(t, found, 1)
		assert.Empty(t, search(found[0].StartTicks+1))

		reused := found[0]
		reused.StartTicks--
		reused.Signal(syscall.SIGKILL)
		found[0].Signal(syscall.SIGTERM)
		require.EqualError(t, cmd.Wait(), "signal: terminated")
	}
	assert.Empty(t, search(self.StartTicks))
}

// A read of the environment ends early if the process calls exec, so the entry follows a long one.
func TestHasEnvWhileAProcessCallsExec(t *testing.T) {
	const script = `exec /usr/bin/env -i "LONG=$LONG" PROC_TEST=last /bin/sh -c "$0" "$0"`
	cmd := exec.Command("/bin/sh", "-c", script, script)
	cmd.Env = []string{"LONG=" + strings.Repeat("x", 100_000), "PROC_TEST=last"}
	require.NoError(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	for range 500 {
		require.True(t, HasEnv(cmd.Process.Pid, "PROC_TEST=last"))
		require.True(t, HasEnv(cmd.Process.Pid, cmd.Env[0]))
	}
}

func TestHoldsLockIgnoresSharedLocks(t *testing.T) {
	file, err := os.Create(filepath.Join(t.TempDir(), "the-lock"))
	require.NoError(t, err)
	defer file.Close()
	for how, want := range map[int]bool{syscall.LOCK_UN: false, syscall.LOCK_SH: false, syscall.LOCK_EX: true} {
		require.NoError(t, syscall.Flock(int(file.Fd()), how))
		assert.Equal(t, want, HoldsLock(os.Getpid(), "the-lock"))
		assert.False(t, HoldsLock(os.Getpid(), "lock"))
	}
}
