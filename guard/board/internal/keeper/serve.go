package keeper

import (
	"encoding/json"
	"errors"
	"os"
	"syscall"
	"time"

	"github.com/redhanded-go/redhanded/guard/board/internal/barrier"
	"github.com/redhanded-go/redhanded/internal/jobcontrol"
	"github.com/redhanded-go/redhanded/internal/proc"
)

const (
	// idlePoll is how often the keeper reads its file and checks its deadlines.
	idlePoll = 200 * time.Millisecond
	// busyPoll replaces idlePoll while the tree is about to change.
	busyPoll = 10 * time.Millisecond
	// settleTime is how long the keeper delays a result for a daemon that has
	// yet to leave the session, or for a stop signal that is on its way.
	settleTime = 100 * time.Millisecond
	// recordWait is how long the claimer has to record a result.
	recordWait = 2 * time.Second
)

// A server is the state of the keeper process. Times are read from proc.Uptime.
type server struct {
	Options
	tree
	file        fileWriter
	claimer     *json.Encoder
	claimerPID  int
	deathSignal syscall.Signal // sent to the worker when the claimer dies
	released    bool

	started, renewed time.Duration
	exitedAt         time.Duration // when the worker was reaped
	reportedAt       time.Duration
	killAt           time.Duration // when SIGKILL is due, or 0 if the tree is not being stopped
	cause            Cause         // why the worker was stopped or did not start
	errno            syscall.Errno
	terminated       bool // the keeper has received a signal to stop
	draining         bool
	claimerGone      bool

	written  *Result // the result in the file
	reported Event   // the last event that had a result
	recorded bool

	orders    chan Order
	ownEvents chan Event // nil until the keeper has taken over
}

// keep runs the keeper, and returns the worker's result. The arguments are the
// numbers of the two files that the keeper has inherited for itself.
func keep(fd1, fd2 int) Result {
	signals := make(chan os.Signal, 8)
	jobcontrol.Catch(signals, syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM)
	wake := make(chan os.Signal, 1)
	s := &server{claimerPID: os.Getppid(), orders: make(chan Order)}
	socket := s.connect(fd1, fd2, wake)
	s.claimer = json.NewEncoder(socket)
	decoder := json.NewDecoder(socket)
	var first setup
	if decoder.Decode(&first) != nil {
		return Result{Code: barrier.ExitFailed}
	}
	s.Options = first.Options
	s.started = proc.Uptime()
	s.renewed = s.started
	if err := s.fork(first); err != nil {
		errno, _ := errors.AsType[syscall.Errno](err)
		_ = s.claimer.Encode(reply{Failed: true, Errno: errno})
		return Result{Code: barrier.ExitFailed}
	}
	_ = s.claimer.Encode(reply{Worker: s.worker}) // A failed write shows as a failed read.
	detach()

	disconnected := make(chan struct{})
	go func() {
		for {
			var o Order
			if decoder.Decode(&o) != nil {
				disconnected <- struct{}{}
				return
			}
			s.orders <- o
		}
	}()
	for !s.finished() {
		select {
		case o := <-s.orders:
			s.obey(o)
		case <-disconnected:
			s.loseClaimer()
		case <-signals:
			s.terminated = true
			s.markServiceStopping()
		case <-wake:
		case <-time.After(s.nextPoll()):
		}
		s.update()
	}
	return *s.exit
}

func (s *server) obey(o Order) {
	s.renewed = max(s.renewed, o.Renew)
	s.recorded = s.recorded || o.Recorded
	switch {
	case o.Release:
		s.release()
	case o.Signal != 0:
		s.signalWorker(o.Signal)
	case o.Stop != "":
		s.stop(o.Stop, s.Grace)
	case o.Draining:
		s.draining = true
		s.markServiceStopping()
	}
}

// release opens the barrier, and tells the claimer whether exec succeeded. If
// the worker is already dead, the claimer learns that from the result.
func (s *server) release() {
	s.released = true
	errno, failed := s.openBarrier()
	if failed {
		s.cause = ExecFailed
		s.errno = errno
	}
	_ = s.claimer.Encode(reply{Failed: failed, Errno: errno})
}

func (s *server) loseClaimer() {
	s.claimerGone = true
	if !s.released {
		s.cause = NotReleased
		s.signalWorker(syscall.SIGKILL)
	} else if s.deathSignal != 0 {
		s.signalWorker(s.deathSignal)
	}
}

// markServiceStopping notes in the file that the service is being stopped, in
// case the keeper is killed next.
func (s *server) markServiceStopping() {
	if s.Service {
		s.file.set(stopFlag)
		_ = s.file.Sync()
	}
}

// stop sends SIGTERM to the tree, and schedules SIGKILL. A second call can only
// bring SIGKILL forward.
func (s *server) stop(cause Cause, grace time.Duration) {
	killAt := proc.Uptime() + grace
	if s.killAt != 0 {
		s.killAt = min(s.killAt, killAt)
		return
	}
	s.killAt = killAt
	if s.exit == nil && s.cause == "" {
		s.cause = cause
	}
	if !s.reported.Empty {
		s.terminateAll()
	}
}

