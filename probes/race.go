package probes

import (
	"context"
	"fmt"
)

func claimRace() Probe {
	setUp := func(count int) func(*scenario) {
		return func(s *scenario) {
			dispatchers := []Dispatcher{s.dispatcher}
			for len(dispatchers) < count {
				dispatchers = append(dispatchers, s.open())
			}
			s.Seed(Task{Door: s.door})
			s.logVerbatim(fmt.Sprintf("a new task is queued; dispatchers on its store: %d", count))
			// The replies are not logged, because the winner differs from run to run.
			for range passes {
				race(s.Scene, dispatchers)
			}
			starts := len(s.workers.watch(2))
			lines := []string{"no worker started", "one worker started", "several workers started"}
			s.logVerbatim(lines[min(starts, 2)])
			s.Expect("one_worker", starts == 1, true)
		}
	}
	return Probe{
		Name:  "CLAIM_RACE",
		Doc:   "many dispatchers claim at once: one worker",
		Cases: atBothDoors([]variant{{"eight", false, setUp(8)}, {"alone", true, setUp(1)}}),
	}
}

// race makes every dispatcher start one pass at the same instant.
func race(s *Scene, dispatchers []Dispatcher) {
	barrier := make(chan struct{})
	var calls []*call[string]
	for _, d := range dispatchers {
		calls = append(calls, startCall(s.ctx, "dispatch", func(ctx context.Context) (string, error) {
			<-barrier
			return d.Dispatch(ctx)
		}))
	}
	close(barrier)
	for _, c := range calls {
		defer c.wait(stopTime) // If one fails, the others must finish before they are closed.
	}
	for _, c := range calls {
		c.result(s)
	}
}
