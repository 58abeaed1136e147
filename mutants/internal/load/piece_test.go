package load_test

import (
	"flag"
	"fmt"
	"go/ast"
	"go/token"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/mutants/internal/generate"
	"github.com/redhanded-go/redhanded/mutants/internal/load"
	"github.com/redhanded-go/redhanded/mutants/operators"
)

var module = flag.String("module", "testdata/pieces", "the module in which to compare the checks of pieces with those of wholes")

func loaded(t testing.TB, dir string) *load.Program {
	dir, err := filepath.Abs(dir)
	require.NoError(t, err)
	program, err := load.Load(t.Context(), load.Request{Dir: dir, Root: dir, Env: os.Environ(), Arch: runtime.GOARCH, Patterns: []string{"./..."}})
	require.NoError(t, err)
	require.NoError(t, program.Check(program.Targets))
	return program
}

func generated(t testing.TB, program *load.Program, ops []operators.Operator) []*generate.Mutant {
	mutants, err := generate.Generate(t.Context(), program.Targets, generate.Request{
		Operators: ops, Warn: func(string) {},
		Takes: func(string) bool { return true }, Wants: func(string, int, int) bool { return true },
	})
	require.NoError(t, err)
	require.NotEmpty(t, mutants)
	return mutants
}

// reckless proposes what the built-in operators know better than to, so that
// many of its proposals do not compile.
var reckless = operators.Operator{Name: "reckless", Run: func(s *operators.Site) {
	switch n := s.Node.(type) {
	case *ast.BasicLit:
		for _, text := range []string{"0", "2", "300"} {
			s.Replace(&ast.BasicLit{Kind: token.INT, Value: text})
		}
		s.Replace(&ast.BasicLit{Kind: token.FLOAT, Value: "1.5"})
		s.Replace(ast.NewIdent("limit"))
	case *ast.ReturnStmt, *ast.BranchStmt, *ast.ForStmt, *ast.SwitchStmt, *ast.LabeledStmt, *ast.DeclStmt:
		s.Replace(&ast.EmptyStmt{})
		s.Replace(&ast.BranchStmt{Tok: token.BREAK})
		s.Replace(&ast.ReturnStmt{})
	case *ast.BlockStmt:
		if len(n.List) > 0 {
			s.Replace(&ast.BlockStmt{List: n.List[:len(n.List)-1]})
		}
	}
}}

func TestPiecesProveWhatWholesDo(t *testing.T) {
	describe := func(program *load.Program) (lines []string) {
		for _, m := range generated(t, program, append(operators.All(), reckless)) {
			f := program.Files[m.Edits[0].File]
			var uses []string
			for _, c := range m.Changes {
				uses = append(uses, fmt.Sprint(program.Fset.Position(c.Node().Pos()), " ", c.Text))
			}
			slices.Sort(uses)
			lines = append(lines, fmt.Sprintf("%s %q %v %q", f.Token.Position(f.Token.Pos(m.Edits[0].Start)), m.Edits[0].Text, m.Switchable, uses))
		}
		return lines
	}
	reference := loaded(t, *module)
	reference.CheckWholes()
	assert.Equal(t, describe(reference), describe(loaded(t, *module)))
}
