package equiv

import (
	"go/ast"
	"go/token"
	"go/types"

	"github.com/redhanded-go/redhanded/mutants/internal/syntax"
)

// maxStatements is the size of the largest function that is analyzed. The cost grows
// with the number of statements times the number of variables.
const maxStatements = 1000

// A function holds the analysis of one top-level declaration.
type function struct {
	*Prover
	// before holds the state before each statement, and before each expression in the
	// header of a statement. It is empty if the function could not be analyzed.
	before map[ast.Node]*state
	// shared holds the local variables that a closure or a pointer can reach.
	shared map[*types.Var]bool

	flows     map[*ast.BlockStmt]*flow
	addresses map[*types.Var]value
	constants map[string]value
	results   map[application]value
}

func (p *Prover) analyze(decl ast.Node) *function {
	f := &function{
		Prover: p, before: map[ast.Node]*state{}, shared: map[*types.Var]bool{}, flows: map[*ast.BlockStmt]*flow{},
		addresses: map[*types.Var]value{}, constants: map[string]value{}, results: map[application]value{},
	}
	statements := 0
	for n := range ast.Preorder(decl) {
		if syntax.Is[ast.Stmt](n) {
			statements++
		}
		if jump, ok := n.(*ast.BranchStmt); ok && jump.Tok == token.GOTO || statements > maxStatements {
			return f
		}
		f.noteSharing(n)
	}
	for n := range ast.Preorder(decl) {
		switch n := n.(type) {
		case *ast.FuncDecl:
			f.enter(n.Body, n.Type, n.Recv)
		case *ast.FuncLit:
			f.enter(n.Body, n.Type, nil)
		}
	}
	return f
}

// enter analyzes the body of a function.
func (f *function) enter(body *ast.BlockStmt, signature *ast.FuncType, receiver *ast.FieldList) {
	s := newState()
	for _, list := range []*ast.FieldList{receiver, signature.Params, signature.Results} {
		if list == nil {
			continue
		}
		for _, field := range list.List {
			for _, name := range field.Names {
				if v := f.local(name); v != nil && list == signature.Results {
					s.locals[v] = value{}
				} else if v != nil {
					s.locals[v] = unknownOf(v.Type())
				}
			}
		}
	}
	f.exec(body, s)
}

// noteSharing records the variables that n captures or takes the address of.
func (f *function) noteSharing(n ast.Node) {
	switch n := n.(type) {
	case *ast.FuncLit:
		for inner := range ast.Preorder(n.Body) {
			id, _ := inner.(*ast.Ident)
			if v, ok := f.Info.Uses[id].(*types.Var); ok && (v.Pos() < n.Pos() || n.End() < v.Pos()) {
				f.shared[v] = true
			}
		}
	case *ast.UnaryExpr:
		if n.Op == token.AND {
			f.shared[f.root(n.X)] = true
		}
	case *ast.SliceExpr:
		if !hasFixedLength(f.Info.TypeOf(n.X)) {
			f.shared[f.root(n.X)] = true
		}
	case *ast.SelectorExpr:
		if s := f.Info.Selections[n]; s != nil && s.Kind() == types.MethodVal && !isPointer(s.Recv()) {
			if receiver := s.Obj().(*types.Func).Signature().Recv(); receiver != nil && isPointer(receiver.Type()) {
				f.shared[f.root(n.X)] = true
			}
		}
	}
}

// root returns the variable x of an expression such as x.f[i].g, or nil.
func (f *function) root(e ast.Expr) *types.Var {
	switch e := ast.Unparen(e).(type) {
	case *ast.SelectorExpr:
		return f.root(e.X)
	case *ast.IndexExpr:
		return f.root(e.X)
	case *ast.Ident:
		v, _ := f.Info.ObjectOf(e).(*types.Var)
		return v
	}
	return nil
}

