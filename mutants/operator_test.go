package mutants_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/redhanded-go/redhanded/mutants"
	"github.com/redhanded-go/redhanded/mutants/operators"
)

func TestOperatorThatPanicsIsNamed(t *testing.T) {
	faulty := operators.Operator{Name: "faulty", Run: func(*operators.Site) { panic("out of ideas") }}
	result, err := mutants.Run(t.Context(), mutants.Options{Dir: "testdata/bank", Custom: []operators.Operator{faulty}, NoCache: true})
	assert.ErrorIs(t, err, mutants.ErrUsage)
	assert.ErrorContains(t, err, `bank.go:4: the operator "faulty" panicked: out of ideas`)
	assert.Nil(t, result)
}
