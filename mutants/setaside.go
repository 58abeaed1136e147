package mutants

import (
	"fmt"
	"go/ast"
	"slices"

	"github.com/redhanded-go/redhanded/mutants/internal/equiv"
	"github.com/redhanded-go/redhanded/mutants/internal/generate"
	"github.com/redhanded-go/redhanded/mutants/internal/load"
	"github.com/redhanded-go/redhanded/mutants/internal/noise"
	"github.com/redhanded-go/redhanded/mutants/mutant"
	"github.com/redhanded-go/redhanded/mutants/operators"
)

// findUnkillable sets SetAside in the mutants that no test can or should kill.
//
// It looks at every mutant before any test runs. The reasons then depend only on the
// source, and can be cached with the list of mutants. It leaves out the mutants of a
// team's own operators, because the team has asked for exactly those.
func (s *session) findUnkillable(list []*generate.Mutant) {
	defer func() {
		// The run is right without these reasons, so a bug in finding them must not end it.
		if cause := recover(); cause != nil {
			s.warn(fmt.Sprintf("some mutants were not checked for equivalence, because of a bug in mutate: %v", cause))
		}
	}()
	builtIn := operators.All()
	finder := noise.New(s.Program)
	provers := map[*load.Package]*equiv.Prover{}
	for _, m := range list {
		isOperator := func(op operators.Operator) bool { return op.Name == m.Operator }
		if m.Ignored != "" || !m.Switchable || len(m.Changes) != 1 || !slices.ContainsFunc(builtIn, isOperator) {
			continue
		}
		change := m.Changes[0]
		pkg := change.File.Package
		if ast.IsExported(m.Func) && !isInside(change, m.Edits[0]) {
			continue // the mutant changes a constant that other modules can use
		}
		if provers[pkg] == nil {
			provers[pkg] = equiv.New(pkg)
		}
		if reason := finder.Reason(change); reason != "" {
			m.SetAside = "noise: " + reason
		} else if proof := provers[pkg].Proof(change); proof != "" {
			m.SetAside = "equivalent: " + proof
		}
	}
}

// isInside reports whether a change is at an edit, and not at a use of an edited constant.
func isInside(c generate.Change, e mutant.Edit) bool {
	return c.File.Name == e.File && c.File.Offset(c.Node().Pos()) < e.End && e.Start < c.File.Offset(c.Node().End())
}

// setAside returns the verdict that a result shows for m. A flaky mutant is never set
// aside, because a test has failed with it.
func setAside(m *generate.Mutant, v mutant.Verdict) mutant.Verdict {
	if m.SetAside == "" || !v.Status.Missed() || v.Flaky {
		return v
	}
	return mutant.Verdict{Status: mutant.Ignored, Reason: m.SetAside, CoveredBy: v.CoveredBy}
}
