//go:build !linux

package worker

import "time"

// freeMemory leaves no room for spare workers, which would never be seen to be useful.
func freeMemory() int64 { return 0 }

// Activity never reports that the worker's processes wait, since only Linux shows that.
func (w *Worker) Activity() (cpu time.Duration, waits bool) { return 0, false }

// Blocked always returns false, for the same reason.
func (w *Worker) Blocked(time.Duration) bool { return false }
