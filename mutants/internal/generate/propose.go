package generate

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"go/ast"
	"go/token"
	"slices"
	"strconv"
	"strings"

	"github.com/redhanded-go/redhanded/mutants/internal/load"
	"github.com/redhanded-go/redhanded/mutants/mutant"
	"github.com/redhanded-go/redhanded/mutants/operators"
)

// A proposal is what an operator asked for, on its way to being a mutant.
type proposal struct {
	*Mutant
	file *file
	// operator indexes the request's operators.
	operator int
	path     []ast.Node
	with     ast.Node
	// text is with as source, and tokens is text without its layout.
	text   string
	tokens []lexeme
}

func (p *proposal) node() ast.Node { return p.path[len(p.path)-1] }

func propose(ctx context.Context, files []*load.File, req Request) ([]candidate, error) {
	var kept []candidate
	alike := map[string]int{}
	for _, source := range files {
		f := newFile(source, req)
		for i := range f.Syntax.Decls {
			proposals, err := f.ask(i, req.Operators)
			if err = cmp.Or(err, ctx.Err()); err != nil {
				return nil, err
			}
			for _, p := range proposals {
				p.identify(alike)
			}
			// Of two that give one program, the earlier operator's is kept.
			slices.SortStableFunc(proposals, func(a, b *proposal) int { return cmp.Compare(a.operator, b.operator) })
			for _, p := range proposals {
				if req.IDs != nil && !req.IDs[p.ID] {
					continue
				}
				if f.isNew(p) && req.Wants(f.Name, f.line(p.node().Pos()), f.line(p.node().End())) {
					kept = append(kept, p.settle())
				}
			}
		}
	}
	return kept, nil
}

// ask shows each node of a declaration to each operator.
func (f *file) ask(decl int, ops []operators.Operator) (proposals []*proposal, err error) {
	site := operators.Site{Pkg: f.Types, Info: f.Info}
	var operator int
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%w: %s:%d: the operator %q panicked: %v", ErrRefused, f.Name, f.line(site.Node.Pos()), ops[operator].Name, cause)
		}
	}()
	site.Replace = func(with ast.Node) {
		p := &proposal{file: f, operator: operator, with: with, path: slices.Concat(site.Parents, []ast.Node{site.Node})}
		p.Mutant = &Mutant{Mutant: mutant.Mutant{Operator: ops[operator].Name, Func: declName(p.path)}}
		if p.render() {
			proposals = append(proposals, p)
		}
	}
	ast.PreorderStack(f.Syntax.Decls[decl], []ast.Node{f.Syntax}, func(n ast.Node, parents []ast.Node) bool {
		if isDeclared(n, parents[len(parents)-1]) {
			return false
		}
		switch n.(type) {
		case *ast.ImportSpec, *ast.TypeSpec, *ast.FieldList, *ast.CommentGroup:
			return false
		case ast.Expr, ast.Stmt:
			site.Node, site.Parents = n, parents
			for operator = range ops {
				ops[operator].Run(&site)
			}
		}
		return true
	})
	return proposals, nil
}

// isDeclared reports whether n is the name that its parent declares. With another
// name, code far away could fail to compile.
func isDeclared(n, parent ast.Node) bool {
	switch parent := parent.(type) {
	case *ast.FuncDecl:
		return n == parent.Name
	case *ast.ValueSpec:
		return n.Pos() <= parent.Names[len(parent.Names)-1].Pos()
	}
	return false
}

// identify gives the proposal its ID. alike counts the proposals of the
// package so far that differ only in their place.
func (p *proposal) identify(alike map[string]int) {
	key := strings.Join([]string{p.file.Package.PkgPath, p.Func, p.Operator, joined(p.file.tokensOf(p.node())), joined(p.tokens)}, "\x00")
	hash := sha256.Sum256([]byte(key))
	key = string(hash[:])
	hash = sha256.Sum256(strconv.AppendInt(hash[:], int64(alike[key]), 10))
	alike[key]++
	// Twelve digits keep two of 100,000 mutants from sharing an ID.
	p.ID = hex.EncodeToString(hash[:6])
}

// declName names the top-level declaration at the start of path.
func declName(path []ast.Node) string {
	if fn, ok := path[1].(*ast.FuncDecl); ok {
		if fn.Recv == nil || len(fn.Recv.List) == 0 {
			return fn.Name.Name
		}
		for n := range ast.Preorder(fn.Recv.List[0].Type) {
			if id, ok := n.(*ast.Ident); ok {
				return id.Name + "." + fn.Name.Name
			}
		}
	}
	spec := path[2].(*ast.ValueSpec)
	if i := slices.IndexFunc(spec.Values, func(e ast.Expr) bool { return e == path[3] }); i >= 0 && len(spec.Values) == len(spec.Names) {
		return spec.Names[i].Name
	}
	return spec.Names[0].Name
}

// hint says which input would tell a moved boundary from the original.
func (p *proposal) hint() string {
	was, ok1 := p.node().(*ast.BinaryExpr)
	is, ok2 := p.with.(*ast.BinaryExpr)
	if !ok1 || !ok2 {
		return ""
	}
	for _, pair := range [][]token.Token{{token.LSS, token.LEQ}, {token.GTR, token.GEQ}} {
		if was.Op != is.Op && slices.Contains(pair, was.Op) && slices.Contains(pair, is.Op) {
			return "no test has " + flatten(p.file.Source(was.X)) + " == " + flatten(p.file.Source(was.Y))
		}
	}
	return ""
}
