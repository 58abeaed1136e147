package board

import (
	"context"
	"fmt"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/fixtures"
	"github.com/redhanded-go/redhanded/guard"
)

func TestExpiryWithNoPID(t *testing.T) {
	atBothDoors(t, func(s *fixture) {
		claimer, unrecorded := s.owner(), s.owner()
		var run Run
		s.claimAs(claimer, func() { run = s.claim() })
		s.held(0)
		assert.Empty(s, s.logged(EventHeld))
		s.elapse(ttl)
		s.held(0)
		assert.Equal(s, []string{"no PID is recorded, and its claimer may be starting a worker"}, s.logged(EventHeld))
		s.elapse(silence)
		s.held(0)
		assert.Empty(s, claimer.Signals())
		claimer.Kill()
		s.held(0)
		assert.Empty(s, unrecorded.Signals())
		assert.Equal(s, run.ID, s.task().Run)

		s.record(run, unrecorded.PID)
		unrecorded.Kill()
		s.free()
	})
}

func TestClaimBehindTheBarrierIsFreedByItsClaimersDeath(t *testing.T) {
	atBothDoors(t, func(s *fixture) {
		claimer := s.owner()
		s.claimAs(claimer, func() {
			run, err := s.claimFor(s.ctx, Task{Name: job}, s.write)
			s.ok(err)
			s.Cleanup(func() { run.lock.Close() }) // Otherwise the garbage collector may free the lock.
			assert.True(s, run.Gated)
		})
		s.held(0)
		claimer.Kill()
		s.free()
	})
}

func TestLiveOwnerIsExtended(t *testing.T) {
	atBothDoors(t, func(s *fixture) {
		owner := s.owner()
		run := s.running(owner)
		s.elapse(ttl - 1)
		s.held(owner.PID)
		assert.Empty(s, s.logged(EventExtended))
		s.elapse(1)
		s.held(owner.PID)
		assert.Len(s, s.logged(EventExtended), 1)
		assert.Equal(s, s.now().Add(ttl), s.run(run.ID).Expires)

		s.elapse(silence)
		s.ok(s.Heartbeat(s.ctx, run.ID))
		assert.Equal(s, s.now().Add(ttl), s.run(run.ID).Expires)
		s.elapse(silence - 1)
		s.held(owner.PID)
		s.elapse(1)
		s.held(owner.PID) // silent by now, but just extended
		assert.Empty(s, owner.Signals())
	})
}

func TestSilentOwnerIsStopped(t *testing.T) {
	atBothDoors(t, func(s *fixture) {
		s.opts.Grace = defaultTimeout
		owner := s.owner()
		run := s.running(owner)
		s.elapse(silence)
		s.free()
		assert.Equal(s, []syscall.Signal{syscall.SIGTERM}, owner.Signals())
		assert.Equal(s, TimedOut, s.run(run.ID).Outcome)
		assert.Equal(s, "no heartbeat for 1h0m0s", s.run(run.ID).Detail)
	})
}

func TestSuspendedMachineKeepsItsWorkers(t *testing.T) {
	for _, claimerLives := range []bool{true, false} {
		s := newFixture(t, ReadyDoor)
		owner, claimer := s.owner(), s.owner()
		s.claimAs(claimer, func() {
			run, err := s.claimFor(s.ctx, Task{Name: job}, s.write)
			s.ok(err)
			s.record(run, owner.PID)
		})
		s.elapse(8 * time.Hour)
		if claimerLives {
			s.held(owner.PID)
			assert.Empty(t, owner.Signals())
			s.elapse(ttl) // and still no heartbeat
		} else {
			claimer.Kill()
		}
		s.free()
		assert.False(t, owner.Alive())
	}
}

func TestOwnerIgnoringTERMIsKilledAtItsMaximumRuntime(t *testing.T) {
	atBothDoors(t, func(s *fixture) {
		owner := fixtures.Stubborn(s.T)
		s.limit(time.Minute)
		run := s.running(owner)
		s.elapse(time.Minute - 1)
		s.ok(s.Heartbeat(s.ctx, run.ID))
		s.held(owner.PID)
		assert.Empty(s, owner.Signals())

		s.elapse(1)
		began := time.Now()
		_, second := s.startAs(func() *fixtures.Process {
			assert.False(s, owner.Alive())
			return s.owner()
		})
		assert.NotNil(s, second)
		assert.GreaterOrEqual(s, time.Since(began), s.opts.Grace)
		assert.Contains(s, owner.Signals(), syscall.SIGKILL)
		assert.Equal(s, []string{"past its maximum runtime of 1m0s"}, s.logged(EventStopping))
	})
}

