package load_test

import (
	"go/ast"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/mutants/internal/effects"
	"github.com/redhanded-go/redhanded/mutants/internal/load"
	"github.com/redhanded-go/redhanded/mutants/internal/modtest"
)

// A mutant that is switched at each use of a constant would miss those in
// assembly and in other programs, and survive a test that a build of it fails.
func TestARippleIsPartialWhereTypesAreNotChecked(t *testing.T) {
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
	partial := func(program *load.Program) (names []string) {
		f := program.Files["p.go"]
		ast.PreorderStack(f.Syntax, nil, func(n ast.Node, parents []ast.Node) bool {
			if lit, ok := n.(*ast.BasicLit); ok {
				if spec, ok := parents[len(parents)-1].(*ast.ValueSpec); ok {
					found, ok := f.Ripple(slices.Concat(parents, []ast.Node{lit}), "2")
					require.True(t, ok)
					require.Len(t, found.Uses, 1)
					assert.Equal(t, spec.Names[0].Name, f.Source(found.Uses[0].Path[len(found.Uses[0].Path)-1]))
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
		effects.New(program)
		assert.Equal(t, want, partial(program), "by pieces")
		program.CheckWholes()
		assert.Equal(t, want, partial(program), "by wholes")
	}
}
