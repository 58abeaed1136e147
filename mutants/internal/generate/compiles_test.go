package generate_test

import (
	"flag"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/redhanded-go/redhanded/mutants/internal/modtest"
	"github.com/redhanded-go/redhanded/mutants/operators"
)

var module = flag.String("module", "testdata/traps", "the module to generate mutants in")

// A mutant that compiled only in the woven build would get a verdict that go test never gives.
func TestEveryMutantCompilesAndKeepsLineNumbers(t *testing.T) {
	program := modtest.Load(t, *module)
	programs, ids := map[string]bool{}, map[string]bool{}
	for _, m := range modtest.Generate(t, program, modtest.Request(append(operators.All(), modtest.Reckless)...)) {
		f := program.Files[m.Edits[0].File]
		text := m.Apply(f.Name, f.Text)
		place := fmt.Sprintf("%s: %s: %s", f.Token.Position(f.Token.Pos(m.Edits[0].Start)), m.Operator, m.Edits[0].Text)
		assert.Empty(t, f.Package.CheckTexts(map[string]string{f.Name: text}), place)
		assert.Equal(t, strings.Count(f.Text, "\n"), strings.Count(text, "\n"), place)
		key := strings.Join(strings.Fields(text), "")
		assert.False(t, ids[m.ID] || programs[key] && m.Operator != modtest.Reckless.Name, "twice: %s", place)
		programs[key], ids[m.ID] = true, true
	}
}

func TestNoMutantLeavesANameUnusedOrACaseTwice(t *testing.T) {
	program := modtest.Load(t, modtest.New(t, `
-- a.go --
package a

func F(n int) bool {
	small := n < 5
	switch n {
	case 1, 2:
		return small
	}
	return false
}
`))
	f := program.Files["a.go"]
	for _, m := range modtest.Generate(t, program, modtest.Request(append(operators.All(), modtest.Reckless)...)) {
		text := m.Apply(f.Name, f.Text)
		assert.Empty(t, f.Package.CheckTexts(map[string]string{f.Name: text}), text)
	}
}
