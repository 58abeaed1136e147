package load

import (
	"go/token"
	"go/types"
	"maps"
	"os"
	"slices"

	"golang.org/x/tools/go/gcexportdata"
	"golang.org/x/tools/go/packages"
)

// readExports reads the export data of all dependencies at once. Reading one package adds to the
// scopes of others, so reading on demand would race with type checks.
func (p *Program) readExports() (map[string]*types.Package, error) {
	imported := map[string]*types.Package{"unsafe": types.Unsafe}
	paths := map[string]bool{}
	for _, pkg := range p.Packages {
		for _, dep := range pkg.Imports {
			if p.source[dep] == nil && dep.PkgPath != "unsafe" {
				paths[dep.PkgPath] = true
			}
		}
	}
	return imported, p.addExports(imported, slices.Sorted(maps.Keys(paths))...)
}

func (p *Program) addExports(imported map[string]*types.Package, paths ...string) error {
	if len(paths) == 0 {
		return nil
	}
	deps, err := packages.Load(p.config(packages.NeedName|packages.NeedExportFile, false), paths...)
	if err != nil {
		return err
	}
	for _, dep := range deps {
		if len(dep.Errors) > 0 {
			return buildError([]string{dep.Errors[0].Msg})
		}
		if err := readExport(p.Fset, imported, dep); err != nil {
			return p.exportError(dep.PkgPath, err)
		}
	}
	return nil
}

func readExport(fset *token.FileSet, imported map[string]*types.Package, dep *packages.Package) error {
	f, err := os.Open(dep.ExportFile)
	if err != nil {
		return err
	}
	defer f.Close()
	r, err := gcexportdata.NewReader(f) //nolint:staticcheck // the compiler's archive is what go list names
	if err == nil {
		_, err = gcexportdata.Read(r, fset, imported, dep.PkgPath)
	}
	return err
}
