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
	return h.once("package "+pkg.ID, func() string {
		copied := h.Pool.Workers[0].Path(h.snapshot.Base)
		module := pkg.Module
		if module != nil && module.Replace != nil {
			module = module.Replace
		}
		if module == nil {
			return pkg.ID // the standard library changes only with the version of Go
		}
		parts := []string{pkg.ID, module.Path, module.Version, pkg.Module.GoVersion}
		if !tree.Within(copied, pkg.Dir) {
			return hash(parts...) // the module cache does not change
		}
		paths := slices.Concat(pkg.GoFiles, pkg.OtherFiles, pkg.EmbedFiles)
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
	})
}

// text hashes a source file that is already in memory.
func (h *hasher) text(name, text string) string {
	return h.once("text "+name, func() string { return hash(name, text) })
}
