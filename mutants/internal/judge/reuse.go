package judge

import (
	"cmp"
	"maps"
	"time"

	"github.com/redhanded-go/redhanded/mutants/internal/runner"
	"github.com/redhanded-go/redhanded/mutants/internal/weave"
)

// Starting a process takes longer than many tests do, so a process is reused while it is as good
// as new. The source shows that its tests can change nothing but certain variables, and the
// process compares those after each run. As a check on that evidence, a failure is repeated
// only after the same process has passed a control. If such a control fails, all that reused
// processes have shown of the suite is void.

// CanReuse reports whether some tests can meet m in a process that has made other runs. Such
// a process is initialized without a mutant.
func (s *Suite) CanReuse(m *Mutant, tests []int) bool {
	if s.Reusable == nil || !m.Switched || !m.KeepsAccesses || s.Trace.Setup[m.Index] >= weave.Reached || s.Reads(m) {
		return false
	}
	reusable, _ := s.Reusable()
	return HasAll(reusable, tests)
}

// wovenControl returns the control for a run of tests on the woven build. Its runs reuse
// processes if they may, and if the run without a mutant leaves its process as good as new.
func (a *attempt) wovenControl(s *Suite, tests []int, without weave.Subtests) (*control, error) {
	if spec, reuses := a.reusingSelection(s, tests); reuses {
		spec.Without = without
		c := a.controls.of(s, tests, spec)
		if ok, err := a.passesUnmutated(a.ctx, a.run, c); err != nil || ok && c.first.Kept {
			return c, err
		}
	}
	spec := a.wovenSelection(s, tests)
	spec.Without = without
	return a.controls.of(s, tests, spec), nil
}

// reusingSelection is wovenSelection, for a reused process if the tests may run in one.
func (a *attempt) reusingSelection(s *Suite, tests []int) (spec runner.Spec, reuses bool) {
	if spec = a.wovenSelection(s, tests); !s.CanReuse(a.mutant, tests) || !a.health.mayReuse(s) {
		return spec, false
	}
	var reusable []int
	reusable, spec.Reuse = s.Reusable()
	spec.Tuning = s.tuning(a.mutant, reusable) // a process keeps the settings of its first run
	return spec, true
}

// newProcessCost returns about how much longer a run takes in a new process than in a reused one.
func (s *Suite) newProcessCost() time.Duration {
	timed := cmp.Or(s.Untraced, s.Baseline)
	return 20*time.Millisecond + max(min(timed.Cost(), timed.Wall)-timed.InTests(), 0)
}

func (h *health) mayReuse(s *Suite) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	state := h.of(s)
	return !state.spoilsProcess && !state.serial
}

// stopReusing records that a control has failed in a reused process, although it had passed
// before. It withdraws the verdicts of all mutants that have run in such processes.
func (h *health) stopReusing(s *Suite) {
	h.mu.Lock()
	defer h.mu.Unlock()
	state := h.of(s)
	state.spoilsProcess = true
	maps.Copy(h.withdrawn, state.inReused)
	clear(state.inReused)
}