func TestUnverifiedOwnerPastItsRuntimeIsHeld(t *testing.T) {
	s := newFixture(t, ReadyDoor)
	owner := s.owner()
	s.limit(time.Minute)
	s.running(owner)
	s.blind(owner.PID)
	s.elapse(2 * time.Minute)
	s.held(owner.PID)
	assert.Len(t, s.logged(EventHeld), 1)
	assert.Empty(t, s.logged(EventStopping))
	assert.Empty(t, owner.Signals())
}

func TestSurvivorKeepsItsClaim(t *testing.T) {
	s := newFixture(t, ReadyDoor)
	owner := s.owner()
	run := s.running(owner)
	// No test can make a process that outlives KILL, so the board is shown one.
	stuck := guard.Look(run.Spawns[0])
	s.look = func(guard.Spawn) guard.Sighting { return stuck }
	s.elapse(silence)
	s.held(owner.PID)
	assert.Equal(t, run.ID, s.task().Run)
	assert.Equal(t, []string{fmt.Sprintf("PID %d is verified after KILL", owner.PID)}, s.logged(EventHeld))

	tried := s.now()
	s.elapse(ttl - 1)
	s.held(owner.PID)
	assert.Equal(t, tried, s.run(run.ID).survived)
	s.elapse(1)
	s.held(owner.PID)
	assert.Equal(t, s.now(), s.run(run.ID).survived)

	s.look = guard.Look
	s.free()
}

func TestResultDuringTheGracePeriodStands(t *testing.T) {
	s := newFixture(t, ReadyDoor)
	s.opts.Grace = defaultTimeout
	owner := fixtures.Stubborn(t)
	run := s.running(owner)
	s.elapse(silence)
	done := make(chan error)
	go func() { done <- errorOf(s.expire(s.ctx, "")) }()
	s.eventually("TERM is sent", func() bool { return len(owner.Signals()) > 0 })
	s.ok(s.Finish(s.ctx, run.ID, Succeeded, ""))
	owner.Kill()
	s.ok(<-done)
	assert.Equal(t, Succeeded, s.run(run.ID).Outcome)
}

func TestCancelledDispatchDoesNotCutTheGraceShort(t *testing.T) {
	s := newFixture(t, ReadyDoor)
	s.opts.Grace = defaultTimeout
	owner := fixtures.Stubborn(t)
	s.running(owner)
	s.elapse(silence)
	ctx, cancel := context.WithCancel(s.ctx)
	done := make(chan error)
	go func() {
		_, err := s.Dispatch(ctx, DispatchOptions{})
		done <- err
	}()
	s.eventually("TERM is sent", func() bool { return len(owner.Signals()) > 0 })
	cancel()
	require.ErrorIs(t, <-done, context.Canceled)
	assert.True(t, owner.Alive())
}

func TestDeadOwnerIsRequeued(t *testing.T) {
	t.Run("at expiry", func(t *testing.T) {
		atBothDoors(t, func(s *fixture) {
			owner := s.owner()
			run := s.running(owner)
			owner.Kill()
			s.elapse(ttl - 1)
			s.held(0)
			holders, err := s.Holders(s.ctx, job)
			s.ok(err)
			assert.Equal(s, []guard.Finding{{Run: run.ID, State: guard.Unverified,
				Reason: fmt.Sprintf("its worker has exited, and PID %d has yet to record the result", run.Claimer.PID)}}, holders)
			s.elapse(1)
			s.free()
			assert.Equal(s, Crashed, s.run(run.ID).Outcome)
		})
	})
	t.Run("at once if its claimer is dead", func(t *testing.T) {
		atBothDoors(t, func(s *fixture) {
			owner, claimer := s.owner(), s.owner()
			s.claimAs(claimer, func() { s.running(owner) })
			claimer.Kill()
			s.held(owner.PID)
			owner.Kill()
			s.free()
		})
	})
}

func TestExpiryOfOneTaskLeavesTheOthers(t *testing.T) {
	s := newFixture(t, ReadyDoor)
	owner := s.owner()
	s.running(owner)
	s.elapse(silence)
	s.ok(errorOf(s.expire(s.ctx, "another")))
	assert.True(t, owner.Alive())
	s.ok(errorOf(s.expire(s.ctx, job)))
	assert.False(t, owner.Alive())
}

func TestExpiryLeavesEndedRunsAlone(t *testing.T) {
	s := newFixture(t, ReadyDoor)
	old, late := s.claim(), s.owner()
	s.ok(s.Finish(s.ctx, old.ID, Failed, ""))
	s.claim()
	s.record(old, late.PID)
	s.elapse(silence)
	s.ok(errorOf(s.expire(s.ctx, "")))
	assert.Empty(t, late.Signals())
}
