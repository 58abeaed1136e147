package draft

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/redhanded-go/redhanded/mutants/internal/modtest"
)

func TestTheHarnessCallsOnlyWhatItShould(t *testing.T) {
	pkg := modtest.Load(t, modtest.New(t, `
-- m.go --
package m

type Set[T comparable] map[T]bool

func (s *Set[T]) Add(T)             {}
func (s Set[T]) Error() string      { return "" }
func First[S ~[]E, E any](s S) E    { return s[0] }
func Join[T ~string](a, b T) T      { return a + b }
func Show[T interface{ Show() }](T) {}
func private()                      {}
`)).Targets[0]
	api := findAPI(pkg, styleOf(pkg), func(string) bool { return false })
	harness := api.harness("example.com/m/rt", "dir")
	for _, value := range []string{"(*Set[int]).Add", "First[[]int, int]", "Join[string]"} {
		assert.Contains(t, harness, "Value: "+value+",")
	}
	assert.Len(t, api.funcs, 3)
	assert.Empty(t, api.obstacle("Set.Add"))
	assert.Equal(t, "Show is not called, because it has a type parameter that no basic type fits", api.obstacle("Show"))
	assert.Equal(t, "no exported function leads to private", api.obstacle("private"))
}
