package proc

import "time"

// An Identity distinguishes a process from every other process that has had its
// PID. A field that the system does not provide is zero. macOS and Windows
// provide only the PID and StartTicks.
type Identity struct {
	PID        int
	Boot       string // the kernel's boot id
	Namespace  uint64 // inode of the PID namespace in which PID counts
	StartTicks uint64
	Inode      uint64 // on pidfs, since Linux 6.9
}

// A Presence describes the process that has a PID at one moment.
type Presence struct {
	// Identity has the caller's Boot and Namespace even if Exists is false.
	Identity
	Exists bool // a process has the PID, or that cannot be ruled out
	Exited bool // it is a zombie with no thread left
}

// Start is a reading of when a process started. The true time lies between
// Time and Time+Slack.
type Start struct {
	Time  time.Time
	Slack time.Duration
}
