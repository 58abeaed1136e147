// Package probes tests a dispatcher or a runner against hazards that it sets up
// with real processes. It reports what it observed, such as whether a second
// worker started, an unrelated process was signaled, or the last line of output
// arrived. It does not rely on what the target says. Each hazard has a control,
// which is the same case without the hazard, so a target that refuses
// everything fails too.
//
// To probe Go code, wrap it in a [Target] and call [Test]:
//
//	func TestProbes(t *testing.T) {
//		probes.Test(t, probes.Target{Name: "mine", Open: openMyQueue})
//	}
//
// [Battery.Run] returns a [Report] instead. To add a probe, write a [Probe] and
// pass it along with those of [All]. Package targets has the built-in targets,
// and a target for a command in any language.
//
// The probes need /bin/sh, and those that start a new session need Linux.
package probes
