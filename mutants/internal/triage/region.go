package triage

import (
	"go/ast"
	"go/token"
	"strings"

	"github.com/redhanded-go/redhanded/mutants/internal/syntax"
)

// weight rates code that no test reaches, given a mutant in it. The question is whether
// any input leads there.
func (r *region) weight(m *miss) float64 {
	f := m.file
	start := max(r.from, r.body.Node().Pos())
	code := f.text[f.offset(start):f.offset(r.body.Node().End())]
	switch {
	case r.isFunction():
		return 1
	case cannotHappen.MatchString(code):
		return likelyEquivalent
	case r.from != token.NoPos:
		return 0.5 // the code before it may handle every case
	}
	weight := 0.9
	if strings.Contains(code, "panic(") || strings.Contains(code, "os.Exit(") {
		weight = 0.65
	}
	if clause, ok := r.body.Node().(*ast.CaseClause); ok && clause.List == nil {
		return weight * doubtful // the other cases may be all that there are
	}
	test, ok := r.body.Parent().(*ast.IfStmt)
	if !ok {
		return weight
	}
	if isErrorBranch(r.body, f) {
		// A call that gets no input may never fail, or only on what has been checked before.
		if call := failingCall(r.body, f); call != nil && !f.hasInput(r.body, call, 0) {
			return weight * 0.55
		}
		return weight * 0.75
	}
	if !f.hasInput(r.body, test.Cond, maxHops) {
		weight *= 0.5
	}
	switch {
	case strings.HasSuffix(f.source(test.Cond), " == nil"):
		weight *= doubtful // often a precaution against a nil that never comes
	case !m.isExported() && m.function() != nil && m.function().Body.List[0] == test && endsInReturn(test.Body):
		weight *= doubtful // the few callers have often checked this
	}
	return weight
}

// isFunction reports whether r is the whole body of a declared function.
func (r *region) isFunction() bool {
	return r.from == token.NoPos && syntax.Is[*ast.FuncDecl](r.body.Parent())
}
