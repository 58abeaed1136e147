package effects

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/redhanded-go/redhanded/mutants/internal/load"
	"github.com/redhanded-go/redhanded/mutants/internal/syntax"
)

// The code in this file walks through one declaration, and records what it uses.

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
		d.accesses.add(otherModules, assigns)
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
	how, part := u.ofVariable(), u.part()
	if how >= passesAddress || part.assigned() {
		d.replaces = append(d.replaces, variable)
	}
	if how == reads && part.assigned() && part.storesReference() {
		d.stores = append(d.stores, variable)
	}
	switch {
	case how == passesReference && f.inLibrary && part.isWritten():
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
