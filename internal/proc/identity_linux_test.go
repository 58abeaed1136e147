package proc

import (
	"os"
	"os/exec"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

// groupLeader starts a process, and returns times on both sides of its start.
func groupLeader(t *testing.T) (cmd *exec.Cmd, before, after time.Time) {
	t.Helper()
	cmd = exec.Command("cat")
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	in, err := cmd.StdinPipe()
	require.NoError(t, err)
	before = time.Now()
	require.NoError(t, cmd.Start())
	t.Cleanup(func() { in.Close(); _ = cmd.Wait() })
	return cmd, before, time.Now()
}

func assertCovers(t *testing.T, start Start, before, after time.Time) {
	t.Helper()
	assert.False(t, start.Time.After(after), "%v is later than %v", start.Time, after)
	assert.False(t, start.Time.Add(start.Slack).Before(before), "%v is too early for %v", start, before)
}

func TestStartTimeIsWithinItsSlack(t *testing.T) {
	cmd, before, after := groupLeader(t)
	for _, read := range []func(int) (Start, error){StartTime, portableStart} {
		start, err := read(cmd.Process.Pid)
		require.NoError(t, err)
		assertCovers(t, start, before, after)
	}
}

func TestStartTimeFallsBackToPS(t *testing.T) {
	if _, err := exec.LookPath("ps"); err != nil {
		t.Skip(err)
	}
	cmd, before, after := groupLeader(t)
	t.Setenv("HOST_PROC", t.TempDir()) // where gopsutil looks
	t.Setenv("TZ", "JST-9")
	_, err := gopsutilStart(cmd.Process.Pid)
	require.Error(t, err)

	start, err := portableStart(cmd.Process.Pid)
	require.NoError(t, err)
	assertCovers(t, start, before, after)

	t.Setenv("PATH", t.TempDir())
	_, err = portableStart(cmd.Process.Pid)
	assert.ErrorIs(t, err, exec.ErrNotFound)
}

func TestInspectAndGroupFollowAProcess(t *testing.T) {
	cmd, _, _ := groupLeader(t)
	pid := cmd.Process.Pid
	live, self := Inspect(pid), Inspect(os.Getpid())
	assert.True(t, live.Exists)
	assert.False(t, live.Exited)
	assert.Len(t, live.Boot, 36)
	assert.NotZero(t, live.Namespace)
	assert.True(t, live.Inode == 0 || live.Inode != self.Inode)
	members, empty := GroupMembers(pid)
	assert.Equal(t, []int{pid}, members)
	assert.False(t, empty)

	reached, err := SignalLedGroup(pid, syscall.SIGKILL)
	require.NoError(t, err)
	assert.True(t, reached)
	require.NoError(t, unix.Waitid(unix.P_PID, pid, new(unix.Siginfo), unix.WEXITED|unix.WNOWAIT, nil))
	assert.Equal(t, Presence{Identity: live.Identity, Exists: true, Exited: true}, Inspect(pid))
	assert.True(t, GroupExists(pid))
	_, empty = GroupMembers(pid)
	assert.True(t, empty, "a zombie is no member")

	require.Error(t, cmd.Wait())
	assert.Equal(t, Presence{Identity: Identity{PID: pid, Boot: live.Boot, Namespace: live.Namespace}}, Inspect(pid))
	for _, group := range []int{pid, 1, 0, -1} {
		assert.False(t, GroupExists(group), group)
	}
	_, err = StartTime(pid)
	assert.Error(t, err)
}

func TestOutlastWaitsOutTheTick(t *testing.T) {
	now := uint64(age(0) / startTick)
	Outlast(Identity{StartTicks: now})
	assert.GreaterOrEqual(t, age(now), startTick)
}
