package judge

import (
	"slices"
	"syscall"
	"time"

	"github.com/redhanded-go/redhanded/mutants/internal/runner"
	"github.com/redhanded-go/redhanded/mutants/internal/weave"
)

// manyRuns is how often a failure must repeat where chance is known to play a part.
const manyRuns = 8

// verifyFailure decides whether a failed run of c has caught the mutant. The
// failure must stand for a full run, and it must repeat. If it does not repeat, the
// outcome is passed, and the attempt may keep a verdict of "killed only sometimes".
func (a *attempt) verifyFailure(c *control, first *runner.Result) (outcome, error) {
	killers := failedTests(c.suite, first)
	if len(killers) > 0 {
		if stands, err := a.standsForFullRun(c, killers); !stands {
			a.doubted[c.suite] = append(a.doubted[c.suite], killers...)
			return inconclusive, err
		}
	}
	last, err := a.repeatFailure(c, first, killers)
	if err != nil {
		return inconclusive, err
	}
	if last == nil && (first.OverTime || first.Recorded.OverSteps || machineMayBeToBlame(c, first)) {
		return passed, nil // the mutant is only slow, or the machine was in trouble
	}
	if last == nil && a.collides {
		return passed, nil // another mutant was in its way
	}
	if last == nil {
		return passed, a.explainFailure(c, first, killers)
	}
	if first.OverTime && !last.OverTime {
		first, killers = last, nil // the machine stalled, and the repeat shows what the mutant does
	}
	if len(killers) == 0 {
		killers = blamedTests(c.suite, last)
		if stands, err := a.standsForFullRun(c, killers); !stands {
			a.doubted[c.suite] = append(a.doubted[c.suite], killers...)
			return inconclusive, err
		}
	}
	a.verdict, a.caught = a.caughtVerdict(c, first, killers), c
	a.Killer = Hint{c.suite, killers}
	return killed, nil
}

// standsForFullRun reports whether tests that failed in a run of c would also have
// failed under go test. If no test is to blame, the failure may come from TestMain,
// and then only a full run counts.
func (a *attempt) standsForFullRun(c *control, tests []int) (bool, error) {
	s := c.suite
	if c.spec.Woven && slices.ContainsFunc(tests, s.CountsAllocs) {
		return false, nil // weaving may have added the allocation
	}
	if c.isFullRun() {
		return true, nil
	}
	if len(tests) == 0 || s.Trace.Tests == nil {
		return false, nil
	}
	for _, test := range tests {
		if same, err := a.meetsSameState(c, test); !same {
			return false, err
		}
	}
	return true, nil
}

// meetsSameState reports whether a test meets the same state in a run of c as in
// a full run. That is certain if every test that precedes it is there. Otherwise
// the source and the trace must both show that the missing tests do not matter.
func (a *attempt) meetsSameState(c *control, test int) (bool, error) {
	s := c.suite
	missing := func(other int) bool { return !has(c.tests, other) && s.precedes(other, test) }
	if !slices.ContainsFunc(s.Enabled, missing) {
		return true, nil
	}
	if !hasAll(c.tests, s.WithSetup([]int{test})) {
		return false, nil
	}
	inPart, err := a.fingerprint(a.ctx, a.run, c, 0, test)
	inFull := s.Trace.Tests[test].Fingerprint
	if err != nil || inPart != 0 && inPart == inFull {
		return err == nil, err
	}
	// A test that is very long or uses random input has no steady fingerprint. Then
	// the source must prove that the missing tests share nothing with it.
	if !hasAll(c.tests, slices.DeleteFunc(slices.Clone(s.Group(test)), s.onlyReads)) {
		return false, nil
	}
	if inPart == 0 && inFull == 0 {
		return true, nil
	}
	again, err := a.fingerprint(a.ctx, a.run, c, 1, test)
	return err == nil && again != inPart, err
}

// repeatFailure runs the mutant again. It returns the last run if every run failed,
// and nil once a run of c has passed. It first tries a cheaper or more telling form
// of c: the killers alone, or a verbose run that shows which test ended the process.
func (a *attempt) repeatFailure(c *control, first *runner.Result, killers []int) (*runner.Result, error) {
	times := a.repeats(c, first)
	if other := a.narrowed(c, killers); other != c {
		usable, err := a.passesUnmutated(a.ctx, a.run, other)
		if err != nil {
			return nil, err
		}
		if usable {
			if last, err := a.failsAgain(other, first, times); last != nil || err != nil {
				return last, err
			}
			times++ // one pass is a reason for doubt
		}
	}
	return a.failsAgain(c, first, times)
}

