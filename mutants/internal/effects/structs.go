package effects

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/types/typeutil"
)

// A library often keeps its default options in a struct, and hands on a pointer to that. The code in
// this file shows whether anything writes through a pointer of that type.

// plainStruct returns a name for the struct that t points to, if that struct satisfies isValue
// and is not generic. Otherwise it returns "".
func plainStruct(t types.Type) string {
	if t == nil {
		return ""
	}
	if pointer, ok := t.Underlying().(*types.Pointer); ok && isValue(pointer.Elem()) {
		named, _ := types.Unalias(pointer.Elem()).(*types.Named)
		if fields, ok := pointer.Elem().Underlying().(*types.Struct); ok && (named == nil || named.TypeArgs() == nil) {
			return fields.String()
		}
	}
	return ""
}

// structsChangedBy returns the results of plainStruct for the pointers through which the node n itself
// may write. It misses a write by generic code, and one by reflection through an interface.
func (f *file) structsChangedBy(n ast.Node) (found []string) {
	var pointers []ast.Expr
	switch n := n.(type) {
	case *ast.AssignStmt:
		for _, target := range n.Lhs {
			pointers = append(pointers, container(target))
		}
	case *ast.RangeStmt:
		pointers = []ast.Expr{container(n.Key), container(n.Value)}
	case *ast.IncDecStmt:
		pointers = []ast.Expr{container(n.X)}
	case *ast.SliceExpr:
		pointers = []ast.Expr{container(n.X)}
	case *ast.UnaryExpr:
		if n.Op == token.AND {
			pointers = []ast.Expr{container(n.X)}
		}
	case *ast.SelectorExpr:
		if s := f.info().Selections[n]; s != nil && s.Kind() == types.MethodVal && takesPointer(s.Obj()) {
			pointers = []ast.Expr{n.X}
			if len(s.Index()) == 1 && s.Obj().Pkg() == f.Package.Checked().Types {
				pointers[0] = container(n.X) // the method's body shows what it does to its receiver
			}
		}
	case *ast.CallExpr:
		isPointer := func(arg ast.Expr) bool { return plainStruct(f.info().TypeOf(arg)) != "" }
		if fn := typeutil.StaticCallee(f.info(), n); fn != nil && slices.ContainsFunc(n.Args, isPointer) {
			if at, _ := f.locate(fn); !at.IsValid() {
				pointers = n.Args
			}
		}
	}
	for _, e := range pointers {
		for ; e != nil; e = container(e) {
			if name := plainStruct(f.info().TypeOf(e)); name != "" {
				found = append(found, name)
			}
		}
	}
	return found
}

// container returns the expression of which e is a field, an element or the target, or nil.
func container(e ast.Expr) ast.Expr {
	switch e := ast.Unparen(e).(type) {
	case *ast.SelectorExpr:
		return e.X
	case *ast.IndexExpr:
		return e.X
	case *ast.StarExpr:
		return e.X
	}
	return nil
}
