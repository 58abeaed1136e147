package mutants_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/mutants"
	"github.com/redhanded-go/redhanded/mutants/internal/modtest"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// run tries the mutants of some operators, on two workers and with no cache.
func run(t *testing.T, archive string, operators ...string) (*mutant.Result, error) {
	t.Parallel()
	return mutants.Run(t.Context(), mutants.Options{Dir: modtest.New(t, archive), Operators: operators, Jobs: 2, NoCache: true})
}

// verdicts gives each outcome as "Func: replacement: Status".
func verdicts(result *mutant.Result) (lines []string) {
	for _, o := range result.Outcomes {
		lines = append(lines, fmt.Sprintf("%s: %s: %s", o.Func, o.After, o.Status))
	}
	return lines
}

func TestEachStatusHasItsEvidence(t *testing.T) {
	result, err := run(t, `
-- a.go --
package a

func Caught(n int) bool   { return n > 1 }
func Same(n int) bool     { return n > 2 }
func Differs(n int) bool  { return n > 3 }
func Unreached(n int) bool { return n > 4 }

func Spins(n uint) (turns int) {
	for n > 0 {
		n /= 2
	}
	return
}

func Blocks(n int) {
	if n > 5 {
		select {}
	}
}

func Exits(n int, exit func(int)) {
	if n > 6 {
		exit(0)
	}
}
-- a_test.go --
package a

import (
	"os"
	"testing"
)

func TestOthers(t *testing.T) { Same(9); Differs(3); Spins(4); Blocks(5) }
func TestExit(t *testing.T)   { Exits(6, os.Exit) }
func TestCaught(t *testing.T) {
	if Caught(1) {
		t.Fatal("one is not above one")
	}
}
`, "boundary")
	require.NoError(t, err)
	require.Equal(t, []string{
		"Caught: n >= 1: Killed", "Same: n >= 2: Survived", "Differs: n >= 3: Survived", "Unreached: n >= 4: NoCoverage",
		"Spins: n >= 0: Timeout", "Blocks: n >= 5: Timeout", "Exits: n >= 6: Killed",
	}, verdicts(result))
	o := result.Outcomes
	assert.Equal(t, []mutant.Test{{Package: "example.com/m", Name: "TestCaught", File: "a_test.go", Line: 10}}, o[0].KilledBy)
	assert.Equal(t, o[0].KilledBy, o[0].CoveredBy)
	assert.Equal(t, "a_test.go:12: one is not above one", o[0].Reason)
	assert.Equal(t, "no test made it differ from the original: no test has n == 2", o[1].Reason)
	assert.Equal(t, "it differed and no test noticed", o[2].Reason)
	assert.NotContains(t, o[1].Advice, "assertion")
	assert.Contains(t, o[2].Advice, "add an assertion")
	assert.Contains(t, o[4].Reason, "steps")
	assert.Contains(t, o[5].Reason, "blocked")
	assert.Equal(t, "TestExit", o[6].KilledBy[0].Name)
}

func TestAFailureThatOutlivesTheMutantIsNoKill(t *testing.T) {
	// Through the file, which no scan of the source can see, the mutant spoils every later run.
	spoilt := filepath.Join(t.TempDir(), "spoilt")
	result, err := run(t, fmt.Sprintf(`
-- a.go --
package a

func Over(n int) bool { return n > 1 }
-- a_test.go --
package a

import (
	. "os"
	"testing"
)

func TestOver(t *testing.T) {
	if Over(1) {
		WriteFile(%[1]q, nil, 0o644)
	}
	if _, err := Stat(%[1]q); err == nil {
		t.Fatal("spoilt")
	}
}
`, spoilt), "boundary")
	require.NoError(t, err)
	assert.Equal(t, []string{"Over: n >= 1: RuntimeError"}, verdicts(result))
}

func TestASlowTestThatLeavesStateIsNotLeftOut(t *testing.T) {
	// By itself TestReset fails without the assignment. After TestSlow it passes.
	result, err := run(t, `
-- a.go --
package a

var limit int

func Reset() { limit = 10 }

func Raise(n int) { limit += n }
-- a_test.go --
package a

import (
	"testing"
	"time"
)

func TestSlow(t *testing.T) {
	time.Sleep(200 * time.Millisecond)
	limit = 9
	Raise(1)
}

func TestReset(t *testing.T) {
	if Reset(); limit < 9 {
		t.Fatal(limit)
	}
	limit = 0
	Raise(0)
}

func TestLast(t *testing.T) {
	limit = 11
	Reset()
}
`, "statement")
	require.NoError(t, err)
	assert.Equal(t, []string{"Reset: : Survived", "Raise: : Survived"}, verdicts(result))
}

