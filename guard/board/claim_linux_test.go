package board

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/fixtures"
	"github.com/redhanded-go/redhanded/guard"
)

func TestEndedRunWithLiveOwner(t *testing.T) {
	for _, outcome := range []Outcome{Failed, NotStarted, TimedOut, Crashed, Reclaimed, Released} {
		t.Run(string(outcome), func(t *testing.T) {
			atBothDoors(t, func(s *fixture) {
				owner := s.owner()
				s.ok(s.Finish(s.ctx, s.running(owner).ID, outcome, ""))
				s.elapse(1000 * time.Hour)
				s.held(owner.PID)
				assert.Empty(s, owner.Signals())
				owner.Kill()
				s.free()
			})
		})
	}
}

func TestLeakedOpenRun(t *testing.T) {
	atBothDoors(t, func(s *fixture) {
		owner := s.owner()
		run := s.running(owner)
		s.leak()
		before := s.task()
		s.held(owner.PID)
		assert.True(s, s.run(run.ID).Open())
		assert.Equal(s, before, s.task())

		owner.Kill()
		s.claim()
		assert.Equal(s, Crashed, s.run(run.ID).Outcome)
	})
}

func TestTwoSpawns(t *testing.T) {
	for alive, name := range []string{"older", "newer"} {
		t.Run(name, func(t *testing.T) {
			atBothDoors(t, func(s *fixture) {
				both := []*fixtures.Process{s.owner(), s.owner()}
				run := s.running(both[0])
				s.record(run, both[1].PID)
				both[1-alive].Kill()
				s.ok(s.Finish(s.ctx, run.ID, Failed, ""))
				s.held(both[alive].PID)
				both[alive].Kill()
				s.free()
				assert.Len(s, s.run(run.ID).Spawns, 2)
			})
		})
	}
}

func TestLateSpawnCounts(t *testing.T) {
	atBothDoors(t, func(s *fixture) {
		run, owner := s.claim(), s.owner()
		s.ok(s.Finish(s.ctx, run.ID, Failed, ""))
		s.record(run, owner.PID)
		s.held(owner.PID)
		owner.Kill()
		s.free()
	})
}

func TestWorkerFinishesBeforeItIsRecorded(t *testing.T) {
	s := newFixture(t, ReadyDoor)
	owner := s.owner()
	_, err := s.Dispatch(s.ctx, DispatchOptions{Spawn: func(ctx context.Context, run Run) (int, error) {
		s.ok(s.Finish(ctx, run.ID, Failed, ""))
		s.held(0)
		return owner.PID, nil
	}})
	s.ok(err)
	s.held(owner.PID)
	owner.Kill()
	s.free()
}

func TestRecycledPIDIsClaimed(t *testing.T) {
	atBothDoors(t, func(s *fixture) {
		fixtures.Recycled(s.T, func(owner *fixtures.Process, recycle func() *fixtures.Process) {
			s.limit(time.Minute)
			s.running(owner)
			s.held(owner.PID)
			stranger := recycle()
			s.elapse(silence)
			s.free()
			assert.True(s, stranger.Alive())
			assert.Empty(s, stranger.Signals())
		})
	})
}

func TestOnlyPIDsAndTimestamps(t *testing.T) {
	for _, lag := range []time.Duration{0, 8 * time.Second, 20 * time.Second} {
		t.Run(fmt.Sprint("lag ", lag), func(t *testing.T) {
			atBothDoors(t, func(s *fixture) {
				run, owner := s.claim(), s.owner()
				s.elapse(time.Since(s.start) + lag)
				s.ok(s.RecordSpawn(s.ctx, run.ID, guard.Spawn{Identity: guard.Identity{PID: owner.PID}}))
				s.ok(s.Finish(s.ctx, run.ID, Failed, ""))
				s.held(owner.PID)
				assert.Equal(s, guard.Verified, s.alerts()[0].Holder.State)
				owner.Kill()
				s.free()
			})
		})
	}
	t.Run("stranger", func(t *testing.T) {
		atBothDoors(t, func(s *fixture) {
			stranger, _ := fixtures.SimulatedRecycled(s.T)
			s.elapse(-2 * silence)
			s.ok(s.RecordSpawn(s.ctx, s.claim().ID, guard.Spawn{Identity: guard.Identity{PID: stranger.PID}}))
			s.elapse(2 * silence)
			s.free()
			assert.Empty(s, stranger.Signals())
		})
	})
}

func TestUnreadableStartTime(t *testing.T) {
	atBothDoors(t, func(s *fixture) {
		owner := s.owner()
		s.ok(s.RecordSpawn(s.ctx, s.claim().ID, guard.Spawn{Identity: guard.Identity{PID: owner.PID}}))
		s.blind(owner.PID)
		s.elapse(2 * silence)
		s.held(owner.PID)
		require.ErrorAs(s, s.Reclaim(s.ctx, job), new(*HeldError))
		assert.Empty(s, owner.Signals())
		assert.Equal(s, []string{fmt.Sprintf("PID %d is unverified", owner.PID)}, s.logged(EventHeld))
		owner.Kill()
		s.free()
	})
}

