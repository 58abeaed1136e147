package board

import (
	"errors"
	"fmt"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/fixtures"
	"github.com/redhanded-go/redhanded/guard"
)

// signalFreeCommands send no signal, and leave the task open to a claim.
var signalFreeCommands = map[string]func(*fixture){
	"block and unblock": (*fixture).leak,
	"complete and add": func(s *fixture) {
		s.ok(s.Complete(s.ctx, job))
		s.ok(s.Add(s.ctx, Task{Name: job, Door: s.door}))
	},
	"request review": func(s *fixture) {
		s.ok(s.RequestReview(s.ctx, job))
		s.door = ReviewDoor
	},
	"set": func(s *fixture) { s.ok(s.Set(s.ctx, job, Change{Params: map[string]string{"assignee": "other"}})) },
}

func TestNoAdminCommandGetsAroundTheRule(t *testing.T) {
	for name, command := range signalFreeCommands {
		t.Run(name, func(t *testing.T) {
			atBothDoors(t, func(s *fixture) {
				run := s.claim()
				command(s)
				s.held(0)

				owner := s.owner()
				s.record(run, owner.PID)
				command(s)
				s.held(owner.PID)
				assert.Empty(s, owner.Signals())
				owner.Kill()
				s.elapse(ttl)
				s.free()
			})
		})
	}
}

func TestReclaim(t *testing.T) {
	atBothDoors(t, func(s *fixture) {
		owner := fixtures.Stubborn(s.T)
		run := s.running(owner)
		s.ok(s.Reclaim(s.ctx, job))
		assert.False(s, owner.Alive())
		assert.Equal(s, Reclaimed, s.run(run.ID).Outcome)
		assert.Equal(s, "reclaimed", s.task().Note)
		assert.Len(s, s.logged(EventReclaimed), 1)

		run = s.claim()
		require.ErrorContains(s, s.Reclaim(s.ctx, job), `task "job" is held by run 2 (no PID is recorded`)
		s.held(0)
		require.ErrorIs(s, s.Finish(s.ctx, run.ID, NotStarted, ""), ErrSuperseded)
		s.free()
	})
}

func TestReclaimStopsWhatAnEndedRunLeft(t *testing.T) {
	s := newFixture(t, ReadyDoor)
	s.opts.Grace = defaultTimeout
	owner := s.owner()
	run := s.running(owner)
	s.ok(s.Finish(s.ctx, run.ID, Succeeded, ""))
	s.ok(s.Reclaim(s.ctx, job))
	assert.Equal(t, []syscall.Signal{syscall.SIGTERM}, owner.Signals())
	assert.Equal(t, Done, s.task().Status)
	assert.Equal(t, Succeeded, s.run(run.ID).Outcome)
}

func TestReclaimSparesTheNextRun(t *testing.T) {
	s := newFixture(t, ReadyDoor)
	owner, next := s.owner(), s.owner()
	s.running(owner)
	other, err := Open(s.ctx, s.location, Options{})
	s.ok(err)
	defer other.Close()
	var run Run
	s.look = func(spawn guard.Spawn) guard.Sighting {
		// Between Reclaim's two transactions, another dispatcher is quicker.
		if run.ID == 0 && !owner.Alive() {
			run, err = other.Claim(s.ctx, job, ReadyDoor)
			s.ok(err)
			s.record(run, next.PID)
		}
		return guard.Look(spawn)
	}
	s.ok(s.Reclaim(s.ctx, job))
	assert.Empty(t, next.Signals())
	assert.EqualValues(t, 2, s.task().Run)
}

func TestForceRelease(t *testing.T) {
	atBothDoors(t, func(s *fixture) {
		owner := s.owner()
		run := s.running(owner)
		require.ErrorIs(s, s.ForceRelease(s.ctx, job, " \n"), ErrInvalid)
		s.held(owner.PID)

		s.ok(s.ForceRelease(s.ctx, job, "I looked"))
		assert.Equal(s, []string{fmt.Sprintf("I looked; overrides PID %d of run 1 (verified: it is running)", owner.PID)}, s.logged(EventReleased))
		assert.Equal(s, Released, s.run(run.ID).Outcome)
		assert.Empty(s, owner.Signals())

		late := s.owner()
		s.record(run, late.PID)
		s.held(late.PID)
		s.ok(s.ForceRelease(s.ctx, job, "again"))
		assert.Equal(s, "I looked", s.run(run.ID).Detail)
		s.free()
	})
}

