package engine

import (
	"slices"

	"github.com/redhanded-go/redhanded/mutants/internal/effects"
	"github.com/redhanded-go/redhanded/mutants/internal/judge"
	"github.com/redhanded-go/redhanded/mutants/internal/runner"
	"github.com/redhanded-go/redhanded/mutants/internal/worker"
)

// mayOverlap reports whether the runs of a mutant may use spare workers.
func mayOverlap(m *judge.Mutant) bool {
	return m.Custom == nil && !slices.ContainsFunc(m.Suites, needsOwnWorker)
}

// needsOwnWorker reports whether a suite must not run on a spare worker. Its runs may
// affect each other, or the user may have made something for each value of MUTATE_WORKER.
func needsOwnWorker(s *judge.Suite) bool {
	return s.SharesOutside || s.Serial || s.Baseline.ReadsIndex() && !s.Independent
}

// profileEach returns the function that makes the first runs of the suites. Those that the
// user has called independent may overlap from the start.
func (e *engine) profileEach() runner.EachFunc {
	mayShare := func(s *effects.Suite) bool { return !e.Independent(s.Suite) }
	if len(e.Suites) <= len(e.Pool.Workers) || slices.ContainsFunc(e.Suites, mayShare) {
		return e.runner.Each
	}
	spares := e.spares()
	return e.runner.Overlap(spares[:min(len(spares), 2*len(e.Pool.Workers))]) // their memory is unknown
}

// spares returns the spare workers that fit into memory and onto the disk.
func (e *engine) spares() []*worker.Worker {
	if e.Reference {
		return nil
	}
	var memory int64
	for _, s := range e.profiled {
		if !needsOwnWorker(s) {
			memory = max(memory, s.Baseline.PeakMemory)
		}
	}
	return e.Pool.Spares(len(e.profiled), memory)
}
