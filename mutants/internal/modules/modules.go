// Package modules handles a repository that has several modules and no go.work.
//
// Each module is run by itself, with its own go.mod and mutants.toml, because
// that is how its tests are run. [Split] divides the package patterns among the
// modules, and [Join] combines their results.
package modules

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/redhanded-go/redhanded/mutants/internal/git"
	"github.com/redhanded-go/redhanded/mutants/internal/gotool"
	"github.com/redhanded-go/redhanded/mutants/internal/tree"
)

// Files returns the Go files and the go.mod files below dir, as slash-separated
// paths relative to dir. It skips the directories that it cannot read, and
// those for which [Hidden] is true.
func Files(dir string) []string {
	var files []string
	_ = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, _ error) error {
		switch {
		case name == ".":
		case entry.IsDir() && Hidden(entry.Name()):
			return fs.SkipDir
		case !entry.IsDir() && !Hidden(entry.Name()) && (path.Ext(name) == ".go" || entry.Name() == "go.mod"):
			files = append(files, name)
		}
		return nil
	})
	return files
}

// Hidden reports whether a slash-separated path has an element that the go
// command ignores, or one that holds other people's code.
func Hidden(name string) bool {
	return slices.ContainsFunc(strings.Split(name, "/"), func(element string) bool {
		return element == "testdata" || element == "vendor" || element == "node_modules" ||
			strings.HasPrefix(element, "_") || strings.HasPrefix(element, ".") && element != "." && element != ".."
	})
}

// Find returns the directories of the modules at or below dir, except for those
// that git ignores.
func Find(ctx context.Context, dir string) []string {
	files := slices.DeleteFunc(Files(dir), func(name string) bool { return path.Base(name) != "go.mod" })
	var dirs []string
	for _, name := range git.WithoutIgnored(ctx, dir, files) {
		dirs = append(dirs, filepath.Join(dir, path.Dir(name)))
	}
	slices.Sort(dirs)
	return dirs
}

// Enclosing returns the directory of the module that contains the absolute
// path dir, or "" if there is none.
func Enclosing(dir string) string { return nearestWith("go.mod", dir) }

// nearestWith returns the first of dir and its parents that holds the named file.
func nearestWith(name, dir string) string {
	for {
		if info, err := os.Stat(filepath.Join(dir, name)); err == nil && !info.IsDir() {
			return dir
		}
		if filepath.Dir(dir) == dir {
			return ""
		}
		dir = filepath.Dir(dir)
	}
}

// A Part is one module's share of a command.
type Part struct {
	// Dir is the absolute path of the module.
	Dir string
	// Packages are import paths and absolute patterns.
	Packages []string
}

// Split divides package patterns, which start at dir, among the modules that
// they match. It also returns the directory that reports name files from.
//
// Split returns no parts if the go command's own view of dir applies. That is
// the case in a Go workspace, and inside a module unless all is set. It is also
// the case if there is no module below dir.
func Split(ctx context.Context, dir string, patterns []string, all bool) (root string, parts []Part, err error) {
	dir, err = filepath.Abs(dir)
	if err != nil {
		return "", nil, err
	}
	dir = tree.Resolve(dir)
	root = Enclosing(dir)
	if root != "" && !all || inWorkspace(dir) {
		return "", nil, nil
	}
	if root == "" {
		root = dir
	}
	found := Find(ctx, root)
	if len(found) == 0 {
		return "", nil, nil
	}
	if len(patterns) == 0 {
		patterns = []string{"./..."}
	}
	packages := map[string][]string{}
	for _, pattern := range patterns {
		matched := false
		for _, module := range found {
			if within := narrow(pattern, dir, module, found); within != "" {
				packages[module] = append(packages[module], within)
				matched = true
			}
		}
		if !matched {
			return "", nil, fmt.Errorf("%s matches no package of the modules in %s", pattern, root)
		}
	}
	for _, module := range slices.Sorted(maps.Keys(packages)) {
		parts = append(parts, Part{module, packages[module]})
	}
	return root, parts, nil
}

func inWorkspace(dir string) bool {
	if work := os.Getenv("GOWORK"); work != "" && work != "auto" {
		return work != "off"
	}
	return nearestWith("go.work", dir) != ""
}

// narrow returns the pattern for those packages of a module that pattern
// matches, or "" if it can match none. all lists every module.
func narrow(pattern, dir, module string, all []string) string {
	// A pattern is a path or an import path. name gives a module in the same form.
	name := importPath
	if gotool.IsPath(pattern) {
		name = filepath.ToSlash
		pattern = filepath.ToSlash(gotool.Absolute(dir, pattern))
	}
	below := func(parent, child string) bool { return strings.HasPrefix(child+"/", parent+"/") }
	base, wildcard := strings.CutSuffix(pattern, "/...")
	if wildcard && below(base, name(module)) {
		return filepath.Join(module, "...")
	}
	inNestedModule := slices.ContainsFunc(all, func(other string) bool {
		return len(name(other)) > len(name(module)) && below(name(other), base)
	})
	if below(name(module), base) && !inNestedModule {
		return pattern
	}
	return ""
}

// importPath returns the path that a module's go.mod declares.
func importPath(module string) string {
	data, _ := os.ReadFile(filepath.Join(module, "go.mod")) // an unreadable module matches no import path
	return modfile.ModulePath(data)
}
