//go:build linux

package probes_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/redhanded-go/redhanded/fixtures"
	"github.com/redhanded-go/redhanded/probes"
	"github.com/redhanded-go/redhanded/probes/targets"
)

func Example() {
	chosen, err := probes.Select("ENDED_CONTROL")
	if err != nil {
		log.Fatal(err)
	}
	lease, err := targets.Named("lease")
	if err != nil {
		log.Fatal(err)
	}
	report := probes.Battery{Probes: chosen}.Run(context.Background(), lease)
	if err := report.WriteTable(os.Stdout); err != nil {
		log.Fatal(err)
	}
	// Output:
	// PROBE          SCENE    CASES  VERDICT  SEEN
	// ENDED_CONTROL  hazard   2      gap      second_spawned=true
	// ENDED_CONTROL  control  2      pass     second_spawned=true
	//
	// ENDED_CONTROL ready/alive: second_spawned=true, want false
	//     the task is queued, and its run has ended
	//     the owner is alive
	//     dispatch; the target says: claimed
	//     a worker started while the owner was alive
	//     likewise: review/alive
	//
	// lease: 2 pass, 2 gap, 0 skip, 0 error
}

// A probe of your own: a stopped owner is still alive.
func ExampleProbe() {
	stopped := probes.Probe{Name: "STOPPED", Cases: []probes.Case{{Name: "alive", Run: func(s *probes.Scene) {
		q, owner := s.Queue(), fixtures.Owner(s)
		q.Seed(probes.Task{Runs: []probes.Run{{
			ClaimedAt: owner.Started,
			EndedAt:   time.Now(),
			Spawns:    []probes.Spawn{{PID: owner.PID, RecordedAt: time.Now(), IdentityOf: owner.PID}},
		}}})
		owner.Stop()
		q.Dispatch()
		s.Expect("second_spawned", q.Spawned(), false)
	}}}}

	report := probes.Battery{Probes: []probes.Probe{stopped}}.Run(context.Background(), targets.Guard())
	fmt.Println(report.Verdict(), report.Results[0].Facts)
	// Output: pass second_spawned=false
}
