package mutants_test

import (
	"bytes"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/mutants"
	"github.com/redhanded-go/redhanded/mutants/internal/modtest"
	"github.com/redhanded-go/redhanded/mutants/mutant"
	"github.com/redhanded-go/redhanded/mutants/report"
)

const matrixModule = `-- a.go --
package a

var table []int

func Table() []int {
	if table == nil {
		table = []int{2 + 3}
	}
	return table
}

func Sum(a, b int) int { return a + b }
-- a_test.go --
package a

import (
	"os"
	"testing"
)

var ready bool

func TestFillsTable(t *testing.T) { Table(); ready = true }

// In a full run the table is already filled, so this test does not reach the mutant.
func TestReadsTable(t *testing.T) {
	if Table()[0] != 5 {
		t.Fail()
	}
}

func TestPanics(t *testing.T) { _ = make([]int, Sum(1, 2)) }

func TestSum(t *testing.T) {
	want, _ := os.ReadFile("want")
	if want[0] == '3' && Sum(1, 2) != 3 {
		t.Fail()
	}
}

func TestWeak(t *testing.T)    { Sum(1, 2) }
func TestApart(t *testing.T)   {}
func TestSkipped(t *testing.T) { t.Skip() }

func TestDependent(t *testing.T) {
	if !ready || Sum(1, 2) != 3 {
		t.Fail()
	}
}
-- want --
3
`

func testNames(tests []mutant.Test) (names []string) {
	for _, test := range tests {
		names = append(names, test.Name)
	}
	return names
}

func TestMatrixRunsEachTestByItself(t *testing.T) {
	dir := modtest.New(t, matrixModule)
	progressed := false
	opts := mutants.Options{
		Dir: dir, Operators: []string{"arithmetic"}, Cache: t.TempDir(),
		Progress: func(int, int) { progressed = true },
	}
	run := func() *mutant.Result {
		progressed = false
		result, err := mutants.Run(t.Context(), opts)
		require.NoError(t, err)
		require.Len(t, result.Outcomes, 2)
		return result
	}
	plain := run()
	assert.Nil(t, plain.Matrix)
	assert.Contains(t, testNames(plain.Tests), "TestApart")

	opts.Matrix = true
	result := run()
	assert.Equal(t, []string{"TestSkipped", "TestDependent"}, testNames(result.Matrix.Excluded))
	assert.Equal(t, []string{"TestReadsTable"}, testNames(result.Outcomes[0].Row.Killers))
	assert.Equal(t, []string{"TestPanics", "TestSum"}, testNames(result.Outcomes[1].Row.Killers))
	for i, o := range result.Outcomes {
		assert.Equal(t, plain.Outcomes[i].Status, o.Status)
		assert.Equal(t, o.Row.Killers, o.KilledBy)
		assert.Empty(t, o.Row.Unknown)
	}
	if testing.Short() {
		return
	}

	t.Run("each cell agrees with go test", func(t *testing.T) {
		for _, o := range result.Outcomes {
			compareRow(t, result, o)
		}
	})
	t.Run("it is cached until an input changes", func(t *testing.T) {
		assert.Equal(t, result.Outcomes, run().Outcomes)
		assert.False(t, progressed)
		modtest.Write(t, dir, "-- want --\nanything\n")
		assert.Equal(t, []string{"TestPanics"}, testNames(run().Outcomes[1].Row.Killers))
	})
}

// compareRow compares each cell of a row with a run of its test on the mutated source,
// which must be a module of one package. It returns the number of cells.
func compareRow(t *testing.T, result *mutant.Result, o mutant.Outcome) (cells int) {
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS(result.Root)))
	for _, file := range o.Files() {
		require.NoError(t, os.WriteFile(filepath.Join(dir, file), []byte(o.Apply(file, result.Sources[file])), 0o666))
	}
	inCopy := func(args ...string) error {
		cmd := exec.CommandContext(t.Context(), args[0], args[1:]...)
		cmd.Dir = dir
		return cmd.Run()
	}
	require.NoError(t, inCopy("go", "test", "-vet=off", "-c", "-o", "a.test"))
	for _, test := range result.Tests {
		if !slices.Contains(result.Matrix.Excluded, test) && !slices.Contains(o.Row.Unknown, test) {
			fails := inCopy("./a.test", "-test.timeout=10s", "-test.run=^"+test.Name+"$") != nil
			assert.Equal(t, fails, slices.Contains(o.Row.Killers, test), "%s with %s", test.Name, o.ID)
			cells++
		}
	}
	return cells
}

var matrixReport = flag.String("matrix", "", "the JSON report of a run with --matrix on a module of one package")

func TestSampleOfAMatrix(t *testing.T) {
	if *matrixReport == "" {
		t.Skip("skipped the sample: -matrix names no report")
	}
	data, err := os.ReadFile(*matrixReport)
	require.NoError(t, err)
	result, err := report.ReadJSON(bytes.NewReader(data))
	require.NoError(t, err)
	// Plain go test has no limit on memory, so a mutant that ran past a limit is left out.
	rows := slices.DeleteFunc(slices.Clone(result.Outcomes), func(o mutant.Outcome) bool {
		return o.Row == nil || o.Status == mutant.Timeout
	})
	require.NotEmpty(t, rows)
	slices.SortFunc(rows, func(a, b mutant.Outcome) int { return strings.Compare(a.ID, b.ID) }) // IDs are hashes
	cells, kills := 0, 0
	for _, o := range rows[:min(30, len(rows))] {
		cells += compareRow(t, result, o)
		kills += len(o.Row.Killers)
	}
	t.Logf("%d cells, of which %d are kills", cells, kills)
}
