// Package probes stages hazards with real processes against a dispatcher or a
// runner, and reports what it saw: did a second worker start, did a stranger
// get a signal, did the last line of output arrive. It never judges by what
// the target says of itself. Each hazard has a control, the same scene with
// the owner dead, so a target that refuses everything fails too.
//
// To probe Go code, wrap it in a [Target] and call [Test]:
//
//	func TestProbes(t *testing.T) {
//		probes.Test(t, probes.Target{Name: "mine", Open: openMyQueue})
//	}
//
// [Battery.Run] returns a [Report] instead. A [Probe] of your own is a plain
// value beside those of [All]. Package targets has the built-in targets, and
// one for a command in any language.
//
// The scenes need /bin/sh, and those with an escapee need Linux.
package probes
