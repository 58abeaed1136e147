package weave

import (
	"go/ast"
	"go/token"
	"go/types"

	"github.com/redhanded-go/redhanded/mutants/internal/generate"
	"github.com/redhanded-go/redhanded/mutants/internal/syntax"
)

// infectionCheck returns code that reports whether a variant would now differ from
// the original. It returns "" if the check could have side effects.
func (f *file) infectionCheck(v *variant, c generate.Change) string {
	p, info := v.point, f.info()
	switch p.form {
	case condition, value:
		node := p.node().(ast.Expr)
		if !c.Pure || !generate.IsPure(info, node) || f.readsUnsafely(node) {
			return ""
		}
		t := info.TypeOf(node)
		if result := generate.ResultType(info, p.path); result != nil {
			t = result
		}
		switch {
		case p.form == condition:
			return "return (" + f.Source(node) + ") != (" + v.text + ")"
		case v.text == "nil" && isNillable(t):
			return "return (" + p.typ + ")(" + f.Source(node) + ") != nil"
		case isExact(t):
			return "return (" + p.typ + ")(" + f.Source(node) + ") != (" + p.typ + ")(" + v.text + ")"
		}
	case statement:
		// A dropped assignment differs only if it would have changed something.
		assign, ok := p.node().(*ast.AssignStmt)
		if !ok || v.text != "" || assign.Tok != token.ASSIGN || len(assign.Lhs) != 1 {
			return ""
		}
		to := assign.Lhs[0]
		canCompare := info.Types[to].Addressable() && isExact(info.TypeOf(to))
		if canCompare && generate.IsPure(info, assign) && !f.readsUnsafely(assign) {
			return "return (" + f.Source(to) + ") != (" + f.Source(assign.Rhs[0]) + ")"
		}
	}
	return ""
}

// isExact reports whether equal values of t cannot be told apart. That is not
// so for floating-point numbers, because zero has a sign.
func isExact(t types.Type) bool {
	return syntax.Has(t, types.IsBoolean|types.IsInteger|types.IsString)
}

func isNillable(t types.Type) bool {
	switch t.Underlying().(type) {
	case *types.Basic, *types.Struct, *types.Array:
		return false
	}
	return true
}

// readsUnsafely reports whether n uses an unsafe pointer. Reading through it at a
// moment when the original would not could crash the process.
func (f *file) readsUnsafely(n ast.Node) bool {
	for inner := range ast.Preorder(n) {
		if e, ok := inner.(ast.Expr); ok && f.info().TypeOf(e) == types.Typ[types.UnsafePointer] {
			return true
		}
	}
	return false
}
