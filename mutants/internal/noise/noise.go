// Package noise recognizes mutants that tests should not have to kill, because they
// change only what is logged or how fast the code runs.
//
// The built-in operators already propose nothing in the simplest such code. The rules
// here look further, and apply only to mutants that the tests have missed.
package noise

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/redhanded-go/redhanded/mutants/internal/generate"
	"github.com/redhanded-go/redhanded/mutants/internal/load"
	"github.com/redhanded-go/redhanded/mutants/internal/syntax"
)

// These are the reasons, as reports show them.
const (
	onlyLogging  = "it changes only what is logged"
	onlyCapacity = "it changes only a capacity"
	onlyEarlyEnd = "the loop only ends later, with the same result"
	noErrors     = "an empty list of errors means the same as nil"
)

// A Finder finds the noise in a program. It is not safe for concurrent use.
type Finder struct {
	program *load.Program
	// functions maps the position of each function's name to its declaration.
	functions map[token.Pos]function
	// loggers and readers hold the answers of isLogger and onlyReads.
	loggers, readers map[*ast.FuncDecl]bool
	// uses holds the paths to the uses of the local variables of usesDecl.
	uses     map[types.Object][]syntax.Path
	usesDecl ast.Node
}

// A function is a function or method of the program, with its body.
type function struct {
	*ast.FuncDecl
	pkg *load.Package
}

// New returns a Finder for program.
func New(program *load.Program) *Finder {
	f := &Finder{
		program: program, functions: map[token.Pos]function{},
		loggers: map[*ast.FuncDecl]bool{}, readers: map[*ast.FuncDecl]bool{},
	}
	for _, file := range program.Files {
		for _, decl := range file.Syntax.Decls {
			if fn, ok := decl.(*ast.FuncDecl); ok && fn.Body != nil && !file.IsTest() {
				f.functions[fn.Name.Pos()] = function{fn, file.Package}
			}
		}
	}
	return f
}

// A scope is a Finder together with the types of one package.
type scope struct {
	*Finder
	pkg  *load.Package
	info *types.Info
}

func (f *Finder) in(pkg *load.Package) scope { return scope{f, pkg, pkg.Checked().Info} }

// Reason returns why a change is noise, or "" if it is not.
func (f *Finder) Reason(c generate.Change) string {
	s := f.in(c.File.Package)
	switch {
	case s.feedsOnly(c.Path, s.isCapacity, 0):
		return onlyCapacity
	case s.feedsOnly(c.Path, s.inLogging, 0):
		return onlyLogging
	case s.endsSearch(c.Path):
		return onlyEarlyEnd
	case c.Text == "nil" && s.isEmptyErrorList(c.Path):
		return noErrors
	}
	return ""
}

// declaration returns the function of the program that a call is known to call.
func (s scope) declaration(call *ast.CallExpr) (function, bool) {
	callee := typeutil.StaticCallee(s.info, call)
	if callee == nil {
		return function{}, false
	}
	fn, ok := s.functions[callee.Origin().Pos()]
	return fn, ok && fn.Name.Name == callee.Name()
}

// builtin returns the name of the built-in function that a call calls, or "".
func (s scope) builtin(call *ast.CallExpr) string {
	if callee, ok := typeutil.Callee(s.info, call).(*types.Builtin); ok {
		return callee.Name()
	}
	return ""
}

// isCapacity reports whether the expression at the end of path is the capacity in a
// call of make, or the argument of a Grow method.
func (s scope) isCapacity(path syntax.Path) bool {
	call, ok := path.Parent().(*ast.CallExpr)
	if !ok || len(call.Args) == 0 || call.Args[len(call.Args)-1] != path.Node() {
		return false
	}
	if s.builtin(call) == "make" {
		_, isMap := s.info.TypeOf(call).Underlying().(*types.Map)
		return len(call.Args) == 3 || isMap && len(call.Args) == 2
	}
	growers := []string{"(*bytes.Buffer).Grow", "(*strings.Builder).Grow", "slices.Grow"}
	callee := typeutil.StaticCallee(s.info, call)
	return callee != nil && slices.Contains(growers, callee.FullName())
}

// maxHops is the number of local variables through which a value is followed.
const maxHops = 3

