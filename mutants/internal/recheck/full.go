package recheck

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"

	"github.com/redhanded-go/redhanded/mutants/internal/load"
	"github.com/redhanded-go/redhanded/mutants/internal/syntax"
)

// checkPackages implements AffectedUses by type-checking each package that the edit may affect.
func (l location) checkPackages(text string) (found Affected, ok bool) {
	f, p := l.file, l.checker.program
	node := l.Node()
	parsed, err := p.Parse(f.Name, f.Text[:f.Offset(node.Pos())]+text+f.Text[f.Offset(node.End()):])
	if err != nil || len(parsed.Decls) != len(f.Syntax.Decls) {
		return found, false
	}
	defer p.Fset.RemoveFile(p.Fset.File(parsed.FileStart))
	r := &fullCheck{edited: f, parsed: parsed, importsEdit: map[*load.Package]bool{}}
	r.checked = map[*load.Package]*load.Checked{}
	for _, pkg := range p.Packages {
		r.importsEdit[pkg] = slices.Contains(pkg.Files, f)
		for _, dep := range pkg.Imports {
			r.importsEdit[pkg] = r.importsEdit[pkg] || r.importsEdit[p.Source(dep)]
		}
	}
	r.findAffected(load.Decl{File: f, Index: slices.Index(f.Syntax.Decls, l.Path[1].(ast.Decl))})
	for _, d := range r.order {
		pkg := d.File.Package
		after := r.check(pkg)
		if len(after.Errors) > len(pkg.Checked().Errors) {
			return found, false
		}
		found.Uses = append(found.Uses, changedUses(d, r.syntaxOf(d.File).Decls[d.Index], after.Info)...)
		for _, name := range syntax.ValueNames(d.Syntax(), false) {
			found.Partial = found.Partial || l.checker.unchecked()[name.Name]
		}
	}
	if slices.ContainsFunc(found.Uses, func(use Use) bool { return use.Path.InArrayType() }) {
		// A type has changed, and code can use a type without naming it.
		r.affected = nil
		clear(r.checked)
		for _, pkg := range p.Packages {
			if r.importsEdit[pkg] && len(r.check(pkg).Errors) > len(pkg.Checked().Errors) {
				return found, false
			}
		}
	}
	return found, true
}

type fullCheck struct {
	edited *load.File
	parsed *ast.File
	// importsEdit marks the packages that contain the edited file or depend on one that does.
	importsEdit map[*load.Package]bool
	// affected is the set of declarations that the edit may affect, and order lists them. A nil set
	// means all declarations.
	affected map[load.Decl]bool
	order    []load.Decl
	checked  map[*load.Package]*load.Checked
}

// findAffected fills in affected and order. It compares only names, so it may find too many.
func (r *fullCheck) findAffected(start load.Decl) {
	r.affected, r.order = map[load.Decl]bool{start: true}, []load.Decl{start}
	for i := 0; i < len(r.order); i++ {
		from := r.order[i]
		for _, name := range syntax.ValueNames(from.Syntax(), i == 0) {
			for _, d := range r.edited.Package.Program.References(name.Name) {
				visible := name.IsExported() || d.File.Package.PkgPath == from.File.Package.PkgPath
				if visible && r.importsEdit[d.File.Package] && !r.affected[d] {
					r.affected[d] = true
					r.order = append(r.order, d)
				}
			}
		}
	}
}

func (r *fullCheck) syntaxOf(f *load.File) *ast.File {
	if f == r.edited {
		return r.parsed
	}
	return f.Syntax
}

// check type-checks pkg with the edit. It skips the bodies of unaffected functions.
func (r *fullCheck) check(pkg *load.Package) *load.Checked {
	if !r.importsEdit[pkg] {
		return pkg.Checked()
	}
	if r.checked[pkg] == nil {
		var files []*ast.File
		for _, f := range pkg.Files {
			file := *r.syntaxOf(f)
			file.Decls = slices.Clone(file.Decls)
			for i, decl := range file.Decls {
				unaffected := r.affected != nil && !r.affected[load.Decl{File: f, Index: i}]
				if fn, ok := decl.(*ast.FuncDecl); ok && fn.Body != nil && unaffected {
					stub := *fn
					stub.Body = &ast.BlockStmt{List: []ast.Stmt{&ast.ForStmt{Body: &ast.BlockStmt{}}}}
					file.Decls[i] = &stub
				}
			}
			files = append(files, &file)
		}
		c := &load.Checked{Info: &types.Info{Types: map[ast.Expr]types.TypeAndValue{}}}
		conf := pkg.TypesConfig(&c.Errors, r.check)
		conf.DisableUnusedImportCheck = true
		c.Types, _ = conf.Check(pkg.PkgPath, pkg.Program.Fset, files, c.Info)
		r.checked[pkg] = c
	}
	return r.checked[pkg]
}

// changedUses compares the constant expressions of d with those of decl, its edited version. If an
// expression's type has changed, its Use has no Value.
func changedUses(d load.Decl, decl ast.Decl, after *types.Info) (uses []Use) {
	before := d.File.Package.Checked().Info
	var values []types.TypeAndValue
	eachConstant(decl, after, func(e ast.Expr, _ []ast.Node) { values = append(values, after.Types[e]) })
	next := 0
	eachConstant(d.Syntax(), before, func(e ast.Expr, stack []ast.Node) {
		var use Use
		if was := before.Types[e]; next < len(values) && values[next].Type.String() == was.Type.String() {
			use.Value = values[next].Value
			if constant.Compare(was.Value, token.EQL, use.Value) {
				next++
				return
			}
		}
		next++
		use.File, use.Path = d.File, slices.Concat([]ast.Node{d.File.Syntax}, stack, []ast.Node{e})
		uses = append(uses, use)
	})
	return uses
}

// eachConstant calls f for each outermost constant expression outside constant declarations.
func eachConstant(decl ast.Decl, info *types.Info, f func(e ast.Expr, stack []ast.Node)) {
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
