package cache

import (
	"go/ast"
	"go/token"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/tools/go/packages"

	"github.com/redhanded-go/redhanded/mutants/internal/effects"
	"github.com/redhanded-go/redhanded/mutants/internal/load"
	"github.com/redhanded-go/redhanded/mutants/internal/tree"
)

// suite hashes all that goes into a test binary, and what it may read before
// go test's log begins.
func (h *hasher) suite(s *load.Suite) string {
	return h.once("suite "+s.Package, func() string {
		dir := h.snapshot.Rel(filepath.Join(h.Pool.Project.Root, filepath.FromSlash(s.Dir)))
		parts := []string{h.common, h.tree(filepath.Join(dir, "testdata"))}
		var deps []string
		for _, dep := range s.Deps {
			deps = append(deps, h.dependency(dep))
		}
		for f := range s.Files {
			deps = append(deps, h.literals(f, dir))
		}
		slices.Sort(deps)
		traits := h.Effects.Suite(s)
		if traits.Spawns || traits.InitEffects()&effects.OpensComputedPath != 0 {
			parts = append(parts, h.allFiles())
		}
		// A suite that starts programs lists the environment to pass it on.
		if traits.ListsEnv && !traits.Spawns || traits.InitEffects()&effects.ReadsComputedEnv != 0 {
			for _, entry := range slices.Sorted(slices.Values(os.Environ())) {
				name, _, _ := strings.Cut(entry, "=")
				parts = append(parts, h.variable(name))
			}
		}
		return hash(append(parts, deps...)...)
	})
}

func (h *hasher) dependency(pkg *packages.Package) string {
	return h.once("package "+pkg.ID, func() string {
		copied := h.Pool.Workers[0].Path(h.snapshot.Base)
		module := pkg.Module
		if module != nil && module.Replace != nil {
			module = module.Replace
		}
		if module == nil {
			return pkg.ID // the standard library goes with the version of Go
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
					parts = append(parts, h.allFiles()) // a header may be anywhere
				}
			} else if rel, err := filepath.Rel(copied, path); err == nil {
				parts = append(parts, rel, h.file(rel))
			}
		}
		return hash(parts...)
	})
}

// literals hashes the variables and files that a file's strings name. That is
// how what is read in init and TestMain gets into the grounds.
func (h *hasher) literals(f *load.File, dir string) string {
	return h.once("literals "+dir+" "+f.Name, func() string {
		var parts []string
		for _, text := range stringsOf(f) {
			if value := h.variable(text); value != "" {
				parts = append(parts, value)
			}
			if name := filepath.Join(dir, text); !tree.Within(name, dir) && h.exists(name) {
				parts = append(parts, name, h.tree(name))
			}
		}
		return hash(parts...)
	})
}

func (h *hasher) exists(name string) bool {
	_, found := slices.BinarySearch(h.names, name)
	return found
}

// stringsOf returns a file's short strings, but for its imports.
func stringsOf(f *load.File) (texts []string) {
	value := func(n ast.Node) string {
		if lit, ok := n.(*ast.BasicLit); ok && lit.Kind == token.STRING && len(lit.Value) < 256 {
			text, _ := strconv.Unquote(lit.Value)
			return text
		}
		return ""
	}
	ast.Inspect(f.Syntax, func(n ast.Node) bool {
		if text := value(n); text != "" {
			texts = append(texts, text)
		}
		_, imports := n.(*ast.ImportSpec)
		return !imports
	})
	return texts
}
