package probes

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"
)

// A Scene is the state of a running case, as testing.T is the state of a
// running test. Package fixtures accepts it in place of a testing.T. Fatalf,
// Skipf and Check end the case, so only the case's own goroutine may call them.
type Scene struct {
	ctx    context.Context
	target Target

	mu         sync.Mutex
	normalizer normalizer
	result     Result
	cleanups   []func()
}

// runCase runs one case and its cleanups.
func runCase(ctx context.Context, target Target, probe string, c Case) Result {
	s := &Scene{ctx: ctx, target: target, result: newResult(probe, c)}
	s.normalizer.names = make(map[int]string)
	s.step(func() {
		s.Check(context.Cause(ctx))
		dir, err := os.MkdirTemp("", "probes-")
		s.Check(err)
		s.Cleanup(func() { s.Check(os.RemoveAll(dir)) })
		s.normalizer.dir, err = filepath.Abs(dir) // A worker may start in any directory.
		s.Check(err)
		c.Run(s)
		if len(s.result.Facts) == 0 {
			s.Fatalf("the case observed nothing")
		}
	})
	for cleanup := s.popCleanup(); cleanup != nil; cleanup = s.popCleanup() {
		s.step(cleanup)
	}
	return s.result
}

func newResult(probe string, c Case) Result {
	return Result{Probe: probe, Case: c.Name, Control: c.Control, Facts: Facts{}, Verdict: Pass, Log: []string{}}
}

// step runs f in a goroutine that Fatalf may end.
func (s *Scene) step(f func()) {
	var wg sync.WaitGroup
	wg.Go(func() {
		defer func() {
			if p := recover(); p != nil {
				s.Errorf("panic: %v", p)
			}
		}()
		f()
	})
	wg.Wait()
}

func (s *Scene) popCleanup() (f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if n := len(s.cleanups); n > 0 {
		f, s.cleanups = s.cleanups[n-1], s.cleanups[:n-1]
	}
	return f
}

// Context returns a context that is done when the case is out of time or the
// battery is interrupted.
func (s *Scene) Context() context.Context { return s.ctx }

// Target returns the code under test.
func (s *Scene) Target() Target { return s.target }

// Expect records a fact. The case is a gap if seen differs from want.
func (s *Scene) Expect(fact string, seen, want bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.result.Facts[fact] = seen
	if seen == want {
		return
	}
	reason := fmt.Sprintf("%s=%t, want %t", fact, seen, want)
	switch s.result.Verdict {
	case Pass, Skip:
		s.result.Verdict, s.result.Reason = Gap, reason
	case Gap:
		s.result.Reason += "; " + reason
	}
}

// NamePID makes later lines of the log say <name> for a PID.
func (s *Scene) NamePID(pid int, name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.normalizer.names[pid] = name
}

// Logf adds a line to the case's log, with stable names in place of PIDs, ids,
// times and temporary paths.
func (s *Scene) Logf(format string, args ...any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.result.Log = append(s.result.Log, s.normalizer.line(fmt.Sprintf(format, args...)))
}

// logVerbatim logs a line without replacing its numbers. The line must be the
// same in every run.
func (s *Scene) logVerbatim(line string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.result.Log = append(s.result.Log, line)
}

// logReply logs an action and what the target said about it, unless that
// repeats the previous line.
func (s *Scene) logReply(action, said string) {
	if said = strings.TrimSpace(said); said == "" {
		s.Logf("%s", action)
	} else {
		s.Logf("%s; the target says: %s", action, said)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.result.Log = slices.Compact(s.result.Log)
}

// Errorf makes the case an [Error], which means that it could not test the
// hazard. Only the first message is kept.
func (s *Scene) Errorf(format string, args ...any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.result.Verdict != Error {
		s.result.Verdict, s.result.Reason = Error, clip(s.normalizer.paths(fmt.Sprintf(format, args...)))
	}
}

// Fatalf calls Errorf and ends the case.
func (s *Scene) Fatalf(format string, args ...any) {
	s.Errorf(format, args...)
	runtime.Goexit()
}

// Skipf ends the case as skipped. If a gap was already seen, the case remains a
// gap.
func (s *Scene) Skipf(format string, args ...any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.result.Verdict == Pass {
		s.result.Verdict, s.result.Reason = Skip, clip(s.normalizer.paths(fmt.Sprintf(format, args...)))
	}
	runtime.Goexit()
}

// Check ends the case if err is not nil: as skipped if it wraps
// [errors.ErrUnsupported], and otherwise as an error.
func (s *Scene) Check(err error) {
	if errors.Is(err, errors.ErrUnsupported) {
		s.Skipf("%v", err)
	} else if err != nil {
		s.Fatalf("%v", err)
	}
}

// Cleanup registers f to be called when the case ends, however it ends.
// Functions are called in reverse order of registration.
func (s *Scene) Cleanup(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cleanups = append(s.cleanups, f)
}

// TempDir returns a new directory that is removed when the case ends.
func (s *Scene) TempDir() string {
	dir, err := os.MkdirTemp(s.normalizer.dir, "")
	s.Check(err)
	return dir
}

// Helper does nothing, because the log has no line numbers.
func (s *Scene) Helper() {}

// within polls seen, and reports whether it becomes true within limit. Polling is
// needed because the kernel does not announce changes in the target's children.
//
// Time in which this process could not run does not count, because a target in
// this process could not run either.
func (s *Scene) within(limit time.Duration, seen func() bool) bool {
	const longestPoll = 10 * pollInterval
	for last := time.Now(); !seen(); {
		if limit <= 0 {
			return false
		}
		s.pause(pollInterval)
		now := time.Now()
		limit -= min(now.Sub(last), longestPoll)
		last = now
	}
	return true
}

const pollInterval = 10 * time.Millisecond

func (s *Scene) pause(d time.Duration) {
	select {
	case <-time.After(d):
	case <-s.ctx.Done():
		s.Check(context.Cause(s.ctx))
	}
}
