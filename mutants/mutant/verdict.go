package mutant

// A Status is what became of a mutant. The names are those of the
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
	// RuntimeError means that no verdict could be had.
	RuntimeError Status = "RuntimeError"
	// Ignored means that a comment or a build constraint excludes the mutant.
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
	// Reason is a phrase for people. It can quote tests and the compiler, on
	// several lines.
	Reason string
	// KilledBy are tests that failed with the mutant.
	KilledBy []Test
	// CoveredBy are tests that reach it.
	CoveredBy []Test
	// Unmet has a phrase for each killed_by test that did not fail.
	Unmet []string
	// Flaky reports that the tests failed in some runs with the mutant and
	// passed in others, while they always passed without it. The Status of
	// such a mutant is Survived.
	Flaky bool
}

// A Test is a test, example or fuzz target, or a subtest of one.
type Test struct {
	// Package is an import path.
	Package string
	Name    string
	// File and Line locate the top-level function. File is as in an [Edit].
	File string
	Line int
}

// An Outcome is a mutant with its verdict.
type Outcome struct {
	Mutant
	Verdict
	// Accepted says that a baseline lists the mutant.
	Accepted bool
}
