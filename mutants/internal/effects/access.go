package effects

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/types/typeutil"
)

// A use is an expression, at the end of a path from its declaration.
type use struct {
	info *types.Info
	path []ast.Node
}

func (u use) node() ast.Node   { return u.path[len(u.path)-1] }
func (u use) parent() ast.Node { return u.path[len(u.path)-2] }
func (u use) up() use          { return use{u.info, u.path[:len(u.path)-1]} }

// qualified widens a name to the selector that it ends, if any.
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

// part widens a variable to the field or element of it that is used.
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

// ofVariable returns what the use does to a package's variable, or to anything
// that it points to.
func (u use) ofVariable() access {
	u = u.part()
	e := u.node().(ast.Expr)
	t := u.info.TypeOf(e)
	if u.assigned() {
		if fn, ok := u.path[0].(*ast.FuncDecl); ok && runsAtInit(fn) && !u.inLiteral() {
			return reads // that is its first value
		}
		return changes
	}
	switch parent := u.parent().(type) {
	case *ast.BinaryExpr:
		return reads
	case *ast.UnaryExpr:
		if parent.Op == token.AND || parent.Op == token.ARROW {
			return changes
		}
	case *ast.SendStmt:
		if parent.Chan == e {
			return changes
		}
	case *ast.RangeStmt:
		if _, isChan := t.Underlying().(*types.Chan); isChan {
			return changes
		}
		if holdsFixed(t) {
			return reads
		}
	case *ast.SelectorExpr:
		if method := u.info.Selections[parent]; method != nil && !isLasting(t) && takesPointer(method.Obj()) {
			return ofMethod(method.Obj(), t)
		}
	case *ast.CallExpr:
		if how := u.ofArgument(parent); how != untouched {
			return how
		}
	}
	if isFixed(t) {
		return reads
	}
	return mayChange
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

// ofMethod returns what a method that gets a pointer does to a value of type t.
func ofMethod(method types.Object, t types.Type) access {
	if pkg := method.Pkg(); pkg == nil || pkg.Path() != "sync" && pkg.Path() != "sync/atomic" {
		return changes
	}
	// A lock or a pool is left as it was found, if all goes well.
	if name := method.Name(); slices.Contains([]string{"Load", "Lock", "Unlock", "RLock", "RUnlock"}, name) || strings.HasSuffix(t.String(), "sync.Pool") {
		return mayChange
	}
	return changes
}

func takesPointer(method types.Object) bool {
	receiver := method.(*types.Func).Signature().Recv().Type()
	_, ok := receiver.(*types.Pointer)
	return ok || types.IsInterface(receiver)
}

// ofArgument returns what a well-known function does to the argument that is
// used, or untouched if there is no telling.
func (u use) ofArgument(call *ast.CallExpr) access {
	e := u.node().(ast.Expr)
	at, reading := slices.Index(call.Args, e), false
	switch callee := typeutil.Callee(u.info, call).(type) {
	case nil:
		reading = u.info.Types[call.Fun].IsType() && isFixed(u.info.TypeOf(call))
	case *types.Builtin:
		switch callee.Name() {
		case "len", "cap":
			return reads
		case "delete", "clear", "close", "copy", "append":
			if at == 0 && callee.Name() != "append" {
				return changes
			}
			reading = at > 0 && (callee.Name() == "copy" || call.Ellipsis.IsValid()) && holdsFixed(u.info.TypeOf(e))
		}
	case *types.Func:
		switch {
		case callee.Signature().Recv() != nil:
			reading = callee.Name() == "Write" && holdsFixed(u.info.TypeOf(e)) // as io.Writer demands
		case callee.Pkg().Path() == "bytes":
			reading = holdsFixed(u.info.TypeOf(e)) && (at > 0 || isFixed(u.info.TypeOf(call)))
		default:
			reading = begins(callee.Name(), comparing[callee.Pkg().Path()]) && (holdsFixed(u.info.TypeOf(e)) || callee.Name() == "DeepEqual")
		}
	}
	if reading {
		return reads
	}
	return untouched
}

// comparing has, by package, how the names begin of functions that only look at
// their arguments.
var comparing = map[string][]string{
	"reflect": {"DeepEqual"}, "slices": {"Contains", "Equal", "Index", "BinarySearch", "Clone"}, "strings": {"Join"}, "sort": {"Search"},
}

// isFixed reports whether a copy of a value gives no way to change the original.
func isFixed(t types.Type) bool {
	if t == nil || isLasting(t) {
		return t != nil
	}
	switch t := t.Underlying().(type) {
	case *types.Basic:
		return t.Kind() != types.UnsafePointer
	case *types.Array:
		return isFixed(t.Elem())
	case *types.Tuple: // of a lookup with two results
		return t.Len() > 0 && isFixed(t.At(0).Type())
	case *types.Struct:
		for field := range t.Fields() {
			if !isFixed(field.Type()) {
				return false
			}
		}
		return true
	}
	return false
}

// holdsFixed reports whether all that a slice or map holds is fixed.
func holdsFixed(t types.Type) bool {
	switch t := t.Underlying().(type) {
	case *types.Slice:
		return isFixed(t.Elem())
	case *types.Map:
		return isFixed(t.Key()) && isFixed(t.Elem())
	}
	return false
}

// lasting are the types with pointers inside, whose values stay as they are made.
var lasting = []string{
	"error", "reflect.Type", "time.Time", "*time.Location", "*regexp.Regexp", "*strings.Replacer", "*unicode.RangeTable",
	"*encoding/base32.Encoding", "*encoding/base64.Encoding",
}

func isLasting(t types.Type) bool {
	switch t := types.Unalias(t).(type) {
	case *types.Named:
		return slices.Contains(lasting, t.String())
	case *types.Pointer:
		return slices.Contains(lasting, t.String())
	}
	return false
}
