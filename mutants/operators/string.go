package operators

import (
	"go/ast"
	"go/token"
)

var stringLiteral = Operator{
	Name: "string",
	Doc:  "a string is emptied, or an empty one is filled (off by default)",
	Run: func(s *Site) {
		lit, ok := s.Node.(*ast.BasicLit)
		if !ok || lit.Kind != token.STRING {
			return
		}
		text := `""`
		if len(lit.Value) == len(text) {
			text = `"mutant"`
		}
		s.propose(&ast.BasicLit{Kind: token.STRING, Value: text})
	},
}
