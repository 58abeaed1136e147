package mutant_test

import (
	"fmt"

	"github.com/redhanded-go/redhanded/mutants/mutant"
)

func ExampleMutant_Apply() {
	m := mutant.Mutant{Edits: []mutant.Edit{
		{File: "fee.go", Start: 15, End: 20, Text: "most"},
		{File: "other.go", Start: 0, End: 6},
		{File: "fee.go", Start: 13, End: 14, Text: ">="},
	}}
	fmt.Println(m.Files())
	fmt.Println(m.Apply("fee.go", "return cents > limit+1"))
	// Output:
	// [fee.go other.go]
	// return cents >= most+1
}

func ExampleGate_Decide() {
	result := &mutant.Result{Outcomes: []mutant.Outcome{
		{Mutant: mutant.Mutant{ID: "7be2d310", Operator: "statement"}, Verdict: mutant.Verdict{Status: mutant.Killed}},
		{Mutant: mutant.Mutant{ID: "a41f09c2", Operator: "boundary"}, Verdict: mutant.Verdict{Status: mutant.Survived}},
	}}
	fmt.Println(mutant.Gate{MinScore: 50}.Decide(result))
	fmt.Println(mutant.Gate{MinScore: 80}.Decide(result))
	// Output:
	// {passed []}
	// {failed [a score of 1 in 2 is below 80%]}
}
