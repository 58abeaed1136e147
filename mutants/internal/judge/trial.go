package judge

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/redhanded-go/redhanded/mutants/internal/load"
	"github.com/redhanded-go/redhanded/mutants/internal/weave"
	"github.com/redhanded-go/redhanded/mutants/internal/worker"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// A trial is one way to run tests, which is the same with a mutant and without.
type trial struct {
	// Either test and suite are set, or command.
	test    worker.Test
	suite   *suite
	woven   bool
	command *worker.Command
	// shows says that woven tests find the plain source on disk, with the mutant in it.
	shows bool
	// timeout is a tier's own limit.
	timeout time.Duration

	first sync.Mutex
	// control is the run without a mutant that comes before all others.
	control *worker.Result
	steps   weave.Steps

	// kills wait for the run without a mutant that comes after them, since the
	// time in since. The run's mutex guards both.
	kills []kill
	since time.Time
}

func (t *trial) serial() bool { return t.suite != nil && t.suite.serial.Load() }

type trialKey struct {
	suite                 *suite
	woven, shows, verbose bool
	what                  string
}

func sameTest(a mutant.Test) func(mutant.Test) bool {
	return func(b mutant.Test) bool { return a.Package == b.Package && a.Name == b.Name }
}

func loaded(suites ...*suite) (list []*load.Suite) {
	for _, s := range suites {
		list = append(list, s.Suite.Suite)
	}
	return list
}

// testOf selects tests, by whichever flag the user has left free.
func (r *run) testOf(s *suite, tests []int) worker.Test {
	t := worker.Test{Suite: s.Suite, Log: r.Log}
	switch {
	case len(tests) == len(s.Tests):
	case r.Pool.Flags.Has("run") || 2*len(tests) > len(s.Tests) && !r.Pool.Flags.Has("skip"):
		var others []int
		for test := range s.Tests {
			if _, chosen := slices.BinarySearch(tests, test); !chosen {
				others = append(others, test)
			}
		}
		t.Skip = s.pattern(others)
	default:
		t.Run = s.pattern(tests)
	}
	return t
}

// intern returns the one trial that is like t.
func (r *run) intern(t *trial) *trial {
	key := trialKey{t.suite, t.woven, t.shows, t.test.Verbose, fmt.Sprintf("%q %q %q", t.test.Run, t.test.Skip, fmt.Sprint(t.command))}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.trials[key] == nil {
		r.trials[key] = t
	}
	return r.trials[key]
}

func (r *run) trialOf(s *suite, woven bool, p part) *trial {
	t := &trial{suite: s, woven: woven, test: r.testOf(s, p.tests)}
	t.test.FailFast, t.test.Skip = true, strings.Trim(t.test.Skip+"|"+p.skip, "|")
	// The trace can stand in for the first control, but its probes make it
	// slower, and so the limits that follow from it longer.
	if len(p.tests) == len(s.tests) && p.skip == "" && (!woven || s.trusted() && s.whole.Wall > time.Second) {
		t.control = s.whole
	}
	return r.intern(t)
}

func (r *run) wholeTrial(s *suite, woven bool) *trial {
	return r.trialOf(s, woven, part{tests: s.runnable(s.tests, woven)})
}

// controlled runs a trial without a mutant, unless that has been done, and
// reports whether it passed. A part of a suite may not.
func (r *run) controlled(ctx context.Context, w *worker.Worker, t *trial) (bool, error) {
	t.first.Lock()
	defer t.first.Unlock()
	if t.control == nil {
		control, err := r.execute(ctx, w, t, nil, false)
		if err == nil && control.Failed() && (t.command != nil || t.test.Verbose) {
			control, err = r.execute(ctx, w, t, nil, true) // there is no other trial to turn to
		}
		if err != nil {
			return false, err
		}
		t.control = control
	}
	if t.steps == nil {
		t.steps = r.woven.Read(t.control.Events).Steps
	}
	return !t.control.Failed(), nil
}

func timeLimit(control *worker.Result) time.Duration { return 2*time.Second + 10*control.Wall }

