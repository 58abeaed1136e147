package probes

import (
	"fmt"
	"slices"
	"strings"
)

// A Probe tests how a target handles one hazard.
type Probe struct {
	Name  string // upper case, such as TWO_SPAWNS
	Doc   string // one line that gives the hazard and the expected behavior
	Cases []Case
}

// A Case is one variant of a probe's hazard, or a control.
type Case struct {
	Name string // unique in the probe, such as ready/older-alive
	// Control marks a case without the hazard, in which the target must go ahead. It
	// keeps a target that refuses everything from passing.
	Control bool
	// Run sets up the case and calls [Scene.Expect] at least once.
	Run func(*Scene)
}

// All returns the built-in probes.
func All() []Probe {
	return []Probe{
		endedControl(), activeUnended(), twoSpawns(),
		ttlNullPID(), livePID(), timeout(),
		adminCommands(), modelOverride(),
		original(), recycled(), lag(8), lag(20),
		diagnostics(), claimRace(),
		ownReclaim(), ownTimeout(), ownChild(), ownCrash(), ownSuccess(),
		ownTitle(), ownHangup(), ownStop(), ownMaxWorkers(), ownCrashLoop(),
		groupChild(), setsidEscapee(), slowFilter(), slowSink(), bystander(),
	}
}

// Select returns the built-in probes with the given names, in the order of
// [All]. It ignores case. With no names, it returns every probe.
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
