package generate

import (
	"go/ast"
	"go/constant"
	"go/parser"
	"go/token"
	"go/types"
	"slices"

	"github.com/redhanded-go/redhanded/mutants/internal/syntax"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// The woven build holds the original beside each mutant, so it compiles where
// the mutant alone would not: with a name unused, or a return missing. Such a
// mutant would get a verdict that go test never gives. So each is proven here:
// by its shape where that is enough, and otherwise by the type checker.

// settle completes the proposal as a mutant.
func (p *proposal) settle() candidate {
	f := p.file
	p.Before, p.After = f.Source(p.node()), p.text
	p.Ignored, p.Hint = f.ignores.Reason(p.Operator, p.node().Pos()), p.hint()
	change, ok := p.change()
	if !ok {
		return candidate{}
	}
	// A switch can skip the body of a case, but not take the case away.
	p.Switchable, p.Changes = syntax.IsClause(p.node()) == syntax.IsClause(p.with), []Change{change}

	path, text := p.path, p.text
	if p.orphans() {
		if path, text = p.keepAlive(); path == nil {
			return candidate{}
		}
	}
	node := path[len(path)-1]
	edit := mutant.Edit{File: f.Name, Start: f.Offset(node.Pos()), End: f.Offset(node.End()), Text: f.fit(path, text)}
	p.Edits = []mutant.Edit{edit}

	_, inFunc := path[1].(*ast.FuncDecl)
	switch {
	case inConstant(path):
	case p.plain():
		return candidate{Mutant: p.Mutant, viable: true}
	case inFunc:
		return candidate{Mutant: p.Mutant, viable: f.CheckEdit(path, edit.Text)}
	}
	return candidate{Mutant: p.Mutant, edited: path}
}

func inConstant(path []ast.Node) bool {
	return slices.ContainsFunc(path[:len(path)-1], func(n ast.Node) bool {
		decl, ok := n.(*ast.GenDecl)
		return ok && decl.Tok == token.CONST
	})
}

// change describes the proposal for weaving. A part of a constant expression
// becomes a change of the whole, which is what has a value at run time.
func (p *proposal) change() (c Change, ok bool) {
	f := p.file
	c = Change{File: f.File, Path: p.path, Text: p.text}
	with, isExpr := p.with.(ast.Expr)
	if !isExpr || inConstant(p.path) {
		if from, _ := f.span(p.node()); p.emptiesClause() &&
			slices.EqualFunc(p.tokens, f.tokens[from:min(from+len(p.tokens), len(f.tokens))], alike) {
			c.Text = "" // the case is the same, and its body is gone
		}
		return c, true
	}
	if top := slices.IndexFunc(p.path, func(n ast.Node) bool {
		e, ok := n.(ast.Expr)
		return ok && f.Info.Types[e].Value != nil
	}); top >= 0 && top < len(p.path)-1 {
		c.Path = p.path[:top+1]
		c.Text = f.splice(c.Node(), p.node(), f.fit(p.path, p.text))
		var err error
		if with, err = parser.ParseExpr(c.Text); err != nil {
			return c, false
		}
	}
	node := c.Node().(ast.Expr)
	info, ok := f.TypesAt(c.Path, with)
	if !ok {
		// A function literal may have lost the last use of a variable, which keepAlive mends.
		return c, syntax.Holds[*ast.FuncLit](with)
	}
	is, was := info.Types[with], f.Info.Types[node]
	c.Value, c.Pure, c.Fits = is.Value, IsPure(info, with), f.fits(c.Path, is)
	c.NamesMore = namesMore(info, with, node)
	same := c.Fits && is.Value != nil && was.Value != nil && constant.Compare(is.Value, token.EQL, was.Value)
	return c, !same
}

// namesMore takes the types of is.
func namesMore(info *types.Info, is, was ast.Expr) bool {
	had := map[string]bool{}
	for n := range ast.Preorder(was) {
		if id, ok := n.(*ast.Ident); ok {
			had[id.Name] = true
		}
	}
	for n := range ast.Preorder(is) {
		if id, ok := n.(*ast.Ident); ok && !had[id.Name] && info.Types[id].Value == nil && !info.Types[id].IsNil() && !info.Types[id].IsType() {
			return true
		}
	}
	return false
}

func (p *proposal) emptiesClause() bool {
	return len(syntax.ClauseBody(p.node())) > 0 && syntax.IsClause(p.with) && len(syntax.ClauseBody(p.with)) == 0
}

// fits reports whether a value takes the type of the node at the end of path,
// when it is put in its place.
func (f *file) fits(path []ast.Node, is types.TypeAndValue) bool {
	node := path[len(path)-1].(ast.Expr)
	was := f.Info.Types[node]
	if !is.IsValue() || was.Type == nil {
		return false
	}
	if was.Value != nil && is.Value != nil {
		if alone, ok := f.TypesAt(path, node); ok && types.Identical(alone.Types[node].Type, is.Type) {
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

// plain reports whether the proposal's shape proves that it compiles.
func (p *proposal) plain() bool {
	f, c := p.file, p.Changes[0]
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
		// Neither statement can be the one that ends a function.
		_, ranges := c.Path[len(c.Path)-2].(*ast.RangeStmt)
		cond, isIf := c.Path[len(c.Path)-2].(*ast.IfStmt)
		inChain := isIf && !InList(c.Path[:len(c.Path)-1])
		return len(p.tokens) == 2 && (ranges || isIf && cond.Else == nil && !inChain)
	case *ast.ExprStmt:
		call, _ := ast.Unparen(node.X).(*ast.CallExpr)
		return p.text == "" && InList(c.Path) && (call == nil || !f.Info.Types[call.Fun].IsBuiltin()) && !isLabelled(c.Path)
	case *ast.AssignStmt, *ast.IncDecStmt, *ast.SendStmt, *ast.DeferStmt, *ast.GoStmt:
		return p.text == "" && InList(c.Path) && IsSimple(node) && !isLabelled(c.Path)
	}
	return false
}

func isLabelled(path []ast.Node) bool {
	_, ok := path[len(path)-2].(*ast.LabeledStmt)
	return ok
}

// takesAnyConstant reports whether the place asks no more of a constant than
// that its type can hold it: it is no divisor, index, size, key or case.
func (f *file) takesAnyConstant(path []ast.Node) bool {
	node := path[len(path)-1]
	switch parent := path[len(path)-2].(type) {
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
		return wasConstant && (parent.Op.Precedence() == token.EQL.Precedence() || parent.Op == token.ADD || parent.Op == token.SUB)
	}
	return false
}

// representable errs towards no, for the type checker to decide.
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
	bits := 8 * types.SizesFor("gc", "386").Sizeof(types.Default(basic)) // an int at its smallest
	if basic.Info()&types.IsUnsigned != 0 {
		return exact && n >= 0 && n>>bits == 0
	}
	return exact && (n>>(bits-1) == 0 || n>>(bits-1) == -1)
}

// ripple proves a change to a declaration that other code depends on. A
// constant is then switched where it is used.
func (c candidate) ripple() (viable bool) {
	reach, ok := c.Changes[0].File.Ripple(c.edited, c.Edits[0].Text)
	if !inConstant(c.edited) {
		return ok
	}
	if c.Changes = nil; reach.Partial {
		c.Switchable = false
		return ok
	}
	for _, use := range reach.Uses {
		text, ok := literal(use.Value)
		c.Switchable = c.Switchable && ok
		c.Changes = append(c.Changes, Change{File: use.File, Path: use.Path, Text: text, Fits: true, Pure: true, Value: use.Value})
	}
	// With every use the same it is the same program, unless other modules have more.
	_, topLevel := c.edited[1].(*ast.GenDecl)
	return ok && (len(reach.Uses) > 0 || topLevel && token.IsExported(c.Func))
}

// literal writes a constant exactly, with no name that could be shadowed.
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
