package effects

import (
	"go/token"
	"go/types"
	"slices"

	"github.com/redhanded-go/redhanded/mutants/internal/load"
)

// A graph holds the declarations of a test binary, by the positions of their names.
type graph struct {
	decls map[token.Pos]*declaration
	// methods holds the methods of each type.
	methods map[token.Pos][]*declaration
	atInit  []*declaration
	// initializers holds, for each variable, the declarations of libraries that use it before the tests.
	initializers map[token.Pos][]*declaration
	// changedMaps holds the types of the maps that any declaration may change.
	changedMaps map[string]bool
	// changedStructs holds the structs that any declaration may change through a pointer.
	changedStructs map[structKey]bool
	// replaced holds the variables in [declaration.replaces].
	replaced map[token.Pos]bool
	// assigned holds the resources that any declaration assigns to. Printing to the log
	// changes something only if some code may have redirected it.
	assigned map[Resource]bool
	// plain and tables are [Dependencies.Plain] and [Dependencies.Tables].
	plain, tables map[token.Pos]bool
	// dynamic holds the names of the methods that are likely to be called through an interface.
	dynamic map[string]bool
}

func (s *Suite) graph() *graph {
	g := &graph{decls: map[token.Pos]*declaration{}, methods: map[token.Pos][]*declaration{}}
	g.changedMaps, g.assigned = map[string]bool{}, map[Resource]bool{}
	g.changedStructs, g.replaced = map[structKey]bool{}, map[token.Pos]bool{}
	g.dynamic, g.plain, g.tables = map[string]bool{"Error": true}, map[token.Pos]bool{}, map[token.Pos]bool{}
	imported, isAdded := map[*types.Package]bool{}, map[*load.Package]bool{}
	var queue []*declaration
	addImports := func(pkg *load.Package) {
		for _, dep := range pkg.Checked().Types.Imports() {
			if !imported[dep] {
				imported[dep] = true
				g.addInterfaces(dep)
			}
		}
	}
	for f := range s.Files {
		addImports(f.Package)
		queue = append(queue, s.analysis.files[f].decls()...)
	}
	for ; len(queue) > 0; queue = queue[1:] {
		g.add(queue[0])
		for _, library := range queue[0].libraries {
			if !isAdded[library] {
				isAdded[library] = true
				addImports(library)
				queue = append(queue, s.analysis.libraries.declarations(library)...)
			}
		}
	}
	if fixed, used := g.assigned[randomSource]; used && !fixed {
		g.assigned[randomSource] = s.seedsElsewhere()
	}
	g.atInit = slices.DeleteFunc(g.atInit, func(d *declaration) bool { return d.isVariable && g.onlyComputes(d) })
	g.linkInitializers()
	return g
}

func (g *graph) add(d *declaration) {
	for _, name := range d.callsDynamically {
		g.dynamic[name] = true
	}
	for _, name := range d.names {
		g.decls[name] = d
	}
	for _, name := range d.plain {
		g.plain[name] = true
	}
	for _, name := range d.tables {
		g.tables[name] = true
	}
	for _, t := range d.changesMaps {
		g.changedMaps[t] = true
	}
	for _, key := range d.changesStructs {
		g.changedStructs[key] = true
	}
	for _, name := range d.replaces {
		g.replaced[name] = true
	}
	for r, how := range d.accesses {
		g.assigned[r] = g.assigned[r] || how == assigns
	}
	if d.receiver.IsValid() {
		g.methods[d.receiver] = append(g.methods[d.receiver], d)
	}
	if d.atInit {
		g.atInit = append(g.atInit, d)
	}
}

// onlyComputes reports whether a declaration and the functions that it names change nothing, and call
// nothing through an interface. A test can then reach what it has built only by naming it.
func (g *graph) onlyComputes(root *declaration) bool {
	seen := map[*declaration]bool{root: true}
	for queue := []*declaration{root}; len(queue) > 0; queue = queue[1:] {
		d := queue[0]
		if len(d.callsDynamically)+len(d.lazy) > 0 {
			return false
		}
		for r, how := range d.accesses {
			if r == randomSource || g.resolve(r, how) > reads {
				return false
			}
		}
		for _, name := range slices.Concat(d.references, d.calledAtInit) {
			if next := g.decls[name]; next != nil && !seen[next] {
				seen[next], queue = true, append(queue, next)
			}
		}
	}
	return true
}

