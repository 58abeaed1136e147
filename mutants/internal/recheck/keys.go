package recheck

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"

	"github.com/redhanded-go/redhanded/mutants/internal/syntax"
)

// A keySet holds the constant keys of a composite literal, or the constant cases of a switch. No
// two keys may be equal, and the check of one fragment cannot see that.
type keySet struct {
	byValue map[string]ast.Expr
	// exact reports whether the keys are valid exactly when their values are distinct.
	exact bool
}

// A changedKey is a key to which an edit gives a new value.
type changedKey struct {
	set *keySet
	key ast.Expr
	to  constant.Value
}

// element checks the expression is as a replacement for was, which is an element of lit.
func (t *editCheck) element(s *scratch, lit *ast.CompositeLit, was, is ast.Expr) (*types.Info, result) {
	typ := s.info().TypeOf(lit)
	if pointer, ok := typ.Underlying().(*types.Pointer); ok {
		typ = pointer.Elem() // the literal is short for &T{...}
	}
	old, keyed := was.(*ast.KeyValueExpr)
	if _, staysKeyed := is.(*ast.KeyValueExpr); keyed != staysKeyed {
		return nil, unknown
	}
	var key types.Type = types.Typ[types.Int]
	switch u := typ.Underlying().(type) {
	case *types.Struct:
		if !keyed {
			is = &ast.KeyValueExpr{Key: ast.NewIdent(u.Field(slices.Index(lit.Elts, was)).Name()), Value: is}
		}
		name, ok := is.(*ast.KeyValueExpr).Key.(*ast.Ident)
		if !ok || name.Name == "_" || keyed && name.Name != old.Key.(*ast.Ident).Name {
			return nil, unknown
		}
		keyed = false
	case *types.Map:
		key = u.Key()
	case *types.Interface:
		return nil, unknown // a type parameter
	}
	info, res := t.run(s, nil, discard(&ast.CompositeLit{Type: s.typeName(typ), Elts: []ast.Expr{is}}))
	if !keyed {
		return info, res
	}
	// Changing the largest key of [...]T{...} changes the array's length.
	array, isArray := typ.Underlying().(*types.Array)
	if res != compiles {
		if isArray {
			return nil, unknown
		}
		return nil, res
	}
	from, to := s.info().Types[old.Key].Value, info.Types[is.(*ast.KeyValueExpr).Key].Value
	if !differs(from, to) {
		return info, compiles
	}
	if isArray && !differs(from, constant.MakeInt64(array.Len()-1)) {
		return nil, unknown
	}
	t.changed = append(t.changed, changedKey{s.keysOf(lit, key), old.Key, to})
	return info, compiles
}

// caseValue checks the expression is as a replacement for was, which is a value of a case.
func (t *editCheck) caseValue(s *scratch, was, is ast.Expr) (*types.Info, result) {
	stmt, ok := s.Path[len(s.Path)-4].(*ast.SwitchStmt)
	if !ok {
		return nil, unknown
	}
	single := &ast.SwitchStmt{Body: &ast.BlockStmt{List: []ast.Stmt{&ast.CaseClause{List: []ast.Expr{is}}}}}
	if stmt.Tag == nil {
		return t.run(s, nil, single)
	}
	tag := types.Default(s.info().TypeOf(stmt.Tag))
	single.Tag = ast.NewIdent("·tag")
	s.pkg.Scope().Insert(types.NewVar(token.NoPos, nil, "·tag", tag))
	info, res := t.run(s, nil, single)
	if res == compiles && differs(s.info().Types[was].Value, info.Types[is].Value) {
		t.changed = append(t.changed, changedKey{s.keysOf(stmt, tag), was, info.Types[is].Value})
	}
	return info, res
}

// differs reports whether to is a constant that is not equal to from.
func differs(from, to constant.Value) bool {
	return to != nil && (from == nil || from.ExactString() != to.ExactString())
}

// keysOf returns the keys of a composite literal or a switch. typ is the type of the keys.
func (l location) keysOf(owner ast.Node, typ types.Type) *keySet {
	known := &l.checker.keys
	if set, ok := known.Load(owner); ok {
		return set.(*keySet)
	}
	set := &keySet{byValue: map[string]ast.Expr{}, exact: syntax.Has(typ, types.IsInteger|types.IsString)}
	add := func(e ast.Expr) {
		if v := l.info().Types[e].Value; v != nil {
			set.byValue[v.ExactString()] = e
		}
	}
	switch owner := owner.(type) {
	case *ast.CompositeLit:
		for _, e := range owner.Elts {
			if pair, ok := e.(*ast.KeyValueExpr); ok {
				add(pair.Key)
			} else {
				set.exact = false // the element's index depends on the key before it
			}
		}
	case *ast.SwitchStmt:
		for _, clause := range owner.Body.List {
			for _, e := range clause.(*ast.CaseClause).List {
				add(e)
			}
		}
	}
	stored, _ := known.LoadOrStore(owner, set)
	return stored.(*keySet)
}

// checkKeys returns the final result, given the result for the fragments. It checks that the
// changed keys collide neither with each other nor with other keys.
func (t *editCheck) checkKeys(fragments result) result {
	if fragments != compiles {
		return fragments
	}
	type slot struct {
		set   *keySet
		value string
	}
	vacated, taken := map[ast.Expr]bool{}, map[slot]bool{}
	for _, m := range t.changed {
		vacated[m.key] = true
		if !m.set.exact {
			return unknown
		}
	}
	for _, m := range t.changed {
		to := slot{m.set, m.to.ExactString()}
		if other := m.set.byValue[to.value]; taken[to] || other != nil && !vacated[other] {
			return fails
		}
		taken[to] = true
	}
	return compiles
}
