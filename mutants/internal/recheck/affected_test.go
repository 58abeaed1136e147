package recheck_test

import (
	"go/ast"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/mutants/internal/load"
	"github.com/redhanded-go/redhanded/mutants/internal/modtest"
	"github.com/redhanded-go/redhanded/mutants/internal/recheck"
	"github.com/redhanded-go/redhanded/mutants/internal/syntax"
)

// Switching a mutant at each use of a constant would miss the uses in assembly and in other
// programs. The mutant could then survive a test that fails on a real build.
func TestUsesArePartialIfUncheckedCodeNamesTheConstant(t *testing.T) {
	const (
		constants = `
-- p.go --
package p

const Seen = 1
const InAssembly = 1
const InProgram = 1
const InVendor = 1
const InText = 1
const Base = 1
const derived = Base + 1

var _ = []int{Seen, InAssembly, InProgram, InVendor, InText, Base}
-- p.s --
#define A const_InAssembly
#define B const_derived
#define Seen 1
-- testdata/tool/main.go --
package main

import p "example.com/m"

func main() { println(p.InProgram, "Seen") } // Seen
-- testdata/vendor/v.go --
package InVendor
-- testdata/a.txt --
InText
-- p_test.go --
package p
`
		spawns = "import \"os/exec\"\nvar _ = exec.Command\n"
	)
	partial := func(program *load.Program, checker *recheck.Checker) (names []string) {
		f := program.Files["p.go"]
		ast.PreorderStack(f.Syntax, nil, func(n ast.Node, parents []ast.Node) bool {
			if lit, ok := n.(*ast.BasicLit); ok {
				if spec, ok := parents[len(parents)-1].(*ast.ValueSpec); ok {
					found, ok := checker.AffectedUses(f, syntax.PathTo(parents, lit), "2")
					require.True(t, ok)
					require.Len(t, found.Uses, 1)
					assert.Equal(t, spec.Names[0].Name, f.Source(found.Uses[0].Path.Node()))
					assert.Equal(t, "2", found.Uses[0].Value.String())
					if found.Partial {
						names = append(names, spec.Names[0].Name)
					}
				}
			}
			return true
		})
		return names
	}
	for archive, want := range map[string][]string{
		constants:          {"InAssembly", "Base"},
		constants + spawns: {"InAssembly", "InProgram", "Base"},
	} {
		program := modtest.Load(t, modtest.New(t, archive))
		checker := recheck.New(program)
		assert.Equal(t, want, partial(program, checker), "by fragments")
		checker.CheckInFull()
		assert.Equal(t, want, partial(program, checker), "in full")
	}
}
