package worker

import (
	"sync"
	"time"

	"github.com/redhanded-go/redhanded/internal/proc"
)

// freeMemory returns what was free before any spare worker took some of it.
var freeMemory = sync.OnceValue(proc.FreeMemory)

// Activity returns the CPU time of the worker's current processes, and whether all of
// them are seen to wait. It may be called while the worker is running them.
func (w *Worker) Activity() (cpu time.Duration, waits bool) {
	supervisor := w.running.Load()
	if supervisor == nil {
		return 0, false
	}
	tree := proc.Descendants(supervisor.PID())
	// A run whose first process has exited is about to end. A child that has exited may stay for long.
	waits = len(tree) > 0 && !tree[0].Dead()
	for _, process := range tree {
		activity := proc.ReadActivity(process.PID)
		cpu += activity.CPU
		waits = waits && !activity.Running
	}
	return cpu, waits
}

// Blocked reports whether the worker runs one Go program, which can do nothing for at least
// the given time. It may be called while the worker is running it.
func (w *Worker) Blocked(atLeast time.Duration) bool {
	supervisor := w.running.Load()
	if supervisor == nil {
		return false
	}
	tree := proc.Descendants(supervisor.PID())
	return len(tree) == 1 && proc.Blocked(tree[0].PID, atLeast)
}
