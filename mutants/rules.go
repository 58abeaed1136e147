package mutants

import (
	"fmt"
	"slices"

	"github.com/redhanded-go/redhanded/mutants/internal/generate"
	"github.com/redhanded-go/redhanded/mutants/internal/load"
	"github.com/redhanded-go/redhanded/mutants/internal/rule"
	"github.com/redhanded-go/redhanded/mutants/internal/workspace"
	"github.com/redhanded-go/redhanded/mutants/operators"
)

// ownOperators returns the user's operators: the rules of mutants.toml, and then Custom.
func (s *session) ownOperators() ([]operators.Operator, error) {
	var own []operators.Operator
	for _, written := range s.Config.Rules {
		r, err := rule.Compile(written)
		if err != nil {
			return nil, workspace.Usage(err)
		}
		s.rules = append(s.rules, r)
		own = append(own, r.Operator())
	}
	return append(own, s.Custom...), nil
}

// warnOfIdleRules names the selected rules that produced no mutant. A mistyped
// rule would otherwise look like a bug that the tests always catch.
func (s *session) warnOfIdleRules(generated []*generate.Mutant) {
	for _, r := range s.rules {
		if !slices.ContainsFunc(s.operators, func(op operators.Operator) bool { return op.Name == r.Name }) ||
			slices.ContainsFunc(generated, func(m *generate.Mutant) bool { return m.Operator == r.Name }) {
			continue
		}
		matches := slices.ContainsFunc(s.Program.Targets, func(pkg *load.Package) bool {
			return slices.ContainsFunc(pkg.Files, func(f *load.File) bool { return r.Matches(f.Syntax) })
		})
		which := fmt.Sprintf("%s:%d: the rule %q", r.File, r.Line, r.Name)
		if !matches {
			s.warn(which + " matches nothing in these packages, so it gives no mutant: compare its find with the code")
		} else if s.Since == "" {
			s.warn(which + " matches, and gives no mutant: each rewrite fails to type-check, " +
				"is another operator's mutant already, or is in a file that is left out")
		}
	}
}
