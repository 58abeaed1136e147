package guard

import (
	"cmp"
	"fmt"
	"time"
)

// If only a PID and timestamps were recorded, a process counts as the recorded
// process if it started between windowLead before the claim and windowTail after
// the record. The window depends on both times because a wait for the database's
// lock can separate them by any amount.
const (
	windowLead = time.Second
	windowTail = 2 * time.Second
)

// Check asks the kernel whether a task with this history may start. The history
// must have all of the task's earlier runs, open or ended, with all of their
// spawns.
func Check(history []Run) Verdict { return Decide(history, time.Now(), Look) }

// Decide is like [Check], but is a pure function. It learns about processes only
// from look, and uses now only to see whether a maximum runtime has passed.
func Decide(history []Run, now time.Time, look func(Spawn) Sighting) Verdict {
	var verdict Verdict
	for _, run := range history {
		if run.Open() && len(run.Spawns) == 0 {
			state, reason := judgeClaim(run, look)
			verdict = append(verdict, Finding{Run: run.ID, State: state, Reason: reason})
		}
		for _, spawn := range run.Spawns {
			state, reason := judge(run, spawn, look(spawn))
			waived := state == Unverified && run.outlived(now)
			verdict = append(verdict, Finding{Run: run.ID, Spawn: spawn, State: state, Reason: reason, Waived: waived})
		}
	}
	return verdict
}

// outlived reports whether a whole maximum runtime has passed since the run ended.
func (r Run) outlived(now time.Time) bool {
	return !r.Open() && r.MaxRuntime > 0 && now.Sub(r.Ended) >= r.MaxRuntime
}

func (r Run) claimTime() time.Time {
	if r.Claimed.IsZero() {
		return r.Started
	}
	return r.Claimed
}

const earlierBoot = "it is from an earlier boot"

// judgeClaim returns the state of an open run that has no spawn. The run's
// worker may be starting.
func judgeClaim(run Run, look func(Spawn) Sighting) (State, string) {
	// The claimer may have started at any time before its claim.
	claimer := Spawn{Identity: run.Claimer, Recorded: run.claimTime()}
	state, reason := judge(Run{Local: run.Local, Claimed: time.Unix(0, 0)}, claimer, look(claimer))
	switch {
	case reason == earlierBoot:
		return state, reason
	case !state.Gone():
		return Unverified, "no PID is recorded, and its claimer may be starting a worker"
	case run.Gated:
		return Dead, "its claimer died before it started anything"
	}
	return Unverified, "no PID is recorded, and its claimer may have started a worker before it died"
}

// judge returns the state of a spawn, and the reason for that state.
func judge(run Run, s Spawn, seen Sighting) (State, string) {
	sameBoot := s.Boot != "" && s.Boot == seen.Boot
	switch {
	case !isPID(s.PID):
		return Unverified, "its record has no valid PID"
	case !sameBoot && !run.Local:
		return Unverified, "it may be on another machine"
	case s.Boot != "" && seen.Boot == "":
		return Unverified, "the boot id cannot be read"
	case s.Boot != "" && !sameBoot:
		return Dead, earlierBoot
	case s.Namespace != 0 && s.Namespace != seen.Namespace:
		return Unverified, "it is in another PID namespace"
	}

	// The kernel does not reuse a PID while a process group has that ID. An
	// unrelated process with the PID therefore proves that the group is empty,
	// and the leader's zombie proves that the group is the leader's.
	leader := Dead
	if seen.Exists {
		leader = recognize(run, s, seen)
	}
	switch {
	case leader == Recycled:
		return Recycled, "another process has its PID"
	case seen.alive() && leader == Verified:
		return Verified, "it is running"
	case seen.alive():
		return Unverified, "a process has its PID, and start times to compare are missing"
	case !s.Group || !seen.GroupAlive:
		return Dead, "it has exited"
	case seen.Member == 0:
		return Unverified, "it has exited, but its process group has members that cannot be seen"
	case leader == Verified || seen.Marked:
		return Verified, fmt.Sprintf("it has exited, but PID %d of its process group is running", seen.Member)
	}
	return Unverified, fmt.Sprintf("it has exited, but PID %d, without its token, is in its process group", seen.Member)
}

func (s Spawn) exact() bool { return cmp.Or(s.Inode, s.StartTicks) != 0 }

// recognize reports whether the process that has the PID is the recorded
// process.
func recognize(run Run, s Spawn, seen Sighting) State {
	switch {
	case !s.exact():
		return recognizeByTime(run, s, seen)
	case s.Inode != 0 && seen.Inode != 0:
		// Start ticks are not compared, because they differ between time
		// namespaces.
		return verifiedIf(s.Inode == seen.Inode)
	case s.StartTicks == 0 || seen.StartTicks == 0:
		return Unverified
	case s.Inode != 0 && s.StartTicks == seen.StartTicks:
		// NewSpawn relied on the inode, so another process may share the tick.
		return Unverified
	}
	return verifiedIf(s.StartTicks == seen.StartTicks)
}

func recognizeByTime(run Run, s Spawn, seen Sighting) State {
	if seen.Started.IsZero() {
		return Unverified
	}
	claimed := run.claimTime()
	if claimed.IsZero() || s.Recorded.IsZero() {
		return Unverified
	}
	opens := claimed.Add(-windowLead)
	closes := s.Recorded.Add(windowTail)
	if closes.Before(opens) { // The clock was set back in between.
		return Unverified
	}
	return verifiedIf(!seen.Started.Add(seen.Slack).Before(opens) && !seen.Started.After(closes))
}

func verifiedIf(same bool) State {
	if same {
		return Verified
	}
	return Recycled
}
