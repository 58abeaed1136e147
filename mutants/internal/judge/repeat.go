package judge

import (
	"slices"
	"sync/atomic"
	"time"

	"github.com/redhanded-go/redhanded/mutants/internal/runner"
	"github.com/redhanded-go/redhanded/mutants/internal/weave"
)

// repeat runs the mutant again. It returns the last run if every run failed,
// and nil once a run of c has passed. It first tries a cheaper or more telling form
// of c: one subtest, the killers alone, or a verbose run that shows which test ended the process.
// After repeats of only a subtest, it returns the first run.
func (f failure) repeat(c *control, killers []int) (*runner.Result, error) {
	first, times := f.first, f.repeatsNeeded(c)
	f.repeatedAlone = nil
	plainFailure := len(killers) > 0 && exceededLimit(first) == "" && !machineMayBeToBlame(c, first)
	if first.Recorded.FollowsSwitch && plainFailure && times == 1 && !f.watches && !first.Shares() {
		return first, nil // it has repeated in its own process
	}
	// failsIn repeats the failure in other, unless that is nil or c, or fails without the mutant.
	failsIn := func(other *control) (last *runner.Result, err error) {
		if other == nil || other == c {
			return nil, nil
		}
		if usable, err := f.passesUnmutated(f.ctx, f.run, other); !usable {
			return nil, err
		}
		if last, err = f.failsAgain(other, times); last == nil {
			times++ // one pass is a reason for doubt
		} else {
			f.repeatedAlone = other
		}
		return last, err
	}
	if plainFailure {
		subtest, err := f.subtestAlone(c, killers)
		if err != nil {
			return nil, err
		}
		if last, err := failsIn(subtest); last != nil || err != nil {
			return first, err
		}
	}
	if last, err := failsIn(f.narrowed(c, killers)); last != nil || err != nil {
		return last, err
	}
	return f.failsAgain(c, times)
}

// mayRepeatInProcess reports whether a test that fails with m in a run of c may be repeated
// in the same process, first without the mutant and then with it. That saves time if each
// test, or else each of its subtests, takes less than the start of a process.
func (c *control) mayRepeatInProcess(m *Mutant) bool {
	tests := c.first.Recorded.Tests
	if !c.spec.Woven || tests == nil || c.shares() || c.suite.Serial || m.Erratic {
		return false
	}
	start := c.first.CPU + 2*time.Millisecond
	var longest time.Duration
	for _, test := range tests {
		start -= test.CPU
		longest = max(longest, min(runner.Cost(test.Elapsed, test.CPU), test.Lap))
	}
	if c.spec.Reuse != nil {
		return longest < c.suite.newProcessCost()
	}
	return longest < start && c.suite.Trace.Setup[m.Index] == weave.Unreached
}

// repeatsNeeded returns how many more times the failure must happen.
func (f failure) repeatsNeeded(c *control) int {
	f.failedTest, f.knownFlaky = firstFailure(f.first), f.health.isFlaky(c.suite, f.first)
	times := 1
	if f.verdict.Flaky || f.knownFlaky {
		times = manyRuns
	} else if f.mutant.Erratic {
		times = manyRuns / 2
	}
	if ranOutOfTime(f.first) || f.first.OverMemory {
		return min(times, 2) // these runs are slow
	}
	return times
}

// narrowed returns the control for the first repeat of a failure in c.
func (f failure) narrowed(c *control, killers []int) *control {
	spec := c.spec
	switch {
	case c.suite == nil:
		return c
	case len(killers) == 0:
		spec.Verbose, spec.Reuse = true, nil
		return f.controls.of(c.suite, c.tests, spec)
	case f.Reference:
		return c
	}
	if !slices.Equal(killers, c.tests) {
		alone := f.selection(c.suite, killers)
		spec.Run, spec.Skip = alone.Run, alone.Skip
	}
	// A reused process would first have to pass a control. The killers may be slow only when they run alone.
	isSlowIn := func(run *control) bool { return run.hasRun() && run.cpuOf(killers) > c.suite.newProcessCost() }
	if spec.Reuse != nil && !f.first.Recorded.OverSteps &&
		(isSlowIn(c) || isSlowIn(f.controls.of(c.suite, killers, spec))) {
		spec.Reuse = nil
	}
	return f.controls.of(c.suite, killers, spec)
}

