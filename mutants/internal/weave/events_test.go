package weave

import (
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/mutants/internal/modtest"
	"github.com/redhanded-go/redhanded/mutants/operators"
)

func TestATraceTellsTheTestsApart(t *testing.T) {
	dir := modtest.New(t, `
-- a.go --
package a

var _ = Init(1)

func Init(n int) bool     { return n > 0 }
func Shared(n, _, m int) bool { return n > 0 }
func Parallel(n int) bool { return n > 0 }
func Subtest(n int) bool  { return n > 0 }
func Served(n int) bool   { return n > 0 }
func Shown(n int) bool    { return n > 0 }
func Child(n int) bool    { return n > 0 }

func Branch(p *int) {
	if *p > 0 {
		println()
	}
}
-- a_test.go --
package a

import (
	"os"
	"os/exec"
	"testing"
)

var state int

var requests, replies = make(chan int), make(chan bool)

func init() {
	go func() {
		for n := range requests {
			replies <- Served(n)
		}
	}()
}

func TestParallel(t *testing.T) {
	t.Parallel()
	Parallel(1)
	t.Run("", func(t *testing.T) { t.Parallel(); Subtest(1) })
}

func TestSet(*testing.T)      { state = 1; Shared(0, 0, 0) }
func TestArgument(*testing.T) { Shared(state+1, state, 7); Shared(state+5, 0, 7); Shared(9, 0, 8) }
func TestBranch(*testing.T)   { Branch(&state) }
func TestServer(*testing.T)   { requests <- 1; <-replies }
func TestCaller(t *testing.T) { TestServer(t) }

func TestChild(t *testing.T) {
	if os.Getenv("CHILD") != "" {
		Child(1)
		return
	}
	cmd := exec.Command(os.Args[0], "-test.run=TestChild")
	cmd.Env = []string{"CHILD=1"}
	cmd.Run()
}

func TestMany(*testing.T) {
	for n := range 9 {
		Shared(10*state+n+1, 0, 0)
	}
}

func ExampleShown() {
	Shown(1)
	// Output:
}
`)
	program := modtest.Load(t, dir)
	boundary := slices.DeleteFunc(operators.All(), func(op operators.Operator) bool { return op.Name != "boundary" })
	mutants := modtest.Generate(t, program, modtest.Request(boundary...))
	woven, control := weaveInto(t, program, mutants)
	binary := filepath.Join(t.TempDir(), "a.test.exe")
	build := exec.CommandContext(t.Context(), "go", "test", "-c", "-vet=off", "-ldflags=-s -w", "-o", binary)
	build.Dir = dir
	out, err := build.CombinedOutput()
	require.NoError(t, err, string(out))
	trace := func(args ...string) Events {
		run := func() { require.NoError(t, exec.CommandContext(t.Context(), binary, args...).Run()) }
		return woven.Read(withSettings(t, control, Trace.Settings(), run), program.Suites[0])
	}
	byFunc := func(c Coverage) map[string]Reach {
		reach := map[string]Reach{}
		for i, r := range c {
			reach[mutants[i].Func] = r
		}
		return reach
	}
	const parallel, set, argument, branch, server, caller, child, many, example = 0, 1, 2, 3, 4, 5, 6, 7, 8

	full := trace()
	assert.Equal(t, map[string]Reach{"Init": Same}, byFunc(full.Setup))
	for test, want := range []map[string]Reach{
		parallel: {"Parallel": Same, "Subtest": Same, "Child": Same, "Init": Same}, // a child process may belong to any running test
		child:    {"Child": Same, "Init": Same},
		set:      {"Shared": Differed},
		argument: {"Shared": Same},
		many:     {"Shared": Same},
		branch:   {"Branch": Same},
		server:   {"Served": Same},
		caller:   {"Served": Same},
		example:  {"Shown": Same},
	} {
		assert.Equal(t, want, byFunc(full.Tests[test].Coverage), program.Suites[0].Tests[test].Name)
	}
	assert.Less(t, full.Tests[set].End, full.Tests[argument].Start)
	assert.Greater(t, full.Tests[parallel].End, full.Tests[caller].End)
	assert.True(t, full.IsSequential(set))
	assert.False(t, full.IsSequential(parallel))

	part := trace("-test.skip=TestSet")
	assert.Zero(t, part.Tests[set].Start)
	for test, same := range map[int]bool{parallel: true, argument: false, branch: false, server: true, example: true} {
		assert.NotZero(t, part.Tests[test].Fingerprint)
		assert.Equal(t, same, part.Tests[test].Fingerprint == full.Tests[test].Fingerprint, program.Suites[0].Tests[test].Name)
	}
	for test, want := range map[int][]int{server: nil, argument: {2}} {
		differences, ok := part.Tests[test].DifferentArguments(full.Tests[test])
		assert.True(t, ok)
		assert.Equal(t, want, slices.Collect(maps.Values(differences)))
	}
	for _, test := range []int{branch, many} {
		_, ok := part.Tests[test].DifferentArguments(full.Tests[test])
		assert.False(t, ok)
	}
}
