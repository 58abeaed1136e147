package proc

import "time"

// Activity describes the work that a process has done so far. It can be read
// only on Linux.
type Activity struct {
	CPU     time.Duration // includes the children that the process has waited for
	Written int64         // bytes written to any file, pipe or terminal
	Running bool          // some thread is running, or is waiting for a processor or a disk
}
