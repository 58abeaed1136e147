package proc

import (
	"os"
	"os/exec"
	"path/filepath"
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
