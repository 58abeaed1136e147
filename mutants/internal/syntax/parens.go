package syntax

import (
	"go/ast"
	"go/token"
	"slices"
)

// A Style says which parentheses to write.
type Style int

const (
	// Required writes parentheses only where the code would mean something else without them.
	Required Style = iota
	// Explicit also writes them in -(-x), in a && (b && c), and around every expression that
	// contains a composite literal in the header of an if, for or switch statement.
	Explicit
)

// Parenthesize returns text, which is the source of e, with the parentheses that it needs to
// replace the node at the end of path.
func Parenthesize(text string, e ast.Expr, path Path, style Style) string {
	if BindsTighter(path, e, style) || inHeader(path, style) && Contains[*ast.CompositeLit](e) {
		return "(" + text + ")"
	}
	return text
}

// BindsTighter reports whether e needs parentheses to replace the node at the end of path because
// the operator of the node's parent has a higher precedence.
func BindsTighter(path Path, e ast.Expr, style Style) bool {
	precedence := token.HighestPrec
	switch e := e.(type) {
	case *ast.BinaryExpr:
		precedence = e.Op.Precedence()
	case *ast.UnaryExpr, *ast.StarExpr, *ast.FuncType, *ast.ChanType:
		precedence = token.UnaryPrec
	}
	first := path.Node().Pos() == path.Parent().Pos()
	switch parent := path.Parent().(type) {
	case *ast.BinaryExpr:
		mayRegroup := style == Required && (parent.Op == token.LAND || parent.Op == token.LOR)
		return precedence < parent.Op.Precedence() || precedence == parent.Op.Precedence() && !first && !mayRegroup
	case *ast.UnaryExpr, *ast.StarExpr:
		return precedence < token.UnaryPrec || precedence == token.UnaryPrec && style == Explicit
	case *ast.SelectorExpr, *ast.IndexExpr, *ast.IndexListExpr, *ast.SliceExpr, *ast.TypeAssertExpr, *ast.CallExpr:
		return first && precedence < token.HighestPrec
	}
	return false
}

// inHeader reports whether the node is between an if, for or switch keyword and the statement's
// body. There the parser would take the brace of T{} for the start of the body.
func inHeader(path Path, style Style) bool {
	for _, n := range slices.Backward(path.Up()) {
		switch n.(type) {
		case *ast.BlockStmt, *ast.ParenExpr:
			return false
		case *ast.CompositeLit:
			if style == Required {
				return false
			}
		case *ast.IfStmt, *ast.ForStmt, *ast.RangeStmt, *ast.SwitchStmt, *ast.TypeSwitchStmt:
			return true
		}
	}
	return false
}
