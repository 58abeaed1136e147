package mutants_test

import (
	"context"
	"fmt"
	"go/ast"
	"go/types"
	"log"

	"github.com/go-toolsmith/astcopy"

	"github.com/redhanded-go/redhanded/mutants"
	"github.com/redhanded-go/redhanded/mutants/operators"
)

// swapArguments exchanges neighbouring arguments of one type: a bug that the
// compiler cannot see.
var swapArguments = operators.Operator{
	Name: "swap-arguments",
	Doc:  "two arguments of one type change places",
	Run: func(s *operators.Site) {
		call, ok := s.Node.(*ast.CallExpr)
		if !ok {
			return
		}
		for i := 1; i < len(call.Args); i++ {
			if types.Identical(s.Info.TypeOf(call.Args[i-1]), s.Info.TypeOf(call.Args[i])) {
				swapped := astcopy.CallExpr(call)
				swapped.Args[i-1], swapped.Args[i] = swapped.Args[i], swapped.Args[i-1]
				s.Replace(swapped)
			}
		}
	},
}

// An operator of your own is a plain value, and its mutants are checked, woven
// and reported as those of the built-in ones are.
func Example_operator() {
	result, err := mutants.Run(context.Background(), mutants.Options{
		Dir:       "testdata/bank",
		Custom:    []operators.Operator{swapArguments},
		Operators: []string{swapArguments.Name},
		NoCache:   true,
	})
	if err != nil {
		log.Fatal(err)
	}
	for _, o := range result.Outcomes {
		fmt.Println(o.Status, o.Func, o.After)
	}
	// Output:
	// Killed Pay move(shop, customer, cents)
	// Survived Refund move(customer, shop, cents)
}
