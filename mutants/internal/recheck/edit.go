package recheck

import (
	"go/ast"
	"go/token"
	"go/types"
	"reflect"
	"slices"

	"github.com/redhanded-go/redhanded/mutants/internal/syntax"
)

// An editCheck checks the fragments that one edit changes.
type editCheck struct {
	changed []changedKey
	// skipped is set if the check ignored an unkeyed struct literal, which a scratch package cannot
	// type-check.
	skipped bool
}

// check type-checks nodes as a replacement for the fragment at s.
func (t *editCheck) check(s *scratch, nodes []ast.Node) (*types.Info, result) {
	switch was := s.Node().(type) {
	case *ast.ValueSpec:
		return t.statements(s, declare(token.VAR, was), []ast.Stmt{declare(token.VAR, nodes[0].(*ast.ValueSpec))})
	case ast.Stmt:
		var list []ast.Stmt
		for _, n := range nodes {
			list = append(list, n.(ast.Stmt))
		}
		return t.statements(s, was, list)
	}
	was, is := s.Node().(ast.Expr), nodes[0].(ast.Expr)
	switch parent := s.Parent().(type) {
	case *ast.CompositeLit:
		return t.element(s, parent, was, is)
	case *ast.CallExpr:
		return t.run(s, nil, discard(&ast.CompositeLit{Type: s.typeName(s.variadic(parent)), Elts: []ast.Expr{is}}))
	case *ast.CaseClause:
		return t.caseValue(s, was, is)
	}
	// The expression is in a statement's header. The statement stays valid if the type is the same.
	info, res := t.run(s, nil, discard(is))
	if res == compiles && !types.Identical(types.Default(s.info().TypeOf(was)), info.TypeOf(is)) {
		return nil, unknown
	}
	return info, res
}

func (t *editCheck) run(s *scratch, results *ast.FieldList, body ...ast.Stmt) (*types.Info, result) {
	info, ok, skipped := s.check(results, body)
	t.skipped = t.skipped || skipped
	if !ok {
		return nil, fails
	}
	return info, compiles
}

// statements checks list as a replacement for was. The result is unknown unless both declare the
// same variables.
func (t *editCheck) statements(s *scratch, was ast.Stmt, list []ast.Stmt) (*types.Info, result) {
	old, ok1 := variables(was)
	now, ok2 := variables(list...)
	sameName := func(a, b *ast.Ident) bool { return a.Name == b.Name }
	if !ok1 || !ok2 || !s.allows(list) || !slices.EqualFunc(old, now, sameName) {
		return nil, unknown
	}
	for _, id := range old {
		if obj := s.info().Uses[id]; obj != nil { // := assigns to this variable and does not declare it
			spec := &ast.ValueSpec{Names: []*ast.Ident{ast.NewIdent(id.Name)}, Type: s.typeName(obj.Type())}
			list = slices.Insert(list, 0, declare(token.VAR, spec))
		}
		list = append(list, discard(ast.NewIdent(id.Name)))
	}
	results, body, ok := s.enclose(list)
	if !ok {
		return nil, unknown
	}
	info, res := t.run(s, results, body...)
	for i, id := range old {
		obj := s.info().Defs[id]
		if res == compiles && obj != nil && !types.Identical(obj.Type(), info.Defs[now[i]].Type()) {
			return nil, unknown
		}
	}
	return info, res
}

// allows reports whether the grammar is certain to allow list in place of the node.
func (l location) allows(list []ast.Stmt) bool {
	switch parent := l.Parent().(type) {
	case *ast.GenDecl:
		return parent.Tok == token.VAR
	case *ast.LabeledStmt, *ast.SelectStmt:
		return false
	case *ast.CommClause:
		return parent.Comm != l.Node()
	case *ast.TypeSwitchStmt:
		if parent.Assign == l.Node() {
			return false
		}
	}
	return l.InList() || len(list) == 1 && reflect.TypeOf(list[0]) == reflect.TypeOf(l.Node())
}

// variables returns the variables that the statements declare for the statements after them. ok is
// false if they declare anything else, such as a type or a label.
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
