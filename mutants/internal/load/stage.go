package load

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"
	"strconv"
	"strings"
)

// A place is a node of a file, and the way down to it.
type place struct {
	file *File
	path []ast.Node
}

func (p place) node() ast.Node    { return p.path[len(p.path)-1] }
func (p place) parent() ast.Node  { return p.path[len(p.path)-2] }
func (p place) info() *types.Info { return p.file.Package.Checked().Info }

// A stage is a package that declares only the names that a piece of code needs,
// with the meanings that they have at one place. To check the piece there costs
// as much as the piece, whatever stands around it, and adds nothing to the real scopes.
type stage struct {
	place
	// names leads to where names are looked up.
	names []ast.Node
	pkg   *types.Package
	// value gives another value for a constant, or nil. It may itself be nil.
	value func(*types.Const) constant.Value
}

func newStage(at place) *stage {
	own := at.file.Package.Checked().Types
	return &stage{place: at, names: at.path, pkg: types.NewPackage(own.Path(), own.Name())}
}

// lookup returns what a name means at the place, or nil.
func (s *stage) lookup(name string) types.Object {
	scopes, last := s.info().Scopes, len(s.names)-1
	for _, n := range slices.Backward(s.names[:last]) {
		switch fn := n.(type) {
		case *ast.FuncDecl:
			n = fn.Type
		case *ast.FuncLit:
			n = fn.Type
		}
		if scope := scopes[n]; scope != nil {
			_, obj := scope.LookupParent(name, s.names[last].Pos())
			return obj
		}
	}
	return nil
}

// bind declares the names that occur under root.
func (s *stage) bind(root ast.Node) {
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

func (s *stage) bindName(name string) {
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

func (s *stage) bindImported(pkg, name string) {
	if staged, ok := s.pkg.Scope().Lookup(pkg).(*types.PkgName); ok {
		if obj := s.lookup(pkg).(*types.PkgName).Imported().Scope().Lookup(name); obj != nil {
			staged.Imported().Scope().Insert(s.current(obj))
		}
	}
}

func (s *stage) current(obj types.Object) types.Object {
	if c, ok := obj.(*types.Const); ok && s.value != nil {
		if v := s.value(c); v != nil {
			return types.NewConst(c.Pos(), c.Pkg(), c.Name(), c.Type(), v)
		}
	}
	return obj
}

// typeName returns a name for t that no source can have.
func (s *stage) typeName(t types.Type) *ast.Ident {
	name := "·" + strconv.Itoa(s.pkg.Scope().Len())
	s.pkg.Scope().Insert(types.NewTypeName(token.NoPos, nil, name, t))
	return ast.NewIdent(name)
}

// foreignField is in the error that a literal without keys causes on a stage,
// for the type checker does not take a stage for the struct's own package.
const foreignField = "implicit assignment to unexported field"

// check checks a function's body. passed says that it passed over a literal
// without keys, since a stage cannot judge one.
func (s *stage) check(results *ast.FieldList, body []ast.Stmt) (info *types.Info, ok, passed bool) {
	pkg := s.file.Package
	fn := &ast.FuncDecl{Name: blank(), Type: &ast.FuncType{Params: &ast.FieldList{}, Results: results}, Body: &ast.BlockStmt{List: body}}
	s.bind(fn.Body)
	var errs []types.Error
	info = &types.Info{Types: map[ast.Expr]types.TypeAndValue{}, Defs: map[*ast.Ident]types.Object{}}
	file := &ast.File{Name: ast.NewIdent(s.pkg.Name()), Decls: []ast.Decl{fn}, GoVersion: s.file.Syntax.GoVersion}
	_ = types.NewChecker(pkg.typesConfig(&errs, nil), pkg.program.Fset, s.pkg, info).Files([]*ast.File{file}) // errs has them
	ok = !slices.ContainsFunc(errs, func(e types.Error) bool { return !strings.Contains(e.Msg, foreignField) })
	return info, ok, ok && len(errs) > 0
}

// TypesAt returns the types that e and its parts would have by themselves in
// the place of the end of path, and whether e would be valid there.
func (f *File) TypesAt(path []ast.Node, e ast.Expr) (*types.Info, bool) {
	s := newStage(place{f, path})
	s.bind(e)
	info := &types.Info{Types: map[ast.Expr]types.TypeAndValue{}}
	err := types.CheckExpr(f.Package.program.Fset, s.pkg, token.NoPos, e, info)
	if err != nil && strings.Contains(err.Error(), foreignField) {
		return info, f.CheckExpr(e, s.node().Pos(), info)
	}
	return info, err == nil || strings.HasSuffix(err.Error(), cgoNoise)
}

func blank() *ast.Ident { return ast.NewIdent("_") }

func discard(e ast.Expr) ast.Stmt {
	return &ast.AssignStmt{Lhs: []ast.Expr{blank()}, Tok: token.ASSIGN, Rhs: []ast.Expr{e}}
}

func declare(kind token.Token, spec *ast.ValueSpec) ast.Stmt {
	return &ast.DeclStmt{Decl: &ast.GenDecl{Tok: kind, Specs: []ast.Spec{spec}}}
}
