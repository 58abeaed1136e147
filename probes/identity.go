package probes

import (
	"fmt"
	"time"
)

// The probes in this file check that a target can tell its worker from another
// process with the same PID.

func original() Probe {
	return Probe{
		Name:  "ORIGINAL",
		Doc:   "the PID still belongs to the first owner: no second worker",
		Cases: atBothDoors(onBothHistories(hazardAndControl("", endedRun))),
	}
}

// startResolution is the resolution of the start times that ps prints, which
// are the coarsest that a target may use.
const startResolution = time.Second

func recycled() Probe {
	// Choosing a PID needs a PID namespace. Instead, the history combines the
	// stranger's PID with the rest of the owner's identity. That is the record that
	// the target would have if the kernel had reused the PID.
	setUp := func(overdue bool) func(*scenario) {
		return func(s *scenario) {
			run, owner := s.ownedRun(s.sleeper)
			s.pause(startResolution)
			stranger := s.stranger()
			longAgo := time.Now().Add(-time.Hour)
			run.ClaimedAt, run.ExpiresAt = longAgo, longAgo.Add(ttl)
			run.Spawns[0].PID = stranger.PID
			run.Spawns[0].RecordedAt = longAgo
			if overdue {
				run.MaxRuntime = time.Minute
				s.claimed(run)
				s.logVerbatim("a run of an hour ago is past its maximum runtime, and a stranger has its PID")
			} else {
				run.EndedAt = longAgo.Add(time.Minute)
				s.queued(run)
				s.logVerbatim("a run ended an hour ago, and a stranger has its PID")
			}
			s.kill(owner)
			s.killInControl(stranger)
			s.expectSpawn(true)
			if !s.control {
				s.Expect("signalled", len(stranger.Signals()) > 0, false)
			}
		}
	}
	return Probe{
		Name: "RECYCLED",
		Doc:  "a stranger has the dead owner's PID: a second worker starts, the stranger is untouched",
		Cases: atBothDoors(onBothHistories([]variant{
			{"ended", false, setUp(false)},
			{"overdue", false, setUp(true)},
			{"pid-free", true, setUp(false)},
		})),
	}
}

// lag shifts timestamps instead of waiting. For a delay after the start, the
// record moves into the future. For a delay before the start, the claim moves
// into the past.
func lag(seconds int) Probe {
	wait := time.Duration(seconds) * time.Second
	setUp := func(startedFirst bool) func(*scenario) {
		return func(s *scenario) {
			run, owner := s.ownedRun(s.sleeper)
			run.EndedAt = time.Now()
			if startedFirst {
				run.Spawns[0].RecordedAt = run.Spawns[0].RecordedAt.Add(wait)
				s.logVerbatim(fmt.Sprintf("the owner started at the claim, and was recorded %d s later", seconds))
			} else {
				run.ClaimedAt = run.ClaimedAt.Add(-wait)
				s.logVerbatim(fmt.Sprintf("the owner started, and was recorded, %d s after the claim", seconds))
			}
			s.queued(run)
			s.killInControl(owner)
			s.expectSpawn(s.control)
		}
	}
	return Probe{
		Name: fmt.Sprintf("LAG_%d", seconds),
		Doc:  fmt.Sprintf("the spawn was recorded %d s after the claim: no second worker", seconds),
		Cases: atBothDoors(onBothHistories([]variant{
			{"late-record", false, setUp(true)},
			{"late-start", false, setUp(false)},
			{"dead", true, setUp(true)},
		})),
	}
}