func TestASurvivorHasPassedItsWholeSuite(t *testing.T) {
	// TestTotal is slow, and does not reach the mutant that it kills.
	result, err := run(t, `
-- a.go --
package a

func Sum(a, b int) int { return a + b }
-- a_test.go --
package a

import (
	"testing"
	"time"
)

var total = 5

func TestSum(t *testing.T) { total = Sum(2, 3) }

func TestTotal(t *testing.T) {
	if time.Sleep(200 * time.Millisecond); total != 5 {
		t.Fatal(total)
	}
}
`, "arithmetic")
	require.NoError(t, err)
	assert.Equal(t, []string{"Sum: a - b: Killed"}, verdicts(result))
}

func TestASlowTestIsLeftOutOnlyIfItSharesNothing(t *testing.T) {
	// TestFilled kills through a slice. TestApart makes a directory each time that it runs.
	counts := t.TempDir()
	result, err := run(t, fmt.Sprintf(`
-- a.go --
package a

func Weak(n int) int { return n + 1 + 2 + 3 + 4 + 5 + 6 + 7 + 8 + 9 }

func Fill(s []int) { s[0] = 2 * 3 }
-- a_test.go --
package a

import (
	"syscall"
	"testing"
	"time"
)

var shared = []int{6}

func TestWeak(t *testing.T) { Weak(1) }
func TestFill(t *testing.T) { Fill(shared) }

func TestFilled(t *testing.T) {
	if time.Sleep(200 * time.Millisecond); shared[0] != 6 {
		t.Fatal(shared)
	}
}

func TestApart(t *testing.T) {
	time.Sleep(200 * time.Millisecond)
	syscall.Mkdir(%q+time.Now().Format("/150405.000000000"), 0o755)
}
`, counts), "arithmetic")
	require.NoError(t, err)
	require.Len(t, result.Outcomes, 10)
	for _, o := range result.Outcomes {
		assert.Equal(t, o.Func == "Fill", o.Status == mutant.Killed, o.After)
	}
	runs, err := os.ReadDir(counts)
	require.NoError(t, err)
	assert.Less(t, len(runs), 9, "TestApart ran for each survivor")
}

func TestATestThatReadsTheSourceSeesTheMutant(t *testing.T) {
	result, err := run(t, `
-- a.go --
package a

func Seen(a, b int) bool { return a < b }

func Unseen(a, b int) bool { return a > b }
-- a_test.go --
package a

import (
	"bytes"
	"os"
	"testing"
)

func TestText(t *testing.T) {
	if text, _ := os.ReadFile("a.go"); bytes.Contains(text, []byte("{ return a <= b }")) {
		t.Fatal("not in this house")
	}
}
`, "boundary")
	require.NoError(t, err)
	assert.Equal(t, []string{"Seen: a <= b: Killed", "Unseen: a >= b: NoCoverage"}, verdicts(result))
}

func TestATestThatWeavingFailsStillKills(t *testing.T) {
	// Woven, pair is not inlined and allocates, so the test would stop before Late.
	var warnings []string
	t.Parallel()
	result, err := mutants.Run(t.Context(), mutants.Options{Dir: modtest.New(t, `
-- a.go --
package a

func pair(n int) *[2]int { return &[2]int{n, n + n} }

func First(n int) int { return pair(n)[0] }

func Late(n int) int { return n + n }

func Never(n int) int { return n + n }
-- a_test.go --
package a

import "testing"

func TestAllocs(t *testing.T) {
	if testing.AllocsPerRun(9, func() { First(1) }) != 0 || Late(1) != 2 {
		t.Fatal()
	}
}

func TestOther(t *testing.T) {}
`), Operators: []string{"arithmetic"}, Jobs: 2, NoCache: true, Warn: func(w string) { warnings = append(warnings, w) }})
	require.NoError(t, err)
	assert.Equal(t, []string{"pair: n - n: Survived", "Late: n - n: Killed", "Never: n - n: NoCoverage"}, verdicts(result))
	assert.Contains(t, strings.Join(warnings, "\n"), "fails TestAllocs, so mutants in its reach")
}

func TestAConstantIsSwitchedWhereverItIsUsed(t *testing.T) {
	result, err := run(t, `
-- lib/lib.go --
package lib

const (
	Limit   = 3
	Double  = Limit * 2
	Shared  = 7
	Unused  = 9
	Length  = 2
	Crowded = 0
	Words   = 4
	vast    = 1 << 40
)

type Block [Words]int

func Four() Block { return [4]int{vast >> 38} }

func Get() int { return Shared }

var Row [Length]int

func Name(n int) string {
	switch n {
	case Crowded, 1:
		return "low"
	}
	return ""
}
-- app/app_test.go --
package app

import (
	"testing"

	"example.com/m/lib"
)

func TestAll(t *testing.T) {
	if lib.Double != 6 || lib.Get() != lib.Shared || len(lib.Row[:]) != 2 {
		t.Fail()
	}
}
`, "constant")
	require.NoError(t, err)
	// Another Crowded or Words would not compile, and another vast changes nothing.
	assert.Equal(t, []string{
		"Limit: 4: Killed", "Double: Limit * 2 + 1: Killed", "Shared: 8: Survived", "Unused: 10: NoCoverage", "Length: 3: Killed",
	}, verdicts(result))
}

