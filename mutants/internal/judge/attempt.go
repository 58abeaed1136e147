package judge

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/redhanded-go/redhanded/mutants/internal/effects"
	"github.com/redhanded-go/redhanded/mutants/internal/runner"
	"github.com/redhanded-go/redhanded/mutants/internal/worker"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// An attempt is the state of one call of Try.
type attempt struct {
	*Judge
	ctx    context.Context
	run    runner.Func
	mutant *Mutant
	hints  []Hint
	Feedback

	// passed holds the woven runs that have passed with the mutant.
	passed map[*Suite][]passedRun
	// watching caches the results of [attempt.watches].
	watching map[*Suite]bool
	// doubted holds the failures in a part of a suite that have not counted.
	doubted []doubt
	// unsteady holds the suites of which a part failed only sometimes, in a way that has not counted.
	unsteady []*Suite
	inputs   []worker.Input
	// lastPass describes the last run of runWithMutant, if that has passed. The caller fills in its tests.
	lastPass passedRun
	// crowded is set once a run with the mutant has been crowded.
	crowded bool
	// verdict is set, with the control of the run that failed, once the mutant is caught.
	verdict mutant.Verdict
	caught  *control
	// repeatedAlone is the control of a cheaper run in which the last failure was repeated, or nil.
	repeatedAlone *control
	// passedSince is a control that has passed since the failure of the mutant, or nil.
	passedSince *control
	// failedTest is the test whose failure was last repeated. knownFlaky is set if it
	// was known to be flaky at that time.
	failedTest string
	knownFlaky bool
	// collides is set once a run with the mutant has used a port, a file or a server that the suite
	// leaves alone. Another mutant may use the same one.
	collides bool
	// waiter is set while the attempt waits for combined runs. It does so once for each suite.
	waiter    *waiter
	waitedFor []*Suite
}

// An outcome is what one run with the mutant has shown.
type outcome int

const (
	passed outcome = iota
	killed
	// inconclusive means that the run failed in a way in which go test might not.
	inconclusive
	// waiting means that the run is left to [Judge.Combine].
	waiting
)

// conclude passes on the result of an attempt whose runs have ended with err.
func (a *attempt) conclude(err error) error {
	if failure, ok := errors.AsType[*noVerdictError](err); ok {
		a.verdict, a.caught = failure.Verdict, nil
	} else if err != nil {
		return err
	}
	if a.waiter != nil {
		a.Tried(a.mutant, Feedback{Passed: a.Passed, Waits: true})
		a.Passed = nil
		a.waiters.add(a.waiter)
		return nil
	}
	a.Tried(a.mutant, a.Feedback)
	if a.caught != nil {
		a.health.noteKill(a.caught.suite, a.mutant, a.failedTest, a.knownFlaky)
	}
	if a.caught != nil && a.caught != a.passedSince {
		a.controls.hold(a.caught, unconfirmed{a.mutant, a.finding(), a.crowded})
	} else {
		a.finish(a.mutant, a.finding())
	}
	return nil
}

// bySuites tries the hints, and then the required runs that are left.
func (a *attempt) bySuites() error {
	if kill, ok := a.health.takeSlowKill(a.mutant); ok {
		f := failure{attempt: a, first: kill.failed}
		c := kill.control
		result, err := f.verify(c)
		if result == killed || err != nil {
			return err
		}
		if result == passed && c.spec.Woven {
			a.passed[c.suite] = append(a.passed[c.suite], passedRun{tests: c.tests})
		}
	}
	for _, hint := range a.hints {
		if result, err := a.tryHint(hint); result == killed || err != nil {
			return err
		}
	}
	return a.requireAll()
}

