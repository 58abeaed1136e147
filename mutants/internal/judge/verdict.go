package judge

import (
	"cmp"
	"fmt"
	"go/ast"
	"slices"
	"strings"

	"github.com/redhanded-go/redhanded/mutants/internal/generate"
	"github.com/redhanded-go/redhanded/mutants/internal/runner"
	"github.com/redhanded-go/redhanded/mutants/internal/syntax"
	"github.com/redhanded-go/redhanded/mutants/internal/weave"
	"github.com/redhanded-go/redhanded/mutants/internal/worker"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// A noVerdictError ends the attempt on one mutant, which is neither caught nor missed.
type noVerdictError struct{ mutant.Verdict }

func (e *noVerdictError) Error() string { return e.Reason }

func doesNotCompile(output string) error {
	return &noVerdictError{mutant.Verdict{Status: mutant.CompileError, Reason: output}}
}

func controlFailed(control *runner.Result) error {
	reason := "the same run then failed without the mutant, so it is flaky" + control.Describe()
	return &noVerdictError{mutant.Verdict{Status: mutant.RuntimeError, Reason: reason}}
}

// failedTests returns the test of s that a run reported as failed or endless, or else the only
// one that it left unfinished. It returns two tests if they have the same name, and none for a nil suite.
func failedTests(s *Suite, failed *runner.Result) []int {
	if s == nil {
		return nil
	}
	for _, name := range failed.Failures {
		if tests := s.TestsNamed(name); len(tests) > 0 {
			return tests
		}
	}
	if failed.Recorded.OverSteps && failed.Recorded.Endless >= 0 {
		return []int{failed.Recorded.Endless}
	}
	if running := failed.Recorded.Running(); failed.OverTime || len(running) == 1 {
		return running
	}
	return nil
}

// blamedTests returns the failed tests of a run, or else those that were running when
// a verbose run ended.
func blamedTests(s *Suite, failed *runner.Result) []int {
	if tests := failedTests(s, failed); s == nil || len(tests) > 0 {
		return tests
	}
	return slices.DeleteFunc(slices.Clone(s.Enabled), func(test int) bool {
		return failed.Ends[s.Tests[test].Name] != worker.Running
	})
}

// caughtVerdict returns the verdict for a failed run of c.
func (j *Judge) caughtVerdict(c *control, failed *runner.Result, killers []int) mutant.Verdict {
	if reason := exceededLimit(failed); reason != "" {
		return mutant.Verdict{Status: mutant.Timeout, Reason: reason}
	}
	reason := cmp.Or(failed.Cause, fmt.Sprintf("exit status %d", failed.ExitCode))
	v := mutant.Verdict{Status: mutant.Killed, Reason: reason}
	if len(killers) > 0 {
		v.KilledBy = []mutant.Test{c.suite.Tests[killers[0]]}
	} else if name := firstFailure(failed); c.suite == nil && name != "" {
		v.KilledBy = []mutant.Test{j.Locate(name)}
	}
	return v
}

const blockedReason = "it would run past any limit on time: all goroutines are blocked"

// exceededLimit returns the reason for a Timeout, or "" if the run simply failed.
func exceededLimit(failed *runner.Result) string {
	switch fatal := failed.Fatal; {
	case failed.OverMemory:
		return "it ran past the limit on memory"
	case failed.Blocked:
		return blockedReason
	case failed.OverTime:
		return "it ran past the limit on time, which the unmutated tests kept"
	case failed.Recorded.OverSteps:
		return "it ran past the limit on steps"
	case len(failed.Failures) > 0 || failed.ExitCode != 2:
	case strings.Contains(fatal, "all goroutines are asleep"):
		return blockedReason
	case strings.Contains(fatal, "test timed out"):
		return "it ran past go test's limit on time"
	case strings.Contains(fatal, "stack overflow"), strings.Contains(fatal, "out of memory"):
		return "it ran past the run time's limit on memory"
	}
	return ""
}

// flakyVerdict returns the verdict for a mutant whose tests failed in some of
// its runs. Its status is the one that go test would most often give.
func flakyVerdict(caught mutant.Verdict, failures, runs int) mutant.Verdict {
	counts := fmt.Sprintf("the tests fail with it only sometimes, in %d of %d runs", failures, runs)
	if 2*failures <= runs {
		return mutant.Verdict{Status: mutant.Survived, Flaky: true, Reason: counts}
	}
	caught.Flaky = true
	caught.Reason = counts + ": " + caught.Reason
	return caught
}

// passesReason is the reason for a survivor about which the trace tells nothing more.
const passesReason = "the tests pass with it"

// missed returns the verdict for a mutant that has passed every required run.
func missed(m *Mutant) mutant.Verdict {
	reach, traced, linked := weave.Unreached, m.Traced, false
	for _, s := range m.Suites {
		reach = max(reach, s.Reach(m))
		traced = traced && s.PassesWoven
		linked = linked || s.Spawns || m.LinkedInto(s.Suite)
	}
	v := mutant.Verdict{Status: mutant.Survived, Reason: passesReason}
	switch {
	case reach == weave.Unreached && (traced || !linked):
		return mutant.Verdict{Status: mutant.NoCoverage, Reason: "no test reaches it"}
	case reach == weave.Differed && !changesStatement(m):
		v.Reason = "it differed and no test noticed"
	case reach == weave.Same && traced:
		v.Reason = "no test made it differ from the original"
		if m.Hint != "" {
			v.Reason += ": " + m.Hint
		}
	}
	return v
}

// changesStatement reports whether m changes a statement. The trace counts such a
// mutant as differing whenever it runs, although it may have changed nothing.
func changesStatement(m *Mutant) bool {
	return slices.ContainsFunc(m.Changes, func(c generate.Change) bool { return syntax.Is[ast.Stmt](c.Node()) })
}
