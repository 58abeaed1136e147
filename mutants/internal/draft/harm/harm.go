// Package harm shows, from the source, that a function can be called with any input
// and do no harm. Such a function reaches no file, network, process or environment
// variable. It also reads no clock, starts no goroutine and assigns no package-level
// variable, so a test can record its results.
//
// The analysis follows every name that a declaration mentions, whether or not the code
// runs. Calls through functions and interfaces are covered where the value is made: a
// declaration that handles a value of some type is charged with each method of that
// type which an interface could call. That is enough if every argument comes from
// harmless code too. A value can also come from a package-level variable, so a
// declaration that uses one is charged with all code that may have stored something in it.
//
// Whatever the analysis does not know counts as harm.
package harm

import (
	"go/token"
	"go/types"
	"maps"
	"slices"

	"github.com/redhanded-go/redhanded/mutants/internal/load"
)

// An Analysis answers questions about one program. It is not safe for concurrent use.
type Analysis struct {
	program *load.Program
	trusted func(name string) bool
	foreign *foreign
	// decls holds each declaration by the positions of its names. All builds of a
	// package share its syntax, so a position identifies an object.
	decls map[token.Pos]*declaration
	// users holds the declarations that mention a name, and writers those that may
	// store something in a variable.
	users, writers map[token.Pos][]*declaration
	// dynamic holds the names of the methods that the project's interfaces can call.
	dynamic map[string]bool
}