// requireAll makes the required runs that are left.
func (a *attempt) requireAll() error {
	m := a.mutant
	needs := map[*Suite]Need{}
	for _, s := range m.Suites {
		needs[s] = FullPlain
		if !a.Reference {
			needs[s] = s.Need(m)
		}
	}
	// Cheap runs go first, and then the suites that the hints prefer.
	preference := func(s *Suite) uint {
		return uint(slices.IndexFunc(a.hints, func(hint Hint) bool { return hint.Suite == s }))
	}
	suites := slices.SortedStableFunc(slices.Values(m.Suites), func(s, t *Suite) int {
		return cmp.Or(cmp.Compare(needs[s], needs[t]), cmp.Compare(preference(s), preference(t)))
	})
	for _, s := range suites {
		if result, err := a.require(s, needs[s]); result == killed || result == waiting || err != nil {
			return err
		}
	}
	if err := a.repeatDoubted(); err != nil {
		return err
	}
	for _, s := range suites {
		if result, err := a.rerun(s, needs[s]); result == killed || err != nil {
			return err
		}
	}
	if len(suites) == 0 && !m.Generated() {
		if _, err := a.start(runner.Request{}); err != nil {
			return err
		}
	}
	if !a.verdict.Flaky {
		a.verdict = missed(m)
	}
	return nil
}

// tryHint runs the tests of a hint, if the hint makes sense.
func (a *attempt) tryHint(hint Hint) (outcome, error) {
	s := hint.Suite
	if !slices.Contains(a.mutant.Suites, s) || !a.mutant.Switched && !a.mutant.Generated() || !s.PassesWoven {
		return inconclusive, nil
	}
	tests := s.Switchable(slices.Compact(slices.Sorted(slices.Values(hint.Tests))))
	if len(tests) < len(s.Switchable(s.Enabled)) {
		if len(tests) == 0 || !s.CanSelect() {
			return inconclusive, nil
		}
		tests = s.Switchable(s.WithSomeSetup(tests, func(int, effects.Resource) bool { return false }))
	}
	if a.hasPassed(s, tests) {
		return passed, nil
	}
	if a.doubts(s, tests) {
		return inconclusive, nil
	}
	if s.hasPassedEarlier(a.mutant, tests) {
		return passed, nil
	}
	if !a.mutant.Switched {
		return a.runWithMutant(a.controls.of(s, tests, a.selection(s, tests)), false)
	}
	if a.prefersFullRun(s, tests) {
		tests = s.Switchable(s.Enabled)
	}
	if hint.Without != "" {
		return a.tryWithout(s, tests, hint.Without)
	}
	return a.tryWoven(s, tests, false)
}

// selection returns the Spec that runs tests on the plain build, up to the first failure.
func (a *attempt) selection(s *Suite, tests []int) runner.Spec {
	spec := runner.Select(s.Suite, a.Flags, tests)
	spec.FailFast = !s.NestsTests
	return spec
}

// wovenSelection is selection for the woven build.
func (a *attempt) wovenSelection(s *Suite, tests []int) runner.Spec {
	spec := a.selection(s, tests)
	spec.Woven, spec.SourceOnDisk, spec.Tuning = true, s.Reads(a.mutant), s.tuning(a.mutant, tests)
	return spec
}

// worthWatching is the CPU time of a run above which watching its variables costs less than making it again.
const worthWatching = 50 * time.Millisecond

// tryWoven runs tests on the woven build with the mutant switched on. If watches is set, the run
// must watch the variables.
func (a *attempt) tryWoven(s *Suite, tests []int, watches bool) (outcome, error) {
	c, err := a.wovenControl(s, tests, "")
	if err != nil {
		return inconclusive, err
	}
	usable, err := a.passesUnmutated(a.ctx, a.run, c)
	if err != nil {
		return inconclusive, err
	}
	if usable && c.first.CPU > worthWatching && !c.isFullRun() && !c.mayRepeatInProcess(a.mutant) {
		watches = watches || a.watches(s)
	}
	result, err := a.runWithMutant(c, watches)
	if result == passed {
		a.lastPass.tests, a.lastPass.watched = tests, watches
		a.passed[s] = append(a.passed[s], a.lastPass)
	}
	return result, err
}

