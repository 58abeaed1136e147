package load

import (
	"go/ast"
	"go/token"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/redhanded-go/redhanded/mutants/internal/syntax"
)

// An Effect is a set of things that a declaration may do, by itself or through
// what it mentions. They are found by names alone, which needs no types and errs
// towards too many.
type Effect uint8

const (
	// Measures means counting allocations, which weaving changes.
	Measures Effect = 1 << iota
	// OpensUnnamed means reading a file whose name no string in the source spells out.
	OpensUnnamed
	// GetsUnnamed means the same of a variable of the environment.
	GetsUnnamed
)

// Effects returns those of one of the suite's tests.
func (s *Suite) Effects(test int) Effect { return s.program.effects()[s.decls[test]] }

// EarlyEffects returns those of the code that runs before the first test.
func (s *Suite) EarlyEffects() (effects Effect) {
	for f := range s.Files {
		for i, decl := range f.Syntax.Decls {
			if fn, ok := decl.(*ast.FuncDecl); ok && isEarly(fn) || !ok && calls(decl) {
				effects |= s.program.effects()[mention{f, i}]
			}
		}
	}
	return effects
}

func isEarly(fn *ast.FuncDecl) bool {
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

func (p *Program) findEffects() map[mention]Effect {
	effects := map[mention]Effect{}
	var queue []mention
	for _, f := range p.Files {
		for i, decl := range f.Syntax.Decls {
			if own := f.ownEffects(decl); own != 0 {
				effects[mention{f, i}], queue = own, append(queue, mention{f, i})
			}
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		from := queue[0]
		names := declared(from.syntax(), true)
		fn, _ := from.syntax().(*ast.FuncDecl)
		if fn != nil && !isEarly(fn) {
			names = append(names, fn.Name)
		}
		for _, name := range names {
			for _, m := range p.names()[name.Name] {
				near := path.Dir(m.file.Name) == path.Dir(from.file.Name)
				visible := near || name.IsExported() && (fn != nil && fn.Recv != nil || m.file.Package.Imports[from.file.Package.PkgPath] != nil)
				if visible && effects[from]&^effects[m] != 0 && !declaresOnly(m.syntax(), name.Name) {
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

// Measures reports whether the file counts allocations.
func (f *File) Measures() bool { return f.measures(f.Syntax) }

func (f *File) measures(root ast.Node) bool {
	for from, name := range f.selected(root) {
		if begins(name, measuring[from]) {
			return true
		}
	}
	return false
}

func (f *File) ownEffects(decl ast.Decl) (effects Effect) {
	if f.measures(decl) {
		effects |= Measures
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
		return OpensUnnamed
	}
	if from == "os" && (name == "Getenv" || name == "LookupEnv") {
		switch first.(type) {
		case *ast.BinaryExpr, *ast.CallExpr:
			return GetsUnnamed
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