// New returns the analysis of the test binary of pkg. A function for which trusted
// returns true is taken to be harmless, with all that it calls. Its name has the form
// "pay.Fee" or "pay.Ledger.Refund".
func New(pkg *load.Package, trusted func(name string) bool) *Analysis {
	a := &Analysis{
		program: pkg.Program, trusted: trusted, foreign: newForeign(pkg.Program), dynamic: map[string]bool{},
		decls: map[token.Pos]*declaration{},
		users: map[token.Pos][]*declaration{}, writers: map[token.Pos][]*declaration{},
	}
	files := map[*load.File]bool{}
	addFiles(files, pkg)
	for _, suite := range pkg.Program.Suites {
		if suite.Package == pkg.PkgPath {
			maps.Copy(files, suite.Files)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(pkg.Program.Files)) {
		if f := pkg.Program.Files[name]; files[f] {
			a.addFile(f)
		}
	}
	return a
}

// addFiles adds the files of pkg, and of the packages of the project that it imports.
func addFiles(files map[*load.File]bool, pkg *load.Package) {
	if pkg == nil || len(pkg.Files) == 0 || files[pkg.Files[0]] {
		return
	}
	for _, f := range pkg.Files {
		files[f] = true
	}
	for _, dep := range pkg.Imports {
		addFiles(files, pkg.Program.Source(dep))
	}
}

// Of returns the harm that a call of fn may do, as a phrase such as "uses os.Remove",
// or "" if there is none. The answer covers every value of the types in its signature.
func (a *Analysis) Of(fn *types.Func) string {
	w := a.newWalk()
	w.object(fn, false)
	if d := a.decls[fn.Pos()]; d == nil || !a.trusted(d.name) {
		w.value(fn.Signature(), false)
	}
	return w.run()
}

// OfType is like Of, for a value of type t that is passed to harmless code.
func (a *Analysis) OfType(t types.Type) string {
	w := a.newWalk()
	w.value(t, false)
	return w.run()
}

// Reaches returns the names of the declarations that fn mentions, directly or not.
// They have the form "pay.Fee" or "pay.Ledger.Refund".
func (a *Analysis) Reaches(fn *types.Func) map[string]bool {
	w := a.newWalk()
	w.toEnd = true
	w.object(fn, false)
	w.run()
	names := map[string]bool{}
	for v := range w.seen {
		names[v.name] = true
	}
	return names
}

// A visit is a declaration that a walk has come to.
type visit struct {
	*declaration
	// setup is set if the code runs only once, or only before the generated calls.
	// It may then assign package-level variables.
	setup bool
}

// A typeVisit is the same for a type.
type typeVisit struct {
	types.Type
	setup bool
}

// A walk follows the references from one function, breadth first.
type walk struct {
	*Analysis
	queue []visit
	seen  map[visit]bool
	types map[typeVisit]bool
	harm  string
	// toEnd makes the walk go on after it has found harm.
	toEnd bool
}

func (a *Analysis) newWalk() *walk {
	return &walk{Analysis: a, seen: map[visit]bool{}, types: map[typeVisit]bool{}}
}

func (w *walk) run() string {
	for ; len(w.queue) > 0 && (w.harm == "" || w.toEnd); w.queue = w.queue[1:] {
		v := w.queue[0]
		if w.trusted(v.name) && !w.toEnd {
			continue
		}
		w.found(v.harm)
		if !v.setup {
			w.found(v.assigns)
		}
		for _, ref := range v.references {
			w.object(ref.Object, v.setup || ref.once)
		}
		for _, t := range v.types {
			w.value(t, v.setup)
		}
	}
	return w.harm
}

func (w *walk) found(harm string) {
	if w.harm == "" {
		w.harm = harm
	}
}

func (w *walk) add(d *declaration, setup bool) (isNew bool) {
	v := visit{d, setup}
	if w.seen[v] {
		return false
	}
	w.seen[v] = true
	w.queue = append(w.queue, v)
	return true
}

// object follows a mention of a function, a method or a package-level variable.
func (w *walk) object(obj types.Object, setup bool) {
	d := w.decls[obj.Pos()]
	_, isVar := obj.(*types.Var)
	switch {
	case isAbstract(obj):
	case d == nil:
		w.found(w.foreign.harm(obj))
	case !isVar:
		w.add(d, setup)
	case w.add(d, setup) || len(d.names) > 1:
		if holdsCode(obj.Type()) {
			w.sources(w.writers[obj.Pos()], map[*declaration]bool{})
		}
	}
}

// sources adds declarations that may store code in a variable. If that code can be one
// of their arguments, it adds their callers too.
func (w *walk) sources(decls []*declaration, seen map[*declaration]bool) {
	for _, d := range decls {
		if seen[d] {
			continue
		}
		seen[d] = true
		w.add(d, true)
		if !d.passesCode {
			continue
		}
		if d.method != "" && w.isDynamic(d.method) {
			w.found("uses a variable in which " + d.name + " may store any code")
		}
		for _, name := range d.names {
			w.sources(w.users[name], seen)
		}
	}
}

func (w *walk) isDynamic(method string) bool { return w.dynamic[method] || w.foreign.mayCall(method) }

// value follows the methods that an interface could call on a value of type t, or on
// any part of that value.
func (w *walk) value(t types.Type, setup bool) {
	t = types.Unalias(t)
	if w.types[typeVisit{t, setup}] {
		return
	}
	w.types[typeVisit{t, setup}] = true
	if named, ok := t.(*types.Named); ok {
		for method := range named.Origin().Methods() {
			if w.isDynamic(method.Name()) {
				w.object(method, setup)
			}
		}
		for arg := range named.TypeArgs().Types() {
			w.value(arg, setup)
		}
		t = named.Origin().Underlying()
	}
	for _, part := range parts(t, func(field *types.Var) bool {
		return field.Exported() || field.Embedded() || w.declares(field)
	}) {
		w.value(part, setup)
	}
}

// declares reports whether an object comes from one of the program's files.
func (a *Analysis) declares(obj types.Object) bool {
	file := a.program.Fset.File(obj.Pos())
	return file != nil && a.program.Files[file.Name()] != nil
}

// isAbstract reports whether obj is a method of an interface.
func isAbstract(obj types.Object) bool {
	fn, ok := obj.(*types.Func)
	return ok && fn.Signature().Recv() != nil && types.IsInterface(fn.Signature().Recv().Type())
}

// parts returns the types of which an unnamed type consists. Of a struct, it returns
// the fields that follow accepts.
func parts(t types.Type, follow func(*types.Var) bool) (list []types.Type) {
	switch t := t.(type) {
	case *types.Map:
		return []types.Type{t.Key(), t.Elem()}
	case interface{ Elem() types.Type }:
		return []types.Type{t.Elem()}
	case *types.Signature:
		list = []types.Type{t.Params(), t.Results()}
		if t.Recv() != nil {
			list = append(list, t.Recv().Type())
		}
	case *types.Tuple:
		for v := range t.Variables() {
			list = append(list, v.Type())
		}
	case *types.Struct:
		for field := range t.Fields() {
			if follow(field) {
				list = append(list, field.Type())
			}
		}
	}
	return list
}

// holdsCode reports whether a value of type t can contain a function or an interface.
func holdsCode(t types.Type) bool {
	seen := map[types.Type]bool{}
	var holds func(types.Type) bool
	holds = func(t types.Type) bool {
		t = t.Underlying()
		if seen[t] {
			return false
		}
		seen[t] = true
		switch t.(type) {
		case *types.Signature, *types.Interface:
			return true
		}
		return t == types.Typ[types.UnsafePointer] ||
			slices.ContainsFunc(parts(t, func(*types.Var) bool { return true }), holds)
	}
	return holds(t)
}
