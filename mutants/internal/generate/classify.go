package generate

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/redhanded-go/redhanded/mutants/internal/syntax"
)

// IsSimple reports whether n is a statement that declares nothing and contains no other statement.
// Such a statement means the same inside a new block.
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

// IsCall reports whether n may run other code or block. That is true of a receive, and of any call
// except a conversion, len, cap, min and max.
func IsCall(info *types.Info, n ast.Node) bool {
	switch n := n.(type) {
	case *ast.UnaryExpr:
		return n.Op == token.ARROW
	case *ast.CallExpr:
		fun := info.Types[n.Fun]
		id, named := ast.Unparen(n.Fun).(*ast.Ident)
		pure := fun.IsBuiltin() && named && slices.Contains([]string{"len", "cap", "min", "max"}, id.Name)
		return !fun.IsType() && !pure
	}
	return false
}

// IsPure reports whether evaluating e has no side effect other than a possible panic.
func IsPure(info *types.Info, e ast.Node) bool {
	for n := range ast.Preorder(e) {
		if syntax.Is[*ast.FuncLit](n) || IsCall(info, n) {
			return false
		}
	}
	return true
}

// IsOperand reports whether only the value of the expression at the end of path matters. Such an
// expression has one result, is not assigned to, called or addressed, and is not required to be a
// constant or a receive.
func IsOperand(info *types.Info, path syntax.Path) bool {
	e, ok := path.Node().(ast.Expr)
	if _, tuple := info.TypeOf(e).(*types.Tuple); !ok || tuple || !info.Types[e].IsValue() {
		return false
	}
	switch parent := path.Parent().(type) {
	case *ast.ParenExpr:
		return IsOperand(info, path.Up())
	case *ast.BinaryExpr, *ast.ReturnStmt, *ast.IfStmt, *ast.ForStmt, *ast.SwitchStmt, *ast.SendStmt,
		*ast.CompositeLit, *ast.CaseClause:
		return true
	case *ast.UnaryExpr:
		return parent.Op != token.AND
	case *ast.AssignStmt:
		clause, inSelect := path.Up().Parent().(*ast.CommClause)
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
		_, isMap := info.TypeOf(path.Up().Parent().(ast.Expr)).Underlying().(*types.Map)
		return parent.Value == e || isMap
	case *ast.RangeStmt:
		return parent.X == e && info.Types[e].Value != nil
	case *ast.SelectorExpr:
		return info.Types[e].Value != nil
	}
	return false
}

// ResultType returns the declared result type if the node at the end of path is an operand of a
// return statement. Otherwise it returns nil.
func ResultType(info *types.Info, path syntax.Path) types.Type {
	ret, ok := path.Parent().(*ast.ReturnStmt)
	if !ok {
		return nil
	}
	results := syntax.Results(info, path.Up())
	if results.Len() != len(ret.Results) {
		return nil
	}
	return results.At(slices.Index(ret.Results, path.Node().(ast.Expr))).Type()
}
