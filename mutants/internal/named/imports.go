package named

import (
	"cmp"
	"fmt"
	"go/ast"
	"math"
	"os/exec"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// addImport adds to f an import of the package named pkg, and returns the remaining problems. If
// several packages have that name, it chooses the one that leaves the fewest errors.
func (r *Resolver) addImport(d *draft, names []string, f *file, pkg string) ([]problem, error) {
	paths, err := r.importPaths(f.name, pkg)
	if err != nil {
		return nil, err
	}
	if len(paths) == 0 {
		problems, _ := r.check(d, names)
		return problems, nil
	}
	var best draft
	var problems []problem
	fewest := math.MaxInt
	for _, importPath := range paths {
		candidate := *d
		candidate.Edits = slices.Clone(d.Edits)
		// An import on the line of the package clause changes no line numbers.
		candidate.amend(insert(f.name, f.Offset(f.Syntax.Name.End()), fmt.Sprintf("; import %s %q", pkg, importPath)))
		if left, hard := r.check(&candidate, names); hard < fewest {
			best, problems, fewest = candidate, left, hard
		}
		if fewest == 0 {
			break
		}
	}
	*d = best
	return problems, nil
}

// importPaths returns the packages that the name pkg can mean in a file, the likeliest first.
func (r *Resolver) importPaths(name, pkg string) ([]string, error) {
	var paths []string
	add := func(importPath string) {
		if !slices.Contains(paths, importPath) {
			paths = append(paths, importPath)
		}
	}
	siblings, _, err := r.inDir(path.Dir(name))
	if err != nil {
		return nil, err
	}
	for _, f := range siblings {
		if f.Syntax == nil || r.leftOut(f.name) {
			continue
		}
		for _, spec := range f.Syntax.Imports {
			if importPath, _ := strconv.Unquote(spec.Path.Value); r.importName(spec, importPath) == pkg {
				add(importPath)
			}
		}
	}
	if err := r.listStandard(); err != nil {
		return nil, err
	}
	for _, importPath := range r.standard {
		if usualName(importPath) == pkg {
			add(importPath)
		}
	}
	if r.src.Imports != nil {
		for _, importPath := range r.src.Imports(name, pkg) {
			add(importPath)
		}
	}
	return paths, nil
}

func (r *Resolver) importName(spec *ast.ImportSpec, importPath string) string {
	switch {
	case spec.Name != nil:
		return spec.Name.Name
	case r.src.PackageName != nil:
		return cmp.Or(r.src.PackageName(importPath), usualName(importPath))
	}
	return usualName(importPath)
}

var (
	majorVersion = regexp.MustCompile(`/v\d+$`)
	private      = regexp.MustCompile(`(^|/)(internal|vendor)(/|$)`)
)

func usualName(importPath string) string {
	return path.Base(majorVersion.ReplaceAllString(importPath, ""))
}

// listStandard sets r.standard. It asks the module's toolchain, which may not be the one that built
// this program. Short paths come first, so math/rand is tried before crypto/rand.
func (r *Resolver) listStandard() error {
	if r.standard != nil {
		return nil
	}
	list := exec.Command("go", "list", "-e", "-find", "std")
	list.Dir = r.src.Root
	out, err := list.Output()
	if err != nil {
		return fmt.Errorf("go list std: %w", err)
	}
	r.standard = slices.DeleteFunc(strings.Fields(string(out)), private.MatchString)
	slices.SortStableFunc(r.standard, func(a, b string) int { return len(a) - len(b) })
	return nil
}
