package load

import (
	"go/ast"
	"go/doc"
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/tools/go/packages"

	"github.com/redhanded-go/redhanded/mutants/internal/syntax"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// A Suite is the test binary of one package.
type Suite struct {
	// Package is the import path. Dir is the package's directory, relative to the root.
	Package, Dir string
	// Tests lists the tests in the order in which they run.
	Tests []mutant.Test
	// Files is the set of the project's Go files that are linked into the binary.
	Files map[*File]bool
	// Deps lists all packages that are linked into the binary.
	Deps []*packages.Package
	// Decls holds the declaration of each test in Tests.
	Decls []Decl
}

func (p *Program) newSuite(main *packages.Package) *Suite {
	s := &Suite{Package: strings.TrimSuffix(main.ID, ".test"), Files: map[*File]bool{}}
	var own []*File
	for dep := range packages.Postorder([]*packages.Package{main}) {
		if dep == main {
			continue
		}
		s.Deps = append(s.Deps, dep)
		pkg := p.source[dep]
		if pkg == nil {
			continue
		}
		for _, f := range pkg.Files {
			s.Files[f] = true
			if f.IsTest() {
				own = append(own, f)
			}
		}
	}
	// All test files belong to the package under test. External tests run last.
	slices.SortStableFunc(own, func(a, b *File) int { return len(a.Package.PkgPath) - len(b.Package.PkgPath) })
	s.Dir = p.Name(main.Dir)
	if len(own) > 0 {
		s.Dir = path.Dir(own[0].Name)
	}
	s.listTests(own)
	return s
}

// Linked returns the import paths of the packages that are linked into any of the suites.
func Linked(suites []*Suite) map[string]bool {
	linked := map[string]bool{}
	for _, s := range suites {
		for _, dep := range s.Deps {
			linked[dep.PkgPath] = true
		}
	}
	return linked
}

// listTests records what go test would run: tests, then fuzz seeds, then examples.
func (s *Suite) listTests(files []*File) {
	for _, kind := range []string{"Test", "Fuzz", "Example"} {
		for _, f := range files {
			hasOutput := map[string]bool{}
			if kind == "Example" {
				for _, example := range doc.Examples(f.Syntax) {
					hasOutput[kind+example.Name] = example.Output != "" || example.EmptyOutput
				}
			}
			for i, decl := range f.Syntax.Decls {
				fn, ok := decl.(*ast.FuncDecl)
				if ok && fn.Recv == nil && isOfKind(fn, kind) && (kind != "Example" || hasOutput[fn.Name.Name]) {
					test := mutant.Test{Package: s.Package, Name: fn.Name.Name, File: f.Name, Line: f.Line(fn.Pos())}
					s.Tests = append(s.Tests, test)
					s.Decls = append(s.Decls, Decl{f, i})
				}
			}
		}
	}
}

func isOfKind(fn *ast.FuncDecl, kind string) bool {
	rest, ok := strings.CutPrefix(fn.Name.Name, kind)
	first, _ := utf8.DecodeRuneInString(rest)
	return ok && !unicode.IsLower(first) && !syntax.RunsTests(fn)
}
