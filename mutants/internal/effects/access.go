package effects

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/redhanded-go/redhanded/mutants/internal/syntax"
)

// A use is an expression, with the path that leads to it from its declaration.
type use struct {
	info *types.Info
	path []ast.Node
	// atInit is set if the declaration runs before the tests, or as TestMain.
	atInit bool
}

func (u use) node() ast.Node   { return u.path[len(u.path)-1] }
func (u use) parent() ast.Node { return u.path[len(u.path)-2] }
func (u use) up() use          { return use{u.info, u.path[:len(u.path)-1], u.atInit} }

// qualified returns the selector expression that ends in the used name, or u itself.
func (u use) qualified() use {
	if selector, ok := u.parent().(*ast.SelectorExpr); ok && selector.Sel == u.node() {
		return u.up()
	}
	return u
}

// call returns the call of the function that is used, or nil.
func (u use) call() *ast.CallExpr {
	for u = u.qualified(); ; u = u.up() {
		switch parent := u.parent().(type) {
		case *ast.ParenExpr, *ast.IndexExpr, *ast.IndexListExpr:
		case *ast.CallExpr:
			if parent.Fun == u.node() {
				return parent
			}
			return nil
		default:
			return nil
		}
	}
}

func (u use) inLiteral() bool {
	return slices.ContainsFunc(u.path, func(n ast.Node) bool {
		_, ok := n.(*ast.FuncLit)
		return ok
	})
}

// runsAtInit reports whether the use is part of the initialization of its package, or of TestMain.
func (u use) runsAtInit() bool { return u.atInit && !u.inLiteral() }

// isCalledAtInit reports whether the use calls a function during that initialization, and waits for it.
func (u use) isCalledAtInit() bool {
	return u.runsAtInit() && u.call() != nil && !slices.ContainsFunc(u.path, syntax.Is[*ast.GoStmt])
}

// part returns the use of the field or element that is selected from the variable.
func (u use) part() use {
	for u = u.qualified(); ; u = u.up() {
		var whole ast.Node
		switch parent := u.parent().(type) {
		case *ast.ParenExpr, *ast.StarExpr:
			continue
		case *ast.SelectorExpr:
			if selection := u.info.Selections[parent]; selection != nil && selection.Kind() == types.FieldVal {
				whole = parent.X
			}
		case *ast.IndexExpr:
			whole = parent.X
		case *ast.SliceExpr:
			whole = parent.X
		}
		if whole != u.node() {
			return u
		}
	}
}

// ofVariable returns what the use does to a package-level variable, or to anything
// that the variable points to.
func (u use) ofVariable() access {
	u = u.part()
	e := u.node().(ast.Expr)
	t := u.info.TypeOf(e)
	if u.assigned() {
		if u.runsAtInit() {
			return reads // this gives it its initial value; see also declaration.stores
		}
		return assigns
	}
	switch parent := u.parent().(type) {
	case *ast.BinaryExpr:
		return reads
	case *ast.UnaryExpr:
		if call, ok := u.up().parent().(*ast.CallExpr); ok && parent.Op == token.AND && u.callsOwnFunction(call) {
			return passesAddress
		}
		if parent.Op == token.AND || parent.Op == token.ARROW {
			return assigns
		}
	case *ast.SendStmt:
		if parent.Chan == e {
			return assigns
		}
	case *ast.RangeStmt:
		if _, isChan := t.Underlying().(*types.Chan); isChan {
			return assigns
		}
		if holdsValues(t) {
			return reads
		}
	case *ast.SelectorExpr:
		_, isStruct := t.Underlying().(*types.Struct) // a method can replace a time.Time
		if method := u.info.Selections[parent]; method != nil && takesPointer(method.Obj()) &&
			(isStruct || !isImmutable(t)) {
			return ofMethod(method.Obj(), t)
		}
	case *ast.CallExpr:
		if how := u.ofArgument(parent); how != unknownAccess {
			return how
		}
	}
	switch {
	case isValue(t):
		return reads
	case isTable(t):
		return passesData
	}
	return passesReference
}

