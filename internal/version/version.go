// Package version reports which release a command was built from.
package version

import "runtime/debug"

// release is set by the linker for the archives of make dist.
var release string

// String returns the name of the release. If the linker set none, it returns the
// module version that the go command recorded, or else "devel".
func String() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}
