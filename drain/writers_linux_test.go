package drain

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/redhanded-go/redhanded/fixtures"
	"github.com/redhanded-go/redhanded/internal/proc"
)

func TestEscapeeIsKilled(t *testing.T) {
	for name, variant := range map[string]fixtures.Variant{
		"heartbeats": fixtures.Heartbeats, "silent": fixtures.Silent, "double_fork": fixtures.DoubleFork,
		"other_descriptor": fixtures.OtherDescriptor, "forks_forever": fixtures.ForksForever,
	} {
		t.Run(name, func(t *testing.T) {
			fixtures.VerifyNoLeaks(t)
			e := fixtures.Escapee(t, variant)
			var log bytes.Buffer
			out, res, err := capture(t.Context(), e.Cmd, shortGrace, shortWorkTime, Logger(slog.New(slog.NewTextHandler(&log, nil))))
			require.NoError(t, err)
			assert.Equal(t, bothLines, withoutHeartbeats(out))
			assert.False(t, e.Alive())
			assert.Empty(t, res.Left)
			assert.Equal(t, len(res.Killed), strings.Count(log.String(), "level=WARN"))
			if variant != fixtures.ForksForever {
				assert.Equal(t, []Process{{e.PID(), "sh", holdsOutput}}, res.Killed)
				assert.Contains(t, log.String(), fmt.Sprintf(`msg="killed a process" pid=%d command=sh`, e.PID()))
			}
		})
	}
}

// This is the control, which runs the same command without drain.
func TestOSExecLeavesTheEscapee(t *testing.T) {
	e := fixtures.Escapee(t, fixtures.Heartbeats)
	e.Cmd.Stdout, e.Cmd.WaitDelay = new(bytes.Buffer), time.Millisecond
	e.Cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	assert.ErrorIs(t, e.Cmd.Run(), exec.ErrWaitDelay, "EOF never came")
	assert.True(t, e.Alive())
	group, err := unix.Getpgid(e.PID())
	require.NoError(t, err)
	assert.NotEqual(t, e.Cmd.Process.Pid, group, "a group kill would miss it")
}

func TestWithoutPrivilege(t *testing.T) {
	if os.Getenv("AS_NOBODY") != "" {
		var caps [2]unix.CapUserData
		require.NoError(t, unix.Capget(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &caps[0]))
		assert.Zero(t, caps[0].Permitted|caps[1].Permitted)
		assert.NotZero(t, os.Geteuid())
		return
	}
	if testing.Short() {
		t.Skip("it repeats other tests")
	}
	out := passesAsNobody(t, "^Test(WithoutPrivilege|EscapeeIsKilled|Isolat.*)$")
	assert.Contains(t, out, "--- PASS: TestEscapeeIsKilled/heartbeats")
}

func TestReaderIsSpared(t *testing.T) {
	reader, writer := fixtures.Escapee(t, fixtures.HoldsReadEnd), fixtures.Escapee(t, fixtures.Silent)
	_, res, err := capture(t.Context(), sh(`"$1" "$2" "$3" "$4" "$5"; shift 5; "$@"`, append(reader.Cmd.Args, writer.Cmd.Args...)...), shortGrace)
	require.NoError(t, err)
	assert.Equal(t, []int{writer.PID()}, pids(res.Killed))
	assert.True(t, reader.Alive())
	assert.True(t, res.Complete)
}

func TestDaemonIsSparedUnlessAll(t *testing.T) {
	for _, all := range []bool{false, true} {
		e := fixtures.Escapee(t, fixtures.HoldsNothing)
		opts := []Option{func(c *config) { c.scanning = func() { t.Error("a clean command needs no scan") } }}
		if all {
			opts = []Option{All()}
		}
		out, res, err := capture(t.Context(), e.Cmd, opts...)
		require.NoError(t, err)
		assert.Equal(t, bothLines, out)
		assert.Equal(t, !all, e.Alive())
		assert.Equal(t, all, len(res.Killed) == 1)
	}
}

func TestGroupGetsTermThenKill(t *testing.T) {
	fixtures.VerifyNoLeaks(t)
	// The substitution ends when the member has set its trap.
	out, res, err := capture(t.Context(), sh(`{ x=$(sh -c 'trap "" TERM; exec sleep 60 >&3' &); } 3>&1; echo $$`), shortGrace)
	require.NoError(t, err)
	require.Len(t, res.Killed, 1)
	assert.Equal(t, inGroup, res.Killed[0].Reason)
	assert.NotEqual(t, out, strconv.Itoa(res.Killed[0].PID)+"\n")
	assert.True(t, res.Complete)
}

