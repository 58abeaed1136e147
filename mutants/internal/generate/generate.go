// Package generate turns what operators propose into mutants that compile.
package generate

import (
	"cmp"
	"context"
	"go/ast"
	"go/constant"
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
	// NamesMore says that it names a variable or field that the node does not.
	NamesMore bool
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

func (req Request) mutates(f *load.File) bool { return req.Takes(f.Name) && !ast.IsGenerated(f.Syntax) }

// Generate returns the mutants of the packages, in the order of their places.
func Generate(ctx context.Context, pkgs []*load.Package, req Request) ([]*Mutant, error) {
	var parts [][]*load.File
	for _, pkg := range pkgs {
		parts = append(parts, split(pkg, req)...)
	}
	found := make([][]candidate, len(parts))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, files := range parts {
		group.Go(func() (err error) {
			found[i], err = propose(ctx, files, req)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	// The checks above may add to a package's scopes, and those below read other
	// packages', so the two must not overlap.
	candidates := slices.Concat(found...)
	for i, c := range candidates {
		if c.edited != nil {
			group.Go(func() error {
				candidates[i].viable = c.ripple()
				return ctx.Err()
			})
		}
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	var mutants []*Mutant
	for _, c := range candidates {
		if c.viable {
			mutants = append(mutants, c.Mutant)
		}
	}
	slices.SortStableFunc(mutants, func(a, b *Mutant) int {
		return cmp.Or(cmp.Compare(a.Edits[0].File, b.Edits[0].File), cmp.Compare(a.Edits[0].Start, b.Edits[0].Start))
	})
	return mutants, nil
}

// split returns the files to mutate, in parts that can be taken side by side.
// An ID counts the sites before it under the same name, so the files with
// names that may repeat stay together.
func split(pkg *load.Package, req Request) (parts [][]*load.File) {
	var together []*load.File
	for _, f := range pkg.Files {
		switch {
		case !req.mutates(f):
		case slices.ContainsFunc(f.Syntax.Decls, mayRepeat):
			together = append(together, f)
		default:
			parts = append(parts, []*load.File{f})
		}
	}
	return append(parts, together)
}

func mayRepeat(decl ast.Decl) bool {
	if fn, ok := decl.(*ast.FuncDecl); ok {
		return fn.Name.Name == "init" || fn.Name.Name == "_"
	}
	return slices.ContainsFunc(decl.(*ast.GenDecl).Specs, func(spec ast.Spec) bool {
		value, ok := spec.(*ast.ValueSpec)
		return ok && slices.ContainsFunc(value.Names, func(id *ast.Ident) bool { return id.Name == "_" })
	})
}

// A candidate is a mutant, and what is known of whether it compiles.
type candidate struct {
	*Mutant
	viable bool
	// edited leads to the node of its edit, if only the rest of the program can tell.
	edited []ast.Node
}
