package weave

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/redhanded-go/redhanded/mutants/internal/generate"
	"github.com/redhanded-go/redhanded/mutants/internal/syntax"
)

// An instrumenter inserts into a file the code that observes a run.
type instrumenter struct{ *file }

// instrument inserts step counters and fingerprint notes. Each loop, goto and
// function gets a step counter, which ends an endless mutant. Each branch and
// each call gets a note; see [TestTrace.Fingerprint].
func (f instrumenter) instrument() {
	if !f.weavable() {
		return
	}
	for _, decl := range f.Syntax.Decls {
		f.woven.functions[decl] = len(f.woven.functions) + 1
		// A function that calls nothing and has no switch point may be inlined.
		// It gets only what it needs, because inlining can save an allocation.
		fn, ok := decl.(*ast.FuncDecl)
		hasBody := ok && fn.Body != nil
		woven := hasBody && f.hasPointIn(fn)
		leaf := hasBody && !woven && generate.IsPure(f.info(), fn.Body)
		var inBody []wrap
		ast.PreorderStack(decl, []ast.Node{f.Syntax}, func(n ast.Node, parents []ast.Node) bool {
			if step, ok := f.stepAt(n, parents, leaf); ok {
				f.wraps = append(f.wraps, step)
				if parents[len(parents)-1] != decl {
					inBody = append(inBody, step)
				}
			}
			if !f.opts.NoNotes {
				f.insertNotes(n, parents, leaf)
			}
			return true
		})
		if woven && !f.opts.Lean {
			f.addPlainCopy(fn, inBody)
		}
	}
}

// stepAt returns the step counter of a node, if it needs one.
func (f instrumenter) stepAt(n ast.Node, parents []ast.Node, leaf bool) (wrap, bool) {
	if branch, ok := n.(*ast.BranchStmt); ok && branch.Tok == token.GOTO && !f.avoids(n) {
		depth := depthOf(len(parents)+1, pick)
		return wrap{from: n.Pos(), to: n.End(), before: "{" + f.step(true), after: "}", depth: depth}, true
	}
	block, ok := n.(*ast.BlockStmt)
	if !ok || f.avoids(&ast.Ident{NamePos: block.Lbrace + 1}) {
		return wrap{}, false
	}
	openEnded := false
	switch parent := parents[len(parents)-1].(type) {
	case *ast.ForStmt:
		openEnded = !isCountingLoop(parent)
	case *ast.RangeStmt, *ast.FuncLit:
	case *ast.FuncDecl:
		ok = !leaf
	default:
		ok = false
	}
	if !ok {
		return wrap{}, false
	}
	return wrap{from: block.Lbrace + 1, to: block.Lbrace + 1, before: f.step(openEnded)}, true
}

// insertNotes inserts the notes of a node, if it is a branch or a body.
func (f instrumenter) insertNotes(n ast.Node, parents []ast.Node, leaf bool) {
	if clause, ok := n.(*ast.CaseClause); ok && !leaf {
		f.insert(clause.Colon+1, f.note())
	}
	block, ok := n.(*ast.BlockStmt)
	if !ok {
		return
	}
	switch parent := parents[len(parents)-1].(type) {
	case *ast.ForStmt, *ast.RangeStmt:
		f.insert(block.Lbrace+1, f.note())
	case *ast.FuncLit:
		f.insert(block.Lbrace+1, f.noteCall(parents[1], parent.Type))
	case *ast.FuncDecl:
		if !leaf {
			f.insert(block.Lbrace+1, f.noteCall(parents[1], parent.Type))
		}
	case *ast.IfStmt:
		if !leaf {
			f.insert(block.Lbrace+1, f.note())
		}
	}
}

// instrumentTest inserts step counters into the open-ended loops and the recursive functions of
// a test file. A test that reads until the end of its input is endless if a mutant never
// reports that end. A test that prints a tree is endless if a mutant makes a cycle.
func (f instrumenter) instrumentTest() {
	for n := range ast.Preorder(f.Syntax) {
		if loop, ok := n.(*ast.ForStmt); ok && !isCountingLoop(loop) {
			f.insert(loop.Body.Lbrace+1, f.step(true))
		}
		if fn, ok := n.(*ast.FuncDecl); ok && fn.Body != nil && seemsRecursive(fn) {
			f.insert(fn.Body.Lbrace+1, f.step(false))
		}
	}
}

