package draft

import (
	"cmp"
	"fmt"
	"go/types"
	"slices"
	"strings"

	"github.com/redhanded-go/redhanded/mutants/internal/draft/harm"
	"github.com/redhanded-go/redhanded/mutants/internal/draft/search"
	"github.com/redhanded-go/redhanded/mutants/internal/load"
)

// An api is what the search may use of one package.
type api struct {
	pkg   *load.Package
	style style
	// funcs are the harmless functions of the package, followed by those of its imports that make arguments.
	funcs []*types.Func
	// entries are all the functions that a test could call.
	entries []entry
	// constants have named types, sentinels are errors, and switches are boolean variables.
	constants, sentinels, switches []types.Object
	// imports maps the name of each package that a draft may use to its path.
	imports map[string]string
}

// An entry is a function that a test could call.
type entry struct {
	name string
	// obstacle says why the search does not call it, or is empty.
	obstacle string
	// reaches holds the qualified names of the declarations that it may run.
	reaches map[string]bool
}

// findAPI returns the exported API of a package. Nothing can import a command, so there it
// also returns what the command's tests use.
func findAPI(pkg *load.Package, style style, trusted func(string) bool) *api {
	a := &api{pkg: pkg, style: style, imports: map[string]string{}}
	for _, name := range strings.Fields("bytes context errors reflect strings testing time") {
		a.imports[name] = name
	}
	a.imports["assert"], a.imports["require"] = testify+"assert", testify+"require"
	if style.outer {
		a.imports[pkg.Name] = pkg.PkgPath
	}
	analysis := harm.New(pkg, trusted)
	own := pkg.Checked().Types
	for _, obj := range a.members(own) {
		switch obj := obj.(type) {
		case *types.Func:
			if obj.Name() != "main" {
				a.addEntry(obj, analysis)
			}
		case *types.TypeName:
			for _, method := range a.methodsOf(obj) {
				a.addEntry(method, analysis)
			}
		case *types.Var:
			if types.Identical(obj.Type(), types.Typ[types.Bool]) {
				a.switches = append(a.switches, obj)
			}
		}
	}
	needed := a.parameterTypes()
	for _, from := range slices.Concat([]*types.Package{own}, own.Imports()) {
		if from != own && cmp.Or(a.imports[from.Name()], from.Path()) != from.Path() {
			continue // a draft does not rename imports
		}
		for _, obj := range a.members(from) {
			if a.addValue(obj, needed, analysis) && from != own {
				a.imports[from.Name()] = from.Path()
			}
		}
	}
	return a
}

// members returns the objects of a package that a test may use, in the order of their names.
func (a *api) members(pkg *types.Package) (list []types.Object) {
	for _, name := range pkg.Scope().Names() {
		if obj := pkg.Scope().Lookup(name); a.isVisible(obj) {
			list = append(list, obj)
		}
	}
	return list
}

func (a *api) isVisible(obj types.Object) bool {
	_, isType := obj.(*types.TypeName)
	return obj.Exported() || obj.Pkg().Name() == "main" && (isType || a.style.mentioned[obj.Name()])
}

// methodsOf returns the visible methods that are declared with a type.
func (a *api) methodsOf(name *types.TypeName) []*types.Func {
	named, ok := name.Type().(*types.Named)
	if !ok || name.IsAlias() {
		return nil
	}
	methods := named.Methods()
	if abstract, ok := named.Underlying().(*types.Interface); ok {
		methods = abstract.ExplicitMethods()
	}
	return slices.DeleteFunc(slices.Collect(methods), func(method *types.Func) bool {
		return !a.isVisible(method) || receiverOf(method) != named
	})
}

// receiverOf returns the type of which fn is a method, or nil.
func receiverOf(fn *types.Func) *types.Named {
	if fn.Signature().Recv() == nil {
		return nil
	}
	return namedOf(fn.Signature().Recv().Type())
}

// namedOf returns the named type that t is or points to, or nil.
func namedOf(t types.Type) *types.Named {
	if pointer, ok := types.Unalias(t).(*types.Pointer); ok {
		t = pointer.Elem()
	}
	if named, ok := types.Unalias(t).(*types.Named); ok {
		return named.Origin()
	}
	return nil
}

func shortName(fn *types.Func) string {
	_, name, _ := strings.Cut(harm.QualifiedName(fn), ".")
	return name
}

