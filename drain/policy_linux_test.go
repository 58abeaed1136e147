package drain

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/redhanded-go/redhanded/internal/proc"
)

func TestStrangersAreSpared(t *testing.T) {
	for name, c := range map[string]struct {
		reason, script string
		way            Option
		killed         int
	}{
		"older":                  {isOlder, "", brief, 0},
		"younger":                {isForeign, "", brief, 0},
		"beside a supervisor":    {isForeign, "", All(), 0},
		"after a sweep for more": {isForeign, "sleep 60 &", All(), 1},
	} {
		t.Run(name, func(t *testing.T) {
			var g *guest
			if c.reason == isOlder {
				g = newGuest(t)
			}
			var out bytes.Buffer
			in, release := pipe(t)
			cmd := sh(`cat; echo last; ` + c.script)
			cmd.Stdin, cmd.Stdout = in, &out
			e, err := Start(t.Context(), cmd, Grace(0), c.way)
			require.NoError(t, err)
			if g == nil {
				g = newGuest(t)
			}
			g.take(t, fmt.Sprintf("/proc/%d/fd/1", e.PID()))
			release.Close()
			res, err := e.Wait()
			require.NoError(t, err)
			assert.Equal(t, "last\n", out.String())
			assert.False(t, res.Complete)
			assert.Len(t, res.Killed, c.killed)
			assert.Equal(t, []Process{{g.cmd.Process.Pid, "sh", c.reason}}, res.Left)
			assert.True(t, alive(g.cmd.Process.Pid))
		})
	}
}

func TestAgeWithinOneTick(t *testing.T) {
	for _, c := range []struct {
		command, holder int
		ticks           uint64
		older           bool
	}{
		{500, 900, 6, true}, {500, 400, 8, false},
		{500, 499, 7, true}, {500, 501, 7, false}, {500, 500, 7, false},
		{32760, 305, 7, false}, {305, 32760, 7, true},
		{16385, 2, 7, true}, {16386, 2, 7, false}, {2, 16386, 7, false}, {2, 16387, 7, true},
		{0, 32760, 7, false}, {0, 499, 6, true},
	} {
		w := warrant{since: 7, command: c.command}
		assert.Equal(t, c.older, w.predates(proc.Stat{PID: c.holder, StartTicks: c.ticks}), "%+v", c)
	}
}

func TestWhoseChildIsIt(t *testing.T) {
	if !apart(t, (*exec.Cmd).Run) { // it becomes a subreaper
		return
	}
	var older, command, younger proc.Stat
	for _, s := range []*proc.Stat{&older, &command, &younger} {
		*s = background(t, exec.Command("sleep", "60"))
	}
	w := warrant{since: command.StartTicks, command: command.PID, kill: true}
	assert.Empty(t, w.spare(command))
	assert.Equal(t, isForeign, w.spare(younger))
	assert.Empty(t, warrant{kill: true}.spare(younger), "with no command known, any child may be it")

	require.NoError(t, unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0))
	assert.Empty(t, w.spare(younger), "it may be the command's orphan")
	assert.True(t, w.ofAnotherCommand(older))
}

func TestLineageEndsAtARecycledPID(t *testing.T) {
	table := map[int]proc.Stat{
		5: {PID: 5, Parent: 4, StartTicks: 9}, 4: {PID: 4, Parent: 3, StartTicks: 7},
		3: {PID: 3, Parent: 2, StartTicks: 7}, 2: {PID: 2, Parent: 1, StartTicks: 8},
	}
	read := func(pid int) (proc.Stat, error) {
		if s, ok := table[pid]; ok {
			return s, nil
		}
		return proc.Stat{}, proc.ErrGone
	}
	assert.Equal(t, []proc.Stat{table[5], table[4], table[3]}, lineage(5, read))
	assert.Equal(t, []proc.Stat{table[3]}, lineage(3, read))
	assert.Equal(t, []proc.Stat{table[2]}, lineage(2, read))
}

