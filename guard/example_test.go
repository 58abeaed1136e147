//go:build unix

package guard_test

import (
	"encoding/json"
	"fmt"
	"log"
	"os/exec"
	"time"

	"github.com/redhanded-go/redhanded/guard"
)

// A dispatcher with its own database stores each spawn, and checks the task's
// history before it starts another worker.
func Example() {
	claimed := time.Now()
	worker := exec.Command("sleep", "60")
	if err := worker.Start(); err != nil {
		log.Fatal(err)
	}
	spawn, err := guard.NewSpawn(worker.Process.Pid)
	if err != nil {
		log.Fatal(err)
	}
	column, _ := json.Marshal(spawn)

	// Later, in any process: the row says that the run has ended.
	var stored guard.Spawn
	if err := json.Unmarshal(column, &stored); err != nil {
		log.Fatal(err)
	}
	history := []guard.Run{{ID: 1, Local: true, Claimed: claimed, Ended: time.Now(), Spawns: []guard.Spawn{stored}}}

	verdict := guard.Check(history)
	fmt.Println(verdict.Allowed(), verdict[0].State)

	_ = worker.Process.Kill()
	_ = worker.Wait()
	verdict = guard.Check(history)
	fmt.Println(verdict.Allowed(), verdict[0].State)
	// Output:
	// false verified
	// true dead
}

// With only a PID and timestamps, a process is recognized by when it started.
func ExampleDecide() {
	noon := time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)
	history := []guard.Run{{
		ID: 7, Local: true, Claimed: noon,
		Spawns: []guard.Spawn{{Identity: guard.Identity{PID: 42}, Recorded: noon.Add(8 * time.Second)}},
	}}
	for _, started := range []time.Time{noon.Add(time.Second), noon.Add(time.Hour)} {
		look := func(guard.Spawn) guard.Sighting { return guard.Sighting{Exists: true, Started: started} }
		fmt.Println(guard.Decide(history, noon.Add(2*time.Hour), look)[0])
	}
	// Output:
	// PID 42 of run 7 (verified: it is running)
	// PID 42 of run 7 (recycled: another process has its PID)
}
