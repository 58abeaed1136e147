package runner

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/redhanded-go/redhanded/mutants/internal/effects"
	"github.com/redhanded-go/redhanded/mutants/internal/gotool"
	"github.com/redhanded-go/redhanded/mutants/internal/weave"
	"github.com/redhanded-go/redhanded/mutants/internal/worker"
)

// A Spec says what to run. It is the same for a run with a mutant and for the
// control without one, and it can be used as a map key.
type Spec struct {
	// Either Suite or Command is set.
	Suite   *effects.Suite
	Command *worker.Command
	// Run and Skip are patterns as for go test, or empty.
	Run, Skip string
	// FailFast stops at the first failure. Verbose reports every test.
	FailFast, Verbose bool
	// Woven runs the woven build and switches the mutant on. Otherwise the mutant
	// gets a build of its own.
	Woven bool
	// Without holds the subtests that a woven run leaves out.
	Without weave.Subtests
	// SourceOnDisk makes a woven run find the mutated source on disk.
	SourceOnDisk bool
	// Tuning changes settings of the Go run time. Only a woven run has any.
	Tuning worker.Tuning
	// Reuse lets a woven run take a process that other runs have left as good as new.
	Reuse *weave.Reuse
	// Timeout is the limit that the user has set for this Command, or zero.
	Timeout time.Duration
}

// Select returns the Spec that runs the given tests of a suite, by index. Tests
// are selected by name, so a test brings along any other test with the same name.
// The user's -run stays in force, and the user's -skip becomes part of the Spec's.
func Select(suite *effects.Suite, flags gotool.Flags, tests []int) Spec {
	var chosen, others []string
	isChosen := map[string]bool{}
	for _, test := range tests {
		chosen = append(chosen, suite.Tests[test].Name)
		isChosen[suite.Tests[test].Name] = true
	}
	for _, test := range suite.Tests {
		if !isChosen[test.Name] {
			others = append(others, test.Name)
		}
	}
	switch {
	case len(others) == 0:
		return Spec{Suite: suite}
	case !flags.Has("run") && len(chosen) <= len(others):
		return Spec{Suite: suite, Run: AnyOf(chosen)}
	case flags.Skip() != "":
		return Spec{Suite: suite, Skip: AnyOf(others) + "|" + flags.Skip()}
	}
	return Spec{Suite: suite, Skip: AnyOf(others)}
}

// AnyOf returns the pattern that matches exactly the named top-level tests.
func AnyOf(names []string) string {
	quoted := slices.Clone(names)
	for i, name := range names {
		quoted[i] = regexp.QuoteMeta(name)
	}
	// Without the parentheses, package testing would compile each alternative
	// again for each test.
	return "^(?:" + strings.Join(quoted, "|") + ")$"
}

// Exactly returns the pattern that matches one test or subtest.
func Exactly(name string) string {
	levels := strings.Split(name, "/")
	for i, level := range levels {
		levels[i] = "^" + regexp.QuoteMeta(level) + "$"
	}
	return strings.Join(levels, "/")
}

// SkipFlag returns the flag of mutate that leaves out the named top-level tests, quoted for a shell.
func SkipFlag(names ...string) string {
	pattern := strings.Join(names, "|")
	if len(names) > 1 {
		pattern = "(" + pattern + ")"
	}
	return "--test-flags='-skip=^" + pattern + "$'"
}