// failsAgain runs c with the mutant up to the given number of times. It returns the
// last run if all of them failed, and otherwise nil.
func (f failure) failsAgain(c *control, times int) (*runner.Result, error) {
	calls := 1
	if f.staggers(c) {
		calls, times = times, 1
	}
	var last atomic.Pointer[runner.Result]
	all, err := f.upTo(calls, c, func(f failure) (bool, error) {
		result, err := f.failsInARow(c, times)
		last.Store(result)
		return result != nil, err
	})
	if !all {
		return nil, err
	}
	return last.Load(), nil
}

// failsInARow is failsAgain on one worker.
func (f failure) failsInARow(c *control, times int) (last *runner.Result, err error) {
	req, err := f.prepareRepeat(c)
	for counted := 0; counted < times && err == nil; {
		if last, err = f.start(req); err != nil {
			break
		}
		f.collides = f.collides || !c.shares() && c.suite.Shares(last)
		switch {
		case !last.Failed():
			return nil, nil
		case last.Recorded.Interrupted:
			req.Budget.Watches = false
			continue
		case f.collides && !req.Exclusive:
			req.Exclusive = true
			continue
		}
		var blamed bool
		switch blamed, err = f.loadIsToBlame(c, last); {
		case !blamed:
			counted++
		case counted > -manyRuns/2:
			counted--
		default: // The test rarely passes under this load.
			req.Exclusive, counted = true, 0
		}
	}
	if err != nil {
		return nil, err
	}
	return last, nil
}

// prepareRepeat returns the request for a repeat of the failure in a run of c. If something
// other than the mutant may have caused the failure, it first runs a control.
func (f failure) prepareRepeat(c *control) (runner.Request, error) {
	first, req := f.first, f.request(c, f.mutant)
	f.collides = f.collides || !c.shares() && c.suite.Shares(first)
	// A run that hit a time limit would keep all other workers waiting.
	req.Exclusive = f.collides || !first.OverTime && f.health.repeatsExclusively(c)
	req.TestLimit = nil                // only the limit on a whole run gives a verdict
	req.Log = !c.shares() || f.watches // the mutant may make the run share something
	if first.Recorded.OverSteps {
		// The first run has shown that the mutant is slow. The repeat only has to
		// show that it takes too many steps again, unless it may spin while a test waits.
		req.Budget = weave.Budget{
			Steps: req.Budget.Steps, CPU: time.Millisecond, LapCPU: req.Budget.LapCPU, Elapsed: req.Budget.Elapsed,
			SlowLaps: req.Budget.SlowLaps, Suite: req.Budget.Suite,
		}
		if !c.waits() {
			req.Budget.Elapsed = 0
		}
	}
	req.Budget.Watches = f.watches
	sameProcess := first.Kept && req.Reuse != nil && !first.Recorded.OverSteps
	if c.shares() || req.Serial || sameProcess || machineMayBeToBlame(c, first) {
		// The machine may be overloaded, or an earlier run may have left something behind.
		between := f.request(c, nil)
		between.Exclusive, between.KeepLock = req.Exclusive, true
		control, err := f.mustPass(f.ctx, f.run, c, between)
		if err != nil {
			return req, err
		}
		req.Limits.Time = max(req.Limits.Time, 10*control.Wall)
	}
	if first.OverTime && first.CPU > 2*c.first.CPU+50*time.Millisecond && f.Limits.Time == 0 {
		// The run was still working. The repeat gets extra time, but only for waiting for a processor.
		req.OwnTime = req.Limits.Time
		req.Limits.Time *= min(max(first.Wall/first.CPU, 1), 8)
	}
	return req, nil
}
