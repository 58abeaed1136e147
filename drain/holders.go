package drain

import (
	"context"
	"log/slog"
	"time"

	"github.com/redhanded-go/redhanded/internal/proc"
)

// A holder is a process that has the command's output open for writing. This
// file decides how long holders may run after the command has exited.

const (
	// minIdleTime is the shortest time in which a holder can be seen to be idle.
	minIdleTime = 100 * time.Millisecond
	// maxSampleInterval is also how long a wait lasts before it is logged.
	maxSampleInterval = 250 * time.Millisecond
	// outputPollInterval is the time between two checks for new output.
	outputPollInterval = 10 * time.Millisecond
)

// A sample describes the holders at one moment. Its activity includes their
// descendants and the processes that write their input.
type sample struct {
	proc.Activity
	holder      proc.Stat // one of the holders; zero if none was found
	unreadInput bool
	// filter is true if a holder reads its stdin from a pipe that the command
	// made. Such a holder may have output in its buffers even when it is idle.
	filter bool
	// inputEnded is true if a filter's pipe has no writer.
	inputEnded bool
	timedOut   bool // the processes could not be read before the deadline
}

// holdsBytes reports whether killing the holders could lose bytes that have
// already been written to them.
func (s sample) holdsBytes() bool { return s.unreadInput || s.filter || s.timedOut }

// unfinished reports whether the sample alone shows that the holders may have
// more to write.
func (s sample) unfinished() bool { return s.holdsBytes() || s.Running }

// computedSince reports whether the holders computed in the interval since an
// earlier sample. A timer or a polling loop uses too little CPU to count. On a
// busy machine so may a computation, but it is always waiting for a processor.
func (s sample) computedSince(earlier sample, interval time.Duration) bool {
	const twoClockTicks = 20 * time.Millisecond
	return s.Running && earlier.Running || s.CPU-earlier.CPU >= max(interval/10, twoClockTicks)
}

// sample describes the holders now.
func (e *Execution) sample() sample {
	ctx, cancel := context.WithTimeout(context.Background(), e.deadline/2)
	defer cancel() //mutate:ignore it only frees a timer early
	var s sample
	if !within(ctx, func() { s = e.child.sample(e.streams) }) {
		return sample{timedOut: true}
	}
	return s
}

// waitForHolders waits until the output is closed, until its holders have been
// idle for the grace period, or until the deadline. It reports whether ending
// the holders now may lose output.
func (e *Execution) waitForHolders(ctx context.Context) (mayLoseOutput bool) {
	w := holderWait{Execution: e, idleTime: max(e.grace, minIdleTime)}
	if e.streams.terminal != nil && !e.child.treeEmpty() {
		w.last = e.sample()
	}
	if !w.held() {
		return false
	}
	w.written = e.streams.written()
	w.pauseLimit = w.written + maxTrailingBytes
	for w.waitForNextSample(ctx) {
		w.takeSample()
		if w.elapsed-w.lastWork >= w.idleTime && !w.last.Running {
			return w.held() && w.last.holdsBytes()
		}
		if w.elapsed-e.grace >= e.workTime || w.last.timedOut {
			break
		}
	}
	return w.held() && (w.lastWork > 0 || e.sample().unfinished())
}

// A holderWait is the state of waitForHolders. Its times count from the
// command's exit, on a clock that pauses while a slow sink blocks a writer.
type holderWait struct {
	*Execution
	idleTime time.Duration // how long holders must be idle before they are ended

	elapsed    time.Duration
	lastWork   time.Duration // when a holder was last seen working, or 0
	written    int64         // bytes written to the output so far
	pauseLimit int64         // the clock no longer pauses once written exceeds this
	last       sample
	sampledAt  time.Duration // when last was taken, or 0
	logged     bool
}

// held reports whether a holder remains. Only a sample can tell for a terminal.
func (w *holderWait) held() bool {
	return w.streams.held() || w.streams.terminal != nil && w.last.holder.PID != 0
}

// waitForNextSample watches the output until the next sample is due. It reports
// false if the output is closed or the wait is interrupted first.
func (w *holderWait) waitForNextSample(ctx context.Context) bool {
	ended := w.streams.ended
	for due := w.elapsed + min(w.idleTime/4, maxSampleInterval); w.held(); {
		if w.elapsed >= due {
			return true
		}
		began := time.Now()
		select {
		case <-ended:
			ended = nil
		case <-ctx.Done():
			return false
		case <-w.job.Signals:
			return false
		case <-time.After(min(outputPollInterval, due-w.elapsed)):
		}
		written, stalled := w.streams.written(), w.streams.stalled()
		if !stalled || written > w.pauseLimit {
			w.elapsed += time.Since(began)
		}
		if stalled || written > w.written {
			w.written = max(w.written, written)
			w.lastWork = max(w.elapsed, 1)
		}
	}
	return false
}

// takeSample takes a sample, and updates lastWork if it shows work.
func (w *holderWait) takeSample() {
	began := time.Now()
	s := w.sample()
	w.elapsed += time.Since(began)

	computed := w.sampledAt > 0 && s.computedSince(w.last, w.elapsed-w.sampledAt)
	wroteToTerminal := w.streams.terminal != nil && s.Written > w.last.Written
	// A filter that has read its last line may need as long for it as for the others.
	finishing := s.inputEnded && w.lastWork > w.idleTime
	if s.unreadInput || computed || wroteToTerminal || finishing {
		w.lastWork = w.elapsed
	}
	w.last = s
	w.sampledAt = w.elapsed

	if !w.logged && w.elapsed >= maxSampleInterval && w.held() {
		w.logged = true
		var attrs []slog.Attr
		if s.holder.PID != 0 {
			attrs = []slog.Attr{slog.Int("pid", s.holder.PID), slog.String("command", s.holder.Command)}
		}
		w.logger.LogAttrs(context.Background(), slog.LevelInfo, "waiting for a process that holds the output", attrs...)
	}
}
