package mutants_test

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/mutants"
	"github.com/redhanded-go/redhanded/mutants/internal/modtest"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

const slowModule = `-- a.go --
package a

func Sum(a, b int) int { return a + b }
-- a_test.go --
package a

import (
	"os"
	"testing"
	"time"
)

func TestWeak(t *testing.T) { Sum(1, 2) }

func TestSlow(t *testing.T) {
	if file := os.Getenv("SHARED"); file != "" {
		os.WriteFile(file, nil, 0o666)
	}
	time.Sleep(100 * time.Millisecond)
	if Sum(1, 2) != 3 {
		t.Error("wrong sum")
	}
}
`

func TestRunsAtOnceCountOnlyIfTheyShareNothing(t *testing.T) {
	if testing.Short() {
		t.Skip("skipped the slow test: -short")
	}
	opts := mutants.Options{
		Dir: modtest.New(t, slowModule), Operators: []string{"arithmetic"}, NoCache: true, AtOnce: true,
	}
	// Only the ordinary runs find all the covering tests.
	for shared, covering := range map[string]string{"": "[TestSlow]", filepath.Join(t.TempDir(), "f"): "[TestWeak TestSlow]"} {
		t.Setenv("SHARED", shared)
		result, err := mutants.Run(t.Context(), opts)
		require.NoError(t, err)
		o := result.Outcomes[0]
		assert.Equal(t, mutant.Killed, o.Status)
		assert.Contains(t, o.Reason, "wrong sum")
		assert.Equal(t, []string{"TestSlow"}, testNames(o.KilledBy))
		assert.Equal(t, covering, fmt.Sprint(testNames(o.CoveredBy)))
	}
}
