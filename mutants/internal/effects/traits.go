package effects

import (
	"go/ast"
	"go/types"
	"os"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"
	"golang.org/x/tools/go/types/typeutil"

	"github.com/redhanded-go/redhanded/mutants/internal/load"
)

// Traits are things that a suite may do, and that must be known before it first runs
// or cannot be observed.
type Traits struct {
	// Spawns is set if it may start a program. That program may be built from
	// packages that the suite does not import.
	Spawns bool
	// ReadsGoSource is set if it seems to read Go files as text. Then it may notice
	// a mutant in a package that it does not import.
	ReadsGoSource bool
	// NestsTests is set if it seems to call testing.RunTests or testing.Main. Those inner tests
	// may fail on purpose. Under -failfast such a failure would end the run, and the run would pass.
	NestsTests bool
}

func (t *Traits) add(other Traits) {
	t.Spawns = t.Spawns || other.Spawns
	t.ReadsGoSource = t.ReadsGoSource || other.ReadsGoSource
	t.NestsTests = t.NestsTests || other.NestsTests
}

var (
	parsing  = names{"go/parser": {"Parse"}, "go/build": {"Import", "Default"}}
	nesting  = names{"testing": {"RunTests", "Main"}}
	spawning = names{
		"os":                    {"StartProcess"},
		"os/exec":               {"Command", "Cmd"},
		"syscall":               {"Exec", "ForkExec", "StartProcess"},
		"golang.org/x/sys/unix": {"Exec"},
	}
)

func (f *file) readTraits() Traits {
	return Traits{
		Spawns:        f.imports().uses(f.Syntax, spawning),
		ReadsGoSource: strings.Contains(f.Text, `.go"`) || f.imports().uses(f.Syntax, parsing),
		NestsTests:    f.imports().uses(f.Syntax, nesting),
	}
}

// foreignTraits returns the traits of a package of another module, which is not parsed.
func foreignTraits(pkg *packages.Package) Traits {
	return Traits{Spawns: pkg.Imports["os/exec"] != nil}
}

// ReadsDeadline reports whether the suite may ask when go test's time runs out.
func (s *Suite) ReadsDeadline() bool {
	s.findDeadline.Do(func() {
		s.readsDeadline = slices.ContainsFunc(s.Deps, func(pkg *packages.Package) bool {
			if source := s.analysis.program.Source(pkg); source != nil {
				return slices.ContainsFunc(source.Files, func(f *load.File) bool { return mentionsDeadline(f.Text) })
			}
			return pkg.Module != nil && anyFile(pkg.GoFiles, mentionsDeadline)
		})
	})
	return s.readsDeadline
}

// anyFile reports whether the text of one of the files matches, or cannot be read.
func anyFile(paths []string, matches func(text string) bool) bool {
	return slices.ContainsFunc(paths, func(path string) bool {
		text, err := os.ReadFile(path)
		return err != nil || matches(string(text))
	})
}

// mentionsDeadline reports whether source text has a way to learn go test's deadline.
// It also matches the method of a context, which costs only time: with a deadline,
// the Go run time cannot tell that a mutant has blocked every goroutine.
func mentionsDeadline(text string) bool {
	return strings.Count(text, ".Deadline") > strings.Count(text, ".DeadlineExceeded") ||
		strings.Contains(text, "test.timeout")
}

var mapIterators = names{"maps": {"All", "Keys", "Values"}, "golang.org/x/exp/maps": {"Keys", "Values"}}

// UsesMapOrder reports whether the code under root iterates over a map. The order of
// that is random, so a mutant there may be killed only sometimes.
func UsesMapOrder(info *types.Info, root ast.Node) bool {
	for n := range ast.Preorder(root) {
		switch n := n.(type) {
		case *ast.RangeStmt:
			if t := info.TypeOf(n.X); t != nil {
				if _, ok := t.Underlying().(*types.Map); ok {
					return true
				}
			}
		case *ast.CallExpr:
			if fn := typeutil.StaticCallee(info, n); fn != nil && mapIterators.has(fn.Pkg().Path(), fn.Name()) {
				return true
			}
		}
	}
	return false
}
