package effects

import (
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/redhanded-go/redhanded/mutants/internal/syntax"
)

// A library often keeps its default options in a struct, and hands on a pointer to that. The code in
// this file shows whether anything may write through a pointer of that type.

// A structKey identifies a struct type by its fields. Unlike a [types.Type], it is the same in all packages.
type structKey string

// plainStruct returns the key of the struct that t points to, if that struct satisfies isValue
// and is not generic. Otherwise it returns "".
func plainStruct(t types.Type) structKey {
	if pointer, ok := types.Unalias(t).(*types.Pointer); ok && isValue(pointer.Elem()) {
		named, _ := types.Unalias(pointer.Elem()).(*types.Named)
		if fields, ok := pointer.Elem().Underlying().(*types.Struct); ok && named != nil && named.TypeArgs() == nil {
			return structKey(fields.String())
		}
	}
	return ""
}

// onlyReadsStruct reports whether the use of a pointer to a plain struct is harmless. That is so if it reads
// the struct, or copies the pointer to a variable or a parameter of the same type.
func (f *file) onlyReadsStruct(u use) bool {
	e := u.node().(ast.Expr)
	keepsType := func(to types.Type) bool { return plainStruct(to) == plainStruct(u.info.TypeOf(e)) }
	switch parent := u.parent().(type) {
	case *ast.Field:
		return len(parent.Names) > 0 // a field that is embedded is used without being named
	case *ast.SelectorExpr, *ast.StarExpr:
		selector, _ := parent.(*ast.SelectorExpr)
		return selector != nil && selector.Sel == e || u.part().node() != e && u.ofVariable() == reads
	case *ast.BinaryExpr:
		return true
	case *ast.ValueSpec:
		return parent.Type == nil || keepsType(u.info.TypeOf(parent.Type))
	case *ast.AssignStmt:
		to := parent.Lhs[0]
		return len(parent.Lhs) == 1 && syntax.Is[*ast.Ident](to) && keepsType(u.info.TypeOf(to))
	case *ast.CallExpr:
		fn, i := typeutil.StaticCallee(u.info, parent), slices.Index(parent.Args, e)
		if fn == nil || i < 0 || i >= fn.Signature().Params().Len() {
			return false
		}
		at, _ := f.locate(fn)
		return at.IsValid() && keepsType(fn.Origin().Signature().Params().At(i).Type())
	}
	return false
}
