package delta

import (
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"path"
	"slices"
	"strings"

	"github.com/redhanded-go/redhanded/mutants/internal/syntax"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// A file is a parsed Go file.
type file struct {
	name, text string
	syntax     *ast.File
	decls      []*decl
	// forTests is set if the file belongs to the tests rather than to the code under test.
	forTests bool
}

// parse parses a file. It returns nil if the text is not valid Go.
func parse(name, text string) *file {
	syntax, err := parser.ParseFile(token.NewFileSet(), name, text, parser.ParseComments)
	if err != nil {
		return nil
	}
	f := &file{name: name, text: text, syntax: syntax}
	for _, d := range syntax.Decls {
		f.add(d)
	}
	return f
}

func (f *file) offset(pos token.Pos) int          { return int(pos - f.syntax.FileStart) }
func (f *file) between(from, to token.Pos) string { return f.text[f.offset(from):f.offset(to)] }
func (f *file) source(n ast.Node) string          { return f.between(n.Pos(), n.End()) }
func (f *file) dir() string                       { return path.Dir(f.name) }

func (f *file) edit(from, to token.Pos, text string) mutant.Edit {
	return mutant.Edit{File: f.name, Start: f.offset(from), End: f.offset(to), Text: text}
}

// A decl is a function, or one spec of a declaration. A constant declaration
// that uses iota is a single decl, because each value depends on its position.
type decl struct {
	*file
	node ast.Node
	// group is the declaration that holds a spec.
	group *ast.GenDecl
	names []*ast.Ident
	// receiver is the name of a method's type.
	receiver string
	tokens   string
}

func (f *file) add(n ast.Decl) {
	add := func(d *decl) {
		d.file = f
		d.tokens = tokens(f.source(d.node))
		f.decls = append(f.decls, d)
	}
	switch n := n.(type) {
	case *ast.FuncDecl:
		d := &decl{node: n, names: []*ast.Ident{n.Name}}
		if n.Recv.NumFields() > 0 {
			if ids := identifiers(n.Recv.List[0].Type); len(ids) > 0 {
				d.receiver = ids[0].Name
			}
		}
		add(d)
	case *ast.GenDecl:
		whole := &decl{node: n}
		enumerates := n.Tok == token.CONST && slices.Contains(namesOf(identifiers(n)), "iota")
		for _, spec := range n.Specs {
			switch spec := spec.(type) {
			case *ast.TypeSpec:
				add(&decl{node: spec, group: n, names: []*ast.Ident{spec.Name}})
			case *ast.ValueSpec:
				whole.names = append(whole.names, spec.Names...)
				if !enumerates {
					add(&decl{node: spec, group: n, names: spec.Names})
				}
			}
		}
		if enumerates {
			add(whole)
		}
	}
}

// name returns the name in the form of a mutant's Func, such as "Fee" or "Account.Refund".
func (d *decl) name() string {
	return strings.TrimPrefix(d.receiver+"."+d.names[0].Name, ".")
}

// keyword returns the text, such as "var ", that turns a spec into a declaration.
func (d *decl) keyword() string {
	if d.group == nil {
		return ""
	}
	return d.group.Tok.String() + " "
}

func (d *decl) isFunc() bool {
	_, ok := d.node.(*ast.FuncDecl)
	return ok
}

// isTest reports whether go test, or a library such as testify, may run d because of its name.
func (d *decl) isTest() bool {
	begins := func(prefix string) bool { return strings.HasPrefix(d.names[0].Name, prefix) }
	return d.isFunc() && strings.HasSuffix(d.file.name, "_test.go") && !syntax.RunsTests(d.node) &&
		slices.ContainsFunc([]string{"Test", "Fuzz", "Example"}, begins)
}

// declaration returns the position of the declaration that id refers to, if that
// is in the same file. It relies on the parser, because the base's code is never
// type-checked. The parser resolves local names correctly, except for the keys of
// a composite literal.
func declaration(id *ast.Ident) token.Pos {
	if id.Obj == nil {
		return token.NoPos
	}
	return id.Obj.Pos()
}

// isLocal reports whether id refers to something that is declared within d.
func (d *decl) isLocal(id *ast.Ident) bool {
	at := declaration(id)
	isOwnName := slices.ContainsFunc(d.names, func(own *ast.Ident) bool { return own.Pos() == at })
	return d.node.Pos() <= at && at < d.node.End() && !isOwnName
}

// mentions returns the names that d uses and does not declare locally.
func (d *decl) mentions() map[string]bool {
	names := map[string]bool{}
	for _, id := range identifiers(d.node) {
		names[id.Name] = names[id.Name] || !d.isLocal(id)
	}
	return names
}

func identifiers(n ast.Node) (ids []*ast.Ident) {
	for n := range ast.Preorder(n) {
		if id, ok := n.(*ast.Ident); ok {
			ids = append(ids, id)
		}
	}
	return ids
}

// tokens returns code in a form for comparison, without its layout and comments.
func tokens(code string) string {
	var s scanner.Scanner
	s.Init(token.NewFileSet().AddFile("", -1, len(code)), []byte(code), nil, 0)
	var out strings.Builder
	// A separator is held back until the next token, because a trailing one is only layout.
	held := ""
	for _, tok, text := s.Scan(); tok != token.EOF; _, tok, text = s.Scan() {
		if !tok.IsLiteral() {
			text = tok.String()
		}
		switch tok {
		case token.SEMICOLON, token.COMMA:
			held += text + " "
			continue
		case token.RPAREN, token.RBRACK, token.RBRACE:
			held = ""
		}
		out.WriteString(held + text + " ")
		held = ""
	}
	return out.String()
}