// maxChances is the number of failures in a row after which chance no longer explains them.
const maxChances = 3

// runWithMutant makes the run of c with the mutant, provided that it passes without.
// If watches is set, the run watches the variables.
func (a *attempt) runWithMutant(c *control, watches bool) (outcome, error) {
	usable, err := a.passesUnmutated(a.ctx, a.run, c)
	switch {
	case err != nil:
		return inconclusive, err
	case !usable && c.isFullRun():
		return inconclusive, controlFailed(c.first)
	case !usable:
		return inconclusive, nil // these tests need others
	}
	a.health.noteRun(c, a.mutant)
	for tries := 1; ; tries++ {
		req := a.request(c, a.mutant)
		req.Budget.Repeats = !watches && c.mayRepeatInProcess(a.mutant) && !a.collides
		req.Budget.Watches = watches
		req.Log = req.Budget.Repeats // the mutant may make the run share something
		req.Rows = a.rowsToSkip(c)
		result, err := a.start(req)
		if err == nil {
			err = a.measureRows(c, result.Wall)
		}
		if err != nil {
			return inconclusive, err
		}
		a.lastPass = passedRun{}
		if watches && result.Recorded.Interrupted {
			watches, tries = false, 0 // the look at the variables may have crashed the run
			continue
		}
		if req.Budget.SkipsCleanups && missesSkippedTest(result) {
			a.health.noteNeedsPausedTests(c.suite)
			tries = 0
			continue
		}
		if !result.Failed() {
			a.lastPass = passedRun{kept: result.Kept, changedBy: result.Recorded.ChangedBy}
			c.latestCPU.Store(int64(result.CPU))
			a.Passed = append(a.Passed, TimedRun{Hint{Suite: c.suite, Tests: c.tests}, result.Wall})
			return passed, nil
		}
		f := failure{attempt: a, first: result}
		chance, err := f.isChance(c)
		if err != nil {
			return inconclusive, err
		}
		if !chance || tries == maxChances {
			return f.verifyIfItMayCount(c)
		}
	}
}

// missesSkippedTest reports whether a run has skipped a paused test, and has then not ended in a plain
// failure. A test may have waited for the skipped test, or the first failure may have been on purpose.
func missesSkippedTest(r *runner.Result) bool {
	return r.Recorded.CutShort && (!r.Failed() || exceededLimit(r) != "")
}

// start makes one run with the mutant.
func (a *attempt) start(req runner.Request) (*runner.Result, error) {
	req.Mutant, req.Log = &a.mutant.Mutant, req.Log || a.Log
	result, err := a.run(a.ctx, req)
	if failure, ok := errors.AsType[*worker.BuildError](err); ok {
		return nil, doesNotCompile(failure.Output)
	}
	if result == nil {
		return nil, err
	}
	a.inputs = append(a.inputs, result.Inputs...)
	a.Time, a.passedSince = a.Time+result.Wall, nil
	a.crowded = a.crowded || result.Crowded
	if req.Command != nil && result.Unbuilt {
		return nil, doesNotCompile(result.Text)
	}
	return result, nil
}

// finding returns the verdict with what it depends on.
func (a *attempt) finding() Finding {
	m := a.mutant
	f := Finding{Verdict: a.verdict, Inputs: a.inputs, Everything: m.Custom != nil || m.ChangesDecl}
	if f.Status.Caught() {
		f.Killers = a.killers()
	}
	for _, s := range m.Suites {
		holdsKiller := func(t mutant.Test) bool { return t.Package == s.Package }
		onlyKillers := a.caught != nil && len(f.Unmet) == 0 && !f.Flaky && !m.ChangesDecl
		if !onlyKillers || s == a.caught.suite || slices.ContainsFunc(f.KilledBy, holdsKiller) {
			f.Suites = append(f.Suites, s)
			f.Inputs = append(f.Inputs, s.Baseline.Inputs...)
		}
	}
	return f
}
