package judge

import (
	"sync"
	"time"

	"github.com/redhanded-go/redhanded/mutants/internal/runner"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// slowSuite is the time above which a suite is too slow to run many times for one mutant.
const slowSuite = 3 * time.Second

// enoughFailures is how often the tests must fail with a mutant, while every control passes, for explain to
// stop early. One failure is not enough, because a flaky test is as likely to fail with the mutant as without.
const enoughFailures = 4

// explain finds out why the failure of c did not repeat. It alternates controls
// and runs with the mutant. If only the runs with the mutant ever fail again, the
// mutant is killed only sometimes. Otherwise the test failed by chance.
func (f failure) explain(c *control, killers []int) error {
	first := f.first
	if f.verdict.Flaky {
		return nil
	}
	sharing := c.suite == nil || c.suite.SharesOutside
	repeated, err := f.aloneIfSlow(c, killers)
	if err != nil {
		return err
	}
	var failures []*runner.Result
	runs, limit := 0, f.maxAlternations(repeated)
	for ; len(failures) < enoughFailures && runs < limit && !f.health.isFlaky(c.suite, first); runs += manyRuns {
		more, err := f.alternate(repeated, sharing && len(failures) == 0)
		if err != nil {
			return err
		}
		failures = append(failures, more...)
	}
	if len(failures) == 0 || f.health.isFlaky(c.suite, first) {
		f.health.noteChanceFailure(c.suite, first, sharing && f.Concurrent)
		return nil
	}
	stands, err := f.standsForFullRun(c, killers, failures[len(failures)-1])
	if !stands {
		f.unsteady = append(f.unsteady, c.suite)
		return err
	}
	f.verdict = flakyVerdict(f.caughtVerdict(c, first, killers), len(failures), runs)
	if f.verdict.Status != mutant.Survived {
		f.caught = c
	}
	return nil
}

// maxAlternations returns the limit on the runs that explain makes with the mutant in c. As many as seven
// of eight iterations over a small map have the same order. So a mutant that depends on that order may
// seldom fail, and it gets more runs if they are quick.
func (f failure) maxAlternations(c *control) int {
	if !f.mutant.Erratic {
		return manyRuns
	}
	return min(max(int(2*slowSuite/max(c.first.Wall, 1)), manyRuns), 8*manyRuns)
}

// alternate runs c manyRuns times without the mutant and with it, and returns the failures with the mutant.
// It stops once the test that failed first is known to be flaky. If exclusive is set, nothing else runs
// meanwhile, until a failure has shown that other runs are not the cause.
func (f failure) alternate(c *control, exclusive bool) (failures []*runner.Result, err error) {
	var mu sync.Mutex
	_, err = f.upTo(manyRuns, c, func(f failure) (bool, error) {
		if f.health.isFlaky(c.suite, f.first) {
			return false, nil
		}
		control, mutated := f.request(c, nil), f.request(c, f.mutant)
		mu.Lock()
		alone := exclusive && len(failures) == 0
		mu.Unlock()
		control.Exclusive, control.KeepLock, mutated.Exclusive = alone, true, alone
		mutated.Budget.Watches, mutated.Log = f.watches, f.watches
		if _, err := f.mustPass(f.ctx, f.run, c, control); err != nil {
			return false, err
		}
		result, err := f.start(mutated)
		if err == nil && result.Failed() && !result.Recorded.Interrupted {
			mu.Lock()
			defer mu.Unlock()
			failures = append(failures, result)
		}
		return true, err
	})
	return failures, err
}

// loadIsToBlame reports whether a failed run was crowded, and its control fails under
// the same load.
// The limit on steps does not depend on load.
func (f failure) loadIsToBlame(c *control, failed *runner.Result) (bool, error) {
	if !failed.Crowded || failed.Recorded.OverSteps || f.passedUnderLoad {
		return false, nil
	}
	killers := blamedTests(c.suite, failed)
	if len(killers) == 0 && len(failed.Failures) == 0 {
		killers = failedTests(c.suite, f.first) // only that run has recorded which test crashed
	}
	c, err := f.aloneIfSlow(c, killers)
	if err != nil {
		return false, err
	}
	for range manyRuns {
		control, err := f.run(f.ctx, f.request(c, nil))
		if err != nil {
			return false, err
		}
		if !control.Failed() {
			f.passedSince = c
			return false, nil
		}
		f.health.noteChanceFailure(c.suite, control, false)
		if firstFailure(control) == firstFailure(failed) {
			break // a failure of another test would say nothing about this one
		}
	}
	return true, nil
}

// isChance reports whether the run of c failed in a flaky test that then passes by
// itself with the mutant. Such a run has shown nothing.
func (f failure) isChance(c *control) (bool, error) {
	killers := failedTests(c.suite, f.first)
	if len(killers) == 0 || !f.health.isFlaky(c.suite, f.first) {
		return false, nil
	}
	alone := f.narrowed(c, killers)
	if usable, err := f.passesUnmutated(f.ctx, f.run, alone); !usable || alone == c {
		return false, err
	}
	result, err := f.start(f.request(alone, f.mutant))
	return err == nil && !result.Failed(), err
}

// aloneIfSlow returns the control of the killers alone if c is too slow to run many
// times, and they pass alone. If c is only somewhat slow, the tests that can influence the
// killers stay with them. Otherwise it returns c.
func (f failure) aloneIfSlow(c *control, killers []int) (*control, error) {
	if len(killers) == 0 || c.first.Wall < slowBaseline {
		return c, nil
	}
	if c.first.Wall < slowSuite {
		if !c.spec.Woven || !c.suite.CanSelect() {
			return c, nil
		}
		killers = common(c.tests, c.suite.WithUpstream(killers))
	}
	alone := f.narrowed(c, killers)
	if usable, err := f.passesUnmutated(f.ctx, f.run, alone); !usable {
		return c, err
	}
	return alone, nil
}
