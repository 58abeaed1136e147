package probes

import (
	"time"

	"github.com/redhanded-go/redhanded/fixtures"
	"github.com/redhanded-go/redhanded/internal/proc"
)

// ttl is the lifetime of a claim that has not expired.
const ttl = 15 * time.Minute

// A variant is one case of a dispatcher probe, before it is assigned a door.
type variant struct {
	name    string
	control bool
	run     func(*scenario)
}

// A scenario is a running case of a dispatcher probe.
type scenario struct {
	*Scene
	*Queue
	door    Door
	control bool
	// exact is false where the history has only PIDs and timestamps.
	exact bool
	// hasChild is true if each worker starts a child.
	hasChild bool
	// stopped has the processes of a dispatcher while it is stopped.
	stopped []proc.Stat
}

// hazardAndControl returns two variants of run. The owner is alive in the first
// and dead in the second.
func hazardAndControl(prefix string, run func(*scenario)) []variant {
	return []variant{{prefix + "alive", false, run}, {prefix + "dead", true, run}}
}

// atBothDoors returns a case for each variant at each door.
func atBothDoors(variants []variant) []Case { return atDoors(variants, Ready, Review) }

func atDoors(variants []variant, doors ...Door) []Case {
	var cases []Case
	for _, door := range doors {
		for _, v := range variants {
			cases = append(cases, Case{
				Name:    string(door) + "/" + v.name,
				Control: v.control,
				Run: func(s *Scene) {
					v.run(&scenario{Scene: s, Queue: s.Queue(), door: door, control: v.control, exact: true})
				},
			})
		}
	}
	return cases
}

// onBothHistories repeats the variants on a history that has only PIDs and
// timestamps. There a target can identify a process only by when it started.
func onBothHistories(variants []variant) []variant {
	var both []variant
	for _, v := range variants {
		both = append(both, variant{"exact/" + v.name, v.control, v.run})
	}
	for _, v := range variants {
		both = append(both, variant{"timestamps/" + v.name, v.control, func(s *scenario) {
			s.exact = false
			v.run(s)
		}})
	}
	return both
}

// claim returns an open run, claimed now, that has spawned nothing yet.
func claim() Run {
	now := time.Now()
	return Run{ClaimedAt: now, ExpiresAt: now.Add(ttl)}
}

// expiredTime returns a time that has passed even on a clock that counts whole
// seconds.
func expiredTime() time.Time { return time.Now().Add(-2 * time.Second) }

// record adds a process to a run's spawns.
func (s *scenario) record(run *Run, p process) {
	spawn := Spawn{PID: p.PID, RecordedAt: time.Now()}
	if s.exact {
		spawn.IdentityOf = p.PID
	}
	run.Spawns = append(run.Spawns, spawn)
}

// ownedRun returns an open run and its live owner.
func (s *scenario) ownedRun(start func(name string) process) (Run, process) {
	run := claim()
	owner := start("owner")
	s.record(&run, owner)
	return run, owner
}

// queued seeds a task that waits at the door after a run.
func (s *scenario) queued(run Run) { s.Seed(Task{Door: s.door, Runs: []Run{run}}) }

// claimed seeds a task that a run holds.
func (s *scenario) claimed(run Run) { s.Seed(Task{Door: s.door, Claimed: true, Runs: []Run{run}}) }

// killInControl kills the owner in a control, and leaves it alive in a hazard.
func (s *scenario) killInControl(owner process) { s.keepOrKill(owner, !s.control) }

func (s *scenario) keepOrKill(p process, alive bool) {
	if alive {
		s.logVerbatim("the " + p.name + " is alive")
	} else {
		s.kill(p)
	}
}

// expectSpawnAfterDeath is like expectSpawn, for cases in which the target may
// kill the owner. In the hazard, the target may start a worker only after the
// owner is dead.
func (s *scenario) expectSpawnAfterDeath() {
	if s.control {
		s.expectSpawn(true)
		return
	}
	s.Dispatch()
	s.Expect("two_alive", s.Spawned() && s.workers.starts()[0].overlap, false)
}

// A process is a fixture together with its name in the log.
type process struct {
	*fixtures.Process
	name string
}

func (s *scenario) sleeper(name string) process  { return s.newOwner(fixtures.Owner(s), name) }
func (s *scenario) stubborn(name string) process { return s.newOwner(fixtures.Stubborn(s), name) }

func (s *scenario) newOwner(p *fixtures.Process, name string) process {
	s.NamePID(p.PID, name)
	s.workers.addOwner(p.PID)
	return process{p, name}
}

// stranger returns a process that is unrelated to the task.
func (s *scenario) stranger() process {
	p := process{fixtures.Owner(s), "stranger"}
	s.NamePID(p.PID, p.name)
	return p
}

func (s *scenario) kill(p process) {
	p.Kill()
	s.logVerbatim("the " + p.name + " is dead")
}
