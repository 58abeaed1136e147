package weave

import (
	"go/ast"
	"go/token"
	"go/types"

	"github.com/redhanded-go/redhanded/mutants/internal/generate"
	"github.com/redhanded-go/redhanded/mutants/internal/syntax"
)

// A form is a way to choose at run time between the original code and its
// variants. If one node has several forms, each lies inside those listed before it.
type form uint8

const (
	mark      form = iota // no choice: only records that the statement is reached
	statement             // if on { variant } else { original }
	block                 // the same, inside braces
	header                // the same, in a called closure, where an if statement is not allowed
	clause                // if on { break }, at the start of a case
	value                 // a closure that returns the variant or the original
	condition             // on && variant || off && original
	pick                  // [...]T{original, variant}[which], for constants
)

// A switchPoint is a node of the syntax tree at which woven code chooses a variant.
type switchPoint struct {
	file *file
	path syntax.Path
	form form
	// typ is the source text of the node's type, for the forms value and pick.
	typ      string
	index    int
	variants []*variant
}

func (p *switchPoint) node() ast.Node { return p.path.Node() }

// A variant is the text that one mutant has at a switch point.
type variant struct {
	point *switchPoint
	// number counts from 1 within the switch point.
	number, mutant int
	text           string
	// check is the infection check: the body of a function that reports whether
	// the variant would now differ from the original. It may be empty.
	check string
	// alwaysDiffers is set if the variant differs whenever it is reached.
	alwaysDiffers bool
}

const (
	// maxCopied is the size in bytes of the largest node that is copied for a change
	// to a part of it. It keeps the size of the woven source linear.
	maxCopied = 4000
	// maxVariants is the number of variants that fit in the run time's 64-bit masks.
	maxVariants = 63
)

// place finds a switch point for a change, or returns nil. If oneOfSeveral is set,
// the change gets a switch point at its own node. A larger switch point could
// contain another change of the same mutant, and its variant would hide that change.
func (f *file) place(c generate.Change, oneOfSeveral bool) *variant {
	if !f.weavable() {
		return nil
	}
	if oneOfSeveral {
		return f.at(c, c.Path, pick)
	}
	// Prefer an enclosing comparison, so that a trace shows whether its outcome differs.
	if path := f.comparisonAround(c); path != nil {
		if v := f.at(c, path, condition); v != nil {
			return v
		}
	}
	// A closure around a call adds a stack frame, which runtime.Caller can see.
	// Such a variant is used only if there is no other.
	var framed *variant
	for path := c.Path; len(path) > 2; path = path.Up() {
		node := path.Node()
		if node != c.Node() && node.End()-node.Pos() > maxCopied {
			break
		}
		if _, ok := node.(ast.Stmt); ok && framed != nil && !generate.IsSimple(node) {
			break
		}
		for _, form := range []form{pick, condition, value, clause, block, statement, header} {
			v := f.at(c, path, form)
			if v != nil && (form != value || c.Pure && generate.IsPure(f.info(), node)) {
				return v
			}
			if framed == nil {
				framed = v
			}
		}
	}
	return framed
}

// comparisonAround returns the path to a comparison that contains the change and
// has no side effects, or nil.
func (f *file) comparisonAround(c generate.Change) syntax.Path {
	for path := c.Path.Up(); c.Pure; path = path.Up() {
		switch n := path.Node().(type) {
		case *ast.ParenExpr, *ast.UnaryExpr, *ast.IndexExpr:
		case *ast.BinaryExpr:
			isComparison := n.Op.Precedence() == token.EQL.Precedence()
			if isComparison && n.End()-n.Pos() <= maxCopied && generate.IsPure(f.info(), n) {
				return path
			}
			if n.Op.Precedence() <= token.EQL.Precedence() {
				return nil
			}
		default:
			return nil
		}
	}
	return nil
}

// at returns the change as a variant of the node at the end of path, or nil if
// that form does not suit it.
func (f *file) at(c generate.Change, path syntax.Path, form form) *variant {
	p := &switchPoint{file: f, path: path, form: form}
	node := p.node()
	if known := f.points[pointKey{node, form}]; known != nil && len(known.variants) == maxVariants {
		return nil
	}
	suits := false
	if _, ok := node.(ast.Expr); ok {
		suits = f.suitsExpr(p, c)
	} else if _, ok := node.(ast.Stmt); ok {
		suits = f.suitsStmt(p, c)
	}
	if !suits || f.avoids(node) {
		return nil
	}
	_, isStmt := c.Node().(ast.Stmt)
	v := &variant{point: p, text: c.Text, alwaysDiffers: form == pick || isStmt && node == c.Node()}
	if changed := c.Node(); changed != node {
		if len(syntax.ClauseBody(changed)) > 0 && c.Text == "" {
			return nil
		}
		// The spaces keep the tokens apart.
		before := f.Text[f.Offset(node.Pos()):f.Offset(changed.Pos())]
		after := f.Text[f.Offset(changed.End()):f.Offset(node.End())]
		v.text = before + " " + c.Text + " " + after
	}
	if !f.opts.Race {
		v.check = f.infectionCheck(v, c)
	}
	return v
}

