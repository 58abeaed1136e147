// Package engine runs the stages that give mutants their verdicts. It builds the
// woven source, has package profile trace it, and then hands each mutant to package
// judge, with hints from package plan.
package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/redhanded-go/redhanded/mutants/internal/earlier"
	"github.com/redhanded-go/redhanded/mutants/internal/effects"
	"github.com/redhanded-go/redhanded/mutants/internal/generate"
	"github.com/redhanded-go/redhanded/mutants/internal/judge"
	"github.com/redhanded-go/redhanded/mutants/internal/load"
	"github.com/redhanded-go/redhanded/mutants/internal/plan"
	"github.com/redhanded-go/redhanded/mutants/internal/profile"
	"github.com/redhanded-go/redhanded/mutants/internal/runner"
	"github.com/redhanded-go/redhanded/mutants/internal/weave"
	"github.com/redhanded-go/redhanded/mutants/internal/worker"
	"github.com/redhanded-go/redhanded/mutants/internal/workspace"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// A Job says which mutants to judge, and how. Its functions may be called concurrently.
type Job struct {
	*workspace.Workspace
	Mutants []*generate.Mutant
	// Sources holds the text of every file that they edit.
	Sources map[string]string
	// Suites are the suites to run. Those that no mutant needs must still pass.
	Suites []*effects.Suite
	// Packages are the import paths that must compile, whether or not they are tested.
	Packages []string
	// Skip lists tests that are left out of every run.
	Skip []mutant.Test

	// MustSwitch makes it an error if tests fail on the woven source. Reference
	// gives each mutant its own build and full runs.
	MustSwitch, Reference bool
	// AtOnce lets the runs for a single mutant overlap. See [judge.KilledAtOnce].
	AtOnce bool
	// Limits that are zero are derived from the runs without a mutant.
	Limits worker.Limits
	// Deadline is when the remaining mutants are given up, unless it is zero.
	Deadline time.Time
	// Log asks for the Inputs of each Deps.
	Log bool

	// LastKiller returns a test to try first, or the zero Test.
	LastKiller func(*generate.Mutant) mutant.Test
	// Earlier, if it is not nil, returns a mutant's verdict from before tests were added, or nil.
	Earlier func(*generate.Mutant) *earlier.Verdict
	// KillersOnly holds the mutants that may meet only their killed_by tests. Done
	// receives the status Pending for those that none of these tests catches.
	KillersOnly map[*generate.Mutant]bool
	// FailsGate reports whether the run would fail if a mutant survived. Such a
	// survivor is run again, in case it is killed sometimes.
	FailsGate func(*generate.Mutant) bool

	// Passed is called for each suite that passes without a mutant.
	Passed func(Deps)
	// Measured, if it is not nil, receives the time of each test without a mutant.
	Measured func(mutant.Test, time.Duration)
	// Tried is called once for each mutant that has been tried, with the time of its runs.
	Tried func(*generate.Mutant, time.Duration)
	// Done is called when a verdict is final. If its suite then turns out to be
	// unreliable, Done is called with the status Pending, and later with a new verdict.
	Done func(*generate.Mutant, mutant.Verdict, Deps)
	// Flaky is called for each test that failed by chance.
	Flaky func(mutant.Test)
	Warn  func(message string)
}

// Deps are what a verdict depends on.
type Deps struct {
	// Suites holds the suite that caught the mutant, or all that could have.
	Suites []*load.Suite
	Inputs []worker.Input
	// Everything is set if any file of the project may matter.
	Everything bool
	// Killers are the tests that caught the mutant, if they are known.
	Killers []earlier.Killer
}

// An engine is the state of one call of Run.
type engine struct {
	Job
	runner  *runner.Runner
	judge   *judge.Judge
	planner *plan.Planner
	times   *testTimes
	// profiled holds the facts about each of the job's suites.
	profiled []*judge.Suite
	// again is set while mutants are tried whose verdicts were withdrawn.
	again bool

	mu sync.Mutex
	// coveredBy holds each distinct list of covering tests once, to save memory.
	coveredBy map[string][]mutant.Test
}

