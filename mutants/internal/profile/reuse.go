package profile

import (
	"go/token"
	"maps"
	"slices"
	"sync"

	"github.com/redhanded-go/redhanded/mutants/internal/effects"
	"github.com/redhanded-go/redhanded/mutants/internal/judge"
	"github.com/redhanded-go/redhanded/mutants/internal/weave"
)

// onceOnly lists the flags of go test under which a second run in a process would differ from the first.
var onceOnly = []string{"asan", "bench", "cover", "covermode", "coverpkg", "cpu", "exec", "msan", "shuffle"}

// findReusable sets [judge.Suite.Reusable]. A test qualifies if its source shows that it calls
// nothing unknown, and the trace could watch each variable that it may change.
func (p *Profiler) findReusable(s *judge.Suite) {
	if p.Woven == nil || len(p.Sources) == 0 || !p.Woven.CanReuse(s.Suite.Suite) ||
		slices.ContainsFunc(onceOnly, p.Flags.Has) ||
		!s.PassesWoven || !s.CanSelect() || s.Baseline.Unobserved {
		return
	}
	isHidden := func(r effects.Resource) bool {
		_, watched := s.Trace.ChangedBy[r.Variable]
		return r.Variable.IsValid() && !watched
	}
	s.Reusable = sync.OnceValues(func() (tests []int, _ *weave.Reuse) {
		deps, variables := s.Dependencies(), map[token.Pos]bool{}
		for _, test := range s.Switchable(s.Enabled) {
			if slices.Contains(deps.Lasting, test) || slices.ContainsFunc(deps.MayChange[test], isHidden) {
				continue
			}
			tests = append(tests, test)
			for _, r := range deps.MayChange[test] {
				variables[r.Variable] = true
			}
		}
		delete(variables, token.NoPos)
		return tests, p.Woven.Reuse(slices.Collect(maps.Keys(variables)))
	})
}
