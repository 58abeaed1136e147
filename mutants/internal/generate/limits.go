package generate

import (
	"errors"
	"fmt"
	"go/ast"

	"github.com/redhanded-go/redhanded/mutants/internal/load"
)

// ErrRefused means that a file exceeds a limit, or that an operator panicked.
var ErrRefused = errors.New("cannot generate mutants")

// These limits apply to files that are mutated. A mutant's text includes all nested code, so the
// cost of a file grows with the square of its depth.
const (
	maxFileSize = 4 << 20
	maxDepth    = 500
)

// CheckLimits returns an error if a file to be mutated exceeds a limit. It needs no types, so call
// it before type-checking.
func CheckLimits(pkgs []*load.Package, req Request) (err error) {
	for _, pkg := range pkgs {
		for _, f := range pkg.Files {
			if !req.mutates(f) {
				continue
			}
			if len(f.Text) > maxFileSize {
				return fmt.Errorf("%w: %s is larger than %d MiB: leave it out with --exclude",
					ErrRefused, f.Name, maxFileSize>>20)
			}
			ast.PreorderStack(f.Syntax, nil, func(n ast.Node, parents []ast.Node) bool {
				if len(parents) > maxDepth {
					err = fmt.Errorf("%w: %s:%d: code is nested more than %d deep: leave the file out with --exclude",
						ErrRefused, f.Name, f.Line(n.Pos()), maxDepth)
				}
				return err == nil
			})
			if err != nil {
				return err
			}
		}
	}
	return nil
}
