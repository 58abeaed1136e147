package match

import (
	"go/ast"
	"iter"
	"reflect"

	"github.com/go-toolsmith/astcopy"
	"golang.org/x/tools/go/ast/astutil"

	"github.com/redhanded-go/redhanded/mutants/internal/syntax"
)

// Bindings maps the name of each wildcard, without the $, to the expression that it matched.
type Bindings map[string]ast.Expr

// Is reports whether the pattern matches n, which has the given parents.
func (p *Pattern) Is(n ast.Node, parents []ast.Node) (Bindings, bool) {
	for _, r := range p.readings {
		if len(r.nodes) > 1 || !sameKind(r.nodes[0], n) {
			continue
		}
		if m := (matcher{pattern: p, reading: r}); m.node(r.nodes[0], n) && canMatch(n, parents) {
			return m.bindings, true
		}
	}
	return nil, false
}

// Runs yields each list of two or more adjacent children of n that the pattern matches.
func (p *Pattern) Runs(n ast.Node) iter.Seq2[[]ast.Node, Bindings] {
	return func(yield func([]ast.Node, Bindings) bool) {
		for _, r := range p.readings {
			if len(r.nodes) == 1 {
				continue
			}
			for _, nodes := range Lists(n) {
				for ; len(nodes) >= len(r.nodes); nodes = nodes[1:] {
					run := nodes[:len(r.nodes)]
					m := matcher{pattern: p, reading: r}
					if m.nodes(r.nodes, run) && !yield(run, m.bindings) {
						return
					}
				}
			}
		}
	}
}

// Readings returns a copy of each way to parse the pattern as expressions or statements, with the
// wildcards replaced by copies of their bindings. It omits a reading that needs an identifier where
// another expression is bound.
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
			if syntax.BindsTighter(syntax.Path{c.Parent(), c.Node()}, bound, syntax.Required) {
				bound = &ast.ParenExpr{Lparen: c.Node().Pos(), X: bound}
			}
			slot := reflect.ValueOf(c.Parent()).Elem().FieldByName(c.Name()).Type()
			if c.Index() >= 0 {
				slot = slot.Elem()
			}
			fits = fits && reflect.TypeOf(bound).AssignableTo(slot)
			if fits {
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
	return syntax.Is[ast.Expr](r.nodes[0]) || syntax.Is[ast.Stmt](r.nodes[0])
}