// callsOwnFunction reports whether call names a function of its own package.
func (u use) callsOwnFunction(call *ast.CallExpr) bool {
	id, _ := call.Fun.(*ast.Ident)
	_, ok := u.info.Uses[id].(*types.Func)
	return ok
}

func (u use) assigned() bool {
	switch parent := u.parent().(type) {
	case *ast.AssignStmt:
		return slices.Contains(parent.Lhs, u.node().(ast.Expr))
	case *ast.IncDecStmt:
		return true
	case *ast.RangeStmt:
		return parent.X != u.node()
	}
	return false
}

// storesReference reports whether an assignment to u can store a reference, as a value or as the key of a map.
func (u use) storesReference() bool {
	for n := range ast.Preorder(u.node()) {
		if index, ok := n.(*ast.IndexExpr); ok && !isValue(u.info.TypeOf(index.Index)) {
			return true
		}
	}
	return !isValue(u.info.TypeOf(u.node().(ast.Expr)))
}

// ofMethod returns what a method with a pointer receiver does to a variable of type t.
func ofMethod(method types.Object, t types.Type) access {
	if pkg := method.Pkg(); pkg == nil || pkg.Path() != "sync" && pkg.Path() != "sync/atomic" {
		return passesReference
	}
	// Unless there is a bug, a lock or a pool is left as it was found.
	harmless := []string{"Lock", "Unlock", "RLock", "RUnlock"}
	if method.Name() == "Load" && isValue(method.Type().(*types.Signature).Results()) {
		return reads
	}
	if isOnceDo(method) {
		return passesReference // it makes no difference which test comes first
	}
	if slices.Contains(harmless, method.Name()) || strings.HasSuffix(t.String(), "sync.Pool") {
		return passesData
	}
	return assigns
}

func isOnceDo(obj types.Object) bool {
	fn, ok := obj.(*types.Func)
	return ok && fn.FullName() == "(*sync.Once).Do"
}

// runsOnce reports whether the use is the argument of [sync.Once.Do], or lies in that argument.
func (u use) runsOnce() bool {
	return slices.ContainsFunc(u.path, func(n ast.Node) bool {
		call, ok := n.(*ast.CallExpr)
		return ok && call.Lparen < u.node().Pos() && isOnceDo(typeutil.Callee(u.info, call))
	})
}

func takesPointer(method types.Object) bool {
	receiver := method.(*types.Func).Signature().Recv().Type()
	_, ok := receiver.(*types.Pointer)
	return ok || types.IsInterface(receiver)
}

// ofArgument returns what a well-known function does to the argument that is
// used, or unknownAccess.
func (u use) ofArgument(call *ast.CallExpr) access {
	e := u.node().(ast.Expr)
	at, reading := slices.Index(call.Args, e), false
	switch callee := typeutil.Callee(u.info, call).(type) {
	case nil:
		reading = u.info.Types[call.Fun].IsType() && isValue(u.info.TypeOf(call))
	case *types.Builtin:
		switch callee.Name() {
		case "len", "cap":
			return reads
		case "delete", "clear", "close", "copy", "append":
			if at == 0 && callee.Name() != "append" {
				return assigns
			}
			copiesElements := at > 0 && (callee.Name() == "copy" || call.Ellipsis.IsValid())
			reading = copiesElements && holdsValues(u.info.TypeOf(e))
		}
	case *types.Func:
		switch {
		case callee.Signature().Recv() != nil:
			// Even a Write method may change its argument once a mutant drops a copy.
		case callee.Pkg().Path() == "bytes":
			reading = holdsValues(u.info.TypeOf(e)) && (at > 0 || isValue(u.info.TypeOf(call)))
		default:
			reading = readOnly.has(callee.Pkg().Path(), callee.Name()) &&
				(holdsValues(u.info.TypeOf(e)) || callee.Name() == "DeepEqual")
		}
	}
	if reading {
		return reads
	}
	return unknownAccess
}

