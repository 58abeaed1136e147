package match

import (
	"go/ast"
	"go/parser"
	"go/token"
	"strings"

	"github.com/redhanded-go/redhanded/mutants/internal/syntax"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// Replace returns the edit that replaces the match. The edit's File is not set. Replace fills in
// wildcards, and adds parentheses where precedence requires them. An empty replacement deletes the
// match. A replacement that is not valid Go is inserted unchanged, and the compiler rejects it.
func (m Match) Replace(replacement string) mutant.Edit {
	text, _ := trim(replacement)
	if p, err := Parse(text); err == nil {
		text = m.expand(p)
	}
	edit := mutant.Edit{Start: m.Start, End: m.End}
	before, after := m.file.Text[:m.Start], m.file.Text[m.End:]
	switch m.nodes[0].(type) {
	case ast.Expr, *ast.Field:
		if text == "" {
			edit.End += throughComma(after)
		}
		text = fitExpr(m.path(), text, before)
	case ast.Stmt:
		if needsBlock(m.path(), text) {
			text = "{ " + text + " }"
		}
	case ast.Spec:
		if m.group != token.ILLEGAL {
			text = strings.TrimPrefix(text, m.group.String()+" ")
		}
	}
	edit.Text = text
	return edit
}

// expand returns the text of p with each wildcard replaced by the code that it matched.
func (m Match) expand(p *Pattern) string {
	r := p.readings[0]
	var out strings.Builder
	done := 0
	for _, root := range r.nodes {
		ast.PreorderStack(root, []ast.Node{m.file.Syntax}, func(n ast.Node, stack []ast.Node) bool {
			if bound, ok := m.Bindings[p.wildcard(r, n)]; ok {
				out.WriteString(p.text[done : n.Pos()-r.start])
				code := m.file.Text[m.file.Offset(bound.Pos()):m.file.Offset(bound.End())]
				out.WriteString(fitExpr(syntax.PathTo(stack, n), code, out.String()))
				done = int(n.End() - r.start)
			}
			return true
		})
	}
	return out.String() + p.text[done:]
}

// fitExpr adds the parentheses or the space that text needs to replace the node at the end of path
// and follow before. If text is not an expression, it is returned unchanged.
func fitExpr(path syntax.Path, text, before string) string {
	e, err := parser.ParseExpr(text)
	if err != nil {
		return text
	}
	if wrapped := syntax.Parenthesize(text, e, path, syntax.Required); wrapped != text {
		return wrapped
	}
	// Without a space, a-b would become a--b, and return-x returny.
	if last := len(before) - 1; last >= 0 && !strings.ContainsRune(" \t\n([{,", rune(before[last])) {
		if strings.ContainsRune("+-*&^<", rune(text[0])) || token.IsIdentifier(before[last:]) {
			return " " + text
		}
	}
	return text
}

// needsBlock reports whether text needs braces because the node is a body or follows else.
func needsBlock(path syntax.Path, text string) bool {
	parent, _ := path.Parent().(*ast.IfStmt)
	afterElse := parent != nil && parent.Else == path.Node()
	if !syntax.Is[*ast.BlockStmt](path.Node()) && !afterElse {
		return false
	}
	if r, _ := statements.read(text); len(r.nodes) == 1 {
		switch r.nodes[0].(type) {
		case *ast.BlockStmt:
			return false
		case *ast.IfStmt:
			return !afterElse
		}
	}
	return !strings.HasPrefix(text, "{") // the body of a switch does not parse as a statement
}

// throughComma returns the offset after the first token of text if that is a comma, or else 0.
func throughComma(text string) int {
	for t := range syntax.Scan(text) {
		if t.Kind == token.COMMA {
			return t.Start + 1
		}
		break
	}
	return 0
}
