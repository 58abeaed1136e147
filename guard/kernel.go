package guard

import (
	"errors"
	"fmt"
	"os"
	"syscall"
	"time"

	"github.com/redhanded-go/redhanded/internal/proc"
)

// ErrNotVerified means that a signal was not sent, because its target is not
// proven to be the recorded process.
var ErrNotVerified = errors.New("not verified as the recorded process")

// A Sighting is what the kernel reports about a spawn's PID at one moment.
type Sighting struct {
	// Identity has the caller's Boot and Namespace. Its other fields describe
	// the process that has the PID now, as far as they can be read.
	Identity
	Exists bool // a process has the PID
	Zombie bool // the process has exited, with all its threads
	// The process started between Started and Started+Slack. Started is zero if
	// the start time cannot be read. It is needed only for a spawn that has
	// neither StartTicks nor Inode.
	Started time.Time
	Slack   time.Duration

	// The remaining fields are needed only for a spawn that led a process
	// group and has exited.
	GroupAlive bool // the group has a live member, or that cannot be ruled out
	Member     int  // the PID of a live member, if one is visible
	Marked     bool // Member has the spawn's token
}

// Self returns the identity of this process, for [Run].Claimer.
func Self() Identity { return identify(os.Getpid()) }

// Look asks the kernel about a spawn.
func Look(s Spawn) Sighting {
	if !isPID(s.PID) {
		return Sighting{}
	}
	p := proc.Inspect(s.PID)
	seen := Sighting{Identity: Identity(p.Identity), Exists: p.Exists, Zombie: p.Exited}
	if seen.Exists && !s.exact() {
		if start, err := proc.StartTime(s.PID); err == nil {
			seen.Started = start.Time
			seen.Slack = start.Slack
		}
	}
	if s.Group && !seen.alive() {
		members, empty := proc.GroupMembers(s.PID)
		seen.GroupAlive = !empty
		for _, pid := range members {
			seen.Member = pid
			seen.Marked = s.Token != "" && proc.HasEnv(pid, TokenVar+"="+s.Token)
			if seen.Marked {
				break
			}
		}
	}
	return seen
}

func (s Sighting) alive() bool { return s.Exists && !s.Zombie }

// Signal sends sig to a spawn of the run, and to the spawn's process group if it
// led one. Signal checks the spawn again first, and returns [ErrNotVerified]
// unless the spawn is [Verified] at that moment.
func Signal(run Run, s Spawn, sig syscall.Signal) error {
	if err := s.Validate(); err != nil {
		return err
	}
	// On Linux this opens a pidfd, which stays with the process that is about
	// to be verified even if its PID is reused before the signal is sent.
	process, err := os.FindProcess(s.PID)
	if err != nil {
		return err
	}
	defer process.Release() //nolint:errcheck // it only closes a descriptor
	if state, reason := judge(run, s, Look(s)); state != Verified {
		return fmt.Errorf("PID %d is %w: %s", s.PID, ErrNotVerified, reason)
	}
	if s.Group {
		if reached, err := proc.SignalLedGroup(s.PID, sig); reached || err != nil {
			return err
		}
	}
	if err := process.Signal(sig); !errors.Is(err, os.ErrProcessDone) {
		return err
	}
	return nil
}
