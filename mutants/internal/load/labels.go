package load

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"

	"github.com/redhanded-go/redhanded/mutants/internal/syntax"
)

// labels are the constant keys of a literal, or the constant cases of a switch.
// No two may be equal, which the check of one piece does not see.
type labels struct {
	byValue map[string]ast.Expr
	// plain says that equal values are an error, and that nothing else is.
	plain bool
}

// A move is a label that gets another value.
type move struct {
	among *labels
	label ast.Expr
	to    constant.Value
}

// element checks is in the place of was, an element of lit.
func (t *trial) element(s *stage, lit *ast.CompositeLit, was, is ast.Expr) (*types.Info, proof) {
	typ := s.info().TypeOf(lit)
	if pointer, ok := typ.Underlying().(*types.Pointer); ok {
		typ = pointer.Elem() // the literal stands for its address
	}
	old, keyed := was.(*ast.KeyValueExpr)
	if _, staysKeyed := is.(*ast.KeyValueExpr); keyed != staysKeyed {
		return nil, open
	}
	var key types.Type = types.Typ[types.Int]
	switch u := typ.Underlying().(type) {
	case *types.Struct:
		if !keyed {
			is = &ast.KeyValueExpr{Key: ast.NewIdent(u.Field(slices.Index(lit.Elts, was)).Name()), Value: is}
		}
		if name, ok := is.(*ast.KeyValueExpr).Key.(*ast.Ident); !ok || name.Name == "_" || keyed && name.Name != old.Key.(*ast.Ident).Name {
			return nil, open
		}
		keyed = false
	case *types.Map:
		key = u.Key()
	case *types.Interface:
		return nil, open // a type parameter
	}
	info, proof := t.run(s, nil, discard(&ast.CompositeLit{Type: s.typeName(typ), Elts: []ast.Expr{is}}))
	if !keyed {
		return info, proof
	}
	// The largest key gives [...]T its length.
	array, isArray := typ.Underlying().(*types.Array)
	if proof != compiles {
		if isArray {
			return nil, open
		}
		return nil, proof
	}
	from, to := s.info().Types[old.Key].Value, info.Types[is.(*ast.KeyValueExpr).Key].Value
	if !moved(from, to) {
		return info, compiles
	}
	if isArray && !moved(from, constant.MakeInt64(array.Len()-1)) {
		return nil, open
	}
	t.moves = append(t.moves, move{s.labels(lit, key), old.Key, to})
	return info, compiles
}

// caseValue checks is in the place of was, a value of a case.
func (t *trial) caseValue(s *stage, was, is ast.Expr) (*types.Info, proof) {
	stmt, ok := s.path[len(s.path)-4].(*ast.SwitchStmt)
	if !ok {
		return nil, open
	}
	alone := &ast.SwitchStmt{Body: &ast.BlockStmt{List: []ast.Stmt{&ast.CaseClause{List: []ast.Expr{is}}}}}
	if stmt.Tag == nil {
		return t.run(s, nil, alone)
	}
	tag := types.Default(s.info().TypeOf(stmt.Tag))
	alone.Tag = ast.NewIdent("·tag")
	s.pkg.Scope().Insert(types.NewVar(token.NoPos, nil, "·tag", tag))
	info, proof := t.run(s, nil, alone)
	if proof == compiles && moved(s.info().Types[was].Value, info.Types[is].Value) {
		t.moves = append(t.moves, move{s.labels(stmt, tag), was, info.Types[is].Value})
	}
	return info, proof
}

// moved reports whether to is a constant, and from is not the same one.
func moved(from, to constant.Value) bool {
	return to != nil && (from == nil || from.ExactString() != to.ExactString())
}

// labels returns those of a literal or a switch, which have the given type.
func (p place) labels(owner ast.Node, typ types.Type) *labels {
	known := &p.file.Package.program.labels
	if l, ok := known.Load(owner); ok {
		return l.(*labels)
	}
	l := &labels{byValue: map[string]ast.Expr{}, plain: syntax.Has(typ, types.IsInteger|types.IsString)}
	add := func(e ast.Expr) {
		if v := p.info().Types[e].Value; v != nil {
			l.byValue[v.ExactString()] = e
		}
	}
	switch owner := owner.(type) {
	case *ast.CompositeLit:
		for _, e := range owner.Elts {
			if pair, ok := e.(*ast.KeyValueExpr); ok {
				add(pair.Key)
			} else {
				l.plain = false // its index follows from the key before it
			}
		}
	case *ast.SwitchStmt:
		for _, clause := range owner.Body.List {
			for _, e := range clause.(*ast.CaseClause).List {
				add(e)
			}
		}
	}
	stored, _ := known.LoadOrStore(owner, l)
	return stored.(*labels)
}

// conclude adds to the proof of the pieces what their labels show together.
func (t *trial) conclude(pieces proof) proof {
	if pieces != compiles {
		return pieces
	}
	type slot struct {
		among *labels
		value string
	}
	left, taken := map[ast.Expr]bool{}, map[slot]bool{}
	for _, m := range t.moves {
		if left[m.label] = true; !m.among.plain {
			return open
		}
	}
	for _, m := range t.moves {
		to := slot{m.among, m.to.ExactString()}
		if other := m.among.byValue[to.value]; taken[to] || other != nil && !left[other] {
			return fails
		}
		taken[to] = true
	}
	return compiles
}