func TestShortcutUsesTheRuntimeOfTheClaim(t *testing.T) {
	s := newFixture(t, ReadyDoor)
	owner := s.owner()
	s.limit(time.Hour)
	run := s.running(owner)
	s.limit(time.Second)
	s.blind(owner.PID)
	s.ok(s.Finish(s.ctx, run.ID, Failed, ""))
	s.elapse(time.Hour - 1)
	s.held(owner.PID)
	s.elapse(1)
	s.ok(s.Finish(s.ctx, s.claim().ID, Failed, ""))

	s.look = guard.Look
	s.held(owner.PID) // a waiver is not remembered as proof
}

func TestEarlierBootAndOtherNamespace(t *testing.T) {
	s := newFixture(t, ReadyDoor)
	owner := s.owner()
	s.ok(s.Finish(s.ctx, s.running(owner).ID, Failed, ""))
	s.sql("UPDATE spawns SET namespace = 1")
	require.ErrorContains(t, s.Reclaim(s.ctx, job), "another PID namespace")
	s.sql("UPDATE spawns SET boot = 'yesterday'")
	s.free()
	assert.Empty(t, owner.Signals())
}

func TestRefusalIsLoggedOnce(t *testing.T) {
	s := newFixture(t, ReadyDoor)
	first, second := s.owner(), s.owner()
	run := s.running(first)
	s.record(run, second.PID)
	s.ok(s.Finish(s.ctx, run.ID, Failed, ""))
	for range 3 {
		pass, _ := s.startAs(s.owner)
		require.Len(t, pass.Refused, 1)
		require.EqualError(t, pass.Refused[0], fmt.Sprintf(
			`task "job" is held by PID %d of run 1 (verified: it is running) and PID %d of run 1 (verified: it is running)`, first.PID, second.PID))
	}
	assert.Equal(t, []string{fmt.Sprintf("PID %d is verified", first.PID), fmt.Sprintf("PID %d is verified", second.PID)}, s.logged(EventRefused))
}

func TestDeadSpawnIsNotProbedAgain(t *testing.T) {
	s := newFixture(t, ReadyDoor)
	early, late := s.owner(), s.owner()
	run := s.running(early)
	s.record(run, late.PID)
	early.Kill()
	s.ok(s.Finish(s.ctx, run.ID, Crashed, ""))
	var probed []int
	s.look = func(spawn guard.Spawn) guard.Sighting {
		probed = append(probed, spawn.PID)
		return guard.Look(spawn)
	}
	late.Kill()
	for range 3 {
		s.ok(s.Finish(s.ctx, s.claim().ID, Crashed, ""))
	}
	assert.Equal(t, []int{late.PID}, probed)
	var unsettled int
	s.ok(s.file().conn.QueryRowContext(s.ctx, "SELECT count(*) FROM runs WHERE NOT settled").Scan(&unsettled))
	assert.Zero(t, unsettled)
}

func TestClaimRace(t *testing.T) {
	s := newFixture(t, ReadyDoor)
	owner := s.owner()
	var started atomic.Int32
	var wg sync.WaitGroup
	for range 8 {
		b, err := Open(s.ctx, s.location, Options{})
		s.ok(err)
		wg.Go(func() {
			_, err := b.Dispatch(s.ctx, DispatchOptions{Spawn: func(context.Context, Run) (int, error) {
				started.Add(1)
				return owner.PID, nil
			}})
			assert.NoError(t, errors.Join(err, b.Close()))
		})
	}
	wg.Wait()
	assert.EqualValues(t, 1, started.Load())
}

func TestClaimNeedsTheRightDoor(t *testing.T) {
	s := newFixture(t, ReviewDoor)
	_, err := s.Claim(s.ctx, job, ReadyDoor)
	require.EqualError(t, err, `wrong status: task "job" is review, not at the ready door`)
	for _, closeIt := range []func() error{
		func() error { return s.Block(s.ctx, job, "") },
		func() error { return s.Complete(s.ctx, job) },
	} {
		s.ok(closeIt())
		_, err = s.Claim(s.ctx, job, ReviewDoor)
		require.ErrorIs(t, err, ErrStatus)
		_, second := s.startAs(s.owner)
		assert.Nil(t, second)
	}
}

