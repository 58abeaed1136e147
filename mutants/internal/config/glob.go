package config

import (
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Covers reports whether any of the globs matches file. As in .gitignore, a glob that matches a
// directory matches everything in it, and a glob without a slash applies at any depth. A glob may
// also start with "/" for the root, or end in "..." like a package pattern.
func Covers(globs []string, file string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool {
		glob = strings.TrimSuffix(glob, "/")
		if !strings.Contains(glob, "/") {
			glob = "**/" + glob
		}
		glob = strings.TrimPrefix(strings.TrimPrefix(glob, "./"), "/")
		if dir, isPattern := strings.CutSuffix(glob, "..."); isPattern {
			glob = dir + "**"
		}
		return doublestar.MatchUnvalidated(glob, file) || doublestar.MatchUnvalidated(glob+"/**", file)
	})
}

// MatchesFunc reports whether a glob matches the name of a function, such as
// "pay.Ledger.Refund". The glob may leave out the package, or the package and the type.
func MatchesFunc(glob, name string) bool {
	for more := true; more; _, name, more = strings.Cut(name, ".") {
		if matched, _ := doublestar.Match(glob, name); matched {
			return true
		}
	}
	return false
}
