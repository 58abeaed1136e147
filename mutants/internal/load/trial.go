package load

import (
	"go/ast"
	"go/token"
	"go/types"
	"reflect"
	"slices"

	"github.com/redhanded-go/redhanded/mutants/internal/syntax"
)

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
	case *ast.CallExpr:
		return t.run(s, nil, discard(&ast.CompositeLit{Type: s.typeName(s.variadic(parent)), Elts: []ast.Expr{is}}))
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
	case *ast.LabeledStmt, *ast.SelectStmt:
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
			names = append(names, syntax.ValueNames(stmt.Decl, true)...)
		}
	}
	return slices.DeleteFunc(names, func(id *ast.Ident) bool { return id.Name == "_" }), true
}
