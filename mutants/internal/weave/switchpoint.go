package weave

import (
	"go/ast"
	"go/token"
	"go/types"

	"github.com/redhanded-go/redhanded/mutants/internal/generate"
	"github.com/redhanded-go/redhanded/mutants/internal/syntax"
)

// A form is a way to choose between a host and its variants. On one node, each
// lies inside those before it.
type form uint8

const (
	mark      form = iota // no choice: a statement that only says that it is reached
	statement             // if on { variant } else { host }
	block                 // the same, inside braces
	header                // the same, as a closure that is called, where an if cannot stand
	clause                // if on { break }, at the start of a case
	value                 // a closure that returns one or the other
	condition             // on && variant || off && host
	pick                  // [...]T{host, variant}[which], for constants
)

type host struct {
	file *file
	path []ast.Node
	form form
	// typ is its type as source, for a value or a pick.
	typ      string
	index    int
	variants []*variant
}

func (h *host) node() ast.Node { return h.path[len(h.path)-1] }

// A variant is a host's text under one mutant.
type variant struct {
	host *host
	// number counts from 1 within the host.
	number, mutant int
	text           string
	// probe, if it is not empty, is the body of a function that tells whether
	// the variant would now differ from the host.
	probe string
	// certain says that to reach it is to differ.
	certain bool
}

const (
	// maxHost is the size of the largest code that is copied for a mutant that
	// is only a part of it. It keeps the woven source linear in the original.
	maxHost = 4000
	// maxVariants is what one word of the run time's has room for.
	maxVariants = 63
)

// place finds a host for a change, or returns nil. When a mutant has several
// changes, each is woven by itself, so that none is hidden in another's variant.
func (f *file) place(c generate.Change, alone bool) *variant {
	if !f.weavable() {
		return nil
	}
	if alone {
		return f.at(c, c.Path, pick)
	}
	// In a comparison, a trace shows whether the outcome differs.
	if path := f.comparisonAround(c); path != nil {
		if v := f.at(c, path, condition); v != nil {
			return v
		}
	}
	// A closure around a call adds a frame, which runtime.Caller can see.
	var framed *variant
	for path := c.Path; len(path) > 2; path = path[:len(path)-1] {
		node := path[len(path)-1]
		if node != c.Node() && node.End()-node.Pos() > maxHost {
			break
		}
		if _, ok := node.(ast.Stmt); ok && framed != nil && !generate.IsSimple(node) {
			break
		}
		for _, form := range []form{pick, condition, value, clause, block, statement, header} {
			v := f.at(c, path, form)
			if v != nil && (form != value || c.Pure && generate.IsPure(f.info(), node)) {
				return v
			} else if framed == nil {
				framed = v
			}
		}
	}
	return framed
}

