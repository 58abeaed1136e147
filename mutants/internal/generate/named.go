package generate

import (
	"go/ast"
	"go/parser"
	"go/token"
	"slices"
	"strings"

	"github.com/redhanded-go/redhanded/mutants/internal/load"
	"github.com/redhanded-go/redhanded/mutants/internal/syntax"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// WithBlockChange returns a switchable copy of a hand-written mutant, whose change is the smallest
// block or if statement around its edits. It returns m itself if there is none, or if m does not compile.
func WithBlockChange(program *load.Program, m *Mutant) *Mutant {
	f := program.Files[m.Edits[0].File]
	if f == nil || f.IsTest() || len(m.Files()) > 1 || f.Package.UsesCgo() {
		return m
	}
	// The woven source keeps the original code, which still uses its imports.
	inCode := m.Mutant
	inCode.Edits = slices.DeleteFunc(slices.Clone(m.Edits), func(e mutant.Edit) bool { return blanksImport(f, e) })
	mutated := inCode.Apply(f.Name, f.Text)
	for path := pathAround(f, inCode.Edits); len(path) > 2 && len(inCode.Edits) > 0; path = path.Up() {
		node := path.Node()
		if !syntax.Is[*ast.BlockStmt](node) && (!syntax.Is[*ast.IfStmt](node) || !path.InList()) {
			continue
		}
		text := mutated[f.Offset(node.Pos()) : f.Offset(node.End())+len(mutated)-len(f.Text)]
		if !canStandFor(path, text) {
			continue
		}
		if len(f.Package.CheckTexts(map[string]string{f.Name: m.Apply(f.Name, f.Text)})) > 0 {
			break
		}
		return &Mutant{Mutant: m.Mutant, Switchable: true, Changes: []Change{{File: f, Path: path, Text: text}}}
	}
	return m
}

// blanksImport reports whether an edit only gives an import the blank name.
func blanksImport(f *load.File, e mutant.Edit) bool {
	return strings.TrimSpace(e.Text) == "_" && slices.ContainsFunc(f.Syntax.Imports, func(spec *ast.ImportSpec) bool {
		return e.Start == f.Offset(spec.Pos()) && e.End <= f.Offset(spec.Path.Pos())
	})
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

// canStandFor reports whether text means the same in a new block as it does in place of the
// node at the end of path.
func canStandFor(path syntax.Path, text string) bool {
	isIf := syntax.Is[*ast.IfStmt](path.Node())
	if isIf {
		text = "{" + text + "}"
	}
	f, err := parser.ParseFile(token.NewFileSet(), "", "package p; func _() "+text, parser.SkipObjectResolution)
	if err != nil || len(f.Decls) != 1 {
		return false // it is a list of cases, or the edits have moved a brace
	}
	block := f.Decls[0].(*ast.FuncDecl).Body
	if isIf && len(block.List) != 1 {
		return false // a further statement may declare a name for what follows
	}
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
