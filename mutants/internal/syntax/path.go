package syntax

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
)

// A Path lists the nodes from an *ast.File down to one node, each the parent of the next.
type Path []ast.Node

// PathTo returns a new path to n, which has the given parents.
func PathTo(parents []ast.Node, n ast.Node) Path { return slices.Concat(parents, []ast.Node{n}) }

// Node returns the node at the end of the path.
func (p Path) Node() ast.Node { return p[len(p)-1] }

// Parent returns the parent of the node.
func (p Path) Parent() ast.Node { return p[len(p)-2] }

// Up returns the path to the parent of the node.
func (p Path) Up() Path { return p[:len(p)-1] }

// InList reports whether the node is in a list of statements or cases; see [InList].
func (p Path) InList() bool { return InList(p.Parent(), p.Node()) }

// InArrayType reports whether the node is part of an array type, such as its length.
func (p Path) InArrayType() bool { return slices.ContainsFunc(p, Is[*ast.ArrayType]) }

// ConstSpec returns the path to the constant specification that contains the node, or nil.
func (p Path) ConstSpec() Path {
	for i, n := range p.Up() {
		if decl, ok := n.(*ast.GenDecl); ok && decl.Tok == token.CONST {
			return p[:i+2]
		}
	}
	return nil
}

// OutermostConstant returns the path to the largest constant expression on p, or nil.
func (p Path) OutermostConstant(info *types.Info) Path {
	for i, n := range p {
		if e, ok := n.(ast.Expr); ok && info.Types[e].Value != nil {
			return slices.Clip(p[:i+1])
		}
	}
	return nil
}
