// Package load reads the packages under test: their files, types and tests.
//
// It asks go/packages for the import graph and for the export data of outside
// dependencies only, and type-checks the project's own packages from source.
// Nothing of the project is compiled here, so the woven build is its first.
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

// A Request says what to load. Its paths lead into a copy of the project.
type Request struct {
	// Dir is where patterns start, and Root where file names do.
	Dir, Root  string
	Env, Flags []string
	Arch       string
	// Patterns are mutated and tested. TestPatterns are only tested.
	Patterns, TestPatterns []string
}

// A Program is the packages of a run.
type Program struct {
	Fset *token.FileSet
	// Targets are the packages to mutate, sorted by path.
	Targets []*Package
	// Suites are the test binaries, sorted by package.
	Suites []*Suite
	// Packages are all that are read from source, the variants that go test
	// builds included, each after those that it imports.
	Packages []*Package
	// Files has their Go files by name.
	Files map[string]*File
	// Spawns reports whether a test may start a program. If it is nil, one may.
	Spawns func() bool

	request Request
	ctx     context.Context
	source  map[*packages.Package]*Package
	// exports gives the types of the other packages, by import path.
	exports func() (map[string]*types.Package, error)
	names   func() map[string][]Decl
	unseen  func() map[string]bool
	all     []*packages.Package
	// viewers lists by import path the packages that can name its constants.
	viewers func() map[string][]*Package
	// labels has a *labels for each switch and literal that has been asked about.
	labels sync.Map
	// scopes is held by a check that adds to the scopes of a package.
	scopes sync.Mutex
	// wholes turns off the checks of pieces, which gives tests a reference for them.
	wholes bool
}

// A Package is one build of a package that is read from source.
type Package struct {
	*packages.Package
	Files []*File
	// Mutable says that it is part of a main module.
	Mutable bool

	program *Program
	target  bool
	checked func() *Checked
	cgo     func() *types.Package
	// words and constantUses cover the files that have this as their Package.
	words        func() map[string]bool
	constantUses func() map[token.Pos][]place
}

// A File is a Go file of the project.
type File struct {
	// Name has forward slashes and starts at the root.
	Name   string
	Path   string
	Text   string
	Syntax *ast.File
	Token  *token.File
	// Package is the build of its package that has no more files than it needs.
	Package *Package
	// Embedded says that a go:embed directive takes the file's text.
	Embedded bool
}

// Offset returns the byte offset of pos.
func (f *File) Offset(pos token.Pos) int { return f.Token.Offset(pos) }

// Source returns the text of a node.
func (f *File) Source(n ast.Node) string { return f.Text[f.Offset(n.Pos()):f.Offset(n.End())] }

// IsTest reports whether only go test builds the file.
func (f *File) IsTest() bool { return strings.HasSuffix(f.Name, "_test.go") }

// ErrBuild means that the code does not build.
var ErrBuild = errors.New("the code does not build")

// Load reads the packages. Types are checked later, as they are asked for.
func Load(ctx context.Context, req Request) (*Program, error) {
	p := &Program{Fset: token.NewFileSet(), Files: map[string]*File{}, request: req, ctx: ctx, source: map[*packages.Package]*Package{}}
	var (
		group   errgroup.Group
		targets map[string]bool
	)
	group.Go(func() (err error) { targets, err = match(ctx, req); return err })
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
	p.names, p.unseen = sync.OnceValue(p.indexNames), sync.OnceValue(p.findUnseen)
	p.viewers = sync.OnceValue(p.indexViewers)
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
	env := append(slices.Clip(p.request.Env), "GOPACKAGESDRIVER=off")
	return &packages.Config{Context: p.ctx, Mode: mode, Tests: tests, Dir: p.request.Dir, Env: env, BuildFlags: p.request.Flags}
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
		// Export data of a package that imports ours would describe ours a second time.
		above := slices.ContainsFunc(slices.Collect(maps.Values(meta.Imports)), func(dep *packages.Package) bool { return p.source[dep] != nil })
		if isTestMain(meta) || !mutable && !above {
			continue
		}
		pkg := &Package{Package: meta, Mutable: mutable, program: p, target: targets[meta.ID]}
		pkg.checked, pkg.cgo = sync.OnceValue(pkg.check), sync.OnceValue(pkg.fakeC)
		pkg.words, pkg.constantUses = sync.OnceValue(pkg.indexWords), sync.OnceValue(pkg.indexConstantUses)
		p.source[meta], p.Packages = pkg, append(p.Packages, pkg)
		if pkg.target {
			p.Targets = append(p.Targets, pkg)
		}
	}
	slices.SortFunc(p.Targets, func(a, b *Package) int { return cmp.Compare(a.ID, b.ID) })
	return buildError(problems)
}

// buildError quotes the first few problems, or returns nil if there is none.
func buildError(problems []string) error {
	if len(problems) == 0 {
		return nil
	}
	slices.Sort(problems)
	problems = slices.Compact(problems)
	return fmt.Errorf("%w:\n%s", ErrBuild, strings.Join(problems[:min(len(problems), 10)], "\n"))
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
				group.Go(func() error { return p.read(f) })
			} else if pkg.ForTest == "" {
				f.Package = pkg
			}
			pkg.Files = append(pkg.Files, f)
		}
	}
	return group.Wait()
}

// Name turns a path into a name from the root.
func (p *Program) Name(path string) string {
	rel, _ := filepath.Rel(p.request.Root, path)
	return filepath.ToSlash(rel)
}

func (p *Program) read(f *File) error {
	data, err := os.ReadFile(f.Path)
	if err != nil {
		return err
	}
	f.Text = string(data)
	if f.Syntax, err = p.Parse(f.Name, f.Text); err != nil {
		return buildError([]string{err.Error()})
	}
	f.Token = p.Fset.File(f.Syntax.FileStart)
	return nil
}

// Parse parses the text of a file.
func (p *Program) Parse(name, text string) (*ast.File, error) {
	return parser.ParseFile(p.Fset, name, text, parser.ParseComments|parser.SkipObjectResolution)
}

// Dependencies returns every package of the run, outside ones included.
func (p *Program) Dependencies() []*packages.Package { return p.all }

// Source returns the package that is read from source for dep, or nil if only
// its export data is read.
func (p *Program) Source(dep *packages.Package) *Package { return p.source[dep] }