func TestNewestFirst(t *testing.T) {
	pids := []int{1, 300, 310, 400, 32000}
	newestFirst(pids, 310)
	assert.Equal(t, []int{310, 300, 1, 32000, 400}, pids)
}

func TestWhenAHuntEnds(t *testing.T) {
	quiet, struck, spared, forks := sighting{}, sighting{struck: true}, sighting{spared: true}, sighting{forks: true}
	busy := sighting{spared: true, forks: true}
	for name, c := range map[string]struct {
		scans            []sighting // all that it must make
		freed, explained bool
	}{
		"no writer":                  {nil, true, true},
		"one writer":                 {[]sighting{struck}, true, true},
		"gone in the last round":     {[]sighting{quiet, quiet, quiet}, true, true},
		"unseen":                     {[]sighting{quiet, quiet, quiet}, false, false},
		"one that stays":             {[]sighting{spared, busy, spared}, false, true},
		"it went, and one is unseen": {[]sighting{spared, spared, quiet}, false, false},
		"a kill is not quiet":        {[]sighting{quiet, quiet, struck, quiet, quiet, quiet}, false, false},
		"nor is a fork":              {[]sighting{quiet, forks, quiet, quiet, quiet}, false, false},
		"out of time":                {[]sighting{struck, struck, struck, struck, struck, spared, spared, spared}, false, false},
	} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), 15*time.Millisecond)
			defer cancel()
			rest := c.scans
			held := func() bool { return len(rest) > 0 || !c.freed }
			assert.Equal(t, c.explained, untilQuiet(ctx, held, func() (next sighting) {
				require.NotEmpty(t, rest, name)
				next, rest = rest[0], rest[1:]
				return next
			}), name)
			assert.Empty(t, rest, name)
		})
	}
}

// forking starts a process each time that a scan asks whether it has time left.
type forking struct{ context.Context }

func (forking) Err() error { return exec.Command("true").Run() }

func TestWhatAScanSees(t *testing.T) {
	if !apart(t, isolated(t)) {
		return
	}
	r, w := pipe(t)
	pipes := heldPipes([]*os.File{r})
	scan := func(ctx context.Context, w warrant) sighting {
		saw := w.scan(ctx, new(ledger), pipes)
		saw.forks = false // a new thread counts as one
		return saw
	}
	assert.Equal(t, sighting{spared: true}, scan(t.Context(), warrant{kill: true}), "this process")
	assert.Equal(t, sighting{}, scan(cancelled(), warrant{kill: true}))
	assert.True(t, warrant{}.scan(forking{t.Context()}, new(ledger), pipes).forks)

	var writers []int
	for range 2 {
		cmd := exec.Command("sleep", "60")
		cmd.Stdout = w
		writers = append([]int{background(t, cmd).PID}, writers...)
	}
	w.Close()
	var book ledger
	assert.True(t, warrant{}.scan(t.Context(), &book, pipes).spared)
	_, left := accounts(soon(t), &book)
	assert.Equal(t, writers, pids(left), "the newest first")
	assert.Equal(t, sighting{struck: true}, scan(t.Context(), warrant{kill: true}))
}

func TestWriterThatCannotBeSeen(t *testing.T) {
	if !apart(t, isolated(t)) {
		return
	}
	r, w := pipe(t)
	ours, _ := socketPair(t)
	// A descriptor that is on its way through a socket belongs to no process.
	require.NoError(t, newWire[order, report](ours).send(order{}, int(w.Fd())))
	w.Close()
	n, err := KillWriters(soon(t), time.Now(), r)
	assert.Zero(t, n)
	assert.EqualError(t, err, "a pipe is held by a writer that cannot be seen")
}

func TestOnlyPipesAreHunted(t *testing.T) {
	socket, _ := socketPair(t)
	assert.Empty(t, heldPipes([]*os.File{socket}))
}
