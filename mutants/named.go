package mutants

import (
	"context"
	"go/types"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"

	"github.com/redhanded-go/redhanded/mutants/internal/config"
	"github.com/redhanded-go/redhanded/mutants/internal/generate"
	"github.com/redhanded-go/redhanded/mutants/internal/named"
	"github.com/redhanded-go/redhanded/mutants/internal/workspace"
)

// named returns the named mutants of the selected packages. If ids is not nil, it
// returns only the mutants with those names.
func (s *session) named(ids map[string]bool) (list []*generate.Mutant, err error) {
	resolver := s.resolver()
	selected := s.selectedDirs()
	for _, entry := range s.Config.Entries {
		if ids != nil && !ids[entry.Name] {
			continue
		}
		r, err := resolver.Resolve(entry)
		if err != nil {
			return nil, workspace.Usage(err)
		}
		dir := entry.Dir
		if file := r.Mutant.Edits[0].File; strings.HasSuffix(file, ".go") {
			dir = path.Dir(file)
		}
		if !selected(dir) {
			continue
		}
		m := &generate.Mutant{Mutant: r.Mutant}
		if r.LeftOut {
			m.Ignored = "the build constraints leave its file out"
		}
		maps.Copy(s.sources, r.Sources)
		list = append(list, m)
	}
	return list, nil
}

// selectedDirs returns a function that reports whether the run covers a
// directory. A directory without a package is covered if a package below it is.
func (s *session) selectedDirs() func(dir string) bool {
	targets := s.targetDirs()
	above := map[string]bool{}
	for dir := range targets {
		for ; !above[dir]; dir = path.Dir(dir) {
			above[dir] = true
		}
	}
	return func(dir string) bool {
		if targets[dir] || s.Selects(dir) {
			return true
		}
		files, _ := filepath.Glob(filepath.Join(s.Project.Root, filepath.FromSlash(dir), "*.go"))
		return above[dir] && len(files) == 0
	}
}

func (s *session) resolver() *named.Resolver {
	names, loaded := map[string]string{}, map[string]bool{}
	for _, pkg := range s.Program.Dependencies() {
		names[pkg.PkgPath] = pkg.Name
		loaded[s.Program.Name(pkg.Dir)] = true
	}
	return named.NewResolver(named.Source{
		Root: s.Pool.Workers[0].Path(s.Project.Root),
		Built: func(file string) bool {
			// If the patterns match a directory that was not loaded, none of its files is in the build.
			dir := path.Dir(file)
			return s.Program.Files[file] != nil || !loaded[dir] && !s.Selects(dir)
		},
		Check: func(files map[string]string) []types.Error {
			for name := range files {
				if f := s.Program.Files[name]; f != nil {
					return f.Package.CheckTexts(files)
				}
			}
			return nil
		},
		PackageName: func(importPath string) string { return names[importPath] },
		Imports: func(_, name string) (paths []string) {
			deps := slices.DeleteFunc(slices.Clone(s.Program.Dependencies()), func(pkg *packages.Package) bool {
				return pkg.Name != name || pkg.Module == nil || pkg.ForTest != ""
			})
			for _, pkg := range deps {
				paths = append(paths, pkg.PkgPath)
			}
			return paths
		},
	})
}

// Name turns the generated mutant with the given ID into a named mutant. It adds
// an entry to the mutants.toml of the mutant's package, and returns the path of
// that file. why is a sentence that says what the tests must keep true.
func Name(ctx context.Context, opts Options, id, name, why string) (file string, err error) {
	err = withMutant(ctx, opts, id, func(s *session, m *generate.Mutant) error {
		if i := slices.IndexFunc(s.Config.Entries, func(e config.Entry) bool { return e.Name == name }); i >= 0 {
			other := s.Config.Entries[i]
			return usagef("%s:%d: the name %q is taken: choose another", other.Path, other.Line, name)
		}
		if m.Named != nil {
			return usagef("%s is a named mutant already, at %s:%d", id, m.Named.File, m.Named.Line)
		}
		entry, err := s.resolver().Anchor(m.Mutant, name)
		if err != nil {
			return err
		}
		entry.Why = why
		file = filepath.Join(s.Project.Root, filepath.FromSlash(entry.Path))
		if err := config.Append(file, entry); err != nil {
			return workspace.Usage(err)
		}
		return nil
	})
	return file, err
}
