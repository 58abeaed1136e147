package engine

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/redhanded-go/redhanded/internal/text"
	"github.com/redhanded-go/redhanded/mutants/internal/judge"
	"github.com/redhanded-go/redhanded/mutants/internal/plan"
	"github.com/redhanded-go/redhanded/mutants/internal/runner"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

const (
	// longRun is the time above which the user is told where the time goes.
	longRun = 30 * time.Second
	// slowShare is the share of the time above which a test is named.
	slowShare = 0.25
)

// announce tells the user if the run will be long. The caller must call ended afterwards,
// which names the tests that have made it long.
func (e *engine) announce(mutants []*judge.Mutant) (ended func()) {
	processors, spares := len(e.Pool.Workers), len(e.spares())
	workers := func(m *judge.Mutant) int {
		switch {
		case mayOverlap(m):
			return processors + spares
		case slices.ContainsFunc(m.Suites, func(s *judge.Suite) bool { return s.Serial }):
			return 1
		}
		return processors
	}
	// The costs say nothing about the reference engine, or about what the user has chosen to run.
	predictable := !e.Reference && !slices.ContainsFunc(mutants, func(m *judge.Mutant) bool { return m.Named != nil })
	if predictable && e.Deadline.IsZero() {
		open := slices.DeleteFunc(slices.Clone(mutants), func(m *judge.Mutant) bool {
			return m.Earlier != nil && m.Earlier.Status.Caught() // most of these need no run
		})
		if message := estimateMessage(len(mutants), e.planner.Estimate(open, processors, workers)); message != "" {
			e.Warn(message)
		}
	}
	start := time.Now()
	return func() {
		if time.Since(start) >= longRun {
			for _, message := range e.times.slowTests() {
				e.Warn(message)
			}
		}
	}
}

// estimateMessage returns the message that announces a long run, or "".
func estimateMessage(mutants int, estimate time.Duration) string {
	var about string
	switch {
	case estimate < longRun:
		return ""
	case estimate < 90*time.Minute:
		about = text.Count(int(estimate.Round(time.Minute).Minutes()), "minute", "minutes")
	default:
		about = fmt.Sprintf("%.0f hours", estimate.Hours())
	}
	return fmt.Sprintf("the run may take about %s for %s; --since, --func and --max-time make it shorter",
		about, text.Count(mutants, "mutant", "mutants"))
}

// A testTimes adds up the time that each test takes with mutants, and its kills.
type testTimes struct {
	costs map[*judge.Suite]plan.Costs

	mu sync.Mutex
	// total is the time of the mutants that need no more runs. passed is that of all runs which have
	// passed. It can be the greater if the run ends while mutants wait for a combined run.
	total, passed time.Duration
	time          map[mutant.Test]time.Duration
	kills         map[mutant.Test]int
}

func newTestTimes(costs map[*judge.Suite]plan.Costs) *testTimes {
	return &testTimes{costs: costs, time: map[mutant.Test]time.Duration{}, kills: map[mutant.Test]int{}}
}

// add records the runs of one mutant. The time of a run that passed is divided among
// its tests by their costs. That of a run that failed counts for no test.
func (l *testTimes) add(f judge.Feedback) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.total += f.Time
	for _, test := range f.Killer.Tests {
		l.kills[f.Killer.Suite.Tests[test]]++
	}
	for _, run := range f.Passed {
		l.passed += run.Time
		costs := l.costs[run.Suite] // a custom command has no suite and no tests
		scale := float64(run.Time) / float64(max(costs.Of(run.Tests), 1))
		for _, test := range run.Tests {
			if share := time.Duration(scale * float64(costs.Tests[test])); share >= time.Millisecond {
				l.time[run.Suite.Tests[test]] += share
			}
		}
	}
}

// slowTests returns a message for each test that has taken much of the time.
func (l *testTimes) slowTests() (messages []string) {
	for test, took := range l.time {
		share := float64(took) / float64(max(l.total, l.passed))
		if share < slowShare {
			continue
		}
		killed := "killed nothing that others did not"
		if n := l.kills[test]; n > 0 {
			killed = "killed " + text.Count(n, "mutant", "mutants")
		}
		messages = append(messages, fmt.Sprintf("%s: %s took %.0f%% of the time in tests, and %s; %s leaves it out",
			test.Package, test.Name, 100*share, killed, runner.SkipFlag(test.Name)))
	}
	slices.Sort(messages)
	return messages
}
