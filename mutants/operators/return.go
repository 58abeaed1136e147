package operators

import (
	"go/ast"
	"go/constant"
	"go/parser"
	"go/token"
	"go/types"
)

var returnZero = Operator{
	Name: "return",
	Doc:  "a result is replaced by its zero value",
	Run: func(s *Site) {
		ret, result := s.returned()
		if ret == nil || isError(result) || s.isZero(s.Node.(ast.Expr), result) || s.fails(ret) {
			return
		}
		if zero := s.zero(result); zero != nil {
			s.propose(zero)
		}
	},
}

// fails reports whether ret returns a new error. Callers then ignore the other results.
func (s *Site) fails(ret *ast.ReturnStmt) bool {
	call, ok := ret.Results[len(ret.Results)-1].(*ast.CallExpr)
	return ok && s.makesError(call)
}

func (s *Site) isZero(e ast.Expr, result types.Type) bool {
	tv := s.Info.Types[e]
	switch {
	case tv.Value == nil || types.IsInterface(result):
		return tv.IsNil()
	case tv.Value.Kind() == constant.Bool:
		return !constant.BoolVal(tv.Value)
	case tv.Value.Kind() == constant.String:
		return constant.StringVal(tv.Value) == ""
	}
	return constant.Sign(tv.Value) == 0
}

// zero returns the zero value of t, using the package names of the site's file.
func (s *Site) zero(t types.Type) ast.Expr {
	format := func(before, after string) ast.Expr {
		e, _ := parser.ParseExpr(before + types.TypeString(t, s.qualify) + after)
		return e
	}
	if _, ok := types.Unalias(t).(*types.TypeParam); ok {
		return format("*new(", ")")
	}
	switch u := t.Underlying().(type) {
	case *types.Struct, *types.Array:
		return format("", "{}")
	case *types.Basic:
		switch {
		case u.Info()&types.IsBoolean != 0:
			return ast.NewIdent("false")
		case u.Info()&types.IsString != 0:
			return &ast.BasicLit{Kind: token.STRING, Value: `""`}
		case u.Info()&types.IsNumeric != 0:
			return number("0")
		}
	}
	return ast.NewIdent("nil")
}

func (s *Site) qualify(pkg *types.Package) string {
	if pkg == s.Pkg {
		return ""
	}
	for _, spec := range s.Parents[0].(*ast.File).Imports {
		if name := s.Info.PkgNameOf(spec); name != nil && name.Imported() == pkg {
			return name.Name()
		}
	}
	return pkg.Name()
}
