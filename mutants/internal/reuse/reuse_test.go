package reuse

import (
	"bytes"
	"context"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/drain"
	"github.com/redhanded-go/redhanded/mutants/internal/modtest"
	"github.com/redhanded-go/redhanded/mutants/internal/weave"
	"github.com/redhanded-go/redhanded/mutants/operators"
)

// In this module, the only mutant makes Positive(0) true.
const module = `
-- a.go --
package a

func Positive(n int) bool { return n > 0 }
-- a_test.go --
package a

import (
	"fmt"
	"os"
	"sync"
	"testing"
)

var (
	runs  int
	once  sync.Once
	table = map[string][]int{"a": {0}}
)

func TestIsFirst(t *testing.T) {
	done := true
	once.Do(func() { done = false })
	if runs++; runs > 1 || done {
		t.Fatal("this process is not new")
	}
}

func TestFails(t *testing.T) {
	for _, n := range []int{1, 0, 2} {
		t.Run(fmt.Sprint("a/(", n), func(t *testing.T) {
			fmt.Println("row", n)
			if Positive(n) != (n != 0) {
				t.Error("wrong")
				fmt.Println("goes on")
			}
		})
	}
}

func TestPanics(t *testing.T) {
	t.Run("", func(t *testing.T) {
		if Positive(0) {
			panic("in a subtest")
		}
	})
}

func helper(t *testing.T) { panic("expected") }

func TestRecovers(t *testing.T) {
	defer func() {
		recover()
		t.Skip()
	}()
	helper(t)
}

func TestEndless(t *testing.T) {
	defer func() { recover() }()
	for Positive(0) {
	}
}

func TestLast(*testing.T) { fmt.Println("the last test") }

func TestWritesThroughAReference(*testing.T) { table["a"][0]++ }
func TestAddsToAMap(*testing.T)              { table["b"] = nil }
func TestLeavesAGoroutine(*testing.T)        { go func() { select {} }() }
func TestExits(*testing.T)                   { os.Exit(3) }
func TestAlwaysFails(t *testing.T)           { t.Fail() }

func TestWaits(*testing.T) {
	fmt.Println("waiting")
	r, _, _ := os.Pipe()
	r.Read(make([]byte, 1))
}

func TestReadsInput(t *testing.T) {
	if n, _ := os.Stdin.Read(make([]byte, 1)); n > 0 {
		t.Fail()
	}
}

func Example() {
	if Positive(0) {
		panic("in an example")
	}
	// Output:
}
`

// A binary is the woven test binary of module.
type binary struct {
	path, control string
	woven         *weave.Woven
	reuse         *weave.Reuse
	read          func() weave.Events
}

func build(t *testing.T) *binary {
	dir := modtest.New(t, module)
	program := modtest.Load(t, dir)
	boundary := slices.DeleteFunc(operators.All(), func(op operators.Operator) bool { return op.Name != "boundary" })
	mutants := modtest.Generate(t, program, modtest.Request(boundary...))
	b := &binary{path: filepath.Join(t.TempDir(), "a.test.exe"), control: t.TempDir()}
	b.woven = weave.Weave(program, mutants, weave.Options{Avoid: func(string, int, int) bool { return false }})
	require.True(t, b.woven.CanReuse(program.Suites[0]))
	for path, text := range b.woven.Files(b.control) {
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	}
	compile := exec.CommandContext(t.Context(), "go", "test", "-c", "-vet=off", "-ldflags=-s -w", "-o", b.path)
	compile.Dir = dir
	out, err := compile.CombinedOutput()
	require.NoError(t, err, string(out))

	b.read = func() weave.Events {
		data, err := os.ReadFile(filepath.Join(b.control, weave.EventsFile))
		require.NoError(t, err)
		return b.woven.Read(data, program.Suites[0])
	}
	b.write(t, weave.TraceAndWatch.Settings())
	require.NoError(t, exec.CommandContext(t.Context(), b.path, "-test.run=IsFirst").Run())
	variables := slices.Collect(maps.Keys(b.read().ChangedBy))
	require.Len(t, variables, 3)
	b.reuse = b.woven.Reuse(variables)
	return b
}

