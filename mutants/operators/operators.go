// Package operators defines how mutants are generated, and holds the built-in
// operators.
//
// An [Operator] looks at one node of a syntax tree at a time and proposes
// replacements for it. It need not be careful: a proposal that would not
// compile, changes nothing or repeats another is dropped, brackets are added
// where precedence needs them, and a variable or import left unused is kept
// alive in dead code.
package operators

import (
	"go/ast"
	"go/types"
)

// An Operator makes one kind of mutant.
type Operator struct {
	// Name is what --operators, reports and //mutate:ignore call it.
	Name string
	// Doc says in a line which bug it makes.
	Doc string
	// Run is called for every expression and statement that may be mutated,
	// from several goroutines at once. The name that a func, var or const declares
	// may not be.
	Run func(*Site)
}

// A Site is one node of the code under test. It is valid only during the call
// to Run, and its trees must not be changed: copy a node first, with astcopy.
type Site struct {
	Node ast.Node
	// Parents leads from the *ast.File down to the parent of Node.
	Parents []ast.Node
	Pkg     *types.Package
	Info    *types.Info
	// Replace proposes a mutant with the given node in the place of Node. An
	// *ast.EmptyStmt drops a statement.
	Replace func(with ast.Node)
}

// Default returns the operators that run unless others are chosen.
func Default() []Operator {
	return []Operator{
		boundary, negate, logic, arithmetic, bitwise, assign, literal,
		constantValue, statement, branch, loop, returnZero, swallowError,
	}
}

// All returns every built-in operator: those of [Default], then "string" and
// "concurrency".
func All() []Operator {
	return append(Default(), stringLiteral, concurrency)
}
