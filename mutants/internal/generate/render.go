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

// render sets the proposal's text and tokens, following the layout of the code that it replaces. It
// reports whether it succeeded.
func (p *proposal) render() bool {
	f := p.file
	if syntax.Is[ast.Expr](p.with) != syntax.Is[ast.Expr](p.path.Node()) {
		return false
	}
	if syntax.Is[*ast.EmptyStmt](p.with) {
		return true
	}
	var out strings.Builder
	// Given an empty file set, the printer adds only the line breaks that it needs.
	if err := printer.Fprint(&out, token.NewFileSet(), p.with); err != nil {
		return false
	}
	printed := out.String()
	p.tokens = tokenize(printed)
	was := f.tokensOf(p.path.Node())
	p.text = layOut(p.tokens, was, f.Text, align(p.tokens, was))
	if !slices.EqualFunc(tokenize(p.text), p.tokens, sameToken) {
		p.text = flatten(printed) // for example, a**p became a/*p, which starts a comment
	}
	if e, ok := p.with.(ast.Expr); ok {
		p.text = syntax.Parenthesize(p.text, e, p.path, syntax.Explicit)
	}
	return true
}

// fit adjusts text so that it can replace the node at the end of path. The result does not merge
// with the previous token. It also has as many lines as the node, because tests can see the line
// numbers of the code that follows.
func (f *file) fit(path syntax.Path, text string) string {
	node := path.Node()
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
	switch at := lastBreak(text); {
	case path.InList():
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