func (f *file) suitsExpr(p *switchPoint, c generate.Change) bool {
	info, e := f.info(), p.node().(ast.Expr)
	if !generate.IsOperand(info, p.path) || p.path.InArrayType() {
		return false
	}
	t, result := info.TypeOf(e), generate.ResultType(info, p.path)
	switch p.form {
	case pick:
		if result != nil && !types.IsInterface(result) {
			t = result
		}
		if isShiftCount(p.path) && syntax.Has(t, types.IsUntyped) {
			t = types.Typ[types.Uint] // before Go 1.13, a count that is not constant must be unsigned
		}
		p.typ = f.typeText(t, e.Pos())
		// An interface would hold the new constant with a type of its own.
		sameType := result == nil || !types.IsInterface(result)
		return e == c.Node() && c.Fits && c.Value != nil && info.Types[e].Value != nil && p.typ != "" && sameType
	case condition:
		staysBool := (e != c.Node() || c.Fits) && (result == nil || syntax.Has(result, types.IsBoolean))
		return syntax.Has(t, types.IsBoolean) && staysBool && f.keepsOrder(p.path, c)
	case value:
		if result != nil {
			t = result
		}
		p.typ = f.typeText(t, e.Pos())
		return c.Fits && p.typ != "" && !recovers(e) && f.keepsOrder(p.path, c)
	}
	return false
}

// isShiftCount reports whether the expression at the end of path says by how many bits to shift.
func isShiftCount(path syntax.Path) bool {
	switch parent := path.Parent().(type) {
	case *ast.ParenExpr:
		return isShiftCount(path.Up())
	case *ast.BinaryExpr:
		return parent.Y == path.Node() && (parent.Op == token.SHL || parent.Op == token.SHR)
	case *ast.AssignStmt:
		return parent.Tok == token.SHL_ASSIGN || parent.Tok == token.SHR_ASSIGN
	}
	return false
}

func (f *file) suitsStmt(p *switchPoint, c generate.Change) bool {
	node, parent := p.node(), p.path.Parent()
	emptied := node == c.Node() && (c.Text == "" || c.Text == "{}")
	if !emptied && syntax.Contains[*ast.LabeledStmt](node) {
		return false // a copy would declare the label again
	}
	switch n := node.(type) {
	case *ast.CaseClause, *ast.CommClause:
		return p.form == clause && emptied
	case *ast.BlockStmt:
		switch parent.(type) {
		case *ast.SwitchStmt, *ast.TypeSwitchStmt, *ast.SelectStmt:
			return false
		case *ast.FuncDecl, *ast.FuncLit:
			for range f.redeclaredParameters(n) {
				return false
			}
		}
		return p.form == block
	case *ast.IfStmt, *ast.ForStmt, *ast.RangeStmt, *ast.SwitchStmt, *ast.TypeSwitchStmt, *ast.SelectStmt:
		_, labelled := parent.(*ast.LabeledStmt)
		return p.form == statement && !labelled
	}
	if !generate.IsSimple(node) || node == c.Node() && declares(c.Text) {
		return false
	}
	switch parent := parent.(type) {
	case *ast.IfStmt, *ast.ForStmt, *ast.SwitchStmt:
		return p.form == header && !recovers(node)
	case *ast.TypeSwitchStmt:
		return p.form == header && !recovers(node) && parent.Init == node
	}
	return p.form == statement && p.path.InList()
}

// mark returns a variant that changes nothing. It only records that the statement
// around the end of path is reached. mark returns nil if there is no such statement.
func (f *file) mark(path syntax.Path) *variant {
	for ; f.weavable() && len(path) > 2; path = path.Up() {
		node := path.Node()
		if decl, ok := node.(*ast.GenDecl); ok && decl.Tok != token.VAR {
			break // a constant or type takes effect where it is used
		}
		_, labelled := path.Parent().(*ast.LabeledStmt)
		if path.InList() && !labelled && !syntax.IsClause(node) && !f.avoids(node) {
			if _, ok := node.(*ast.LabeledStmt); ok {
				break // a goto would jump past the mark
			}
			return &variant{point: &switchPoint{file: f, path: path, form: mark}}
		}
	}
	return nil
}
