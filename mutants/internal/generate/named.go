package generate

import (
	"go/ast"
	"go/parser"
	"go/token"
	"slices"

	"github.com/redhanded-go/redhanded/mutants/internal/load"
	"github.com/redhanded-go/redhanded/mutants/internal/syntax"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// WithBlockChange returns a switchable copy of a hand-written mutant, whose change is the smallest
// block around its edits. It returns m itself if there is no such block, or if m does not compile.
func WithBlockChange(program *load.Program, m *Mutant) *Mutant {
	f := program.Files[m.Edits[0].File]
	if f == nil || f.IsTest() || len(m.Files()) > 1 || f.Package.UsesCgo() {
		return m
	}
	mutated := m.Apply(f.Name, f.Text)
	for path := pathAround(f, m.Edits); len(path) > 2; path = path.Up() {
		block, ok := path.Node().(*ast.BlockStmt)
		if !ok {
			continue
		}
		text := mutated[f.Offset(block.Pos()) : f.Offset(block.End())+len(mutated)-len(f.Text)]
		if !canStandFor(path, text) {
			continue
		}
		if len(f.Package.CheckTexts(map[string]string{f.Name: mutated})) > 0 {
			break
		}
		return &Mutant{Mutant: m.Mutant, Switchable: true, Changes: []Change{{File: f, Path: path, Text: text}}}
	}
	return m
}

// pathAround returns the path to the innermost node that has all the edits strictly inside it.
func pathAround(f *load.File, edits []mutant.Edit) syntax.Path {
	path := syntax.Path{f.Syntax}
	ast.Inspect(f.Syntax, func(n ast.Node) bool {
		if n == nil || n == f.Syntax {
			return true
		}
		outside := func(e mutant.Edit) bool { return e.Start <= f.Offset(n.Pos()) || f.Offset(n.End()) <= e.End }
		if slices.ContainsFunc(edits, outside) {
			return false
		}
		path = append(path, n)
		return true
	})
	return path
}

// canStandFor reports whether text is a block that means the same inside the block at the end of
// path as it does in its place.
func canStandFor(path syntax.Path, text string) bool {
	f, err := parser.ParseFile(token.NewFileSet(), "", "package p; func _() "+text, parser.SkipObjectResolution)
	if err != nil || len(f.Decls) != 1 {
		return false // it is a list of cases, or the edits have moved a brace
	}
	block := f.Decls[0].(*ast.FuncDecl).Body
	var signature []ast.Node
	switch parent := path.Parent().(type) {
	case *ast.FuncDecl:
		if signature = append(signature, parent.Type); parent.Recv != nil {
			signature = append(signature, parent.Recv)
		}
	case *ast.FuncLit:
		signature = append(signature, parent.Type)
	}
	// In the body of a function, := assigns to a parameter or a result. In an inner block it hides it.
	isParameter := func(e ast.Expr) bool {
		id, ok := e.(*ast.Ident)
		return ok && slices.ContainsFunc(signature, func(n ast.Node) bool { return mentions(n, id.Name) })
	}
	return !syntax.Contains[*ast.LabeledStmt](block) && !slices.ContainsFunc(block.List, func(s ast.Stmt) bool {
		assign, ok := s.(*ast.AssignStmt)
		return ok && assign.Tok == token.DEFINE && slices.ContainsFunc(assign.Lhs, isParameter)
	})
}

func mentions(root ast.Node, name string) bool {
	for n := range ast.Preorder(root) {
		if id, ok := n.(*ast.Ident); ok && id.Name == name && name != "_" {
			return true
		}
	}
	return false
}
