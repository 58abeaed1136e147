package named

import (
	"go/ast"
	"go/token"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/redhanded-go/redhanded/mutants/internal/syntax"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// A problem is a type error in a mutated file.
type problem struct {
	file *file
	// nodes contain the error's position, starting with the innermost.
	nodes []ast.Node
	msg   string
}

// repair adds the imports that the edits need, and fixes the errors about names that the edits
// leave unused. Repairs change neither the program's behavior nor its line numbers. All other
// errors are left for the compiler to report.
func (r *Resolver) repair(d *draft) error {
	if r.src.Check == nil {
		return nil
	}
	packages := map[string][]string{}
	var dirs []string
	for _, name := range d.Files() {
		if isCode(name) && !r.leftOut(name) {
			dir := path.Dir(name)
			if packages[dir] == nil {
				dirs = append(dirs, dir)
			}
			packages[dir] = append(packages[dir], name)
		}
	}
	for _, dir := range dirs {
		if err := r.repairPackage(d, packages[dir]); err != nil {
			return err
		}
	}
	return nil
}

func (r *Resolver) repairPackage(d *draft, names []string) error {
	// Add imports first, because an undefined name can hide errors about unused names.
	problems, _ := r.check(d, names)
	tried := map[[2]string]bool{}
	for _, p := range problems {
		pkg := p.missingPackage()
		if key := [2]string{p.file.name, pkg}; pkg != "" && !tried[key] {
			tried[key] = true
			var err error
			if problems, err = r.addImport(d, names, p.file, pkg); err != nil {
				return err
			}
		}
	}
	var fixes []mutant.Edit
	for _, p := range problems {
		if fix, ok := p.fixUnused(); ok {
			fixes = append(fixes, fix)
		}
	}
	d.amend(fixes...)
	return nil
}

// check returns the problems in the named files, and the number of errors in their package that are
// not about unused names. A file that does not parse has no problems.
func (r *Resolver) check(d *draft, names []string) (problems []problem, hard int) {
	texts := map[string]string{}
	for _, name := range names {
		texts[name] = d.text(name)
	}
	parsed := map[string]*file{}
	for _, err := range r.src.Check(texts) {
		if !isUnused(err.Msg) {
			hard++
		}
		if err.Fset == nil {
			continue
		}
		at := err.Fset.PositionFor(err.Pos, false)
		name := path.Join(path.Dir(names[0]), filepath.Base(at.Filename))
		if text, ok := texts[name]; ok && parsed[name] == nil {
			parsed[name] = newFile(name, text)
		}
		if f := parsed[name]; f != nil && f.Syntax != nil {
			if nodes := f.enclosing(at.Offset, at.Offset+1); len(nodes) > 1 {
				problems = append(problems, problem{f, nodes, err.Msg})
			}
		}
	}
	return problems, hard
}

func isUnused(msg string) bool { return strings.Contains(msg, " and not used") }

// missingPackage returns name if p says that the name in name.Member is undefined, or else "".
func (p problem) missingPackage() string {
	id, ok := p.nodes[0].(*ast.Ident)
	selector, _ := p.nodes[1].(*ast.SelectorExpr)
	if ok && selector != nil && selector.X == id && selector.Sel.IsExported() && p.msg == "undefined: "+id.Name {
		return id.Name
	}
	return ""
}

// fixUnused returns the edit that fixes p, if p is an unused import, label or variable.
func (p problem) fixUnused() (mutant.Edit, bool) {
	if !isUnused(p.msg) {
		return mutant.Edit{}, false
	}
	f := p.file
	edit := func(start, end token.Pos, text string) (mutant.Edit, bool) {
		return mutant.Edit{File: f.name, Start: f.Offset(start), End: f.Offset(end), Text: text}, true
	}
	switch parent := p.nodes[1].(type) {
	case *ast.ImportSpec:
		// A blank import still runs the package's init functions, so behavior does not change.
		return edit(parent.Pos(), parent.Path.Pos(), "_ ")
	case *ast.LabeledStmt:
		return edit(parent.Pos(), parent.Colon+1, "")
	}
	if id, ok := p.nodes[0].(*ast.Ident); ok {
		if pos, before, after := scopeStart(p.nodes[1:]); pos.IsValid() {
			return edit(pos, pos, before+"_ = "+id.Name+after)
		}
	}
	return mutant.Edit{}, false
}

// scopeStart returns the first position at which a statement can use a variable, and the text that
// must surround that statement. The nodes enclose the variable's declaration.
func scopeStart(nodes []ast.Node) (pos token.Pos, before, after string) {
	i := slices.IndexFunc(nodes, syntax.Is[ast.Stmt])
	if i < 0 {
		return token.NoPos, "", ""
	}
	if loop, ok := nodes[i].(*ast.RangeStmt); ok {
		return loop.Body.Lbrace + 1, " ", ";"
	}
	switch parent := nodes[i+1].(type) {
	case *ast.IfStmt:
		return parent.Body.Lbrace + 1, " ", ";"
	case *ast.ForStmt:
		return parent.Body.Lbrace + 1, " ", ";"
	case *ast.SwitchStmt:
		return firstClause(parent.Body)
	case *ast.TypeSwitchStmt:
		return firstClause(parent.Body)
	case *ast.CommClause:
		if parent.Comm == nodes[i] {
			return parent.Colon + 1, " ", ";"
		}
	}
	return nodes[i].End(), "; ", ""
}

func firstClause(body *ast.BlockStmt) (pos token.Pos, before, after string) {
	if len(body.List) == 0 {
		return body.Lbrace + 1, " default: ", ";"
	}
	return body.List[0].(*ast.CaseClause).Colon + 1, " ", ";"
}
