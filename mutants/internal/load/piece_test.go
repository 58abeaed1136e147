package load_test

import (
	"flag"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/redhanded-go/redhanded/mutants/internal/load"
	"github.com/redhanded-go/redhanded/mutants/internal/modtest"
	"github.com/redhanded-go/redhanded/mutants/operators"
)

var module = flag.String("module", "testdata/pieces", "the module in which to compare the checks of pieces with those of wholes")

func TestPiecesProveWhatWholesDo(t *testing.T) {
	describe := func(program *load.Program) (lines []string) {
		for _, m := range modtest.Generate(t, program, modtest.Request(append(operators.All(), modtest.Reckless)...)) {
			f := program.Files[m.Edits[0].File]
			var uses []string
			for _, c := range m.Changes {
				uses = append(uses, fmt.Sprint(program.Fset.Position(c.Node().Pos()), " ", c.Text))
			}
			slices.Sort(uses)
			lines = append(lines, fmt.Sprintf("%s %q %v %q", f.Token.Position(f.Token.Pos(m.Edits[0].Start)), m.Edits[0].Text, m.Switchable, uses))
		}
		return lines
	}
	reference := modtest.Load(t, *module)
	reference.CheckWholes()
	assert.Equal(t, describe(reference), describe(modtest.Load(t, *module)))
}