// comparisonAround returns the path to a comparison without effects whose
// operand the change is part of.
func (f *file) comparisonAround(c generate.Change) []ast.Node {
	for path := c.Path[:len(c.Path)-1]; c.Pure; path = path[:len(path)-1] {
		switch n := path[len(path)-1].(type) {
		case *ast.ParenExpr, *ast.UnaryExpr, *ast.IndexExpr:
		case *ast.BinaryExpr:
			if n.Op.Precedence() == token.EQL.Precedence() && n.End()-n.Pos() <= maxHost && generate.IsPure(f.info(), n) {
				return path
			} else if n.Op.Precedence() <= token.EQL.Precedence() {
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
func (f *file) at(c generate.Change, path []ast.Node, form form) *variant {
	h := &host{file: f, path: path, form: form}
	node := h.node()
	if known := f.hosts[hostKey{node, form}]; known != nil && len(known.variants) == maxVariants {
		return nil
	}
	suits := false
	if _, ok := node.(ast.Expr); ok {
		suits = f.suitsExpr(h, c)
	} else if _, ok := node.(ast.Stmt); ok {
		suits = f.suitsStmt(h, c)
	}
	if !suits || f.avoids(node) {
		return nil
	}
	_, isStmt := c.Node().(ast.Stmt)
	v := &variant{host: h, text: c.Text, certain: form == pick || isStmt && node == c.Node()}
	if changed := c.Node(); changed != node {
		if len(syntax.ClauseBody(changed)) > 0 && c.Text == "" {
			return nil
		}
		// The spaces keep the tokens apart.
		v.text = f.Text[f.Offset(node.Pos()):f.Offset(changed.Pos())] + " " + c.Text + " " + f.Text[f.Offset(changed.End()):f.Offset(node.End())]
	}
	if !f.opts.Race {
		v.probe = f.probe(v, c)
	}
	return v
}

func (f *file) suitsExpr(h *host, c generate.Change) bool {
	info, e := f.info(), h.node().(ast.Expr)
	if !generate.IsOperand(info, h.path) || syntax.Path(h.path).InArrayType() {
		return false
	}
	t, result := info.TypeOf(e), generate.ResultType(info, h.path)
	switch h.form {
	case pick:
		if result != nil && !types.IsInterface(result) {
			t = result
		}
		h.typ = f.spell(t, e.Pos())
		// An interface would hold the new constant with a type of its own.
		sameType := result == nil || !types.IsInterface(result)
		return e == c.Node() && c.Fits && c.Value != nil && info.Types[e].Value != nil && h.typ != "" && sameType
	case condition:
		staysBool := (e != c.Node() || c.Fits) && (result == nil || syntax.Has(result, types.IsBoolean))
		return syntax.Has(t, types.IsBoolean) && staysBool && f.keepsOrder(h.path, c)
	case value:
		if result != nil {
			t = result
		}
		h.typ = f.spell(t, e.Pos())
		return c.Fits && h.typ != "" && !f.recovers(e) && f.keepsOrder(h.path, c)
	}
	return false
}

func (f *file) suitsStmt(h *host, c generate.Change) bool {
	node, parent := h.node(), h.path[len(h.path)-2]
	emptied := node == c.Node() && (c.Text == "" || c.Text == "{}")
	if !emptied && syntax.Contains[*ast.LabeledStmt](node) {
		return false // a copy would declare it again
	}
	switch n := node.(type) {
	case *ast.CaseClause, *ast.CommClause:
		return h.form == clause && emptied
	case *ast.BlockStmt:
		switch parent.(type) {
		case *ast.SwitchStmt, *ast.TypeSwitchStmt, *ast.SelectStmt:
			return false
		case *ast.FuncDecl, *ast.FuncLit:
			return h.form == block && !f.redeclaresParameter(n)
		}
		return h.form == block
	case *ast.IfStmt, *ast.ForStmt, *ast.RangeStmt, *ast.SwitchStmt, *ast.TypeSwitchStmt, *ast.SelectStmt:
		_, labelled := parent.(*ast.LabeledStmt)
		return h.form == statement && !labelled
	}
	if !generate.IsSimple(node) || node == c.Node() && declares(c.Text) {
		return false
	}
	switch parent := parent.(type) {
	case *ast.IfStmt, *ast.ForStmt, *ast.SwitchStmt:
		return h.form == header && !f.recovers(node)
	case *ast.TypeSwitchStmt:
		return h.form == header && !f.recovers(node) && parent.Init == node
	}
	return h.form == statement && syntax.Path(h.path).InList()
}

// mark returns a variant that only shows when the statement around the end of
// path is reached, or nil if there is none.
func (f *file) mark(path []ast.Node) *variant {
	for ; f.weavable() && len(path) > 2; path = path[:len(path)-1] {
		node := path[len(path)-1]
		if decl, ok := node.(*ast.GenDecl); ok && decl.Tok != token.VAR {
			break // it acts where it is used
		}
		_, labelled := path[len(path)-2].(*ast.LabeledStmt)
		if syntax.Path(path).InList() && !labelled && !syntax.IsClause(node) && !f.avoids(node) {
			if _, ok := node.(*ast.LabeledStmt); ok {
				break // a goto would jump past the mark
			}
			return &variant{host: &host{file: f, path: path, form: mark}}
		}
	}
	return nil
}
