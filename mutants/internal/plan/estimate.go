package plan

import (
	"time"

	"github.com/redhanded-go/redhanded/mutants/internal/judge"
	"github.com/redhanded-go/redhanded/mutants/internal/weave"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

const (
	// survivalRate is the share of the reached mutants that an estimate expects to survive.
	survivalRate = 0.2
	// combinedShare is the part of its required run that an estimate allows for a mutant which shares a slow test.
	combinedShare = 0.25
	// buildTime is what an estimate allows for the build of one mutant.
	buildTime = 1500 * time.Millisecond
	// estimateSample is about the number of mutants that an estimate looks at.
	estimateSample = 200
)

// Estimate returns roughly how long it will take to try the mutants. workers returns
// the number of workers that can try a mutant.
func (p *Planner) Estimate(mutants []*judge.Mutant, processors int, workers func(*judge.Mutant) int) time.Duration {
	var cpu, waiting float64
	var longest time.Duration
	stride := len(mutants)/estimateSample + 1
	for i := 0; i < len(mutants); i += stride {
		m := mutants[i]
		var cost, busy float64
		add := func(s *judge.Suite, runs float64, each time.Duration) {
			cost += runs * float64(each)
			busy += runs * float64(each) * min(float64(s.Baseline.CPU)/float64(max(s.Baseline.Wall, 1)), 1)
			longest = max(longest, each)
		}
		// A failure comes halfway through its run, and is repeated. So it costs as much as a pass.
		alive := 1.0 // the chance that no earlier hint has killed the mutant
		for _, r := range p.rankedHints(m, mutant.Test{}) {
			add(r.Suite, alive, r.cost)
			alive = max(alive/2, survivalRate)
		}
		for _, facts := range m.Suites {
			if s := p.suites[facts](); m.Switched && facts.Reach(m) >= weave.Reached {
				if required, _ := s.required(m); len(s.slowTests(m, required)) > 0 {
					add(facts, survivalRate*combinedShare, s.costs.Of(required))
				}
			}
		}
		if !m.Switched {
			cost += float64(buildTime)
			busy += float64(buildTime)
		}
		cpu += busy / float64(processors)
		waiting += cost / float64(workers(m))
	}
	// The last survivor and the last control each run with little beside them.
	return time.Duration(max(cpu, waiting)*float64(stride)) + 2*longest
}
