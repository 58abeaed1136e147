//go:build unix

package proc

import (
	"errors"
	"slices"
	"syscall"
)

// signalable reports whether a process, or for a negative number a process
// group, exists. Unlike /proc, kill also finds processes hidden from this user.
func signalable(target int) bool { return !errors.Is(syscall.Kill(target, 0), syscall.ESRCH) }

// GroupExists reports whether a process group has a member, zombies included.
func GroupExists(group int) bool { return group > 1 && signalable(-group) }

// GroupMembers returns the visible live members of a process group, and reports
// whether the group is proven to have no live member.
func GroupMembers(group int) (live []int, empty bool) {
	// A member may fork and exit while the list is read. The group is proven
	// empty only if two scans in a row find the same zombies and nothing else.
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
	pids, _ := List() // The caller does not take an empty list as proof.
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

// SignalLedGroup signals the process group whose ID is the leader's PID. It
// reports whether the signal reached the leader, which may have moved to another
// group.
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

// JobMembers returns nil, because only Windows has jobs.
func JobMembers(int, uint64) []Stat { return nil }
