package generate

import (
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strings"

	"github.com/redhanded-go/redhanded/mutants/internal/syntax"
)

// countUses counts the uses under root of local variables, labels and imports, which the compiler
// requires to be used. The keys are the positions of the declarations.
func (f *file) countUses(root ast.Node) map[token.Pos]int {
	uses := map[token.Pos]int{}
	f.eachUse(root, func(declared token.Pos, _ *ast.Ident) { uses[declared]++ })
	return uses
}

func (f *file) eachUse(root ast.Node, yield func(declared token.Pos, id *ast.Ident)) {
	ast.PreorderStack(root, nil, func(n ast.Node, parents []ast.Node) bool {
		id, ok := n.(*ast.Ident)
		if !ok {
			return true
		}
		switch obj := f.Info.Uses[id].(type) {
		case nil:
		case *types.PkgName, *types.Label:
			yield(obj.Pos(), id)
		default:
			imported := obj.Pkg() != nil && obj.Pkg() != f.Types && obj.Parent() == obj.Pkg().Scope()
			if v, ok := obj.(*types.Var); ok && v.Kind() == types.LocalVar && !isAssigned(id, parents) {
				yield(obj.Pos(), id)
			} else if imported && !isSelected(id, parents) {
				for _, spec := range f.Syntax.Imports {
					name := f.Info.PkgNameOf(spec)
					if name != nil && name.Name() == "." && name.Imported() == obj.Pkg() {
						yield(spec.Pos(), id)
					}
				}
			}
		}
		return true
	})
}

// isAssigned reports whether id is only assigned to, which does not count as a use.
func isAssigned(id *ast.Ident, parents []ast.Node) bool {
	if len(parents) == 0 {
		return false
	}
	switch parent := parents[len(parents)-1].(type) {
	case *ast.AssignStmt:
		return id.Pos() < parent.TokPos && (parent.Tok == token.ASSIGN || parent.Tok == token.DEFINE)
	case *ast.RangeStmt:
		return parent.X != id
	}
	return false
}

// isSelected reports whether id follows a dot.
func isSelected(id *ast.Ident, parents []ast.Node) bool {
	if len(parents) == 0 {
		return false
	}
	selector, ok := parents[len(parents)-1].(*ast.SelectorExpr)
	return ok && selector.Sel == id
}

// leavesUnused reports whether the proposal removes the last use of a name.
func (p *proposal) leavesUnused() bool {
	node := p.path.Node()
	lost := p.file.countUses(node)
	maps.DeleteFunc(lost, func(declared token.Pos, uses int) bool {
		return node.Pos() <= declared && declared < node.End() || uses < p.file.uses[declared]
	})
	if len(lost) == 0 {
		return false
	}
	names := map[string]bool{}
	ast.PreorderStack(p.with, nil, func(n ast.Node, parents []ast.Node) bool {
		if id, ok := n.(*ast.Ident); ok && !isAssigned(id, parents) && !isSelected(id, parents) {
			names[id.Name] = true
		}
		return true
	})
	found := false
	p.file.eachUse(node, func(declared token.Pos, id *ast.Ident) {
		found = found || lost[declared] > 0 && !names[id.Name]
	})
	return found
}

// keepUsed returns text that has both the proposal and, in dead code, the original, so that every
// name is still used. The text replaces the node at the end of path, which may be an enclosing
// statement. path is nil if there is no such text.
func (p *proposal) keepUsed() (path syntax.Path, text string) {
	f, node := p.file, p.path.Node()
	never := "false"
	_, obj := f.Types.Scope().Innermost(node.Pos()).LookupParent(never, node.Pos())
	if obj.Parent() != types.Universe {
		never = "0 != 0"
	}
	dead := func(code string) string { return "if " + never + " { " + code + " }" }
	switch n := node.(type) {
	case *ast.BlockStmt:
		if !p.path.InList() && len(p.tokens) == 2 {
			return p.path, "{ if " + never + " " + f.Source(n) + " }"
		}
	case *ast.CaseClause, *ast.CommClause:
		if p.Changes[0].Text == "" && p.emptiesClause() {
			start := f.Offset(syntax.ClauseBody(n)[0].Pos())
			return p.path, f.Text[f.Offset(n.Pos()):start] + dead(f.Text[start:f.Offset(n.End())])
		}
	case ast.Expr:
		if f.isBool(n) && p.Changes[0].Fits && IsOperand(f.Info, p.path) && p.Changes[0].Value == nil {
			return p.path, "(" + p.text + " || " + never + " && (" + flatten(f.Source(n)) + "))"
		}
	}
	for i, n := range slices.Backward(p.path) {
		if !syntax.Is[ast.Stmt](n) {
			continue
		}
		path = p.path[:i+1]
		if define, ok := n.(*ast.AssignStmt); ok && define.Tok == token.DEFINE && path.InList() && n != node {
			// Assign to blanks, because variables declared in the dead code would be unused.
			blanks := strings.Repeat("_, ", len(define.Lhs)-1) + "_ ="
			values := f.Text[f.Offset(define.TokPos)+len(":=") : f.Offset(define.End())]
			return path, dead(flatten(blanks+values)) + "; " + f.Splice(n, node, p.text)
		}
		if !path.InList() || !IsSimple(n) && n != node {
			break
		}
		if mutated := f.Splice(n, node, p.text); mutated != "" {
			return path, dead(flatten(f.Source(n))) + "; " + mutated
		}
		return path, dead(f.Source(n))
	}
	return nil, ""
}

func (f *file) isBool(e ast.Expr) bool { return syntax.Has(f.Info.TypeOf(e), types.IsBoolean) }
