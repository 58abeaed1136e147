package weave

import (
	"go/ast"
	"go/token"
	"go/types"

	"github.com/redhanded-go/redhanded/mutants/internal/generate"
	"github.com/redhanded-go/redhanded/mutants/internal/syntax"
)

// probe writes the code that tells whether a variant would now differ from its
// host, or returns "" if that cannot be known without changing anything.
func (f *file) probe(v *variant, c generate.Change) string {
	h, info := v.host, f.info()
	switch h.form {
	case condition, value:
		node := h.node().(ast.Expr)
		if !c.Pure || !generate.IsPure(info, node) || f.readsUnsafely(node) {
			return ""
		}
		t := info.TypeOf(node)
		if result := generate.ResultType(info, h.path); result != nil {
			t = result
		}
		switch {
		case h.form == condition:
			return "return (" + f.Source(node) + ") != (" + v.text + ")"
		case v.text == "nil" && isNillable(t):
			return "return (" + h.typ + ")(" + f.Source(node) + ") != nil"
		case isExact(t):
			return "return (" + h.typ + ")(" + f.Source(node) + ") != (" + h.typ + ")(" + v.text + ")"
		}
	case statement:
		// A dropped assignment differs only if it would have changed something.
		assign, ok := h.node().(*ast.AssignStmt)
		if !ok || v.text != "" || assign.Tok != token.ASSIGN || len(assign.Lhs) != 1 {
			return ""
		}
		if to := assign.Lhs[0]; info.Types[to].Addressable() && isExact(info.TypeOf(to)) && generate.IsPure(info, assign) && !f.readsUnsafely(assign) {
			return "return (" + f.Source(to) + ") != (" + f.Source(assign.Rhs[0]) + ")"
		}
	}
	return ""
}

// isExact reports whether equal values of t cannot be told apart. Floats can:
// zero has a sign.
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

// readsUnsafely reports whether reading what n reads, at a moment when the
// original would not, could end the process: through an unsafe pointer.
func (f *file) readsUnsafely(n ast.Node) bool {
	for inner := range ast.Preorder(n) {
		if e, ok := inner.(ast.Expr); ok && f.info().TypeOf(e) == types.Typ[types.UnsafePointer] {
			return true
		}
	}
	return false
}
