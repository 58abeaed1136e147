package draft

import (
	"fmt"
	"go/parser"
	"go/token"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/mutants/internal/draft/search"
	"github.com/redhanded-go/redhanded/mutants/internal/generate"
	"github.com/redhanded-go/redhanded/mutants/internal/modtest"
	"github.com/redhanded-go/redhanded/mutants/operators"
)

func TestADraftIsBuiltOnlyWithTheCodeThatItTests(t *testing.T) {
	program := modtest.Load(t, modtest.New(t, fmt.Sprintf(`
-- %[1]s.go --
package m

type T struct{}

func Plain(n int) bool { return n > 1 }
-- page_%[1]s.go --
package m

func page(n int) bool { return n > 2 }
-- word_size_%[1]s_%[2]s.go --
package m

func (T) Word() {}
-- tagged.go --
%[3]s
package m

const Tagged = 1
`, runtime.GOOS, runtime.GOARCH, "\ufeff//go:build !lean || full\r\n\r")))
	s := &sheet{files: program.Targets[0].Files, mutants: modtest.Generate(t, program, modtest.Request(operators.Default()...))}
	for _, c := range []struct{ mutated, uses, want string }{
		{"Plain", "Plain(T{})", ""},
		{"page", "Plain(1)", runtime.GOOS},
		{"page", "m.T{}.Word()", runtime.GOOS + " && " + runtime.GOARCH},
		{"Plain", "Plain(m.Tagged)", "!lean || full"},
		{"page", "Plain(Tagged)", runtime.GOOS + " && (!lean || full)"},
	} {
		file, err := parser.ParseFile(token.NewFileSet(), "", "package m; var x = "+c.uses, 0)
		require.NoError(t, err)
		kill := search.Kill{Mutant: slices.IndexFunc(s.mutants, func(m *generate.Mutant) bool { return m.Func == c.mutated })}
		if c.want != "" {
			c.want = "//go:build " + c.want + "\n\n"
		}
		assert.Equal(t, c.want, s.buildLine(file, []*table{{rows: []*row{{Case: search.Case{Kills: []search.Kill{kill}}}}}}), c.uses)
	}
}
