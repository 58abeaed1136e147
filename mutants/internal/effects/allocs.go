package effects

import (
	"go/ast"
	"path"

	"github.com/redhanded-go/redhanded/mutants/internal/load"
	"github.com/redhanded-go/redhanded/mutants/internal/syntax"
)

// allocCounters lists the functions that count allocations, which weaving can change.
var allocCounters = names{"testing": {"AllocsPerRun", "Benchmark"}, "runtime": {"ReadMemStats"}}

// CountsAllocs reports whether a test, or any code that it refers to, counts
// allocations. It follows references by name, so it needs no types and errs towards true.
func (s *Suite) CountsAllocs(test int) bool { return s.analysis.countsAllocs()[s.Decls[test]] }

// UsesAllocCounter reports whether the code under root, which lies in f, counts allocations itself.
func UsesAllocCounter(f *ast.File, root ast.Node) bool {
	return readImports(f).uses(root, allocCounters)
}

// findAllocCounters returns the declarations that count allocations or refer to one that does.
func (a *Analysis) findAllocCounters() map[load.Decl]bool {
	found := map[load.Decl]bool{}
	var queue []load.Decl
	for _, f := range a.program.Files {
		for i, decl := range f.Syntax.Decls {
			if a.files[f].imports().uses(decl, allocCounters) {
				d := load.Decl{File: f, Index: i}
				found[d] = true
				queue = append(queue, d)
			}
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		from := queue[0]
		declared := syntax.ValueNames(from.Syntax(), true)
		if fn, ok := from.Syntax().(*ast.FuncDecl); ok && !runsAtInit(fn) {
			declared = append(declared, fn.Name)
		}
		for _, name := range declared {
			for _, user := range a.program.References(name.Name) {
				if !found[user] && canSee(user, from, name) && !declaresOnly(user.Syntax(), name.Name) {
					found[user] = true
					queue = append(queue, user)
				}
			}
		}
	}
	return found
}

// canSee reports whether user can refer to name, which from declares.
func canSee(user, from load.Decl, name *ast.Ident) bool {
	if path.Dir(user.File.Name) == path.Dir(from.File.Name) {
		return true
	}
	fn, ok := from.Syntax().(*ast.FuncDecl)
	isMethod := ok && fn.Recv != nil
	return name.IsExported() && (isMethod || user.File.Package.Imports[from.File.Package.PkgPath] != nil)
}

// declaresOnly reports whether decl is a function that has the name and does not use it.
func declaresOnly(decl ast.Decl, name string) bool {
	fn, ok := decl.(*ast.FuncDecl)
	if !ok || fn.Name.Name != name {
		return false
	}
	for n := range ast.Preorder(fn) {
		if id, ok := n.(*ast.Ident); ok && id != fn.Name && id.Name == name {
			return false
		}
	}
	return true
}
