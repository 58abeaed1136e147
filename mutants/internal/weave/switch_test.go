package weave

import (
	"fmt"
	"go/ast"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/mutants/internal/generate"
	"github.com/redhanded-go/redhanded/mutants/internal/load"
	"github.com/redhanded-go/redhanded/mutants/internal/modtest"
	"github.com/redhanded-go/redhanded/mutants/operators"
)

func write(t *testing.T, path, text string) {
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(t, os.WriteFile(path, []byte(text), 0o644))
}

// observer builds a program that calls Observe in the package whose number it is given.
func observer(t *testing.T, dir string, packages ...string) (program string) {
	var imports, calls strings.Builder
	for i, pkg := range packages {
		fmt.Fprintf(&imports, "import p%d %q\n", i, pkg)
		fmt.Fprintf(&calls, "case \"%d\": p%[1]d.Observe(os.Stdout)\n", i)
	}
	write(t, filepath.Join(dir, "observer", "main.go"), fmt.Sprintf("package main\nimport \"os\"\n%sfunc main() { switch os.Args[1] {\n%s} }\n", &imports, &calls))
	program = filepath.Join(t.TempDir(), "observer.exe")
	build := exec.CommandContext(t.Context(), "go", "build", "-trimpath", "-ldflags=-s -w", "-o", program, "./observer")
	build.Dir = dir
	out, err := build.CombinedOutput()
	require.NoError(t, err, string(out))
	return program
}

// A stack frame has the path of its package.
var copyDir = regexp.MustCompile(`/copy\d+/hard`)

// observe leaves out the trace of a crash, which is on standard error.
func observe(t *testing.T, program string, pkg int) string {
	out, err := exec.CommandContext(t.Context(), program, strconv.Itoa(pkg)).Output()
	return fmt.Sprint(copyDir.ReplaceAllString(string(out), ""), err)
}

// copies returns an observer that has each mutant in a package of its own.
func copies(t *testing.T, program *load.Program, mutants []*generate.Mutant) string {
	dir := t.TempDir()
	write(t, filepath.Join(dir, "go.mod"), "module example.com/hard\n\ngo "+program.Targets[0].Module.GoVersion+"\n")
	var packages []string
	for i, m := range mutants {
		copied := fmt.Sprintf("copy%d/hard", i)
		for _, f := range program.Targets[0].Files {
			write(t, filepath.Join(dir, copied, f.Name), m.Apply(f.Name, f.Text))
		}
		packages = append(packages, "example.com/hard/"+copied)
	}
	return observer(t, dir, packages...)
}

// A wovenModule is the woven build of a module like testdata/hard, which has been traced.
type wovenModule struct {
	*testing.T
	*Woven
	program           *load.Program
	mutants           []*generate.Mutant
	observer, control string
	original          string
	trace             Events
}

func newWovenModule(t *testing.T, module string) *wovenModule {
	dir, program, mutants := generated(t, module)
	s := &wovenModule{T: t, program: program, mutants: mutants, original: observe(t, observer(t, dir, "example.com/hard"), 0)}
	s.Woven, s.control = weaveInto(t, program, mutants)
	s.observer = observer(t, dir, "example.com/hard")
	for _, settings := range []Settings{Count.Settings(), Trace.Settings()} {
		var out string
		out, s.trace = s.runWith(settings)
		require.Equal(t, s.original, out, "weaving has changed the program")
	}
	return s
}

func (s *wovenModule) runWith(settings Settings) (string, Events) {
	var out string
	events := withSettings(s.T, s.control, settings, func() { out = observe(s.T, s.observer, 0) })
	return out, s.Read(events, nil)
}

func (s *wovenModule) run(mutant int) (string, Events) {
	return s.runWith(s.Switch(mutant, Budget{Steps: s.trace.Steps, CPU: 10 * time.Millisecond}))
}

func (s *wovenModule) place(mutant int) string {
	return place(s.program.Files[s.mutants[mutant].Edits[0].File], s.mutants[mutant])
}

func TestATraceSettlesOnlyMutantsThatChangeNothing(t *testing.T) {
	s, settled := newWovenModule(t, hard), 0
	for i := range s.mutants {
		if s.Switched(i) && s.trace.Coverage[i] < Reached {
			got, _ := s.run(i)
			assert.Equal(t, s.original, got, s.place(i))
			settled++
		}
	}
	assert.Greater(t, settled, 10)
}

func TestAVariableThatOnlyTheMutantReadsIsReadInItsTurn(t *testing.T) {
	program := modtest.Load(t, modtest.New(t, `
-- a.go --
package a

func Early(n int, bump func(*int) int) (int, int) { return 1, bump(&n) }
func NoCall(n int) (int, int)                     { return 1, n }
`))
	mutants := modtest.Generate(t, program, modtest.Request(operators.Operator{Name: "n", Run: func(s *operators.Site) {
		if _, ok := s.Node.(*ast.BasicLit); ok {
			s.Replace(ast.NewIdent("n"))
		}
	}}))
	woven, _ := weaveInto(t, program, mutants)
	for i, want := range []form{statement, value} {
		assert.Equal(t, want, woven.variants[i][0].point.form, mutants[i].Func)
	}
}

func TestASwitchedMutantDoesWhatABuiltOneDoes(t *testing.T) {
	if testing.Short() {
		t.Skip("it compiles every mutant")
	}
	s := newWovenModule(t, hard)
	built := copies(t, s.program, s.mutants)
	var endless, changed int
	for i := range s.mutants {
		if !s.Switched(i) {
			continue
		}
		got, events := s.run(i)
		if events.OverSteps {
			endless++
		} else if assert.Equal(t, observe(t, built, i), got, s.place(i)) && got != s.original {
			changed++
		}
	}
	assert.Greater(t, changed, len(s.mutants)/2)
	assert.Positive(t, endless)
	assert.Less(t, endless, len(s.mutants)/20)
}
