// Package equiv proves that a mutant behaves like the original code for every input.
//
// It executes one function symbolically, and keeps what the conditions and the
// assignments on the way to the mutant imply. It knows nothing about callers, and
// assumes that any call may change all shared memory. Like the compiler, it assumes
// that the program has no data race. Where it is unsure, it proves nothing.
package equiv

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"slices"

	"github.com/redhanded-go/redhanded/mutants/internal/generate"
	"github.com/redhanded-go/redhanded/mutants/internal/load"
	"github.com/redhanded-go/redhanded/mutants/internal/syntax"
)

// These are the proofs, as reports show them.
const (
	unreachable = "no input can reach this code in this build"
	sameValue   = "the conditions and assignments before it give both versions the same value"
	sameBranch  = "where the two conditions differ, both branches have the same result"
	noEffect    = "the dropped code changes nothing here"
	neverRead   = "nothing reads the value that is stored here"
)

// A Prover proves mutants of one package equivalent. It is not safe for concurrent use.
type Prover struct {
	*load.Checked
	// getters maps each method that only returns a field of its receiver to that field.
	getters map[*types.Func]*types.Var

	// last is the analysis of lastDecl. Mutants arrive in the order of the source.
	last     *function
	lastDecl ast.Node
}

// New returns a Prover for pkg.
func New(pkg *load.Package) *Prover {
	p := &Prover{Checked: pkg.Checked(), getters: map[*types.Func]*types.Var{}}
	for _, file := range pkg.Files {
		for _, decl := range file.Syntax.Decls {
			if fn, ok := decl.(*ast.FuncDecl); ok {
				p.noteGetter(fn)
			}
		}
	}
	return p
}

func (p *Prover) noteGetter(decl *ast.FuncDecl) {
	fn, ok := p.Info.Defs[decl.Name].(*types.Func)
	if !ok || decl.Recv == nil || decl.Body == nil || len(decl.Body.List) != 1 {
		return
	}
	ret, ok := decl.Body.List[0].(*ast.ReturnStmt)
	if !ok || len(ret.Results) != 1 {
		return
	}
	selector, ok := ret.Results[0].(*ast.SelectorExpr)
	if !ok {
		return
	}
	receiver, _ := selector.X.(*ast.Ident)
	field := directField(p.Info, selector)
	signature := fn.Signature()
	if field != nil && p.Info.Uses[receiver] == signature.Recv() && signature.Params().Len() == 0 &&
		types.Identical(field.Type(), signature.Results().At(0).Type()) {
		p.getters[fn] = field
	}
}

// getter returns the receiver and the field if a call only returns a field of its receiver.
func (p *Prover) getter(info *types.Info, call *ast.CallExpr) (ast.Expr, *types.Var) {
	selector, _ := call.Fun.(*ast.SelectorExpr)
	if s := info.Selections[selector]; s != nil && s.Kind() == types.MethodVal && len(s.Index()) == 1 {
		return selector.X, p.getters[s.Obj().(*types.Func)]
	}
	return nil, nil
}

// Proof returns the reason why a change makes no difference, or "" if it may make one.
// The change must be the only one of its mutant, and come from a built-in operator.
func (p *Prover) Proof(c generate.Change) string {
	if len(p.Errors) > 0 {
		return "" // some types are unknown, as in a package that uses cgo
	}
	if decl := c.Path[1]; decl != p.lastDecl {
		p.lastDecl = decl
		p.last = p.analyze(decl)
	}
	f := p.last
	at := c.Path
	for f.before[at.Node()] == nil {
		if len(at) == 1 {
			return ""
		}
		at = at.Up()
	}
	// Only the state before an expression, or before a whole block, describes the mutant.
	_, isExpr := c.Node().(ast.Expr)
	inBlock := syntax.Is[*ast.BlockStmt](at.Node()) || syntax.IsClause(at.Node())
	switch {
	case f.before[at.Node()].dead:
		return unreachable
	case f.proveUnread(c, at):
		return neverRead
	case isExpr && !inBlock:
		return f.proveExpression(c, at)
	case len(at) == len(c.Path) && f.proveDropped(c):
		return noEffect
	}
	return ""
}

