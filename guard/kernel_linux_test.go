package guard_test

import (
	"math"
	"os"
	"os/exec"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/redhanded-go/redhanded/fixtures"
	"github.com/redhanded-go/redhanded/guard"
)

var local = guard.Run{Local: true}

func spawnOf(t *testing.T, pid int) guard.Spawn {
	t.Helper()
	s, err := guard.NewSpawn(pid)
	require.NoError(t, err)
	return s
}

func stateOf(s guard.Spawn) guard.State {
	return guard.Check([]guard.Run{{Local: true, Claimed: s.Recorded, Spawns: []guard.Spawn{s}}})[0].State
}

func TestRealProcess(t *testing.T) {
	p := fixtures.Owner(t)
	s := spawnOf(t, p.PID)
	assert.True(t, s.Group)
	assert.WithinRange(t, s.Recorded, p.Started, time.Now())
	assert.Equal(t, guard.Verified, stateOf(s))
	assert.Zero(t, guard.Look(s).Started, "an exact identity needs no clock")
	p.Stop()
	assert.Equal(t, guard.Verified, stateOf(s), "stopped")
	p.Kill()
	assert.Equal(t, guard.Dead, stateOf(s))

	assert.Equal(t, guard.Dead, stateOf(spawnOf(t, fixtures.Zombie(t).PID)), "a zombie, alone in its group")
}

func TestSelf(t *testing.T) {
	self := guard.Self()
	assert.Equal(t, os.Getpid(), self.PID)
	assert.NotZero(t, self.StartTicks)
	assert.Equal(t, guard.Verified, stateOf(guard.Spawn{Identity: self}))
}

func TestRealWindow(t *testing.T) {
	p := fixtures.Owner(t)
	for offset, want := range map[time.Duration]guard.State{0: guard.Verified, -time.Minute: guard.Recycled, time.Minute: guard.Recycled} {
		run := guard.Run{Local: true, Claimed: p.Started.Add(offset),
			Spawns: []guard.Spawn{{Identity: guard.Identity{PID: p.PID}, Recorded: time.Now().Add(offset)}}}
		assert.Equal(t, want, guard.Check([]guard.Run{run})[0].State, offset)
	}
	assert.Positive(t, guard.Look(guard.Spawn{Identity: guard.Identity{PID: p.PID}}).Slack)
}

func TestRecycledPID(t *testing.T) {
	fixtures.Recycled(t, func(owner *fixtures.Process, recycle func() *fixtures.Process) {
		s := spawnOf(t, owner.PID)
		owner.Kill()
		late := spawnOf(t, owner.PID)
		stranger := recycle()
		for _, s := range []guard.Spawn{s, late} {
			assert.Equal(t, guard.Recycled, stateOf(s))
			require.ErrorIs(t, guard.Signal(local, s, syscall.SIGKILL), guard.ErrNotVerified)
		}
		assert.True(t, stranger.Alive())
	})
}

// group starts a leader that leaves one member and exits, and is not reaped.
// The member lives until the pipe is closed.
func group(t *testing.T, token string) (leader *exec.Cmd, s guard.Spawn, stdin *os.File) {
	t.Helper()
	in, stdin, err := os.Pipe()
	require.NoError(t, err)
	echo, out, err := os.Pipe()
	require.NoError(t, err)
	leader = exec.Command("sh", "-c", "exec 3<&0; cat <&3 &")
	leader.Stdin, leader.Stdout, leader.Env = in, out, append(os.Environ(), guard.TokenVar+"="+token)
	leader.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	require.NoError(t, leader.Start())
	in.Close()
	out.Close()
	t.Cleanup(func() { stdin.Close(); echo.Close(); _ = leader.Wait() })
	s = spawnOf(t, leader.Process.Pid)

	_, err = stdin.WriteString("x")
	require.NoError(t, err)
	_, err = echo.Read(make([]byte, 1))
	require.NoError(t, err)
	require.NoError(t, unix.Waitid(unix.P_PID, s.PID, new(unix.Siginfo), unix.WEXITED|unix.WNOWAIT, nil))
	return leader, s, stdin
}

func becomesDead(t *testing.T, s guard.Spawn) {
	t.Helper()
	require.Eventually(t, func() bool { return stateOf(s) == guard.Dead }, 10*time.Second, time.Millisecond)
}

