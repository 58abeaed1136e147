// Package generate turns the proposals of operators into mutants that compile.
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
	"github.com/redhanded-go/redhanded/mutants/internal/recheck"
	"github.com/redhanded-go/redhanded/mutants/internal/syntax"
	"github.com/redhanded-go/redhanded/mutants/mutant"
	"github.com/redhanded-go/redhanded/mutants/operators"
)

// A Mutant is a mutant together with the syntax information that the engine needs.
type Mutant struct {
	mutant.Mutant
	// Ignored is the reason given in the //mutate:ignore comment that covers the mutant, if any.
	Ignored string
	// SetAside says why no test can or should kill the mutant. It is usually empty. The mutant
	// is tested anyway, and becomes Ignored only if the tests miss it.
	SetAside string
	// Hint describes the missing test input, for use if the mutant never changes a value.
	Hint string
	// Switchable reports whether applying all of Changes gives the mutated program. The changes for
	// a mutated constant are at its uses, so there may be none.
	Switchable bool
	Changes    []Change
}

// A Change replaces the text of one expression or statement.
type Change struct {
	File *load.File
	Path syntax.Path
	// Text is empty when a statement, or the body of a case, is dropped.
	Text string
	// Fits reports whether Text is an expression that has the same type as the node in its place.
	Fits bool
	// Pure reports whether Text calls nothing and has no side effects.
	Pure bool
	// NamesMore reports whether Text uses a variable or field that the node does not.
	NamesMore bool
	// Value is the value of Text if it is constant.
	Value constant.Value
}

// Node returns the node that is changed.
func (c Change) Node() ast.Node { return c.Path.Node() }

// A Request says what to generate.
type Request struct {
	Operators []operators.Operator
	// Known lists the operator names that an ignore comment may use.
	Known []string
	// Takes selects files, and Wants selects mutants in them. Other mutants are not type-checked.
	Takes func(file string) bool
	Wants func(file string, firstLine, lastLine int) bool
	// IDs, if not nil, restricts the result to the mutants whose IDs begin with one of these.
	IDs  map[string]bool
	Warn func(string)
	// Checker decides which mutants compile. If it is nil, Generate makes one.
	Checker *recheck.Checker
}

func (req Request) mutates(f *load.File) bool { return req.Takes(f.Name) && !ast.IsGenerated(f.Syntax) }

func (req Request) allows(id string) bool {
	for n := range len(id) {
		if req.IDs[id[:n+1]] {
			return true
		}
	}
	return req.IDs == nil
}

// Generate returns the mutants of the packages, sorted by file and offset.
func Generate(ctx context.Context, pkgs []*load.Package, req Request) ([]*Mutant, error) {
	if req.Checker == nil && len(pkgs) > 0 {
		req.Checker = recheck.New(pkgs[0].Program)
	}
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
	// The checks above may add to a package's scopes, and the checks below read the scopes of other
	// packages. The two phases must therefore not overlap.
	candidates := slices.Concat(found...)
	for i, c := range candidates {
		if c.edited != nil {
			group.Go(func() error {
				candidates[i].compiles = c.checkUses(req.Checker)
				return ctx.Err()
			})
		}
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	var mutants []*Mutant
	for _, c := range candidates {
		if c.compiles {
			mutants = append(mutants, c.Mutant)
		}
	}
	slices.SortStableFunc(mutants, func(a, b *Mutant) int {
		return cmp.Or(cmp.Compare(a.Edits[0].File, b.Edits[0].File), cmp.Compare(a.Edits[0].Start, b.Edits[0].Start))
	})
	return mutants, nil
}

// split divides the files to mutate into parts that can be processed concurrently. An ID depends on
// earlier mutants in declarations of the same name, so all files that declare init or _ form one
// part.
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

// A candidate is a mutant that may not compile.
type candidate struct {
	*Mutant
	compiles bool
	// edited is the path to the edited node. It is set if the check needs the rest of the program.
	edited syntax.Path
}
