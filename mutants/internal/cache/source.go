package cache

import (
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"

	"github.com/redhanded-go/redhanded/mutants/internal/load"
	"github.com/redhanded-go/redhanded/mutants/internal/tree"
)

// suite hashes everything that is compiled into a test binary.
func (h *hasher) suite(s *load.Suite) string {
	return h.once("suite "+s.Package, func() string {
		parts := []string{h.common}
		for _, dep := range s.Deps {
			parts = append(parts, h.dependency(dep))
		}
		slices.Sort(parts)
		return hash(parts...)
	})
}

// dependency hashes the source of one package, without that of its imports.
func (h *hasher) dependency(pkg *packages.Package) string {
	return h.once("package "+pkg.ID, func() string { return hash(pkg.ID, h.source(pkg, pkg.GoFiles)) })
}

// withoutTests is like dependency, but leaves out the test files. It also hashes the settings of the run.
func (h *hasher) withoutTests(pkg *packages.Package) string {
	return h.once("without tests "+pkg.ID, func() string {
		isTest := func(path string) bool { return strings.HasSuffix(path, "_test.go") }
		return hash(h.common, h.source(pkg, slices.DeleteFunc(slices.Clone(pkg.GoFiles), isTest)))
	})
}

// source hashes some Go files of a package, and all of its other files.
func (h *hasher) source(pkg *packages.Package, goFiles []string) string {
	copied := h.Pool.Workers[0].Path(h.snapshot.Base)
	module := pkg.Module
	if module != nil && module.Replace != nil {
		module = module.Replace
	}
	if module == nil {
		return "" // the standard library changes only with the version of Go
	}
	parts := []string{module.Path, module.Version, pkg.Module.GoVersion}
	if !tree.Within(copied, pkg.Dir) {
		return hash(parts...) // the module cache does not change
	}
	paths := slices.Concat(goFiles, pkg.OtherFiles, pkg.EmbedFiles)
	if module.Main {
		paths = append(paths, module.GoMod) // for its godebug lines
	}
	for _, path := range paths {
		if f := h.Program.Files[h.Program.Name(path)]; f != nil {
			parts = append(parts, h.text(f.Name, f.Text))
			if strings.Contains(f.Text, `"C"`) && f.Package.UsesCgo() {
				parts = append(parts, h.allFiles()) // a C header may be anywhere
			}
		} else if rel, err := filepath.Rel(copied, path); err == nil {
			parts = append(parts, rel, h.file(rel))
		}
	}
	return hash(parts...)
}

// text hashes a source file that is already in memory.
func (h *hasher) text(name, text string) string {
	return h.once("text "+name, func() string { return hash(name, text) })
}
