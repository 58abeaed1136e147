package equiv

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/cfg"

	"github.com/redhanded-go/redhanded/mutants/internal/generate"
	"github.com/redhanded-go/redhanded/mutants/internal/syntax"
)

// proveUnread reports whether c changes only values that the assignment at the end of
// at stores in local variables, and that nothing reads.
func (f *function) proveUnread(c generate.Change, at syntax.Path) bool {
	targets, sources := operands(at.Node())
	if len(at) < len(c.Path) {
		i := slices.IndexFunc(sources, func(e ast.Expr) bool { return e == c.Path[len(at)] })
		if i < 0 || !c.Fits {
			return false
		}
		targets, sources = targets[i:i+1], sources[i:i+1]
	}
	mayBeRead := func(target ast.Expr) bool {
		v := f.local(target)
		// The caller gets a result even after a panic, if a deferred call recovers.
		return v == nil || v.Kind() == types.ResultVar || f.flowAround(at).readsAfter(at.Node(), v)
	}
	if len(targets) == 0 || slices.ContainsFunc(targets, mayBeRead) {
		return false
	}
	ev := f.evaluator(f.before[at.Node()].clone())
	for _, source := range sources {
		ev.value(source)
	}
	if len(at) < len(c.Path) {
		if ev.mutation = f.mutation(c); ev.mutation == nil {
			return false
		}
		ev.value(sources[0])
	}
	return ev.safe()
}

// operands returns the two sides of an assignment in which each source belongs to one
// target. It returns nil if the assignment's own operator, or the one that a mutant
// puts in its place, may panic.
func operands(n ast.Node) (targets, sources []ast.Expr) {
	switch n := n.(type) {
	case *ast.IncDecStmt:
		return []ast.Expr{n.X}, nil
	case *ast.AssignStmt:
		harmless := []token.Token{token.ASSIGN, token.DEFINE, token.ADD_ASSIGN, token.SUB_ASSIGN}
		if len(n.Lhs) == len(n.Rhs) && slices.Contains(harmless, n.Tok) {
			return n.Lhs, n.Rhs
		}
	case *ast.ValueSpec:
		if len(n.Names) == len(n.Values) {
			for _, name := range n.Names {
				targets = append(targets, name)
			}
			return targets, n.Values
		}
	}
	return nil, nil
}

// A flow is the control-flow graph of the body of a function.
type flow struct {
	info *types.Info
	// blocks holds the block of each node. It is empty if the graph leaves out some reads.
	blocks map[ast.Node]*cfg.Block
	// optional holds the statements that the graph shows on paths on which they do not run.
	optional map[ast.Node]bool
}

// flowAround returns the flow of the innermost function on a path.
func (f *function) flowAround(path syntax.Path) *flow {
	var body *ast.BlockStmt
	for _, n := range path {
		switch n := n.(type) {
		case *ast.FuncDecl:
			body = n.Body
		case *ast.FuncLit:
			body = n.Body
		}
	}
	if f.flows[body] == nil {
		f.flows[body] = newFlow(f.Info, body)
	}
	return f.flows[body]
}

func newFlow(info *types.Info, body *ast.BlockStmt) *flow {
	g := &flow{info, map[ast.Node]*cfg.Block{}, map[ast.Node]bool{}}
	isComputed := func(e ast.Expr) bool { return e != nil && !syntax.Is[*ast.Ident](e) }
	for n := range ast.Preorder(body) {
		switch n := n.(type) {
		case *ast.CommClause:
			g.optional[n.Comm] = true
		case *ast.RangeStmt:
			// The graph evaluates a target such as a[i] only once, before the loop.
			if isComputed(n.Key) || isComputed(n.Value) {
				return g
			}
		}
	}
	for _, block := range cfg.New(body, func(*ast.CallExpr) bool { return true }).Blocks {
		for _, n := range block.Nodes {
			g.blocks[n] = block
		}
	}
	return g
}

// readsAfter reports whether some path may read the value that v has after the node n.
func (g *flow) readsAfter(n ast.Node, v *types.Var) bool {
	seen := map[*cfg.Block]bool{}
	var reads func(block *cfg.Block, from int) bool
	reads = func(block *cfg.Block, from int) bool {
		for _, n := range block.Nodes[from:] {
			if mentions, writes := g.count(n, v); mentions > 0 {
				return mentions > writes
			}
		}
		return slices.ContainsFunc(block.Succs, func(next *cfg.Block) bool {
			isNew := !seen[next]
			seen[next] = true
			return isNew && reads(next, 0)
		})
	}
	block := g.blocks[n]
	return block == nil || reads(block, slices.Index(block.Nodes, n)+1)
}

// count returns how often n uses v, and how many of those uses are sure to replace its value.
func (g *flow) count(n ast.Node, v *types.Var) (mentions, writes int) {
	isUse := func(n ast.Node) bool {
		id, ok := n.(*ast.Ident)
		return ok && g.info.Uses[id] == v
	}
	for inner := range ast.Preorder(n) {
		if isUse(inner) {
			mentions++
		}
	}
	assign, ok := n.(*ast.AssignStmt)
	if !ok || g.optional[n] || assign.Tok != token.ASSIGN && assign.Tok != token.DEFINE {
		return mentions, 0
	}
	for _, target := range assign.Lhs {
		if isUse(target) {
			writes++
		}
	}
	return mentions, writes
}
