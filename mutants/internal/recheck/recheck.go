// Package recheck decides whether a program still compiles after one edit, and which uses of a
// constant get a new value.
//
// Type-checking a full function or package for each mutant would take time quadratic in its size.
// The package therefore checks only the smallest fragment that contains the edit: a statement, a
// declaration, a condition, a case value or an element of a list. If the edit may have an effect
// outside the fragment, it falls back to checking the full function or package.
package recheck

import (
	"go/types"
	"sync"

	"github.com/redhanded-go/redhanded/mutants/internal/load"
	"github.com/redhanded-go/redhanded/mutants/internal/syntax"
)

// A Checker checks edits to one program. It builds its indexes on first use.
type Checker struct {
	program *load.Program
	// importers maps an import path to the builds of that package and of its direct importers.
	importers map[string][]*packageIndex
	unchecked func() map[string]bool
	// keys caches a *keySet for each switch statement and composite literal.
	keys sync.Map
	// full turns off the checks of fragments. Tests compare the results of both modes.
	full bool
}

// New returns a checker for program.
func New(program *load.Program) *Checker {
	c := &Checker{program: program}
	c.importers = c.indexPackages()
	c.unchecked = sync.OnceValue(c.findUnchecked)
	return c
}

// A result is what the check of a fragment shows about the full program.
type result int

const (
	unknown result = iota
	fails
	compiles
)

// A location is a node of a file in the checker's program.
type location struct {
	syntax.Path
	file    *load.File
	checker *Checker
}

func (l location) at(path syntax.Path) location { return location{path, l.file, l.checker} }
func (l location) info() *types.Info            { return l.file.Package.Checked().Info }

// CheckEdit reports whether a function of f still type-checks if text replaces the node at the end
// of path. The caller must check for names declared outside that node that the edit leaves unused.
func (c *Checker) CheckEdit(f *load.File, path syntax.Path, text string) bool {
	if res := (location{path, f, c}).checkEdit(text); res != unknown {
		return res == compiles
	}
	return f.CheckFunc(f.Splice(path[1], path.Node(), text))
}
