package effects

import (
	"go/ast"
	"path"
	"slices"
	"strings"

	"github.com/redhanded-go/redhanded/mutants/internal/load"
	"github.com/redhanded-go/redhanded/mutants/internal/syntax"
)

// An Effect is a set of things that a declaration may do, by itself or through
// what it mentions. They are found by names alone, which needs no types and errs
// towards too many.
type Effect uint8

// CountsAllocs means counting allocations, which weaving changes.
const CountsAllocs Effect = 1

// Effects returns those of one of the suite's tests.
func (s *Suite) Effects(test int) Effect { return s.analysis.effects()[s.Decls[test]] }

func runsAtInit(fn *ast.FuncDecl) bool {
	return fn.Recv == nil && fn.Name.Name == "init" || syntax.RunsTests(fn)
}

func (a *Analysis) findEffects() map[load.Decl]Effect {
	effects := map[load.Decl]Effect{}
	var queue []load.Decl
	for _, f := range a.program.Files {
		for i, decl := range f.Syntax.Decls {
			if a.files[f].imports().countsAllocs(decl) {
				d := load.Decl{File: f, Index: i}
				effects[d] = CountsAllocs
				queue = append(queue, d)
			}
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		from := queue[0]
		names := syntax.ValueNames(from.Syntax(), true)
		fn, _ := from.Syntax().(*ast.FuncDecl)
		if fn != nil && !runsAtInit(fn) {
			names = append(names, fn.Name)
		}
		for _, name := range names {
			for _, m := range a.program.References(name.Name) {
				near := path.Dir(m.File.Name) == path.Dir(from.File.Name)
				visible := near || name.IsExported() && (fn != nil && fn.Recv != nil || m.File.Package.Imports[from.File.Package.PkgPath] != nil)
				if visible && effects[from]&^effects[m] != 0 && !declaresOnly(m.Syntax(), name.Name) {
					effects[m] |= effects[from]
					queue = append(queue, m)
				}
			}
		}
	}
	return effects
}

// declaresOnly reports whether a function has the name, and makes no use of it.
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

// These have, by package, how the names of such functions begin.
var (
	measuring = map[string][]string{"testing": {"AllocsPerRun", "Benchmark"}, "runtime": {"ReadMemStats"}}
	opening   = map[string][]string{
		"os": {"Open", "Read", "Stat", "Lstat", "DirFS", "Chdir"}, "io/ioutil": {"ReadFile", "ReadDir"},
		"path/filepath": {"Glob", "Walk"}, "text/template": {"ParseFiles", "ParseGlob"}, "html/template": {"ParseFiles", "ParseGlob"},
	}
)

func begins(name string, prefixes []string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

// FileCountsAllocs reports whether any code in f counts allocations.
func FileCountsAllocs(f *ast.File) bool { return readImports(f).countsAllocs(f) }

func (paths importNames) countsAllocs(root ast.Node) bool {
	for from, name := range paths.selected(root) {
		if begins(name, measuring[from]) {
			return true
		}
	}
	return false
}
