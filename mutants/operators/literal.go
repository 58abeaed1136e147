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
	Doc:  "a number is off by one, or true and false change places",
	Run: func(s *Site) {
		e, ok := s.Node.(ast.Expr)
		if !ok || s.isLabel() || s.isConstantValue() || s.inDuration() {
			return
		}
		if sign, ok := s.parent().(*ast.UnaryExpr); ok && sign.Op == token.SUB {
			return // -1 is mutated whole
		}
		if with := s.neighbour(e); with != nil {
			s.propose(with)
		}
	},
}

// neighbour returns the literal next to e, or nil if e is no number or boolean.
func (s *Site) neighbour(e ast.Expr) ast.Expr {
	value := s.Info.Types[e].Value
	if id, ok := e.(*ast.Ident); ok && value != nil && s.Info.Uses[id].Pkg() == nil && value.Kind() == constant.Bool {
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
		return nil // one letter for another tests nothing that negate does not
	}
	next := constant.BinaryOp(value, token.ADD, constant.MakeInt64(step))
	if constant.Sign(next) < 0 {
		return &ast.UnaryExpr{Op: token.SUB, X: writtenLike(lit, constant.UnaryOp(token.SUB, next, 0))}
	}
	return writtenLike(lit, next)
}

// step chooses between one more and one less. In an ordering it takes the
// side that boundary leaves: x < 6 is the same program as x <= 5.
func (s *Site) step(e ast.Expr) (step int64, ordered bool) {
	if p, ok := s.parent().(*ast.BinaryExpr); ok && boundaries[p.Op] != token.ILLEGAL {
		if below := p.Op == token.LSS || p.Op == token.GEQ; below == s.is(p.Y) {
			return -1, true
		}
		return 1, true
	}
	if basic, ok := s.Info.TypeOf(e).Underlying().(*types.Basic); ok && basic.Kind() == types.Uint8 && s.equals(e, 0xff) {
		return -1, false
	}
	return 1, false
}

// writtenLike writes a value that is not negative in the notation of lit.
func writtenLike(lit *ast.BasicLit, value constant.Value) *ast.BasicLit {
	text := constant.ToInt(value).ExactString()
	whole, _ := constant.Uint64Val(constant.ToInt(value))
	switch lower := strings.ToLower(lit.Value); {
	case lit.Kind == token.FLOAT:
		f, _ := constant.Float64Val(value)
		if text = strconv.FormatFloat(f, 'g', -1, 64); !strings.ContainsAny(text, ".e") {
			text += ".0"
		}
	case lit.Kind == token.CHAR:
		text = strconv.QuoteRuneToASCII(rune(whole))
	case strings.HasPrefix(lower, "0x") && text == strconv.FormatUint(whole, 10):
		text = fmt.Sprintf("%#x", whole)
	case strings.HasPrefix(lower, "0o"):
		text = fmt.Sprintf("%O", whole)
	}
	return &ast.BasicLit{Kind: lit.Kind, Value: text}
}

// isLabel reports whether the site is the value of a case or the key of an
// element. Its neighbour is most often the next label.
func (s *Site) isLabel() bool {
	switch p := s.parent().(type) {
	case *ast.CaseClause:
		return true
	case *ast.KeyValueExpr:
		return s.is(p.Key)
	}
	return false
}
