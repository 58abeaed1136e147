package probes

import (
	"fmt"
	"slices"
	"strings"
)

// A Probe stages one hazard.
type Probe struct {
	Name  string // upper case, such as TWO_SPAWNS
	Doc   string // one line: the scene, and what must be seen
	Cases []Case
}

// A Case is one staging of a probe's hazard, or of its control.
type Case struct {
	Name string // unique in the probe, such as ready/older-alive
	// Control marks the same scene without the hazard, where the target must
	// go ahead. It keeps a target that refuses everything from passing.
	Control bool
	// Run stages the scene and calls [Scene.Expect] at least once.
	Run func(*Scene)
}

// All returns the built-in probes.
func All() []Probe {
	return []Probe{
		endedControl(), activeUnended(), twoSpawns(),
		ttlNullPID(), livePID(), timeout(),
		levers(), modelOverride(),
		original(), recycled(), lag(8), lag(20),
		diagnostics(), claimRace(),
		groupChild(), setsidEscapee(), slowSink(), bystander(),
	}
}

// Select returns the built-in probes that are named, in upper or lower case,
// in the order of [All]. With no names it returns them all.
func Select(names ...string) ([]Probe, error) {
	all := All()
	if len(names) == 0 {
		return all, nil
	}
	for _, name := range names {
		if !slices.ContainsFunc(all, func(p Probe) bool { return strings.EqualFold(p.Name, name) }) {
			return nil, fmt.Errorf("unknown probe %q", name)
		}
	}
	return slices.DeleteFunc(all, func(p Probe) bool {
		return !slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(p.Name, name) })
	}), nil
}
