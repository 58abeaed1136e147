package probes

import (
	"context"
	"os"

	"github.com/redhanded-go/redhanded/internal/proc"
)

// The probes in this file check that a dispatcher's limits survive its death.

func ownMaxWorkers() Probe {
	run := func(s *scenario) {
		limiter, ok := s.dispatcher.(WorkerLimiter)
		if !ok {
			s.Skipf("the target has no limit on workers")
		}
		callTarget(s.Scene, "limit_workers", noValue(func(ctx context.Context) error {
			return limiter.SetMaxWorkers(ctx, 1)
		}))
		s.startFirstWorkerAndCrash(nil)
		if s.control {
			s.killWorker()
		}
		s.seedAs("other", Task{Door: s.door})
		s.logVerbatim("another task is queued, and the limit is one worker")
		s.expectRestart(s.restarts())
	}
	return Probe{
		Name:  "OWN_MAX_WORKERS",
		Doc:   "a worker outlives its dispatcher, and the limit is one worker: no other task starts beside it",
		Cases: atDoors(hazardAndControl("", run), Ready),
	}
}

func ownCrashLoop() Probe {
	const maxFailures = 2
	// start returns after the task has killed its dispatcher once and been started again.
	start := func(s *scenario) (dispatcher []proc.Stat) {
		limiter, ok := s.dispatcher.(FailureLimiter)
		if !ok {
			s.Skipf("the target has no limit on failures")
		}
		s.seedNewTask(nil)
		callTarget(s.Scene, "limit_failures", noValue(func(ctx context.Context) error {
			return limiter.SetMaxFailures(ctx, taskName, maxFailures)
		}))
		return s.killAllAndRelaunch(s.launchFirstWorker())
	}
	hazard := func(s *scenario) {
		dispatcher := start(s)
		if dispatcher == nil {
			s.Skipf("the target does not restart the task after a crash")
		}
		// One more try is allowed, because a target may count retries and not tries.
		for dispatcher != nil && len(s.workers.starts()) <= maxFailures+1 {
			dispatcher = s.killAllAndRelaunch(dispatcher)
		}
		s.Expect("gave_up", dispatcher == nil, true)
	}
	control := func(s *scenario) {
		if start(s) == nil {
			s.recoverTask()
			return
		}
		s.expectRestart(true)
	}
	return Probe{
		Name:  "OWN_CRASH_LOOP",
		Doc:   "each run of a task kills its dispatcher and all its descendants: the target gives up on the task",
		Cases: atDoors([]variant{{"always", false, hazard}, {"once", true, control}}, Ready),
	}
}

// killAllAndRelaunch kills a dispatcher and its descendants, as running out of
// memory can. It returns a new dispatcher that has started the task again, or nil.
func (s *scenario) killAllAndRelaunch(dispatcher []proc.Stat) []proc.Stat {
	starts := s.workers.starts()
	next := len(starts) + 1
	// Parents come first, so none lives to record the death of its child.
	s.signal(withDescendants(dispatcher), os.Kill)
	// The worker is still alive if a daemon started it.
	s.workers.send(s.workers.hold, starts[len(starts)-1].pid, die)
	s.logVerbatim("the dispatcher and the worker were killed")
	var launched []proc.Stat
	for range passes {
		launched = append(launched, s.launch()...)
		if len(s.workers.watch(next)) >= next {
			s.logVerbatim("a new dispatcher started the task again")
			return launched
		}
	}
	s.logVerbatim("the task did not start again")
	return nil
}
