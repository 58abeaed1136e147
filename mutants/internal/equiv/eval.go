package equiv

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"

	"github.com/redhanded-go/redhanded/mutants/internal/syntax"
)

// maxConstant bounds the constants that are treated as numbers, so that sums of
// them cannot overflow here or in a 32-bit int.
const maxConstant = 1 << 30

// An evaluator finds the symbolic values of expressions in one state.
type evaluator struct {
	*function
	state *state
	// info describes the expression that is being evaluated.
	info *types.Info
	// mutation, if it is not nil, is applied to the expression.
	mutation *mutation
	// unordered is set if the surrounding code has side effects, so that two reads of
	// shared memory may give different values.
	unordered bool

	// inexact is set once an expression may have had a side effect, or may have
	// panicked in a way that panics does not describe.
	inexact bool
	// panics says when the expressions so far dereference nil.
	panics *formula
}

// A mutation replaces one expression.
type mutation struct {
	node, with ast.Expr
	// info describes with.
	info *types.Info
}

func (f *function) evaluator(s *state) *evaluator {
	return &evaluator{function: f, state: s, info: f.Info, panics: never}
}

// safe reports whether the expressions so far had no side effect and cannot have panicked.
func (ev *evaluator) safe() bool { return !ev.inexact && !ev.state.allows(ev.panics) }

// unknownOf returns an unknown value of the type t.
func unknownOf(t types.Type) value {
	if syntax.Has(t, types.IsUnsigned|types.IsString) {
		return natural()
	}
	return unknown()
}

func (ev *evaluator) unsupported(e ast.Expr) value {
	ev.inexact = true
	return unknownOf(ev.info.TypeOf(e))
}

// replacement returns the expression that takes the place of e, and switches to its
// type information. The caller must call restore after it has evaluated the result.
func (ev *evaluator) replacement(e ast.Expr) (with ast.Expr, restore func()) {
	m := ev.mutation
	if m == nil || e != m.node {
		return e, func() {}
	}
	ev.info = m.info
	ev.mutation = nil
	return m.with, func() {
		ev.info = ev.Info
		ev.mutation = m
	}
}

// constant returns the value of e if it is constant and the mutation is not inside it.
func (ev *evaluator) constant(e ast.Expr) constant.Value {
	if m := ev.mutation; m != nil && e.Pos() <= m.node.Pos() && m.node.End() <= e.End() {
		return nil
	}
	return ev.info.Types[e].Value
}

// condition returns the formula that says when the boolean expression e is true.
func (ev *evaluator) condition(e ast.Expr) *formula {
	e, restore := ev.replacement(e)
	defer restore()
	if ev.constant(e) == nil {
		switch e := e.(type) {
		case *ast.ParenExpr:
			return ev.condition(e.X)
		case *ast.UnaryExpr:
			if e.Op == token.NOT {
				return not(ev.condition(e.X))
			}
		case *ast.BinaryExpr:
			if e.Op == token.LAND || e.Op == token.LOR {
				return ev.shortCircuit(e)
			}
			return ev.compare(e.Op, e.X, e.Y)
		}
	}
	return less(value{}, ev.value(e))
}

func (ev *evaluator) shortCircuit(e *ast.BinaryExpr) *formula {
	x := ev.condition(e.X)
	before := ev.panics
	ev.panics = never
	y := ev.condition(e.Y)
	result, evaluatesY := and(x, y), x
	if e.Op == token.LOR {
		result, evaluatesY = or(x, y), not(x)
	}
	if ev.panics == never {
		ev.panics = before
	} else {
		ev.panics = or(before, and(evaluatesY, ev.panics))
	}
	return result
}

