// Package syntax answers the questions about a place in a syntax tree that both
// the operators and the later stages ask. A path leads from a file down to a node.
package syntax

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"
)

// InList reports whether node is one of its parent's list of statements or
// cases, and not part of the header of another statement.
func InList(parent, node ast.Node) bool {
	if _, ok := node.(ast.Stmt); !ok {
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

// Has reports whether t is a basic type with one of the properties.
func Has(t types.Type, properties types.BasicInfo) bool {
	if t == nil {
		return false
	}
	basic, ok := t.Underlying().(*types.Basic)
	return ok && basic.Info()&properties != 0
}

// Holds reports whether root, or a node below it, is an N.
func Holds[N ast.Node](root ast.Node) bool {
	for n := range ast.Preorder(root) {
		if _, ok := n.(N); ok {
			return true
		}
	}
	return false
}

// IsClause reports whether n is a case of a switch or a select.
func IsClause(n ast.Node) bool {
	switch n.(type) {
	case *ast.CaseClause, *ast.CommClause:
		return true
	}
	return false
}

// RunsTests reports whether n declares the TestMain that go test leaves the
// running of tests to. One that takes a *testing.T is a test like any other.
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
