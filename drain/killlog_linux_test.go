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

// accounts returns whom a ledger has as killed and left, once ctx is done.
func accounts(ctx context.Context, book *ledger) (killed, left []Process) {
	book.settle(ctx)
	return book.close(slog.New(slog.DiscardHandler))
}

func TestLedgerHasEachProcessOnce(t *testing.T) {
	gone := func(pid int) proc.Stat { return proc.Stat{PID: -pid} }
	var book ledger
	book.adopt([]Process{{PID: -1}}, []Process{{PID: -2, Reason: "first"}})
	book.note(gone(2), false, "second")
	for pid, killed := range [][2]bool{3: {false, false}, 4: {false, true}, 5: {true, false}, 6: {true, true}} {
		if pid >= 3 {
			book.note(gone(pid), killed[0], "first")
			book.note(gone(pid), killed[1], "second")
			assert.Equal(t, pid == 3, book.gaveUpOn(gone(pid)))
		}
	}
	book.settle(soon(t))
	var log bytes.Buffer
	killed, left := book.close(slog.New(slog.NewTextHandler(&log, nil)))
	assert.Equal(t, []Process{{-1, "", ""}, {-4, "", "second"}, {-5, "", "first"}, {-6, "", "first"}}, killed)
	assert.Equal(t, []Process{{-2, "", "first"}, {-3, "", "first"}}, left)
	assert.Equal(t, 2, strings.Count(log.String(), "left a process alive"))
	assert.False(t, new(ledger).gaveUpOn(gone(3)))
}

func TestKilledMeansSeenDead(t *testing.T) {
	spared, slow := background(t, exec.Command("sleep", "60")), exec.Command("sleep", "60")
	earlier := spared
	earlier.StartTicks--
	var book ledger
	book.note(spared, false, isOlder)
	book.note(earlier, true, inGroup)
	book.note(background(t, slow), true, inGroup)
	time.AfterFunc(5*time.Millisecond, func() { _ = slow.Process.Kill() })
	ctx := soon(t)
	killed, left := accounts(ctx, &book)
	assert.NoError(t, ctx.Err())
	assert.Equal(t, []int{spared.PID, slow.Process.Pid}, pids(killed))
	assert.Equal(t, []Process{{spared.PID, spared.Command, isOlder}}, left)
}

func TestOnlySurvivorsAreLeftAtTheDeadline(t *testing.T) {
	survivor, dead := background(t, exec.Command("sleep", "60")), stat(t, fixtures.Zombie(t).PID)
	synctest.Test(t, func(t *testing.T) {
		var book ledger
		book.note(survivor, true, inGroup)
		book.note(dead, true, inGroup)
		began := time.Now()
		killed, left := accounts(cancelled(), &book)
		assert.Zero(t, time.Since(began))
		assert.Equal(t, []int{dead.PID}, pids(killed))
		assert.Equal(t, []Process{{survivor.PID, survivor.Command, survived}}, left)
	})
}

func TestStrikeLooksAgain(t *testing.T) {
	tidy(t)
	p := fixtures.Owner(t)
	s := stat(t, p.PID)
	earlier := s
	earlier.StartTicks--
	yes := func() bool { return true }
	var book ledger
	strike(t.Context(), &book, earlier, holdsOutput, yes)
	strike(t.Context(), &book, s, holdsOutput, func() bool { return false })
	strike(cancelled(), &book, s, holdsOutput, yes)
	strike(t.Context(), &book, stat(t, fixtures.Zombie(t).PID), holdsOutput, yes)
	strike(t.Context(), &book, proc.Stat{PID: fixtures.DeadPID(t)}, holdsOutput, func() bool { panic("it is gone") })
	assert.Empty(t, book.entries)
	assert.True(t, p.Alive())

	strike(t.Context(), &book, s, holdsOutput, yes)
	assert.False(t, p.Alive())
	killed, _ := accounts(soon(t), &book)
	assert.Equal(t, []Process{{p.PID, "sleep", holdsOutput}}, killed)

	p = fixtures.Owner(t)
	book = ledger{}
	strike(t.Context(), &book, stat(t, p.PID), holdsOutput, func() bool { p.Kill(); return true })
	assert.Empty(t, book.entries, "it died by another hand")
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
	var book ledger
	var saw sighting
	without(t, unix.CAP_KILL, func() { saw = warrant{kill: true}.scan(t.Context(), &book, pipes) })
	assert.True(t, saw.spared)
	assert.False(t, saw.struck)
	_, left := accounts(soon(t), &book)
	assert.Equal(t, []Process{{s.PID, "sh", survived}}, left)
}
