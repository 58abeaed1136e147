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
	if err == nil && !accountedFor { // with time left, the hunt has finished
		err = errors.New("a pipe is held by a writer that cannot be seen")
	}
	for _, p := range left {
		err = errors.Join(err, fmt.Errorf("left alive: %v", p))
	}
	return len(killed), err
}

// hunt kills the writers that the warrant covers, until none is left. It
// reports whether the pipes are free, or held by writers that it saw.
func killHolders(ctx context.Context, kills *killLog, files []*os.File, policy killPolicy) (accountedFor bool) {
	held := func() bool { return len(heldPipes(files)) > 0 }
	return scanUntilFree(ctx, held, func() scanResult { return policy.scan(ctx, kills, heldPipes(files)) })
}

// A sighting is what one scan came upon.
type scanResult struct {
	killed bool // a writer, which it killed
	spared bool // a writer that stays
	forked bool // some process started meanwhile
}

// untilQuiet scans for as long as that may free the pipes.
func scanUntilFree(ctx context.Context, held func() bool, scan func() scanResult) (accountedFor bool) {
	// One quiet round proves little: a writer may fork and exit behind the scan.
	const quietRounds = 3
	for quiet := 0; held(); {
		if quiet == quietRounds {
			return accountedFor
		}
		found := scan()
		accountedFor = found.spared
		if quiet++; found.killed || found.forked && !found.spared {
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

// scan looks at every process once. It starts at the newest, and strikes as it
// goes, because a writer that keeps forking is not there for long.
func (policy killPolicy) scan(ctx context.Context, kills *killLog, pipes []proc.Pipe) (found scanResult) {
	self, last := os.Getpid(), proc.LastPID()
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
			continue // a child of ours has all our pipes from fork to exec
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

// newestFirst sorts PIDs by age. They wrap around, so that is the distance
// below the last one given out.
func newestFirst(pids []int, last int) {
	slices.SortFunc(pids, func(a, b int) int { return cmp.Compare(uint(last-a), uint(last-b)) })
}

func writeEnds(pid int, pipes []proc.Pipe) []proc.End {
	return slices.DeleteFunc(proc.Ends(pid, pipes), func(e proc.End) bool { return !e.Writes })
}

func survivesExec(e proc.End) bool { return !e.CloseOnExec }