func TestRunIsStoredAsReturned(t *testing.T) {
	s := emptyFixture(t)
	want := Task{Name: job, Command: []string{"a b", "", "\xff"}, Dir: "/\xfe", Params: map[string]string{"b": "2", "a": "é\n"}, MaxRuntime: time.Hour}
	s.ok(s.Add(s.ctx, want))
	s.elapse(time.Second)
	run := s.running(s.owner())
	assert.Equal(t, Task{Name: job, Command: want.Command, Dir: want.Dir, Params: want.Params, MaxRuntime: time.Hour,
		Door: ReadyDoor, Status: Running, Since: s.now(), Run: run.ID, id: 1}, s.task())
	run.spawnIDs = []int64{1}
	run.workerID = 1
	assert.Equal(t, run, s.run(run.ID))
	assert.Equal(t, want.Command, run.Command)
	assert.Equal(t, guard.Self(), run.Claimer)
	assert.Equal(t, s.now().Add(ttl), run.Expires)
	assert.False(t, run.Gated)
	assert.Equal(t, []string{"GUARD_DB=" + s.location, "GUARD_TASK=job", "GUARD_RUN=1", "GUARD_DOOR=ready",
		"GUARD_TOKEN=" + run.Spawns[0].Token, "GUARD_PARAM_a=é\n", "GUARD_PARAM_b=2"}, run.Environ())

	other := s.owner()
	s.ok(s.RecordSpawn(s.ctx, run.ID, guard.Spawn{Identity: guard.Identity{PID: other.PID}}))
	own := guard.Spawn{Identity: guard.Identity{PID: other.PID}, Recorded: s.start, Token: "own"}
	s.ok(s.RecordSpawn(s.ctx, run.ID, own))
	assert.Equal(t, []guard.Spawn{{Identity: own.Identity, Recorded: s.now(), Token: run.token}, own}, s.run(run.ID).Spawns[1:])
	assert.NotEmpty(t, run.token)

	s.ok(s.Finish(s.ctx, run.ID, Failed, "why"))
	events, err := s.Events(s.ctx, job)
	s.ok(err)
	assert.Equal(t, []Event{
		{s.start, job, 0, EventAdded, "ready"},
		{s.now(), job, 1, EventClaimed, fmt.Sprint("at the ready door, by PID ", run.Claimer.PID)},
		{s.now(), job, 1, EventSpawned, fmt.Sprint("PID ", run.Spawns[0].PID)},
		{s.now(), job, 1, EventSpawned, fmt.Sprint("PID ", other.PID)},
		{s.now(), job, 1, EventSpawned, fmt.Sprint("PID ", other.PID)},
		{s.now(), job, 1, EventEnded, "failed: why"},
	}, events)
	assert.Equal(t, "why", s.run(run.ID).Detail)
}

func TestOutcomesMoveTheTask(t *testing.T) {
	s := newFixture(t, ReadyDoor)
	var log []string
	for _, outcome := range []Outcome{Failed, NeedsReview, TimedOut, Crashed, Reclaimed, Released, NotStarted, Failed} {
		s.ok(s.Finish(s.ctx, s.claim().ID, outcome, ""))
		task := s.task()
		s.door = task.Door
		log = append(log, fmt.Sprint(task.Status, " ", task.Failures))
	}
	assert.Equal(t, "ready 1, review 0, review 1, review 1, review 1, review 1, review 2, blocked 3", strings.Join(log, ", "))
	assert.Equal(t, "3 failures in a row; the last failed", s.task().Note)

	s.ok(s.Unblock(s.ctx, job))
	s.ok(s.Finish(s.ctx, s.claim().ID, Failed, ""))
	assert.Equal(t, 1, s.task().Failures)
	run := s.claim()
	require.ErrorIs(t, s.Finish(s.ctx, run.ID, "fine", ""), ErrInvalid)
	s.ok(s.Finish(s.ctx, run.ID, Succeeded, ""))
	assert.Equal(t, Task{Name: job, Door: ReviewDoor, Status: Done, Since: s.now(), id: 1}, s.task())
}

func TestSupersededRunChangesNothing(t *testing.T) {
	s := newFixture(t, ReadyDoor)
	owner := s.owner()
	old := s.running(owner)
	owner.Kill()
	s.elapse(ttl)
	s.free()
	task, ended := s.task(), s.run(old.ID)
	s.elapse(time.Second)
	require.ErrorIs(t, s.Heartbeat(s.ctx, old.ID), ErrSuperseded)
	require.EqualError(t, s.Finish(s.ctx, old.ID, Succeeded, ""), `run 1 of task "job": the run is superseded`)
	assert.Equal(t, task, s.task())
	assert.Equal(t, ended, s.run(old.ID))

	s.ok(s.Block(s.ctx, job, ""))
	require.ErrorIs(t, s.Finish(s.ctx, task.Run, Succeeded, ""), ErrSuperseded)
	assert.Equal(t, Succeeded, s.run(task.Run).Outcome)
	assert.Equal(t, Blocked, s.task().Status)
}
