// Package generate turns what operators propose into mutants that compile.
package generate

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"go/ast"
	"go/constant"
	"go/token"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/redhanded-go/redhanded/mutants/internal/load"
	"github.com/redhanded-go/redhanded/mutants/mutant"
	"github.com/redhanded-go/redhanded/mutants/operators"
)

// A Mutant is a mutant with what later stages need to know of its syntax.
type Mutant struct {
	mutant.Mutant
	// Ignored is the reason of the comment that excludes it.
	Ignored string
	// Hint says what the tests lack, should the mutant never differ.
	Hint string
	// Switchable says that Changes, made together, give the mutant's program.
	// A constant's are at its uses, and it may have none.
	Switchable bool
	Changes    []Change
}

// A Change is another text for one expression or statement.
type Change struct {
	File *load.File
	// Path leads from the file down to the node.
	Path []ast.Node
	// Text is empty when a statement, or the body of a case, is dropped.
	Text string
	// Fits says that Text is an expression that has the node's type there.
	Fits bool
	// Pure says that it calls nothing and has no effect.
	Pure bool
	// Value is its value, if it is constant.
	Value constant.Value
}

// Node returns the node that is changed.
func (c Change) Node() ast.Node { return c.Path[len(c.Path)-1] }

// A Request says what to generate.
type Request struct {
	Operators []operators.Operator
	// Known are the names that an ignore comment may give.
	Known []string
	// Takes chooses the files, and Wants the mutants in them. They spare the
	// checks of a mutant that would not be run.
	Takes func(file string) bool
	Wants func(file string, firstLine, lastLine int) bool
	// IDs, if it is not nil, has the only mutants wanted.
	IDs  map[string]bool
	Warn func(string)
}

// Generate returns the mutants of the packages, in the order of their places.
func Generate(ctx context.Context, pkgs []*load.Package, req Request) ([]*Mutant, error) {
	found := make([][]*proposal, len(pkgs))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, pkg := range pkgs {
		group.Go(func() (err error) {
			found[i], err = propose(ctx, pkg, req)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	// The checks above add to a package's scopes, and those below read other
	// packages', so the two must not overlap.
	proposals := slices.Concat(found...)
	for _, p := range proposals {
		if p.ripples {
			group.Go(func() error {
				p.ripple()
				return ctx.Err()
			})
		}
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	var mutants []*Mutant
	for _, p := range proposals {
		if p.viable {
			mutants = append(mutants, p.Mutant)
		}
	}
	slices.SortStableFunc(mutants, func(a, b *Mutant) int {
		return cmp.Or(cmp.Compare(a.Edits[0].File, b.Edits[0].File), cmp.Compare(a.Edits[0].Start, b.Edits[0].Start))
	})
	return mutants, nil
}

// A proposal is what an operator asked for, on its way to being a mutant.
type proposal struct {
	*Mutant
	file *file
	// operator indexes the request's operators.
	operator int
	// path leads to the node that the operator saw, and edited to the one that the edit replaces.
	path, edited []ast.Node
	with         ast.Node
	// text is with as source, and tokens is text without its layout.
	text   string
	tokens []lexeme
	// viable says that it compiles. ripples says that only the whole program can tell.
	viable, ripples bool
}

func (p *proposal) node() ast.Node { return p.path[len(p.path)-1] }

func propose(ctx context.Context, pkg *load.Package, req Request) ([]*proposal, error) {
	var kept []*proposal
	alike := map[string]int{}
	for _, source := range pkg.Files {
		if !req.Takes(source.Name) || ast.IsGenerated(source.Syntax) {
			continue
		}
		f, err := newFile(source, req)
		if err != nil {
			return nil, err
		}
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
				if f.isNew(p) && req.Wants(f.Name, f.line(p.node().Pos()), f.line(p.node().End())) && p.settle() {
					kept = append(kept, p)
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
		if len(parents) > maxDepth {
			err = fmt.Errorf("%w: %s:%d: the code is nested more than %d deep: leave the file out with --exclude", ErrRefused, f.Name, f.line(n.Pos()), maxDepth)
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
		return err == nil
	})
	return proposals, err
}

// identify gives the proposal its ID. alike counts the proposals of the
// package so far that differ only in their place.
func (p *proposal) identify(alike map[string]int) {
	key := fmt.Sprintf("%s\x00%s\x00%s\x00%s\x00%s", p.file.Package.PkgPath, p.Func, p.Operator, joined(p.file.tokensOf(p.node())), joined(p.tokens))
	hash := sha256.Sum256([]byte(key))
	key = string(hash[:])
	hash = sha256.Sum256(fmt.Append(hash[:], alike[key]))
	alike[key]++
	// Twelve digits keep two of 100,000 mutants from sharing an ID.
	p.ID = fmt.Sprintf("%x", hash[:6])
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
