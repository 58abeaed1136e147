package weave

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/redhanded-go/redhanded/mutants/internal/effects"
	"github.com/redhanded-go/redhanded/mutants/internal/generate"
	"github.com/redhanded-go/redhanded/mutants/internal/syntax"
)

// markSites lets a run skip the rows of a test file. A site is a loop body or a call of t.Run, and a row
// is one execution of a site. The site goes into a loop that runs at most once, so that a continue
// statement ends a row in the usual way.
func (f instrumenter) markSites() {
	if !f.woven.runsAgain() || len(f.Package.Checked().Errors) > 0 {
		return
	}
	ast.PreorderStack(f.Syntax, nil, func(n ast.Node, parents []ast.Node) bool {
		// The inputs of a site move to the heap, which a test that counts allocations would notice.
		if signature := signatureOf(n); signature != nil {
			return slices.ContainsFunc(signature.Params.List, isTestField) && !effects.UsesAllocCounter(f.Syntax, n)
		}
		w := wrap{from: n.Pos(), to: n.End(), after: "}", depth: depthOf(len(parents)+1, pick)}
		if isLoopBody(n, parents) && !leavesRow(n) && !generate.IsPure(f.info(), n) {
			w.from, w.to = w.from+1, w.to-1
		} else if !f.isSubtest(n, parents) {
			return true
		}
		if !f.avoids(n) {
			const format = "for %[1]srun, %[1]strack := 0 == 0, %[1]s.Sites[%[2]d] && %[1]s.Tracks(%[2]d); " +
				"%[1]srun && (!%[1]strack || %[1]s.BeginRow(%[2]d%[3]s)); " +
				"%[1]srun = %[1]strack && %[1]s.EndRow(%[2]d%[3]s) {"
			w.before = fmt.Sprintf(format, f.woven.name, f.woven.sites, f.inputs(n))
			f.wraps, f.woven.sites = append(f.wraps, w), f.woven.sites+1
		}
		return true
	})
}

func isTestField(field *ast.Field) bool {
	return slices.Contains([]string{"*testing.T", "testing.TB"}, types.ExprString(field.Type))
}

func isLoopBody(n ast.Node, parents []ast.Node) bool {
	if !syntax.Is[*ast.BlockStmt](n) {
		return false
	}
	parent := parents[len(parents)-1]
	return syntax.Is[*ast.ForStmt](parent) || syntax.Is[*ast.RangeStmt](parent)
}

// isSubtest reports whether n is a statement of a block that calls t.Run. The only statement
// of a loop does not count, since the body of that loop is a site.
func (f instrumenter) isSubtest(n ast.Node, parents []ast.Node) bool {
	stmt, ok := n.(*ast.ExprStmt)
	if !ok {
		return false
	}
	block, inBlock := parents[len(parents)-1].(*ast.BlockStmt)
	call, isCall := stmt.X.(*ast.CallExpr)
	if !inBlock || !isCall || len(block.List) == 1 && isLoopBody(block, parents[:len(parents)-1]) {
		return false
	}
	method, ok := call.Fun.(*ast.SelectorExpr)
	return ok && method.Sel.Name == "Run" && fmt.Sprint(f.info().TypeOf(method.X)) == "*testing.T"
}

// leavesRow reports whether the body of a loop defers a call, or has a break statement for that loop.
func leavesRow(body ast.Node) (leaves bool) {
	ast.PreorderStack(body, nil, func(n ast.Node, parents []ast.Node) bool {
		branch, _ := n.(*ast.BranchStmt)
		breaks := branch != nil && branch.Tok == token.BREAK && branch.Label == nil
		leaves = leaves || syntax.Is[*ast.DeferStmt](n) || breaks && !slices.ContainsFunc(parents, takesBreak)
		return !syntax.Is[*ast.FuncLit](n)
	})
	return leaves
}

func takesBreak(n ast.Node) bool {
	return syntax.IsClause(n) || syntax.Is[*ast.ForStmt](n) || syntax.Is[*ast.RangeStmt](n)
}

// inputs lists the local variables that a site uses and does not declare, each after a comma.
func (f instrumenter) inputs(site ast.Node) string {
	var list strings.Builder
	seen := map[*types.Var]bool{}
	for n := range ast.Preorder(site) {
		id, _ := n.(*ast.Ident)
		v, ok := f.info().Uses[id].(*types.Var)
		if ok && !seen[v] && !v.IsField() && v.Kind() != types.PackageVar && v.Pos() < site.Pos() {
			seen[v] = true
			list.WriteString(", " + v.Name())
		}
	}
	return list.String()
}
