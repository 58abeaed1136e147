package engine

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/redhanded-go/redhanded/mutants/internal/effects"
	"github.com/redhanded-go/redhanded/mutants/internal/judge"
	"github.com/redhanded-go/redhanded/mutants/internal/load"
	"github.com/redhanded-go/redhanded/mutants/internal/plan"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

func TestOnlyALongRunIsAnnounced(t *testing.T) {
	assert.Empty(t, estimateMessage(9, 29*time.Second))
	assert.Contains(t, estimateMessage(9, 30*time.Second), "about 1 minute for 9 mutants")
	assert.Contains(t, estimateMessage(9, 170*time.Minute), "about 3 hours")
}

func TestSlowTestsAreNamedWithTheirKills(t *testing.T) {
	tests := []mutant.Test{{Package: "p", Name: "TestQuick"}, {Package: "p", Name: "TestSlow"}}
	s := &judge.Suite{Suite: &effects.Suite{Suite: &load.Suite{Tests: tests}}}
	l := newTestTimes(map[*judge.Suite]plan.Costs{s: {Start: time.Second, Tests: []time.Duration{time.Second, 8 * time.Second}}})
	both := judge.TimedRun{Hint: judge.Hint{Suite: s, Tests: []int{0, 1}}, Time: 30 * time.Second}
	l.add(judge.Feedback{Time: 30 * time.Second, Passed: []judge.TimedRun{both}})
	l.add(judge.Feedback{Time: 10 * time.Second, Killer: judge.Hint{Suite: s, Tests: []int{0}}})
	assert.Equal(t, []string{"p: TestSlow took 60% of the time in tests, and killed nothing that others did not; " +
		"--test-flags='-skip=^TestSlow$' leaves it out"}, l.slowTests())

	l.add(judge.Feedback{Time: 8 * time.Second, Killer: judge.Hint{Suite: s, Tests: []int{1}}})
	assert.Contains(t, l.slowTests()[0], "took 50% of the time in tests, and killed 1 mutant;")

	l.add(judge.Feedback{Waits: true, Passed: slices.Repeat([]judge.TimedRun{both}, 3)})
	assert.Contains(t, l.slowTests()[0], "took 80% of the time", "a mutant still waits for a combined run")
}
