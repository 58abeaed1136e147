package recheck

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"

	"github.com/redhanded-go/redhanded/mutants/internal/load"
	"github.com/redhanded-go/redhanded/mutants/internal/syntax"
)

// Affected describes the uses of constants that an edit changes.
type Affected struct {
	// Uses lists the expressions outside constant declarations that get a new value.
	Uses []Use
	// Partial is set if there may be more uses, in assembly or in a program that a test builds.
	Partial bool
}

// A Use is a constant expression whose value depends on a named constant.
type Use struct {
	File  *load.File
	Path  syntax.Path
	Value constant.Value
}

// AffectedUses checks an edit to a constant or a top-level variable against the full program,
// including tests. It reports whether the program still type-checks if text replaces the node at
// the end of path.
func (c *Checker) AffectedUses(f *load.File, path syntax.Path, text string) (Affected, bool) {
	l := location{path, f, c}
	if found, res := l.checkFragments(text); res != unknown {
		return found, res == compiles
	}
	return l.checkPackages(text)
}

func (l location) checkFragments(text string) (found Affected, _ result) {
	if l.checker.full || l.mayCycle(text) {
		return found, unknown
	}
	spec := l.at(l.ConstSpec())
	if spec.Path == nil {
		return found, l.checkEdit(text)
	}
	nodes, ok := spec.parse(l.file.Splice(spec.Node(), l.Node(), text))
	if !ok {
		return found, unknown
	}
	d := &dependents{constants: map[token.Pos]*constSpec{}}
	d.add(spec, nodes[0].(*ast.ValueSpec))
	return d.checkUses(d.addDependents())
}

// mayCycle reports whether text uses a name that the node does not, which could make a declaration
// depend on itself.
func (l location) mayCycle(text string) bool {
	had := identifiers(l.file.Source(l.Node()))
	scope := l.file.Package.Checked().Types.Scope()
	for name := range identifiers(text) {
		_, isType := scope.Lookup(name).(*types.TypeName)
		if !had[name] && !isType && types.Universe.Lookup(name) == nil {
			return true
		}
	}
	return false
}
