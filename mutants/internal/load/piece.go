package load

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"reflect"
	"slices"
	"strings"

	"github.com/redhanded-go/redhanded/mutants/internal/syntax"
)

// To check a whole function or package for each of its mutants would cost the
// square of its size. So a change is checked in the smallest piece around it: a
// statement, a declaration, a condition, a case's value or a literal's element.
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
		case *ast.TypeAssertExpr:
			if parent.Type == nil {
				return p, true
			}
		}
	}
	return p, false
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

// A trial checks the pieces that one mutant changes.
type trial struct {
	moves []move
	// passed says that a stage has passed over something; see [stage.check].
	passed bool
}

// check checks nodes in the place of the stage's piece.
func (t *trial) check(s *stage, nodes []ast.Node) (*types.Info, proof) {
	switch was := s.node().(type) {
	case *ast.ValueSpec:
		return t.statements(s, declare(token.VAR, was), []ast.Stmt{declare(token.VAR, nodes[0].(*ast.ValueSpec))})
	case ast.Stmt:
		var list []ast.Stmt
		for _, n := range nodes {
			list = append(list, n.(ast.Stmt))
		}
		return t.statements(s, was, list)
	}
	was, is := s.node().(ast.Expr), nodes[0].(ast.Expr)
	switch parent := s.parent().(type) {
	case *ast.CompositeLit:
		return t.element(s, parent, was, is)
	case *ast.CaseClause:
		return t.caseValue(s, was, is)
	}
	// What a header declares or demands follows from the type of its expression.
	info, proof := t.run(s, nil, discard(is))
	if proof == compiles && !types.Identical(types.Default(s.info().TypeOf(was)), info.TypeOf(is)) {
		return nil, open
	}
	return info, proof
}

func (t *trial) run(s *stage, results *ast.FieldList, body ...ast.Stmt) (*types.Info, proof) {
	info, ok, passed := s.check(results, body)
	if t.passed = t.passed || passed; !ok {
		return nil, fails
	}
	return info, compiles
}

// statements checks list in the place of was. It must declare the same variables.
func (t *trial) statements(s *stage, was ast.Stmt, list []ast.Stmt) (*types.Info, proof) {
	old, ok1 := variables(was)
	now, ok2 := variables(list...)
	if !ok1 || !ok2 || !s.takes(list) || !slices.EqualFunc(old, now, func(a, b *ast.Ident) bool { return a.Name == b.Name }) {
		return nil, open
	}
	for _, id := range old {
		if obj := s.info().Uses[id]; obj != nil { // := only assigns to this one
			list = slices.Insert(list, 0, declare(token.VAR, &ast.ValueSpec{Names: []*ast.Ident{ast.NewIdent(id.Name)}, Type: s.typeName(obj.Type())}))
		}
		list = append(list, discard(ast.NewIdent(id.Name)))
	}
	results, body, ok := s.frame(list)
	if !ok {
		return nil, open
	}
	info, proof := t.run(s, results, body...)
	for i, id := range old {
		if obj := s.info().Defs[id]; proof == compiles && obj != nil && !types.Identical(obj.Type(), info.Defs[now[i]].Type()) {
			return nil, open
		}
	}
	return info, proof
}

// takes reports whether the grammar and the statement around are sure to allow list at the place.
func (p place) takes(list []ast.Stmt) bool {
	switch parent := p.parent().(type) {
	case *ast.GenDecl:
		return parent.Tok == token.VAR
	case *ast.LabeledStmt:
		return false
	case *ast.CommClause:
		return parent.Comm != p.node()
	case *ast.TypeSwitchStmt:
		if parent.Assign == p.node() {
			return false
		}
	}
	return syntax.InList(p.parent(), p.node()) || len(list) == 1 && reflect.TypeOf(list[0]) == reflect.TypeOf(p.node())
}

// variables returns those that the statements declare for later ones. It is
// not ok if they declare anything else.
func variables(list ...ast.Stmt) (names []*ast.Ident, ok bool) {
	for _, stmt := range list {
		switch stmt := stmt.(type) {
		case *ast.LabeledStmt:
			return nil, false
		case *ast.AssignStmt:
			for _, e := range stmt.Lhs {
				if id, ok := e.(*ast.Ident); ok && stmt.Tok == token.DEFINE {
					names = append(names, id)
				}
			}
		case *ast.DeclStmt:
			if stmt.Decl.(*ast.GenDecl).Tok != token.VAR {
				return nil, false
			}
			names = append(names, declared(stmt.Decl, true)...)
		}
	}
	return slices.DeleteFunc(names, func(id *ast.Ident) bool { return id.Name == "_" }), true
}
