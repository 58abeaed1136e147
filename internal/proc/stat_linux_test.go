package proc

import (
	"fmt"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

func TestParseStat(t *testing.T) {
	const rest = " S 7 8 9 0 -1 4194368 0 0 0 0 0 0 0 0 20 0 3 0 12345 1000 2 0\n"
	for _, name := range []string{"sleep", "a b", ") Z 1 (", "é\n", ""} {
		got, err := parseStat([]byte("42 (" + name + ")" + rest))
		require.NoError(t, err)
		assert.Equal(t, Stat{PID: 42, Command: name, State: Sleeping, Parent: 7, Group: 8, Session: 9,
			Threads: 3, StartTicks: 12345, Resident: 2 * int64(os.Getpagesize()), Forked: true}, got)
	}
	for _, text := range []string{"", "42 (a) S 1", "(a)" + rest, "x (a)" + rest, "42 )a(" + rest} {
		_, err := parseStat([]byte(text))
		assert.ErrorContains(t, err, "malformed", "%q", text)
	}
}

func TestBothPathsFollowAProcessToItsEnd(t *testing.T) {
	paths := map[string]struct {
		list func() ([]int, error)
		read func(int) (Stat, error)
	}{"proc": {List, ReadStat}, "portable": {portableList, portableStat}}
	for name, p := range paths {
		t.Run(name, func(t *testing.T) {
			cmd := exec.Command("sleep", "60")
			require.NoError(t, cmd.Start())
			t.Cleanup(func() { _ = cmd.Process.Kill() })
			pid := cmd.Process.Pid
			after := func(sig unix.Signal, event int) Stat {
				require.NoError(t, cmd.Process.Signal(sig))
				require.NoError(t, unix.Waitid(unix.P_PID, pid, new(unix.Siginfo), event|unix.WNOWAIT, nil))
				s, err := p.read(pid)
				require.NoError(t, err)
				return s
			}

			s := after(unix.SIGSTOP, unix.WSTOPPED)
			assert.Equal(t, Stopped, s.State)
			assert.Equal(t, "sleep", s.Command)
			assert.False(t, s.Dead())
			stats, err := all(p.list, p.read)
			require.NoError(t, err)
			assert.Contains(t, Below(os.Getpid(), stats), s)

			assert.True(t, after(unix.SIGKILL, unix.WEXITED).Dead())
			require.Error(t, cmd.Wait())
			_, err = p.read(pid)
			assert.ErrorIs(t, err, ErrGone)
		})
	}
}

func TestZombieWithARunningThreadIsAlive(t *testing.T) {
	assert.False(t, Stat{State: Zombie, Threads: 2}.Dead())
	assert.True(t, Stat{State: Zombie, Threads: 1}.Dead())
}

func TestEndsTellsReadersFromWriters(t *testing.T) {
	r, w, err := os.Pipe()
	require.NoError(t, err)
	defer r.Close()
	defer w.Close()
	pipe, ok := PipeOf(r.Fd())
	require.True(t, ok)
	assert.ElementsMatch(t, []End{{CloseOnExec: true}, {Writes: true, CloseOnExec: true}}, Ends(os.Getpid(), []Pipe{pipe}))
	assert.Empty(t, Ends(os.Getpid(), []Pipe{"pipe:[0]"}))

	null, err := os.Open(os.DevNull)
	require.NoError(t, err)
	defer null.Close()
	_, ok = PipeOf(null.Fd())
	assert.False(t, ok)
}

func TestDescendantsAndTheirAge(t *testing.T) {
	before := TicksAt(time.Now())
	cmd := exec.Command("sh", "-c", `sh -c 'echo $$; read _'; exit 0`)
	in, err := cmd.StdinPipe()
	require.NoError(t, err)
	out, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	var inner int
	_, err = fmt.Fscan(out, &inner)
	require.NoError(t, err)
	below := Descendants(os.Getpid())
	in.Close()
	require.NoError(t, cmd.Wait())

	require.Len(t, below, 2)
	assert.Equal(t, []int{cmd.Process.Pid, inner}, []int{below[0].PID, below[1].PID})
	assert.LessOrEqual(t, before, below[0].StartTicks)
	assert.GreaterOrEqual(t, TicksAt(time.Now()), below[1].StartTicks)
	assert.Positive(t, LastPID())
}
