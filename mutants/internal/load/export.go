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
	var err error
	p.exportFiles, err = p.addExports(imported, slices.Sorted(maps.Keys(paths))...)
	return imported, err
}

// addExports reads the types of some packages into imported. It returns the export files of
// those packages and of all that they depend on.
func (p *Program) addExports(imported map[string]*types.Package, paths ...string) (map[string]string, error) {
	if len(paths) == 0 {
		return nil, nil
	}
	const mode = packages.NeedName | packages.NeedExportFile | packages.NeedImports | packages.NeedDeps
	deps, err := packages.Load(p.config(mode, false), paths...)
	if err != nil {
		return nil, err
	}
	for _, dep := range deps {
		if len(dep.Errors) > 0 {
			return nil, buildError([]string{dep.Errors[0].Msg})
		}
		if err := readExport(p.Fset, imported, dep.PkgPath, dep.ExportFile); err != nil {
			return nil, p.exportError(dep.PkgPath, err)
		}
	}
	files := map[string]string{}
	for dep := range packages.Postorder(deps) {
		files[dep.PkgPath] = dep.ExportFile
	}
	return files, nil
}

func readExport(fset *token.FileSet, imported map[string]*types.Package, path, file string) error {
	f, err := os.Open(file)
	if err != nil {
		return err
	}
	defer f.Close()
	r, err := gcexportdata.NewReader(f) //nolint:staticcheck // the compiler's archive is what go list names
	if err == nil {
		_, err = gcexportdata.Read(r, fset, imported, path)
	}
	return err
}
