package recheck

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/redhanded-go/redhanded/mutants/internal/syntax"
)

// enclose wraps list in a skeleton of the statements that enclose it, so that the type checker can
// apply its rules for break, continue and missing returns. The rest of the function is known to be
// valid, so an endless loop, which satisfies all those rules, takes its place.
func (s *scratch) enclose(list []ast.Stmt) (results *ast.FieldList, body []ast.Stmt, ok bool) {
	if _, isSpec := s.Node().(*ast.ValueSpec); isSpec {
		return nil, list, true
	}
	if list, ok = s.standIn(list); !ok {
		return nil, nil, false
	}
	returns := syntax.Results(s.info(), s.Up())
	labels, ok := jumps(list, returns.Len() > 0)
	if !ok {
		return nil, nil, false
	}
	results = &ast.FieldList{}
	for v := range returns.Variables() {
		results.List = append(results.List, &ast.Field{Type: s.typeName(v.Type())})
	}
	for at := s.location; ; at.Path = at.Up() {
		if !at.isLast() {
			list = append(list, &ast.ForStmt{Body: &ast.BlockStmt{}})
		}
		switch parent := at.Parent().(type) {
		case *ast.FuncDecl, *ast.FuncLit:
			return results, list, true
		case *ast.CaseClause, *ast.CommClause:
			list = inSwitch(list)
		case *ast.ForStmt, *ast.RangeStmt:
			list = []ast.Stmt{&ast.ForStmt{Body: &ast.BlockStmt{List: list}}}
		case *ast.LabeledStmt:
			if labels[parent.Label.Name] {
				list = []ast.Stmt{&ast.LabeledStmt{Label: ast.NewIdent(parent.Label.Name), Stmt: list[0]}}
			}
		}
	}
}

// standIn returns the statements that represent list in the innermost level of the skeleton.
func (s *scratch) standIn(list []ast.Stmt) (standIn []ast.Stmt, ok bool) {
	switch was := s.Node().(type) {
	case *ast.CaseClause:
		is := list[0].(*ast.CaseClause)
		sameText := func(a, b ast.Expr) bool { return types.ExprString(a) == types.ExprString(b) }
		if len(was.Body) > 0 { // in the body, a type switch's variable has the type of this case
			s.names = syntax.PathTo(s.Path, was.Body[0])
		}
		return inSwitch(is.Body), slices.EqualFunc(was.List, is.List, sameText) && len(was.Body) > 0
	case *ast.CommClause:
		return []ast.Stmt{&ast.SelectStmt{Body: &ast.BlockStmt{List: list}}}, true
	}
	if siblings := s.siblings(); len(list) == 0 && len(siblings) > 1 && s.isLast() {
		// The previous statement is now the last, so it may have to be a terminating statement.
		before := siblings[len(siblings)-2]
		if names, ok := variables(before); !ok || len(names) == 0 {
			return []ast.Stmt{before}, ok
		}
	}
	return list, true
}

// siblings returns the statement list that contains the node, without trailing empty statements. It
// returns nil if the node is a case.
func (l location) siblings() (list []ast.Stmt) {
	if syntax.IsClause(l.Node()) {
		return nil
	}
	list = syntax.ClauseBody(l.Parent())
	if block, ok := l.Parent().(*ast.BlockStmt); ok {
		list = block.List
	}
	for len(list) > 1 && syntax.Is[*ast.EmptyStmt](list[len(list)-1]) {
		list = list[:len(list)-1]
	}
	return list
}

// isLast reports whether the node can be the last thing that its parent statement executes.
func (l location) isLast() bool {
	if list := l.siblings(); list != nil {
		return list[len(list)-1] == l.Node()
	}
	switch l.Node().(type) {
	case *ast.AssignStmt, *ast.ExprStmt, *ast.IncDecStmt, *ast.SendStmt:
		return syntax.Is[*ast.LabeledStmt](l.Parent()) // otherwise it is in a header
	}
	return true
}

func inSwitch(body []ast.Stmt) []ast.Stmt {
	return []ast.Stmt{&ast.SwitchStmt{Body: &ast.BlockStmt{List: []ast.Stmt{&ast.CaseClause{Body: body}}}}}
}

// jumps returns the labels that break and continue statements in list refer to. ok is false if list
// has a label, goto, fallthrough or bare return that the skeleton cannot check.
func jumps(list []ast.Stmt, hasResults bool) (labels map[string]bool, ok bool) {
	labels, ok = map[string]bool{}, true
	ast.Inspect(&ast.BlockStmt{List: list}, func(n ast.Node) bool {
		switch n := n.(type) {
		case ast.Expr:
			return false
		case *ast.LabeledStmt:
			ok = false
		case *ast.ReturnStmt:
			ok = ok && (len(n.Results) > 0 || !hasResults)
		case *ast.BranchStmt:
			ok = ok && n.Tok != token.GOTO && n.Tok != token.FALLTHROUGH
			if n.Label != nil {
				labels[n.Label.Name] = true
			}
		}
		return ok
	})
	return labels, ok
}
