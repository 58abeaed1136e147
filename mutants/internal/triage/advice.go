package triage

import (
	"fmt"
	"go/ast"
	"go/token"
	"slices"

	"github.com/redhanded-go/redhanded/internal/text"
	"github.com/redhanded-go/redhanded/mutants/internal/syntax"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// neverDiffered begins the reason of a survivor that had the value of the original in every test.
const neverDiffered = "no test made it differ from the original"

// advice says what input the tests lack for m, or returns "" if the run has not shown that.
func (g *gap) advice(m *miss) string {
	switch {
	case lacksAssertion(m.Outcome):
		return m.Advice
	case m.Status == mutant.NoCoverage && g.region != nil:
		return g.region.advice(m)
	case m.Status == mutant.NoCoverage:
		return "no test reaches " + quote(m.Before)
	case m.Flaky:
		return ""
	}
	needed := m.neededInput()
	switch {
	case needed != "" && m.neverDiffered():
		return "no test gets here with " + needed
	case needed != "":
		return "it differs only with " + needed
	case !m.neverDiffered():
		return ""
	}
	if assign, ok := m.path.Node().(*ast.AssignStmt); ok && m.After == "" {
		return "in every test, " + m.file.quote(assign.Lhs[0]) + " already has this value"
	}
	if m.Operator == "return" || m.Operator == "error" {
		return fmt.Sprintf("in every test, %s is %s here", quote(m.Before), quote(m.After))
	}
	return "no test has an input for which the two versions differ here"
}

// advice says how to reach r, which contains m.
func (r *region) advice(m *miss) string {
	f := m.file
	if r.isFunction() {
		return "no test calls " + quote(m.Func)
	}
	if r.from != token.NoPos {
		return "every test leaves this block before it gets here"
	}
	if clause, ok := r.body.Node().(*ast.CaseClause); ok {
		return "no test takes " + quote(f.text[f.offset(clause.Pos()):f.offset(clause.Colon)])
	}
	switch parent := r.body.Parent().(type) {
	case *ast.IfStmt:
		if parent.Body != r.body.Node() {
			return "no test gets here with " + f.quote(parent.Cond) + " false"
		}
		if call := failingCall(r.body, f); call != nil {
			return "no test makes " + f.quote(call) + " fail"
		}
		return "no test gets here with " + f.quote(parent.Cond) + " true"
	case *ast.RangeStmt:
		return "no test gets here with anything in " + f.quote(parent.X)
	case *ast.FuncLit:
		return "no test calls this function literal"
	}
	return "no test enters this block"
}

// failingCall returns the call whose error leads into the body of `if err != nil`, or nil.
func failingCall(body syntax.Path, f *file) ast.Expr {
	if !isErrorBranch(body, f) {
		return nil
	}
	test := body.Parent().(*ast.IfStmt)
	before := test.Init
	list := statements(body.Up().Parent())
	if i := slices.Index(list, ast.Stmt(test)); before == nil && i > 0 {
		before = list[i-1]
	}
	assign, ok := before.(*ast.AssignStmt)
	if !ok || len(assign.Rhs) != 1 || !syntax.Is[*ast.CallExpr](assign.Rhs[0]) ||
		f.source(assign.Lhs[len(assign.Lhs)-1])+" != nil" != f.source(test.Cond) {
		return nil
	}
	return assign.Rhs[0]
}

// neededInput describes the values for which a changed condition differs from the
// original. It returns "" for other mutants.
func (m *miss) neededInput() string {
	e, ok := m.path.Node().(*ast.BinaryExpr)
	if !ok {
		return ""
	}
	x, y := m.file.source(e.X), m.file.source(e.Y)
	if m.Operator == "boundary" {
		return quote(x + " == " + y)
	}
	if m.Operator != "logic" {
		return ""
	}
	// The operand that is kept has the value that does not decide the result.
	kept, dropped := " true and ", " false"
	if e.Op == token.LOR {
		kept, dropped = " false and ", " true"
	}
	switch text.OneLine(m.After) {
	case text.OneLine(x):
		return quote(x) + kept + quote(y) + dropped
	case text.OneLine(y):
		return quote(y) + kept + quote(x) + dropped
	}
	return "just one of " + quote(x) + " and " + quote(y) + " true"
}

func (f *file) quote(n ast.Node) string { return quote(f.source(n)) }

// quote returns code as a short part of a sentence.
func quote(code string) string { return "`" + text.Clip(text.OneLine(code), 80) + "`" }