// repeats returns how many more times a failure must happen.
func (a *attempt) repeats(c *control, first *runner.Result) int {
	a.failedTest, a.knownFlaky = firstFailure(first), a.health.isFlaky(c.suite, first)
	times := 1
	if a.verdict.Flaky || a.knownFlaky {
		times = manyRuns
	} else if a.mutant.Erratic {
		times = manyRuns / 2
	}
	if first.OverTime || first.OverMemory {
		return min(times, 2) // these runs are slow
	}
	return times
}

// narrowed returns the control for the first repeat of a failure in c.
func (a *attempt) narrowed(c *control, killers []int) *control {
	spec := c.spec
	switch {
	case c.suite == nil:
		return c
	case len(killers) == 0:
		spec.Verbose = true
		return a.controls.of(c.suite, c.tests, spec)
	case !c.suite.Selectable || a.Reference:
		return c
	}
	alone := a.selection(c.suite, killers)
	spec.Run, spec.Skip = alone.Run, alone.Skip
	return a.controls.of(c.suite, killers, spec)
}

// failsAgain runs c with the mutant up to the given number of times. It returns the
// last run if all of them failed, and otherwise nil.
func (a *attempt) failsAgain(c *control, first *runner.Result, times int) (last *runner.Result, err error) {
	req := a.request(c, a.mutant)
	// A run that hit a time limit would keep all other workers waiting.
	req.Exclusive = a.collides || !first.OverTime && a.health.repeatsExclusively(c)
	req.Log = c.suite != nil && !c.suite.SharesOutside // the mutant may make it share something
	if first.Recorded.OverSteps {
		// The first run has shown that the mutant is slow. The repeat only has to
		// show that it takes too many steps again, unless it may spin while a test waits.
		req.Budget = weave.Budget{Steps: req.Budget.Steps, CPU: time.Millisecond, Elapsed: req.Budget.Elapsed}
		if c.first.InTests() <= c.first.CPU {
			req.Budget.Elapsed = 0
		}
	}
	req.TestLimit = nil // only the limit on a whole run gives a verdict
	if c.suite == nil || c.suite.SharesOutside || req.Serial || machineMayBeToBlame(c, first) {
		// The machine may be overloaded, or an earlier run may have left something behind.
		between := a.request(c, nil)
		between.Exclusive, between.KeepLock = req.Exclusive, true
		control, err := a.mustPass(a.ctx, a.run, c, between)
		if err != nil {
			return nil, err
		}
		req.Limits.Time = max(req.Limits.Time, 10*control.Wall)
	}
	if first.OverTime && first.CPU > 2*c.first.CPU+50*time.Millisecond && a.Limits.Time == 0 {
		// The run was still working. Give it back the time in which it had no processor.
		req.Limits.Time *= min(max(first.Wall/first.CPU, 1), 8)
	}
	for counted := 0; counted < times; {
		if last, err = a.start(req); err != nil {
			return nil, err
		}
		a.collides = a.collides || req.Log && (last.BindsPort && !req.PrivateNetwork || len(last.Written) > 0)
		if !last.Failed() {
			return nil, nil
		}
		if a.collides && !req.Exclusive {
			req.Exclusive = true
			continue
		}
		blamed, err := a.loadIsToBlame(c, last)
		switch {
		case err != nil:
			return nil, err
		case !blamed:
			counted++
		case counted > -manyRuns/2:
			counted--
		default: // The test rarely passes under this load.
			req.Exclusive, counted = true, 0
		}
	}
	return last, nil
}

// machineMayBeToBlame reports whether load or a lack of resources could explain a failure.
func machineMayBeToBlame(c *control, failed *runner.Result) bool {
	if failed.OverTime {
		// Load cannot make a run use much more CPU time. It only makes the run wait for it.
		return failed.CPU < max(failed.Wall/2, 10*c.first.CPU)
	}
	return failed.OutOfResources || failed.Signal == syscall.SIGKILL && !failed.OverMemory
}