// addInterfaces adds the methods of the interfaces that a package declares to g.dynamic.
func (g *graph) addInterfaces(pkg *types.Package) {
	for _, name := range pkg.Scope().Names() {
		if t, ok := pkg.Scope().Lookup(name).Type().Underlying().(*types.Interface); ok {
			for method := range t.Methods() {
				g.dynamic[method.Name()] = true
			}
		}
	}
}

func (g *graph) changesMap(t string) bool { return g.changedMaps[t] || g.changedMaps[anyMap] }

// accesses returns the accesses of the given declarations and of all that they refer
// to. A type refers to all its methods, which covers every call through an interface.
//
// Most of those methods are in no interface, so only reflection could call them. What they
// do to a variable counts as a change, but not as an assignment.
func (g *graph) accesses(from ...*declaration) accessSet {
	return g.accessesWith(passesReference, from)
}

// accessesWith is accesses, with the given access for each variable in [declaration.stores].
func (g *graph) accessesWith(ofStores access, from []*declaration) accessSet {
	w := walk{graph: g, all: accessSet{}, ofStores: ofStores}
	w.seen, w.seenLazy, w.seenAtInit = map[token.Pos]bool{}, map[token.Pos]bool{}, map[token.Pos]bool{}
	for unlikely := w.visit(from, assigns); len(unlikely) > 0; {
		unlikely = w.visit(unlikely, passesReference)
	}
	return w.all
}

// A walk is the state of one call of [graph.accessesWith].
type walk struct {
	*graph
	ofStores                   access
	all                        accessSet
	seen, seenLazy, seenAtInit map[token.Pos]bool
}

// visit adds the accesses of some declarations and of all that they refer to. An access to a variable
// counts as no more than limit. It returns the methods that it has left out, since no call is likely.
func (w walk) visit(from []*declaration, limit access) (unlikely []*declaration) {
	for queue := slices.Clone(from); len(queue) > 0; queue = queue[1:] {
		for r, how := range queue[0].accesses {
			if how = w.resolve(r, how); r.Variable.IsValid() {
				how = min(how, limit)
			}
			w.add(r, how)
		}
		for _, name := range queue[0].stores {
			w.add(Resource{Variable: name}, w.ofStores)
		}
		for _, name := range queue[0].lazy {
			if d := w.decls[name]; d != nil && !w.seenLazy[name] {
				w.seenLazy[name] = true
				queue = append(queue, d.asLazy())
			}
		}
		for _, name := range queue[0].calledAtInit {
			if d := w.decls[name]; d != nil && !w.seenAtInit[name] {
				w.seenAtInit[name] = true
				queue = append(queue, d.asAtInit())
			}
		}
		for _, name := range queue[0].references {
			if w.decls[name] == nil || w.seen[name] {
				continue
			}
			w.seen[name] = true
			queue = append(append(queue, w.decls[name]), w.initializers[name]...)
			for _, method := range w.methods[name] {
				if w.dynamic[method.method] {
					queue = append(queue, method)
				} else {
					unlikely = append(unlikely, method)
				}
			}
		}
	}
	return unlikely
}

// add records an access. Unknown code may share a variable of a library. An access to [randomSource]
// is only chance, unless that has a fixed seed. The writer of a redirected log may read files and settings.
func (w walk) add(r Resource, how access) {
	switch d := w.decls[r.Variable]; {
	case d != nil && d.inLibrary:
		w.all.add(r, how)
		w.all.add(foreign, reads)
		w.all.add(otherModules, reads)
		if how > reads {
			w.all.addUnknown(passesData)
		}
	case r == standardLog && how == assigns:
		w.all.add(r, how)
		w.all.add(Files, reads)
		w.all.add(settings, reads)
	case r != randomSource:
		w.all.add(r, how)
	case w.assigned[r]:
		w.all.add(r, assigns)
		w.all.addUnknown(passesData)
	default:
		w.all.add(chance, reads)
	}
}

// resolve returns what an access amounts to, given the rest of the test binary.
func (g *graph) resolve(r Resource, how access) access {
	switch d := g.decls[r.Variable]; {
	case r.Package != "" && how == passesData && g.assigned[r]:
		return assigns
	case r == standardLog && how == passesData:
		return reads // no code redirects the log, so printing changes nothing
	case d == nil || how >= passesAddress:
	case d.immutableValue && !g.replaced[r.Variable]:
		return reads
	case how == passesReference && d.inLibrary && d.ownStruct != "" && !g.changedStructs[d.ownStruct]:
		return passesData
	case how == passesData && slices.ContainsFunc(d.maps, g.changesMap):
		return passesReference
	}
	return how
}
