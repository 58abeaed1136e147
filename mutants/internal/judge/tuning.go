package judge

import "github.com/redhanded-go/redhanded/mutants/internal/worker"

// smallHeap is the peak of a suite's memory up to which its garbage may be collected less often.
// A larger heap would lose more time to page faults than it saves.
const smallHeap = 100 << 20

// tuning returns the settings of the Go run time that some tests cannot notice, even with m. Tests with
// goroutines get none. Even the garbage collector changes how often their goroutines interleave.
func (s *Suite) tuning(m *Mutant, tests []int) worker.Tuning {
	if !m.KeepsAccesses || s.Baseline.ReadsTuning() || !HasAll(s.Dependencies().Sequential, tests) {
		return worker.Tuning{}
	}
	return worker.Tuning{OneProcessor: true, RareGC: s.Baseline.PeakMemory < smallHeap}
}