// inMemory reports whether code other than the function's own statements can reach v.
func (f *function) inMemory(v *types.Var) bool { return f.shared[v] || v.Kind() == types.PackageVar }

// local returns the variable that e names, unless it is in memory. Otherwise it returns nil.
func (f *function) local(e ast.Expr) *types.Var {
	if v := f.root(e); v != nil && syntax.Is[*ast.Ident](e) && !f.inMemory(v) {
		return v
	}
	return nil
}

func (f *function) addressOf(v *types.Var) value {
	if _, ok := f.addresses[v]; !ok {
		f.addresses[v] = unknown()
	}
	return f.addresses[v]
}

// hasEffects reports whether evaluating n may run other code or wait for it.
func (f *function) hasEffects(n ast.Node) bool {
	for inner := range ast.Preorder(n) {
		switch inner := inner.(type) {
		case *ast.CallExpr:
			_, field := f.getter(f.Info, inner)
			if field == nil && !isBuiltin(f.Info, inner, "len") && !f.Info.Types[inner.Fun].IsType() {
				return true
			}
		case *ast.UnaryExpr:
			if inner.Op == token.ARROW {
				return true
			}
		case *ast.SendStmt:
			return true
		}
	}
	return false
}

// begin records the state before n, which is a simple statement or an expression. It
// applies the side effects of n to s, and returns an evaluator for the parts of n.
func (f *function) begin(n ast.Node, s *state) *evaluator {
	ast.Inspect(n, func(inner ast.Node) bool {
		switch inner := inner.(type) {
		case *ast.SelectorExpr:
			return f.local(inner.X) == nil || directField(f.Info, inner) == nil
		case *ast.Ident:
			delete(s.private, f.local(inner)) // the pointer is copied
		}
		return true
	})
	ev := f.evaluator(s)
	if f.hasEffects(n) {
		s.forgetShared()
		ev.unordered = true
	}
	f.before[n] = s.clone()
	return ev
}

// branch returns the states in which the condition is true and false.
func (f *function) branch(cond ast.Expr, s *state) (yes, no *state) {
	ev := f.begin(cond, s)
	holds := ev.condition(cond)
	ev.continues()
	return s.assuming(holds), s.assuming(not(holds))
}

// continues records that the expressions so far did not panic.
func (ev *evaluator) continues() {
	if ev.panics != never {
		ev.state.facts = append(ev.state.facts, not(ev.panics))
	}
}

// exec returns the state after a statement, which may be nil. It may change s.
func (f *function) exec(stmt ast.Stmt, s *state) *state {
	switch stmt := stmt.(type) {
	case nil:
	case *ast.BlockStmt:
		f.before[stmt] = s.clone()
		return f.execAll(stmt.List, s)
	case *ast.LabeledStmt:
		return f.exec(stmt.Stmt, s)
	case *ast.IfStmt:
		yes, no := f.branch(stmt.Cond, f.exec(stmt.Init, s))
		return merge(f.exec(stmt.Body, yes), f.exec(stmt.Else, no))
	case *ast.ForStmt:
		s = f.forget(stmt, f.exec(stmt.Init, s))
		inside := s.clone()
		if stmt.Cond != nil {
			inside, _ = f.branch(stmt.Cond, inside)
		}
		f.exec(stmt.Body, inside)
	case *ast.RangeStmt:
		f.execRange(stmt, s)
	case *ast.SwitchStmt:
		s = f.exec(stmt.Init, s)
		if stmt.Tag == nil && !fallsThrough(stmt) {
			f.execConditions(stmt.Body, s.clone())
			return f.forget(stmt, s)
		}
		f.execClauses(stmt.Body, f.forget(stmt, s))
	case *ast.TypeSwitchStmt:
		f.execClauses(stmt.Body, f.forget(stmt, s))
	case *ast.SelectStmt:
		f.execClauses(stmt.Body, f.forget(stmt, s))
	case *ast.DeclStmt:
		decl := stmt.Decl.(*ast.GenDecl)
		for _, spec := range decl.Specs {
			if decl.Tok == token.VAR {
				f.begin(spec, s).declare(spec.(*ast.ValueSpec))
			}
		}
	default:
		f.execSimple(stmt, s)
	}
	return s
}

