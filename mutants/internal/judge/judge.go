// Package judge gives each mutant the verdict that go test would give it.
//
// Everything that can change a status is decided here, from facts about the
// suites. Package plan only suggests which tests to try first, and the verdict is
// the same for any list of hints. These are the rules:
//
//   - A mutant survives only after it has passed every required run; see [Suite.Need].
//     It may share a slow run with other mutants; see [Judge.Combine].
//   - A failure counts only if the same run passes without the mutant, both before
//     and after. Such a run is called a control.
//   - A failure in a part of a suite counts only if the failing test met the same
//     state as it does in a full run; see [failure.standsForFullRun].
//   - A failure must repeat; see [failure.verify].
//   - A run takes a process that others have used only if they left it as good as new;
//     see [attempt.wovenControl].
//   - A verdict from before tests were added counts as a run of the old tests; see
//     [attempt.keepKill] and [Suite.remaining].
package judge

import (
	"context"
	"time"

	"github.com/redhanded-go/redhanded/mutants/internal/earlier"
	"github.com/redhanded-go/redhanded/mutants/internal/gotool"
	"github.com/redhanded-go/redhanded/mutants/internal/runner"
	"github.com/redhanded-go/redhanded/mutants/internal/weave"
	"github.com/redhanded-go/redhanded/mutants/internal/worker"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// Config holds the settings of a Judge. Its functions may be called concurrently.
type Config struct {
	// Flags are the user's flags for go test.
	Flags gotool.Flags
	// Limits that are zero are derived from the controls.
	Limits worker.Limits
	// Concurrent is set if several runs can overlap.
	Concurrent bool
	// Reference ignores hints and traces. Each mutant gets its own build and full runs.
	Reference bool
	// Log asks for the Inputs of each Finding.
	Log bool

	// Advisor may be nil. Then no mutants are combined.
	Advisor Advisor
	// MaxCombined limits the number of mutants in a run. See [Judge.Combine].
	MaxCombined int
	// CanCombine reports whether the mutants with two indexes can be switched on together.
	CanCombine func(a, b int) bool
	// Borrow is [runner.Runner.Borrow], or nil.
	Borrow func() (run runner.Func, giveBack func())

	// Tried receives each mutant that waits, or needs no more runs other than controls.
	Tried func(*Mutant, Feedback)
	// Locate returns the top-level test that a custom command has named.
	Locate func(name string) mutant.Test
	// Done receives each final verdict.
	Done func(*Mutant, Finding)
	// Flaky receives each test that failed by chance.
	Flaky func(mutant.Test)
	Warn  func(message string)
}

// An Advisor suggests which shortcuts are worth their cost. Wrong advice costs only time.
type Advisor interface {
	// Cost returns about how long one run of some tests takes.
	Cost(s *Suite, tests []int) time.Duration
	// SlowTests returns those of some tests for which m should be combined with other mutants.
	SlowTests(s *Suite, m *Mutant, tests []int) []int
	// Watches reports whether the runs with m should watch the variables, so that it needs fewer tests.
	Watches(s *Suite, m *Mutant) bool
}

// A Hint names tests that are worth trying first. A wrong hint costs only time.
type Hint struct {
	Suite *Suite
	Tests []int
	// Without holds subtests to leave out. A run without them decides nothing; see [attempt.tryWithout].
	Without weave.Subtests
}

// A Finding is a verdict and what it depends on.
type Finding struct {
	mutant.Verdict
	// Suites holds the suite that caught the mutant, or all that could have.
	Suites []*Suite
	Inputs []worker.Input
	// Everything is set if any file of the project may matter.
	Everything bool
	// Killers are the tests that caught the mutant, if they are known.
	Killers []earlier.Killer
}

// A Judge decides verdicts. It is safe for concurrent use.
type Judge struct {
	Config
	controls controls
	health   health
	waiters  waiters
	parts    parts
	subtests subtestCosts
}

// New returns a Judge.
func New(c Config) *Judge {
	j := &Judge{Config: c}
	j.health.config, j.waiters.paces = &j.Config, map[*Suite]*pace{}
	j.subtests.least = map[suiteTest]time.Duration{}
	j.parts.balance = map[part]int{}
	j.waiters.ended.L = &j.waiters.mu
	return j
}

// Feedback tells the planner how useful its hints were.
type Feedback struct {
	// Waits is set if the mutant waits for combined runs. More feedback on it will follow.
	Waits bool
	// Killer holds the test that caught the mutant, if that is known.
	Killer Hint
	// Time is that of all runs with the mutant. Passed lists those that passed.
	Time   time.Duration
	Passed []TimedRun
}

// A TimedRun is a run of some tests, with the time that it took.
type TimedRun struct {
	Hint
	Time time.Duration
}

// Try tries the tests on m. It calls Done at once, unless m has to wait. A kill that waits for
// its last control becomes final in [Judge.Confirm], and [Judge.Combine] goes on with a mutant
// that waits for others. An error means that m has no verdict.
func (j *Judge) Try(ctx context.Context, run runner.Func, m *Mutant, hints []Hint) error {
	a := &attempt{Judge: j, ctx: ctx, run: run, mutant: m, passed: map[*Suite][]passedRun{}}
	a.watching = map[*Suite]bool{}
	if !j.Reference {
		a.hints = hints
	}
	switch kept, err := a.keepKill(); {
	case err != nil:
		return err
	case kept:
		j.Tried(m, a.Feedback)
		return nil
	case m.Custom != nil:
		return a.conclude(namedAttempt{a}.byCustomCommands())
	case m.Named != nil && len(m.Named.KilledBy) > 0:
		return a.conclude(namedAttempt{a}.byNamedTests())
	}
	return a.conclude(a.bySuites())
}
