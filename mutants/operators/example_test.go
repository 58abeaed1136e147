package operators_test

import (
	"fmt"

	"github.com/redhanded-go/redhanded/mutants/operators"
)

// For an operator of your own, see the example of package mutants.
func ExampleDefault() {
	for _, op := range operators.Default()[:3] {
		fmt.Printf("%s: %s\n", op.Name, op.Doc)
	}
	// Output:
	// boundary: a comparison is off by one: < and <=, > and >=
	// negate: a comparison or condition is negated, or a ! is dropped
	// logic: && and || are swapped, or an operand is dropped
}