func TestEachWorkerHasItsOwnPathsAndAnUndamagedCopy(t *testing.T) {
	var funcs, calls strings.Builder
	for i := range 8 {
		fmt.Fprintf(&funcs, "func F%d(n int) bool { return n > 0 }\n", i)
		fmt.Fprintf(&calls, " || F%d(0)", i)
	}
	result, err := run(t, `
-- data.txt --
data
-- a.go --
package a

`+funcs.String()+`
-- a_test.go --
package a

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"
)

func TestData(t *testing.T) {
	_, self, _, _ := runtime.Caller(0)
	if dir, _ := os.Getwd(); dir != filepath.Dir(self) {
		t.Fatal(dir, self)
	}
	if data, _ := os.ReadFile("data.txt"); string(data) != "data\n" {
		t.Fatal(string(data))
	}
	if false`+calls.String()+` {
		os.WriteFile("data.txt", []byte("junk\n"), 0o644)
	}
}
`, "boundary")
	require.NoError(t, err)
	require.Len(t, result.Outcomes, 8)
	for _, o := range result.Outcomes {
		assert.Equal(t, "it differed and no test noticed", o.Reason)
	}
}

func TestAMutantThatBreaksAnotherPackageIsNoKill(t *testing.T) {
	t.Parallel()
	dir := modtest.New(t, `
-- lib/mutants.toml --
[[mutant]]
name    = "narrow"
find    = "func Term() int { return 60 }"
replace = "func Term() int8 { return 0 }"
-- lib/lib.go --
package lib

func Term() int { return 60 }
-- lib/lib_test.go --
package lib

import "testing"

func TestTerm(t *testing.T) {
	if Term() != 60 {
		t.Fail()
	}
}
-- app/app.go --
package app

import "example.com/m/lib"

var Term int = lib.Term()
`)
	result, err := mutants.Run(t.Context(), mutants.Options{Dir: dir, Only: mutants.Named, NoCache: true})
	require.NoError(t, err)
	assert.Equal(t, mutant.CompileError, result.Outcomes[0].Status)
	assert.Contains(t, result.Outcomes[0].Reason, "app/app.go:5")
}

func TestBadOptionsAreRefusedBeforeAnyWork(t *testing.T) {
	dir := modtest.New(t, "-- a.go --\npackage a\n")
	for want, opts := range map[string]mutants.Options{
		"--only":           {Only: "nmaed"},
		"--engine":         {Engine: "steam"},
		"--isolate":        {Isolate: "yes"},
		"--jobs":           {Jobs: -1},
		"--shard":          {Shard: 2, Shards: 2},
		"--exclude":        {Exclude: []string{"["}},
		"--timeout":        {Timeout: -1},
		`operator "bound"`: {Operators: []string{"bound"}},
		`no mutant "x"`:    {IDs: []string{"x"}},
		"-fuzz":            {TestFlags: []string{"-fuzz=."}},
		"fmt matches no":   {Packages: []string{"fmt"}},
		"./b matches no":   {Tests: []string{"./b"}},
	} {
		opts.Dir = dir
		_, err := mutants.List(t.Context(), opts)
		assert.ErrorIs(t, err, mutants.ErrUsage, want)
		assert.ErrorContains(t, err, want)
	}
	_, err := mutants.List(t.Context(), mutants.Options{Dir: dir, Packages: []string{dir + "/..."}, Shard: 1, Shards: 2})
	assert.NoError(t, err)
}

func TestInputPastALimitIsRefused(t *testing.T) {
	nested := func(depth int) string {
		return "package a\n\nfunc _(n int) int { return " + strings.Repeat("(", depth) + "n + 1" + strings.Repeat(")", depth) + " }\n"
	}
	for want, source := range map[string]string{
		"nested more than 500": nested(501),
		"larger than 4 MiB":    "package a\n\n// " + strings.Repeat("x", 4<<20) + "\n",
	} {
		opts := mutants.Options{Dir: modtest.New(t, "-- a.go --\n"+source+"-- b.go --\n"+nested(400))}
		_, err := mutants.List(t.Context(), opts)
		assert.ErrorIs(t, err, mutants.ErrUsage)
		assert.ErrorContains(t, err, want)

		opts.Exclude = []string{"a.go"}
		result, err := mutants.List(t.Context(), opts)
		require.NoError(t, err)
		assert.NotEmpty(t, result.Outcomes)
	}
}
