package judge

import (
	"time"

	"github.com/redhanded-go/redhanded/mutants/internal/runner"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// slowSuite is the time above which a suite is too slow to run many times for one mutant.
const slowSuite = 3 * time.Second

// explainFailure finds out why a failure of c did not repeat. It alternates controls
// and runs with the mutant. If only the runs with the mutant ever fail again, the
// mutant is killed only sometimes. Otherwise the test failed by chance.
func (a *attempt) explainFailure(c *control, first *runner.Result, killers []int) error {
	if a.verdict.Flaky {
		return nil
	}
	sharing := c.suite == nil || c.suite.SharesOutside
	repeated, err := a.aloneIfSlow(c, killers)
	if err != nil {
		return err
	}
	failures := 0
	for i := 0; i < manyRuns && !a.health.isFlaky(c.suite, first); i++ {
		control, mutated := a.request(repeated, nil), a.request(repeated, a.mutant)
		control.Exclusive, control.KeepLock, mutated.Exclusive = sharing, true, sharing
		if _, err := a.mustPass(a.ctx, a.run, repeated, control); err != nil {
			return err
		}
		result, err := a.start(mutated)
		if err != nil {
			return err
		}
		if result.Failed() {
			failures++
		}
	}
	if failures == 0 || a.health.isFlaky(c.suite, first) {
		a.health.noteChanceFailure(c.suite, first, sharing && a.Concurrent)
		return nil
	}
	stands, err := a.standsForFullRun(c, killers)
	if !stands {
		return err
	}
	a.verdict = flakyVerdict(a.caughtVerdict(c, first, killers), failures)
	if a.verdict.Status != mutant.Survived {
		a.caught = c
	}
	return nil
}

// loadIsToBlame reports whether a failed run was crowded, and its control fails under
// the same load.
// The limit on steps does not depend on load.
func (a *attempt) loadIsToBlame(c *control, failed *runner.Result) (bool, error) {
	if !failed.Crowded || failed.Recorded.OverSteps {
		return false, nil
	}
	c, err := a.aloneIfSlow(c, blamedTests(c.suite, failed))
	if err != nil {
		return false, err
	}
	for range manyRuns {
		control, err := a.run(a.ctx, a.request(c, nil))
		if err != nil || !control.Failed() {
			return false, err
		}
		a.health.noteChanceFailure(c.suite, control, false)
		if firstFailure(control) == firstFailure(failed) {
			break // a failure of another test would say nothing about this one
		}
	}
	return true, nil
}

// isChanceFailure reports whether a run of c failed in a flaky test that then passes by
// itself with the mutant. Such a run has shown nothing.
func (a *attempt) isChanceFailure(c *control, failed *runner.Result) (bool, error) {
	killers := failedTests(c.suite, failed)
	if len(killers) == 0 || !a.health.isFlaky(c.suite, failed) {
		return false, nil
	}
	alone := a.narrowed(c, killers)
	if usable, err := a.passesUnmutated(a.ctx, a.run, alone); !usable || alone == c {
		return false, err
	}
	result, err := a.start(a.request(alone, a.mutant))
	return err == nil && !result.Failed(), err
}

// aloneIfSlow returns the control of the killers alone if c is too slow to run many
// times, and they pass alone. Otherwise it returns c.
func (a *attempt) aloneIfSlow(c *control, killers []int) (*control, error) {
	if len(killers) == 0 || c.first.Wall < slowSuite {
		return c, nil
	}
	alone := a.narrowed(c, killers)
	if usable, err := a.passesUnmutated(a.ctx, a.run, alone); !usable {
		return c, err
	}
	return alone, nil
}
