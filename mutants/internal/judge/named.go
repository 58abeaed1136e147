package judge

import (
	"fmt"
	"slices"
	"strings"

	"github.com/redhanded-go/redhanded/mutants/internal/effects"
	"github.com/redhanded-go/redhanded/mutants/internal/runner"
	"github.com/redhanded-go/redhanded/mutants/internal/worker"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// Custom holds the commands that judge a named mutant in place of the suites.
type Custom struct {
	// Commands are tried in order, until one fails.
	Commands []runner.Spec
	// ForTest returns the commands that run only the named test, verbosely.
	ForTest func(name string) []runner.Spec
}

// A namedAttempt is an attempt on a mutant whose entry in mutants.toml says how to judge it.
type namedAttempt struct{ *attempt }

// byNamedTests judges a mutant that has killed_by. The user has named those tests,
// so a failure of one of them counts without a full run. That spares a slow suite.
func (a namedAttempt) byNamedTests() error {
	if a.mutant.Switched {
		// The woven build saves a build if every test fails there. Any other outcome counts for nothing.
		named, caught, err := a.askKillers(func(name string) []*control { return a.controlsOf(name, true) })
		if err != nil || len(named.Unmet) == 0 {
			a.verdict, a.caught = named, caught
			return err
		}
	}
	named, caught, err := a.askKillers(func(name string) []*control { return a.controlsOf(name, false) })
	if err != nil {
		return err
	}
	if caught != nil {
		a.verdict, a.caught = named, caught
		return nil
	}
	if a.mutant.KillersOnly {
		a.verdict = mutant.Verdict{Status: mutant.Pending}
		return nil
	}
	err = a.bySuites()
	a.verdict.Unmet = named.Unmet
	return err
}

// controlsOf returns the ways to run the named test, on the woven build or on the mutant's own.
func (a namedAttempt) controlsOf(name string, woven bool) (controls []*control) {
	for _, s := range a.mutant.Suites {
		tests := s.TestsNamed(name)
		if len(tests) == 0 {
			continue
		}
		if woven && (!s.PassesWoven || s.Reads(a.mutant) || slices.ContainsFunc(tests, s.CountsAllocs)) {
			return nil
		}
		// If the test fails alone, it runs after the tests that come before it.
		prefix := s.Enabled[:slices.Index(s.Enabled, tests[len(tests)-1])+1]
		inOrder := runner.Select(s.Suite, a.Flags, prefix)
		inOrder.Verbose, inOrder.Woven = true, woven
		alone := runner.Spec{Suite: s.Suite, Run: runner.Exactly(name), Verbose: true, Woven: woven}
		controls = append(controls, a.controls.of(s, tests, alone), a.controls.of(s, prefix, inOrder))
	}
	return controls
}

// byCustomCommands judges a mutant by its command or its configured suites.
func (a namedAttempt) byCustomCommands() error {
	m := a.mutant
	a.verdict = mutant.Verdict{Status: mutant.Survived, Reason: passesReason}
	for _, spec := range m.Custom.Commands {
		c := a.controls.of(nil, nil, spec)
		usable, err := a.passesUnmutated(a.ctx, a.run, c)
		if err != nil {
			return fmt.Errorf("the judge of %s: %w", m.ID, err)
		}
		if !usable {
			command := strings.Join(spec.Command.Args, " ")
			return fmt.Errorf("the judge of %s, %q, fails without a mutant%s", m.ID, command, c.first.Describe())
		}
		result, err := a.runWithMutant(c, false)
		if err != nil {
			return err
		}
		if result == killed {
			break
		}
	}
	named, _, err := a.askKillers(func(name string) (controls []*control) {
		for _, spec := range m.Custom.ForTest(name) {
			controls = append(controls, a.controls.of(nil, nil, spec))
		}
		return controls
	})
	a.verdict.Unmet = named.Unmet
	return err
}

// askKillers runs each test of killed_by in its own process, so that a panic in one
// test cannot be credited to another. controlsOf returns the ways to run a test.
// If a test kills the mutant, askKillers also returns the control of that run.
func (a namedAttempt) askKillers(controlsOf func(name string) []*control) (mutant.Verdict, *control, error) {
	var (
		verdict mutant.Verdict
		caught  *control
		killers []mutant.Test
		unmet   []string
	)
	for _, written := range a.mutant.Named.KilledBy {
		name := strings.ReplaceAll(written, " ", "_") // as package testing does
		answer, err := a.askKiller(name, controlsOf(name))
		if err != nil {
			return verdict, nil, err
		}
		if answer.failed == nil {
			unmet = append(unmet, written+" "+answer.problem)
			continue
		}
		caught = answer.control
		verdict = a.caughtVerdict(caught, answer.failed, nil)
		top, _, _ := strings.Cut(name, "/")
		test := a.Locate(top)
		if s := caught.suite; s != nil {
			test = s.Tests[s.TestsNamed(name)[0]]
		}
		test.Name = name
		killers = append(killers, test)
	}
	verdict.KilledBy, verdict.Unmet = killers, unmet
	return verdict, caught, nil
}

// An answer is what one test of killed_by did. If the test did not fail, problem says why.
type answer struct {
	control *control
	failed  *runner.Result
	problem string
}

// askKiller tries the named test in the first usable control of each suite.
func (a namedAttempt) askKiller(name string, controls []*control) (answer, error) {
	problem := "does not exist in the packages that were tested"
	asked := map[*Suite]bool{}
	for _, c := range controls {
		if c.suite != nil && asked[c.suite] {
			continue
		}
		result, before, err := a.runBeforeControl(c)
		if err != nil {
			return answer{}, err
		}
		usable, err := a.passesUnmutated(a.ctx, a.run, c)
		if err != nil {
			return answer{}, err
		}
		if !usable {
			problem = "fails without the mutant too"
			continue
		}
		asked[c.suite] = true
		if c.first.Ends[name] == "" {
			if top, _, _ := strings.Cut(name, "/"); c.first.Ends[top] == worker.Skipped {
				problem = "is skipped"
			}
			continue
		}
		a.health.noteRun(c, a.mutant)
		if result == nil {
			if result, err = a.start(a.request(c, a.mutant)); err != nil {
				return answer{}, err
			}
		}
		if problem = whyNotFailed(name, c.first, result); problem != "" {
			continue
		}
		repeated, err := a.repeatsAsInGoTest(c, result, before)
		if err != nil || repeated {
			return answer{control: c, failed: result}, err
		}
		problem = "fails with the mutant only sometimes, only by itself, or only under -v"
	}
	return answer{problem: problem}, nil
}

// runBeforeControl makes the run of c with the mutant, if c has not yet run without it. Otherwise it
// returns nil. before is set if the run without the mutant has still not begun.
//
// That run then lies between a failure and its repeat, and the kill needs no later control. The baseline
// serves as the earlier control. That is enough only if the runs of the suite cannot affect each other.
func (a namedAttempt) runBeforeControl(c *control) (result *runner.Result, before bool, err error) {
	s := c.suite
	if !c.spec.Woven || s.SharesOutside || s.Serial || !s.CanSelect() || c.hasRun() {
		return nil, false, nil
	}
	result, err = a.start(a.request(&control{spec: c.spec, suite: s, tests: c.tests, first: s.Baseline}, a.mutant))
	return result, !c.hasRun(), err
}

// repeatsAsInGoTest reports whether the failure of a verbose run of a killed_by test
// repeats in a run that is closer to go test's. That run is not verbose, and it has
// the earlier tests that set the package-level variables which the test uses, unless
// the suite is slow. Naming a killer is the user's way to spare such a suite.
//
// before is set if the failure came before the first run of its control.
func (a namedAttempt) repeatsAsInGoTest(verbose *control, first *runner.Result, before bool) (bool, error) {
	s, tests, spec := verbose.suite, verbose.tests, verbose.spec
	spec.Verbose = false
	if s != nil && s.CanSelect() && s.Baseline.Wall < slowSuite {
		setsVariable := func(test int, r effects.Resource) bool { return r.Package == "" && !s.SeenUnchanged(test, r) }
		if withSetup := s.WithSomeSetup(tests, setsVariable); len(withSetup) > len(tests) {
			tests, spec = withSetup, a.selection(s, withSetup)
			spec.Woven = verbose.spec.Woven
		}
	}
	c := a.controls.of(s, tests, spec)
	sameTests := len(tests) == len(verbose.tests)
	if sameTests {
		c.mu.Lock()
		if c.first == nil {
			c.first = verbose.first // the same tests have passed under -v
		}
		c.mu.Unlock()
	}
	if usable, err := a.passesUnmutated(a.ctx, a.run, c); !usable {
		return false, err
	}
	f := failure{attempt: a.attempt, first: first}
	times := f.repeatsNeeded(c)
	between := before && sameTests && times == 1 && !ranOutOfTime(first)
	f.passedUnderLoad = between && verbose.first.Crowded
	last, err := f.failsAgain(c, times)
	if between && !f.collides || sameTests && a.passedSince == c {
		a.passedSince = verbose
	}
	return last != nil, err
}

// whyNotFailed returns "" if the named test failed in a run with the mutant.
func whyNotFailed(name string, control, result *runner.Result) string {
	end := result.Ends[name]
	switch {
	case result.Recorded.OverSteps:
		return "may be only slow" // its own build counts no steps, and decides
	case result.Failed() && (end == worker.Failed || end == worker.Running):
		return ""
	case result.Failed() && len(result.Ends) == 0 && !strings.Contains(name, "/"):
		return "" // the process died as it started, which fails every test
	case control.Ends[name] == worker.Skipped || end == worker.Skipped:
		return "is skipped"
	case result.Failed() && end == "":
		return "does not get to run with the mutant"
	}
	return "passes with the mutant"
}
