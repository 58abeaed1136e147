package match

import (
	"go/ast"
	"iter"
	"reflect"

	"github.com/go-toolsmith/astcopy"
	"golang.org/x/tools/go/ast/astutil"
)

// Bindings holds what each wildcard stands for, by its name without the $.
type Bindings map[string]ast.Expr

// Is reports whether n, which has the given parents, is a whole match.
func (p *Pattern) Is(n ast.Node, parents []ast.Node) (Bindings, bool) {
	for _, r := range p.readings {
		if len(r.nodes) > 1 || !sameKind(r.nodes[0], n) {
			continue
		}
		if m := (matcher{pattern: p, reading: r}); m.node(r.nodes[0], n) && standsAlone(n, parents) {
			return m.bindings, true
		}
	}
	return nil, false
}

// Runs yields each run of two or more neighbours in n that is a match.
func (p *Pattern) Runs(n ast.Node) iter.Seq2[[]ast.Node, Bindings] {
	return func(yield func([]ast.Node, Bindings) bool) {
		for _, r := range p.readings {
			if len(r.nodes) == 1 {
				continue
			}
			for _, nodes := range Lists(n) {
				for ; len(nodes) >= len(r.nodes); nodes = nodes[1:] {
					run, m := nodes[:len(r.nodes)], matcher{pattern: p, reading: r}
					if m.nodes(r.nodes, run) && !yield(run, m.bindings) {
						return
					}
				}
			}
		}
	}
}

// Readings returns each way to read the pattern as expressions or statements.
// They are copies, with copies of the bound code for the wildcards. A reading
// is left out if it needs a name where an expression is bound.
func (p *Pattern) Readings(b Bindings) (all [][]ast.Node) {
	for _, r := range p.readings {
		if !r.isCode() {
			continue
		}
		fits := true
		fill := func(c *astutil.Cursor) bool {
			bound, ok := b[p.wildcard(r, c.Node())]
			if !ok {
				return true
			}
			bound = astcopy.Expr(bound)
			if (place{[]ast.Node{c.Node()}, []ast.Node{c.Parent()}}).bindsTighter(bound) {
				bound = &ast.ParenExpr{Lparen: c.Node().Pos(), X: bound}
			}
			slot := reflect.ValueOf(c.Parent()).Elem().FieldByName(c.Name()).Type()
			if c.Index() >= 0 {
				slot = slot.Elem()
			}
			if fits = fits && reflect.TypeOf(bound).AssignableTo(slot); fits {
				c.Replace(bound)
			}
			return false
		}
		var nodes []ast.Node
		for _, n := range r.nodes {
			if bound, ok := b[p.wildcard(r, n)]; ok {
				nodes = append(nodes, astcopy.Expr(bound))
			} else {
				nodes = append(nodes, astutil.Apply(astcopy.Node(n), fill, nil))
			}
		}
		if fits {
			all = append(all, nodes)
		}
	}
	return all
}

// IsCode reports whether the pattern can be read as expressions or statements,
// and not only as declarations or fields.
func (p *Pattern) IsCode() bool { return p.readings[0].isCode() }

func (r reading) isCode() bool {
	switch r.nodes[0].(type) {
	case ast.Expr, ast.Stmt:
		return true
	}
	return false
}
