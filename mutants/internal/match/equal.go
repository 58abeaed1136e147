package match

import (
	"go/ast"
	"go/token"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/redhanded-go/redhanded/mutants/internal/syntax"
)

// Equal reports whether a and b are the same code, ignoring layout, comments and redundant
// parentheses.
func Equal(a, b ast.Node) bool {
	return (&matcher{pattern: &Pattern{}}).node(a, b)
}

// A matcher compares one reading of a pattern with code.
type matcher struct {
	pattern  *Pattern
	reading  reading
	bindings Bindings
}

func (m *matcher) nodes(want, got []ast.Node) bool {
	return slices.EqualFunc(want, got, m.node)
}

func (m *matcher) node(want, got ast.Node) bool {
	want, got = unparen(want), unparen(got)
	if name := m.pattern.wildcard(m.reading, want); name != "" {
		return m.bind(name, got)
	}
	if reflect.TypeOf(want) != reflect.TypeOf(got) {
		return false
	}
	switch want := want.(type) {
	case nil:
		return true
	case *ast.File:
		got := got.(*ast.File)
		return want.Name.Name == got.Name.Name && m.nodes(list(want.Decls), list(got.Decls))
	case *ast.BasicLit:
		got := got.(*ast.BasicLit)
		// gofmt changes 0XFF to 0xFF.
		number := want.Kind != token.STRING && want.Kind != token.CHAR
		return want.Value == got.Value || number && strings.EqualFold(want.Value, got.Value)
	case *ast.BinaryExpr:
		return m.binary(want, got.(*ast.BinaryExpr))
	case *ast.CallExpr:
		if want.Ellipsis.IsValid() != got.(*ast.CallExpr).Ellipsis.IsValid() {
			return false
		}
	case *ast.TypeSpec:
		if want.Assign.IsValid() != got.(*ast.TypeSpec).Assign.IsValid() {
			return false
		}
	}
	return m.fields(reflect.ValueOf(want).Elem(), reflect.ValueOf(got).Elem())
}

func (m *matcher) bind(name string, got ast.Node) bool {
	if bound, ok := m.bindings[name]; ok {
		return Equal(bound, got)
	}
	if !isExpression(got) {
		return false
	}
	if m.bindings == nil {
		m.bindings = Bindings{}
	}
	m.bindings[name] = got.(ast.Expr)
	return true
}

// binary compares binary expressions. It treats a && (b && c) and a && b && c as equal.
func (m *matcher) binary(want, got *ast.BinaryExpr) bool {
	if want.Op != got.Op {
		return false
	}
	if isLogical(want.Op) {
		wants, gots := operands(want, want.Op, unparen), operands(got, got.Op, unparen)
		before := maps.Clone(m.bindings)
		if same := m.nodes(wants, gots); same || len(m.pattern.wildcards) == 0 {
			return same
		}
		m.bindings = before // a wildcard may still match several operands
	}
	return m.node(want.X, got.X) && m.node(want.Y, got.Y)
}

// fields compares two nodes of one type, given as structs.
func (m *matcher) fields(want, got reflect.Value) bool {
	for i := range want.NumField() {
		w, g := want.Field(i), got.Field(i)
		same := true
		switch {
		case w.Type() == reflect.TypeFor[token.Pos](), w.Type() == reflect.TypeFor[*ast.CommentGroup]():
		case w.Type().Implements(reflect.TypeFor[ast.Node]()):
			same = m.node(nodeOf(w), nodeOf(g))
		case w.Kind() == reflect.Slice:
			same = m.nodes(listOf(w), listOf(g))
		case w.Kind() != reflect.Pointer: // the only other pointer is an identifier's object
			same = w.Equal(g)
		}
		if !same {
			return false
		}
	}
	return true
}

// nodeOf returns the node in v, or nil. An empty field list counts as nil, because gofmt drops it.
func nodeOf(v reflect.Value) ast.Node {
	if v.IsNil() {
		return nil
	}
	n := v.Interface().(ast.Node)
	if fields, ok := n.(*ast.FieldList); ok && len(fields.List) == 0 {
		return nil
	}
	return n
}

func listOf(slice reflect.Value) []ast.Node {
	nodes := make([]ast.Node, 0, slice.Len())
	for i := range slice.Len() {
		if n := slice.Index(i).Interface().(ast.Node); !syntax.Is[*ast.EmptyStmt](n) {
			nodes = append(nodes, n)
		}
	}
	return nodes
}

func list[N ast.Node](nodes []N) []ast.Node { return listOf(reflect.ValueOf(nodes)) }

// operands returns a, b and c for a op b op c. It applies open to each node before inspecting it.
func operands(n ast.Node, op token.Token, open func(ast.Node) ast.Node) []ast.Node {
	if b, ok := open(n).(*ast.BinaryExpr); ok && b.Op == op {
		return append(operands(b.X, op, open), operands(b.Y, op, open)...)
	}
	return []ast.Node{n}
}

func isLogical(op token.Token) bool { return op == token.LAND || op == token.LOR }

func unparen(n ast.Node) ast.Node {
	if p, ok := n.(*ast.ParenExpr); ok {
		return ast.Unparen(p)
	}
	return n
}