// readOnly lists functions that only read their arguments.
var readOnly = names{
	"reflect": {"DeepEqual"},
	"slices":  {"Contains", "Equal", "Index", "BinarySearch", "Clone", "Concat"},
	"strings": {"Join"},
	"sort":    {"Search"},
}

// isValue reports whether a copy of a value gives no way to change the original.
func isValue(t types.Type) bool {
	if t == nil || isImmutable(t) {
		return t != nil
	}
	switch t := t.Underlying().(type) {
	case *types.Basic:
		return t.Kind() != types.UnsafePointer
	case *types.Array:
		return isValue(t.Elem())
	case *types.Tuple: // the type of a map lookup with two results
		return t.Len() > 0 && isValue(t.At(0).Type())
	case *types.Struct:
		for field := range t.Fields() {
			if !isValue(field.Type()) {
				return false
			}
		}
		return true
	}
	return false
}

// isTable reports whether the only references in t are maps of plain values.
func isTable(t types.Type) bool {
	if t == nil || isValue(t) {
		return t != nil
	}
	switch u := t.Underlying().(type) {
	case *types.Map:
		return holdsValues(u)
	case *types.Struct:
		for field := range u.Fields() {
			if !isTable(field.Type()) {
				return false
			}
		}
		return true
	}
	return false
}

// mapsIn returns the map types in a type that satisfies isTable.
func mapsIn(t types.Type) (found []string) {
	switch u := t.Underlying().(type) {
	case *types.Map:
		return []string{u.String()}
	case *types.Struct:
		for field := range u.Fields() {
			found = append(found, mapsIn(field.Type())...)
		}
	}
	return found
}

// anyMap stands for a type that can hold a map of any type.
const anyMap = "any"

// mapsChangedBy returns the types of the maps that the node n itself may change.
func (f *file) mapsChangedBy(n ast.Node) (found []string) {
	add := func(e ast.Expr) {
		switch t := f.info().TypeOf(e); t.(type) {
		case nil:
		case *types.TypeParam:
			found = append(found, anyMap)
		default:
			if pointer, ok := t.Underlying().(*types.Pointer); ok {
				t = pointer.Elem()
			}
			found = append(found, mapsIn(t)...)
		}
	}
	var targets []ast.Expr
	switch n := n.(type) {
	case *ast.AssignStmt:
		targets = n.Lhs
	case *ast.IncDecStmt:
		targets = []ast.Expr{n.X}
	case *ast.CallExpr:
		callee := typeutil.Callee(f.info(), n)
		if callee != nil && callee.Name() != "len" && !declares(f.program, callee) {
			for _, arg := range n.Args {
				add(arg)
			}
		}
	}
	for _, target := range targets {
		if index, ok := ast.Unparen(target).(*ast.IndexExpr); ok {
			add(index.X)
		}
	}
	return found
}

// holdsValues reports whether t is a slice or map whose elements satisfy isValue.
func holdsValues(t types.Type) bool {
	switch t := t.Underlying().(type) {
	case *types.Slice:
		return isValue(t.Elem())
	case *types.Map:
		return isValue(t.Key()) && isValue(t.Elem())
	}
	return false
}

// immutableTypes contain pointers, but their values never change.
var immutableTypes = []string{
	"reflect.Type", "time.Time", "*time.Location", "*regexp.Regexp", "*strings.Replacer", "*unicode.RangeTable",
	"*encoding/base32.Encoding", "*encoding/base64.Encoding",
}

func isImmutable(t types.Type) bool {
	switch t := types.Unalias(t).(type) {
	case *types.Named:
		return slices.Contains(immutableTypes, t.String())
	case *types.Pointer:
		return slices.Contains(immutableTypes, t.String())
	}
	return false
}
