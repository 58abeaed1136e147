package runner

import (
	"context"
	"fmt"
	"time"

	"github.com/redhanded-go/redhanded/mutants/internal/worker"
)

// stallPoll is the time between two looks at the progress of a run.
const stallPoll = 250 * time.Millisecond

// endIfStalled calls end once a run has used up [Request.TestLimit]. It returns when
// it has done so, or when ctx is done.
func (s *session) endIfStalled(ctx context.Context, req Request, end context.CancelCauseFunc) {
	var (
		size  int64
		since time.Time
		limit time.Duration
	)
	for Sleep(ctx, stallPoll) {
		if events := s.worker.EventsAfter(size); events != nil {
			size, since, limit = int64(len(events)), time.Now(), 0
			if running := s.Woven.Read(events, req.Suite.Suite).Running(); len(running) > 0 {
				limit = req.TestLimit(running)
			}
		}
		if limit > 0 && time.Since(since) > limit {
			end(worker.ErrOverTime)
			return
		}
	}
}

// reportProgress calls [Request.Progress] until ctx is done. The log grows, so the calls become rarer.
func (s *session) reportProgress(ctx context.Context, req Request) {
	for start := time.Now(); Sleep(ctx, max(stallPoll, time.Since(start)/8)); {
		if seen, ok := s.worker.Accesses(); ok {
			cpu, _ := s.worker.Activity()
			req.Progress(Usage{CPU: cpu, Wall: time.Since(start)}, seen)
		}
	}
}

// endAfterOwnTime calls end once a run has used up [Request.OwnTime]. It returns when
// it has done so, or when ctx is done.
func (s *session) endAfterOwnTime(ctx context.Context, req Request, end context.CancelCauseFunc) {
	const pause = 50 * time.Millisecond
	var slept time.Duration
	for start := time.Now(); Sleep(ctx, pause); {
		cpu, waits := s.worker.Activity()
		if waits {
			slept += pause
		}
		if min(cpu+slept, time.Since(start)) > req.OwnTime {
			end(worker.ErrOverTime)
			return
		}
	}
}

// errBlocked ends a run that would only wait for its limit on time.
var errBlocked = fmt.Errorf("all goroutines are blocked: %w", worker.ErrOverTime)

// endIfBlocked calls end once a test binary can do nothing until its limit on time. It
// returns when it has done so, or when ctx is done.
func (s *session) endIfBlocked(ctx context.Context, req Request, end context.CancelCauseFunc) {
	const minPause = 40 * time.Millisecond
	start := time.Now()
	for pause := minPause; Sleep(ctx, pause); pause = max(minPause, time.Since(start)) {
		if s.worker.Blocked(req.Limits.Time) {
			end(errBlocked)
			return
		}
	}
}
