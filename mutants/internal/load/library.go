package load

import (
	"go/ast"
	"go/types"
	"os"
	"slices"
	"sync"

	"golang.org/x/tools/go/packages"
)

// These limit the bytes of source that are read of one library, and of all together.
const (
	maxLibrary   = 600 << 10
	maxLibraries = 1200 << 10
)

// libraries holds the packages of other modules that have been asked for.
type libraries struct {
	mu sync.Mutex
	// byPath holds nil for a package that cannot be read.
	byPath map[string]*Package
	size   int64
}

// Library returns a package of another module, which it reads from source and type-checks on the
// first call. The objects of that package are not those that its importers see, and its files are
// not in p.Files.
//
// It returns nil for a package that is large, that uses cgo, or that cannot be read. It also
// does so for the standard library, and for the packages in p.Packages.
func (p *Program) Library(path string) *Package {
	if _, err := p.exports(); err != nil {
		return nil
	}
	p.libraries.mu.Lock()
	defer p.libraries.mu.Unlock()
	pkg, known := p.libraries.byPath[path]
	if !known {
		isLibrary := func(meta *packages.Package) bool {
			return meta.ID == path && meta.Module != nil && p.source[meta] == nil
		}
		if i := slices.IndexFunc(p.all, isLibrary); i >= 0 {
			pkg = p.readLibrary(p.all[i])
		}
		p.libraries.byPath[path] = pkg
	}
	return pkg
}

func (p *Program) readLibrary(meta *packages.Package) *Package {
	var size int64
	for _, path := range meta.GoFiles {
		info, err := os.Stat(path)
		if err != nil {
			return nil
		}
		size += info.Size()
	}
	if size > min(maxLibrary, maxLibraries-p.libraries.size) {
		return nil
	}
	p.libraries.size += size

	pkg := &Package{Package: meta, Program: p}
	var files []*ast.File
	for _, path := range meta.GoFiles {
		f := &File{Name: path, Path: path, Package: pkg}
		if pkg.read(f) != nil {
			return nil
		}
		pkg.Files, files = append(pkg.Files, f), append(files, f.Syntax)
	}
	// Each library gets its own copies of its imports. See [Program.readExports].
	imported := map[string]*types.Package{}
	config := &types.Config{
		GoVersion: checkedVersion(pkg.goVersion()),
		Sizes:     types.SizesFor("gc", p.Arch),
		Importer: importerFunc(func(path string) (*types.Package, error) {
			if path == "unsafe" {
				return types.Unsafe, nil
			}
			if meta.Imports[path] == nil {
				return nil, os.ErrNotExist // it is the package "C"
			}
			path = meta.Imports[path].PkgPath
			err := readExport(p.Fset, imported, path, p.exportFiles[path])
			return imported[path], err
		}),
	}
	checked := &Checked{Info: newInfo()}
	var err error
	if checked.Types, err = config.Check(meta.PkgPath, p.Fset, files, checked.Info); err != nil {
		return nil
	}
	pkg.checked = func() *Checked { return checked }
	return pkg
}
