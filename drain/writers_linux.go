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

	"github.com/redhanded-go/redhanded/internal/proc"
)

func killWriters(ctx context.Context, since time.Time, pipes []*os.File) (int, error) {
	ctx, cancel := context.WithTimeout(ctx, DefaultDeadline)
	defer cancel() //mutate:ignore it only frees a timer early
	var kills killLog
	var accountedFor bool
	within(ctx, func() {
		accountedFor = killHolders(ctx, &kills, pipes, killPolicy{since: proc.TicksAt(since), kill: true})
	})
	err := ctx.Err()
	kills.waitForDeaths(ctx)
	killed, left := kills.close(slog.New(slog.DiscardHandler))
	if err == nil && !accountedFor { // There is time left, so killHolders has returned.
		err = errors.New("a pipe is held by a writer that cannot be seen")
	}
	for _, p := range left {
		err = errors.Join(err, fmt.Errorf("left alive: %v", p))
	}
	return len(killed), err
}

// killHolders kills the writers that the policy allows, until none is left. It
// reports whether the pipes are now free or held by writers that it could see.
func killHolders(ctx context.Context, kills *killLog, files []*os.File, policy killPolicy) (accountedFor bool) {
	held := func() bool { return len(heldPipes(files)) > 0 }
	return scanUntilFree(ctx, held, func() scanResult { return policy.scan(ctx, kills, heldPipes(files)) })
}

// A scanResult says what one scan found.
type scanResult struct {
	killed bool // the scan killed a writer
	spared bool // the scan left a writer alive
	forked bool // some process started during the scan
}

// scanUntilFree repeats scan for as long as another scan may free the pipes.
func scanUntilFree(ctx context.Context, held func() bool, scan func() scanResult) (accountedFor bool) {
	// One empty scan proves little, because a writer may fork and exit while it runs.
	const quietRounds = 3
	for quiet := 0; held(); {
		if quiet == quietRounds {
			return accountedFor
		}
		found := scan()
		accountedFor = found.spared
		quiet++
		if found.killed || found.forked && !found.spared {
			quiet = 0
		}
		if !pause(ctx, 2*time.Millisecond) {
			return false
		}
	}
	return true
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

// scan checks every process once. It starts with the newest and kills each
// writer as soon as it is found, because a writer that keeps forking is
// short-lived.
func (policy killPolicy) scan(ctx context.Context, kills *killLog, pipes []proc.Pipe) (found scanResult) {
	self := os.Getpid()
	last := proc.LastPID()
	pids, _ := proc.List()
	newestFirst(pids, proc.LastPID())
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
			continue // Between fork and exec, any child of this process has all of its pipes.
		}
		if pid == self {
			found.spared = true
			continue
		}
		if reason := policy.reasonToSpare(s); reason != "" {
			kills.record(s, false, reason)
			found.spared = true
			continue
		}
		killIfSame(ctx, kills, s, holdsOutput, func() bool { return len(writeEnds(pid, pipes)) > 0 })
		if kills.leftAlive(s) {
			found.spared = true
		} else {
			found.killed = true
		}
	}
	found.forked = proc.LastPID() != last
	return found
}

// newestFirst sorts PIDs by age. PIDs wrap around, so age is measured as the
// distance below the last PID that was assigned.
func newestFirst(pids []int, last int) {
	slices.SortFunc(pids, func(a, b int) int { return cmp.Compare(uint(last-a), uint(last-b)) })
}

func writeEnds(pid int, pipes []proc.Pipe) []proc.End {
	return slices.DeleteFunc(proc.Ends(pid, pipes), func(e proc.End) bool { return !e.Writes })
}

func survivesExec(e proc.End) bool { return !e.CloseOnExec }
