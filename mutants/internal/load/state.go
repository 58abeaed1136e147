package load

import (
	"go/ast"
	"go/token"
	"path"
	"slices"
)

// state knows the variables of the project's packages.
type state struct {
	// vars has them by folder and name, with whether a method could change them.
	vars map[string]map[string]bool
	// byValue has the names of methods, with whether all of that name get a copy.
	byValue map[string]bool
}

// unchanging are the packages whose values do not change in ways that a test can see.
var unchanging = []string{"regexp", "errors", "reflect", "strings", "unicode", "encoding/base64", "encoding/binary", "time"}

func (p *Program) findState() *state {
	s := &state{vars: map[string]map[string]bool{}, byValue: map[string]bool{}}
	for _, f := range p.Files {
		dir := path.Dir(f.Name)
		if s.vars[dir] == nil {
			s.vars[dir] = map[string]bool{}
		}
		for _, decl := range f.Syntax.Decls {
			if fn, ok := decl.(*ast.FuncDecl); ok && fn.Recv.NumFields() == 1 {
				_, pointer := fn.Recv.List[0].Type.(*ast.StarExpr)
				so, known := s.byValue[fn.Name.Name]
				s.byValue[fn.Name.Name] = !pointer && (so || !known)
			}
			gen, ok := decl.(*ast.GenDecl)
			for i := 0; ok && gen.Tok == token.VAR && i < len(gen.Specs); i++ {
				spec, changeable := gen.Specs[i].(*ast.ValueSpec), true
				for from, name := range f.selected(spec) {
					changeable = changeable && !slices.Contains(unchanging, from) && (from != "sync" || name != "Pool")
				}
				for _, name := range spec.Names {
					s.vars[dir][name.Name] = changeable
				}
			}
		}
		delete(s.vars[dir], "_")
	}
	return s
}

// changedBy reports whether a declaration assigns to a package's variable, takes
// its address, or calls a method that may change it.
func (s *state) changedBy(f *File, decl ast.Decl) (changed bool) {
	vars, imported := s.vars[path.Dir(f.Name)], f.imports()
	var change func(e ast.Expr, byMethod bool)
	change = func(e ast.Expr, byMethod bool) {
		switch e := ast.Unparen(e).(type) {
		case *ast.Ident:
			changeable, isVar := vars[e.Name]
			changed = changed || isVar && (changeable || !byMethod)
		case *ast.SelectorExpr:
			from, _ := imported.split(e)
			changed = changed || from != "" && (!byMethod || f.Package.program.source[f.Package.Imports[from]] != nil)
			change(e.X, byMethod)
		case *ast.IndexExpr:
			change(e.X, byMethod)
		case *ast.StarExpr:
			change(e.X, byMethod)
		}
	}
	ast.Inspect(decl, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.AssignStmt:
			for i := 0; n.Tok != token.DEFINE && i < len(n.Lhs); i++ {
				change(n.Lhs[i], false)
			}
		case *ast.IncDecStmt:
			change(n.X, false)
		case *ast.SendStmt:
			change(n.Chan, false)
		case *ast.UnaryExpr:
			if n.Op == token.AND || n.Op == token.ARROW {
				change(n.X, true)
			}
		case *ast.CallExpr:
			if method, ok := n.Fun.(*ast.SelectorExpr); ok && !s.byValue[method.Sel.Name] {
				change(method.X, true)
			} else if id, ok := n.Fun.(*ast.Ident); ok && slices.Contains([]string{"delete", "clear", "copy", "close"}, id.Name) && len(n.Args) > 0 {
				change(n.Args[0], false)
			}
		}
		return !changed
	})
	return changed
}
