// Package operators defines how mutants are generated, and provides the built-in operators.
//
// An [Operator] looks at one node of a syntax tree at a time and proposes replacements for it. It
// does not have to validate them. A proposal is dropped if it would not compile, changes nothing or
// repeats another. Parentheses are added where precedence requires them. If a variable or import
// becomes unused, dead code that uses it is added.
package operators

import (
	"go/ast"
	"go/types"
)

// An Operator makes one kind of mutant.
type Operator struct {
	// Name identifies the operator in --operators, reports and //mutate:ignore comments.
	Name string
	// Doc is a one-line description of the bug that the operator introduces.
	Doc string
	// Run is called for every expression and statement that may be mutated, from several goroutines
	// at once. It is not called for the name that a func, var or const declares.
	Run func(*Site)
}

// A Site is one node of the code under test. It is valid only during the call to Run. Its syntax
// trees must not be modified: copy a node first, for example with astcopy.
type Site struct {
	Node ast.Node
	// Parents lists the nodes from the *ast.File down to the parent of Node.
	Parents []ast.Node
	Pkg     *types.Package
	Info    *types.Info
	// Replace proposes a mutant in which the given node replaces Node. An *ast.EmptyStmt drops a
	// statement.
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
