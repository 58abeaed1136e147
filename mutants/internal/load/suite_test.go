package load_test

import (
	"os/exec"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/mutants/internal/modtest"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

func TestASuiteListsWhatGoTestRuns(t *testing.T) {
	dir := modtest.New(t, `
-- p/a_test.go --
package p_test

import "testing"

func TestOutside(*testing.T) {}

func Example_checked() {
	// Output:
}
-- p/b_test.go --
package p

import (
	"fmt"
	. "testing"
)

type suite struct{}

func Example() {
	fmt.Println(1)
	// Unordered output: 1
}
func Example_unchecked()    {}
func FuzzA(f *F)            { f.Fuzz(func(*T, int) {}) }
func TestZ(*T)              {}
func Test(*T)               {}
func Test_a(*T)             {}
func TestÉ(*T)              {}
func Testé(*T)              {}
func TestMain(*T)           {}
func BenchmarkA(*B)         {}
func (suite) TestMethod(*T) {}

var TestTable int
-- p/p.go --
package p

func TestInCode() {}
-- q/q_test.go --
package q

import "testing"

//line elsewhere.go:100
func TestMain(m *testing.M) { m.Run() }
func TestQ(*testing.T)      {}
`)
	cmd := exec.CommandContext(t.Context(), "go", "test", "-v", "-vet=off", "./...")
	cmd.Dir = dir
	out, err := cmd.Output()
	require.NoError(t, err, "%s", out)
	var ran, listed []string
	for _, match := range regexp.MustCompile(`(?m)^=== RUN +(\S+)`).FindAllStringSubmatch(string(out), -1) {
		ran = append(ran, match[1])
	}

	program := modtest.Load(t, dir)
	for _, s := range program.Suites {
		for _, test := range s.Tests {
			listed = append(listed, test.Name)
		}
	}
	require.Equal(t, ran, listed)
	assert.Equal(t, []mutant.Test{{Package: "example.com/m/q", Name: "TestQ", File: "q/q_test.go", Line: 7}}, program.Suites[1].Tests)
}