func (ev *evaluator) compare(op token.Token, left, right ast.Expr) *formula {
	x, y := ev.value(left), ev.value(right)
	const exact = types.IsInteger | types.IsString | types.IsBoolean
	bothAre := func(kinds types.BasicInfo) bool {
		return syntax.Has(ev.info.TypeOf(left), kinds) && syntax.Has(ev.info.TypeOf(right), kinds)
	}
	switch {
	case bothAre(exact), ev.info.Types[left].IsNil(), ev.info.Types[right].IsNil():
	case bothAre(types.IsNumeric):
		// Floating-point numbers break the usual rules, because of NaN and negative zero.
		return less(value{}, ev.apply(op, ev.info.TypeOf(left), x, y, unknown))
	default:
		ev.inexact = true // comparing two interfaces can panic
		return less(value{}, unknown())
	}
	switch op {
	case token.EQL:
		return equal(x, y)
	case token.NEQ:
		return not(equal(x, y))
	case token.LSS:
		return less(x, y)
	case token.LEQ:
		return atMost(x, y)
	case token.GTR:
		return less(y, x)
	}
	return atMost(y, x)
}

// value returns the value of e.
func (ev *evaluator) value(e ast.Expr) value {
	e, restore := ev.replacement(e)
	defer restore()
	if c := ev.constant(e); c != nil {
		return ev.constantValue(c)
	}
	if ev.info.Types[e].IsNil() {
		return value{}
	}
	switch e := e.(type) {
	case *ast.ParenExpr:
		return ev.value(e.X)
	case *ast.Ident:
		return ev.variable(e)
	case *ast.SelectorExpr:
		if ev.info.Selections[e] == nil {
			return ev.variable(e.Sel)
		}
		if f := directField(ev.info, e); f != nil {
			return ev.structOf(e.X).field(f)
		}
	case *ast.CallExpr:
		return ev.call(e)
	case *ast.UnaryExpr:
		if e.Op == token.NOT {
			return truthValue(ev.condition(e))
		}
	case *ast.BinaryExpr:
		if syntax.Has(ev.info.TypeOf(e), types.IsBoolean) {
			return truthValue(ev.condition(e))
		}
		return ev.arithmetic(e)
	}
	return ev.unsupported(e)
}

// valueAs returns the value that e has after it is assigned to a variable of type t.
// An interface that holds a zero value is not nil.
func (ev *evaluator) valueAs(e ast.Expr, t types.Type) value {
	v := ev.value(e)
	if t != nil && types.IsInterface(t) && !ev.info.Types[e].IsNil() && !types.Identical(ev.info.TypeOf(e), t) {
		return unknown()
	}
	return v
}

func truthValue(f *formula) value {
	v := natural()
	v.axioms = append(v.axioms, atMost(v, value{offset: 1}), not(differ(less(value{}, v), f)))
	return v
}

func (ev *evaluator) constantValue(c constant.Value) value {
	switch c.Kind() {
	case constant.Bool:
		if constant.BoolVal(c) {
			return value{offset: 1}
		}
		return value{}
	case constant.String:
		if constant.StringVal(c) == "" {
			return value{}
		}
	case constant.Int:
		if n, ok := constant.Int64Val(c); ok && -maxConstant < n && n < maxConstant {
			return value{offset: n}
		}
	}
	text := c.ExactString()
	if _, ok := ev.constants[text]; !ok {
		ev.constants[text] = unknown()
	}
	return ev.constants[text]
}

func (ev *evaluator) variable(id *ast.Ident) value {
	v, ok := ev.info.ObjectOf(id).(*types.Var)
	if !ok {
		return ev.unsupported(id)
	}
	if ev.inMemory(v) {
		return ev.load(ev.addressOf(v), v.Type())
	}
	if known, ok := ev.state.locals[v]; ok {
		return known
	}
	return unknownOf(v.Type())
}

// structOf returns the struct that e is, or that e points to.
func (ev *evaluator) structOf(e ast.Expr) value {
	v := ev.value(e)
	if !isPointer(ev.info.TypeOf(e)) {
		return v
	}
	ev.panics = or(ev.panics, equal(v, value{}))
	return ev.load(v, nil)
}

// load returns the value at an address. The type may be nil.
func (ev *evaluator) load(address value, t types.Type) value {
	v, ok := ev.state.memory[address]
	if !ok {
		v = unknownOf(t)
		if !ev.unordered {
			ev.state.memory[address] = v
		}
	}
	return v
}

