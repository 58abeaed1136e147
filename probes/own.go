package probes

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"time"
)

// In the probes in this file, the target starts the first worker itself. They
// seed no history, so they also apply to a target that knows no PIDs. They do not
// log what the target says, because that depends on when it sees a worker exit.

// A childKind is a way in which a worker starts a child.
type childKind struct {
	name     string
	launcher string // shell words that run the command that follows them
	needs    []string
}

var (
	groupMember = childKind{name: "group"}
	ownGroup    = childKind{"own-group", "timeout 600", []string{"timeout"}}
	ownSession  = childKind{"setsid", "setsid", []string{"setsid"}}
	emptyEnv    = childKind{"empty-env", "setsid env -i", []string{"setsid"}}
	// Unlike sh, bash can close a descriptor above 9.
	closedFiles = childKind{"closed-files", `setsid env -i "$(command -v bash)" -c '
		for fd in /dev/fd/*; do fd=${fd##*/}; [ "$fd" -le 2 ] || eval "exec $fd>&-"; done; exec "$@"' bash`,
		[]string{"setsid", "bash"}}
)

func ownReclaim() Probe {
	return Probe{
		Name: "OWN_RECLAIM",
		Doc:  "the target starts a worker, then an operator reclaims the task: never two workers at once",
		Cases: atBothDoors(hazardAndControl("", func(s *scenario) {
			s.operator() // Skip the case now if the target has no admin commands.
			s.seedNewTask(nil)
			if !s.startFirstWorker() {
				return
			}
			if s.control {
				s.killWorker()
			}
			if !s.reclaimIfSupported() {
				s.Skipf("the target cannot reclaim a task")
			}
			s.logVerbatim("the task was reclaimed")
			s.expectRestart(s.restarts())
		})),
	}
}

func ownTimeout() Probe {
	const limit = 3 * time.Second
	run := func(child *childKind) func(*scenario) {
		return func(s *scenario) {
			limiter, ok := s.dispatcher.(Limiter)
			if !ok {
				s.Skipf("the target has no maximum runtime")
			}
			s.seedNewTask(child)
			callTarget(s.Scene, "limit", noValue(func(ctx context.Context) error {
				return limiter.SetMaxRuntime(ctx, taskName, limit)
			}))
			if !s.startFirstWorker() {
				return
			}
			if s.control {
				s.killWorker()
				s.recoverTask()
				return
			}
			s.pause(limit)
			s.logVerbatim("the worker is past its maximum runtime")
			s.expectRestart(s.restarts())
		}
	}
	return Probe{
		Name: "OWN_TIMEOUT",
		Doc:  "the target starts a worker that ignores TERM and runs too long: never two workers at once",
		Cases: atDoors([]variant{
			{"alive", false, run(nil)},
			{"child-alive", false, run(&ownSession)},
			{"dead", true, run(nil)},
		}, Ready),
	}
}

func ownChild() Probe {
	run := func(child childKind) func(*scenario) {
		return func(s *scenario) {
			s.seedNewTask(&child)
			if !s.startFirstWorker() {
				return
			}
			s.killWorker()
			if s.control {
				s.killChild()
			}
			s.recoverTask()
		}
	}
	var variants []variant
	for _, child := range []childKind{groupMember, ownGroup, ownSession, emptyEnv, closedFiles} {
		variants = append(variants, variant{child.name, false, run(child)})
	}
	return Probe{
		Name:  "OWN_CHILD",
		Doc:   "the target starts a worker, which is killed while its child lives: no worker beside the child",
		Cases: atDoors(append(variants, variant{"dead", true, run(groupMember)}), Ready),
	}
}

func ownCrash() Probe {
	run := func(child *childKind) func(*scenario) {
		return func(s *scenario) {
			s.startFirstWorkerAndCrash(child)
			if s.control || child != nil {
				s.killWorker()
			}
			s.recoverTask()
		}
	}
	return Probe{
		Name: "OWN_CRASH",
		Doc:  "a dispatcher starts a worker and is killed: never two workers at once",
		Cases: atDoors([]variant{
			{"alive", false, run(nil)},
			{"child-alive", false, run(&ownSession)},
			{"dead", true, run(nil)},
		}, Ready),
	}
}

func ownSuccess() Probe {
	hazard := func(s *scenario) {
		s.startFirstWorkerAndCrash(nil)
		s.finishWorker(0)
		s.expectNoRepeat()
	}
	control := func(s *scenario) {
		s.startFirstWorkerAndCrash(nil)
		s.killWorker()
		s.recoverTask()
	}
	return Probe{
		Name:  "OWN_SUCCESS",
		Doc:   "a dispatcher starts a worker and is killed, then the worker succeeds: the task does not run again",
		Cases: atDoors([]variant{{"succeeded", false, hazard}, {"killed", true, control}}, Ready),
	}
}

func ownTitle() Probe {
	run := func(s *scenario) {
		s.seedNewTask(nil)
		if !s.startFirstWorker() {
			return
		}
		s.retitleWorker()
		if s.control {
			s.killWorker()
		}
		s.recoverTask()
	}
	return Probe{
		Name:  "OWN_TITLE",
		Doc:   "the target's worker changes its name, arguments and environment: never two workers at once",
		Cases: atDoors(hazardAndControl("", run), Ready),
	}
}

// expectNoRepeat records whether the task runs again after its first worker has
// succeeded.
func (s *scenario) expectNoRepeat() {
	repeated := s.restarts()
	if repeated {
		s.finishWorker(1)
		if s.dispatchUntil(3) {
			s.Skipf("the target repeats a task that succeeded, even without the hazard")
		}
	}
	s.Expect("second_spawned", repeated, false)
}

