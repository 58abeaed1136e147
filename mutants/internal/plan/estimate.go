package plan

import (
	"time"

	"github.com/redhanded-go/redhanded/mutants/internal/judge"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

const (
	// survivalRate is the share of the reached mutants that an estimate expects to survive.
	survivalRate = 0.25
	// buildTime is what an estimate allows for the build of one mutant.
	buildTime = 1500 * time.Millisecond
	// estimateSample is about the number of mutants that an estimate looks at.
	estimateSample = 200
)

// Estimate returns roughly how long it will take to try the mutants. workers returns
// the number of workers that can try a mutant.
func (p *Planner) Estimate(mutants []*judge.Mutant, processors int, workers func(*judge.Mutant) int) time.Duration {
	var cpu, waiting float64
	stride := len(mutants)/estimateSample + 1
	for i := 0; i < len(mutants); i += stride {
		m := mutants[i]
		var cost, busy float64
		for j, r := range p.rankedHints(m, mutant.Test{}) {
			runs := survivalRate
			if j == 0 {
				runs += 2 * (1 - survivalRate) // a failure is repeated
			}
			unmutated := r.Suite.Baseline
			cost += runs * float64(r.cost)
			busy += runs * float64(r.cost) * min(float64(unmutated.CPU)/float64(max(unmutated.Wall, 1)), 1)
		}
		if !m.Switched {
			cost += float64(buildTime)
			busy += float64(buildTime)
		}
		cpu += busy / float64(processors)
		waiting += cost / float64(workers(m))
	}
	return time.Duration(max(cpu, waiting) * float64(stride))
}