// Run judges the mutants. If it returns an error, some of them have no verdict.
func Run(ctx context.Context, job Job) error {
	e := &engine{Job: job, coveredBy: map[string][]mutant.Test{}}
	e.judge = judge.New(judge.Config{
		Flags: job.Flags, Limits: job.Limits, Concurrent: e.concurrent(), Reference: job.Reference, Log: job.Log,
		CanCombine: func(a, b int) bool { return e.runner.Woven.CanCombine(a, b) }, MaxCombined: e.maxCombined(),
		Borrow: func() (runner.Func, func()) { return e.runner.Borrow() },
		Locate: e.locate, Tried: e.tried, Done: e.done, Flaky: job.Flaky, Warn: job.Warn,
	})
	limited := ctx
	if !job.Deadline.IsZero() {
		var cancel context.CancelFunc
		limited, cancel = context.WithDeadline(ctx, job.Deadline)
		defer cancel()
	}
	mutants, err := e.prepare(limited)
	if len(mutants) > 0 {
		e.judge.Advisor = e.planner
		defer e.announce(mutants)()
	}
	for ; len(mutants) > 0 && err == nil; e.again = true {
		err = e.tryAll(limited, mutants)
		if err == nil || pastDeadline(ctx, err) {
			err = cmp.Or(e.confirmAll(ctx), err)
		}
		mutants = e.judge.Withdrawn()
		for _, m := range mutants {
			e.Done(m.Mutant.Mutant, mutant.Verdict{Status: mutant.Pending}, Deps{})
		}
	}
	if pastDeadline(ctx, err) {
		return nil
	}
	return err
}

// pastDeadline reports whether err comes from the job's deadline, and not from ctx.
func pastDeadline(ctx context.Context, err error) bool {
	return errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil
}

func (e *engine) concurrent() bool { return len(e.Pool.Workers) > 1 && len(e.Mutants) > 1 }

// maxCombined limits the mutants in one run. The more there are, the longer they wait for
// each other, and those that wait at the deadline get no verdict.
func (e *engine) maxCombined() int {
	if e.Deadline.IsZero() || time.Until(e.Deadline) > 2*time.Minute {
		return 24
	}
	return 6
}

// prepare builds and profiles the suites. It returns the mutants that are left to try, in order.
func (e *engine) prepare(ctx context.Context) ([]*judge.Mutant, error) {
	if err := e.build(ctx); err != nil || e.killAtOnce(ctx) {
		return nil, err
	}
	profiler := &profile.Profiler{
		Each: e.profileEach(), Flags: e.Flags, Skip: e.Skip, Memory: e.Limits.Memory,
		Serial: e.Serial, Independent: e.Independent, Processors: len(e.Pool.Workers),
		Concurrent: e.concurrent(), MustSwitch: e.MustSwitch, Sources: e.settledByTrace(), Woven: e.runner.Woven,
		HasPrivateNetworks: sync.OnceValue(e.Pool.HasPrivateNetworks),
		Generated:          func(i int) bool { return e.Mutants[i].Named == nil },
		SourceName:         e.sourceName,
		Passed: func(s *judge.Suite) {
			e.Passed(Deps{Suites: []*load.Suite{s.Suite.Suite}, Inputs: s.Baseline.Inputs})
		},
		Warn: e.Warn,
	}
	suites, err := profiler.Measure(ctx, e.Suites)
	if err != nil {
		return nil, err
	}
	e.profiled = suites
	costs := map[*judge.Suite]plan.Costs{}
	for _, s := range suites {
		costs[s] = profile.Costs(s, !needsOwnWorker(s) && len(e.spares()) > 0)
		for test, trace := range s.Trace.Tests {
			if trace.End > 0 && e.Measured != nil {
				e.Measured(s.Tests[test], trace.Elapsed)
			}
		}
	}
	e.planner, e.times = plan.New(costs), newTestTimes(costs)
	return plan.Order(e.describeMutants(suites), !e.Deadline.IsZero()), nil
}

// done adds the covering tests to a finding, and passes it on.
func (e *engine) done(m *judge.Mutant, f judge.Finding) {
	if f.Status != mutant.RuntimeError && (m.Named == nil || f.Status == mutant.Survived) {
		f.CoveredBy = e.covering(m)
	}
	deps := Deps{Inputs: f.Inputs, Everything: f.Everything, Killers: f.Killers}
	for _, s := range f.Suites {
		deps.Suites = append(deps.Suites, s.Suite.Suite)
	}
	e.Done(m.Mutant.Mutant, f.Verdict, deps)
}

// covering returns the tests that reach m.
func (e *engine) covering(m *judge.Mutant) []mutant.Test {
	var (
		key   []byte
		tests []mutant.Test
	)
	for _, s := range m.Suites {
		for _, test := range s.Covering(m, weave.Same) {
			key = fmt.Appendf(key, "%p%d ", s, test)
			tests = append(tests, s.Tests[test])
		}
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.coveredBy[string(key)] == nil {
		e.coveredBy[string(key)] = slices.Clip(tests)
	}
	return e.coveredBy[string(key)]
}

// locate finds a top-level test by its name alone.
func (e *engine) locate(name string) mutant.Test {
	for _, s := range e.Program.Suites {
		if i := slices.IndexFunc(s.Tests, func(t mutant.Test) bool { return t.Name == name }); i >= 0 {
			return s.Tests[i]
		}
	}
	return mutant.Test{Name: name}
}
