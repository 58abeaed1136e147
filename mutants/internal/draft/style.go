package draft

import (
	"go/ast"
	"path"
	"regexp"
	"slices"
	"strconv"

	"github.com/redhanded-go/redhanded/mutants/internal/load"
)

const testify = "github.com/stretchr/testify/"

// A style holds the habits of a package's tests.
type style struct {
	// name is the name of the package under test. outer is set if the tests are in name_test.
	name  string
	outer bool
	// assert and require name the packages of testify to check with and to stop with.
	// They are empty for plain tests.
	assert, require string
	// tags are the build tags without which the package or its tests would be different.
	tags []string
	// taken holds the names that the package and its tests declare.
	taken map[string]bool
	// mentioned holds the names that its tests use.
	mentioned map[string]bool
}

// styleOf returns the habits of most of the package's test files.
func styleOf(pkg *load.Package) style {
	s := style{name: pkg.Name, taken: map[string]bool{}, mentioned: map[string]bool{}}
	var files, outer, withTestify int
	imported := map[string]bool{}
	for _, f := range filesBeside(pkg) {
		for _, decl := range f.Syntax.Decls {
			if fn, ok := decl.(*ast.FuncDecl); ok && fn.Recv == nil {
				s.taken[fn.Name.Name] = true
			}
		}
		if !f.IsTest() {
			continue
		}
		files++
		for n := range ast.Preorder(f.Syntax) {
			if id, ok := n.(*ast.Ident); ok {
				s.mentioned[id.Name] = true
			}
		}
		if f.Syntax.Name.Name != pkg.Name {
			outer++
		}
		uses := false
		for _, spec := range f.Syntax.Imports {
			if name, _ := strconv.Unquote(spec.Path.Value); name == testify+"assert" || name == testify+"require" {
				imported[path.Base(name)], uses = true, true
			}
		}
		if uses {
			withTestify++
		}
	}
	s.outer = 2*outer > files && pkg.Name != "main"
	switch {
	case withTestify == 0 || 2*withTestify < files:
	case !imported["assert"]:
		s.assert, s.require = "require", "require"
	case !imported["require"]:
		s.assert, s.require = "assert", "assert"
	default:
		s.assert, s.require = "assert", "require"
	}
	return s
}

// tagsUsed returns those of the tags that a build constraint of the package or its tests names.
func tagsUsed(pkg *load.Package, tags []string) []string {
	return slices.DeleteFunc(slices.Clone(tags), func(tag string) bool {
		constraint := regexp.MustCompile(`(?m)^\W*go:build .*\b` + regexp.QuoteMeta(tag) + `\b`)
		return !slices.ContainsFunc(filesBeside(pkg), func(f *load.File) bool { return constraint.MatchString(f.Text) })
	})
}

// filesBeside returns the Go files in the directory of pkg, including its tests, in a fixed order.
func filesBeside(pkg *load.Package) (files []*load.File) {
	for _, other := range pkg.Program.Packages {
		for _, f := range other.Files {
			if other.Dir == pkg.Dir && f.Package == other {
				files = append(files, f)
			}
		}
	}
	return files
}

// qualify returns a name of the package under test as a draft writes it.
func (s style) qualify(name string) string {
	if s.outer {
		return s.name + "." + name
	}
	return name
}