// proveDropped reports whether c drops a statement, or empties a branch of an if,
// that has no effect.
func (f *function) proveDropped(c generate.Change) bool {
	stmt, ok := c.Node().(ast.Stmt)
	if !ok {
		return false
	}
	at := c.Path
	if syntax.Is[*ast.BlockStmt](stmt) && syntax.Is[*ast.IfStmt](at.Parent()) {
		at = at.Up()
	} else if !at.InList() || syntax.IsClause(stmt) {
		return false
	}
	return isEmpty(c.Text) &&
		f.sameEffect(f.before[stmt], syntax.Results(f.Info, at), []ast.Stmt{stmt}, nil, following(at))
}

func isEmpty(code string) bool {
	return !slices.ContainsFunc([]byte(code), func(c byte) bool { return c > ' ' && c != '{' && c != '}' })
}

// following returns the statements that come after the statement at the end of a
// path, in the same block.
func following(at syntax.Path) []ast.Stmt {
	for syntax.Is[*ast.IfStmt](at.Parent()) {
		at = at.Up()
	}
	list := syntax.ClauseBody(at.Parent())
	if block, ok := at.Parent().(*ast.BlockStmt); ok {
		list = block.List
	}
	return list[slices.Index(list, at.Node().(ast.Stmt))+1:]
}

// proveExpression tries the changed expression, and then each larger expression that
// contains it. The path at leads to the statement or condition that is around them.
func (f *function) proveExpression(c generate.Change, at syntax.Path) string {
	m := f.mutation(c)
	if m == nil {
		return ""
	}
	for path := c.Path; ; path = path.Up() {
		s := f.stateAt(path, len(at))
		e := path.Node().(ast.Expr)
		original, mutated := f.evaluator(s), f.evaluator(s)
		mutated.mutation = m
		var differs *formula
		if syntax.Has(f.Info.TypeOf(e), types.IsBoolean) {
			differs = differ(original.condition(e), mutated.condition(e))
		} else {
			differs = not(equal(original.value(e), mutated.value(e)))
		}
		if original.inexact || mutated.inexact {
			return ""
		}
		differs = and(differs, not(original.panics))
		panicsAlike := !s.allows(differ(original.panics, mutated.panics))
		if panicsAlike && !s.allows(differs) {
			return sameValue
		}
		switch parent := path.Parent().(type) {
		case *ast.ParenExpr, *ast.UnaryExpr, *ast.BinaryExpr:
			continue
		case *ast.IfStmt:
			yes, no := []ast.Stmt{parent.Body}, []ast.Stmt{parent.Else}
			results := syntax.Results(f.Info, path)
			if panicsAlike && f.sameEffect(s.assuming(differs), results, yes, no, following(path.Up())) {
				return sameBranch
			}
		}
		return ""
	}
}

// mutation parses and type-checks the new text of an expression. It returns nil if
// that fails, or if equal values would not make the two versions equal.
func (f *function) mutation(c generate.Change) *mutation {
	node := c.Node().(ast.Expr)
	if ret, ok := c.Path.Parent().(*ast.ReturnStmt); ok {
		result := syntax.Results(f.Info, c.Path.Up()).At(slices.Index(ret.Results, node)).Type()
		if types.IsInterface(result) && !types.Identical(result, f.Info.TypeOf(node)) {
			return nil // an interface that holds a zero value is not nil
		}
	}
	files := token.NewFileSet()
	with, err := parser.ParseExprFrom(files, "", c.Text, parser.SkipObjectResolution)
	if err != nil || syntax.Contains[*ast.FuncLit](with) {
		return nil
	}
	info := &types.Info{
		Types: map[ast.Expr]types.TypeAndValue{}, Uses: map[*ast.Ident]types.Object{},
		Selections: map[*ast.SelectorExpr]*types.Selection{},
	}
	if types.CheckExpr(files, f.Types, node.Pos(), with, info) != nil {
		return nil
	}
	return &mutation{node, with, info}
}

// stateAt returns the state in which the expression at the end of path is evaluated.
// The first known nodes of the path lead to a node that has a recorded state.
func (f *function) stateAt(path syntax.Path, known int) *state {
	s := f.before[path[known-1]].clone()
	ev := f.evaluator(s)
	ev.unordered = f.hasEffects(path[known-1])
	for i := known; i < len(path); i++ {
		if e, ok := path[i-1].(*ast.BinaryExpr); ok && e.Y == path[i] && e.Op == token.LAND {
			s.facts = append(s.facts, ev.condition(e.X))
		} else if ok && e.Y == path[i] && e.Op == token.LOR {
			s.facts = append(s.facts, not(ev.condition(e.X)))
		}
	}
	ev.continues()
	return s
}
