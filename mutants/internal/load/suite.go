package load

import (
	"cmp"
	"go/ast"
	"go/doc"
	"path"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"golang.org/x/tools/go/packages"

	"github.com/redhanded-go/redhanded/mutants/internal/syntax"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// A Suite is the test binary of one package.
type Suite struct {
	// Package is its import path, and Dir its folder as a name from the root.
	Package, Dir string
	// Tests are in the order in which they run.
	Tests []mutant.Test
	// Files are the project's Go files that go into the binary.
	Files map[*File]bool
	// Deps are all packages that do.
	Deps []*packages.Package
	Traits

	program *Program
	// decls has the declaration of each test.
	decls []mention
	ties  func() Ties
}

// Traits are what a suite's source shows that it may do.
type Traits struct {
	// Spawns says that it may start a program, which may be built from packages
	// that it does not import.
	Spawns bool
	// Shares says that it may use a port, a database or a file that another run
	// of it uses too.
	Shares bool
	// ReadsDeadline says that it may ask when go test's time runs out.
	ReadsDeadline bool
	// ReadsVerbose says that it may behave otherwise under -v.
	ReadsVerbose bool
	// ListsEnv says that it may look at all of the environment.
	ListsEnv bool
}

func (p *Program) newSuite(main *packages.Package) *Suite {
	s := &Suite{Package: strings.TrimSuffix(main.ID, ".test"), Files: map[*File]bool{}, program: p}
	var own []*File
	for dep := range packages.Postorder([]*packages.Package{main}) {
		if dep == main {
			continue
		}
		s.Deps = append(s.Deps, dep)
		pkg := p.source[dep]
		if pkg == nil {
			// Of another's package we know only what it imports.
			if dep.Module != nil {
				s.Spawns = s.Spawns || dep.Imports["os/exec"] != nil
				s.Shares = s.Shares || dep.Imports["net"] != nil || dep.Imports["database/sql/driver"] != nil
			}
			continue
		}
		for _, f := range pkg.Files {
			s.Files[f] = true
			s.add(f.traits())
			if f.IsTest() {
				own = append(own, f)
			}
		}
	}
	s.Shares = s.Shares || s.Spawns
	// Only the package under test brings test files, its external ones last.
	slices.SortStableFunc(own, func(a, b *File) int { return cmp.Compare(len(a.Package.PkgPath), len(b.Package.PkgPath)) })
	s.Dir = p.Name(main.Dir)
	if len(own) > 0 {
		s.Dir = path.Dir(own[0].Name)
	}
	s.list(own)
	s.ties = sync.OnceValue(s.findTies)
	return s
}

// Linked returns the import paths that go into any of the suites.
func Linked(suites []*Suite) map[string]bool {
	linked := map[string]bool{}
	for _, s := range suites {
		for _, dep := range s.Deps {
			linked[dep.PkgPath] = true
		}
	}
	return linked
}

func (t *Traits) add(other Traits) {
	t.Spawns = t.Spawns || other.Spawns
	t.Shares = t.Shares || other.Shares
	t.ReadsDeadline = t.ReadsDeadline || other.ReadsDeadline
	t.ReadsVerbose = t.ReadsVerbose || other.ReadsVerbose
	t.ListsEnv = t.ListsEnv || other.ListsEnv
}

// list finds what go test would run: tests, then fuzz seeds, then examples.
func (s *Suite) list(files []*File) {
	for _, kind := range []string{"Test", "Fuzz", "Example"} {
		for _, f := range files {
			checked := map[string]bool{}
			if kind == "Example" {
				for _, example := range doc.Examples(f.Syntax) {
					checked[kind+example.Name] = example.Output != "" || example.EmptyOutput
				}
			}
			for i, decl := range f.Syntax.Decls {
				fn, ok := decl.(*ast.FuncDecl)
				if ok && fn.Recv == nil && isOfKind(fn, kind) && (kind != "Example" || checked[fn.Name.Name]) {
					line := f.Token.PositionFor(fn.Pos(), false).Line
					s.Tests = append(s.Tests, mutant.Test{Package: s.Package, Name: fn.Name.Name, File: f.Name, Line: line})
					s.decls = append(s.decls, mention{f, i})
				}
			}
		}
	}
}

func isOfKind(fn *ast.FuncDecl, kind string) bool {
	rest, ok := strings.CutPrefix(fn.Name.Name, kind)
	first, _ := utf8.DecodeRuneInString(rest)
	return ok && !unicode.IsLower(first) && !syntax.RunsTests(fn)
}

// sharing has, by package, how the names begin that reach outside a process.
var sharing = map[string][]string{
	"os":                    {"Create", "OpenFile", "OpenRoot", "WriteFile", "Mkdir", "Remove", "Rename", "Symlink", "Link"},
	"io/ioutil":             {"WriteFile"},
	"net":                   {"Listen", "Dial"},
	"crypto/tls":            {"Listen", "Dial"},
	"net/http":              {"Listen", "Server", "Get", "Post", "Head", "Client", "DefaultClient"},
	"database/sql":          {"Open"},
	"syscall":               {""},
	"golang.org/x/sys/unix": {""},
}

var spawning = map[string][]string{
	"os":                    {"StartProcess"},
	"os/exec":               {"Command", "Cmd"},
	"syscall":               {"Exec", "ForkExec", "StartProcess"},
	"golang.org/x/sys/unix": {"Exec"},
}

func (f *File) readTraits() (t Traits) {
	for path, name := range f.selected(f.Syntax) {
		t.add(Traits{
			Spawns:        begins(name, spawning[path]),
			Shares:        begins(name, sharing[path]),
			ReadsDeadline: name == "Deadline" && f.IsTest(),
			ReadsVerbose:  path == "testing" && name == "Verbose",
			ListsEnv:      path == "os" && name == "Environ",
		})
	}
	return t
}
