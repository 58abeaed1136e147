package flow_test

import (
	"go/token"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/redhanded-go/redhanded/mutants/internal/effects"
	"github.com/redhanded-go/redhanded/mutants/internal/flow"
)

func TestATestIsLikelyToDoWhatAStoredFunctionDoes(t *testing.T) {
	// Test 1 names a function that assigns to x, and may store it in y. Tests 0 and 2 use y.
	for name, c := range map[string]struct {
		change func(*suite)
		want   []int
	}{
		"y is not watched":          {func(*suite) {}, []int{1, 2}},
		"test 0 starts a goroutine": {func(s *suite) { s.Opaque = []int{0} }, []int{1, 2}},
		"y is seen to change":       {func(s *suite) { s.seen(y, 1) }, []int{1, 2}},
		"y is seen not to change":   {func(s *suite) { s.seen(y) }, []int{1}},
		"y can hold no function":    {func(s *suite) { s.Tables = map[token.Pos]bool{y.Variable: true} }, []int{1}},
		"y is unlikely to change":   {func(s *suite) { delete(s.ChangedBy, y) }, []int{1}},
	} {
		s := newSuite(4).mayWrite(1, x).mayWrite(1, y).reads(0, y).reads(2, y).seen(x)
		s.ChangedBy, s.AssignedBy = map[effects.Resource][]int{x: {1}, y: {1}}, map[effects.Resource][]int{x: {1}}
		c.change(s)
		g := flow.New(s.Dependencies, s.trace, false)
		assert.Equal(t, c.want, g.LikelyToChange(x), name)
		assert.Equal(t, c.want, g.LikelyToAssign(x), name)
		assert.Empty(t, g.LikelyToAssign(y), name)
	}
}
