package drain

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/redhanded-go/redhanded/internal/proc"
)

// These are the values of [Process.Reason].
const (
	inGroup      = "was still in the command's process group"
	isDescendant = "outlived the command that started it"
	holdsOutput  = "held the command's output open"
	isOlder      = "holds the output, but is older than the command"
	isForeign    = "holds the output, but was not started by the command"
	survived     = "could not be killed"
)

// A killLog records the processes that were killed or left alive. It has one
// entry for each process, however often the process is found. A scan that has
// outlasted the deadline may still write to it.
type killLog struct {
	mu      sync.Mutex
	entries []entry
	index   map[identity]int
	// unfinished is true if a supervisor killed a process that was running or was a
	// filter, or if a process was killed on a system that cannot tell.
	unfinished bool
}

type identity struct {
	pid   int
	start uint64
}

type entry struct {
	Process
	start  uint64
	killed bool
	// dying is true until a killed process has been seen dead.
	dying bool
}

// record records that s was signaled, or that it was left alive.
func (l *killLog) record(s proc.Stat, killed bool, reason string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	e := entry{Process{s.PID, s.Command, reason}, s.StartTicks, killed, killed}
	id := identity{s.PID, s.StartTicks}
	if i, seen := l.index[id]; seen {
		if killed && !l.entries[i].killed {
			l.entries[i] = e
		}
		return
	}
	if l.index == nil {
		l.index = make(map[identity]int)
	}
	l.index[id] = len(l.entries)
	l.entries = append(l.entries, e)
}

// addAll adds the final results that a supervisor reported.
func (l *killLog) addAll(killed, left []Process) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for i, p := range slices.Concat(killed, left) {
		l.entries = append(l.entries, entry{Process: p, killed: i < len(killed)})
	}
}

// leftAlive reports whether s is recorded as left alive.
func (l *killLog) leftAlive(s proc.Stat) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	i, seen := l.index[identity{s.PID, s.StartTicks}]
	return seen && !l.entries[i].killed
}

// waitForDeaths waits until every signaled process is dead, or ctx is done.
func (l *killLog) waitForDeaths(ctx context.Context) {
	l.mu.Lock()
	entries := slices.Clone(l.entries)
	l.mu.Unlock()
	// Check each process once even if ctx is already done.
	check, cancel := context.WithCancel(context.Background())
	defer cancel() //mutate:ignore nothing waits on look once settle has returned
	defer context.AfterFunc(ctx, func() { time.AfterFunc(finalCheckTime, cancel) })()
	within(check, func() {
		for i, e := range entries {
			if !e.dying {
				continue
			}
			dead := e.dead()
			//mutate:ignore constant: any short pause will do
			for !dead && pause(ctx, time.Millisecond) {
				dead = e.dead()
			}
			l.mu.Lock()
			l.entries[i].dying = !dead
			l.mu.Unlock()
		}
	})
}

// finalCheckTime is how long waitForDeaths may run after the deadline.
const finalCheckTime = 50 * time.Millisecond

func (e entry) dead() bool {
	s, err := proc.ReadStat(e.PID)
	return err != nil || s.Dead() || s.StartTicks != e.start
}

// close logs the entries and returns them.
func (l *killLog) close(logger *slog.Logger) (killed, left []Process) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, e := range l.entries {
		if e.dying {
			e.killed = false
			e.Reason = survived
		}
		if e.killed {
			killed = append(killed, e.Process)
			logger.Warn("killed a process", "pid", e.PID, "command", e.Command, "reason", e.Reason)
		} else if !slices.ContainsFunc(left, func(p Process) bool { return p.PID == e.PID }) {
			left = append(left, e.Process)
			logger.Warn("left a process alive", "pid", e.PID, "command", e.Command, "reason", e.Reason)
		}
	}
	return killed, left
}
