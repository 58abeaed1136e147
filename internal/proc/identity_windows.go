package proc

import "syscall"

// GroupExists is false: Windows has no process groups in the Unix sense.
func GroupExists(int) bool { return false }

// GroupMembers finds every group empty.
func GroupMembers(int) (live []int, empty bool) { return nil, true }

// SignalLedGroup reaches nobody.
func SignalLedGroup(int, syscall.Signal) (reached bool, err error) { return false, nil }
