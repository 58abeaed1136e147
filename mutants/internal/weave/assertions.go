package weave

import (
	"fmt"
	"go/ast"
	"go/token"
	"slices"
	"strings"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/redhanded-go/redhanded/mutants/internal/weave/rt"
)

// skipAssertions makes each if statement that fails a test false in the mode
// [SkipAssertions]. A test that passes on the plain source takes none of them there.
func (f instrumenter) skipAssertions() {
	ast.PreorderStack(f.Syntax, nil, func(n ast.Node, parents []ast.Node) bool {
		if check, ok := n.(*ast.IfStmt); ok && slices.ContainsFunc(check.Body.List, f.fails) && !f.avoids(check.Cond) {
			f.falsify(check.Cond, len(parents)+2)
		}
		return true
	})
}

// falsify makes e false in that mode. It treats the operands of || one by one, so
// that all of them are still evaluated.
func (f instrumenter) falsify(e ast.Expr, pathLength int) {
	switch e := e.(type) {
	case *ast.ParenExpr:
		f.falsify(e.X, pathLength+1)
		return
	case *ast.BinaryExpr:
		if e.Op == token.LOR {
			f.falsify(e.X, pathLength+1)
			f.falsify(e.Y, pathLength+1)
			return
		}
	}
	after := fmt.Sprintf(") && %s.Mode != %d", f.woven.name, rt.SkippingAssertions)
	depth := depthOf(pathLength, mark)
	f.wraps = append(f.wraps, wrap{from: e.Pos(), to: e.End(), before: "(", after: after, depth: depth})
}

// fails reports whether stmt is a call that fails a test.
func (f instrumenter) fails(stmt ast.Stmt) bool {
	expr, ok := stmt.(*ast.ExprStmt)
	if !ok {
		return false
	}
	call, ok := expr.X.(*ast.CallExpr)
	if !ok {
		return false
	}
	callee := typeutil.Callee(f.info(), call)
	return callee != nil && callee.Pkg() != nil && callee.Pkg().Path() == "testing" &&
		slices.Contains([]string{"Error", "Fatal", "Fail", "FailNow"}, strings.TrimSuffix(callee.Name(), "f"))
}
