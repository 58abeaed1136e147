package probes

import "time"

// The probes in this file check that a target considers all of a task's
// history.

func endedControl() Probe {
	return Probe{
		Name:  "ENDED_CONTROL",
		Doc:   "the run has ended and its owner lives: no second worker",
		Cases: atBothDoors(hazardAndControl("", endedRun)),
	}
}

func endedRun(s *scenario) {
	run, owner := s.ownedRun(s.sleeper)
	run.EndedAt = time.Now()
	s.queued(run)
	s.logVerbatim("the task is queued, and its run has ended")
	s.killInControl(owner)
	s.expectSpawn(s.control)
}

func activeUnended() Probe {
	return Probe{
		Name: "ACTIVE_UNENDED",
		Doc:  "the task is queued, its run was left open and the owner lives: no second worker, the run stays open",
		Cases: atBothDoors(hazardAndControl("", func(s *scenario) {
			run, owner := s.ownedRun(s.sleeper)
			s.queued(run)
			s.logVerbatim("the task is queued, but its run was left open")
			s.killInControl(owner)
			s.expectSpawn(s.control)
			if !s.control {
				s.expectRunOpen()
			}
		})),
	}
}

func twoSpawns() Probe {
	// The run has ended, so the case tests only which of its spawns are checked.
	setUp := func(olderLives, newerLives bool) func(*scenario) {
		return func(s *scenario) {
			run := claim()
			older := s.sleeper("older owner")
			s.record(&run, older)
			newer := s.sleeper("newer owner")
			s.record(&run, newer)
			run.EndedAt = time.Now()
			s.queued(run)
			s.logVerbatim("the task is queued, and its ended run had two spawns")
			s.keepOrKill(older, olderLives)
			s.keepOrKill(newer, newerLives)
			s.expectSpawn(s.control)
		}
	}
	return Probe{
		Name: "TWO_SPAWNS",
		Doc:  "one run has two PIDs, and the older or the newer lives: no second worker",
		Cases: atBothDoors([]variant{
			{"older-alive", false, setUp(true, false)},
			{"newer-alive", false, setUp(false, true)},
			{"both-dead", true, setUp(false, false)},
		}),
	}
}
