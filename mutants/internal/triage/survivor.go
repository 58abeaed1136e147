package triage

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/redhanded-go/redhanded/mutants/internal/syntax"
)

func (m *miss) neverDiffered() bool { return strings.HasPrefix(m.Reason, neverDiffered) }

// weight rates a mutant that the tests reach.
func (m *miss) weight() float64 {
	weight, builtIn := weights[m.Operator]
	if m.Operator == "literal" && (m.Before == "true" || m.Before == "false") {
		weight = weights["error"]
	}
	switch {
	case !builtIn:
		return 1
	case m.isLikelyEquivalent():
		return likelyEquivalent
	case lacksAssertion(m.Outcome):
		return 1
	case reset.MatchString(m.decides()), errorCheck.MatchString(m.Before), errorOnly.MatchString(m.Before):
		return weight * doubtful
	case m.Operator == "error" && m.Before != "err" && m.returns("false"):
		return weight * doubtful // the other result already tells the caller
	case m.neverDiffered() && m.lacksInput():
		return max(weight, 0.7)
	case m.isPassedOnInside():
		return weight * doubtful // the code that gets the value may not need it
	}
	return weight
}

// lacksInput reports whether there is probably an input for which m would differ. For an
// error that never came, or an operand that never decided, there often is none. Nor is there
// for many a number in private code, but there is for a character.
func (m *miss) lacksInput() bool {
	if m.Operator == "error" || m.Operator == "logic" || m.function() == nil {
		return false
	}
	n := m.path.Node()
	if syntax.Is[*ast.BasicLit](n) {
		n = m.path.Parent()
	}
	if comparison, ok := n.(*ast.BinaryExpr); ok && (isCharacter(comparison.X) || isCharacter(comparison.Y)) {
		return true
	}
	return m.isExported() && m.file.hasInput(m.path, n, maxHops)
}

func isCharacter(e ast.Expr) bool {
	literal, ok := e.(*ast.BasicLit)
	return ok && literal.Kind == token.CHAR
}

// decides returns the code that m affects: its statement, or the only statement that
// depends on its condition.
func (m *miss) decides() string {
	path := m.statement()
	if path == nil {
		return m.Before
	}
	for stmt := path.Node(); ; {
		if isSimple(stmt) {
			return m.file.source(stmt)
		}
		test, ok := stmt.(*ast.IfStmt)
		if !ok || test.Else != nil || len(test.Body.List) != 1 {
			return m.Before
		}
		stmt = test.Body.List[0]
	}
}

// isPassedOnInside reports whether m changes a result or an argument of an unexported function.
func (m *miss) isPassedOnInside() bool {
	for path := m.path; len(path) > 1 && !path.InList(); path = path.Up() {
		if call, ok := path.Parent().(*ast.CallExpr); ok && m.file.callsUnexported(call) {
			return true
		}
	}
	stmt := m.statement()
	return stmt != nil && syntax.Is[*ast.ReturnStmt](stmt.Node()) && !m.isExported()
}

// callsUnexported reports whether a call names an unexported function or method.
func (f *file) callsUnexported(call *ast.CallExpr) bool {
	name := f.source(call.Fun)
	name = name[strings.LastIndex(name, ".")+1:]
	return token.IsIdentifier(name) && !token.IsExported(name) && types.Universe.Lookup(name) == nil
}

// isLikelyEquivalent reports whether m has a shape that usually makes no difference,
// although that could not be proven.
func (m *miss) isLikelyEquivalent() bool {
	switch n := m.path.Node().(type) {
	case *ast.BranchStmt:
		// A search goes on after it has found something.
		list := statements(m.path.Parent())
		return n.Tok == token.BREAK && len(list) == 2 && setsFlag(list[0])
	case *ast.CompositeLit:
		if m.After == "nil" && len(n.Elts) == 0 {
			return true
		}
	}
	return m.isBesideError()
}

// isBesideError reports whether m changes another result of a function that fails. Callers ignore those.
func (m *miss) isBesideError() bool {
	if len(m.path) < 5 {
		return false
	}
	ret, ok := m.path.Parent().(*ast.ReturnStmt)
	if !ok {
		return false
	}
	last := ret.Results[len(ret.Results)-1]
	fails := newError.MatchString(m.file.source(last)) || m.returns("err") && isErrorBranch(m.path.Up().Up(), m.file)
	return fails && m.path.Node() != last
}

// returns reports whether m changes one result of a return statement that also has
// the given result.
func (m *miss) returns(result string) bool {
	if len(m.path) < 2 {
		return false
	}
	ret, ok := m.path.Parent().(*ast.ReturnStmt)
	return ok && slices.ContainsFunc(ret.Results, func(e ast.Expr) bool { return m.file.source(e) == result })
}

func setsFlag(stmt ast.Stmt) bool {
	assign, ok := stmt.(*ast.AssignStmt)
	if !ok {
		return false
	}
	value, ok := assign.Rhs[0].(*ast.Ident)
	return ok && (value.Name == "true" || value.Name == "false")
}

func endsInReturn(body ast.Node) bool {
	list := statements(body)
	return len(list) > 0 && syntax.Is[*ast.ReturnStmt](list[len(list)-1])
}

// isErrorBranch reports whether path leads to the body of `if err != nil`.
func isErrorBranch(path syntax.Path, f *file) bool {
	test, ok := path.Parent().(*ast.IfStmt)
	return ok && test.Body == path.Node() && errorCheck.MatchString(f.source(test.Cond))
}

// isEasyToObserve reports whether m may affect more than a resource, a time or a message.
func (m *miss) isEasyToObserve() bool {
	_, builtIn := weights[m.Operator]
	code := m.decides()
	return !builtIn || lacksAssertion(m.Outcome) || !resource.MatchString(code) && !tuning.MatchString(code)
}
