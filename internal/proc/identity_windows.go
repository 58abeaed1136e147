package proc

import "syscall"

// GroupExists returns false, because Windows has no Unix process groups.
func GroupExists(int) bool { return false }

// GroupMembers reports that the group is empty.
func GroupMembers(int) (live []int, empty bool) { return nil, true }

// SignalLedGroup signals no process.
func SignalLedGroup(int, syscall.Signal) (reached bool, err error) { return false, nil }