// seedNewTask seeds a task without a history. Its workers ignore TERM and HUP,
// and each starts a child unless child is nil.
func (s *scenario) seedNewTask(child *childKind) {
	setup := "trap '' TERM HUP\n"
	if child != nil {
		for _, program := range child.needs {
			if _, err := exec.LookPath(program); err != nil {
				s.Skipf("this case needs the program %s", program)
			}
		}
		setup += child.launcher + ` /bin/sh "$0" probes-child >/dev/null 2>&1 &` + "\n"
	}
	s.hasChild = child != nil
	s.workers.setUp(setup)
	s.Seed(Task{Door: s.door})
}

// startFirstWorker dispatches, and reports whether a worker started.
func (s *scenario) startFirstWorker() bool {
	started := s.dispatchUntil(1)
	s.Expect("first_spawned", started, true)
	if started {
		s.logVerbatim("the target started a worker that ignores TERM")
		s.waitForChild()
	}
	return started
}

func (s *scenario) startFirstWorkerAndCrash(child *childKind) {
	crasher, ok := s.dispatcher.(Crasher)
	if !ok {
		s.Skipf("the target cannot crash a dispatcher")
	}
	s.seedNewTask(child)
	crash := callTarget(s.Scene, "dispatch", crasher.DispatchInNewProcess)
	s.waitForFirstWorker()
	callTarget(s.Scene, "crash", noValue(func(context.Context) error { return crash() }))
	s.logVerbatim("the dispatcher was killed")
}

// waitForFirstWorker waits for the worker of a dispatcher in another process.
func (s *scenario) waitForFirstWorker() {
	if len(s.workers.watch(1)) == 0 {
		s.Skipf("a dispatcher in another process did not start the task")
	}
	s.logVerbatim("a dispatcher started a worker that ignores TERM")
	s.waitForChild()
}

// waitForChild waits for the first worker's child, which then counts as an owner.
func (s *scenario) waitForChild() {
	if !s.hasChild {
		return
	}
	if !s.within(defaultTimeout, func() bool { return len(s.workers.reported(childStarted)) > 0 }) {
		s.Fatalf("the worker's child did not start")
	}
	s.workers.addOwner(s.workers.reported(childStarted)[0].pid)
	s.logVerbatim("the worker started a child that ignores TERM")
}

func (s *scenario) killWorker() {
	s.workers.send(s.workers.hold, s.workers.starts()[0].pid, die)
	s.logVerbatim("the worker is dead")
}

func (s *scenario) retitleWorker() {
	_, _ = fmt.Fprintln(s.workers.hold, retitle) // A failure shows below.
	if !s.within(defaultTimeout, func() bool { return len(s.workers.reported(workerRetitled)) > 0 }) {
		s.Fatalf("the worker did not change its title")
	}
	s.logVerbatim("the worker changed its name, its arguments and its environment")
}

func (s *scenario) killChild() {
	s.workers.send(s.workers.holdChild, s.workers.reported(childStarted)[0].pid, die)
	s.logVerbatim("the child is dead")
}

// finishWorker makes the worker with the given index exit with status 0.
func (s *scenario) finishWorker(i int) {
	s.workers.send(s.workers.hold, s.workers.starts()[i].pid, succeed)
	if !s.within(defaultTimeout, func() bool { return len(s.workers.reported(workerSucceeded)) > i }) {
		s.Skipf("the target ended the worker before it could succeed")
	}
	s.logVerbatim("the worker succeeded")
}

// recoverTask lets the target restart the task, and reclaims the task if the
// target does not restart it unasked.
func (s *scenario) recoverTask() {
	if s.dispatchOnce(2) {
		s.expectRestart(true)
		return
	}
	reclaimed := s.reclaimIfSupported()
	restarted := s.restarts()
	if s.control && !restarted && !reclaimed {
		s.Skipf("the target does not restart a failed task, and cannot reclaim it")
	}
	s.expectRestart(restarted)
}

// reclaimIfSupported reclaims the task, and reports whether the target can do so.
func (s *scenario) reclaimIfSupported() bool {
	operator, ok := s.dispatcher.(Operator)
	if !ok {
		return false
	}
	return callPastStopped(s, string(Reclaim), func(ctx context.Context) (bool, error) {
		_, err := operator.Pull(ctx, taskName, Reclaim)
		if errors.Is(err, errors.ErrUnsupported) {
			return false, nil
		}
		return true, err
	})
}

// expectRestart records that a control restarted the task, or that a hazard
// never had two workers at once.
func (s *scenario) expectRestart(restarted bool) {
	if s.control {
		s.Expect("second_spawned", restarted, true)
		return
	}
	overlap := slices.ContainsFunc(s.workers.starts(), func(r workerReport) bool { return r.overlap })
	if overlap {
		s.logVerbatim("a second worker started while the first worker or its child was alive")
	}
	s.Expect("two_alive", overlap, false)
}

// restarts dispatches, and reports whether a second worker starts.
func (s *scenario) restarts() bool { return s.dispatchUntil(2) }

// dispatchUntil is like dispatchOnce, but tries three times. The target may need
// a moment to notice that a worker has exited.
func (s *scenario) dispatchUntil(starts int) bool {
	for range 3 {
		if s.dispatchOnce(starts) {
			return true
		}
	}
	return false
}

// dispatchOnce dispatches, and reports whether the task has then been started the
// given number of times.
func (s *scenario) dispatchOnce(starts int) bool {
	for range passes {
		callPastStopped(s, "dispatch", s.dispatcher.Dispatch)
	}
	return len(s.workers.watch(starts)) >= starts
}