func (a *api) addEntry(fn *types.Func, analysis *harm.Analysis) {
	e := entry{name: shortName(fn), obstacle: analysis.Of(fn), reaches: analysis.Reaches(fn)}
	switch _, canInstantiate := typeArguments(fn); {
	case !canInstantiate:
		e.obstacle = "has a type parameter that no basic type fits"
	case fn.Name() == "Error" && receiverOf(fn) != nil:
		e.obstacle = "returns the wording of an error"
	case e.obstacle == "":
		a.funcs = append(a.funcs, fn)
	}
	a.entries = append(a.entries, e)
}

// parameterTypes returns the named types in the signatures of the functions, and in their exported fields.
func (a *api) parameterTypes() map[*types.Named]bool {
	found := map[*types.Named]bool{}
	var add func(types.Type)
	add = func(t types.Type) {
		if named := namedOf(t); named != nil {
			if found[named] {
				return
			}
			found[named], t = true, named.Underlying()
		}
		switch t := types.Unalias(t).(type) {
		case interface{ Elem() types.Type }:
			add(t.Elem())
		case *types.Struct:
			for field := range t.Fields() {
				if field.Exported() {
					add(field.Type())
				}
			}
		}
	}
	for _, fn := range a.funcs {
		if receiver := receiverOf(fn); receiver != nil {
			add(receiver)
		}
		for v := range fn.Signature().Params().Variables() {
			add(v.Type())
		}
	}
	return found
}

// addValue adds obj if it is a sentinel, a constant of a named type, or a harmless function
// of another package that makes a needed type. It reports whether it has.
func (a *api) addValue(obj types.Object, needed map[*types.Named]bool, analysis *harm.Analysis) bool {
	isOwn := obj.Pkg() == a.pkg.Checked().Types
	switch obj := obj.(type) {
	case *types.Var:
		if types.Identical(obj.Type(), types.Universe.Lookup("error").Type()) {
			a.sentinels = append(a.sentinels, obj)
			return true
		}
	case *types.Const:
		if named := namedOf(obj.Type()); named != nil && (isOwn || needed[named]) && named.String() != "time.Duration" {
			a.constants = append(a.constants, obj)
			return true
		}
	case *types.Func:
		results := obj.Signature().Results()
		if isOwn || results.Len() == 0 || isGeneric(obj) {
			return false
		}
		made := namedOf(results.At(0).Type())
		if !needed[made] || made.Obj().Pkg() != obj.Pkg() || made.String() == "time.Time" {
			return false
		}
		if _, isStruct := made.Underlying().(*types.Struct); isStruct && analysis.Of(obj) == "" {
			a.funcs = append(a.funcs, obj)
			return true
		}
	}
	return false
}

// entriesOf returns the entries that may run a declaration of the package, the declaration itself first.
func (a *api) entriesOf(name string) []entry {
	entries := slices.DeleteFunc(slices.Clone(a.entries), func(e entry) bool { return !e.reaches[a.pkg.Name+"."+name] })
	if i := slices.IndexFunc(entries, func(e entry) bool { return e.name == name }); i > 0 {
		entries[0], entries[i] = entries[i], entries[0]
	}
	return entries
}

// obstacle says why no call can reach a declaration, or returns "".
func (a *api) obstacle(name string) string {
	entries := a.entriesOf(name)
	_, isConstant := a.pkg.Checked().Types.Scope().Lookup(name).(*types.Const)
	switch {
	case name == "init" || name == "main":
		return "a test cannot call " + name
	case isConstant && len(a.funcs) > 0 || slices.ContainsFunc(entries, func(e entry) bool { return e.obstacle == "" }):
		return ""
	case isConstant:
		return "the package has no function that is shown to be harmless"
	case len(entries) == 0:
		return "no exported function leads to " + name
	}
	return entries[0].name + " is not called, because it " + entries[0].obstacle
}

// noteOn says why a search has found no input for the mutant with the given index, which is in the named declaration.
func (a *api) noteOn(name string, report *search.Report, mutant int) Note {
	switch report.Progress[mutant] {
	case search.Visible:
		return Note{Skipped, "an input was found, but no test of it could be proven"}
	case search.Differed:
		return Note{InVain, "a search has run it, and no result has differed"}
	case search.Reached:
		return Note{InVain, "a search has reached it, and it has never had another value"}
	}
	entries := a.entriesOf(name)
	for _, e := range entries {
		if e.obstacle == "" && report.Uncallable[e.name] == "" {
			return Note{Skipped, "the search has found no input that reaches it"}
		}
	}
	for _, e := range entries {
		if t := report.Uncallable[e.name]; t != "" {
			return Note{Skipped, fmt.Sprintf("%s needs a %s, which the search cannot make", e.name, t)}
		}
	}
	return Note{Skipped, "the search has found no input that reaches it"}
}