func (f *function) execAll(list []ast.Stmt, s *state) *state {
	for _, stmt := range list {
		s = f.exec(stmt, s)
	}
	return s
}

func (f *function) execSimple(stmt ast.Stmt, s *state) {
	ev := f.begin(stmt, s)
	switch stmt := stmt.(type) {
	case *ast.ReturnStmt, *ast.BranchStmt:
		s.dead = true
	case *ast.ExprStmt:
		if call, ok := stmt.X.(*ast.CallExpr); ok && isBuiltin(f.Info, call, "panic") {
			s.dead = true
		}
	case *ast.IncDecStmt:
		ev.assign([]ast.Expr{stmt.X}, nil)
	case *ast.AssignStmt:
		if stmt.Tok == token.ASSIGN || stmt.Tok == token.DEFINE {
			ev.assign(stmt.Lhs, stmt.Rhs)
		} else {
			ev.assign(stmt.Lhs, nil)
		}
	}
	ev.continues()
}

func (f *function) execRange(loop *ast.RangeStmt, s *state) {
	ev := f.begin(loop.X, s)
	t := f.Info.TypeOf(loop.X)
	over := ev.value(loop.X)
	inside := f.forget(loop, s).clone()
	if key := f.local(loop.Key); key != nil && loop.Tok == token.DEFINE && hasFixedLength(t) {
		index := natural()
		index.isSize = true
		inside.locals[key] = index
		inside.facts = append(inside.facts, less(index, ev.length(over, t)))
	}
	f.exec(loop.Body, inside)
}

// execConditions analyzes the cases of a switch that has no tag.
func (f *function) execConditions(body *ast.BlockStmt, s *state) {
	var otherwise *ast.CaseClause
	for _, stmt := range body.List {
		clause := stmt.(*ast.CaseClause)
		if clause.List == nil {
			otherwise = clause
			continue
		}
		matched := &state{dead: true}
		for _, cond := range clause.List {
			var yes *state
			yes, s = f.branch(cond, s)
			matched = merge(matched, yes)
		}
		f.before[clause] = matched.clone()
		f.execAll(clause.Body, matched)
	}
	if otherwise != nil {
		f.before[otherwise] = s.clone()
		f.execAll(otherwise.Body, s)
	}
}

// execClauses analyzes each case of a switch or a select without using its header.
func (f *function) execClauses(body *ast.BlockStmt, s *state) {
	for _, clause := range body.List {
		f.execAll(syntax.ClauseBody(clause), s.clone())
	}
}

func fallsThrough(n ast.Node) bool {
	for inner := range ast.Preorder(n) {
		if jump, ok := inner.(*ast.BranchStmt); ok && jump.Tok == token.FALLTHROUGH {
			return true
		}
	}
	return false
}

// forget removes from s all that a statement may change, and returns s.
func (f *function) forget(stmt ast.Stmt, s *state) *state {
	for n := range ast.Preorder(stmt) {
		switch n := n.(type) {
		case *ast.AssignStmt:
			f.forgetTargets(s, n.Lhs...)
		case *ast.IncDecStmt:
			f.forgetTargets(s, n.X)
		case *ast.RangeStmt:
			f.forgetTargets(s, n.Key, n.Value)
		}
	}
	clear(s.memory)
	clear(s.private)
	return s
}

// forgetTargets gives an unknown value to each local variable that is, or contains, a target.
func (f *function) forgetTargets(s *state, targets ...ast.Expr) {
	for _, target := range targets {
		if v := f.root(target); v != nil && !f.inMemory(v) {
			s.locals[v] = unknownOf(v.Type())
		}
	}
}
