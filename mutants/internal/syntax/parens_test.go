package syntax_test

import (
	"go/ast"
	"go/parser"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/mutants/internal/syntax"
)

func TestParenthesize(t *testing.T) {
	for _, c := range []struct{ code, with, required, explicit string }{
		{"x - a", "p - q", "p - q", "p - q"},
		{"a - x", "p - q", "(p - q)", "(p - q)"},
		{"a && x", "p && q", "p && q", "(p && q)"},
		{"-x", "-p", "-p", "(-p)"},
		{"func() { if !x {} }", "T{}.ok", "(T{}.ok)", "(T{}.ok)"},
		{"func() { for range []T{x} {} }", "T{}", "T{}", "(T{})"},
	} {
		code, err := parser.ParseExpr(c.code)
		require.NoError(t, err)
		with, err := parser.ParseExpr(c.with)
		require.NoError(t, err)
		var path syntax.Path
		ast.PreorderStack(code, nil, func(n ast.Node, parents []ast.Node) bool {
			if id, ok := n.(*ast.Ident); ok && id.Name == "x" {
				path = syntax.PathTo(parents, n)
			}
			return true
		})
		assert.Equal(t, c.required, syntax.Parenthesize(c.with, with, path, syntax.Required), c.code)
		assert.Equal(t, c.explicit, syntax.Parenthesize(c.with, with, path, syntax.Explicit), c.code)
	}
}
