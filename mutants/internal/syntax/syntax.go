// Package syntax answers questions about Go syntax that the operators and the engine share.
package syntax

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"
)

// InList reports whether node is in its parent's list of statements or cases, as opposed to the
// header of another statement.
func InList(parent, node ast.Node) bool {
	if !Is[ast.Stmt](node) {
		return false
	}
	switch parent := parent.(type) {
	case *ast.BlockStmt, *ast.CaseClause, *ast.LabeledStmt:
		return true
	case *ast.CommClause:
		return parent.Comm != node
	}
	return false
}

// ClauseBody returns the statements of a case, and nil for any other node.
func ClauseBody(n ast.Node) []ast.Stmt {
	switch n := n.(type) {
	case *ast.CaseClause:
		return n.Body
	case *ast.CommClause:
		return n.Body
	}
	return nil
}

// Results returns the results of the innermost function on the path, or nil.
func Results(info *types.Info, path []ast.Node) *types.Tuple {
	for _, n := range slices.Backward(path) {
		switch fn := n.(type) {
		case *ast.FuncLit:
			return info.TypeOf(fn).(*types.Signature).Results()
		case *ast.FuncDecl:
			return info.Defs[fn.Name].Type().(*types.Signature).Results()
		}
	}
	return nil
}

// Has reports whether t is a basic type with at least one of the properties.
func Has(t types.Type, properties types.BasicInfo) bool {
	if t == nil {
		return false
	}
	basic, ok := t.Underlying().(*types.Basic)
	return ok && basic.Info()&properties != 0
}

// Contains reports whether root, or a node below it, has the type N.
func Contains[N ast.Node](root ast.Node) bool {
	for n := range ast.Preorder(root) {
		if Is[N](n) {
			return true
		}
	}
	return false
}

// IsClause reports whether n is a case of a switch or a select.
func IsClause(n ast.Node) bool { return Is[*ast.CaseClause](n) || Is[*ast.CommClause](n) }

// Is reports whether n has the type N.
func Is[N ast.Node](n ast.Node) bool {
	_, ok := n.(N)
	return ok
}

// FuncName returns the name of a function, or a name such as List.Push for a method of *List[T].
func FuncName(fn *ast.FuncDecl) string {
	if fn.Recv.NumFields() > 0 {
		for n := range ast.Preorder(fn.Recv.List[0].Type) {
			if id, ok := n.(*ast.Ident); ok {
				return id.Name + "." + fn.Name.Name
			}
		}
	}
	return fn.Name.Name
}

// RunsTests reports whether n declares a TestMain function that runs the tests. A TestMain that
// takes a *testing.T is an ordinary test.
func RunsTests(n ast.Node) bool {
	fn, ok := n.(*ast.FuncDecl)
	if !ok || fn.Recv != nil || fn.Name.Name != "TestMain" {
		return false
	}
	for n := range ast.Preorder(fn.Type.Params) {
		if star, ok := n.(*ast.StarExpr); ok {
			return !strings.HasSuffix(types.ExprString(star), "T")
		}
	}
	return true
}

// ValueNames returns the names of the constants that decl declares, and of its
// variables if vars is set. It leaves out the blank identifier.
func ValueNames(decl ast.Decl, vars bool) (names []*ast.Ident) {
	if gen, ok := decl.(*ast.GenDecl); ok && (gen.Tok == token.CONST || vars && gen.Tok == token.VAR) {
		for _, spec := range gen.Specs {
			names = append(names, spec.(*ast.ValueSpec).Names...)
		}
	}
	return slices.DeleteFunc(names, func(id *ast.Ident) bool { return id.Name == "_" })
}
