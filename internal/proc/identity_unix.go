//go:build unix

package proc

import (
	"errors"
	"slices"
	"syscall"
)

// signalable reports whether a process, or for a negative number a process
// group, exists. Unlike /proc, kill also finds those hidden from this user.
func signalable(target int) bool { return !errors.Is(syscall.Kill(target, 0), syscall.ESRCH) }

// GroupExists reports whether a process group has a member, zombies included.
func GroupExists(group int) bool { return group > 1 && signalable(-group) }

// GroupMembers returns the live members of a process group that can be seen,
// and whether the group is proven to have none.
func GroupMembers(group int) (live []int, empty bool) {
	// A member may fork and exit while the list is read, so only the same
	// zombies twice in a row show that nothing else is there.
	var before []int
	for range 3 {
		if !GroupExists(group) {
			return nil, true
		}
		live, zombies := scanGroup(group)
		if len(live) > 0 {
			return live, false
		}
		if len(zombies) > 0 && slices.Equal(zombies, before) {
			return nil, true
		}
		before = zombies
	}
	return nil, false
}

func scanGroup(group int) (live, zombies []int) {
	if !procIsOurs() {
		return nil, nil
	}
	pids, _ := List() // seeing nobody proves nothing to the caller
	for _, pid := range pids {
		if !inGroup(pid, group) {
			continue
		}
		switch p := Inspect(pid); {
		case p.Exited:
			zombies = append(zombies, pid)
		case p.Exists:
			live = append(live, pid)
		}
	}
	return live, zombies
}

func inGroup(pid, group int) bool {
	got, err := syscall.Getpgid(pid)
	return err == nil && got == group
}

// SignalLedGroup signals the process group with a leader's PID, and reports
// whether that reached the leader, which is free to move to another group.
func SignalLedGroup(leader int, sig syscall.Signal) (reached bool, err error) {
	if !GroupExists(leader) {
		return false, nil
	}
	reached = inGroup(leader, leader)
	if err = syscall.Kill(-leader, sig); errors.Is(err, syscall.ESRCH) {
		return false, nil
	}
	return reached, err
}
