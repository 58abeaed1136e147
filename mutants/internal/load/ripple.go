package load

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"
)

// A Ripple is how far an edit reaches.
type Ripple struct {
	// Uses are the expressions, outside declarations of constants, that get another value.
	Uses []Use
	// Partial says that there may be more, in assembly or in a program that a test builds.
	Partial bool
}

// A Use is a constant expression whose value follows from a named constant.
type Use struct {
	File *File
	// Path leads from the file down to the expression.
	Path  []ast.Node
	Value constant.Value
}

// Ripple follows an edit to a top-level variable of f, or to any constant,
// through the program, tests included. It reports whether everything still
// type-checks with text in the place of the end of path.
func (f *File) Ripple(path []ast.Node, text string) (Ripple, bool) {
	if found, proof := (place{f, path}).ripple(text); proof != open {
		return found, proof == compiles
	}
	return f.rippleWhole(path, text)
}

// InType reports whether the end of path is part of an array's length.
func InType(path []ast.Node) bool {
	return slices.ContainsFunc(path, func(n ast.Node) bool {
		_, ok := n.(*ast.ArrayType)
		return ok
	})
}

func (p place) ripple(text string) (found Ripple, _ proof) {
	if p.file.Package.program.wholes || p.mayCycle(text) {
		return found, open
	}
	spec, ok := p.constant()
	if !ok {
		return found, p.checkEdit(text)
	}
	nodes, ok := spec.parse(p.splice(spec.node(), text))
	if !ok {
		return found, open
	}
	w := &wave{constants: map[token.Pos]*formula{}}
	w.add(spec, nodes[0].(*ast.ValueSpec))
	return w.reach(w.spread())
}

// mayCycle reports whether text names more of the package than the node does,
// so that a declaration could come to depend on itself.
func (p place) mayCycle(text string) bool {
	had, scope := words(p.file.Source(p.node())), p.file.Package.Checked().Types.Scope()
	for name := range words(text) {
		if _, isType := scope.Lookup(name).(*types.TypeName); !had[name] && !isType && types.Universe.Lookup(name) == nil {
			return true
		}
	}
	return false
}

// constant returns the declaration of constants that the node is in.
func (p place) constant() (spec place, ok bool) {
	for i, n := range p.path {
		if decl, ok := n.(*ast.GenDecl); ok && decl.Tok == token.CONST {
			return place{p.file, p.path[:i+2]}, true
		}
	}
	return p, false
}
