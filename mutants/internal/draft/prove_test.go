package draft

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/mutants"
	"github.com/redhanded-go/redhanded/mutants/internal/draft/search"
	"github.com/redhanded-go/redhanded/mutants/internal/generate"
	"github.com/redhanded-go/redhanded/mutants/internal/modtest"
	"github.com/redhanded-go/redhanded/mutants/internal/workspace"
)

func number(name, value string) search.Input {
	return search.Input{Name: name, Type: "int", Value: value, Typed: value}
}

// claim returns a case that says that fn(n) is want, and that this kills a mutant.
func claim(fn, n, want string, mutant int) search.Case {
	return search.Case{
		Script: search.Script{Func: fn, Inputs: []search.Input{number("n", n)}, Call: fn + "(tt.n)", Results: []string{"got"}},
		Checks: []search.Check{{Expr: "got", Want: number("", want), Main: true}},
		Kills:  []search.Kill{{Mutant: mutant, By: []int{0}, Gives: "1", Instead: want}},
	}
}

func TestOnlyProvenCasesAreKept(t *testing.T) {
	if testing.Short() {
		t.Skip("the proof runs the go command many times")
	}
	dir := modtest.New(t, `
-- m.go --
package m

var calls int

func Fee(n int) int {
	if n >= 10 {
		return 0
	}
	return 1
}

func Tax(n int) int {
	if n >= 20 {
		return 0
	}
	return 1
}

func Tip(n int) int {
	if calls++; n >= 30 {
		return calls
	}
	return 0
}

func Toll(n int) bool { return n >= 40 }
`)
	opts := Options{Options: mutants.Options{Dir: dir, Warn: func(string) {}}}
	result := &Result{Notes: map[string]Note{}}
	var boundaries []*generate.Mutant
	require.NoError(t, with(t.Context(), opts, nil, func(w *workspace.Workspace) error {
		d := &drafter{Options: opts, Workspace: w, pkg: w.Program.Targets[0], dir: ".", result: result}
		all, err := d.generate(t.Context(), nil)
		require.NoError(t, err)
		boundaries = slices.DeleteFunc(all, func(m *generate.Mutant) bool { return m.Operator != "boundary" })
		require.Len(t, boundaries, 4)
		s := &sheet{style: styleOf(d.pkg), imports: map[string]string{"testing": "testing"}, mutants: boundaries}
		return d.prove(t.Context(), s, []search.Case{
			claim("Fee", "10", "0", 0), claim("Tax", "21", "0", 1), claim("Tip", "30", "1", 2), claim("Toll", "40", "1", 3),
		})
	}))

	assert.Equal(t, Note{Drafted, "`Fee(10)` gives 0, and with the mutant 1"}, result.Notes[boundaries[0].ID])
	assert.Contains(t, result.Notes[boundaries[1].ID].Text, "does not kill the mutant")
	assert.Contains(t, result.Notes[boundaries[2].ID].Text, "does not always pass")
	assert.Contains(t, result.Notes[boundaries[3].ID].Text, "does not pass go vet")
	require.Len(t, result.Files, 1)
	assert.Equal(t, File{Name: "draft_test.go", Tests: 1, Kills: 1, Text: header + `package m

import "testing"

func TestFee(t *testing.T) {
	got := Fee(10)
	if want := 0; got != want {
		t.Errorf("Fee() = %v, want %v", got, want)
	}
}
`}, result.Files[0])
	assert.NoFileExists(t, filepath.Join(dir, "draft_test.go"))
}
