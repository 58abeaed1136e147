package load

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"strings"

	"golang.org/x/tools/go/types/typeutil"
)

// To check a whole function or package for each of its mutants would cost the
// square of its size. So a change is checked in the smallest piece around it: a
// statement, a declaration, a condition, a case's value or an element of a list.
// Where the change may matter outside its piece, the whole is checked after all.

// A proof is what the check of a piece shows about the whole.
type proof int

const (
	open proof = iota
	fails
	compiles
)

// CheckEdit reports whether a function of f would pass the type checker with
// text in the place of the end of path. Unused names that are declared outside
// that node are the caller's to find.
func (f *File) CheckEdit(path []ast.Node, text string) bool {
	at := place{f, path}
	if proof := at.checkEdit(text); proof != open {
		return proof == compiles
	}
	return f.checkFunc(at.splice(path[1], text))
}

// splice returns the source of outer with text in the place of the node.
func (p place) splice(outer ast.Node, text string) string {
	f := p.file
	return f.Text[f.Offset(outer.Pos()):f.Offset(p.node().Pos())] + text + f.Text[f.Offset(p.node().End()):f.Offset(outer.End())]
}

func (p place) checkEdit(text string) proof {
	piece, ok := p.piece()
	if !ok {
		return open
	}
	nodes, ok := piece.parse(p.splice(piece.node(), text))
	if !ok {
		return open
	}
	t := &trial{}
	_, proof := t.check(newStage(piece), nodes)
	if proof == compiles && t.passed && strings.Contains(text, "{") {
		return open // the literal may be new
	}
	return t.conclude(proof)
}

// piece returns the smallest piece that holds the node.
func (p place) piece() (piece place, ok bool) {
	if p.file.Package.program.wholes || InType(p.path) || len(p.file.Package.Checked().Errors) > 0 {
		return p, false
	}
	for ; len(p.path) > 2; p.path = p.path[:len(p.path)-1] {
		switch p.node().(type) {
		case *ast.ValueSpec, ast.Stmt:
			return p, true
		}
		switch parent := p.parent().(type) {
		case *ast.IfStmt, *ast.ForStmt, *ast.SwitchStmt, *ast.CaseClause:
			return p, true
		case *ast.RangeStmt:
			return p, parent.X == p.node()
		case *ast.CompositeLit:
			if parent.Type != p.node() {
				return p, true
			}
		case *ast.CallExpr:
			if p.variadic(parent) != nil {
				return p, true
			}
		case *ast.TypeAssertExpr:
			if parent.Type == nil {
				return p, true
			}
		}
	}
	return p, false
}

// variadic returns the type of the slice that the node goes into, if it is one of
// several such arguments of call, and has no say in the call's type arguments.
func (p place) variadic(call *ast.CallExpr) types.Type {
	sig, ok := p.info().TypeOf(call.Fun).(*types.Signature)
	if !ok || !sig.Variadic() || len(call.Args) <= sig.Params().Len() {
		return nil
	}
	last := sig.Params().Len() - 1
	if fn, ok := typeutil.Callee(p.info(), call).(*types.Func); ok && fn.Signature().TypeParams() != nil || p.node().Pos() < call.Args[last].Pos() {
		return nil
	}
	return sig.Params().At(last).Type()
}

// parse reads another text for the piece. Only a statement can give more or
// fewer nodes than one.
func (p place) parse(text string) (nodes []ast.Node, ok bool) {
	before, after := "", ""
	switch p.node().(type) {
	case *ast.ValueSpec:
		before = "var "
	case *ast.CaseClause:
		before, after = "switch {", "\n}"
	case *ast.CommClause:
		before, after = "select {", "\n}"
	case ast.Expr:
		before, after = "_ = T{", "}"
	}
	file, err := parser.ParseFile(token.NewFileSet(), "", "package p; func _() {"+before+text+after+"\n}", parser.SkipObjectResolution)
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