// update reaps, enforces the limits, and reports what has changed.
func (s *server) update() {
	if !s.reported.Empty {
		gone := s.reap(func(sig syscall.Signal) {
			if s.released {
				_ = s.claimer.Encode(Event{Stopped: sig})
			}
		})
		now := proc.Uptime()
		if s.exit != nil && s.exitedAt == 0 {
			s.exitedAt = now
		}
		if !gone {
			s.enforce(now)
		}
		// The claimer expects no event before the reply to its order to release.
		if s.exit != nil && (s.released || s.claimerGone) {
			s.report(now, gone)
		}
	}
	if s.ownEvents == nil && s.Board != nil && !s.recorded && !s.finished() && s.claimerIsLate() {
		s.takeOver()
	}
}

func (s *server) enforce(now time.Duration) {
	if s.MaxRuntime > 0 && now-s.started >= s.MaxRuntime {
		s.stop(PastMaxRuntime, s.Grace)
	}
	// SIGTERM comes early, so that SIGKILL is due when the lease ends.
	if left := s.renewed + s.Lease - now; s.Lease > 0 && left <= min(s.Grace, s.Lease/4) {
		s.stop(LeaseExpired, max(left, 0))
	}
	switch s.file.request() {
	case Terminate:
		s.stop(Requested, s.Grace)
	case Kill:
		s.stop(Requested, 0)
	}
	if s.exit != nil && s.StopLeftovers {
		s.stop(Requested, s.Grace)
	}
	if s.killAt != 0 && proc.Uptime() >= s.killAt {
		s.signalAll(syscall.SIGKILL)
	}
}

// report writes the worker's result to the file, and sends it as an event. If
// the tree is not yet empty, a second event follows when it is.
func (s *server) report(now time.Duration, empty bool) {
	settling := now-s.exitedAt < settleTime
	if s.written == nil {
		result := s.result()
		// A service manager may signal the worker just before it signals the keeper.
		if s.Service && result.Cause == "" && result.Code != 0 && settling {
			return
		}
		// The parent is checked because end of file may not have been read yet.
		watched := !s.claimerGone && os.Getppid() == s.claimerPID
		s.spareDaemons = result == Result{} && s.killAt == 0 && watched && !s.HoldDaemons && s.subreaper
		s.written = &result
		s.file.writeResult(result)
	}
	var daemons string
	if !empty {
		daemons, empty = s.onlyDaemons()
	}
	switch {
	case empty:
		s.file.writeEmpty(daemons)
	case s.reported.Result != nil, s.spareDaemons && settling:
		return
	case s.killAt != 0 && now < s.killAt+KillWait: // Wait until the stop has worked.
		return
	}
	s.reported = Event{Result: s.written, Empty: empty}
	s.reportedAt = now
	_ = s.claimer.Encode(s.reported)
	if s.ownEvents != nil {
		_ = s.file.Sync()
		s.ownEvents <- s.reported
	}
}

func (s *server) result() Result {
	r := *s.exit
	r.Cause = s.cause
	r.Errno = s.errno
	signaled := r.Code > 128
	if r.Cause == "" && s.Service && r.Code != 0 && (s.terminated || s.draining && signaled) {
		r.Cause = ServiceStopped
	}
	return r
}

func (s *server) claimerIsLate() bool {
	now := proc.Uptime()
	return s.claimerGone || now-s.renewed > s.TakeOverAfter || s.reportedAt != 0 && now-s.reportedAt > recordWait
}

// takeOver starts to do the claimer's work on the board. If the claimer is only
// slow, both do it, which is harmless.
func (s *server) takeOver() {
	s.ownEvents = make(chan Event, 2) // At most two events have a result.
	if s.reported.Result != nil {
		_ = s.file.Sync()
		s.ownEvents <- s.reported
	}
	send := func(o Order) { s.orders <- o }
	go func() {
		takeOver(s.Board, Link{Events: s.ownEvents, Send: send})
		send(Order{Recorded: true})
	}()
}

// finished reports whether the keeper may exit. A keeper that cannot reach the
// board leaves its result in the file.
func (s *server) finished() bool {
	if !s.reported.Empty {
		return false
	}
	if s.claimerGone && s.Board == nil && !s.recorded {
		_ = s.file.Sync()
		return true
	}
	return s.recorded || s.file.removed()
}

func (s *server) nextPoll() time.Duration {
	now := proc.Uptime()
	switch {
	case s.reported.Empty:
	case s.exit != nil && now-s.exitedAt < settleTime, s.killAt != 0 && now < s.killAt+KillWait:
		return busyPoll
	case s.MaxRuntime > 0 && s.killAt == 0:
		return min(idlePoll, s.started+s.MaxRuntime-now)
	}
	return idlePoll
}
