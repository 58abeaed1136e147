package modtest

import (
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/mutants/internal/generate"
	"github.com/redhanded-go/redhanded/mutants/internal/load"
	"github.com/redhanded-go/redhanded/mutants/operators"
)

// Load reads and checks the packages of the module in dir.
func Load(t testing.TB, dir string) *load.Program {
	dir, err := filepath.Abs(dir)
	require.NoError(t, err)
	req := load.Request{Dir: dir, Root: dir, Env: os.Environ(), Arch: runtime.GOARCH, Patterns: []string{"./..."}}
	program, err := load.Load(t.Context(), req)
	require.NoError(t, err)
	require.NoError(t, program.Check(program.Targets))
	return program
}

// Request asks for every mutant of the operators, and ignores warnings.
func Request(ops ...operators.Operator) generate.Request {
	return generate.Request{
		Operators: ops, Warn: func(string) {},
		Takes: func(string) bool { return true }, Wants: func(string, int, int) bool { return true },
	}
}

// Generate returns the mutants of a program, and fails the test if there are none.
func Generate(t testing.TB, program *load.Program, req generate.Request) []*generate.Mutant {
	mutants, err := generate.Generate(t.Context(), program.Targets, req)
	require.NoError(t, err)
	require.NotEmpty(t, mutants)
	return mutants
}

// Reckless is an operator that proposes replacements without regard to types, as a user's rule may.
// Many of its proposals do not compile.
var Reckless = operators.Operator{Name: "reckless", Run: func(s *operators.Site) {
	switch n := s.Node.(type) {
	case *ast.ParenExpr:
	case ast.Expr:
		const texts = "0; 2; -1; 128; -129; 256; 1.5; 1e39; nil; true; limit; n; n + 1; -n; n > 0; point{}"
		for text := range strings.SplitSeq(texts, "; ") {
			with, _ := parser.ParseExpr(text)
			s.Replace(with)
		}
	case *ast.BlockStmt:
		s.Replace(&ast.BlockStmt{})
		s.Replace(&ast.BlockStmt{List: n.List[:max(len(n.List)-1, 0)]})
	default:
		s.Replace(&ast.EmptyStmt{})
		s.Replace(&ast.BranchStmt{Tok: token.BREAK})
		s.Replace(&ast.ReturnStmt{})
	}
}}
