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

func TestUnrelatedHoldersAreSpared(t *testing.T) {
	for name, c := range map[string]struct {
		reason, script string
		way            Option
		killed         int
	}{
		"older":                  {isOlder, "", shortGrace, 0},
		"younger":                {isForeign, "", shortGrace, 0},
		"beside a supervisor":    {isForeign, "", All(), 0},
		"after a sweep for more": {isForeign, "sleep 60 &", All(), 1},
	} {
		t.Run(name, func(t *testing.T) {
			var g *outsider
			if c.reason == isOlder {
				g = newOutsider(t)
			}
			var out bytes.Buffer
			in, release := pipe(t)
			cmd := sh(`cat; echo last; ` + c.script)
			cmd.Stdin, cmd.Stdout = in, &out
			e, err := Start(t.Context(), cmd, Grace(0), c.way)
			require.NoError(t, err)
			if g == nil {
				g = newOutsider(t)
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
		w := killPolicy{since: 7, command: c.command}
		assert.Equal(t, c.older, w.predates(proc.Stat{PID: c.holder, StartTicks: c.ticks}), "%+v", c)
	}
}

func TestChildOfAnotherCommandIsSpared(t *testing.T) {
	if !inOwnProcess(t, (*exec.Cmd).Run) { // it becomes a subreaper
		return
	}
	var older, command, younger proc.Stat
	for _, s := range []*proc.Stat{&older, &command, &younger} {
		*s = background(t, exec.Command("sleep", "60"))
	}
	w := killPolicy{since: command.StartTicks, command: command.PID, kill: true}
	assert.Empty(t, w.reasonToSpare(command))
	assert.Equal(t, isForeign, w.reasonToSpare(younger))
	assert.Empty(t, killPolicy{kill: true}.reasonToSpare(younger), "with no command known, any child may be it")

	require.NoError(t, unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0))
	assert.Empty(t, w.reasonToSpare(younger), "it may be the command's orphan")
	assert.True(t, w.ofAnotherCommand(older))
}

func TestAncestryEndsAtARecycledPID(t *testing.T) {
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
	assert.Equal(t, []proc.Stat{table[5], table[4], table[3]}, ancestry(5, read))
	assert.Equal(t, []proc.Stat{table[3]}, ancestry(3, read))
	assert.Equal(t, []proc.Stat{table[2]}, ancestry(2, read))
}

func TestNewestFirst(t *testing.T) {
	pids := []int{1, 300, 310, 400, 32000}
	newestFirst(pids, 310)
	assert.Equal(t, []int{310, 300, 1, 32000, 400}, pids)
}

func TestScanUntilFree(t *testing.T) {
	quiet, killed, spared, forked := scanResult{}, scanResult{killed: true}, scanResult{spared: true}, scanResult{forked: true}
	busy := scanResult{spared: true, forked: true}
	for name, c := range map[string]struct {
		scans               []scanResult // all that it must make
		freed, accountedFor bool
	}{
		"no writer":                  {nil, true, true},
		"one writer":                 {[]scanResult{killed}, true, true},
		"gone in the last round":     {[]scanResult{quiet, quiet, quiet}, true, true},
		"unseen":                     {[]scanResult{quiet, quiet, quiet}, false, false},
		"one that stays":             {[]scanResult{spared, busy, spared}, false, true},
		"it went, and one is unseen": {[]scanResult{spared, spared, quiet}, false, false},
		"a kill is not quiet":        {[]scanResult{quiet, quiet, killed, quiet, quiet, quiet}, false, false},
		"nor is a fork":              {[]scanResult{quiet, forked, quiet, quiet, quiet}, false, false},
		"out of time":                {[]scanResult{killed, killed, killed, killed, killed, spared, spared, spared}, false, false},
	} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), 15*time.Millisecond)
			defer cancel()
			rest := c.scans
			held := func() bool { return len(rest) > 0 || !c.freed }
			assert.Equal(t, c.accountedFor, scanUntilFree(ctx, held, func() (next scanResult) {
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

func TestScanResult(t *testing.T) {
	if !inOwnProcess(t, isolated(t)) {
		return
	}
	r, w := pipe(t)
	pipes := heldPipes([]*os.File{r})
	scan := func(ctx context.Context, w killPolicy) scanResult {
		found := w.scan(ctx, new(killLog), pipes)
		found.forked = false // a new thread counts as one
		return found
	}
	assert.Equal(t, scanResult{spared: true}, scan(t.Context(), killPolicy{kill: true}), "this process")
	assert.Equal(t, scanResult{}, scan(cancelled(), killPolicy{kill: true}))
	assert.True(t, killPolicy{}.scan(forking{t.Context()}, new(killLog), pipes).forked)

	var writers []int
	for range 2 {
		cmd := exec.Command("sleep", "60")
		cmd.Stdout = w
		writers = append([]int{background(t, cmd).PID}, writers...)
	}
	w.Close()
	var kills killLog
	assert.True(t, killPolicy{}.scan(t.Context(), &kills, pipes).spared)
	_, left := outcomes(timeoutContext(t), &kills)
	assert.Equal(t, writers, pids(left), "the newest first")
	assert.Equal(t, scanResult{killed: true}, scan(t.Context(), killPolicy{kill: true}))
}

func TestWriterThatCannotBeSeen(t *testing.T) {
	if !inOwnProcess(t, isolated(t)) {
		return
	}
	r, w := pipe(t)
	ours, _ := socketPair(t)
	// A descriptor that is on its way through a socket belongs to no process.
	require.NoError(t, newConn[request, report](ours).send(request{}, int(w.Fd())))
	w.Close()
	n, err := KillWriters(timeoutContext(t), time.Now(), r)
	assert.Zero(t, n)
	assert.EqualError(t, err, "a pipe is held by a writer that cannot be seen")
}

func TestHeldPipesSkipsSockets(t *testing.T) {
	socket, _ := socketPair(t)
	assert.Empty(t, heldPipes([]*os.File{socket}))
}
