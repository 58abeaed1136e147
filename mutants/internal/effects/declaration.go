package effects

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"sync"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/redhanded-go/redhanded/mutants/internal/load"
	"github.com/redhanded-go/redhanded/mutants/internal/syntax"
)

// A declaration is a package-level function, type, or line of variables. All builds
// of a package share its syntax, so a position identifies an object.
type declaration struct {
	// names are the positions of the names that it declares, and references those
	// of the project's declarations that it uses.
	names, references []token.Pos
	// plain holds the variables among names that satisfy isValue.
	plain []token.Pos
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
	// replaces holds the variables that it may give another value. A test that does so is a setup
	// test of their users anyway, and does not count here.
	replaces []token.Pos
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
	for _, name := range v.Names {
		if t := f.info().TypeOf(name); t != nil {
			d.maps = append(d.maps, mapsIn(t)...)
		}
		if isValue(f.info().TypeOf(name)) {
			d.plain = append(d.plain, name.Pos())
		}
	}
	if len(v.Names) == 1 && len(v.Values) == 1 {
		// Any package may replace a function that a library exports.
		isHook := f.inLibrary && v.Names[0].IsExported() && !types.IsInterface(f.info().TypeOf(v.Names[0]))
		d.immutableValue = isImmutableValue(f.info(), v.Values[0]) && !isHook
		d.ownStruct = plainStruct(f.info().TypeOf(v.Names[0]))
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

// declarationOf returns the declaration of the code under root. If atInit is set, that runs before the tests.
func (f *file) declarationOf(root ast.Node, atInit bool, names ...*ast.Ident) *declaration {
	d := &declaration{accesses: accessSet{}, inLibrary: f.inLibrary}
	for _, name := range names {
		d.names = append(d.names, name.Pos())
	}
	fn, isFunc := root.(*ast.FuncDecl)
	if f.Package.UsesCgo() || isFunc && fn.Body == nil {
		d.accesses.addUnknown(passesData) // some of the code is in C, in assembly or in another package
	}
	if !f.Package.UsesCgo() && len(f.Package.Checked().Errors) > 0 {
		d.accesses.addUnknown(assigns) // without types, nothing is known
	}
	if UsesMapOrder(f.info(), root) || syntax.Contains[*ast.SelectStmt](root) {
		d.accesses.add(chance, reads)
	}
	_, d.isVariable = root.(*ast.ValueSpec)
	ast.PreorderStack(root, nil, func(n ast.Node, parents []ast.Node) bool {
		if _, ok := n.(*ast.GoStmt); ok {
			d.accesses.add(Process, passesData)
			d.accesses.add(processors, reads)
		}
		d.changesMaps = append(d.changesMaps, f.mapsChangedBy(n)...)
		if e, ok := n.(ast.Expr); ok {
			u := use{f.info(), append(parents, e), atInit}
			if key := plainStruct(f.info().TypeOf(e)); key != "" && !f.onlyReadsStruct(u) {
				d.changesStructs = append(d.changesStructs, key)
			}
			if id, ok := e.(*ast.Ident); ok {
				d.addUse(f, u, f.info().Uses[id], names[0].Name == "_")
			}
		}
		return true
	})
	if f.inLibrary && d.accesses[foreign] > reads {
		d.accesses.add(belowLibraries, assigns)
	}
	slices.Sort(d.references)
	d.references = slices.Compact(d.references)
	return d
}

// addUse records the use of an object, which may be nil, in the file f. isBlank is set if d declares the name _.
func (d *declaration) addUse(f *file, u use, obj types.Object, isBlank bool) {
	fn, isFunc := obj.(*types.Func)
	if obj == nil || obj.Pkg() == nil || !isFunc && obj.Parent() != obj.Pkg().Scope() {
		return
	}
	if isFunc && fn.Signature().Recv() != nil && types.IsInterface(fn.Signature().Recv().Type()) {
		d.callsDynamically = append(d.callsDynamically, fn.Name())
		if mayBeOfTest(fn) {
			u.addForeign(types.NewFunc(token.NoPos, packageTesting, fn.Name(), fn.Signature()), d.accesses)
		}
	}
	_, isVariable := obj.(*types.Var)
	at := d.locate(f, obj)
	isOutside := !at.IsValid() || at != obj.Pos() // it is neither in the project nor in the package of f
	if isVariable && isOutside && u.part().assigned() {
		d.accesses.addUnknown(assigns)
	}
	switch {
	case !at.IsValid():
		u.addForeign(obj, d.accesses)
		d.atInit = d.atInit || d.isVariable && isFunc && isBlank
	case isFunc && u.call() == nil && u.runsOnce():
		d.lazy = append(d.lazy, at)
	case isFunc && u.isCalledAtInit():
		d.calledAtInit = append(d.calledAtInit, at)
		d.atInit = d.atInit || d.isVariable && (!isOutside || isBlank)
	default:
		if isVariable {
			d.addVariable(f, u, at)
		}
		d.references = append(d.references, at)
		// A constant has no declaration here, so refer to its type directly.
		if named, ok := types.Unalias(obj.Type()).(*types.Named); ok && named.Obj().Pkg() != nil {
			d.references = append(d.references, d.locate(f, named.Obj()))
		}
	}
}

// addVariable records what a use in the file f does to a variable.
func (d *declaration) addVariable(f *file, u use, variable token.Pos) {
	how := u.ofVariable()
	if (how >= passesAddress || u.part().assigned()) && (u.atInit || !f.IsTest()) {
		d.replaces = append(d.replaces, variable)
	}
	switch {
	case how == passesReference && f.inLibrary && u.part().isWritten():
		how = passesData
	case u.runsOnce():
		how = min(how, passesReference)
	}
	d.accesses.add(Resource{Variable: variable}, how)
}

// declares reports whether an object comes from one of the program's files.
func declares(p *load.Program, obj types.Object) bool {
	file := p.Fset.File(obj.Pos())
	return file != nil && p.Files[file.Name()] != nil
}