func (ev *evaluator) call(e *ast.CallExpr) value {
	if receiver, f := ev.getter(ev.info, e); f != nil {
		return ev.structOf(receiver).field(f)
	}
	if !isBuiltin(ev.info, e, "len") {
		return ev.unsupported(e)
	}
	if t := ev.info.TypeOf(e.Args[0]); hasFixedLength(t) {
		return ev.length(ev.value(e.Args[0]), t)
	}
	ev.inexact = true
	return natural()
}

// length returns the length of v, which is a string or a slice.
func (ev *evaluator) length(v value, t types.Type) value {
	return ev.apply(token.ILLEGAL, t, v, value{}, func() value {
		n := natural()
		n.isSize = true
		isZero, isEmpty := equal(v, value{}), atMost(n, value{})
		n.axioms = append(n.axioms, or(not(isZero), isEmpty))
		if syntax.Has(t, types.IsString) {
			n.axioms = append(n.axioms, or(isZero, not(isEmpty)))
		}
		return n
	})
}

func (ev *evaluator) arithmetic(e *ast.BinaryExpr) value {
	x, y := ev.value(e.X), ev.value(e.Y)
	t := ev.info.TypeOf(e)
	if isNeutral(e.Op, t, y) {
		return x
	}
	switch e.Op {
	case token.SUB:
		offset := x.offset - y.offset
		if x.symbol != nil && x.isSize && y.symbol == nil && -maxConstant < offset && offset <= 0 {
			return value{x.symbol, offset}
		}
	case token.QUO, token.REM, token.SHL, token.SHR:
		if y.symbol != nil || y.offset <= 0 {
			return ev.unsupported(e) // it may panic
		}
	}
	return ev.apply(e.Op, t, x, y, func() value { return unknownOf(t) })
}

// isNeutral reports whether an operation on the type t gives its left operand, if y is
// the right one.
func isNeutral(op token.Token, t types.Type, y value) bool {
	switch op {
	case token.ADD, token.SUB, token.ADD_ASSIGN, token.SUB_ASSIGN:
		return syntax.Has(t, types.IsInteger) && y == value{}
	case token.MUL, token.QUO, token.MUL_ASSIGN, token.QUO_ASSIGN:
		return syntax.Has(t, types.IsInteger) && y == value{offset: 1}
	}
	return false
}

// An application is an operation on two values. The operation ILLEGAL is len.
type application struct {
	op   token.Token
	typ  types.Type
	x, y value
}

// apply returns the result of an operation. Nothing is known of it, except that the
// same operands give the same result. The first such result comes from create.
func (ev *evaluator) apply(op token.Token, t types.Type, x, y value, create func() value) value {
	key := application{op, t, x, y}
	if _, ok := ev.results[key]; !ok {
		ev.results[key] = create()
	}
	return ev.results[key]
}

// directField returns the field that e selects, unless it is promoted from an embedded field.
func directField(info *types.Info, e *ast.SelectorExpr) *types.Var {
	if s := info.Selections[e]; s != nil && s.Kind() == types.FieldVal && len(s.Index()) == 1 {
		return s.Obj().(*types.Var).Origin()
	}
	return nil
}

func isPointer(t types.Type) bool {
	if t == nil {
		return false
	}
	_, ok := t.Underlying().(*types.Pointer)
	return ok
}

// hasFixedLength reports whether t is a string or a slice. The length of a map or a
// channel can change while the variable does not.
func hasFixedLength(t types.Type) bool {
	if t == nil {
		return false
	}
	_, isSlice := t.Underlying().(*types.Slice)
	return isSlice || syntax.Has(t, types.IsString)
}

func isBuiltin(info *types.Info, call *ast.CallExpr, name string) bool {
	id, _ := ast.Unparen(call.Fun).(*ast.Ident)
	builtin, ok := info.Uses[id].(*types.Builtin)
	return ok && builtin.Name() == name
}
