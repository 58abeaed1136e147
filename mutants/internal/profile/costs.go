package profile

import (
	"cmp"
	"context"
	"time"

	"github.com/redhanded-go/redhanded/mutants/internal/judge"
	"github.com/redhanded-go/redhanded/mutants/internal/plan"
	"github.com/redhanded-go/redhanded/mutants/internal/runner"
)

// A suite is timed in a run of its own if its tests compute for longer than slowTrace in the
// trace. That run may take timePerMutant for each generated mutant that the suite reaches.
const (
	slowTrace     = time.Second
	timePerMutant = 5 * time.Millisecond
	// likelySlowdown is how many times longer a test with hot loops takes in the trace.
	likelySlowdown = 4
)

// timeUntraced sets [judge.Suite.Untraced], if that run is likely to pay. A trace slows down
// some tests far more than others, and so misleads about which to try first.
func (p *Profiler) timeUntraced(ctx context.Context, run runner.Func, s *judge.Suite) error {
	var computing time.Duration
	for _, test := range s.Trace.Tests {
		computing += test.CPU
	}
	limit := time.Duration(p.generatedReached(s)) * timePerMutant
	affordable := s.Baseline.Wall < likelySlowdown*limit
	if computing < max(slowTrace, s.Baseline.Wall/2) || !affordable || !s.PassesWoven || len(s.FailsWoven) > 0 {
		return nil
	}
	if s.SharesOutside && p.Concurrent && !s.Serial {
		return nil // checkConcurrent makes such a run anyway
	}
	req := p.request(s, s.Enabled)
	if s.Baseline.Wall > limit {
		if s.SharesOutside || s.Serial {
			return nil // a run that is cut short might leave something behind
		}
		req.Limits.Time = limit
	}
	result, err := run(ctx, req)
	if err == nil && !result.Failed() {
		s.Untraced = result
	}
	return err
}

// generatedReached returns the number of generated mutants that a suite reaches.
func (p *Profiler) generatedReached(s *judge.Suite) (n int) {
	for index := range s.Trace.Coverage {
		if p.Generated(index) {
			n++
		}
	}
	return n
}

// Costs estimates what the tests of a suite cost. overlaps is set if its runs can use spare workers.
func Costs(s *judge.Suite, overlaps bool) plan.Costs {
	timed, tests := cmp.Or(s.Untraced, s.Baseline), s.Trace.Tests
	if s.Untraced != nil {
		tests = s.Untraced.Recorded.Tests
	}
	costs := plan.Costs{Start: timed.Cost(), Tests: make([]time.Duration, len(s.Tests))}
	var sum, elapsed time.Duration
	for test, trace := range tests {
		costs.Tests[test] = runner.Cost(trace.Elapsed, trace.CPU)
		sum, elapsed = sum+costs.Tests[test], elapsed+trace.Elapsed
		costs.Slow = append(costs.Slow, trace.Slow)
		costs.Busy = append(costs.Busy, costs.Tests[test])
		if overlaps {
			costs.Busy[test] = trace.CPU
		}
	}
	// Parallel tests overlap, so their sum can be more than the cost of the run. The CPU time
	// of the run includes that of the programs which it starts, and that of a test does not.
	costs.Start = max(min(costs.Start-sum, timed.Wall-elapsed), 2*time.Millisecond)
	return costs
}
