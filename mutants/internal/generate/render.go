package generate

import (
	"go/ast"
	"go/printer"
	"go/token"
	"slices"
	"strings"
	"unicode"

	"github.com/redhanded-go/redhanded/mutants/internal/syntax"
)

// render writes the proposed node as source, laid out as the user laid out the
// node that it replaces. It reports whether that could be done.
func (p *proposal) render() bool {
	f := p.file
	_, wasExpr := p.node().(ast.Expr)
	if _, isExpr := p.with.(ast.Expr); isExpr != wasExpr {
		return false
	}
	if _, dropped := p.with.(*ast.EmptyStmt); dropped {
		return true
	}
	var out strings.Builder
	// With no positions to go by, the printer breaks only the lines that it must.
	if err := printer.Fprint(&out, token.NewFileSet(), p.with); err != nil {
		return false
	}
	printed := out.String()
	p.tokens = tokenize(printed)
	was := f.tokensOf(p.node())
	p.text = layOut(p.tokens, was, f.Text, align(p.tokens, was))
	if !slices.EqualFunc(tokenize(p.text), p.tokens, alike) {
		p.text = flatten(printed) // as when a**p became a/*p
	}
	if e, ok := p.with.(ast.Expr); ok && needsBrackets(e, p.path) {
		p.text = "(" + p.text + ")"
	}
	return true
}

// needsBrackets reports whether e would be read otherwise at the end of path.
func needsBrackets(e ast.Expr, path []ast.Node) bool {
	precedence := token.HighestPrec
	switch e := e.(type) {
	case *ast.BinaryExpr:
		precedence = e.Op.Precedence()
	case *ast.UnaryExpr, *ast.StarExpr:
		precedence = token.UnaryPrec
	}
	node := path[len(path)-1]
	switch parent := path[len(path)-2].(type) {
	case *ast.BinaryExpr:
		if precedence < parent.Op.Precedence() || precedence == parent.Op.Precedence() && parent.Y == node {
			return true
		}
	case *ast.UnaryExpr, *ast.StarExpr:
		return precedence <= token.UnaryPrec
	case *ast.SelectorExpr, *ast.TypeAssertExpr, *ast.IndexExpr, *ast.SliceExpr, *ast.CallExpr:
		if parent.Pos() == node.Pos() && precedence <= token.UnaryPrec {
			return true
		}
	}
	return inHeader(path) && syntax.Holds[*ast.CompositeLit](e)
}

// inHeader reports whether a brace at the end of path could be taken for the
// start of a body.
func inHeader(path []ast.Node) bool {
	for _, n := range slices.Backward(path[:len(path)-1]) {
		switch n.(type) {
		case *ast.IfStmt, *ast.ForStmt, *ast.RangeStmt, *ast.SwitchStmt, *ast.TypeSwitchStmt:
			return true
		case *ast.BlockStmt, *ast.ParenExpr:
			return false
		}
	}
	return false
}

// fit makes text safe to put in the place of the node at the end of path. It
// must not run into the token before it, and it takes up as many lines as the
// node did, since tests can see the numbers of the lines that follow.
func (f *file) fit(path []ast.Node, text string) string {
	node := path[len(path)-1]
	_, isExpr := node.(ast.Expr)
	if before := rune(f.Text[f.Offset(node.Pos())-1]); text != "" && !unicode.IsSpace(before) {
		if glued := tokenize(string(before) + text); len(glued) != len(tokenize(text))+1 {
			text = " " + text
		}
	}
	missing := strings.Count(f.Source(node), "\n") - strings.Count(text, "\n")
	if missing <= 0 {
		return text
	}
	breaks := strings.Repeat("\n", missing)
	switch at := breakable(text); {
	case InList(path):
		return text + breaks
	case !isExpr && strings.HasPrefix(text, "{"):
		return text[:len(text)-1] + breaks + "}"
	case at >= 0:
		return text[:at] + breaks + text[at:]
	case isExpr:
		return "(" + breaks + text + ")"
	}
	return breaks + text
}

// splice returns the source of outer with text in the place of inner.
func (f *file) splice(outer, inner ast.Node, text string) string {
	return f.Text[f.Offset(outer.Pos()):f.Offset(inner.Pos())] + text + f.Text[f.Offset(inner.End()):f.Offset(outer.End())]
}
