package operators

import (
	"fmt"
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"strconv"
	"strings"
)

var literal = Operator{
	Name: "literal",
	Doc:  "a number is off by one, or true and false are swapped",
	Run: func(s *Site) {
		e, ok := s.Node.(ast.Expr)
		if !ok || s.isLabel() || s.isConstantValue() || s.inDuration() {
			return
		}
		if sign, ok := s.parent().(*ast.UnaryExpr); ok && sign.Op == token.SUB {
			return // -1 is mutated as one literal
		}
		if with := s.neighbor(e); with != nil {
			s.propose(with)
		}
	},
}

// neighbor returns the next or previous number, or the opposite boolean. It returns nil if e is not
// such a literal.
func (s *Site) neighbor(e ast.Expr) ast.Expr {
	value := s.Info.Types[e].Value
	id, ok := e.(*ast.Ident)
	if ok && value != nil && s.Info.Uses[id].Pkg() == nil && value.Kind() == constant.Bool {
		return ast.NewIdent(strconv.FormatBool(!constant.BoolVal(value)))
	}
	digits := e
	if sign, ok := e.(*ast.UnaryExpr); ok && sign.Op == token.SUB {
		digits = sign.X
	}
	lit, ok := digits.(*ast.BasicLit)
	if !ok || value == nil || lit.Kind == token.STRING || lit.Kind == token.IMAG {
		return nil
	}
	step, ordered := s.step(e)
	if lit.Kind == token.CHAR && !ordered {
		return nil // the negate operator already covers this comparison
	}
	next := constant.BinaryOp(value, token.ADD, constant.MakeInt64(step))
	if constant.Sign(next) < 0 {
		return &ast.UnaryExpr{Op: token.SUB, X: writtenLike(lit, constant.UnaryOp(token.SUB, next, 0))}
	}
	return writtenLike(lit, next)
}

// step returns 1 or -1. In an ordered comparison it moves in the opposite direction from the
// boundary operator, because x < 6 is the same program as x <= 5.
func (s *Site) step(e ast.Expr) (step int64, ordered bool) {
	if p, ok := s.parent().(*ast.BinaryExpr); ok && boundaries[p.Op] != token.ILLEGAL {
		if below := p.Op == token.LSS || p.Op == token.GEQ; below == s.is(p.Y) {
			return -1, true
		}
		return 1, true
	}
	basic, ok := s.Info.TypeOf(e).Underlying().(*types.Basic)
	if ok && basic.Kind() == types.Uint8 && s.equals(e, 0xff) {
		return -1, false
	}
	return 1, false
}

// writtenLike formats a non-negative value in the same notation as lit.
func writtenLike(lit *ast.BasicLit, value constant.Value) *ast.BasicLit {
	text := constant.ToInt(value).ExactString()
	n, _ := constant.Uint64Val(constant.ToInt(value))
	lower := strings.ToLower(lit.Value)
	switch {
	case lit.Kind == token.FLOAT:
		f, _ := constant.Float64Val(value)
		if text = strconv.FormatFloat(f, 'g', -1, 64); !strings.ContainsAny(text, ".e") {
			text += ".0"
		}
	case lit.Kind == token.CHAR:
		text = strconv.QuoteRuneToASCII(rune(n))
	case strings.HasPrefix(lower, "0x") && text == strconv.FormatUint(n, 10):
		text = fmt.Sprintf("%#x", n)
	case strings.HasPrefix(lower, "0o"):
		text = fmt.Sprintf("%O", n)
	}
	return &ast.BasicLit{Kind: lit.Kind, Value: text}
}

// isLabel reports whether the site is the value of a case or the key of an element. The next number
// is usually another case or key.
func (s *Site) isLabel() bool {
	switch p := s.parent().(type) {
	case *ast.CaseClause:
		return true
	case *ast.KeyValueExpr:
		return s.is(p.Key)
	}
	return false
}