// write replaces the settings and empties the events.
func (b *binary) write(t *testing.T, settings weave.Settings) {
	require.NoError(t, os.WriteFile(filepath.Join(b.control, weave.SettingsFile), settings, 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(b.control, weave.EventsFile), nil, 0o600))
}

func (b *binary) start(t *testing.T) *Process {
	b.write(t, b.reuse.Start)
	p, err := Start(exec.Command(b.path), b.reuse, drain.Grace(0))
	require.NoError(t, err)
	t.Cleanup(p.Close)
	_, err = p.Wait(t.Context(), new(bytes.Buffer))
	require.NoError(t, err)
	require.True(t, p.Ready())
	return p
}

// run returns the exit status and the output of a run.
func (b *binary) run(t *testing.T, p *Process, tests string, settings weave.Settings) (int, string) {
	b.write(t, nil)
	var out bytes.Buffer
	result, _ := p.Run(t.Context(), Request{Run: tests, FailFast: true, Settings: settings}, &out)
	return result.ExitCode, out.String()
}

type writerFunc func([]byte)

func (f writerFunc) Write(data []byte) (int, error) { f(data); return len(data), nil }

func TestProcess(t *testing.T) {
	b := build(t)
	control := weave.Count.Settings()
	mutant := b.woven.Switch(0, weave.Budget{CPU: time.Millisecond})

	t.Run("each run finds the variables as they were", func(t *testing.T) {
		p := b.start(t)
		for _, settings := range []weave.Settings{control, mutant, control} {
			status, out := b.run(t, p, "IsFirst|ReadsInput", settings)
			assert.Zero(t, status, out)
			assert.False(t, b.read().Untouched)
		}
		b.run(t, p, "Last", mutant)
		assert.True(t, b.read().Untouched)
	})

	t.Run("a failure ends the run and not the process", func(t *testing.T) {
		p := b.start(t)
		for tests, want := range map[string]string{
			"TestFails|Last": "wrong", "Panics|Last": "panic: in a subtest", "Example": "panic: in an example",
			"Endless": "",
		} {
			status, out := b.run(t, p, tests, mutant)
			assert.NotZero(t, status, tests)
			assert.Contains(t, out, want)
			assert.NotRegexp(t, "row 2|goes on|the last test", out)
			assert.Equal(t, tests == "Endless", b.read().OverSteps, tests)
			require.True(t, p.Ready(), tests)

			status, out = b.run(t, p, tests+"|Recovers|Last", control)
			assert.Zero(t, status, out)
			assert.Contains(t, out, "the last test")
		}
	})

	t.Run("only the subtest that failed is repeated", func(t *testing.T) {
		_, out := b.run(t, b.start(t), "TestFails", b.woven.Switch(0, weave.Budget{CPU: time.Minute, Repeats: true}))
		assert.True(t, b.read().FollowsSwitch)
		assert.Equal(t, 1, bytes.Count([]byte(out), []byte("row 1")))
		assert.Equal(t, 3, bytes.Count([]byte(out), []byte("row 0")))
	})

	t.Run("a process that is not as good as new exits", func(t *testing.T) {
		for test, want := range map[string]int{
			"WritesThroughAReference": 0, "AddsToAMap": 0, "LeavesAGoroutine": 0, "Exits": 3, "AlwaysFails": 1,
		} {
			p := b.start(t)
			status, _ := b.run(t, p, test, control)
			assert.Equal(t, want, status, test)
			assert.False(t, p.Ready(), test)
		}
	})

	t.Run("the end of the context ends the process", func(t *testing.T) {
		p := b.start(t)
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		_, err := p.Run(ctx, Request{Run: "Waits", Settings: mutant}, writerFunc(func([]byte) { cancel() }))
		require.ErrorIs(t, err, context.Canceled)
		assert.False(t, p.Ready())
	})
}
