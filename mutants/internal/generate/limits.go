package generate

import (
	"errors"
	"fmt"
	"go/ast"

	"github.com/redhanded-go/redhanded/mutants/internal/load"
)

// ErrRefused means that a file is past a limit, or that an operator is faulty.
var ErrRefused = errors.New("cannot generate mutants")

// Limits on a file that is mutated. A mutant's text holds all that is nested
// in it, so the cost of a file grows with the square of its depth.
const (
	maxFileSize = 4 << 20
	maxDepth    = 500
)

// CheckLimits refuses a file to be mutated that is past a limit. It needs no
// types, so that it can spare the work of finding them.
func CheckLimits(pkgs []*load.Package, req Request) (err error) {
	for _, pkg := range pkgs {
		for _, f := range pkg.Files {
			if !req.mutates(f) {
				continue
			}
			if len(f.Text) > maxFileSize {
				return fmt.Errorf("%w: %s is larger than %d MiB: leave it out with --exclude", ErrRefused, f.Name, maxFileSize>>20)
			}
			ast.PreorderStack(f.Syntax, nil, func(n ast.Node, parents []ast.Node) bool {
				if len(parents) > maxDepth {
					line := f.Token.PositionFor(n.Pos(), false).Line
					err = fmt.Errorf("%w: %s:%d: the code is nested more than %d deep: leave the file out with --exclude", ErrRefused, f.Name, line, maxDepth)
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
