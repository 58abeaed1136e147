package match

import (
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"slices"
	"strings"

	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// Replace returns the edit, without its File, that puts replacement in place of
// the match. Wildcards are filled in, and brackets added where precedence needs
// them. An empty replacement deletes. One that is not Go goes in as it is, for
// the compiler to refuse.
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
		text = m.bracket(text, before)
	case ast.Stmt:
		if m.needsBlock(text) {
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

// expand returns the text of p with the match's code for its wildcards.
func (m Match) expand(p *Pattern) string {
	r := p.readings[0]
	var out strings.Builder
	done := 0
	for _, root := range r.nodes {
		ast.PreorderStack(root, []ast.Node{m.file.Syntax}, func(n ast.Node, stack []ast.Node) bool {
			if bound, ok := m.Bindings[p.wildcard(r, n)]; ok {
				out.WriteString(p.text[done : n.Pos()-r.start])
				code := m.file.Text[m.file.Offset(bound.Pos()):m.file.Offset(bound.End())]
				out.WriteString(place{[]ast.Node{n}, stack}.bracket(code, out.String()))
				done = int(n.End() - r.start)
			}
			return true
		})
	}
	return out.String() + p.text[done:]
}

// bracket returns text so that, if it is an expression, it stays one at this
// place, where it follows before.
func (p place) bracket(text, before string) string {
	e, err := parser.ParseExpr(text)
	if err != nil {
		return text
	}
	if p.bindsTighter(e) || p.inHeader() && hasBareLiteral(e) {
		return "(" + text + ")"
	}
	// Without a space, a-b would become a--b, and return-x returny.
	if last := len(before) - 1; last >= 0 && !strings.ContainsRune(" \t\n([{,", rune(before[last])) {
		if strings.ContainsRune("+-*&^<", rune(text[0])) || token.IsIdentifier(before[last:]) {
			return " " + text
		}
	}
	return text
}

// bindsTighter reports whether the code around the place would take e apart.
func (p place) bindsTighter(e ast.Expr) bool {
	precedence := token.HighestPrec
	switch e := e.(type) {
	case *ast.BinaryExpr:
		precedence = e.Op.Precedence()
	case *ast.UnaryExpr, *ast.StarExpr, *ast.FuncType, *ast.ChanType:
		precedence = token.UnaryPrec
	}
	first := p.nodes[0].Pos() == p.parent().Pos()
	switch parent := p.parent().(type) {
	case *ast.BinaryExpr:
		own := parent.Op.Precedence()
		return precedence < own || precedence == own && !first && !isLogical(parent.Op)
	case *ast.UnaryExpr, *ast.StarExpr:
		return precedence < token.UnaryPrec
	case *ast.SelectorExpr, *ast.IndexExpr, *ast.IndexListExpr, *ast.SliceExpr, *ast.TypeAssertExpr, *ast.CallExpr:
		return first && precedence < token.HighestPrec
	}
	return false
}

// inHeader reports whether the place is between if, for or switch and the
// body, where the brace of T{} would open that body.
func (p place) inHeader() bool {
	for _, n := range slices.Backward(p.stack) {
		switch n.(type) {
		case *ast.BlockStmt, *ast.ParenExpr, *ast.CompositeLit:
			return false
		case *ast.IfStmt, *ast.ForStmt, *ast.RangeStmt, *ast.SwitchStmt, *ast.TypeSwitchStmt:
			return true
		}
	}
	return false
}

func hasBareLiteral(e ast.Expr) bool {
	for n := range ast.Preorder(e) {
		if _, ok := n.(*ast.CompositeLit); ok {
			return true
		}
	}
	return false
}

// needsBlock reports whether the place is a body or follows else, and text
// cannot stand there without braces.
func (p place) needsBlock(text string) bool {
	_, block := p.nodes[0].(*ast.BlockStmt)
	parent, _ := p.parent().(*ast.IfStmt)
	afterElse := parent != nil && parent.Else == p.nodes[0]
	if !block && !afterElse {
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
	return !strings.HasPrefix(text, "{") // the body of a switch is no statement
}

// throughComma returns the length of text up to the end of its first token if
// that is a comma, or else 0.
func throughComma(text string) int {
	file := token.NewFileSet().AddFile("", -1, len(text))
	var s scanner.Scanner
	s.Init(file, []byte(text), nil, 0)
	if pos, tok, _ := s.Scan(); tok == token.COMMA {
		return file.Offset(pos) + 1
	}
	return 0
}