func TestSetReachesOnlyLaterRuns(t *testing.T) {
	s := newFixture(t, ReadyDoor)
	s.ok(s.Set(s.ctx, job, Change{Params: map[string]string{"model": "small", "drop": "x", "keep": "y"}}))
	first := s.claim()
	s.ok(s.Set(s.ctx, job, Change{Params: map[string]string{"model": "large", "drop": ""}, MaxRuntime: new(time.Hour)}))
	require.ErrorIs(t, s.Set(s.ctx, job, Change{Params: map[string]string{"a=b": "c"}}), ErrInvalid)
	assert.Equal(t, []string{"drop=x, keep=y, model=small", "drop=, model=large, maximum runtime 1h0m0s"}, s.logged(EventChanged))
	assert.Equal(t, "small", s.run(first.ID).Params["model"])

	s.ok(s.Finish(s.ctx, first.ID, Failed, ""))
	next := s.claim()
	assert.Equal(t, map[string]string{"model": "large", "keep": "y"}, next.Params)
	assert.Equal(t, time.Hour, next.MaxRuntime)
}

func TestAdminCommandsAreLogged(t *testing.T) {
	s := newFixture(t, ReadyDoor)
	require.EqualError(t, s.Unblock(s.ctx, job), `wrong status: task "job" is ready, not blocked`)
	s.ok(s.Finish(s.ctx, s.claim().ID, Failed, ""))
	s.ok(s.Complete(s.ctx, job))
	assert.Equal(t, Task{Name: job, Door: ReadyDoor, Status: Done, Since: s.now(), id: 1}, s.task())
	s.ok(s.RequestReview(s.ctx, job))
	s.ok(s.Block(s.ctx, job, "wait"))
	assert.Equal(t, "wait", s.task().Note)
	s.ok(s.Unblock(s.ctx, job))
	assert.Equal(t, Review, s.task().Status)
	assert.Equal(t, []string{"done", "review"}, s.logged(EventCompleted))
	assert.Equal(t, []string{"wait"}, s.logged(EventBlocked))
	assert.Len(t, s.logged(EventUnblocked), 1)
}

func TestAlertGoesWithItsCause(t *testing.T) {
	atBothDoors(t, func(s *fixture) {
		dead, owner, newest := s.owner(), s.owner(), s.owner()
		run := s.running(dead)
		s.elapse(time.Second)
		s.record(run, owner.PID)
		s.record(run, newest.PID)
		s.ok(s.Finish(s.ctx, run.ID, Failed, ""))
		dead.Kill()
		newest.Kill()
		s.held(owner.PID)

		spawn := s.run(run.ID).Spawns[1]
		assert.Equal(s, []Alert{{
			Task: job, Since: spawn.Recorded, Cause: "its run has ended", Remedy: RemedyReclaim,
			Holder: guard.Finding{Run: run.ID, Spawn: spawn, State: guard.Verified, Reason: "it is running"},
		}}, s.alerts())
		owner.Kill()
		assert.Empty(s, s.alerts())
	})
}

func TestAlertCauses(t *testing.T) {
	for cause, setUp := range map[string]func(*fixture, *fixtures.Process){
		"the task was taken from its run":   func(s *fixture, _ *fixtures.Process) { s.leak() },
		"past its maximum runtime of 20m0s": func(s *fixture, _ *fixtures.Process) { s.elapse(20 * time.Minute) },
		"its claimer is gone":               func(_ *fixture, claimer *fixtures.Process) { claimer.Kill() },
		"its claim has expired":             func(s *fixture, _ *fixtures.Process) { s.elapse(ttl) },
		"it has turned a claim away":        func(s *fixture, _ *fixtures.Process) { s.held(0) },
	} {
		t.Run(cause, func(t *testing.T) {
			s := newFixture(t, ReadyDoor)
			s.limit(20 * time.Minute)
			claimer := s.owner()
			s.claimAs(claimer, func() { s.claim() })
			assert.Empty(t, s.alerts(), "a run in good order")
			setUp(s, claimer)
			alerts := s.alerts()
			require.Len(t, alerts, 1)
			assert.Equal(t, Alert{Task: job, Holder: alerts[0].Holder, Since: s.start, Cause: cause, Remedy: RemedyRelease}, alerts[0])
		})
	}
}

func TestUnknownTaskOrRun(t *testing.T) {
	s := emptyFixture(t)
	for _, err := range []error{
		errorOf(s.Task(s.ctx, job)), errorOf(s.Runs(s.ctx, job)), errorOf(s.Events(s.ctx, job)), errorOf(s.Holders(s.ctx, job)),
		errorOf(s.Claim(s.ctx, job, ReadyDoor)), s.Reclaim(s.ctx, job), s.Set(s.ctx, job, Change{}), s.Block(s.ctx, job, ""),
		s.Unblock(s.ctx, job), s.Complete(s.ctx, job), s.RequestReview(s.ctx, job), s.ForceRelease(s.ctx, job, "why"),
	} {
		require.ErrorIs(t, err, ErrNotFound)
		require.EqualError(t, err, `task "job" is not on the board`)
	}
	require.EqualError(t, errors.Join(s.Heartbeat(s.ctx, 9), s.Finish(s.ctx, 9, Failed, "")), "run 9 is not on the board\nrun 9 is not on the board")
}

func errorOf[T any](_ T, err error) error { return err }
