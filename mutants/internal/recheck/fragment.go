package recheck

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"strings"

	"golang.org/x/tools/go/types/typeutil"
)

func (l location) checkEdit(text string) result {
	fragment, ok := l.fragment()
	if !ok {
		return unknown
	}
	nodes, ok := fragment.parse(l.file.Splice(fragment.Node(), l.Node(), text))
	if !ok {
		return unknown
	}
	t := &editCheck{}
	_, res := t.check(newScratch(fragment), nodes)
	if res == compiles && t.skipped && strings.Contains(text, "{") {
		return unknown // the edit may have added the literal that was skipped
	}
	return t.checkKeys(res)
}

// fragment returns the smallest fragment that contains the node and can be checked by itself.
func (l location) fragment() (fragment location, ok bool) {
	if l.checker.full || l.InArrayType() || len(l.file.Package.Checked().Errors) > 0 {
		return l, false
	}
	for ; len(l.Path) > 2; l.Path = l.Up() {
		switch l.Node().(type) {
		case *ast.ValueSpec, ast.Stmt:
			return l, true
		}
		switch parent := l.Parent().(type) {
		case *ast.IfStmt, *ast.ForStmt, *ast.SwitchStmt, *ast.CaseClause:
			return l, true
		case *ast.RangeStmt:
			return l, parent.X == l.Node()
		case *ast.CompositeLit:
			if parent.Type != l.Node() {
				return l, true
			}
		case *ast.CallExpr:
			if l.variadic(parent) != nil {
				return l, true
			}
		case *ast.TypeAssertExpr:
			if parent.Type == nil {
				return l, true
			}
		}
	}
	return l, false
}

// variadic returns the slice type of call's variadic parameter if the node is one of several
// arguments for it and the callee is not generic. Otherwise it returns nil.
func (l location) variadic(call *ast.CallExpr) types.Type {
	sig, ok := l.info().TypeOf(call.Fun).(*types.Signature)
	if !ok || !sig.Variadic() || len(call.Args) <= sig.Params().Len() {
		return nil
	}
	last := sig.Params().Len() - 1
	fn, _ := typeutil.Callee(l.info(), call).(*types.Func)
	if fn != nil && fn.Signature().TypeParams() != nil || l.Node().Pos() < call.Args[last].Pos() {
		return nil
	}
	return sig.Params().At(last).Type()
}

// parse parses text as a replacement for the fragment. The result is exactly one node, unless the
// fragment is a statement.
func (l location) parse(text string) (nodes []ast.Node, ok bool) {
	before, after := "", ""
	switch l.Node().(type) {
	case *ast.ValueSpec:
		before = "var "
	case *ast.CaseClause:
		before, after = "switch {", "\n}"
	case *ast.CommClause:
		before, after = "select {", "\n}"
	case ast.Expr:
		before, after = "_ = T{", "}"
	}
	source := "package p; func _() {" + before + text + after + "\n}"
	file, err := parser.ParseFile(token.NewFileSet(), "", source, parser.SkipObjectResolution)
	if err != nil {
		return nil, false
	}
	body := file.Decls[0].(*ast.FuncDecl).Body.List
	if before == "" {
		return asNodes(body), true
	}
	switch stmt := body[0].(type) {
	case *ast.DeclStmt:
		nodes = asNodes(stmt.Decl.(*ast.GenDecl).Specs)
	case *ast.SwitchStmt:
		nodes = asNodes(stmt.Body.List)
	case *ast.SelectStmt:
		nodes = asNodes(stmt.Body.List)
	case *ast.AssignStmt:
		nodes = asNodes(stmt.Rhs[0].(*ast.CompositeLit).Elts)
	}
	return nodes, len(body) == 1 && len(nodes) == 1
}

func asNodes[N ast.Node](list []N) (nodes []ast.Node) {
	for _, n := range list {
		nodes = append(nodes, n)
	}
	return nodes
}
