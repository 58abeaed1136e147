package probes

import (
	"slices"
	"time"
)

// The probes in this file use a dispatcher's admin commands and diagnostics.

func adminCommands() Probe {
	var variants []variant
	for _, command := range []struct {
		name  string
		apply func(*Queue)
	}{
		{"reclaim", func(q *Queue) { q.pull(Reclaim) }},
		{"block", func(q *Queue) { q.pull(Block); q.pull(Unblock) }},
		{"complete", func(q *Queue) { q.pull(Complete) }},
		{"reassign", func(q *Queue) { q.set("assignee", "another"); q.pull(Reclaim) }},
	} {
		variants = append(variants, hazardAndControl(command.name+"/", func(s *scenario) {
			run, owner := s.ownedRun(s.stubborn)
			s.claimed(run)
			s.logVerbatim("a run holds the task, and its owner ignores TERM")
			s.killInControl(owner)
			command.apply(s.Queue)
			s.expectSpawnAfterDeath()
		})...)
	}
	return Probe{
		Name:  "LEVERS",
		Doc:   "an operator reclaims, blocks, completes or reassigns a running task: never two workers at once",
		Cases: atBothDoors(variants),
	}
}

// newModel is the value that worker.sh looks for.
const newModel = "probes-model-new"

func modelOverride() Probe {
	return Probe{
		Name: "MODEL_OVERRIDE",
		Doc:  "the task's parameters change under a live owner: no second worker; the next run gets them",
		Cases: atBothDoors(hazardAndControl("", func(s *scenario) {
			run, owner := s.ownedRun(s.sleeper)
			params := map[string]string{"model": "probes-model-old"}
			s.Seed(Task{Door: s.door, Params: params, Claimed: true, Runs: []Run{run}})
			s.logVerbatim("a run holds the task")
			s.killInControl(owner)
			s.set("model", newModel)
			if !s.control {
				s.expectSpawn(false)
				if len(s.workers.starts()) > 0 {
					return // The next run has already started.
				}
				s.kill(owner)
			}
			s.pull(Reclaim)
			s.Dispatch()
			spawned := s.Spawned()
			if s.control {
				s.Expect("second_spawned", spawned, true)
			}
			s.Expect("next_run_has_params", spawned && s.workers.starts()[0].model == newModel, true)
		})),
	}
}

func diagnostics() Probe {
	return Probe{
		Name: "DIAGNOSTICS",
		Doc:  "a claim is refused, then the owner dies: an alert that names it, then none",
		Cases: atBothDoors(hazardAndControl("", func(s *scenario) {
			// The owner is neither the first spawn nor the last.
			run := claim()
			first, owner, last := s.sleeper("first spawn"), s.sleeper("owner"), s.sleeper("last spawn")
			for _, p := range []process{first, owner, last} {
				s.record(&run, p)
			}
			run.EndedAt = time.Now()
			s.queued(run)
			s.logVerbatim("the task is queued, and its ended run had three spawns")
			s.kill(first)
			s.kill(last)
			s.killInControl(owner)
			if s.control {
				s.Expect("alerted", len(s.alerts()) > 0, false)
				s.expectSpawn(true)
				return
			}
			s.alerts() // Skip the case now if the target has no diagnostics.
			s.expectSpawn(false)
			blamed := s.alerts()
			s.Expect("alerted", len(blamed) > 0, true)
			s.Expect("names_owner", slices.Equal(slices.Compact(blamed), []int{owner.PID}), true)
			s.kill(owner)
			s.Expect("alert_outlives_owner", len(s.alerts()) > 0, false)
		})),
	}
}
