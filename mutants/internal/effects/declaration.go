package effects

import (
	"go/ast"
	"go/token"
	"go/types"
	"sync"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/redhanded-go/redhanded/mutants/internal/load"
	"github.com/redhanded-go/redhanded/mutants/internal/syntax"
)

// A declaration is a package-level function, type, or line of variables. All builds
// of a package share its syntax, so a position identifies an object.
type declaration struct {
	// names are the positions of the names that it declares, and references those
	// of the declarations that it uses, in the project or in libraries.
	names, references []token.Pos
	// plain and tables hold the variables among names that satisfy isValue and isTable.
	plain, tables []token.Pos
	// lazy holds the functions that it passes to [sync.Once.Do]. They are not in references.
	lazy []token.Pos
	// calledAtInit holds the functions that it calls before the tests. They are not in references either.
	calledAtInit []token.Pos
	// asAtInit returns the declaration of a function as it counts for such a call. Its assignments
	// then only give variables their initial values.
	asAtInit func() *declaration
	// receiver is the type that it is a method of, and method is its name.
	receiver token.Pos
	method   string
	// callsDynamically holds the names of the methods that it calls through interfaces.
	callsDynamically []string
	// atInit is set if it runs before the tests, and may do more than compute a value.
	atInit bool
	// libraries holds the other libraries that it refers to. inLibrary is set if it is part of one.
	libraries []*load.Package
	inLibrary bool
	// ownStruct is the plain struct that its only variable points to. changesStructs holds those
	// that it may change through a pointer.
	ownStruct      structKey
	changesStructs []structKey
	// replaces holds the variables that it may give a value which can be modified, even at init. stores holds
	// those in which it puts a reference at init. They may then share something with other variables.
	replaces, stores []token.Pos
	// isVariable is set for a line of variables.
	isVariable bool
	// immutableValue is set for variables whose initial values cannot be modified.
	immutableValue bool
	accesses       accessSet
	// maps holds the map types in the variables that it declares, and changesMaps
	// the types of the maps that it may change.
	maps, changesMaps []string
}

// asLazy returns the declaration of a function as it counts when [sync.Once.Do] calls it. It
// gives variables their initial values, whichever test comes first. So a trace can show that
// a test is no setup test on its account.
func (d *declaration) asLazy() *declaration {
	lazy := &declaration{references: d.references, lazy: d.lazy, accesses: accessSet{}}
	for r, how := range d.accesses {
		if lazy.accesses[r] = how; r.Variable.IsValid() {
			lazy.accesses[r] = min(how, passesReference)
		}
	}
	return lazy
}

func declaredAt(d load.Decl) token.Pos { return d.Syntax().(*ast.FuncDecl).Name.Pos() }

func runsAtInit(fn *ast.FuncDecl) bool {
	return fn.Recv == nil && fn.Name.Name == "init" || syntax.RunsTests(fn)
}

func (f *file) declarations() (decls []*declaration) {
	for _, decl := range f.Syntax.Decls {
		switch decl := decl.(type) {
		case *ast.FuncDecl:
			d := f.functionOf(decl, runsAtInit(decl))
			d.asAtInit = sync.OnceValue(func() *declaration { return f.functionOf(decl, true) })
			decls = append(decls, d)
		case *ast.GenDecl:
			for _, spec := range decl.Specs {
				if t, ok := spec.(*ast.TypeSpec); ok {
					decls = append(decls, f.declarationOf(t, false, t.Name))
				} else if v, ok := spec.(*ast.ValueSpec); ok && decl.Tok == token.VAR {
					decls = append(decls, f.variablesOf(v))
				}
			}
		}
	}
	return decls
}

// functionOf returns the declaration of a function. If atInit is set, it runs before the tests.
func (f *file) functionOf(fn *ast.FuncDecl, atInit bool) *declaration {
	d := f.declarationOf(fn, atInit, fn.Name)
	d.atInit = atInit
	if fn.Recv != nil {
		d.receiver, d.method = f.receiver(fn), fn.Name.Name
	}
	return d
}

// variablesOf returns the declaration of a line of variables.
func (f *file) variablesOf(v *ast.ValueSpec) *declaration {
	d := f.declarationOf(v, true, v.Names...)
	var notPlain []token.Pos
	for _, name := range v.Names {
		if t := f.info().TypeOf(name); t != nil {
			d.maps = append(d.maps, mapsIn(t)...)
		}
		if isTable(f.info().TypeOf(name)) {
			d.tables = append(d.tables, name.Pos())
		}
		if isValue(f.info().TypeOf(name)) {
			d.plain = append(d.plain, name.Pos())
		} else if name.Name != "_" {
			notPlain = append(notPlain, name.Pos())
		}
	}
	if len(v.Values) == 1 && len(notPlain) > 1 {
		d.stores = append(d.stores, notPlain...) // the results of one call may share something
	}
	if len(v.Names) == 1 && len(v.Values) == 1 {
		t, value := f.info().TypeOf(v.Names[0]), v.Values[0]
		// Any package may replace a variable that a library exports, although none does so with an error.
		if !f.inLibrary || !v.Names[0].IsExported() || t.String() == "error" {
			d.immutableValue = isImmutableValue(f.info(), value) || isValueInInterface(t, f.info().TypeOf(value))
		}
		d.ownStruct = plainStruct(t)
	}
	return d
}

func (f *file) info() *types.Info { return f.Package.Checked().Info }

var errorConstructors = names{"errors": {"New"}, "fmt": {"Errorf"}}

// isImmutableValue reports whether e is a plain error, or a function that captures nothing.
func isImmutableValue(info *types.Info, e ast.Expr) bool {
	switch e := e.(type) {
	case *ast.FuncLit:
		return true
	case *ast.CallExpr:
		fn := typeutil.StaticCallee(info, e)
		return fn != nil && errorConstructors.has(fn.Pkg().Path(), fn.Name())
	case *ast.IndexExpr:
		return isImmutableValue(info, e.X)
	case *ast.SelectorExpr:
		return info.Selections[e] == nil && isImmutableValue(info, e.Sel)
	case *ast.Ident:
		_, isFunc := info.Uses[e].(*types.Func)
		return isFunc
	}
	return false
}

// isValueInInterface reports whether a variable is an interface, and gets a value that satisfies isValue.
func isValueInInterface(variable, value types.Type) bool {
	return variable != nil && types.IsInterface(variable) && isValue(value)
}

func (f *file) receiver(method *ast.FuncDecl) token.Pos {
	for n := range ast.Preorder(method.Recv.List[0].Type) {
		if id, ok := n.(*ast.Ident); ok && f.info().Uses[id] != nil {
			if named, ok := types.Unalias(f.info().Uses[id].Type()).(*types.Named); ok {
				return named.Obj().Pos()
			}
		}
	}
	return token.NoPos
}
