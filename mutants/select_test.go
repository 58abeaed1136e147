package mutants_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/mutants"
	"github.com/redhanded-go/redhanded/mutants/internal/modtest"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

const selection = `
-- mutants.toml --
mutant = [{name = "sql", file = "sql/q.sql", text = "1", replace = "2"}, {name = "stale", find = "gone", replace = "0"}]
-- sql/q.sql --
1
-- a/mutants.toml --
mutant = [{name = "inA", find = "n < 1", replace = "true"}, {name = "never", find = "n < 9", replace = "true"}]
-- a/a.go --
package a

func A(n int) bool { return n < 1 }

func Ignored(n int) bool { return n < 2 } //mutate:ignore why
-- a/never.go --
//go:build never

package a

func Never(n int) bool { return n < 9 }
-- b/b.go --
package b

func B(n int) bool { return n < 3 }
`

// listed gives each mutant by its name or function, with any status but Pending.
func listed(result *mutant.Result) string {
	var names []string
	for _, o := range result.Outcomes {
		name := o.ID
		if o.Generated() {
			name = o.Func
		}
		names = append(names, strings.TrimSuffix(name+":"+string(o.Status), ":Pending"))
	}
	return strings.Join(names, " ")
}

// A mutant that is not chosen cannot fail the gate.
func TestWhichMutantsAreChosen(t *testing.T) {
	dir := modtest.New(t, selection)
	list := func(opts mutants.Options) *mutant.Result {
		opts.Dir, opts.Operators = dir, []string{"boundary"}
		result, err := mutants.List(t.Context(), opts)
		require.NoError(t, err)
		return result
	}
	all := list(mutants.Options{})
	require.Equal(t, "A inA Ignored:Ignored never:Ignored B stale:CompileError sql", listed(all))
	a, b := all.Outcomes[0].ID, all.Outcomes[4].ID
	earlier := &mutant.Result{Outcomes: []mutant.Outcome{
		{Mutant: mutant.Mutant{ID: a}, Verdict: mutant.Verdict{Status: mutant.Killed}},
		{Mutant: mutant.Mutant{ID: b}, Verdict: mutant.Verdict{Status: mutant.NoCoverage}},
		{Mutant: mutant.Mutant{ID: "sql"}, Verdict: mutant.Verdict{Status: mutant.Survived}},
	}}
	extra := all.Outcomes[2].Mutant
	extra.ID, extra.Operator = "extra", mutant.RevertOperator
	for want, opts := range map[string]mutants.Options{
		"inA never:Ignored stale:CompileError sql": {Only: mutants.Named},
		"A Ignored:Ignored B":                      {Only: mutants.Generated},
		"B stale:CompileError sql":                 {Packages: []string{"./b"}, Tests: []string{"./a"}},
		"B":                                        {Only: mutants.Generated, Exclude: []string{"a"}},
		"inA B":                                    {Only: mutants.Generated, IDs: []string{"inA", b}},
		"A":                                        {Only: mutants.Named, IDs: []string{a}},
		"B sql":                                    {SurvivorsOf: earlier},
		"sql":                                      {SurvivorsOf: earlier, IDs: []string{a, "sql"}},
		"":                                         {SurvivorsOf: &mutant.Result{}},
		"inA B.":                                   {Shard: 1, Shards: 3},
		"extra:Ignored B":                          {IDs: []string{b}, Extra: []mutant.Mutant{extra}},
	} {
		assert.Equal(t, strings.TrimSuffix(want, "."), listed(list(opts)))
	}

	sources := func(opts mutants.Options) string { opts.Shards = 2; return list(opts).Shard.Sources }
	first := sources(mutants.Options{})
	assert.Equal(t, first, sources(mutants.Options{Shard: 1}))
	assert.NotEqual(t, first, sources(mutants.Options{Only: mutants.Named}))
	modtest.Write(t, dir, "-- b/b_test.go --\npackage b\n")
	assert.NotEqual(t, first, sources(mutants.Options{}))
}

func TestANamedMutantGoesWithTheDirectoryThatItEdits(t *testing.T) {
	t.Parallel()
	dir := modtest.New(t, `
-- mutants.toml --
mutant = [{name = "far", file = "a/a.go", find = "1", replace = "b.B"}]
-- root.go --
package m
-- a/mutants.toml --
mutant = [{name = "never", find = "9", replace = "0"}]
-- a/a.go --
package a

var A = 1
-- a/never.go --
//go:build never

package a

var Never = 9
-- ab/b.go --
package b

var B = 2
-- docs/mutants.toml --
mutant = [{name = "text", file = "a.txt", text = "1", replace = "2"}]
-- docs/a.txt --
1
-- none/mutants.toml --
mutant = [{name = "unbuilt", find = "9", replace = "0"}]
-- none/never.go --
//go:build never

package none

var Never = 9
`)
	for patterns, want := range map[string]string{
		"./...":            "far never:Ignored text unbuilt:Ignored",
		"./a ./ab":         "far never:Ignored",
		"./a/... ./ab":     "far never:Ignored",
		"example.com/m/a":  "far never:Ignored",
		"./ab/... ./...ab": "",
		".":                "",
	} {
		result, err := mutants.List(t.Context(), mutants.Options{Dir: dir, Only: mutants.Named, Packages: strings.Fields(patterns)})
		require.NoError(t, err)
		assert.Equal(t, want, listed(result), patterns)
		if patterns == "./..." {
			assert.Contains(t, result.Outcomes[0].Apply("a/a.go", result.Sources["a/a.go"]), `"example.com/m/ab"`)
		}
	}
}

func TestOptionsReachGoTest(t *testing.T) {
	assert.Empty(t, mutants.Options{}.GoFlags())
	opts := mutants.Options{Tags: []string{"a", "b"}, Race: true, Short: true, BuildFlags: []string{"-x"}, TestFlags: []string{"-v"}}
	assert.Equal(t, []string{"-tags=a,b", "-race", "-short", "-x", "-v"}, opts.GoFlags())
}

func TestARunNamesWhatItLeavesOut(t *testing.T) {
	t.Parallel()
	dir := modtest.New(t, selection+"-- tools/go.mod --\nmodule tools\n-- tools/t.go --\npackage t\n-- a/testdata/go.mod --\n")
	for patterns, want := range map[string][]string{"./...": {"a/never.go", "tools"}, "./a": {"a/never.go"}, "./b": nil} {
		result, err := mutants.List(t.Context(), mutants.Options{Dir: dir, Packages: []string{patterns}})
		require.NoError(t, err)
		var paths []string
		for _, left := range result.LeftOut {
			paths = append(paths, left.Path)
		}
		assert.Equal(t, want, paths, patterns)
	}
}
