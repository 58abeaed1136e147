package engine

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/redhanded-go/redhanded/mutants/internal/effects"
	"github.com/redhanded-go/redhanded/mutants/internal/judge"
	"github.com/redhanded-go/redhanded/mutants/internal/runner"
	"github.com/redhanded-go/redhanded/mutants/internal/weave"
	"github.com/redhanded-go/redhanded/mutants/internal/worker"
)

const (
	runsAtOnce = judge.ControlsAtOnce + judge.FailuresAtOnce
	// slowRun is how long the first run must last before the others start. For a quicker
	// run, copying the project for more workers would cost more time than it saves.
	slowRun = 50 * time.Millisecond
	// memoryAtOnce limits each of the runs, because none has shown yet what the tests need.
	memoryAtOnce = 1 << 30
)

// killAtOnce makes all the runs that a kill needs at the same time, if the job allows that
// and its tests are slow or deterministic. It reports whether they have killed the job's only mutant.
// Otherwise they count for nothing.
func (e *engine) killAtOnce(ctx context.Context) bool {
	if !e.mayRunAtOnce() {
		return false
	}
	s, m := e.Suites[0], e.describeMutants(nil)[0]
	workers := slices.Concat(e.Pool.Workers, e.Pool.Spares(1, memoryAtOnce/runsAtOnce))
	numControls, numRuns := judge.ControlsAtOnce, runsAtOnce
	deterministic := e.runsOnlyDeterministicTests(s)
	if deterministic {
		numControls, numRuns = 1, 2
	}
	if !m.Switched || m.Erratic || len(workers) < numRuns {
		return false
	}

	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var controls, mutated sync.WaitGroup
	results := make([]*runner.Result, numRuns)
	start := func(group *sync.WaitGroup, i int, m *runner.Mutant) {
		req := runner.Request{
			Spec: runner.Spec{Suite: s, Woven: true, FailFast: !s.NestsTests}, Mutant: m, Log: true,
			Budget: weave.Budget{CPU: runner.DefaultTimeout},
			Limits: worker.Limits{Time: runner.DefaultTimeout, Memory: memoryAtOnce},
		}
		// The ordinary runs that follow report any error that matters.
		group.Go(func() { results[i], _ = e.runner.Run(ctx, workers[i], req) })
	}
	began := time.Now()
	start(&controls, 0, nil)
	if !deterministic && endsWithin(&controls, slowRun) {
		return false
	}
	var others sync.WaitGroup
	for i := 1; i < numControls; i++ {
		start(&others, i, nil)
	}
	for i := numControls; i < numRuns; i++ {
		start(&mutated, i, &m.Mutant)
	}
	controls.Wait()
	others.Wait()
	if !endsWithin(&mutated, time.Second+time.Since(began)) {
		cancel() // the mutant may be endless
		mutated.Wait()
	}
	if slices.Contains(results, nil) {
		return false
	}
	facts := &judge.Suite{Suite: s, CountsAllocs: s.CountsAllocs, Dependencies: s.Dependencies}
	for test := range s.Tests {
		facts.Enabled = append(facts.Enabled, test)
	}
	v, killed := judge.KilledAtOnce(facts, m, results[:numControls], results[numControls:])
	if killed {
		e.Done(m.Mutant.Mutant, v, Deps{Everything: true})
	}
	return killed
}

// runsOnlyDeterministicTests reports whether the tests that the flag -run seems to select
// leave nothing to chance. The judge checks which tests really ran.
func (e *engine) runsOnlyDeterministicTests(s *effects.Suite) bool {
	selected, err := regexp.Compile(e.Flags.Run())
	for i := 0; i < len(s.Tests) && err == nil; i++ {
		if selected.MatchString(s.Tests[i].Name) && !slices.Contains(s.Dependencies().Deterministic, i) {
			return false
		}
	}
	return err == nil
}

// mayRunAtOnce reports whether the job asks for runs at the same time, and whether its
// settings and its source allow them.
func (e *engine) mayRunAtOnce() bool {
	if !e.AtOnce || e.Reference || len(e.Mutants) != 1 || len(e.Suites) != 1 || len(e.Skip) > 0 ||
		e.Limits != (worker.Limits{}) {
		return false
	}
	for _, f := range e.Program.Files {
		if strings.Contains(f.Text, worker.IndexVar) {
			return false
		}
	}
	return e.Mutants[0].Generated() && !e.Suites[0].Spawns && !e.Serial(e.Suites[0].Suite)
}

// endsWithin waits for a group, and reports whether that took less than the limit.
func endsWithin(group *sync.WaitGroup, limit time.Duration) bool {
	done := make(chan struct{})
	go func() {
		group.Wait()
		close(done)
	}()
	select {
	case <-done:
		return true
	case <-time.After(limit):
		return false
	}
}
