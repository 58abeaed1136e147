package runner

import (
	"fmt"
	"strings"
	"time"

	"github.com/redhanded-go/redhanded/mutants/internal/weave"
	"github.com/redhanded-go/redhanded/mutants/internal/worker"
)

// A Result is how a run ended.
type Result struct {
	*worker.Result
	// Recorded is what a woven build recorded.
	Recorded weave.Events
	// Blocked is set, with OverTime, if the run was ended early because no goroutine could go on.
	Blocked bool
	// Crowded is set if there were more than three runs for two processors at some time during the run.
	Crowded bool
}

// Cost estimates how long the run would take on an idle machine.
func (r *Result) Cost() time.Duration { return Cost(r.Wall, r.CPU) }

// InTests returns the elapsed time in which the run's tests ran. If they were not
// timed, it returns that of the whole run.
func (r *Result) InTests() time.Duration {
	if r.Recorded.Tests == nil {
		return r.Wall
	}
	var total time.Duration
	for _, test := range r.Recorded.Tests {
		total += test.Elapsed
	}
	return min(total, r.Wall) // parallel tests overlap
}

// Cost estimates how long some work would take on an idle machine. Its CPU time
// tells that better than its elapsed time does, unless it sleeps.
func Cost(elapsed, cpu time.Duration) time.Duration {
	if elapsed > cpu+100*time.Millisecond {
		return elapsed
	}
	return cpu
}

// Describe says how a run failed. The text is meant to follow a phrase such as
// "the tests fail".
func (r *Result) Describe() string {
	text := strings.TrimSpace(r.Text)
	switch {
	case r.OverMemory:
		return ": they need more memory than --memory allows"
	case r.OverTime:
		return fmt.Sprintf(": they did not end in %v", r.Wall.Round(time.Second))
	case len(r.Failures) > 0:
		return fmt.Sprintf(" (%s):\n%s", strings.Join(r.Failures[:min(len(r.Failures), 5)], ", "), text)
	}
	return fmt.Sprintf(" (exit status %d):\n%s", r.ExitCode, text)
}
