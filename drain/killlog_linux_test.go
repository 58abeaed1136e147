package drain

import (
	"bytes"
	"context"
	"log/slog"
	"os"
	"os/exec"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"golang.org/x/sys/unix"

	"github.com/redhanded-go/redhanded/fixtures"
	"github.com/redhanded-go/redhanded/internal/proc"
)

// outcomes waits for the signaled processes, and returns those that were killed
// and left.
func outcomes(ctx context.Context, kills *killLog) (killed, left []Process) {
	kills.waitForDeaths(ctx)
	return kills.close(slog.New(slog.DiscardHandler))
}

func TestKillLogHasEachProcessOnce(t *testing.T) {
	gone := func(pid int) proc.Stat { return proc.Stat{PID: -pid} }
	var kills killLog
	kills.addAll([]Process{{PID: -1}}, []Process{{PID: -2, Reason: "first"}})
	kills.record(gone(2), false, "second")
	for pid, killed := range [][2]bool{3: {false, false}, 4: {false, true}, 5: {true, false}, 6: {true, true}} {
		if pid >= 3 {
			kills.record(gone(pid), killed[0], "first")
			kills.record(gone(pid), killed[1], "second")
			assert.Equal(t, pid == 3, kills.leftAlive(gone(pid)))
		}
	}
	kills.waitForDeaths(timeoutContext(t))
	var log bytes.Buffer
	killed, left := kills.close(slog.New(slog.NewTextHandler(&log, nil)))
	assert.Equal(t, []Process{{-1, "", ""}, {-4, "", "second"}, {-5, "", "first"}, {-6, "", "first"}}, killed)
	assert.Equal(t, []Process{{-2, "", "first"}, {-3, "", "first"}}, left)
	assert.Equal(t, 2, strings.Count(log.String(), "left a process alive"))
	assert.False(t, new(killLog).leftAlive(gone(3)))
}

func TestKilledMeansSeenDead(t *testing.T) {
	spared, slow := background(t, exec.Command("sleep", "60")), exec.Command("sleep", "60")
	earlier := spared
	earlier.StartTicks--
	var kills killLog
	kills.record(spared, false, isOlder)
	kills.record(earlier, true, inGroup)
	kills.record(background(t, slow), true, inGroup)
	time.AfterFunc(5*time.Millisecond, func() { _ = slow.Process.Kill() })
	ctx := timeoutContext(t)
	killed, left := outcomes(ctx, &kills)
	assert.NoError(t, ctx.Err())
	assert.Equal(t, []int{spared.PID, slow.Process.Pid}, pids(killed))
	assert.Equal(t, []Process{{spared.PID, spared.Command, isOlder}}, left)
}

func TestOnlySurvivorsAreLeftAtTheDeadline(t *testing.T) {
	survivor, dead := background(t, exec.Command("sleep", "60")), stat(t, fixtures.Zombie(t).PID)
	synctest.Test(t, func(t *testing.T) {
		var kills killLog
		kills.record(survivor, true, inGroup)
		kills.record(dead, true, inGroup)
		began := time.Now()
		killed, left := outcomes(cancelled(), &kills)
		assert.Zero(t, time.Since(began))
		assert.Equal(t, []int{dead.PID}, pids(killed))
		assert.Equal(t, []Process{{survivor.PID, survivor.Command, survived}}, left)
	})
}

func TestKillIfSameChecksAgain(t *testing.T) {
	verifyNoLeaks(t)
	p := fixtures.Owner(t)
	s := stat(t, p.PID)
	earlier := s
	earlier.StartTicks--
	yes := func() bool { return true }
	var kills killLog
	killIfSame(t.Context(), &kills, earlier, holdsOutput, yes)
	killIfSame(t.Context(), &kills, s, holdsOutput, func() bool { return false })
	killIfSame(cancelled(), &kills, s, holdsOutput, yes)
	killIfSame(t.Context(), &kills, stat(t, fixtures.Zombie(t).PID), holdsOutput, yes)
	killIfSame(t.Context(), &kills, proc.Stat{PID: fixtures.DeadPID(t)}, holdsOutput, func() bool { panic("it is gone") })
	assert.Empty(t, kills.entries)
	assert.True(t, p.Alive())

	killIfSame(t.Context(), &kills, s, holdsOutput, yes)
	assert.False(t, p.Alive())
	killed, _ := outcomes(timeoutContext(t), &kills)
	assert.Equal(t, []Process{{p.PID, "sleep", holdsOutput}}, killed)

	p = fixtures.Owner(t)
	kills = killLog{}
	killIfSame(t.Context(), &kills, stat(t, p.PID), holdsOutput, func() bool { p.Kill(); return true })
	assert.Empty(t, kills.entries, "it died by another hand")
}

func TestWriterThatCannotBeKilledIsLeft(t *testing.T) {
	r, w := pipe(t)
	cmd := sh(`exec ` + asNobody(t) + `sh -c 'echo; read _'`)
	cmd.Stdin, _ = pipe(t)
	cmd.Stdout = w
	s := background(t, cmd)
	w.Close()
	_, _ = r.Read(make([]byte, 1))
	pipes := heldPipes([]*os.File{r})
	if len(writeEnds(s.PID, pipes)) == 0 {
		t.Skip("cannot see another user's descriptors")
	}
	var kills killLog
	var found scanResult
	withoutCapability(t, unix.CAP_KILL, func() { found = killPolicy{kill: true}.scan(t.Context(), &kills, pipes) })
	assert.True(t, found.spared)
	assert.False(t, found.killed)
	_, left := outcomes(timeoutContext(t), &kills)
	assert.Equal(t, []Process{{s.PID, "sh", survived}}, left)
}
