// Package load reads the packages under test: their files, types and tests.
//
// It uses go/packages for the import graph and for the export data of outside dependencies. It
// type-checks the project's own packages from source, so it never has to compile them.
package load

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"
	"golang.org/x/tools/go/packages"
)

// A Request says what to load. Its paths point into a copy of the project.
type Request struct {
	// Patterns are relative to Dir, and file names are relative to Root.
	Dir, Root  string
	Env, Flags []string
	Arch       string
	// Packages that match Patterns are mutated and tested. Those in TestPatterns are only tested.
	Patterns, TestPatterns []string
}

// A Program is the set of packages that a run loads.
type Program struct {
	Request
	Fset *token.FileSet
	// Targets are the packages to mutate, sorted by path.
	Targets []*Package
	// Suites are the test binaries, sorted by package.
	Suites []*Suite
	// Packages lists, in dependency order, the packages that are read from source. It includes the
	// variants that go test builds.
	Packages []*Package
	// Files maps a name to each Go file of Packages.
	Files map[string]*File

	ctx    context.Context
	source map[*packages.Package]*Package
	// exports returns the types of all other packages, by import path.
	exports func() (map[string]*types.Package, error)
	// exportFiles holds the files with those types, and those of all that the packages import. The
	// first call of exports sets it.
	exportFiles map[string]string
	libraries   libraries
	names       func() map[string][]Decl
	all         []*packages.Package
	// scopes guards the checks that add to the scopes of a package.
	scopes sync.Mutex
}

// A Package is one build of a package that is read from source.
type Package struct {
	*packages.Package
	Program *Program
	Files   []*File
	// Mutable reports whether the package is part of a main module.
	Mutable bool

	target  bool
	checked func() *Checked
	cgo     func() *types.Package
	// validTexts holds the hashes of the texts that have passed [Package.CheckTexts].
	validTexts sync.Map
}

// A File is a Go file of the project.
type File struct {
	// Name is a slash-separated path relative to the root.
	Name   string
	Path   string
	Text   string
	Syntax *ast.File
	Token  *token.File
	// Package is the build without test files if that includes the file, or else a test build.
	Package *Package
	// Embedded reports whether a go:embed directive includes the file.
	Embedded bool
}

// Offset returns the byte offset of pos.
func (f *File) Offset(pos token.Pos) int { return f.Token.Offset(pos) }

// Line returns the line of pos, ignoring line directives.
func (f *File) Line(pos token.Pos) int { return f.Token.PositionFor(pos, false).Line }

// Source returns the text of a node.
func (f *File) Source(n ast.Node) string { return f.Text[f.Offset(n.Pos()):f.Offset(n.End())] }

// Splice returns the text of outer, with text in place of the node inner.
func (f *File) Splice(outer, inner ast.Node, text string) string {
	before := f.Text[f.Offset(outer.Pos()):f.Offset(inner.Pos())]
	return before + text + f.Text[f.Offset(inner.End()):f.Offset(outer.End())]
}

// IsTest reports whether f is a test file.
func (f *File) IsTest() bool { return strings.HasSuffix(f.Name, "_test.go") }

// ErrBuild means that the code does not build.
var ErrBuild = errors.New("the code does not build")

// Load reads and parses the packages. Each package is type-checked on first use.
func Load(ctx context.Context, req Request) (*Program, error) {
	p := &Program{Request: req, Fset: token.NewFileSet(), Files: map[string]*File{}, ctx: ctx}
	p.source, p.libraries.byPath = map[*packages.Package]*Package{}, map[string]*Package{}
	var (
		group   errgroup.Group
		targets map[string]bool
	)
	group.Go(func() (err error) { targets, err = matchPatterns(ctx, req); return err })
	const mode = packages.NeedName | packages.NeedFiles | packages.NeedImports | packages.NeedDeps |
		packages.NeedModule | packages.NeedEmbedFiles | packages.NeedForTest
	roots, err := packages.Load(p.config(mode, true), slices.Concat(req.Patterns, req.TestPatterns)...)
	if err := cmp.Or(group.Wait(), err); err != nil {
		return nil, err
	}
	slices.SortFunc(roots, func(a, b *packages.Package) int { return cmp.Compare(a.ID, b.ID) })
	if err := p.addPackages(roots, targets); err != nil {
		return nil, err
	}
	p.exports = sync.OnceValues(p.readExports)
	p.names = sync.OnceValue(p.indexNames)
	if err := p.parse(); err != nil {
		return nil, err
	}
	for _, root := range roots {
		if isTestMain(root) {
			p.Suites = append(p.Suites, p.newSuite(root))
		}
	}
	return p, nil
}

