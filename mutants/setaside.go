package mutants

import (
	"context"
	"fmt"
	"go/ast"
	"slices"

	"github.com/redhanded-go/redhanded/internal/text"
	"github.com/redhanded-go/redhanded/mutants/internal/equiv"
	"github.com/redhanded-go/redhanded/mutants/internal/generate"
	"github.com/redhanded-go/redhanded/mutants/internal/load"
	"github.com/redhanded-go/redhanded/mutants/internal/noise"
	"github.com/redhanded-go/redhanded/mutants/internal/samecode"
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
	finder := noise.New(s.Program)
	provers := map[*load.Package]*equiv.Prover{}
	for _, m := range list {
		if m.Ignored != "" || !m.Switchable || len(m.Changes) != 1 || !isBuiltIn(m) {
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

// findSameCode sets SetAside in the missed mutants that compile to the code of the
// original. The outcomes correspond to list.
func (s *session) findSameCode(ctx context.Context, list []*generate.Mutant, outcomes []mutant.Outcome) {
	var unknown []*generate.Mutant
	for i, m := range list {
		o := outcomes[i]
		if m.SetAside != "" || !o.Status.Missed() || !isBuiltIn(m) || !samecode.Promising(s.Program, o) {
			continue
		}
		if same, known := s.verdicts.SameCode(m); same {
			m.SetAside = sameCode
		} else if !known {
			unknown = append(unknown, m)
		}
	}
	if s.MaxTime > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, s.start.Add(s.MaxTime))
		defer cancel()
	}
	if err := s.compareCode(ctx, unknown); err != nil && ctx.Err() == nil {
		// The run is right without these reasons.
		s.warn("the machine code of missed mutants was not compared: " + text.Clip(text.OneLine(err.Error()), 300))
	}
}

const sameCode = "equivalent: the compiler turns both versions into the same code in this build"

// compareCode compiles the mutants, and sets SetAside in those that have the code of the original.
func (s *session) compareCode(ctx context.Context, list []*generate.Mutant) error {
	same, err := samecode.Find(s.Program, list, func(edits []mutant.Edit, packages []string) (string, error) {
		sources := map[string]string{}
		for _, e := range edits {
			sources[e.File] = s.Program.Files[e.File].Text
		}
		build := s.Pool.Mutated(mutant.Mutant{Edits: edits}, sources)
		return s.Pool.Workers[0].Listing(ctx, build, samecode.Flags, packages...)
	})
	for i := range same {
		s.verdicts.StoreSameCode(list[i], same[i])
		if same[i] {
			list[i].SetAside = sameCode
		}
	}
	return err
}

var builtIn = operators.All()

// isBuiltIn reports whether a built-in operator made m.
func isBuiltIn(m *generate.Mutant) bool {
	return slices.ContainsFunc(builtIn, func(op operators.Operator) bool { return op.Name == m.Operator })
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
