package effects

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/redhanded-go/redhanded/mutants/internal/load"
)

// A resource is something that outlasts a test: a variable of a package, known
// by the place of its name, or one of these.
type resource token.Pos

const (
	// process is what every test depends on: the environment, the variables of
	// other modules, and goroutines that are still running.
	process resource = -1 - iota
	// outside is all that other modules and the system keep.
	outside
	// files are those whose paths the source does not spell out. A test that
	// makes a tempDir is taken to keep them there.
	files
	tempDir
)

// An access is what code does to a resource. Each says more than the one before.
type access uint8

const (
	untouched access = iota
	reads
	// mayChange means that the resource gets to where it cannot be followed.
	mayChange
	changes
)

type accessSet map[resource]access

func (f accessSet) add(r resource, how access) { f[r] = max(f[r], how) }

// A declaration is a function, a type or a line of variables, at the top of a file.
// The builds of a package share their syntax, so places identify their objects.
type declaration struct {
	names, references []token.Pos
	// receiver is the type that it is a method of.
	receiver token.Pos
	// atInit says that it runs before the tests, and may do more than get a value.
	atInit   bool
	accesses accessSet
}

func declaredAt(d load.Decl) token.Pos { return d.Syntax().(*ast.FuncDecl).Name.Pos() }

func (f *file) declarations() (decls []*declaration) {
	for _, decl := range f.Syntax.Decls {
		switch decl := decl.(type) {
		case *ast.FuncDecl:
			u := f.declarationOf(decl, decl.Name)
			if u.atInit = runsAtInit(decl); decl.Recv != nil {
				u.receiver = f.receiver(decl)
			}
			if decl.Body == nil {
				u.accesses.add(process, mayChange) // it is assembly, or another package's
			}
			decls = append(decls, u)
		case *ast.GenDecl:
			for _, spec := range decl.Specs {
				if t, ok := spec.(*ast.TypeSpec); ok {
					decls = append(decls, f.declarationOf(t, t.Name))
				} else if v, ok := spec.(*ast.ValueSpec); ok && decl.Tok == token.VAR {
					decls = append(decls, f.declarationOf(v, v.Names...))
				}
			}
		}
	}
	return decls
}

func (f *file) receiver(method *ast.FuncDecl) token.Pos {
	for n := range ast.Preorder(method.Recv.List[0].Type) {
		if id, ok := n.(*ast.Ident); ok && f.Package.Checked().Info.Uses[id] != nil {
			if named, ok := types.Unalias(f.Package.Checked().Info.Uses[id].Type()).(*types.Named); ok {
				return named.Obj().Pos()
			}
		}
	}
	return token.NoPos
}

func (f *file) declarationOf(root ast.Node, names ...*ast.Ident) *declaration {
	u, checked := &declaration{accesses: accessSet{}}, f.Package.Checked()
	for _, name := range names {
		u.names = append(u.names, name.Pos())
	}
	if f.Package.UsesCgo() {
		u.accesses.add(process, mayChange)
	} else if len(checked.Errors) > 0 {
		u.accesses.add(process, changes) // there is no telling
	}
	_, isVar := root.(*ast.ValueSpec)
	ast.PreorderStack(root, nil, func(n ast.Node, parents []ast.Node) bool {
		if _, ok := n.(*ast.GoStmt); ok {
			u.accesses.add(process, mayChange)
		}
		id, _ := n.(*ast.Ident)
		obj := checked.Info.Uses[id]
		if obj == nil || obj.Pkg() == nil {
			return true
		}
		use := use{checked.Info, append(parents, id)}
		_, isFunc := obj.(*types.Func)
		v, _ := obj.(*types.Var)
		switch ours := declares(f.program, obj); {
		case !isFunc && obj.Parent() != obj.Pkg().Scope():
		case !ours && (isFunc || v != nil):
			use.ofOther(obj, u.accesses)
			u.atInit = u.atInit || isVar && names[0].Name == "_" && isFunc
		case v != nil:
			u.accesses.add(resource(v.Pos()), use.ofVariable())
			fallthrough
		case ours:
			u.references = append(u.references, obj.Pos())
			u.atInit = u.atInit || isVar && isFunc && use.call() != nil && !use.inLiteral()
		}
		return true
	})
	slices.Sort(u.references)
	u.references = slices.Compact(u.references)
	return u
}

// declares reports whether an object comes from one of the program's files.
func declares(p *load.Program, obj types.Object) bool {
	file := p.Fset.File(obj.Pos())
	return file != nil && p.Files[file.Name()] != nil
}
