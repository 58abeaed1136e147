package cli_test

import (
	"go/ast"
	"go/token"

	"github.com/redhanded-go/redhanded/mutants/cli"
	"github.com/redhanded-go/redhanded/mutants/operators"
)

// wrongCurrency makes a mistake that is particular to one team's code.
var wrongCurrency = operators.Operator{
	Name: "wrong-currency",
	Doc:  "euros become dollars",
	Run: func(s *operators.Site) {
		if literal, ok := s.Node.(*ast.BasicLit); ok && literal.Value == `"EUR"` {
			s.Replace(&ast.BasicLit{Kind: token.STRING, Value: `"USD"`})
		}
	},
}

// This is the whole main function of a team's own mutate. If it is saved as
// tools/mutate/main.go, then "go run ./tools/mutate run" tests the module with
// the default operators and wrong-currency.
func ExampleMain() {
	cli.Main(wrongCurrency)
}
