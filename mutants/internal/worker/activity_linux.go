package worker

import (
	"time"

	"github.com/redhanded-go/redhanded/internal/proc"
)

const seesActivity = true

// Activity returns the CPU time of the worker's current processes, and whether all of
// them are seen to wait. It may be called while the worker is running them.
func (w *Worker) Activity() (cpu time.Duration, waits bool) {
	supervisor := w.running.Load()
	if supervisor == nil {
		return 0, false
	}
	tree := proc.Descendants(supervisor.PID())
	waits = len(tree) > 0
	for _, process := range tree {
		activity := proc.ReadActivity(process.PID)
		cpu += activity.CPU
		waits = waits && !activity.Running && !process.Dead()
	}
	return cpu, waits
}
