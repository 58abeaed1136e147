package judge

import (
	"slices"
	"strings"

	"github.com/redhanded-go/redhanded/mutants/internal/runner"
	"github.com/redhanded-go/redhanded/mutants/internal/worker"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// A kill by [KilledAtOnce] needs as many runs as any other: the trace, a control before
// and a control after; and the failure with its repeat. Tests that leave nothing to
// chance need only one control and one failure.
const (
	ControlsAtOnce = 3
	FailuresAtOnce = 2
)

// KilledAtOnce reports whether full woven runs of a suite that overlapped in time show
// that m is killed, and returns that verdict. The runs must have logged their accesses.
// Of the facts in s, it needs only Enabled, CountsAllocs and Dependencies.
//
// The controls met the same load as the runs with the mutant. So the failures count if
// no run can have affected another. Any doubt is left to [Judge.Try].
func KilledAtOnce(s *Suite, m *Mutant, controls, mutated []*runner.Result) (mutant.Verdict, bool) {
	enough := len(controls) >= ControlsAtOnce && len(mutated) >= FailuresAtOnce ||
		m.KeepsAccesses && wasDeterministic(s, controls[0])
	if !enough || m.Erratic ||
		slices.ContainsFunc(slices.Concat(controls, mutated), mayDependOnOthers) ||
		slices.ContainsFunc(controls, func(r *runner.Result) bool { return r.Failed() }) {
		return mutant.Verdict{}, false
	}
	killers := failedTests(s, mutated[0])
	differs := func(r *runner.Result) bool {
		return !r.Failed() || exceededLimit(r) != "" || r.OutOfResources || r.Signal != 0 ||
			!slices.Equal(failedTests(s, r), killers)
	}
	if len(killers) == 0 || slices.ContainsFunc(killers, s.CountsAllocs) || slices.ContainsFunc(mutated, differs) {
		return mutant.Verdict{}, false
	}
	killer := []mutant.Test{s.Tests[killers[0]]}
	return mutant.Verdict{Status: mutant.Killed, Reason: mutated[0].Cause, KilledBy: killer, CoveredBy: killer}, true
}

// wasDeterministic reports whether a control ran only tests that leave nothing to chance,
// and read nothing from the kernel, such as random bytes.
func wasDeterministic(s *Suite, control *runner.Result) bool {
	for test, trace := range control.Recorded.Tests {
		if trace.Start > 0 && !has(s.Dependencies().Deterministic, test) {
			return false
		}
	}
	return control.Recorded.Tests != nil && !control.ReadsKernel()
}

// mayDependOnOthers reports whether a run used something that other runs may use too, or
// something that is wrong for it: the index of a spare worker, or source without the mutant.
func mayDependOnOthers(r *runner.Result) bool {
	mayBeSource := func(in worker.Input) bool { return !in.Env && (in.Any || strings.HasSuffix(in.Name, ".go")) }
	return r.Shares() || r.ReadsIndex() || slices.ContainsFunc(r.Inputs, mayBeSource)
}
