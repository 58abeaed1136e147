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
	// configurers holds, by import path, the declarations that may store code in a package outside the project.
	configurers map[string][]*declaration
	// dynamic holds the names of the methods that the project's interfaces can call.
	dynamic map[string]bool
	// dynamicUsers holds, by the name of a method, the declarations that call it through an interface.
	dynamicUsers map[string][]*declaration
}

// New returns the analysis of the test binary of pkg. A function for which trusted
// returns true is taken to be harmless, with all that it calls. Its name has the form
// "pay.Fee" or "pay.Ledger.Refund".
func New(pkg *load.Package, trusted func(name string) bool) *Analysis {
	a := &Analysis{
		program: pkg.Program, trusted: trusted, foreign: newForeign(pkg.Program), dynamic: map[string]bool{},
		decls: map[token.Pos]*declaration{}, dynamicUsers: map[string][]*declaration{},
		configurers: map[string][]*declaration{},
		users:       map[token.Pos][]*declaration{}, writers: map[token.Pos][]*declaration{},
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
	w.object(fn, called)
	if d := a.decls[fn.Pos()]; d == nil || !a.trusted(d.name) {
		w.value(fn.Signature(), called)
	}
	return w.run()
}

// Reaches returns the names of the declarations that fn mentions, directly or not.
// They have the form "pay.Fee" or "pay.Ledger.Refund".
func (a *Analysis) Reaches(fn *types.Func) map[string]bool {
	w := a.newWalk()
	w.toEnd = true
	w.object(fn, called)
	w.run()
	names := map[string]bool{}
	for v := range w.seen {
		names[v.name] = names[v.name] || v.role != source
	}
	return names
}

// A visit is a declaration that a walk has come to.
type visit struct {
	*declaration
	role role
}

// A typeVisit is the same for a type.
type typeVisit struct {
	types.Type
	role role
}

// A role says why a declaration matters to a call.
type role int

const (
	// called is code that the call may run.
	called role = iota
	// calledOnce is code that runs at most once. It may assign package-level variables.
	calledOnce
	// source is code that may have run before the call, and may have left functions or
	// interfaces in a variable. Only those values matter, and not what it does by itself.
	source
)

// A walk follows the references from one function, breadth first.
type walk struct {
	*Analysis
	queue []visit
	seen  map[visit]bool
	types map[typeVisit]bool
	// climbed holds the declarations that sources has handled.
	climbed map[*declaration]bool
	harm    string
	// toEnd makes the walk go on after it has found harm.
	toEnd bool
}

func (a *Analysis) newWalk() *walk {
	return &walk{Analysis: a, seen: map[visit]bool{}, types: map[typeVisit]bool{}, climbed: map[*declaration]bool{}}
}

func (w *walk) run() string {
	for ; len(w.queue) > 0 && (w.harm == "" || w.toEnd); w.queue = w.queue[1:] {
		v := w.queue[0]
		if w.trusted(v.name) && !w.toEnd {
			continue
		}
		w.found(v.harm)
		if v.role == called {
			w.found(v.lasting)
		}
		for _, ref := range v.references {
			if v.role == called && !ref.once && w.changesReceiver(ref.method, map[*declaration]bool{}) {
				w.found("changes the variable " + QualifiedName(ref.Object))
			}
			switch {
			case v.role == source && ref.immediate:
				fn := ref.Object.(*types.Func)
				if exchangesCode(fn) && !isTestLibrary(fn.Pkg().Path()) && !w.configures(fn) {
					w.object(fn, source)
				}
			case ref.once || v.role == calledOnce:
				w.object(ref.Object, calledOnce)
			default:
				w.object(ref.Object, called)
			}
		}
		for _, t := range v.types {
			w.value(t, v.role)
		}
	}
	return w.harm
}

// changesReceiver reports whether a method of the project, which may be nil, assigns a part
// of its receiver. It may do so through other methods, of which it skips those in seen.
func (a *Analysis) changesReceiver(method types.Object, seen map[*declaration]bool) bool {
	if method == nil {
		return false
	}
	d := a.decls[method.Pos()]
	if d == nil || seen[d] || a.trusted(d.name) {
		return false
	}
	seen[d] = true
	return d.changesReceiver ||
		slices.ContainsFunc(d.onReceiver, func(other types.Object) bool { return a.changesReceiver(other, seen) })
}

func (w *walk) found(harm string) {
	if w.harm == "" {
		w.harm = harm
	}
}

func (w *walk) add(d *declaration, r role) {
	v := visit{d, r}
	if !w.seen[v] {
		w.seen[v] = true
		w.queue = append(w.queue, v)
	}
}

// object follows a mention of a function, a method or a package-level variable.
func (w *walk) object(obj types.Object, r role) {
	d := w.decls[obj.Pos()]
	_, isVar := obj.(*types.Var)
	switch {
	case isAbstract(obj):
	case d == nil:
		w.found(w.foreign.harm(obj))
		w.sources(w.configurers[obj.Pkg().Path()])
	case !isVar:
		w.add(d, r)
	default:
		w.add(d, r)
		if holdsCode(obj.Type()) {
			w.sources(w.writers[obj.Pos()])
		}
	}
}

// sources adds declarations that may store code in a variable. If that code can be one
// of their arguments, it adds their callers too.
func (w *walk) sources(decls []*declaration) {
	for _, d := range decls {
		if w.climbed[d] {
			continue
		}
		w.climbed[d] = true
		w.add(d, source)
		if !d.passesCode {
			continue
		}
		if d.method != "" {
			w.sources(w.dynamicUsers[d.method])
		}
		for _, name := range d.names {
			w.sources(w.users[name])
		}
	}
}

func (w *walk) isDynamic(method string) bool { return w.dynamic[method] || w.foreign.mayCall(method) }

// value follows the methods that an interface could call on a value of type t, or on
// any part of that value.
func (w *walk) value(t types.Type, r role) {
	t = types.Unalias(t)
	if w.types[typeVisit{t, r}] {
		return
	}
	w.types[typeVisit{t, r}] = true
	if named, ok := t.(*types.Named); ok {
		if pkg := named.Obj().Pkg(); r == source && pkg != nil && isTestLibrary(pkg.Path()) {
			return
		}
		for method := range named.Origin().Methods() {
			switch {
			case !w.isDynamic(method.Name()):
			case w.declares(method):
				w.object(method, called)
			case w.foreign.harm(method) != "":
				w.found("uses the type " + QualifiedName(named.Obj()))
			}
		}
		for arg := range named.TypeArgs().Types() {
			w.value(arg, r)
		}
		t = named.Origin().Underlying()
	}
	for _, part := range parts(t, func(field *types.Var) bool {
		return field.Exported() || field.Embedded() || w.declares(field)
	}) {
		w.value(part, r)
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
