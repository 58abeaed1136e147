package judge

import (
	"syscall"

	"github.com/redhanded-go/redhanded/mutants/internal/runner"
)

// manyRuns is how often a failure must repeat where chance is known to play a part.
const manyRuns = 8

// A failure is a run with the mutant that has failed, and does not count yet.
type failure struct {
	*attempt
	first *runner.Result
	// watches is set if its repeats must show which files and variables they use.
	watches bool
	// cannotCount is set if the failure cannot become a kill. Its repeats only show whether it was by chance.
	cannotCount bool
	// passedUnderLoad is set if a crowded control has passed since the failure.
	passedUnderLoad bool
}

// verify decides whether the failed run of c has caught the mutant. The failure must
// repeat, and it must stand for a full run. If it does not repeat, the outcome is
// passed, and the attempt may keep a verdict of "killed only sometimes".
func (f failure) verify(c *control) (outcome, error) {
	s, first := c.suite, f.first
	killers := failedTests(s, first)
	f.watches = !c.isFullRun() && s.Trace.Tests != nil && !first.Recorded.Untouched &&
		!HasAll(c.tests, s.WithSetup(killers))
	last, err := f.repeat(c, killers)
	switch {
	case err != nil:
		return inconclusive, err
	case last == nil && (ranOutOfTime(first) || first.Recorded.OverSteps || machineMayBeToBlame(c, first)):
		return passed, nil // the mutant is only slow, or the machine was in trouble
	case last == nil && f.collides:
		return passed, nil // another mutant was in its way
	case last == nil:
		if first.Recorded.SkippedRows && !f.mutant.Erratic {
			s.distrustRows()
		}
		return passed, f.explain(c, killers)
	case first.OverTime && !last.OverTime || first.Recorded.Repeated:
		// The machine stalled, or the first run also holds a repeat. The last run shows what the mutant does.
		first, killers = last, nil
	case f.repeatedAlone == nil && len(first.Failures) > 0 && firstFailure(last) != firstFailure(first):
		// The first failure was by chance, and kept the run from reaching the real one.
		first, killers, f.failedTest = last, nil, firstFailure(last)
	}
	if len(killers) == 0 {
		killers = blamedTests(s, last)
	}
	stands, err := f.standsForFullRun(c, killers, last)
	f.parts.note(c, stands)
	if !stands {
		f.noteDoubt(c, killers, nil)
		return inconclusive, err
	}
	f.verdict, f.caught = f.caughtVerdict(c, first, killers), c
	if f.repeatedAlone != nil && c.first.Wall > slowSuite {
		f.caught = f.repeatedAlone // this control shows as well whether the killer has begun to fail anyway
	}
	f.Killer = Hint{Suite: s, Tests: killers}
	f.health.noteSlowKill(f.mutant, c, first)
	return killed, nil
}

// ranOutOfTime reports whether a run was ended although it might have gone on.
func ranOutOfTime(failed *runner.Result) bool { return failed.OverTime && !failed.Blocked }

// machineMayBeToBlame reports whether load or a lack of resources could explain a failure.
func machineMayBeToBlame(c *control, failed *runner.Result) bool {
	if ranOutOfTime(failed) {
		// Load cannot make a run use much more CPU time. It only makes the run wait for it.
		return failed.CPU < max(failed.Wall/2, 10*c.first.CPU)
	}
	return failed.OutOfResources || failed.Signal == syscall.SIGKILL && !failed.OverMemory && !failed.Blocked
}