func (p *Program) config(mode packages.LoadMode, tests bool) *packages.Config {
	// A driver for another build system would not describe what go test runs.
	env := append(slices.Clip(p.Env), "GOPACKAGESDRIVER=off")
	return &packages.Config{Context: p.ctx, Mode: mode, Tests: tests, Dir: p.Dir, Env: env, BuildFlags: p.Flags}
}

func isTestMain(pkg *packages.Package) bool {
	return pkg.Name == "main" && strings.HasSuffix(pkg.ID, ".test") && pkg.Imports["testing/internal/testdeps"] != nil
}

func (p *Program) addPackages(roots []*packages.Package, targets map[string]bool) error {
	var problems []string
	for meta := range packages.Postorder(roots) {
		p.all = append(p.all, meta)
		for _, err := range meta.Errors {
			problems = append(problems, strings.TrimPrefix(err.Error(), "-: "))
		}
		mutable := meta.Module != nil && meta.Module.Main
		// A dependency that imports the project is read from source. Its export data would define a
		// second copy of the project's types.
		isSource := func(dep *packages.Package) bool { return p.source[dep] != nil }
		importsSource := slices.ContainsFunc(slices.Collect(maps.Values(meta.Imports)), isSource)
		if isTestMain(meta) || !mutable && !importsSource {
			continue
		}
		pkg := &Package{Package: meta, Mutable: mutable, Program: p, target: targets[meta.ID]}
		pkg.checked, pkg.cgo = sync.OnceValue(pkg.check), sync.OnceValue(pkg.fakeC)
		p.source[meta] = pkg
		p.Packages = append(p.Packages, pkg)
		if pkg.target {
			p.Targets = append(p.Targets, pkg)
		}
	}
	slices.SortFunc(p.Targets, func(a, b *Package) int { return cmp.Compare(a.ID, b.ID) })
	return buildError(problems)
}

// buildError returns an ErrBuild that lists the first few problems, or nil if there are none.
func buildError(problems []string) error {
	if len(problems) == 0 {
		return nil
	}
	return fmt.Errorf("%w:\n%s", ErrBuild, firstProblems(problems))
}

func firstProblems(problems []string) string {
	problems = slices.Compact(slices.Sorted(slices.Values(problems)))
	return strings.Join(problems[:min(len(problems), 10)], "\n")
}

func (p *Program) parse() error {
	embedded := map[string]bool{}
	for _, pkg := range p.Packages {
		for _, path := range pkg.EmbedFiles {
			embedded[path] = true
		}
	}
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, pkg := range p.Packages {
		for _, path := range pkg.GoFiles {
			name := p.Name(path)
			f := p.Files[name]
			if f == nil {
				f = &File{Name: name, Path: path, Package: pkg, Embedded: embedded[path]}
				p.Files[name] = f
				group.Go(func() error { return pkg.read(f) })
			} else if pkg.ForTest == "" {
				f.Package = pkg
			}
			pkg.Files = append(pkg.Files, f)
		}
	}
	return group.Wait()
}

// Name converts a file path to a slash-separated path relative to the root.
func (p *Program) Name(path string) string {
	rel, _ := filepath.Rel(p.Root, path)
	return filepath.ToSlash(rel)
}

func (pkg *Package) read(f *File) error {
	p := pkg.Program
	data, err := os.ReadFile(f.Path)
	if err != nil {
		return err
	}
	f.Text = string(data)
	if f.Syntax, err = p.Parse(f.Name, f.Text); err != nil {
		return pkg.sourceError([]string{err.Error()})
	}
	f.Token = p.Fset.File(f.Syntax.FileStart)
	return nil
}

// Parse parses the text of a file.
func (p *Program) Parse(name, text string) (*ast.File, error) {
	f, err := parser.ParseFile(p.Fset, name, text, parser.ParseComments|parser.SkipObjectResolution)
	f.GoVersion = checkedVersion(f.GoVersion)
	return f, err
}

// Dependencies returns every loaded package, including those outside the project.
func (p *Program) Dependencies() []*packages.Package { return p.all }

// Source returns the package that is read from source for dep, or nil if only
// its export data is read.
func (p *Program) Source(dep *packages.Package) *Package { return p.source[dep] }
