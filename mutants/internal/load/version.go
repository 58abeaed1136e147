package load

import (
	"fmt"
	"go/build"
	"go/version"
)

// ownVersion is the newest version of Go that this program's parser and type checker know.
var ownVersion = build.Default.ReleaseTags[len(build.Default.ReleaseTags)-1]

func isNewer(goVersion string) bool { return version.Compare(version.Lang(goVersion), ownVersion) > 0 }

// checkedVersion returns the version as which to type-check code that asks for goVersion. The type
// checker rejects all code for a newer Go, although most such code uses nothing new.
func checkedVersion(goVersion string) string {
	if isNewer(goVersion) {
		return ownVersion
	}
	return goVersion
}

// goVersion returns the version in the go line of the package's module, or "".
func (pkg *Package) goVersion() string {
	if pkg.Module == nil || pkg.Module.GoVersion == "" {
		return ""
	}
	return "go" + pkg.Module.GoVersion
}

// sourceError returns the error for syntax or type errors in pkg, or nil if there are none. If the
// package is written for a newer Go, the errors may come from new features in correct code.
func (pkg *Package) sourceError(problems []string) error {
	if len(problems) == 0 || !isNewer(pkg.goVersion()) {
		return buildError(problems)
	}
	return fmt.Errorf("%s is written for %s, but mutate was built with %s and cannot read it: "+
		"if go vet accepts the package, install mutate again with %[2]s or newer:\n%[4]s",
		pkg.PkgPath, pkg.goVersion(), ownVersion, firstProblems(problems))
}

// exportError returns the error for export data that cannot be read. The usual cause is that the
// go command is newer than this program.
func (p *Program) exportError(path string, err error) error {
	for _, pkg := range p.Targets {
		if isNewer(pkg.goVersion()) {
			return pkg.sourceError([]string{err.Error()})
		}
	}
	return fmt.Errorf("mutate was built with %s and cannot read the types of %s: "+
		"if your go command is newer, install mutate again with it: %w", ownVersion, path, err)
}
