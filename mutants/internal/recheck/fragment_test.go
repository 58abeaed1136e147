package recheck_test

import (
	"flag"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/redhanded-go/redhanded/mutants/internal/modtest"
	"github.com/redhanded-go/redhanded/mutants/internal/recheck"
	"github.com/redhanded-go/redhanded/mutants/operators"
)

var module = flag.String("module", "testdata/fragments", "the module in which to compare the checks of fragments with full checks")

func TestFragmentChecksAgreeWithFullChecks(t *testing.T) {
	describe := func(full bool) (lines []string) {
		program := modtest.Load(t, *module)
		req := modtest.Request(append(operators.All(), modtest.Reckless)...)
		if full {
			req.Checker = recheck.New(program)
			req.Checker.CheckInFull()
		}
		for _, m := range modtest.Generate(t, program, req) {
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
	assert.Equal(t, describe(true), describe(false))
}
