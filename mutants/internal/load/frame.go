package load

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/redhanded-go/redhanded/mutants/internal/syntax"
)

// frame puts list into as much of its function as the rules for break, continue
// and a missing return look at. All else there is known to pass, so an endless
// loop, which satisfies each of those rules, stands for it.
func (s *stage) frame(list []ast.Stmt) (results *ast.FieldList, body []ast.Stmt, ok bool) {
	if _, isSpec := s.node().(*ast.ValueSpec); isSpec {
		return nil, list, true
	}
	if list, ok = s.core(list); !ok {
		return nil, nil, false
	}
	returns := syntax.Results(s.info(), s.path[:len(s.path)-1])
	labels, ok := jumps(list, returns.Len() > 0)
	if !ok {
		return nil, nil, false
	}
	results = &ast.FieldList{}
	for result := range returns.Variables() {
		results.List = append(results.List, &ast.Field{Type: s.typeName(result.Type())})
	}
	for at := s.place; ; at.path = at.path[:len(at.path)-1] {
		if !at.isLast() {
			list = append(list, &ast.ForStmt{Body: &ast.BlockStmt{}})
		}
		switch parent := at.parent().(type) {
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

// core returns the statements that stand for list at the very place.
func (s *stage) core(list []ast.Stmt) (core []ast.Stmt, ok bool) {
	switch was := s.node().(type) {
	case *ast.CaseClause:
		is := list[0].(*ast.CaseClause)
		alike := slices.EqualFunc(was.List, is.List, func(a, b ast.Expr) bool { return types.ExprString(a) == types.ExprString(b) })
		if len(was.Body) > 0 { // where a type switch's variable has this case's type
			s.names = append(slices.Clip(s.path), was.Body[0])
		}
		return inSwitch(is.Body), alike && len(was.Body) > 0
	case *ast.CommClause:
		return []ast.Stmt{&ast.SelectStmt{Body: &ast.BlockStmt{List: list}}}, true
	}
	if siblings := s.siblings(); len(list) == 0 && len(siblings) > 1 && s.isLast() {
		// The statement before is now the last, and may have to end the function.
		before := siblings[len(siblings)-2]
		if names, ok := variables(before); !ok || len(names) == 0 {
			return []ast.Stmt{before}, ok
		}
	}
	return list, true
}

// siblings returns the list of statements that the node is in, less the empty
// ones at its end. It is nil for a case.
func (p place) siblings() (list []ast.Stmt) {
	if syntax.IsClause(p.node()) {
		return nil
	}
	list = syntax.ClauseBody(p.parent())
	if block, ok := p.parent().(*ast.BlockStmt); ok {
		list = block.List
	}
	for len(list) > 1 {
		if _, empty := list[len(list)-1].(*ast.EmptyStmt); !empty {
			break
		}
		list = list[:len(list)-1]
	}
	return list
}

// isLast reports whether the statement around can end with the node.
func (p place) isLast() bool {
	if list := p.siblings(); list != nil {
		return list[len(list)-1] == p.node()
	}
	switch p.node().(type) {
	case *ast.AssignStmt, *ast.ExprStmt, *ast.IncDecStmt, *ast.SendStmt:
		_, labelled := p.parent().(*ast.LabeledStmt)
		return labelled // otherwise it is in a header
	}
	return true
}

func inSwitch(body []ast.Stmt) []ast.Stmt {
	return []ast.Stmt{&ast.SwitchStmt{Body: &ast.BlockStmt{List: []ast.Stmt{&ast.CaseClause{Body: body}}}}}
}

// jumps returns the labels that list breaks or continues. It is not ok if list
// has what a frame cannot judge.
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
			if ok = ok && n.Tok != token.GOTO && n.Tok != token.FALLTHROUGH; n.Label != nil {
				labels[n.Label.Name] = true
			}
		}
		return ok
	})
	return labels, ok
}