// seemsRecursive reports whether the body of fn calls a function with the same name as fn.
func seemsRecursive(fn *ast.FuncDecl) bool {
	for n := range ast.Preorder(fn.Body) {
		if call, ok := n.(*ast.CallExpr); ok && types.ExprString(call.Fun) == fn.Name.Name {
			return true
		}
	}
	return false
}

// isCountingLoop reports whether a loop counts towards a bound, and only its header
// changes the variable.
func isCountingLoop(loop *ast.ForStmt) bool {
	post, ok := loop.Post.(*ast.IncDecStmt)
	isVariable := func(e ast.Expr) bool { return types.ExprString(e) == types.ExprString(post.X) }
	if !ok || !comparesWithBound(loop.Cond, isVariable) {
		return false
	}
	for n := range ast.Preorder(loop.Body) {
		assign, _ := n.(*ast.AssignStmt)
		incDec, _ := n.(*ast.IncDecStmt)
		if assign != nil && slices.ContainsFunc(assign.Lhs, isVariable) || incDec != nil && isVariable(incDec.X) {
			return false
		}
	}
	return true
}

// comparesWithBound reports whether cond is false once the variable has passed some value.
func comparesWithBound(cond ast.Expr, isVariable func(ast.Expr) bool) bool {
	e, ok := cond.(*ast.BinaryExpr)
	if ok && e.Op == token.LAND {
		return comparesWithBound(e.X, isVariable) || comparesWithBound(e.Y, isVariable)
	}
	return ok && (isVariable(e.X) || isVariable(e.Y))
}

// insert inserts statements at the start of a block.
func (f *file) insert(at token.Pos, statements string) {
	if !f.avoids(&ast.Ident{NamePos: at}) {
		f.wraps = append(f.wraps, wrap{from: at, to: at, before: statements})
	}
}

// step returns a statement that counts a step on a new counter.
func (f instrumenter) step(openEnded bool) string {
	flag := "0 != 0" // the user may have shadowed true and false
	if openEnded {
		flag = "0 == 0"
	}
	f.woven.counters++
	return fmt.Sprintf("%s.Step(%d, %s);", f.woven.name, f.woven.counters-1, flag)
}

// note returns a statement that notes a new place.
func (f instrumenter) note() string {
	f.woven.notes++
	return fmt.Sprintf("if %s.Noting { %[1]s.Note(%d) };", f.woven.name, f.woven.notes)
}

// noteCall returns a statement that notes a call within decl, with the values of those
// parameters that are numbers or strings.
func (f instrumenter) noteCall(decl ast.Node, signature *ast.FuncType) string {
	rt := f.woven.name
	var arguments []string
	for _, field := range signature.Params.List {
		for _, name := range field.Names {
			switch t := f.info().TypeOf(name); {
			case name.Name == "_" || t == nil:
			case syntax.Has(t, types.IsInteger|types.IsFloat):
				arguments = append(arguments, fmt.Sprintf(", %s.Int(%s)", rt, name.Name))
			case syntax.Has(t, types.IsString):
				arguments = append(arguments, fmt.Sprintf(", %s.Text(%[1]s.String(%s))", rt, name.Name))
			}
		}
	}
	first := f.woven.parameters
	f.woven.parameters += max(len(arguments), 1)
	const format = "if %s.NotesCalls[%d] { %[1]s.NoteCall(%[2]d, %d%s) };"
	return fmt.Sprintf(format, rt, f.woven.functions[decl], first, strings.Join(arguments, ""))
}

// hasPointIn reports whether a function contains a switch point.
func (f instrumenter) hasPointIn(fn *ast.FuncDecl) bool {
	for n := range ast.Preorder(fn) {
		for form := range pick + 1 {
			if f.points[pointKey{n, form}] != nil {
				return true
			}
		}
	}
	return false
}