func (r *run) limits(t *trial, m *subject) worker.Limits {
	limits := r.Limits
	if t.timeout > 0 {
		limits.Time = t.timeout
	}
	switch {
	case m == nil && t.suite != nil:
		limits.Time = max(time.Minute, 3*timeLimit(t.suite.whole))
	case m == nil:
		limits.Time = max(limits.Time, patience)
	case limits.Time == 0 && t.command != nil:
		limits.Time = time.Minute + timeLimit(t.control) // it may have the mutant to build
	case limits.Time == 0 && t.suite.Spawns && !t.woven:
		limits.Time = 15*time.Second + timeLimit(t.control) // and so may this
	case limits.Time == 0:
		limits.Time = timeLimit(t.control)
	}
	if limits.Memory == 0 && (m != nil || t.suite != nil) {
		// The peak is that of one process, and the limit is on them all.
		limits.Memory = 4 << 30
		if t.suite == nil {
			limits.Memory += 4 * t.control.PeakMemory
		} else if limits.Memory += 4 * t.suite.whole.PeakMemory; !t.suite.Spawns {
			limits.Memory -= 3 << 30
		}
	}
	return limits
}

// execute runs a trial once, with the mutant m or, if that is nil, without one.
func (r *run) execute(ctx context.Context, w *worker.Worker, t *trial, m *subject, alone bool) (*worker.Result, error) {
	return r.start(ctx, w, t, m, alone, r.limits(t, m))
}

// form returns what to run for a trial, with the mutant m or without one.
func (r *run) form(t *trial, m *subject) (*worker.Build, worker.Test) {
	build, test := r.plainBuild, t.test
	switch {
	case t.woven && m != nil:
		// A finite mutant is a Timeout only if it is several times slower.
		cpu := max(100*time.Millisecond, 5*cost(t.control))
		build, test.Orders = r.wovenBuild, r.woven.Switch(m.index, t.steps, cpu)
	case t.woven:
		if build = r.wovenBuild; test.Orders == nil {
			test.Orders = weave.Count
		}
	case m != nil && t.suite != nil && !imports(r.Program, t.suite.Suite, m.Mutant):
		test.Shown = m.build // the binary would be the same
	case m != nil:
		build = m.build
	}
	if t.shows {
		if test.Shown = r.plainBuild; m != nil {
			test.Shown = m.build
		}
	}
	return build, test
}

func (r *run) executeWithin(ctx context.Context, w *worker.Worker, t *trial, m *subject, alone bool, limits worker.Limits) (*worker.Result, error) {
	build, test := r.form(t, m)
	if t.command == nil {
		// Building needs no turn, and must not hold up those who wait for one.
		if err := w.Compile(ctx, build, t.suite.Package); err != nil {
			return nil, err
		}
	}
	result, err := r.guarded(ctx, w, t.suite, alone, func() (*worker.Result, error) {
		if t.command != nil {
			return w.Run(ctx, build, *t.command, limits)
		}
		return w.Test(ctx, build, test, limits)
	})
	if err == nil && m != nil {
		m.inputs = append(m.inputs, result.Inputs...)
	}
	return result, err
}

// guarded starts a run when it may: by itself if it must, and after the reset
// command if its suite, which may be nil, is serial.
func (r *run) guarded(ctx context.Context, w *worker.Worker, s *suite, alone bool, start func() (*worker.Result, error)) (*worker.Result, error) {
	serial := s != nil && s.serial.Load()
	if alone || serial {
		r.crowd.Lock()
		defer r.crowd.Unlock()
	} else {
		r.crowd.RLock()
		defer r.crowd.RUnlock()
	}
	if serial && len(r.Reset) > 0 {
		reset, err := w.Run(ctx, r.plainBuild, worker.Command{Args: r.Reset, Dir: r.Pool.Project.Root}, worker.Limits{Time: patience})
		if err != nil {
			return nil, fmt.Errorf("reset: %w", err)
		}
		if reset.Failed() {
			return nil, fmt.Errorf("the reset command %q fails%s", r.Reset, r.describe(reset))
		}
	}
	r.mu.Lock()
	r.running[w] = time.Now()
	r.mu.Unlock()
	defer func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		delete(r.running, w)
	}()
	return start()
}

// stillRunning reports whether a run that began before a time has not ended.
func (r *run) stillRunning(since time.Time) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.ContainsFunc(slices.Collect(maps.Values(r.running)), since.After)
}
