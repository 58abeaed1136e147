package weave

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"iter"
	"regexp"
	"slices"

	"github.com/redhanded-go/redhanded/mutants/internal/generate"
	"github.com/redhanded-go/redhanded/mutants/internal/syntax"
)

// keepsOrder reports whether the expression at the end of path can be turned into
// a call or a && expression without changing the order of evaluation.
// The compiler reads variables after it has made a statement's calls.
// So in `return n+1, bump(&n)` a call around n+1 would read n too early.
func (f *file) keepsOrder(path []ast.Node, c generate.Change) bool {
	node := path[len(path)-1]
	for _, around := range slices.Backward(path[:len(path)-1]) {
		switch n := around.(type) {
		case *ast.IfStmt, *ast.ForStmt, *ast.RangeStmt, *ast.SwitchStmt, *ast.CaseClause:
			return true
		case *ast.BinaryExpr:
			if n.Op == token.LAND || n.Op == token.LOR {
				return true
			}
		}
		if f.lastCall(around) >= node.End() {
			return !f.readsShared(node, path[1]) && !c.NamesMore
		}
		if _, inExpr := around.(ast.Expr); !inExpr || generate.IsCall(f.info(), around) {
			break
		}
	}
	return true
}

// lastCall returns where the last call inside n begins.
func (f *file) lastCall(n ast.Node) token.Pos {
	last, known := f.lastCalls[n]
	if !known {
		ast.Inspect(n, func(inner ast.Node) bool {
			if inner != n && generate.IsCall(f.info(), inner) {
				last = max(last, inner.Pos())
			}
			_, deferred := inner.(*ast.FuncLit)
			return !deferred
		})
		f.lastCalls[n] = last
	}
	return last
}

// readsShared reports whether a call could change what e reads, outside the
// calls in e itself.
func (f *file) readsShared(e, decl ast.Node) (shared bool) {
	ast.Inspect(e, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.StarExpr, *ast.IndexExpr:
			shared = true
		case *ast.Ident:
			if v, ok := f.info().Uses[n].(*types.Var); ok {
				// A call can change a field, a package-level variable, a map or a channel.
				_, basic := v.Type().Underlying().(*types.Basic)
				_, slice := v.Type().Underlying().(*types.Slice)
				local := !v.IsField() && v.Kind() != types.PackageVar
				shared = shared || !local || !basic && !slice || f.escaped(decl)[v]
			}
		}
		return !shared && !generate.IsCall(f.info(), n)
	})
	return shared
}

// escaped returns the local variables of a declaration that other code may
// reach: by address, as a method's receiver, or from a function literal.
func (f *file) escaped(decl ast.Node) map[types.Object]bool {
	if f.escapes[decl] != nil {
		return f.escapes[decl]
	}
	escaped := map[types.Object]bool{}
	ast.PreorderStack(decl, nil, func(n ast.Node, parents []ast.Node) bool {
		id, _ := n.(*ast.Ident)
		v, ok := f.info().Uses[id].(*types.Var)
		if !ok {
			return true
		}
		for _, around := range parents {
			switch around := around.(type) {
			case *ast.UnaryExpr:
				escaped[v] = escaped[v] || around.Op == token.AND
			case *ast.SelectorExpr:
				escaped[v] = escaped[v] || ast.Unparen(around.X) == id
			case *ast.FuncLit:
				escaped[v] = escaped[v] || v.Pos() < around.Pos()
			}
		}
		return true
	})
	f.escapes[decl] = escaped
	return escaped
}

// recovers reports whether n calls recover, which stops working inside a closure.
func recovers(n ast.Node) bool {
	for inner := range ast.Preorder(n) {
		if id, ok := inner.(*ast.Ident); ok && id.Name == "recover" {
			return true
		}
	}
	return false
}

var declaring = regexp.MustCompile(`:=|\b(var|const|type)\b`)

// declares reports whether a statement's text declares a name for later statements.
func declares(text string) bool {
	if !declaring.MatchString(text) {
		return false
	}
	fn, err := parser.ParseExpr("func() {" + text + "}")
	return err != nil || slices.ContainsFunc(fn.(*ast.FuncLit).Body.List, func(stmt ast.Stmt) bool {
		assign, _ := stmt.(*ast.AssignStmt)
		_, decl := stmt.(*ast.DeclStmt)
		return decl || assign != nil && assign.Tok == token.DEFINE
	})
}

// redeclaredParameters yields each := of a function's body that assigns to a parameter
// or result, with that name. In a new block it would declare another variable.
func (f *file) redeclaredParameters(body *ast.BlockStmt) iter.Seq2[*ast.AssignStmt, *ast.Ident] {
	return func(yield func(*ast.AssignStmt, *ast.Ident) bool) {
		for _, stmt := range body.List {
			for syntax.Is[*ast.LabeledStmt](stmt) {
				stmt = stmt.(*ast.LabeledStmt).Stmt
			}
			assign, ok := stmt.(*ast.AssignStmt)
			for i := 0; ok && assign.Tok == token.DEFINE && i < len(assign.Lhs); i++ {
				name := assign.Lhs[i].(*ast.Ident)
				if obj := f.info().Uses[name]; obj != nil && obj.Pos() < body.Pos() && !yield(assign, name) {
					return
				}
			}
		}
	}
}

// typeText returns the source text of t at pos, or "" if t cannot be named there.
func (f *file) typeText(t types.Type, pos token.Pos) string {
	if t == nil {
		return ""
	}
	t = types.Default(t)
	text := types.TypeString(t, func(pkg *types.Package) string {
		for _, spec := range f.Syntax.Imports {
			if name := f.info().PkgNameOf(spec); name != nil && name.Imported() == pkg && name.Name() != "." {
				return name.Name()
			}
		}
		return ""
	})
	// A name may be shadowed there, or not exported.
	e, err := parser.ParseExpr(text)
	info := &types.Info{Types: map[ast.Expr]types.TypeAndValue{}}
	if err != nil || !f.CheckExpr(e, pos, info) {
		return ""
	}
	if found := info.Types[e]; !found.IsType() || !types.Identical(found.Type, t) {
		return ""
	}
	return text
}
