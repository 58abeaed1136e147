package judge

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redhanded-go/redhanded/mutants/internal/effects"
	"github.com/redhanded-go/redhanded/mutants/internal/weave"
	"github.com/redhanded-go/redhanded/mutants/internal/worker"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// A suite is a test binary, with what its unmutated runs showed.
type suite struct {
	*effects.Suite
	// tests are those that are not skipped, by their place in Tests.
	tests []int
	// brittle are the tests that pass on the plain source and fail on the woven
	// one, which is then run without them. unwoven says that even that fails.
	brittle map[int]bool
	unwoven bool
	// brittleReach is all that the brittle tests reach, or nil if that is not known.
	brittleReach map[int]weave.Reach
	// serial says that it runs while no other test does. unsteady says that it
	// has ended in two ways without a mutant.
	serial, unsteady atomic.Bool

	// whole is its first passing run, and reach what that run reached.
	whole *worker.Result
	reach map[int]weave.Reach
	// opened has the files that it read, by their names from the root.
	opened map[string]bool

	// alone has each test's run by itself, until survey is made of them.
	alone    []*worker.Result
	surveyed sync.Once
	survey   atomic.Pointer[survey]
}

// trusted reports whether the woven build speaks for all of the suite's tests.
func (s *suite) trusted() bool { return !s.unwoven && len(s.brittle) == 0 }

// speaksFor reports whether the woven build does for every test that reaches a mutant.
func (s *suite) speaksFor(m *subject) bool {
	return s.trusted() || s.brittleReach != nil && s.brittleReach[m.index] == weave.Unreached
}

// reads reports whether the tests look at a mutant's source as text.
func (s *suite) reads(m *subject) bool { return s.opened[m.Edits[0].File] }

// slow reports whether it pays to run less than the whole suite.
func (s *suite) slow() bool { return cost(s.whole) > 10*quickBudget }

// runnable returns those of the tests that can speak for a build.
func (s *suite) runnable(tests []int, woven bool) []int {
	if !woven || len(s.brittle) == 0 {
		return tests
	}
	return slices.DeleteFunc(slices.Clone(tests), func(test int) bool { return s.brittle[test] })
}

// pattern matches the given tests and no other.
func (s *suite) pattern(tests []int) string {
	var names []string
	for _, test := range tests {
		names = append(names, regexp.QuoteMeta(s.Tests[test].Name))
	}
	// Outside brackets, package testing would compile each alternative again for each test.
	return "^(?:" + strings.Join(names, "|") + ")$"
}

// find returns the place of the test that name is, or is a subtest of, or -1.
func find(s *effects.Suite, name string) int {
	top, _, _ := strings.Cut(name, "/")
	return slices.IndexFunc(s.Tests, func(t mutant.Test) bool { return t.Name == top })
}

// cost is how long a run would take on an idle machine. Unless it sleeps, its
// CPU time tells that better than the clock.
func cost(r *worker.Result) time.Duration {
	if r.Wall > r.CPU+100*time.Millisecond {
		return r.Wall
	}
	return r.CPU
}
