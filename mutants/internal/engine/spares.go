package engine

import (
	"slices"

	"github.com/redhanded-go/redhanded/mutants/internal/judge"
	"github.com/redhanded-go/redhanded/mutants/internal/worker"
)

// mayOverlap reports whether the runs of a mutant may use spare workers.
func mayOverlap(m *judge.Mutant) bool {
	return m.Custom == nil && !slices.ContainsFunc(m.Suites, needsOwnWorker)
}

// needsOwnWorker reports whether a suite must not run on a spare worker. Its runs may
// affect each other, or the user may have made something for each value of MUTATE_WORKER.
func needsOwnWorker(s *judge.Suite) bool {
	return s.SharesOutside || s.Serial || s.Baseline.ReadsIndex()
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
