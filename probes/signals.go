package probes

import (
	"context"
	"os"
	"slices"

	"github.com/redhanded-go/redhanded/internal/proc"
	"github.com/redhanded-go/redhanded/probes/internal/kill"
)

// In the probes in this file, a dispatcher in another process gets a signal.

func ownHangup() Probe {
	start := func(s *scenario) []proc.Stat {
		s.seedNewTask(nil)
		return s.launchFirstWorker()
	}
	hangUp := func(s *scenario, dispatcher []proc.Stat) {
		s.signal(withDescendants(dispatcher), kill.Hangup)
		s.logVerbatim("the dispatcher and its descendants got HUP, which the worker ignores")
	}
	before := func(s *scenario) {
		hangUp(s, start(s))
		s.finishWorker(0)
		s.expectNoRepeat()
	}
	// The dispatcher is stopped so that the hangup comes before it has seen the success.
	after := func(s *scenario) {
		dispatcher := start(s)
		s.stop(dispatcher)
		s.finishWorker(0)
		hangUp(s, dispatcher)
		s.resume()
		s.expectNoRepeat()
	}
	control := func(s *scenario) {
		hangUp(s, start(s))
		s.killWorker()
		s.recoverTask()
	}
	return Probe{
		Name: "OWN_HANGUP",
		Doc:  "a dispatcher gets a hangup just before or after its worker succeeds: the task does not run again",
		Cases: atDoors([]variant{
			{"before-success", false, before},
			{"after-success", false, after},
			{"killed", true, control},
		}, Ready),
	}
}

func ownStop() Probe {
	judge := func(s *scenario) {
		s.killWorker()
		restarted := s.dispatchOnce(2)
		if !restarted {
			s.reclaimIfSupported()
			restarted = s.restarts()
		}
		if restarted {
			s.Expect("blocked", s.stopped == nil, false) // A call that hung has had the dispatcher killed.
			return
		}
		// The stopped dispatcher is to blame only if the task starts without it.
		s.killStopped()
		s.logVerbatim("the task did not start, so the stopped dispatcher was killed")
		s.reclaimIfSupported()
		if !s.restarts() {
			s.Skipf("the target does not restart the task, even without a stopped dispatcher")
		}
		s.Expect("blocked", true, false)
	}
	supervising := func(s *scenario) {
		s.seedNewTask(nil)
		s.stop(s.launchFirstWorker())
		judge(s)
	}
	waiting := func(s *scenario) {
		s.launcher() // Skip the case now if the target cannot run it.
		s.seedNewTask(nil)
		if !s.startFirstWorker() {
			return
		}
		waiter := s.launch()
		s.logVerbatim("another dispatcher found the task running")
		if len(s.workers.watch(2)) > 1 {
			s.Skipf("the other dispatcher did not wait for the task")
		}
		s.stop(withDescendants(waiter))
		judge(s)
	}
	control := func(s *scenario) {
		s.seedNewTask(nil)
		s.launchFirstWorker()
		s.killWorker()
		s.recoverTask()
	}
	return Probe{
		Name: "OWN_STOP",
		Doc:  "a dispatcher is stopped by SIGSTOP, then the worker dies: another dispatcher restarts the task",
		Cases: atDoors([]variant{
			{"supervising", false, supervising},
			{"waiting", false, waiting},
			{"running", true, control},
		}, Ready),
	}
}

func (s *scenario) launcher() Launcher {
	launcher, ok := s.dispatcher.(Launcher)
	if !ok || kill.Stop == nil {
		s.Skipf("the target has no dispatcher process to signal")
	}
	return launcher
}

// launch makes one pass in a new dispatcher, and returns its processes.
func (s *scenario) launch() []proc.Stat {
	pids := callTarget(s.Scene, "dispatch", s.launcher().Launch)
	var dispatcher []proc.Stat
	for _, pid := range pids {
		// A wrong PID from the target must not get an unrelated process killed.
		if p, err := proc.ReadStat(pid); err == nil && isDescendant(p) {
			dispatcher = append(dispatcher, p)
		}
	}
	if len(dispatcher) == 0 {
		s.Skipf("the dispatcher is not a descendant of this process, so it is not signaled")
	}
	return dispatcher
}

// isDescendant reports whether p is a descendant of this process.
func isDescendant(p proc.Stat) bool {
	if p.Parent == os.Getpid() {
		return true
	}
	parent, err := proc.ReadStat(p.Parent)
	return err == nil && parent.PID != p.PID && isDescendant(parent)
}

// launchFirstWorker returns the processes of a new dispatcher that has started the task.
func (s *scenario) launchFirstWorker() []proc.Stat {
	dispatcher := s.launch()
	s.waitForFirstWorker()
	return dispatcher
}

// withDescendants returns the processes, followed by their descendants.
func withDescendants(processes []proc.Stat) []proc.Stat {
	all := slices.Clone(processes)
	for _, p := range processes {
		for _, d := range proc.Descendants(p.PID) {
			if !slices.ContainsFunc(all, func(q proc.Stat) bool { return q.PID == d.PID }) {
				all = append(all, d)
			}
		}
	}
	return all
}

// signal signals the processes. It waits for SIGSTOP and SIGKILL to take effect.
func (s *scenario) signal(processes []proc.Stat, sig os.Signal) {
	s.Check(kill.Each(processes, sig))
	running := func(p proc.Stat) bool {
		now, err := proc.ReadStat(p.PID)
		return err == nil && !now.Dead() && now.State != proc.Stopped
	}
	if sig == kill.Stop {
		s.within(defaultTimeout, func() bool { return !slices.ContainsFunc(processes, running) })
	}
}

// stop stops a dispatcher until resume is called or the case ends.
func (s *scenario) stop(dispatcher []proc.Stat) {
	s.Cleanup(s.resume)
	s.stopped = dispatcher
	s.signal(dispatcher, kill.Stop)
	s.logVerbatim("the dispatcher was stopped")
}

func (s *scenario) resume() {
	s.signal(s.stopped, kill.Continue)
	s.stopped = nil
}

func (s *scenario) killStopped() {
	s.signal(s.stopped, os.Kill)
	s.stopped = nil
}

// callPastStopped is like callTarget, but kills a stopped dispatcher if the call
// hangs. The hang is then a gap in one case, and not a timeout that ends the run.
func callPastStopped[T any](s *scenario, name string, f func(context.Context) (T, error)) T {
	c := startCall(s.ctx, name, f)
	if s.stopped != nil && !s.within(defaultTimeout, c.returned) {
		s.logVerbatim(name + " did not return, so the stopped dispatcher was killed")
		s.killStopped()
	}
	return c.result(s.Scene)
}
