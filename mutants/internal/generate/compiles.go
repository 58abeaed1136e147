package generate

import (
	"go/ast"
	"go/constant"
	"go/parser"
	"go/token"
	"go/types"
	"slices"

	"github.com/redhanded-go/redhanded/mutants/internal/recheck"
	"github.com/redhanded-go/redhanded/mutants/internal/syntax"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// The woven build contains the original code beside each mutant. It may therefore compile when the
// mutant alone would not, for example because of an unused name or a missing return. Such a mutant
// would get a verdict that go test never gives. This file proves that each mutant compiles: by its
// shape where possible, and otherwise with the type checker.

// finish turns the proposal into a candidate.
func (p *proposal) finish() candidate {
	f := p.file
	p.Before, p.After = f.Source(p.path.Node()), p.text
	p.Ignored = f.ignores.Reason(p.Operator, p.path.Node().Pos())
	p.Hint = p.hint()
	change, ok := p.change()
	if !ok {
		return candidate{}
	}
	// The woven build can skip the body of a case, but cannot remove the case.
	p.Switchable = syntax.IsClause(p.path.Node()) == syntax.IsClause(p.with)
	p.Changes = []Change{change}

	path, text := p.path, p.text
	if p.leavesUnused() {
		if path, text = p.keepUsed(); path == nil {
			return candidate{}
		}
	}
	node := path.Node()
	edit := mutant.Edit{File: f.Name, Start: f.Offset(node.Pos()), End: f.Offset(node.End()), Text: f.fit(path, text)}
	p.Edits = []mutant.Edit{edit}

	switch {
	case path.ConstSpec() != nil:
	case p.compilesByShape():
		return candidate{Mutant: p.Mutant, compiles: true}
	case syntax.Is[*ast.FuncDecl](path[1]):
		return candidate{Mutant: p.Mutant, compiles: f.checker.CheckEdit(f.File, path, edit.Text)}
	}
	return candidate{Mutant: p.Mutant, edited: path}
}

// change describes the proposal for weaving. A change inside a constant expression becomes a change
// of the outermost constant expression, because only that has a value at run time.
func (p *proposal) change() (c Change, ok bool) {
	f := p.file
	c = Change{File: f.File, Path: p.path, Text: p.text}
	with, isExpr := p.with.(ast.Expr)
	if !isExpr || p.path.ConstSpec() != nil {
		from, _ := f.span(p.path.Node())
		was := f.tokens[from:min(from+len(p.tokens), len(f.tokens))]
		if p.emptiesClause() && slices.EqualFunc(p.tokens, was, sameToken) {
			c.Text = "" // the case is unchanged, but its body is dropped
		}
		return c, true
	}
	if outermost := p.path.OutermostConstant(f.Info); outermost != nil && len(outermost) < len(p.path) {
		c.Path = outermost
		c.Text = f.Splice(c.Node(), p.path.Node(), f.fit(p.path, p.text))
		var err error
		if with, err = parser.ParseExpr(c.Text); err != nil {
			return c, false
		}
	}
	node := c.Node().(ast.Expr)
	info, ok := f.checker.TypesAt(f.File, c.Path, with)
	if !ok {
		// A function literal may have lost the last use of a variable. keepUsed repairs that later.
		return c, syntax.Contains[*ast.FuncLit](with)
	}
	is, was := info.Types[with], f.Info.Types[node]
	c.Value = is.Value
	c.Pure = IsPure(info, with)
	c.Fits = f.fits(c.Path, is)
	c.NamesMore = namesMore(info, with, node)
	same := c.Fits && is.Value != nil && was.Value != nil && constant.Compare(is.Value, token.EQL, was.Value)
	return c, !same
}

// namesMore reports whether is uses a variable or field that was does not. info describes is.
func namesMore(info *types.Info, is, was ast.Expr) bool {
	had := map[string]bool{}
	for n := range ast.Preorder(was) {
		if id, ok := n.(*ast.Ident); ok {
			had[id.Name] = true
		}
	}
	for n := range ast.Preorder(is) {
		id, _ := n.(*ast.Ident)
		if tv := info.Types[id]; id != nil && !had[id.Name] && tv.Value == nil && !tv.IsNil() && !tv.IsType() {
			return true
		}
	}
	return false
}

func (p *proposal) emptiesClause() bool {
	return len(syntax.ClauseBody(p.path.Node())) > 0 && syntax.IsClause(p.with) && len(syntax.ClauseBody(p.with)) == 0
}

// fits reports whether a value would have the same type as the node at the end of path, in its
// place.
func (f *file) fits(path syntax.Path, is types.TypeAndValue) bool {
	node := path.Node().(ast.Expr)
	was := f.Info.Types[node]
	if !is.IsValue() || was.Type == nil {
		return false
	}
	if was.Value != nil && is.Value != nil {
		if info, ok := f.checker.TypesAt(f.File, path, node); ok && types.Identical(info.Types[node].Type, is.Type) {
			return true
		}
	}
	if result := ResultType(f.Info, path); result != nil {
		return types.AssignableTo(is.Type, result)
	}
	if syntax.Has(is.Type, types.IsUntyped) && !syntax.Has(is.Type, types.IsBoolean) {
		return false
	}
	return types.Identical(types.Default(is.Type), types.Default(was.Type))
}

// compilesByShape reports whether the proposal is certain to compile without a type check.
func (p *proposal) compilesByShape() bool {
	f, c := p.file, p.Changes[0]
	dropped := p.text == "" && c.Path.InList() && !syntax.Is[*ast.LabeledStmt](c.Path.Parent())
	switch node := c.Node().(type) {
	case ast.Expr:
		if !c.Fits || !IsOperand(f.Info, c.Path) {
			return false
		}
		if c.Value == nil {
			return f.Info.Types[node].Value == nil
		}
		return f.takesAnyConstant(c.Path) && f.representable(c)
	case *ast.BlockStmt:
		// Neither a range nor an if without else can be a terminating statement.
		_, ranges := c.Path.Parent().(*ast.RangeStmt)
		cond, isIf := c.Path.Parent().(*ast.IfStmt)
		inChain := isIf && !c.Path.Up().InList()
		return len(p.tokens) == 2 && (ranges || isIf && cond.Else == nil && !inChain)
	case *ast.ExprStmt:
		call, _ := ast.Unparen(node.X).(*ast.CallExpr)
		return dropped && (call == nil || !f.Info.Types[call.Fun].IsBuiltin())
	case *ast.AssignStmt, *ast.IncDecStmt, *ast.SendStmt, *ast.DeferStmt, *ast.GoStmt:
		return dropped && IsSimple(node)
	}
	return false
}

// takesAnyConstant reports whether any constant of the right type may replace the node. That is not
// true of a divisor, index, size, key or case.
func (f *file) takesAnyConstant(path syntax.Path) bool {
	node := path.Node()
	switch parent := path.Parent().(type) {
	case *ast.ReturnStmt, *ast.CompositeLit, *ast.ValueSpec, *ast.SendStmt:
		return true
	case *ast.KeyValueExpr:
		return parent.Value == node
	case *ast.AssignStmt:
		return parent.Tok == token.ASSIGN || parent.Tok == token.DEFINE
	case *ast.CallExpr:
		return f.Info.Types[parent.Fun].IsValue()
	case *ast.BinaryExpr:
		wasConstant := f.Info.Types[node.(ast.Expr)].Value != nil
		compares := parent.Op.Precedence() == token.EQL.Precedence()
		return wasConstant && (compares || parent.Op == token.ADD || parent.Op == token.SUB)
	}
	return false
}

// representable reports whether c's value fits the node's type. If in doubt it returns false, and
// the type checker decides.
func (f *file) representable(c Change) bool {
	t := f.Info.TypeOf(c.Node().(ast.Expr))
	if result := ResultType(f.Info, c.Path); result != nil && !types.IsInterface(result) {
		t = result
	}
	basic, ok := t.Underlying().(*types.Basic)
	if !ok || basic.Info()&types.IsNumeric == 0 {
		return ok
	}
	if basic.Info()&types.IsFloat != 0 {
		value, _ := constant.Float32Val(constant.ToFloat(c.Value))
		return -1e38 < value && value < 1e38
	}
	n, exact := constant.Int64Val(constant.ToInt(c.Value))
	bits := 8 * types.SizesFor("gc", "386").Sizeof(types.Default(basic)) // the smallest size that int can have
	if basic.Info()&types.IsUnsigned != 0 {
		return exact && n >= 0 && n>>bits == 0
	}
	return exact && (n>>(bits-1) == 0 || n>>(bits-1) == -1)
}

// checkUses checks a change to a declaration that other code depends on. For a constant, it also
// replaces c.Changes with the changes at the constant's uses.
func (c candidate) checkUses(checker *recheck.Checker) (compiles bool) {
	affected, ok := checker.AffectedUses(c.Changes[0].File, c.edited, c.Edits[0].Text)
	if c.edited.ConstSpec() == nil {
		return ok
	}
	c.Changes = nil
	if affected.Partial {
		c.Switchable = false
		return ok
	}
	for _, use := range affected.Uses {
		text, ok := literal(use.Value)
		c.Switchable = c.Switchable && ok
		change := Change{File: use.File, Path: use.Path, Text: text, Fits: true, Pure: true, Value: use.Value}
		c.Changes = append(c.Changes, change)
	}
	// If no use changes, the program is the same, unless other modules can use the constant.
	return ok && (len(affected.Uses) > 0 || syntax.Is[*ast.GenDecl](c.edited[1]) && token.IsExported(c.Func))
}

// literal returns an exact expression for v. It uses no names, which could be shadowed.
func literal(v constant.Value) (text string, ok bool) {
	if v == nil {
		return "", false
	}
	switch v.Kind() {
	case constant.Bool:
		if constant.BoolVal(v) {
			return "(0 == 0)", true
		}
		return "(0 != 0)", true
	case constant.Int, constant.String:
		return "(" + v.ExactString() + ")", true
	case constant.Float:
		if num := constant.Num(v); num.Kind() == constant.Int {
			return "(" + num.ExactString() + ".0 / " + constant.Denom(v).ExactString() + ".0)", true
		}
	}
	return "", false
}
