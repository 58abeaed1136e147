// Package targets provides ready-made targets for the probes: this module's
// guard and drain, common alternatives for comparison, and an external command.
package targets

import (
	"fmt"

	"github.com/redhanded-go/redhanded/probes"
)

// Default returns [Guard] and [Drain] as one target, which can run every probe.
func Default() probes.Target {
	return probes.Target{
		Name: "guard+drain",
		Doc:  "guard and drain together; the default",
		Open: Guard().Open,
		Run:  Drain().Run,
	}
}

// All returns the built-in targets.
func All() []probes.Target {
	return []probes.Target{
		Default(), Guard(), Drain(),
		leaseTarget(), lastPIDTarget(), flockTarget(), execTarget(), killpgTarget(),
	}
}

// Named returns the built-in target with the given name. The targets for
// comparison are "lease", "last-pid", "flock", "exec" and "killpg".
func Named(name string) (probes.Target, error) {
	for _, t := range All() {
		if t.Name == name {
			return t, nil
		}
	}
	return probes.Target{}, fmt.Errorf("unknown target %q", name)
}
