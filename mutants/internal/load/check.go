package load

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
)

// Checked is the result of type-checking a package.
type Checked struct {
	Types  *types.Package
	Info   *types.Info
	Errors []types.Error
}

// newInfo returns an Info that records everything that an operator may need.
func newInfo() *types.Info {
	return &types.Info{
		Types:      map[ast.Expr]types.TypeAndValue{},
		Defs:       map[*ast.Ident]types.Object{},
		Uses:       map[*ast.Ident]types.Object{},
		Implicits:  map[ast.Node]types.Object{},
		Selections: map[*ast.SelectorExpr]*types.Selection{},
		Scopes:     map[ast.Node]*types.Scope{},
		Instances:  map[*ast.Ident]types.Instance{},
	}
}

// Check type-checks pkgs and their imports, and returns an error if pkgs do not build.
func (p *Program) Check(pkgs []*Package) error {
	if _, err := p.exports(); err != nil {
		return err
	}
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, pkg := range pkgs {
		group.Go(func() error {
			var problems []string
			for _, err := range pkg.Checked().Errors {
				problems = append(problems, err.Error())
			}
			if pkg.UsesCgo() {
				return nil
			}
			return pkg.sourceError(problems)
		})
	}
	return group.Wait()
}

// Checked returns the package's types.
func (pkg *Package) Checked() *Checked { return pkg.checked() }

func (pkg *Package) check() *Checked {
	var files []*ast.File
	for _, f := range pkg.Files {
		files = append(files, f.Syntax)
	}
	return pkg.checkFiles(files, newInfo(), (*Package).Checked)
}

// checkFiles type-checks files as if they were the files of pkg. For resolve, see TypesConfig.
func (pkg *Package) checkFiles(files []*ast.File, info *types.Info, resolve func(*Package) *Checked) *Checked {
	c := &Checked{Info: info}
	c.Types, _ = pkg.TypesConfig(&c.Errors, resolve).Check(pkg.PkgPath, pkg.Program.Fset, files, info)
	return c
}

type importerFunc func(path string) (*types.Package, error)

func (f importerFunc) Import(path string) (*types.Package, error) { return f(path) }

// TypesConfig returns a configuration for checking code of pkg, which appends errors to errs.
// resolve supplies the imported packages that are read from source.
func (pkg *Package) TypesConfig(errs *[]types.Error, resolve func(*Package) *Checked) *types.Config {
	return &types.Config{
		GoVersion: checkedVersion(pkg.goVersion()),
		Sizes:     types.SizesFor("gc", pkg.Program.Arch),
		Importer: importerFunc(func(path string) (*types.Package, error) {
			if path == "C" {
				return pkg.cgo(), nil
			}
			return pkg.importOf(path, resolve)
		}),
		Error: func(err error) {
			if e, _ := errors.AsType[types.Error](err); !IsCgoExportError(e) {
				*errs = append(*errs, e)
			}
		},
	}
}

func (pkg *Package) importOf(path string, resolve func(*Package) *Checked) (*types.Package, error) {
	p := pkg.Program
	dep := pkg.Imports[path]
	if p.source[dep] != nil {
		return resolve(p.source[dep]).Types, nil
	}
	exports, err := p.exports()
	if err != nil {
		return nil, err
	}
	if dep != nil {
		return exports[dep.PkgPath], nil
	}
	// Only a named mutant adds an import. Those are never checked concurrently, so no lock is
	// needed.
	if i := slices.IndexFunc(p.Packages, func(other *Package) bool { return other.ID == path }); i >= 0 {
		return p.Packages[i].Checked().Types, nil
	}
	if known := exports[path]; known == nil || !known.Complete() {
		_, err = p.addExports(exports, path)
	}
	return exports[path], err
}

// CheckTexts type-checks the package with the contents of some files replaced, and returns all
// errors. texts maps file names to their new contents. Texts that have passed are not checked again.
func (pkg *Package) CheckTexts(texts map[string]string) []types.Error {
	key := sha256.Sum256(fmt.Appendf(nil, "%q", texts))
	if _, ok := pkg.validTexts.Load(key); ok {
		return nil
	}
	var files []*ast.File
	for _, f := range pkg.Files {
		syntax := f.Syntax
		if text, ok := texts[f.Name]; ok {
			var err error
			if syntax, err = pkg.Program.Parse(f.Name, text); err != nil {
				return []types.Error{{Fset: pkg.Program.Fset, Msg: err.Error()}}
			}
		}
		files = append(files, syntax)
	}
	errs := pkg.checkFiles(files, nil, (*Package).Checked).Errors
	if len(errs) == 0 {
		pkg.validTexts.Store(key, true)
	}
	return errs
}

// CheckFunc reports whether text, a new version of a function in f, type-checks. Its cost depends
// only on the size of the function. It does not report unused imports.
func (f *File) CheckFunc(text string) bool {
	pkg, p := f.Package, f.Package.Program
	var header strings.Builder
	header.WriteString("package " + pkg.Name + ";")
	for _, spec := range f.Syntax.Imports {
		header.WriteString("import " + f.Source(spec) + ";")
	}
	syntax, err := p.Parse(f.Name, header.String()+text)
	if err != nil {
		return false
	}
	defer p.Fset.RemoveFile(p.Fset.File(syntax.FileStart))
	syntax.GoVersion = f.Syntax.GoVersion
	decl, ok := syntax.Decls[len(syntax.Decls)-1].(*ast.FuncDecl)
	if !ok {
		return false
	}
	decl.Name.Name = "_" // the blank name avoids a redeclaration

	var errs []types.Error
	conf := pkg.TypesConfig(&errs, (*Package).Checked)
	conf.DisableUnusedImportCheck = true
	own := pkg.Checked().Types
	p.scopes.Lock()
	defer p.scopes.Unlock()
	_ = types.NewChecker(conf, p.Fset, own, nil).Files([]*ast.File{syntax}) // errs collects the errors
	return len(errs) == 0
}

// CheckExpr reports whether e would be valid at pos, and records its types in info.
func (f *File) CheckExpr(e ast.Expr, pos token.Pos, info *types.Info) bool {
	p, own := f.Package.Program, f.Package.Checked().Types
	p.scopes.Lock()
	defer p.scopes.Unlock()
	err := types.CheckExpr(p.Fset, own, pos, e, info)
	return err == nil || IsCgoExportError(err)
}
