package operators

import (
	"go/ast"
	"go/types"
	"slices"

	"github.com/go-toolsmith/astcopy"
	"golang.org/x/tools/go/ast/astutil"
)

var concurrency = Operator{
	Name: "concurrency",
	Doc:  "a lock pair is dropped, go f() becomes a call, or a context becomes Background (off by default; for --race)",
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

// dropLocks proposes, for each lock that the block takes, the block without
// it and without the unlocks that belong to it, those of early returns too.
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

// methodCall takes apart a statement that calls or defers a method.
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
		stmt, ok := c.Node().(ast.Stmt)
		if ok && c.Index() >= 0 && slices.ContainsFunc(drop, func(n ast.Node) bool { return n.Pos() == stmt.Pos() }) {
			c.Delete()
		}
		return true
	}, nil)
}

// detach replaces a context that is passed on by one that never ends.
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
