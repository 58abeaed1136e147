package engine

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/redhanded-go/redhanded/mutants/internal/judge"
	"github.com/redhanded-go/redhanded/mutants/internal/runner"
	"github.com/redhanded-go/redhanded/mutants/internal/weave"
	"github.com/redhanded-go/redhanded/mutants/internal/worker"
)

const (
	// slowRun is how long the first run must last before the others start. For a quicker
	// run, copying the project for more workers would cost more time than it saves.
	slowRun = 50 * time.Millisecond
	// memoryAtOnce limits each of the runs, because none has shown yet what the tests need.
	memoryAtOnce = 1 << 30
)

// killAtOnce makes all the runs that a kill needs at the same time, if the job allows that
// and its tests are slow. It reports whether they have killed the job's only mutant.
// Otherwise they count for nothing.
func (e *engine) killAtOnce(ctx context.Context) bool {
	if !e.mayRunAtOnce() {
		return false
	}
	s, m := e.Suites[0], e.describeMutants(nil)[0]
	facts := &judge.Suite{Suite: s, CountsAllocs: s.CountsAllocs}
	controls := 1
	for i, test := range s.Tests {
		facts.Enabled = append(facts.Enabled, i)
		if runs, _ := regexp.MatchString(e.Flags.Value("run"), test.Name); runs && s.UsesChance(i) {
			controls = judge.ControlsForChance
		}
	}
	results := make([]*runner.Result, controls+judge.FailuresAtOnce)
	workers := slices.Concat(e.Pool.Workers, e.Pool.Spares(1, memoryAtOnce/int64(len(results))))
	if !m.Switched || m.Erratic || len(workers) < len(results) {
		return false
	}

	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var plain, mutated sync.WaitGroup
	began := time.Now()
	for i := range results {
		req := runner.Request{
			Spec: runner.Spec{Suite: s, Woven: true, FailFast: true}, Log: true,
			Budget: weave.Budget{CPU: runner.DefaultTimeout},
			Limits: worker.Limits{Time: runner.DefaultTimeout, Memory: memoryAtOnce},
		}
		group := &plain
		if i >= controls {
			group, req.Mutant = &mutated, &m.Mutant
		}
		// The ordinary runs that follow report any error that matters.
		group.Go(func() { results[i], _ = e.runner.Run(ctx, workers[i], req) })
		if i == 0 && endsWithin(&plain, slowRun) {
			return false
		}
	}
	plain.Wait()
	if !endsWithin(&mutated, time.Second+time.Since(began)) {
		cancel() // the mutant may be endless
		mutated.Wait()
	}
	if slices.Contains(results, nil) {
		return false
	}
	v, killed := judge.KilledAtOnce(facts, m, s.UsesChance, results[:controls], results[controls:])
	if killed {
		e.Done(m.Mutant.Mutant, v, Deps{Everything: true})
	}
	return killed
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
