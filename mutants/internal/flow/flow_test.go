package flow_test

import (
	"go/token"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/mutants/internal/effects"
	"github.com/redhanded-go/redhanded/mutants/internal/flow"
	"github.com/redhanded-go/redhanded/mutants/internal/weave"
)

// x and y are variables.
var x, y = effects.Resource{Variable: 1}, effects.Resource{Variable: 2}

// A suite holds the facts that a graph is made from.
type suite struct {
	effects.Dependencies
	trace    weave.Events
	shuffled bool
}

// newSuite returns n sequential tests that share nothing.
func newSuite(n int) *suite {
	s := &suite{trace: weave.Events{ChangedBy: map[token.Pos][]int{}}}
	s.MayUse, s.MayChange = make([][]effects.Resource, n), make([][]effects.Resource, n)
	for test := range n {
		s.trace.Tests = append(s.trace.Tests, weave.TestTrace{Start: 2*test + 1, End: 2*test + 2})
	}
	return s
}

func (s *suite) reads(test int, r effects.Resource) *suite {
	s.MayUse[test] = append(s.MayUse[test], r)
	return s
}

func (s *suite) mayWrite(test int, r effects.Resource) *suite {
	s.MayChange[test] = append(s.MayChange[test], r)
	return s.reads(test, r)
}

// seen records that the trace has watched a variable, and which tests it blames for a change.
func (s *suite) seen(r effects.Resource, changers ...int) *suite {
	s.trace.ChangedBy[r.Variable] = changers
	return s
}

// plain records that no variable can hold a function or a pointer.
func (s *suite) plain() *suite {
	s.Plain = map[token.Pos]bool{x.Variable: true, y.Variable: true}
	return s
}

func (s *suite) parallel(tests ...int) *suite {
	for _, test := range tests {
		s.trace.Tests[test].End += 100
	}
	return s
}

func (s *suite) impact(evidence flow.Evidence, covering ...int) *flow.Impact {
	return flow.New(s.Dependencies, s.trace, s.shuffled).Impact(covering, func(int) flow.Evidence { return evidence })
}

func TestWhatCanInfluenceATest(t *testing.T) {
	// Each case asks about test 2 of four, without a mutant.
	for name, c := range map[string]struct {
		change func(*suite)
		want   []int
	}{
		"nothing":                       {func(*suite) {}, []int{2}},
		"an earlier writer":             {func(s *suite) { s.mayWrite(0, x).reads(2, x) }, []int{0, 2}},
		"no later writer":               {func(s *suite) { s.mayWrite(3, x).reads(2, x) }, []int{2}},
		"unless it is parallel":         {func(s *suite) { s.mayWrite(3, x).reads(2, x).parallel(2) }, []int{2, 3}},
		"or the tests are shuffled":     {func(s *suite) { s.mayWrite(3, x).reads(2, x).shuffled = true }, []int{2, 3}},
		"no other reader":               {func(s *suite) { s.reads(0, x).mayWrite(2, x).plain() }, []int{2}},
		"the writer's writer":           {func(s *suite) { s.mayWrite(0, y).reads(1, y).mayWrite(1, x).reads(2, x) }, []int{0, 1, 2}},
		"no writer that wrote nothing":  {func(s *suite) { s.mayWrite(0, x).mayWrite(1, x).reads(2, x).seen(x, 1) }, []int{1, 2}},
		"one that did not end":          {func(s *suite) { s.mayWrite(0, x).reads(2, x).seen(x).trace.Tests[0].End = 0 }, []int{0, 2}},
		"a write through a reference":   {func(s *suite) { s.reads(2, x).seen(x, 0) }, []int{0, 2}},
		"a parallel writer's undoing":   {func(s *suite) { s.mayWrite(0, x).reads(2, x).seen(x).parallel(0) }, []int{0, 2}},
		"none beside a paused test":     {func(s *suite) { s.mayWrite(1, x).reads(2, x).seen(x).parallel(0) }, []int{2}},
		"the last test may be parallel": {func(s *suite) { s.mayWrite(3, x).reads(2, x).seen(x).parallel(2) }, []int{2, 3}},
		"a goroutine's late write":      {func(s *suite) { s.mayWrite(0, x).reads(2, x).seen(x, 1).Opaque = []int{0} }, []int{0, 1, 2}},
		"what a stored function reads":  {func(s *suite) { s.mayWrite(0, x).reads(0, y).mayWrite(1, y).reads(2, x) }, []int{0, 1, 2}},
		"a number holds no function":    {func(s *suite) { s.mayWrite(0, x).reads(0, y).mayWrite(1, y).reads(2, x).plain() }, []int{0, 2}},
		"no bystander of a write":       {func(s *suite) { s.mayWrite(1, x).reads(2, x).parallel(0, 1).seen(x, 0, 1) }, []int{1, 2}},
		"no goroutine by itself":        {func(s *suite) { s.Opaque = []int{0} }, []int{2}},
		"a goroutine that helps":        {func(s *suite) { s.Opaque, s.trace.Tests[2].Helped = []int{0, 3}, true }, []int{0, 2}},
		"what unknown code may see":     {func(s *suite) { s.Opaque, s.Lasting = []int{0, 2}, []int{2} }, []int{0, 2}},
		"what a goroutine reads later":  {func(s *suite) { s.mayWrite(0, x).reads(0, y).mayWrite(1, y).reads(2, x).plain().Opaque = []int{0} }, []int{0, 1, 2}},
		"a namesake and its writer":     {func(s *suite) { s.mayWrite(0, x).reads(3, x).SameName = map[int][]int{2: {3}} }, []int{0, 2, 3}},
		"no test that does not run":     {func(s *suite) { s.mayWrite(0, x).reads(2, x).trace.Tests[0] = weave.TestTrace{} }, []int{2}},
		"another module's variable": {func(s *suite) {
			s.mayWrite(0, effects.Process).mayWrite(1, effects.Process).ChangedBy = map[effects.Resource][]int{effects.Process: {1}}
		}, []int{1, 2}},
	} {
		s := newSuite(4)
		c.change(s)
		assert.Equal(t, c.want, s.impact(flow.Evidence{}).Upstream([]int{2}, nil), name)
	}
}

