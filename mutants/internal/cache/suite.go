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
func (w *world) suite(s *load.Suite) string {
	return w.once("suite "+s.Package, func() string {
		dir := w.snapshot.Rel(filepath.Join(w.Pool.Project.Root, filepath.FromSlash(s.Dir)))
		parts := []string{w.common, w.folder(filepath.Join(dir, "testdata"))}
		var deps []string
		for _, dep := range s.Deps {
			deps = append(deps, w.dependency(dep))
		}
		for f := range s.Files {
			deps = append(deps, w.literals(f, dir))
		}
		slices.Sort(deps)
		traits := w.Effects.Suite(s)
		if traits.Spawns || traits.InitEffects()&effects.OpensComputedPath != 0 {
			parts = append(parts, w.everything())
		}
		// A suite that starts programs lists the environment to pass it on.
		if traits.ListsEnv && !traits.Spawns || traits.InitEffects()&effects.ReadsComputedEnv != 0 {
			for _, entry := range slices.Sorted(slices.Values(os.Environ())) {
				name, _, _ := strings.Cut(entry, "=")
				parts = append(parts, w.variable(name))
			}
		}
		return hash(append(parts, deps...)...)
	})
}

func (w *world) dependency(pkg *packages.Package) string {
	return w.once("package "+pkg.ID, func() string {
		copied := w.Pool.Workers[0].Path(w.snapshot.Base)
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
			if f := w.Program.Files[w.Program.Name(path)]; f != nil {
				parts = append(parts, w.text(f.Name, f.Text))
				if strings.Contains(f.Text, `"C"`) && f.Package.UsesCgo() {
					parts = append(parts, w.everything()) // a header may be anywhere
				}
			} else if rel, err := filepath.Rel(copied, path); err == nil {
				parts = append(parts, rel, w.file(rel))
			}
		}
		return hash(parts...)
	})
}

// literals hashes the variables and files that a file's strings name. That is
// how what is read in init and TestMain gets into the grounds.
func (w *world) literals(f *load.File, dir string) string {
	return w.once("literals "+dir+" "+f.Name, func() string {
		var parts []string
		for _, text := range stringsOf(f) {
			if value := w.variable(text); value != "" {
				parts = append(parts, value)
			}
			if name := filepath.Join(dir, text); !tree.Within(name, dir) && w.exists(name) {
				parts = append(parts, name, w.folder(name))
			}
		}
		return hash(parts...)
	})
}

func (w *world) exists(name string) bool {
	_, found := slices.BinarySearch(w.names, name)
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
