package judge

import (
	"time"

	"github.com/redhanded-go/redhanded/mutants/internal/runner"
	"github.com/redhanded-go/redhanded/mutants/internal/weave"
	"github.com/redhanded-go/redhanded/mutants/internal/worker"
)

// This file derives the limits on a run from its control and from the trace.

// request returns the request for a run of c. If m is nil, the run is a control.
func (j *Judge) request(c *control, m *Mutant) runner.Request {
	req := runner.Request{Spec: c.spec, Limits: j.limits(c, m != nil), Serial: j.health.isSerial(c.suite)}
	req.PrivateNetwork = c.suite != nil && c.suite.PrivateNetwork
	req.EndIfBlocked = m != nil && c.suite != nil && !c.suite.Baseline.Unobserved && !j.Reference
	if c.first != nil {
		req.Expected = runner.Usage{CPU: c.first.CPU, Wall: c.first.Wall}
		if latest := time.Duration(c.latestCPU.Load()); latest > 0 && c.suite != nil && c.first == c.suite.Baseline {
			req.Expected.CPU = min(req.Expected.CPU, latest) // the baseline includes the cost of tracing
		}
	}
	if m != nil && c.spec.Woven {
		req.TestLimit = j.testLimit(c)
		// A finite mutant is a Timeout only if it is several times slower.
		cpu := max(c.first.CPU, c.traced(c.tests).CPU)
		req.Budget = weave.Budget{
			Steps:    c.first.Recorded.Steps,
			CPU:      max(100*time.Millisecond, 5*cpu),
			EarlyCPU: max(25*time.Millisecond, 2*cpu),
			LateCPU:  max(time.Second, 5*cpu),
			Elapsed:  2 * max(c.first.Cost(), c.first.InTests()),

			SkipsCleanups: c.suite.maySkipCleanups() && !j.health.needsPausedTests(c.suite),
		}
		c.limitLaps(&req.Budget)
		if c.waits() {
			req.Budget.Elapsed += min(3*c.first.InTests(), time.Second) // under load, such a test wakes late
		}
	}
	return req
}

// waits reports whether the tests of c wait for something other than a processor.
func (c *control) waits() bool { return c.first.InTests() > c.first.CPU*3/2+10*time.Millisecond }

// maxSlowdown limits the result of [control.traced], as a multiple of the control. The trace of a
// parallel test includes the time of others, and so can be far longer.
const maxSlowdown = 10

// traced returns a third of what some tests took in the trace. The limits allow for that,
// because a woven function with a mutant is slower than in the control, and quicker than traced.
func (c *control) traced(tests []int) runner.Usage {
	if !c.spec.Woven {
		return runner.Usage{}
	}
	traced := c.suite.traced(tests)
	return runner.Usage{CPU: min(traced.CPU, maxSlowdown*c.first.CPU), Wall: min(traced.Wall, maxSlowdown*c.first.Wall)}
}

// traced returns a third of what some tests took in the trace.
func (s *Suite) traced(tests []int) (total runner.Usage) {
	if traces := s.Trace.Tests; traces != nil {
		for _, test := range tests {
			total.Wall += traces[test].Elapsed / 3
			total.CPU += traces[test].CPU / 3
		}
	}
	// Parallel tests overlap.
	return runner.Usage{CPU: min(total.CPU, s.Baseline.CPU/3), Wall: min(total.Wall, s.Baseline.Wall/3)}
}

// cpuOf returns the CPU time of some tests in the first run of c, or zero if it is unknown.
func (c *control) cpuOf(tests []int) (total time.Duration) {
	if traces := c.first.Recorded.Tests; traces != nil {
		for _, test := range tests {
			total += traces[test].CPU
		}
	}
	return total
}

// limitLaps sets the limits on the time of one test or subtest of c. Like traced, it
// allows for a third of the time in the trace.
func (c *control) limitLaps(b *weave.Budget) {
	const least, factor = 100 * time.Millisecond, 5
	unmutated, traces := c.first.Recorded.Tests, c.suite.Trace.Tests
	if unmutated == nil || traces == nil {
		b.LapCPU = max(least, factor*max(c.first.CPU, c.first.Wall))
		return
	}
	b.LapCPU, b.SlowLaps, b.Suite = least, map[int]time.Duration{}, c.suite.Suite.Suite
	for _, test := range c.tests {
		if limit := factor * max(unmutated[test].Lap, traces[test].Lap/3); limit > least {
			b.SlowLaps[test] = limit
		}
	}
}

// timeLimit returns the limit for a run that took the given time without a mutant.
func timeLimit(unmutated time.Duration) time.Duration { return 2*time.Second + 10*unmutated }

// testLimit returns the limit on the time of single tests in a slow run of c, or nil.
// Without it, a mutant that blocks one quick test would get the time of the whole suite.
func (j *Judge) testLimit(c *control) func(running []int) time.Duration {
	unmutated := c.first.Recorded.Tests
	if j.Limits.Time > 0 || c.suite.Spawns && c.spec.SourceOnDisk || c.first.Wall < slowBaseline || unmutated == nil {
		return nil
	}
	return func(running []int) time.Duration {
		var total time.Duration
		for _, test := range running {
			total += unmutated[test].Elapsed
		}
		return timeLimit(max(total, c.traced(running).Wall))
	}
}

func (j *Judge) limits(c *control, mutated bool) worker.Limits {
	limits := j.Limits
	if c.spec.Timeout > 0 {
		limits.Time = c.spec.Timeout
	}
	switch {
	case c.first == nil && c.suite != nil && c.lacksSubtests() && !c.spec.Verbose:
		limits.Time = time.Second + c.suite.Baseline.Wall // a subtest may wait for one that is left out
	case c.first == nil && !c.isFullRun() && !c.spec.Verbose:
		limits.Time = timeLimit(c.suite.Baseline.Wall) // a test may wait for a test that is left out
	case !mutated && c.suite != nil:
		limits.Time = max(time.Minute, 3*timeLimit(c.suite.Baseline.Wall))
	case !mutated:
		limits.Time = max(limits.Time, runner.DefaultTimeout)
	case limits.Time > 0:
	case c.suite == nil:
		limits.Time = time.Minute + timeLimit(c.first.Wall) // the command may have to build the mutant
	case c.suite.Spawns && (!c.spec.Woven || c.spec.SourceOnDisk):
		limits.Time = 15*time.Second + timeLimit(c.first.Wall) // the tests may have to build the mutant
	default:
		limits.Time = timeLimit(max(c.first.Wall, c.traced(c.tests).Wall))
	}
	// The peak is that of one process, and the limit is on all of a run's processes.
	switch {
	case limits.Memory > 0:
	case c.suite != nil && !c.suite.Spawns:
		limits.Memory = 1<<30 + 4*c.suite.Baseline.PeakMemory
	case c.suite != nil:
		limits.Memory = 4<<30 + 4*c.suite.Baseline.PeakMemory
	case mutated:
		limits.Memory = 4<<30 + 4*c.first.PeakMemory
	}
	return limits
}
