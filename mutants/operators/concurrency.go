package operators

import (
	"go/ast"
	"go/types"
	"slices"

	"github.com/go-toolsmith/astcopy"
	"golang.org/x/tools/go/ast/astutil"

	"github.com/redhanded-go/redhanded/mutants/internal/syntax"
)

var concurrency = Operator{
	Name: "concurrency",
	Doc:  "a lock is dropped, go f() becomes f(), or a context becomes Background (off by default; for --race)",
	Run: func(s *Site) {
		switch n := s.Node.(type) {
		case *ast.GoStmt:
			s.propose(&ast.ExprStmt{X: astcopy.CallExpr(n.Call)})
		case *ast.BlockStmt:
			s.dropLocks(n)
		case ast.Expr:
			s.detach(n)
		}
	},
}

var unlocks = map[string]string{
	"(*sync.Mutex).Lock":    "(*sync.Mutex).Unlock",
	"(*sync.RWMutex).Lock":  "(*sync.RWMutex).Unlock",
	"(*sync.RWMutex).RLock": "(*sync.RWMutex).RUnlock",
}

// dropLocks proposes one mutant for each Lock call in the block. The mutant drops that call and its
// Unlock calls, including those before early returns.
func (s *Site) dropLocks(block *ast.BlockStmt) {
	for i, stmt := range block.List {
		method, mutex := s.methodCall(stmt)
		unlock, ok := unlocks[method]
		if !ok {
			continue
		}
		pair := []ast.Node{stmt}
		for _, later := range block.List[i+1:] {
			for n := range ast.Preorder(later) {
				if method, on := s.methodCall(n); method == unlock && same(on, mutex) {
					pair = append(pair, n)
				}
			}
			if slices.Contains(pair, ast.Node(later)) {
				s.propose(without(block, pair))
				break
			}
		}
	}
}

// methodCall returns the method and receiver if n is a statement that calls or defers a method.
func (s *Site) methodCall(n ast.Node) (method string, receiver ast.Expr) {
	var call *ast.CallExpr
	switch n := n.(type) {
	case *ast.ExprStmt:
		call, _ = n.X.(*ast.CallExpr)
	case *ast.DeferStmt:
		call = n.Call
	}
	if call != nil {
		if selector, ok := call.Fun.(*ast.SelectorExpr); ok {
			return s.callee(call), selector.X
		}
	}
	return "", nil
}

func without(block *ast.BlockStmt, drop []ast.Node) ast.Node {
	return astutil.Apply(astcopy.BlockStmt(block), func(c *astutil.Cursor) bool {
		samePos := func(n ast.Node) bool { return n.Pos() == c.Node().Pos() }
		if syntax.Is[ast.Stmt](c.Node()) && c.Index() >= 0 && slices.ContainsFunc(drop, samePos) {
			c.Delete()
		}
		return true
	}, nil)
}

// detach replaces a context argument with context.Background().
func (s *Site) detach(e ast.Expr) {
	call, ok := s.parent().(*ast.CallExpr)
	if !ok || !slices.Contains(call.Args, e) {
		return
	}
	named, ok := s.Info.TypeOf(e).(*types.Named)
	if !ok || named.String() != "context.Context" {
		return
	}
	if made, ok := e.(*ast.CallExpr); ok && s.callee(made) == "context.TODO" {
		return
	}
	pkg := ast.NewIdent(s.qualify(named.Obj().Pkg()))
	s.propose(&ast.CallExpr{Fun: &ast.SelectorExpr{X: pkg, Sel: ast.NewIdent("Background")}})
}
