//go:build !linux

package worker

import "time"

// freeMemory returns 0, so that there are no spare workers. They start only when a run is seen to wait.
func freeMemory() int64 { return 0 }

// Activity never reports that the worker's processes wait, since only Linux shows that.
func (w *Worker) Activity() (cpu time.Duration, waits bool) { return 0, false }

// Blocked always returns false, for the same reason.
func (w *Worker) Blocked(time.Duration) bool { return false }
