package equiv

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
)

// lookahead is the number of statements after a mutant that may be used to show that
// it makes no difference.
const lookahead = 6

// A walk follows the only path through some statements that a state allows. It gives
// up at any statement that has an effect outside the function's local variables.
type walk struct {
	*function
	state *state
	// results are the function's results, and returned is set once it has returned them.
	results  *types.Tuple
	returned []value
	done     bool
}

// sameEffect reports whether it makes no difference, in the state s, which of the
// statements a and b run before the statements in rest.
func (f *function) sameEffect(s *state, results *types.Tuple, a, b, rest []ast.Stmt) bool {
	x := &walk{function: f, state: s.clone(), results: results}
	y := &walk{function: f, state: s.clone(), results: results}
	// Neither walk changes memory, so both must read the same values from it.
	y.state.memory = x.state.memory
	same := func(v, w value) bool { return v == w || !s.allows(not(equal(v, w))) }
	for i := 0; x.run(a) && y.run(b); i++ {
		if x.done && y.done {
			return slices.EqualFunc(x.returned, y.returned, same)
		}
		agree := !x.done && !y.done
		for local, v := range x.state.locals {
			w, ok := y.state.locals[local]
			agree = agree && (!ok || same(v, w))
		}
		if agree {
			return true
		}
		if i == min(len(rest), lookahead) {
			break
		}
		a = rest[i : i+1]
		b = a
	}
	return false
}

// run follows the statements, and reports whether it could.
func (w *walk) run(list []ast.Stmt) bool {
	return !slices.ContainsFunc(list, func(stmt ast.Stmt) bool { return !w.done && !w.step(stmt) })
}

func (w *walk) step(stmt ast.Stmt) bool {
	ev := w.evaluator(w.state)
	switch stmt := stmt.(type) {
	case nil:
		return true
	case *ast.BlockStmt:
		return w.run(stmt.List)
	case *ast.AssignStmt:
		return w.assign(stmt)
	case *ast.ReturnStmt:
		if len(stmt.Results) != w.results.Len() {
			return false
		}
		for i, result := range stmt.Results {
			w.returned = append(w.returned, ev.valueAs(result, w.results.At(i).Type()))
		}
		w.done = true
		return ev.safe()
	case *ast.IfStmt:
		holds := ev.condition(stmt.Cond)
		switch {
		case stmt.Init != nil || !ev.safe():
		case !w.state.allows(holds):
			return w.step(stmt.Else)
		case !w.state.allows(not(holds)):
			return w.step(stmt.Body)
		}
	case *ast.RangeStmt:
		if t := w.Info.TypeOf(stmt.X); hasFixedLength(t) {
			n := ev.length(ev.value(stmt.X), t)
			return ev.safe() && !w.state.allows(less(value{}, n))
		}
	}
	return false
}

// assign follows an assignment to a local variable, or one that changes nothing.
func (w *walk) assign(stmt *ast.AssignStmt) bool {
	if len(stmt.Lhs) != 1 {
		return false
	}
	ev := w.evaluator(w.state)
	target := stmt.Lhs[0]
	v := ev.valueAs(stmt.Rhs[0], w.Info.TypeOf(target))
	if stmt.Tok != token.ASSIGN && stmt.Tok != token.DEFINE {
		ev.value(target)
		return isNeutral(stmt.Tok, w.Info.TypeOf(target), v) && ev.safe()
	}
	local := w.local(target)
	if _, known := w.state.locals[local]; known || local != nil && stmt.Tok == token.DEFINE {
		w.state.locals[local] = v
		return ev.safe()
	}
	old := ev.value(target)
	return stmt.Tok == token.ASSIGN && ev.safe() && !w.state.allows(not(equal(old, v)))
}
