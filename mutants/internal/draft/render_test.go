package draft

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/mutants/internal/draft/search"
	"github.com/redhanded-go/redhanded/mutants/internal/generate"
	"github.com/redhanded-go/redhanded/mutants/internal/modtest"
	"github.com/redhanded-go/redhanded/mutants/operators"
)

func TestTablesFollowTheHabitsOfThePackage(t *testing.T) {
	program := modtest.Load(t, modtest.New(t, `
-- m.go --
package m

func Parse(text string) bool { return len(text) > 3 }
-- m_test.go --
//go:build !slow

package m_test

import "testing"

func TestParse(*testing.T) {}
`))
	parse := func(text, message, sentinel string) search.Case {
		c := search.Case{Message: message, Kills: []search.Kill{{}}, Script: search.Script{
			Func: "Parse", Call: "m.Parse(tt.text)", Results: []string{"got", "err"},
			Inputs: []search.Input{{Name: "text", Type: "string", Value: text, Typed: text}},
		}}
		c.Checks = []search.Check{{Kind: search.Fails, Expr: "err", Want: search.Input{Value: "true"}}}
		if message == "" {
			c.Checks[0].Want.Value = "false"
			c.Checks = append(c.Checks, search.Check{Expr: "got", Want: number("", "3"), Main: true})
		} else if sentinel != "" {
			c.Checks = append(c.Checks, search.Check{Kind: search.Is, Expr: "err", Want: search.Input{Value: sentinel}})
		}
		return c
	}
	s := &sheet{
		style:   styleOf(program.Targets[0]),
		imports: map[string]string{"m": "example.com/m", "testing": "testing", "errors": "errors", "require": testify + "require"},
		mutants: modtest.Generate(t, program, modtest.Request(operators.Default()...)),
	}
	s.mutants = slices.DeleteFunc(s.mutants, func(m *generate.Mutant) bool { return m.Operator != "boundary" })
	tables := s.tabulate([]search.Case{
		parse(`""`, "m: no text", "m.ErrEmpty"), parse(`"abc"`, "", ""), parse(`"%d/\n"`, `m: unknown verb "%d"`, ""),
	})
	text, err := s.render(tables)
	require.NoError(t, err)
	assert.Equal(t, header+`package m_test

import (
	"errors"
	"testing"

	"example.com/m"
)

func TestParseEdgeCases(t *testing.T) {
	tests := []struct {
		name    string
		text    string
		want    int
		wantErr bool
		wantIs  error
	}{
		{name: "len(text) is exactly 3", text: "abc", want: 3},
		{name: "empty text: no text", text: "", wantErr: true, wantIs: m.ErrEmpty},
		{name: "unknown verb", text: "%d/\n", wantErr: true},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			got, err := m.Parse(tt.text)
			if (err != nil) != tt.wantErr {
				t.Fatalf("Parse(%q) error = %v, want an error: %t", tt.text, err, tt.wantErr)
			}
			if tt.wantIs != nil && !errors.Is(err, tt.wantIs) {
				t.Fatalf("Parse(%q) error = %v, want %v", tt.text, err, tt.wantIs)
			}
			if err != nil {
				return
			}
			if got != tt.want {
				t.Errorf("Parse(%q) = %v, want %v", tt.text, got, tt.want)
			}
		})
	}
}
`, text)

	s.style.assert, s.style.require = "require", "require"
	s.style.tags = tagsUsed(program.Targets[0], []string{"other", "slow"})
	text, err = s.render(tables)
	require.NoError(t, err)
	assert.Contains(t, text, "\n//go:build slow\n")
	assert.Contains(t, text, `"github.com/stretchr/testify/require"`)
	assert.Contains(t, text, "require.ErrorIs(t, err, tt.wantIs)")
	assert.Contains(t, text, "require.Equal(t, tt.want, got)")
	assert.NotContains(t, text, `"errors"`)
}

func TestOneLineLeavesStringsAsTheyAre(t *testing.T) {
	script := search.Script{
		Inputs: []search.Input{
			{Name: "text", Type: "string", Value: `"tt.list $1"`}, {Name: "list", Type: "[]int", Value: "[]int{1, 2}"},
		},
		Setup: []search.Statement{{Text: "v, err := Parse(tt.text)", Fails: true}},
		Call:  "v.Add(tt.list...)",
	}
	assert.Equal(t, `v, _ := Parse("tt.list $1"); v.Add(1, 2)`, oneLine(script))
}