func TestWhatAMutantCanAffect(t *testing.T) {
	none, ended := flow.Evidence{}, flow.Evidence{Ended: true}
	unchanged := flow.Evidence{Unchanged: func(token.Pos) bool { return true }}
	// Test 1 of four reaches the mutant.
	for name, c := range map[string]struct {
		change   func(*suite)
		evidence flow.Evidence
		want     []int
	}{
		"its test":                    {func(*suite) {}, none, []int{1}},
		"a later reader":              {func(s *suite) { s.reads(0, x).mayWrite(1, x).reads(3, x).seen(x) }, none, []int{1, 3}},
		"unless nothing was written":  {func(s *suite) { s.mayWrite(1, x).reads(3, x).seen(x) }, unchanged, []int{1}},
		"but a write may be missing":  {func(s *suite) { s.mayWrite(1, x).reads(3, x).seen(x, 1) }, unchanged, []int{1, 3}},
		"the reader's reader":         {func(s *suite) { s.mayWrite(1, x).reads(2, x).mayWrite(2, y).reads(3, y).seen(y) }, none, []int{1, 2, 3}},
		"the reader of an alias":      {func(s *suite) { s.mayWrite(0, x).mayWrite(0, y).mayWrite(1, x).reads(3, y).seen(x, 0).seen(y) }, none, []int{1, 3}},
		"and of its original":         {func(s *suite) { s.mayWrite(0, x).mayWrite(0, y).mayWrite(1, y).reads(3, x).seen(x, 0).seen(y) }, none, []int{1, 3}},
		"all after a goroutine":       {func(s *suite) { s.Opaque = []int{1} }, none, []int{1, 2, 3}},
		"unless that has ended":       {func(s *suite) { s.Opaque = []int{1} }, ended, []int{1}},
		"an earlier test's goroutine": {func(s *suite) { s.reads(0, x).mayWrite(1, x).Opaque = []int{0} }, ended, []int{0, 1}},
	} {
		s := newSuite(4)
		c.change(s)
		assert.Equal(t, c.want, s.impact(c.evidence, 1).Affected, name)
	}
}

func TestDownstreamIsTheReverseOfUpstream(t *testing.T) {
	const tests = 6
	r := rand.New(rand.NewPCG(1, 2))
	some := func() []int { return slices.Sorted(slices.Values(r.Perm(tests)[:r.IntN(3)])) }
	related := 0
	for range 500 {
		s := newSuite(tests).parallel(some()...).seen(x, some()...)
		s.Opaque, s.Lasting = some(), some()
		for range tests {
			variables := []effects.Resource{x, y, {Variable: 3}}
			s.reads(r.IntN(tests), variables[r.IntN(3)]).mayWrite(r.IntN(tests), variables[r.IntN(3)])
		}
		impact, a, b := s.impact(flow.Evidence{Ended: r.IntN(2) == 0}, some()...), r.IntN(tests), r.IntN(tests)
		influences := slices.Contains(impact.Downstream([]int{a}), b)
		require.Equal(t, influences, slices.Contains(impact.Upstream([]int{b}, nil), a), "%+v", s)
		if influences {
			related++
		}
	}
	assert.InDelta(t, 250, related, 150, "both answers are common")
}
