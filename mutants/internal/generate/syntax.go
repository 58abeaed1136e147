package generate

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/redhanded-go/redhanded/mutants/internal/syntax"
)

// InList reports whether the node at the end of path is one of a list of
// statements or cases, and not part of the header of another statement.
func InList(path []ast.Node) bool { return syntax.InList(path[len(path)-2], path[len(path)-1]) }

// IsSimple reports whether n is a statement that declares nothing and holds no
// other, so that it means the same inside a new block.
func IsSimple(n ast.Node) bool {
	switch n := n.(type) {
	case *ast.AssignStmt:
		return n.Tok != token.DEFINE
	case *ast.BranchStmt:
		return n.Tok != token.FALLTHROUGH
	case *ast.ExprStmt, *ast.IncDecStmt, *ast.SendStmt, *ast.DeferStmt, *ast.GoStmt, *ast.ReturnStmt:
		return true
	}
	return false
}

// IsCall reports whether n runs other code or waits: it is a receive, or a
// call of anything but a conversion or a built-in that only computes.
func IsCall(info *types.Info, n ast.Node) bool {
	switch n := n.(type) {
	case *ast.UnaryExpr:
		return n.Op == token.ARROW
	case *ast.CallExpr:
		fun := info.Types[n.Fun]
		id, named := ast.Unparen(n.Fun).(*ast.Ident)
		return !fun.IsType() && (!fun.IsBuiltin() || !named || !slices.Contains([]string{"len", "cap", "min", "max"}, id.Name))
	}
	return false
}

// IsPure reports whether evaluating e once more could only panic.
func IsPure(info *types.Info, e ast.Node) bool {
	for n := range ast.Preorder(e) {
		if _, ok := n.(*ast.FuncLit); ok || IsCall(info, n) {
			return false
		}
	}
	return true
}

// IsOperand reports whether only the value of the expression at the end of
// path matters: it is not assigned to, called or addressed, gives one result,
// and need not be constant or a receive.
func IsOperand(info *types.Info, path []ast.Node) bool {
	e, ok := path[len(path)-1].(ast.Expr)
	if _, tuple := info.TypeOf(e).(*types.Tuple); !ok || tuple || !info.Types[e].IsValue() {
		return false
	}
	switch parent := path[len(path)-2].(type) {
	case *ast.ParenExpr:
		return IsOperand(info, path[:len(path)-1])
	case *ast.BinaryExpr, *ast.ReturnStmt, *ast.IfStmt, *ast.ForStmt, *ast.SwitchStmt, *ast.SendStmt, *ast.CompositeLit, *ast.CaseClause:
		return true
	case *ast.UnaryExpr:
		return parent.Op != token.AND
	case *ast.AssignStmt:
		clause, inSelect := path[len(path)-3].(*ast.CommClause)
		return e.Pos() > parent.TokPos && len(parent.Lhs) == len(parent.Rhs) && (!inSelect || clause.Comm != parent)
	case *ast.ValueSpec:
		return len(parent.Names) == len(parent.Values)
	case *ast.CallExpr:
		return parent.Fun != e
	case *ast.IndexExpr:
		return parent.Index == e
	case *ast.SliceExpr:
		return parent.X != e || info.Types[e].Value != nil
	case *ast.KeyValueExpr:
		_, isMap := info.TypeOf(path[len(path)-3].(ast.Expr)).Underlying().(*types.Map)
		return parent.Value == e || isMap
	case *ast.RangeStmt:
		return parent.X == e && info.Types[e].Value != nil
	case *ast.SelectorExpr:
		return info.Types[e].Value != nil
	}
	return false
}

// ResultType returns the declared type of the result that the node at the end
// of path is returned as, or nil.
func ResultType(info *types.Info, path []ast.Node) types.Type {
	ret, ok := path[len(path)-2].(*ast.ReturnStmt)
	if !ok {
		return nil
	}
	results := syntax.Results(info, path[:len(path)-1])
	if results.Len() != len(ret.Results) {
		return nil
	}
	return results.At(slices.Index(ret.Results, path[len(path)-1].(ast.Expr))).Type()
}
