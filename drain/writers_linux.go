package drain

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/redhanded-go/redhanded/internal/proc"
)

func killWriters(ctx context.Context, since time.Time, pipes []*os.File) (int, error) {
	ctx, cancel := context.WithTimeout(ctx, DefaultDeadline)
	defer cancel()
	var book ledger
	var explained bool
	finished := within(ctx, func() { explained = hunt(ctx, &book, pipes, warrant{since: proc.TicksAt(since), kill: true}) })
	err := ctx.Err()
	book.settle(ctx)
	killed, left := book.close(slog.New(slog.DiscardHandler))
	if finished && !explained && err == nil {
		err = errors.New("a pipe is held by a writer that cannot be seen")
	}
	for _, p := range left {
		err = errors.Join(err, fmt.Errorf("left alive: %v", p))
	}
	return len(killed), err
}

// A warrant says which holders of a pipe may be killed.
type warrant struct {
	since   uint64 // when the command started, in ticks
	command int    // its PID, if it is known
	kill    bool   // false to report only
	foreign bool   // the command has no descendant left, so no holder is one
}

// hunt kills the writers that the warrant covers, until none is left. It
// reports whether the pipes are free, or held by writers that it saw.
func hunt(ctx context.Context, book *ledger, files []*os.File, w warrant) (explained bool) {
	// One quiet round proves little: a writer may fork and exit behind the scan.
	const quietRounds = 3
	for quiet := 0; quiet < quietRounds; {
		pipes := heldPipes(files)
		if len(pipes) == 0 {
			return true
		}
		last := proc.LastPID()
		struck, spared := w.scan(ctx, book, pipes, last)
		explained = spared
		if quiet++; struck || !spared && proc.LastPID() != last {
			quiet = 0
		}
		if !pause(ctx, 2*time.Millisecond) {
			return false
		}
	}
	return explained || len(heldPipes(files)) == 0
}

func heldPipes(files []*os.File) (pipes []proc.Pipe) {
	for _, f := range files {
		control(f, func(fd uintptr) {
			if pipe, ok := proc.PipeOf(fd); ok && hasWriter(f) {
				pipes = append(pipes, pipe)
			}
		})
	}
	return pipes
}

// scan looks at every process once. It starts at the newest, and strikes as it
// goes, because a writer that keeps forking is not there for long.
func (w warrant) scan(ctx context.Context, book *ledger, pipes []proc.Pipe, last int) (struck, spared bool) {
	pids, _ := proc.List()
	// PIDs wrap around, so age is the distance below the last one.
	newest := max(last, proc.LastPID())
	slices.SortFunc(pids, func(a, b int) int { return cmp.Compare(uint(newest-a), uint(newest-b)) })
	self := os.Getpid()
	for _, pid := range pids {
		if ctx.Err() != nil {
			break
		}
		ends := writeEnds(pid, pipes)
		if len(ends) == 0 {
			continue
		}
		s, err := proc.ReadStat(pid)
		if err != nil || s.Parent == self && !slices.ContainsFunc(ends, survivesExec) {
			continue // a child of ours has all our pipes from fork to exec
		}
		if pid == self {
			spared = true
		} else if reason := w.spare(s); reason != "" {
			book.note(s, false, reason)
			spared = true
		} else {
			strike(ctx, book, s, holdsOutput, func() bool { return len(writeEnds(pid, pipes)) > 0 })
			if book.gaveUpOn(s) {
				spared = true
			} else {
				struck = true
			}
		}
	}
	return struck, spared
}

func writeEnds(pid int, pipes []proc.Pipe) []proc.End {
	return slices.DeleteFunc(proc.Ends(pid, pipes), func(e proc.End) bool { return !e.Writes })
}

func survivesExec(e proc.End) bool { return !e.CloseOnExec }

// spare returns the reason to leave a writer alive, if there is one.
func (w warrant) spare(s proc.Stat) string {
	switch {
	case w.predates(s):
		return isOlder
	case w.foreign || w.command != 0 && w.ofAnotherCommand(s) || w.command == 0 && isAncestor(s.PID):
		return isForeign
	case !w.kill:
		return holdsOutput
	}
	return ""
}

// predates reports whether s started before the command. Within one tick the
// order of PIDs decides, unless they are so far apart that they have wrapped.
func (w warrant) predates(s proc.Stat) bool {
	const wrapped = 1 << 14
	if s.StartTicks != w.since || w.command == 0 {
		return s.StartTicks < w.since
	}
	gap := w.command - s.PID
	return 0 < gap && gap < wrapped || gap < -wrapped
}

// ofAnotherCommand reports whether s descends from another child of ours.
func (w warrant) ofAnotherCommand(s proc.Stat) bool {
	line := lineage(s.PID)
	i := slices.IndexFunc(line, func(a proc.Stat) bool { return a.Parent == os.Getpid() })
	if i < 0 || line[i].PID == w.command {
		return false
	}
	// The command's orphans become our children if we are an init or subreaper.
	var subreaper int32
	_, _, _ = unix.Syscall(unix.SYS_PRCTL, unix.PR_GET_CHILD_SUBREAPER, uintptr(unsafe.Pointer(&subreaper)), 0)
	return w.predates(line[i]) || os.Getpid() != 1 && subreaper == 0
}

func isAncestor(pid int) bool {
	return slices.ContainsFunc(lineage(os.Getpid()), func(a proc.Stat) bool { return a.PID == pid })
}

// lineage returns a process, its parent, and so on.
func lineage(pid int) (line []proc.Stat) {
	for {
		s, err := proc.ReadStat(pid)
		if err != nil || len(line) > 0 && s.StartTicks > line[len(line)-1].StartTicks {
			return line
		}
		line, pid = append(line, s), s.Parent
	}
}

// gaveUpOn reports whether s is recorded as left alive.
func (l *ledger) gaveUpOn(s proc.Stat) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	i, seen := l.index[identity{s.PID, s.StartTicks}]
	return seen && !l.entries[i].killed
}
