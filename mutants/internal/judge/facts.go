package judge

import (
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/redhanded-go/redhanded/mutants/internal/earlier"
	"github.com/redhanded-go/redhanded/mutants/internal/effects"
	"github.com/redhanded-go/redhanded/mutants/internal/flow"
	"github.com/redhanded-go/redhanded/mutants/internal/runner"
	"github.com/redhanded-go/redhanded/mutants/internal/weave"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// A Mutant is a mutant with the facts that decide which runs it needs.
type Mutant struct {
	runner.Mutant
	// Suites are the suites that could notice it.
	Suites []*Suite
	// Switched is set if the woven build can run it. Traced is set if a trace
	// shows whether it is reached.
	Switched, Traced bool
	// Functions lists the functions that hold it, as keys of [weave.TestTrace.Calls].
	Functions []int
	// KeepsAccesses is set if the mutant comes from a built-in operator. Those never
	// make code use a variable or a package in a way that the original does not.
	KeepsAccesses bool
	// Erratic is set if the mutated code depends on chance, such as the order of a map.
	Erratic bool
	// Rerun limits the time for which a survivor's covering tests run again. That
	// finds mutants that are killed only sometimes.
	Rerun time.Duration
	// Custom is nil unless commands from mutants.toml judge the mutant.
	Custom *Custom
	// KillersOnly is set if only its killed_by tests may be tried. If none of them
	// fails, its status is Pending.
	KillersOnly bool
	// Earlier is its verdict from before tests were added, or nil.
	Earlier *earlier.Verdict
}

// A Suite is a test binary with the facts that its runs without a mutant showed.
// A missing fact costs time and never a verdict: with none, each mutant gets its
// own build and a full run. Tests are identified by their index in Tests.
type Suite struct {
	*effects.Suite
	// Enabled lists the tests of a full run.
	Enabled []int
	// Baseline is a full run that passed.
	Baseline *runner.Result
	// Untraced is a full run that passed on the woven build without a trace, or nil.
	Untraced *runner.Result
	// FailedByChance is an earlier full run that failed, or nil.
	FailedByChance *runner.Result

	// PassesWoven is set if the suite passes on the woven build, at least without
	// the tests in FailsWoven. Those tests pass only on the plain build.
	PassesWoven bool
	FailsWoven  []int
	// Trace is the trace of a full run. TraceComplete is set if no test in it ended early.
	Trace         weave.Events
	TraceComplete bool
	// Opened holds the source files that the tests read as text.
	Opened map[string]bool

	// NoTestMain is set if nothing but initialization runs before the tests.
	NoTestMain bool
	// Shuffled is set if the order of the tests can differ from that in Trace.
	Shuffled bool
	// Dependencies says which tests may share state. It is slow on first use.
	Dependencies func() effects.Dependencies
	// CountsAllocs reports whether a test counts allocations.
	CountsAllocs func(test int) bool

	// SharesOutside is set if one run may affect another, as through a file or a port.
	// Serial is set if that is known to happen, so that runs must not overlap.
	SharesOutside, Serial bool
	// Independent is set if the user has said that the suite's runs share nothing. That
	// covers what cannot be observed, such as the programs that they start.
	Independent bool
	// PrivateNetwork is set if the suite's runs share nothing, provided that each
	// has a network of its own.
	PrivateNetwork bool

	// Reusable returns the tests that leave a process as good as new, and the settings for
	// such a process. It is nil if the suite needs a new process for each run.
	Reusable func() ([]int, *weave.Reuse)

	findFlow sync.Once
	flow     *flow.Graph
	rows     rowTables
}

// Shares reports whether a run of the suite has used something that other runs may use too.
func (s *Suite) Shares(r *runner.Result) bool {
	return r.BindsPort && !s.PrivateNetwork || r.SharesMoreThanPorts() && !s.Independent
}

// maySkipCleanups reports whether a run may leave out some of what a test would do. That is not so if the
// tests use something outside the copy, or if a test may fail on purpose.
func (s *Suite) maySkipCleanups() bool {
	return !s.Baseline.SharesMoreThanPorts() && !s.Serial && !s.NestsTests
}

// mostlyWaits reports whether a full run computes for less than half of its time.
func (s *Suite) mostlyWaits() bool { return s.Baseline.CPU < s.Baseline.Wall/2 }

// Reach returns how far the suite's tests reach m.
func (s *Suite) Reach(m *Mutant) weave.Reach { return s.Trace.Coverage[m.Index] }

// Covering returns the tests that reach m at least as far as least.
func (s *Suite) Covering(m *Mutant, least weave.Reach) []int { return s.Trace.Covering(m.Index, least) }

// Reads reports whether the tests read a file of m as text.
func (s *Suite) Reads(m *Mutant) bool {
	return slices.ContainsFunc(m.Edits, func(e mutant.Edit) bool { return s.Opened[e.File] })
}

// TestsNamed returns the enabled tests that have the given name, or whose subtest has it.
// There can be two: one in the package, and one in its external test package.
func (s *Suite) TestsNamed(name string) []int {
	top, _, _ := strings.Cut(name, "/")
	return slices.DeleteFunc(slices.Clone(s.Enabled), func(test int) bool { return s.Tests[test].Name != top })
}

// Switchable returns those of the tests that can run on the woven build.
func (s *Suite) Switchable(tests []int) []int {
	return slices.DeleteFunc(slices.Clone(tests), func(test int) bool {
		return !has(s.Enabled, test) || has(s.FailsWoven, test)
	})
}

// CanSelect reports whether the trace tells enough to run only some of the tests.
func (s *Suite) CanSelect() bool { return s.Trace.Tests != nil }

// Precedes reports whether test a starts before test b ends in a full run. A
// parallel test ends after all sequential tests, including later ones.
func (s *Suite) Precedes(a, b int) bool {
	first, second := s.Trace.Tests[a], s.Trace.Tests[b]
	return first.Start > 0 && (s.Shuffled || second.End == 0 || first.Start < second.End)
}

// WithSetup returns the tests together with their setup tests, in order. A setup
// test of t precedes t and changes something that t uses, or has t's name.
func (s *Suite) WithSetup(tests []int) []int {
	return s.WithSomeSetup(tests, func(int, effects.Resource) bool { return true })
}

// SeenUnchanged reports whether the trace shows that a test has left a variable as it was.
func (s *Suite) SeenUnchanged(test int, r effects.Resource) bool {
	changers, watched := s.Trace.ChangedBy[r.Variable]
	return watched && !s.Shuffled && s.Trace.Tests[test].End > 0 && !slices.Contains(changers, test)
}

// WithSomeSetup is WithSetup for only those changes that matter.
func (s *Suite) WithSomeSetup(tests []int, matters func(changer int, r effects.Resource) bool) []int {
	deps := s.Dependencies()
	chosen := map[int]bool{}
	// scanned holds, for each resource, the user whose setup tests were last looked for.
	scanned := map[effects.Resource]int{}
	for queue := slices.Clone(tests); len(queue) > 0; {
		test := queue[len(queue)-1]
		queue = queue[:len(queue)-1]
		if chosen[test] {
			continue
		}
		chosen[test] = true
		queue = append(queue, deps.SameName[test]...)
		for _, resource := range deps.Uses[test] {
			user, seen := scanned[resource]
			if seen && s.Trace.Tests[user].End >= s.Trace.Tests[test].End {
				continue
			}
			scanned[resource] = test
			for _, changer := range deps.ChangedBy[resource] {
				if !chosen[changer] && s.Precedes(changer, test) && matters(changer, resource) {
					queue = append(queue, changer)
				}
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(s.Enabled), func(test int) bool { return !chosen[test] })
}

// Flow returns the graph of how the tests can influence each other. It needs [Suite.CanSelect].
func (s *Suite) Flow() *flow.Graph {
	s.findFlow.Do(func() { s.flow = flow.New(s.Dependencies(), s.Trace, s.Shuffled) })
	return s.flow
}

// has reports whether the sorted list tests contains test.
func has(tests []int, test int) bool {
	_, found := slices.BinarySearch(tests, test)
	return found
}

// without returns the tests that are not in the sorted list others.
func without(tests, others []int) []int {
	return slices.DeleteFunc(slices.Clone(tests), func(test int) bool { return has(others, test) })
}

// common returns the tests that are in the sorted list others too.
func common(tests, others []int) []int {
	return slices.DeleteFunc(slices.Clone(tests), func(test int) bool { return !has(others, test) })
}

// union returns the tests that are in either list, in order.
func union(tests, others []int) []int {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(tests, others))))
}

// HasAll reports whether the sorted list tests contains every one of others.
func HasAll(tests, others []int) bool {
	return !slices.ContainsFunc(others, func(test int) bool { return !has(tests, test) })
}
