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
	"github.com/redhanded-go/redhanded/mutants/internal/syntax"
	"github.com/redhanded-go/redhanded/mutants/mutant"
	"github.com/redhanded-go/redhanded/mutants/operators"
)

// A proposal is a replacement that an operator suggested. It becomes a mutant if it compiles.
type proposal struct {
	*Mutant
	file *file
	// operator indexes the request's operators.
	operator int
	path     syntax.Path
	with     ast.Node
	// text is the source of the replacement, and tokens is that source without its layout.
	text   string
	tokens []lexeme
}

func propose(ctx context.Context, files []*load.File, req Request) ([]candidate, error) {
	var kept []candidate
	seen := map[string]int{}
	for _, source := range files {
		f := newFile(source, req)
		for i := range f.Syntax.Decls {
			proposals, err := f.applyOperators(i, req.Operators)
			if err = cmp.Or(err, ctx.Err()); err != nil {
				return nil, err
			}
			for _, p := range proposals {
				p.assignID(seen)
			}
			// If two proposals give the same program, keep the one from the earlier operator.
			slices.SortStableFunc(proposals, func(a, b *proposal) int { return cmp.Compare(a.operator, b.operator) })
			for _, p := range proposals {
				if !req.allows(p.ID) {
					continue
				}
				if f.isNew(p) && req.Wants(f.Name, f.Line(p.path.Node().Pos()), f.Line(p.path.Node().End())) {
					kept = append(kept, p.finish())
				}
			}
		}
	}
	return kept, nil
}

// applyOperators runs each operator on each node of a declaration.
func (f *file) applyOperators(decl int, ops []operators.Operator) (proposals []*proposal, err error) {
	site := operators.Site{Pkg: f.Types, Info: f.Info}
	var operator int
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%w: %s:%d: the operator %q panicked: %v",
				ErrRefused, f.Name, f.Line(site.Node.Pos()), ops[operator].Name, cause)
		}
	}()
	site.Replace = func(with ast.Node) {
		p := &proposal{file: f, operator: operator, with: with, path: syntax.PathTo(site.Parents, site.Node)}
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

// isDeclared reports whether n is the name that its parent declares. Changing that name could break
// code elsewhere.
func isDeclared(n, parent ast.Node) bool {
	switch parent := parent.(type) {
	case *ast.FuncDecl:
		return n == parent.Name
	case *ast.ValueSpec:
		return n.Pos() <= parent.Names[len(parent.Names)-1].Pos()
	}
	return false
}

// assignID sets the proposal's ID. seen counts the package's earlier proposals that differ from
// each other only in position.
func (p *proposal) assignID(seen map[string]int) {
	before, after := joined(p.file.tokensOf(p.path.Node())), joined(p.tokens)
	key := strings.Join([]string{p.file.Package.PkgPath, p.Func, p.Operator, before, after}, "\x00")
	hash := sha256.Sum256([]byte(key))
	key = string(hash[:])
	hash = sha256.Sum256(strconv.AppendInt(hash[:], int64(seen[key]), 10))
	seen[key]++
	// With twelve hex digits, a collision among 100,000 mutants is unlikely.
	p.ID = hex.EncodeToString(hash[:6])
}

// declName returns the name of the top-level declaration on path.
func declName(path syntax.Path) string {
	if fn, ok := path[1].(*ast.FuncDecl); ok {
		return syntax.FuncName(fn)
	}
	spec := path[2].(*ast.ValueSpec)
	i := slices.IndexFunc(spec.Values, func(e ast.Expr) bool { return e == path[3] })
	if i >= 0 && len(spec.Values) == len(spec.Names) {
		return spec.Names[i].Name
	}
	return spec.Names[0].Name
}

// hint describes the input that distinguishes a boundary mutant from the original.
func (p *proposal) hint() string {
	was, ok1 := p.path.Node().(*ast.BinaryExpr)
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
