package judge

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/redhanded-go/redhanded/mutants/internal/runner"
)

// An unconfirmed kill waits for a control that runs after it.
type unconfirmed struct {
	mutant  *Mutant
	finding Finding
	// crowded is set if other runs went on while those of the mutant waited.
	crowded bool
}

func (all *controls) hold(c *control, kill unconfirmed) {
	all.mu.Lock()
	defer all.mu.Unlock()
	if len(c.kills) == 0 {
		c.since = time.Now()
		all.waiting = append(all.waiting, c)
	}
	c.kills = append(c.kills, kill)
}

// maxPause limits how far the number of waiting controls can put off each of them.
const maxPause = 20 * time.Second

// takeDue removes and returns a control and its kills, if they have waited so long
// that one more control adds little to the time. With now set, any kill is due.
func (all *controls) takeDue(now bool) (*control, []unconfirmed) {
	all.mu.Lock()
	defer all.mu.Unlock()
	for i, c := range all.waiting {
		cost := c.first.Wall
		if c.kills[0].crowded {
			cost = max(c.first.CPU, cost/10) // while the control waits, other runs go on
		}
		// A slow control that mostly waits is due at once, while it can still overlap with other runs.
		free := c.kills[0].crowded && c.waits() && c.first.Wall > slowSuite
		// The more controls there are, the less often each may run.
		pause := max(20*cost, min(20*cost*time.Duration(len(all.waiting)), maxPause))
		if now || free || time.Since(c.since) > time.Second+pause {
			kills := c.kills
			c.kills = nil
			all.waiting = slices.Delete(all.waiting, i, i+1)
			return c, kills
		}
	}
	return nil, nil
}

// Confirm runs the controls of the kills that have waited for some time, and passes
// those kills to Done. Calling it often lets an interrupted run keep most of its
// work. With all set, Confirm goes on until no kill is waiting.
func (j *Judge) Confirm(ctx context.Context, run runner.Func, all bool) error {
	for {
		c, kills := j.controls.takeDue(all)
		if c == nil {
			return nil
		}
		_, err := j.mustPass(ctx, run, c, j.request(c, nil))
		failure, controlFails := errors.AsType[*noVerdictError](err)
		if err != nil && !controlFails {
			for _, kill := range kills {
				j.controls.hold(c, kill) // a later call may have more time
			}
			return err
		}
		for _, kill := range kills {
			if controlFails {
				kill.finding = Finding{Verdict: failure.Verdict}
			}
			j.finish(kill.mutant, kill.finding)
		}
	}
}

func (j *Judge) finish(m *Mutant, f Finding) {
	if !j.health.isWithdrawn(m) {
		j.Done(m, f)
	}
}
