package worker

import (
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/mutants/internal/modtest"
)

func TestATracebackNamesTheTestThatCrashed(t *testing.T) {
	dir := modtest.New(t, `
-- go.mod --
module example.com/a.v2

go 1.22
-- a_test.go --
package a

import (
	"runtime/debug"
	"sync"
	"testing"
)

type T struct{}

func (T) TestMethod() { new(sync.Mutex).Unlock() }
func start()          { go panic("no test is on the stack"); select {} }
func recurse() int    { return recurse() + 1 }

func TestWaits(t *testing.T)     { t.Parallel(); select {} }
func TestFatal(*testing.T)       { T{}.TestMethod() }
func TestCaller(t *testing.T)    { TestFatal(t) }
func TestÉtape(t *testing.T)     { t.Run("", func(*testing.T) { T{}.TestMethod() }) }
func TestGoroutine(*testing.T)   { go T{}.TestMethod(); select {} }
func TestOverflow(*testing.T)    { debug.SetMaxStack(1 << 20); recurse() }
func TestHelper(*testing.T)      { start() }
func TestPrintsStack(*testing.T) { debug.PrintStack() }
func TestRecovers(*testing.T)    { print("panic: recovered\n\n", string(debug.Stack()), "no newline"); start() }
`)
	binary := filepath.Join(t.TempDir(), "a.test.exe")
	build := exec.CommandContext(t.Context(), "go", "test", "-c", "-vet=off", "-gcflags=-l", "-o", binary)
	build.Dir = dir
	out, err := build.CombinedOutput()
	require.NoError(t, err, string(out))
	for test, want := range map[string]string{
		"TestFatal": "TestFatal", "TestCaller": "TestCaller", "TestÉtape": "TestÉtape",
		"TestGoroutine": "TestGoroutine", "TestOverflow": "TestOverflow",
		"TestHelper": "", "TestRecovers": "",
		"TestPrintsStack": "", // it passes, and then all goroutines are blocked
	} {
		for verbose, framed := range map[string]bool{"false": false, "test2json": true} {
			run := exec.CommandContext(t.Context(), binary, "-test.run=TestWaits|"+test, "-test.v="+verbose)
			out, err := run.CombinedOutput()
			require.Error(t, err, test)
			assert.Equal(t, want, record(t, framed, string(out), 100).CrashedIn, "%s", out)
		}
	}
}
