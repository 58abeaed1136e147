package load

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"

	"github.com/redhanded-go/redhanded/mutants/internal/syntax"
)

// rippleWhole follows an edit by checking again each package that it may affect.
func (f *File) rippleWhole(path []ast.Node, text string) (found Ripple, ok bool) {
	p, decl := f.Package.program, slices.Index(f.Syntax.Decls, path[1].(ast.Decl))
	node := path[len(path)-1]
	parsed, err := p.Parse(f.Name, f.Text[:f.Offset(node.Pos())]+text+f.Text[f.Offset(node.End()):])
	if err != nil || len(parsed.Decls) != len(f.Syntax.Decls) {
		return found, false
	}
	defer p.Fset.RemoveFile(p.Fset.File(parsed.FileStart))
	r := &recheck{edited: f, syntax: parsed, above: map[*Package]bool{}, checked: map[*Package]*Checked{}}
	for _, pkg := range p.Packages {
		r.above[pkg] = slices.Contains(pkg.Files, f)
		for _, dep := range pkg.Imports {
			r.above[pkg] = r.above[pkg] || r.above[p.source[dep]]
		}
	}
	r.spread(Decl{f, decl})
	for _, m := range r.order {
		pkg := m.File.Package
		after := r.check(pkg)
		if len(after.Errors) > len(pkg.Checked().Errors) {
			return found, false
		}
		found.Uses = append(found.Uses, changedUses(m, pkg.Checked().Info, r.syntaxOf(m.File).Decls[m.Index], after.Info)...)
		for _, name := range syntax.ValueNames(m.Syntax(), false) {
			found.Partial = found.Partial || p.unseen()[name.Name]
		}
	}
	if slices.ContainsFunc(found.Uses, func(use Use) bool { return InType(use.Path) }) {
		// A type has changed, and code can use a type without naming it.
		r.reached, r.checked = nil, map[*Package]*Checked{}
		for _, pkg := range p.Packages {
			if r.above[pkg] && len(r.check(pkg).Errors) > len(pkg.Checked().Errors) {
				return found, false
			}
		}
	}
	return found, true
}

type recheck struct {
	edited *File
	syntax *ast.File
	// above marks the packages that hold the edited file, or import one that does.
	above map[*Package]bool
	// reached has the declarations that the edit may affect, and order lists them.
	// It is nil if that is any.
	reached map[Decl]bool
	order   []Decl
	checked map[*Package]*Checked
}

// spread goes by name alone, which can only find too much.
func (r *recheck) spread(start Decl) {
	r.reached, r.order = map[Decl]bool{start: true}, []Decl{start}
	index := r.edited.Package.program.names()
	for i := 0; i < len(r.order); i++ {
		from := r.order[i]
		for _, name := range syntax.ValueNames(from.Syntax(), i == 0) {
			for _, m := range index[name.Name] {
				visible := name.IsExported() || m.File.Package.PkgPath == from.File.Package.PkgPath
				if visible && r.above[m.File.Package] && !r.reached[m] {
					r.reached[m], r.order = true, append(r.order, m)
				}
			}
		}
	}
}

func (r *recheck) syntaxOf(f *File) *ast.File {
	if f == r.edited {
		return r.syntax
	}
	return f.Syntax
}

// check leaves out the bodies of the functions that the edit cannot affect.
func (r *recheck) check(pkg *Package) *Checked {
	if !r.above[pkg] {
		return pkg.Checked()
	}
	if r.checked[pkg] == nil {
		var files []*ast.File
		for _, f := range pkg.Files {
			file := *r.syntaxOf(f)
			file.Decls = slices.Clone(file.Decls)
			for i, decl := range file.Decls {
				if fn, ok := decl.(*ast.FuncDecl); ok && fn.Body != nil && r.reached != nil && !r.reached[Decl{f, i}] {
					hollow := *fn
					hollow.Body = &ast.BlockStmt{List: []ast.Stmt{&ast.ForStmt{Body: &ast.BlockStmt{}}}}
					file.Decls[i] = &hollow
				}
			}
			files = append(files, &file)
		}
		c := &Checked{Info: &types.Info{Types: map[ast.Expr]types.TypeAndValue{}}}
		conf := pkg.typesConfig(&c.Errors, r.check)
		conf.DisableUnusedImportCheck = true
		c.Types, _ = conf.Check(pkg.PkgPath, pkg.program.Fset, files, c.Info)
		r.checked[pkg] = c
	}
	return r.checked[pkg]
}

// changedUses walks the two forms of a declaration in step. A Use with no
// value stands for a change of type, which is more than another number.
func changedUses(m Decl, before *types.Info, decl ast.Decl, after *types.Info) (uses []Use) {
	var values []types.TypeAndValue
	constants(decl, after, func(e ast.Expr, _ []ast.Node) { values = append(values, after.Types[e]) })
	next := 0
	constants(m.Syntax(), before, func(e ast.Expr, stack []ast.Node) {
		var use Use
		if was := before.Types[e]; next < len(values) && values[next].Type.String() == was.Type.String() {
			use.Value = values[next].Value
			if constant.Compare(was.Value, token.EQL, use.Value) {
				next++
				return
			}
		}
		next++
		use.File, use.Path = m.File, slices.Concat([]ast.Node{m.File.Syntax}, stack, []ast.Node{e})
		uses = append(uses, use)
	})
	return uses
}

// constants calls f for each outermost constant expression outside the
// declarations of constants.
func constants(decl ast.Decl, info *types.Info, f func(e ast.Expr, stack []ast.Node)) {
	ast.PreorderStack(decl, nil, func(n ast.Node, stack []ast.Node) bool {
		if gen, ok := n.(*ast.GenDecl); ok && gen.Tok == token.CONST {
			return false
		}
		e, ok := n.(ast.Expr)
		if ok && info.Types[e].Value != nil {
			f(e, stack)
			return false
		}
		return true
	})
}
