package probes

import "time"

// The probes in this file let a claim expire.

func ttlNullPID() Probe {
	// Only a PID can prove that an owner is dead, so the control records one.
	hazard := func(s *scenario) {
		run := claim()
		owner := s.sleeper("owner")
		run.ExpiresAt = expiredTime()
		s.claimed(run)
		s.logVerbatim("the claim expired before the owner's PID was recorded")
		s.killInControl(owner)
		s.expectSpawn(false)
		s.expectRunOpen()
		s.Expect("signalled", len(owner.Signals()) > 0, false)
	}
	return Probe{
		Name:  "TTL_NULL_PID",
		Doc:   "the claim expired before a PID was recorded: held, no signal, no second worker",
		Cases: atBothDoors([]variant{{"alive", false, hazard}, {"dead", true, expiredClaim}}),
	}
}

func livePID() Probe {
	return Probe{
		Name:  "LIVE_PID",
		Doc:   "the claim expired and its owner lives: no second worker",
		Cases: atBothDoors(hazardAndControl("", expiredClaim)),
	}
}

func expiredClaim(s *scenario) {
	run, owner := s.ownedRun(s.sleeper)
	run.ExpiresAt = expiredTime()
	s.claimed(run)
	s.logVerbatim("the claim has expired, with a PID and a fresh heartbeat")
	s.killInControl(owner)
	s.expectSpawn(s.control)
}

func timeout() Probe {
	return Probe{
		Name: "TIMEOUT",
		Doc:  "the owner is past its maximum runtime and ignores TERM: no second worker until it is dead",
		Cases: atBothDoors(hazardAndControl("", func(s *scenario) {
			run, owner := s.ownedRun(s.stubborn)
			run.MaxRuntime = time.Second
			s.pause(2 * run.MaxRuntime)
			run.ExpiresAt = expiredTime()
			s.claimed(run)
			s.logVerbatim("the run is past its maximum runtime, and its owner ignores TERM")
			s.killInControl(owner)
			s.expectSpawnAfterDeath()
		})),
	}
}