// feedsOnly reports whether the node at the end of path affects nothing but places
// that satisfy isSink. Its value may pass through arithmetic and local variables.
func (s scope) feedsOnly(path syntax.Path, isSink func(syntax.Path) bool, hops int) bool {
	if !syntax.Is[ast.Expr](path.Node()) && isSink(path) {
		return true
	}
	for syntax.Is[ast.Expr](path.Node()) {
		if n := path.Node(); syntax.Is[*ast.FuncLit](n) || s.writes(n, n) {
			return false
		}
		if isSink(path) {
			return true
		}
		path = path.Up()
	}
	var target ast.Expr
	switch n := path.Node().(type) {
	case *ast.AssignStmt:
		if len(n.Lhs) == 1 && s.readsOnly(n.Rhs[0]) {
			target = n.Lhs[0]
		}
	case *ast.IncDecStmt:
		target = n.X
	case *ast.ValueSpec:
		if len(n.Names) == 1 && s.readsOnly(n) {
			target = n.Names[0]
		}
	}
	return target != nil && hops < maxHops && s.usedOnlyBy(target, path, isSink, hops+1)
}

// usedOnlyBy reports whether target is a local variable whose value reaches a sink,
// and nothing else. The path leads to an assignment to target.
func (s scope) usedOnlyBy(target ast.Expr, path syntax.Path, isSink func(syntax.Path) bool, hops int) bool {
	id, _ := target.(*ast.Ident)
	v, ok := s.info.ObjectOf(id).(*types.Var)
	if !ok || v.Kind() != types.LocalVar {
		return false
	}
	reads := slices.DeleteFunc(slices.Clone(s.usesIn(path)[v]), func(use syntax.Path) bool {
		assign, ok := use.Parent().(*ast.AssignStmt)
		return ok && assign.Lhs[0] == use.Node() || syntax.Is[*ast.IncDecStmt](use.Parent())
	})
	escapes := func(use syntax.Path) bool { return !s.feedsOnly(use, isSink, hops) }
	return len(reads) > 0 && !slices.ContainsFunc(reads, escapes)
}

// usesIn returns the uses of the local variables in the declaration that path leads into.
func (s scope) usesIn(path syntax.Path) map[types.Object][]syntax.Path {
	if s.usesDecl == path[1] {
		return s.uses
	}
	s.usesDecl = path[1]
	s.uses = map[types.Object][]syntax.Path{}
	ast.PreorderStack(path[1], []ast.Node{path[0]}, func(n ast.Node, parents []ast.Node) bool {
		id, _ := n.(*ast.Ident)
		if v, ok := s.info.Uses[id].(*types.Var); ok && v.Kind() == types.LocalVar {
			s.uses[v] = append(s.uses[v], syntax.PathTo(parents, n))
		}
		return true
	})
	return s.uses
}

// isEmptyErrorList reports whether path leads to the result in `return []error{}`.
// For other slices the difference from nil can matter, as it does in JSON.
func (s scope) isEmptyErrorList(path syntax.Path) bool {
	literal, ok := path.Node().(*ast.CompositeLit)
	errorList := types.NewSlice(types.Universe.Lookup("error").Type())
	if !ok || len(literal.Elts) > 0 {
		return false
	}
	result := generate.ResultType(s.info, path)
	return result != nil && types.Identical(result, errorList)
}

// endsSearch reports whether path leads to the break in `found = true; break`, in a
// loop over a collection that does nothing but look for a reason to set that flag.
func (s scope) endsSearch(path syntax.Path) bool {
	jump, ok := path.Node().(*ast.BranchStmt)
	block, inBlock := path.Parent().(*ast.BlockStmt)
	if !ok || !inBlock || jump.Tok != token.BREAK || jump.Label != nil || len(block.List) != 2 {
		return false
	}
	set, ok := block.List[0].(*ast.AssignStmt)
	if !ok || set.Tok != token.ASSIGN || len(set.Lhs) != 1 || s.info.Types[set.Rhs[0]].Value == nil ||
		!syntax.Is[*ast.Ident](set.Lhs[0]) {
		return false
	}
	for path = path.Up(); syntax.Is[*ast.BlockStmt](path.Node()) || syntax.Is[*ast.IfStmt](path.Node()); {
		path = path.Up()
	}
	loop, ok := path.Node().(*ast.RangeStmt)
	if !ok || loop.Tok == token.ASSIGN || !s.isCollection(loop.X) {
		return false
	}
	searches := true
	ast.Inspect(loop.Body, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.ReturnStmt:
			searches = false
		case *ast.BranchStmt:
			searches = searches && n.Label == nil
		default:
			searches = searches && (n == set || !s.writes(n, loop.Body))
		}
		return searches
	})
	return searches
}