func TestGroupOutlivesItsLeader(t *testing.T) {
	leader, s, _ := group(t, "secret")
	assert.Equal(t, guard.Verified, stateOf(s), "the zombie proves that the group is the spawn's")
	require.NoError(t, leader.Wait())

	for _, s.Token = range []string{"", "secre", "other"} {
		assert.Equal(t, guard.Unverified, stateOf(s))
		require.ErrorIs(t, guard.Signal(local, s, syscall.SIGKILL), guard.ErrNotVerified)
	}
	s.Token = "secret"
	assert.Equal(t, guard.Verified, stateOf(s))
	assert.False(t, guard.Look(guard.Spawn{Identity: s.Identity}).GroupAlive, "a spawn that led no group")
	require.NoError(t, guard.Signal(local, s, syscall.SIGKILL))
	becomesDead(t, s)
}

func TestEmptyTokenVerifiesNobody(t *testing.T) {
	leader, s, stdin := group(t, "")
	require.NoError(t, leader.Wait())
	assert.Equal(t, guard.Unverified, stateOf(s))
	stdin.Close()
	becomesDead(t, s)
}

// member adds a process with a token to a group.
func member(t *testing.T, group int, token string) *exec.Cmd {
	t.Helper()
	cmd := exec.Command("cat")
	in, err := cmd.StdinPipe()
	require.NoError(t, err)
	echo, err := cmd.StdoutPipe()
	require.NoError(t, err)
	cmd.Env, cmd.SysProcAttr = []string{guard.TokenVar + "=" + token}, &syscall.SysProcAttr{Setpgid: true, Pgid: group}
	require.NoError(t, cmd.Start())
	t.Cleanup(func() { in.Close(); _ = cmd.Wait() })
	_, err = in.Write([]byte("x"))
	require.NoError(t, err)
	_, err = echo.Read(make([]byte, 1))
	require.NoError(t, err)
	return cmd
}

func TestOneTokenAmongMembersIsEnough(t *testing.T) {
	leader := fixtures.Owner(t)
	s := spawnOf(t, leader.PID)
	s.Token = "secret"
	member(t, s.PID, "")
	marked := member(t, s.PID, "secret")
	member(t, s.PID, "")
	assert.Zero(t, guard.Look(s).Member, "no search while the leader lives")
	leader.Kill()
	assert.Equal(t, marked.Process.Pid, guard.Look(s).Member)
	assert.Equal(t, guard.Verified, stateOf(s))
}

func TestSignalReachesTheGroupOnlyIfItLedOne(t *testing.T) {
	leader := fixtures.Stubborn(t)
	s := spawnOf(t, leader.PID)
	second := member(t, s.PID, "")

	require.NoError(t, guard.Signal(local, guard.Spawn{Identity: s.Identity}, syscall.SIGTERM))
	assert.Equal(t, []syscall.Signal{syscall.SIGTERM}, leader.Signals())
	require.ErrorIs(t, guard.Signal(local, s, 999), syscall.EINVAL)
	require.ErrorIs(t, guard.Signal(local, guard.Spawn{Identity: s.Identity}, 999), syscall.EINVAL)

	require.NoError(t, guard.Signal(local, s, syscall.SIGKILL))
	assert.False(t, leader.Alive())
	assert.EqualError(t, second.Wait(), "signal: killed")
}

func TestSignalFollowsALeaderOutOfItsGroup(t *testing.T) {
	host := fixtures.Owner(t)
	moved := member(t, host.PID, "")
	s := spawnOf(t, moved.Process.Pid)
	assert.False(t, s.Group)
	s.Group = true
	require.NoError(t, guard.Signal(local, s, syscall.SIGKILL))
	require.EqualError(t, moved.Wait(), "signal: killed")
	assert.True(t, host.Alive())
}

func TestBadPIDs(t *testing.T) {
	for _, pid := range []int{0, 1, -1, -42, math.MinInt, math.MaxInt} {
		if pid == math.MaxInt32 {
			continue
		}
		_, err := guard.NewSpawn(pid)
		require.ErrorIs(t, err, guard.ErrBadPID, pid)
		s := guard.Spawn{Identity: guard.Identity{PID: pid}, Group: true}
		require.ErrorIs(t, guard.Signal(local, s, 0), guard.ErrBadPID, pid)
		if pid != 1 {
			assert.Zero(t, guard.Look(s))
		}
	}
	_, err := guard.NewSpawn(-7)
	require.EqualError(t, err, "-7 is not a worker's PID")
	assert.NoError(t, guard.Spawn{Identity: guard.Identity{PID: 2}}.Validate())
}
