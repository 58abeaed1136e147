package recheck

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"
	"strconv"
	"strings"

	"github.com/redhanded-go/redhanded/mutants/internal/load"
	"github.com/redhanded-go/redhanded/mutants/internal/syntax"
)

// A scratch package declares only the names that a fragment uses, with the meanings that they have
// at one location. Checking the fragment there takes time proportional to the fragment's size, and
// does not change the scopes of the real package.
type scratch struct {
	location
	// names is the path to the position at which names are looked up.
	names syntax.Path
	pkg   *types.Package
	// value, if set, returns the new value of a constant, or nil if the value is unchanged.
	value func(*types.Const) constant.Value
}

func newScratch(at location) *scratch {
	own := at.file.Package.Checked().Types
	return &scratch{location: at, names: at.Path, pkg: types.NewPackage(own.Path(), own.Name())}
}

// lookup returns the object that name denotes at the location, or nil.
func (s *scratch) lookup(name string) types.Object {
	for _, n := range slices.Backward(s.names.Up()) {
		switch fn := n.(type) {
		case *ast.FuncDecl:
			n = fn.Type
		case *ast.FuncLit:
			n = fn.Type
		}
		if scope := s.info().Scopes[n]; scope != nil {
			_, obj := scope.LookupParent(name, s.names.Node().Pos())
			return obj
		}
	}
	return nil
}

// bind declares the names that occur under root.
func (s *scratch) bind(root ast.Node) {
	ast.Inspect(root, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.Ident:
			s.bindName(n.Name)
		case *ast.SelectorExpr:
			s.bind(n.X)
			if x, ok := n.X.(*ast.Ident); ok {
				s.bindImported(x.Name, n.Sel.Name)
			}
			return false
		}
		return true
	})
}

func (s *scratch) bindName(name string) {
	if s.pkg.Scope().Lookup(name) != nil {
		return
	}
	switch obj := s.lookup(name).(type) {
	case nil:
	case *types.PkgName:
		imported := types.NewPackage(obj.Imported().Path(), obj.Imported().Name())
		s.pkg.Scope().Insert(types.NewPkgName(token.NoPos, s.pkg, name, imported))
	default:
		if obj.Parent() != types.Universe {
			s.pkg.Scope().Insert(s.current(obj))
		}
	}
}

func (s *scratch) bindImported(pkg, name string) {
	if local, ok := s.pkg.Scope().Lookup(pkg).(*types.PkgName); ok {
		if obj := s.lookup(pkg).(*types.PkgName).Imported().Scope().Lookup(name); obj != nil {
			local.Imported().Scope().Insert(s.current(obj))
		}
	}
}

func (s *scratch) current(obj types.Object) types.Object {
	if c, ok := obj.(*types.Const); ok && s.value != nil {
		if v := s.value(c); v != nil {
			return types.NewConst(c.Pos(), c.Pkg(), c.Name(), c.Type(), v)
		}
	}
	return obj
}

// typeName declares a name for t that cannot collide with a name in the source.
func (s *scratch) typeName(t types.Type) *ast.Ident {
	name := "·" + strconv.Itoa(s.pkg.Scope().Len())
	s.pkg.Scope().Insert(types.NewTypeName(token.NoPos, nil, name, t))
	return ast.NewIdent(name)
}

// unexportedField is part of the error that an unkeyed struct literal causes in a scratch package,
// because the type checker does not treat that package as the one that declares the struct.
const unexportedField = "implicit assignment to unexported field"

// check type-checks a function body. skipped reports that it ignored an unkeyed struct literal.
func (s *scratch) check(results *ast.FieldList, body []ast.Stmt) (info *types.Info, ok, skipped bool) {
	signature := &ast.FuncType{Params: &ast.FieldList{}, Results: results}
	fn := &ast.FuncDecl{Name: blank(), Type: signature, Body: &ast.BlockStmt{List: body}}
	s.bind(fn.Body)
	var errs []types.Error
	info = &types.Info{Types: map[ast.Expr]types.TypeAndValue{}, Defs: map[*ast.Ident]types.Object{}}
	file := &ast.File{Name: ast.NewIdent(s.pkg.Name()), Decls: []ast.Decl{fn}, GoVersion: s.file.Syntax.GoVersion}
	conf := s.file.Package.TypesConfig(&errs, nil)
	_ = types.NewChecker(conf, s.checker.program.Fset, s.pkg, info).Files([]*ast.File{file}) // errs collects the errors
	ok = !slices.ContainsFunc(errs, func(e types.Error) bool { return !strings.Contains(e.Msg, unexportedField) })
	return info, ok, ok && len(errs) > 0
}

// TypesAt type-checks e as a standalone expression in the scope of the node at the end of path. It
// returns the types of e and its parts, and whether e is valid there.
func (c *Checker) TypesAt(f *load.File, path syntax.Path, e ast.Expr) (*types.Info, bool) {
	s := newScratch(location{path, f, c})
	s.bind(e)
	info := &types.Info{Types: map[ast.Expr]types.TypeAndValue{}}
	err := types.CheckExpr(c.program.Fset, s.pkg, token.NoPos, e, info)
	if err != nil && strings.Contains(err.Error(), unexportedField) {
		return info, f.CheckExpr(e, s.Node().Pos(), info)
	}
	return info, err == nil || load.IsCgoExportError(err)
}

func blank() *ast.Ident { return ast.NewIdent("_") }

func discard(e ast.Expr) ast.Stmt {
	return &ast.AssignStmt{Lhs: []ast.Expr{blank()}, Tok: token.ASSIGN, Rhs: []ast.Expr{e}}
}

func declare(kind token.Token, spec *ast.ValueSpec) ast.Stmt {
	return &ast.DeclStmt{Decl: &ast.GenDecl{Tok: kind, Specs: []ast.Spec{spec}}}
}
