package noise

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/types/typeutil"
)

// readsOnly reports whether n changes nothing but the variables that it declares.
func (s scope) readsOnly(n ast.Node) bool {
	for inner := range ast.Preorder(n) {
		if s.writes(inner, n) {
			return false
		}
	}
	return true
}

// writes reports whether the node n itself may change something that is not declared
// within the node local. It does not look at the children of n.
func (s scope) writes(n, local ast.Node) bool {
	outside := func(target ast.Expr) bool {
		id, ok := target.(*ast.Ident)
		if !ok || id.Name == "_" {
			return !ok
		}
		v := s.info.ObjectOf(id)
		return v != nil && (v.Pos() < local.Pos() || local.End() <= v.Pos())
	}
	switch n := n.(type) {
	case *ast.AssignStmt:
		return slices.ContainsFunc(n.Lhs, outside)
	case *ast.IncDecStmt:
		return outside(n.X)
	case *ast.RangeStmt:
		return n.Tok == token.ASSIGN || !s.isCollection(n.X)
	case *ast.SendStmt, *ast.GoStmt, *ast.SelectStmt:
		return true
	case *ast.UnaryExpr:
		return n.Op == token.ARROW
	case *ast.CallExpr:
		return !s.callReadsOnly(n)
	}
	return false
}

// isCollection reports whether a loop over e ends by itself and runs no other code.
func (s scope) isCollection(e ast.Expr) bool {
	if t := s.info.TypeOf(e); t != nil {
		switch t.Underlying().(type) {
		case *types.Slice, *types.Array, *types.Map, *types.Basic:
			return true
		}
	}
	return false
}

// These are the functions outside the program that have no side effect. A name in
// readingFunctions may be the start of several names.
var (
	readingBuiltins  = []string{"len", "cap", "min", "max", "make", "new"}
	readingPackages  = []string{"strings", "strconv", "unicode", "unicode/utf8", "math", "math/bits", "errors", "path"}
	readingFunctions = []string{
		"fmt.Sprint", "fmt.Errorf", "bytes.Equal", "bytes.HasPrefix", "slices.Contains", "slices.Equal",
		"time.Now", "time.Since", "(time.Time).", "(time.Duration).", "(error).Error",
	}
)

func (s scope) callReadsOnly(call *ast.CallExpr) bool {
	if s.info.Types[call.Fun].IsType() || slices.Contains(readingBuiltins, s.builtin(call)) {
		return true
	}
	if fn, ok := s.declaration(call); ok {
		return s.onlyReads(fn)
	}
	callee, ok := typeutil.Callee(s.info, call).(*types.Func)
	if !ok {
		candidates := s.candidates(call)
		mayWrite := func(fn function) bool { return !s.onlyReads(fn) }
		return len(candidates) > 0 && !slices.ContainsFunc(candidates, mayWrite)
	}
	if strings.HasSuffix(callee.Name(), "Func") || callee.FullName() == "errors.As" {
		return false
	}
	return slices.ContainsFunc(readingFunctions, func(name string) bool {
		return strings.HasPrefix(callee.FullName(), name)
	}) || callee.Signature().Recv() == nil && slices.Contains(readingPackages, callee.Pkg().Path())
}

// onlyReads reports whether a function changes nothing but its own variables. It
// answers no for a recursive function.
func (f *Finder) onlyReads(fn function) bool {
	if _, known := f.readers[fn.FuncDecl]; !known {
		f.readers[fn.FuncDecl] = false
		f.readers[fn.FuncDecl] = f.in(fn.pkg).readsOnly(fn.FuncDecl)
	}
	return f.readers[fn.FuncDecl]
}

// candidates returns the functions that a call of a function value may call, or nil
// if they are not known. They are known if a parameter has an unexported type, so
// that only this package can declare such a function.
func (s scope) candidates(call *ast.CallExpr) (found []function) {
	t := s.info.TypeOf(call.Fun)
	if t == nil {
		return nil
	}
	signature, ok := t.Underlying().(*types.Signature)
	if !ok || !slices.ContainsFunc(slices.Collect(signature.Params().Variables()), s.hasUnexportedType) {
		return nil
	}
	for _, file := range s.pkg.Files {
		for n := range ast.Preorder(file.Syntax) {
			switch n := n.(type) {
			case *ast.FuncLit:
				if types.Identical(s.info.TypeOf(n), signature) {
					return nil
				}
			case *ast.FuncDecl:
				if fn := s.info.Defs[n.Name]; fn != nil && n.Body != nil && types.Identical(fn.Type(), signature) {
					found = append(found, function{n, s.pkg})
				}
			}
		}
	}
	return found
}

func (s scope) hasUnexportedType(v *types.Var) bool {
	t := v.Type()
	if pointer, ok := t.(*types.Pointer); ok {
		t = pointer.Elem()
	}
	named, ok := t.(*types.Named)
	return ok && !named.Obj().Exported() && named.Obj().Pkg() == s.pkg.Checked().Types
}
