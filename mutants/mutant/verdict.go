package mutant

import "time"

// A Status is the result of testing a mutant. The names are those of the
// mutation-testing-report format.
type Status string

const (
	// Killed means that go test fails with the mutant, and passes without it.
	Killed Status = "Killed"
	// Timeout means that the tests ran past a limit of steps, time or memory.
	Timeout Status = "Timeout"
	// Survived means that the tests reach the mutant, and pass.
	Survived Status = "Survived"
	// NoCoverage means that no test reaches the mutant.
	NoCoverage Status = "NoCoverage"
	// CompileError means that the mutant does not build, or is stale.
	CompileError Status = "CompileError"
	// RuntimeError means that the mutant could not be judged.
	RuntimeError Status = "RuntimeError"
	// Ignored means that a comment, a setting or a build constraint excludes the
	// mutant, or that the tests missed it and no test can or should kill it.
	Ignored Status = "Ignored"
	// Pending means that the mutant has not been tried.
	Pending Status = "Pending"
)

// Caught reports whether the tests noticed the mutant.
func (s Status) Caught() bool { return s == Killed || s == Timeout }

// Missed reports whether the tests passed with the mutant.
func (s Status) Missed() bool { return s == Survived || s == NoCoverage }

// A Verdict is a mutant's status, with the evidence for it.
type Verdict struct {
	Status Status
	// Reason explains the status to people. It can have several lines, which
	// quote the output of tests or of the compiler.
	Reason string
	// KilledBy are tests that failed with the mutant. Without a [Matrix], other
	// tests may kill it too.
	KilledBy []Test
	// CoveredBy are tests that execute the mutated code.
	CoveredBy []Test
	// Unmet has a phrase for each killed_by test that did not fail.
	Unmet []string
	// Flaky reports that the tests failed in some runs with the mutant and
	// passed in others, while they always passed without it. The Status is
	// Killed if most runs failed, and otherwise Survived.
	Flaky bool
}

// A Test is a test, example or fuzz target, or a subtest of one.
type Test struct {
	// Package is an import path.
	Package string
	Name    string
	// File and Line locate the top-level function. File is named as in an [Edit].
	File string
	Line int
}

// An Outcome is a mutant with its verdict.
type Outcome struct {
	Mutant
	Verdict
	// Accepted reports whether a baseline lists the mutant. [Gate.Accept] sets it.
	Accepted bool
	// Duration is the time of the runs with the mutant. It is zero for a cached verdict.
	Duration time.Duration
	// Gap is the rank of the mutant's [Gap], from 1. It is 0 unless the mutant
	// is generated and the tests missed it.
	Gap int
	// Leads reports whether the mutant is the easiest in its gap to understand.
	Leads bool
	// Advice says what a test needs in order to kill the mutant. It may be empty.
	Advice string
	// Row is the mutant's row in the [Matrix]. It is nil without a matrix, if the
	// mutant was neither caught nor missed, and if a custom command judged it.
	Row *Row
}
