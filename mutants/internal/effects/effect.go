package effects

import (
	"go/ast"
	"go/token"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/redhanded-go/redhanded/mutants/internal/load"
	"github.com/redhanded-go/redhanded/mutants/internal/syntax"
)

// An Effect is a set of things that a declaration may do, by itself or through
// what it mentions. They are found by names alone, which needs no types and errs
// towards too many.
type Effect uint8

const (
	// CountsAllocs means counting allocations, which weaving changes.
	CountsAllocs Effect = 1 << iota
	// OpensComputedPath means reading a file whose name no string in the source spells out.
	OpensComputedPath
	// ReadsComputedEnv means the same of a variable of the environment.
	ReadsComputedEnv
)

// Effects returns those of one of the suite's tests.
func (s *Suite) Effects(test int) Effect { return s.analysis.effects()[s.Decls[test]] }

// InitEffects returns those of the code that runs before the first test.
func (s *Suite) InitEffects() (effects Effect) {
	for f := range s.Files {
		for i, decl := range f.Syntax.Decls {
			if fn, ok := decl.(*ast.FuncDecl); ok && runsAtInit(fn) || !ok && calls(decl) {
				effects |= s.analysis.effects()[load.Decl{File: f, Index: i}]
			}
		}
	}
	return effects
}

func runsAtInit(fn *ast.FuncDecl) bool {
	return fn.Recv == nil && fn.Name.Name == "init" || syntax.RunsTests(fn)
}

// calls reports whether evaluating a declaration calls anything.
func calls(decl ast.Decl) (found bool) {
	ast.Inspect(decl, func(n ast.Node) bool {
		_, isCall := n.(*ast.CallExpr)
		_, later := n.(*ast.FuncLit)
		found = found || isCall
		return !found && !later
	})
	return found
}

func (a *Analysis) findEffects() map[load.Decl]Effect {
	effects := map[load.Decl]Effect{}
	var queue []load.Decl
	for _, f := range a.program.Files {
		for i, decl := range f.Syntax.Decls {
			if own := a.files[f].ownEffects(decl); own != 0 {
				d := load.Decl{File: f, Index: i}
				effects[d] = own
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

func (f *file) ownEffects(decl ast.Decl) (effects Effect) {
	if f.imports().countsAllocs(decl) {
		effects |= CountsAllocs
	}
	imported := f.imports()
	for n := range ast.Preorder(decl) {
		if call, ok := n.(*ast.CallExpr); ok && len(call.Args) > 0 {
			origins, name := imported.origins(call.Fun)
			for _, from := range origins {
				effects |= callEffect(from, name, call.Args[0])
			}
		}
	}
	return effects
}

func callEffect(from, name string, first ast.Expr) Effect {
	if begins(name, opening[from]) && (name == "Chdir" || !isSpelt(first)) {
		return OpensComputedPath
	}
	if from == "os" && (name == "Getenv" || name == "LookupEnv") {
		switch first.(type) {
		case *ast.BinaryExpr, *ast.CallExpr:
			return ReadsComputedEnv
		}
	}
	return 0
}

// isSpelt reports whether a path is a plain string, or one that begins in testdata.
func isSpelt(e ast.Expr) bool {
	for n := range ast.Preorder(e) {
		if lit, ok := n.(*ast.BasicLit); ok && lit.Kind == token.STRING {
			text, _ := strconv.Unquote(lit.Value)
			first := e.Pos()
			if call, ok := e.(*ast.CallExpr); ok && len(call.Args) > 0 {
				first = call.Args[0].Pos()
			}
			return n == e && path.Clean(text) != "." && !strings.ContainsAny(text, "*?[") || lit.Pos() == first && strings.HasPrefix(path.Clean(text)+"/", "testdata/")
		}
	}
	return false
}