func TestNoKill(t *testing.T) {
	e := fixtures.Escapee(t, fixtures.Heartbeats)
	out, res, err := capture(t.Context(), e.Cmd, shortGrace, shortWorkTime, NoKill())
	require.NoError(t, err)
	assert.Equal(t, bothLines, withoutHeartbeats(out))
	assert.Equal(t, []Process{{e.PID(), "sh", holdsOutput}}, res.Left)
	assert.Empty(t, res.Killed)
	assert.False(t, res.Complete)
	assert.True(t, e.Alive())
}

func TestPortablePathDoesNotHangOnAnEscapee(t *testing.T) {
	e := fixtures.Escapee(t, fixtures.Heartbeats)
	out, res, err := capture(t.Context(), e.Cmd, shortGrace, portably, Deadline(10*time.Millisecond))
	require.NoError(t, err)
	assert.Equal(t, bothLines, withoutHeartbeats(out))
	assert.False(t, res.Complete)

	_, res, err = capture(t.Context(), sh(`sleep 60 &`), shortGrace, portably)
	require.NoError(t, err)
	assert.True(t, res.Complete, "the group is ended")
}

func TestBlockedScanCannotOutlastTheDeadline(t *testing.T) {
	e := fixtures.Escapee(t, fixtures.Silent)
	// The scan blocks until Run has returned, or until the test concludes that Run
	// hangs.
	stuck, unstick := context.WithTimeout(t.Context(), 5*time.Second)
	defer unstick()
	blocked := func(c *config) { c.scanning = func() { <-stuck.Done() } }
	out, res, err := capture(t.Context(), e.Cmd, shortGrace, Deadline(20*time.Millisecond), blocked)
	require.NoError(t, stuck.Err(), "Run waited for the scan")
	require.NoError(t, err)
	assert.Equal(t, bothLines, out)
	assert.False(t, res.Complete)
}

func TestKillWriters(t *testing.T) {
	r, w := pipe(t)
	e := fixtures.Escapee(t, fixtures.Heartbeats)
	e.Cmd.Stdout = w
	began := time.Now()
	require.NoError(t, e.Cmd.Run())

	n, err := KillWriters(t.Context(), time.Now().Add(time.Second), r)
	assert.Zero(t, n)
	assert.ErrorContains(t, err, isOlder)
	n, err = KillWriters(cancelled(), began, r)
	assert.Zero(t, n)
	assert.ErrorIs(t, err, context.Canceled)
	require.True(t, e.Alive())

	n, err = KillWriters(t.Context(), began, r)
	require.NoError(t, err, "our own write end is no error")
	assert.Equal(t, 1, n)
	require.False(t, e.Alive())
	w.Close()
	out, err := io.ReadAll(r)
	require.NoError(t, err)
	assert.Equal(t, bothLines, withoutHeartbeats(string(out)))

	file, err := os.Create(t.TempDir() + "/file")
	require.NoError(t, err)
	defer file.Close()
	n, err = KillWriters(t.Context(), began, nil, w, file, r)
	assert.Zero(t, n)
	assert.NoError(t, err)
}

func TestKillWritersSparesAncestors(t *testing.T) {
	if os.Getenv("BELOW_A_WRITER") != "" {
		n, err := KillWriters(t.Context(), time.Now().Add(-time.Hour), os.NewFile(3, "pipe"))
		assert.Zero(t, n)
		assert.ErrorContains(t, err, isForeign)
		return
	}
	// The pipe is made by the shell, so only the shell's processes hold it.
	self, err := os.Executable()
	require.NoError(t, err)
	cmd := sh(`exec 4>&1; { "$@" 3</proc/self/fd/1 >&4; echo "status $?" >&4; } | cat`, append([]string{self}, rerun("^" + t.Name() + "$").Args[1:]...)...)
	cmd.Env = append(os.Environ(), quickExit, "BELOW_A_WRITER=1")
	out, err := cmd.CombinedOutput()
	require.NoError(t, err)
	assert.Contains(t, string(out), "status 0")
}

func TestChildBetweenForkAndExecIsSpared(t *testing.T) {
	if os.Getenv("AS_IF_FORKED") != "" {
		// To the kernel, this looks the same as a child that has not called exec yet.
		unix.CloseOnExec(3)
		fmt.Println()
		_, _ = io.ReadAll(os.Stdin)
		return
	}
	r, w := pipe(t)
	began := time.Now()
	cmd := exec.Command(proc.Self, "-test.run=^"+t.Name()+"$")
	cmd.Env, cmd.ExtraFiles = append(os.Environ(), quickExit, "AS_IF_FORKED=1"), []*os.File{w}
	in, err := cmd.StdinPipe()
	require.NoError(t, err)
	out, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	_, err = out.Read(make([]byte, 1))
	require.NoError(t, err)

	n, err := KillWriters(t.Context(), began, r)
	assert.NoError(t, err)
	assert.Zero(t, n)
	w.Close()
	assert.False(t, killPolicy{}.scan(t.Context(), new(killLog), heldPipes([]*os.File{r})).spared)
	in.Close()
	assert.NoError(t, cmd.Wait())
}
