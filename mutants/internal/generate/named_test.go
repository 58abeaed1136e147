package generate_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/mutants/internal/generate"
	"github.com/redhanded-go/redhanded/mutants/internal/modtest"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

func TestTheBlockOfAHandWrittenMutant(t *testing.T) {
	const source = `package p

import "strconv"

var limit = 3

func F(s string) (n int, err error) {
	if s == "" { n = 1; n *= 2 }
	switch s { case "a": n = 4 }
	n += limit
	return
}

func G() { _ = strconv.Itoa }
`
	program := modtest.Load(t, modtest.New(t, "-- p.go --\n"+source))
	const body = "{\n\tif s"
	// Each case has pairs of texts to find and replace, and the start of the block, or "" for none.
	for name, c := range map[string]struct {
		edits []string
		block string
	}{
		"in an inner block":     {[]string{"n = 1", "n = 10"}, "{ n = 10; n *= 2 }"},
		"two edits":             {[]string{"n = 1", "", "*= 2", "*= 200"}, "{ ; n *= 200 }"},
		"in two blocks":         {[]string{"n = 1", "", "n += limit", ""}, body},
		"in a case":             {[]string{"n = 4", "n = 5"}, body},
		"a brace moves":         {[]string{"n = 1;", "n = 1 } else {"}, "if s"},
		"a new variable":        {[]string{"n += limit", "m := limit; n += m"}, body},
		"a result is assigned":  {[]string{"n += limit", "m, err := strconv.Atoi(s); n += m"}, ""},
		"a result is hidden":    {[]string{"n = 1;", "m, err := strconv.Atoi(s); n = m; _ = err;"}, "{ m, err :="},
		"a label":               {[]string{"n += limit", "goto end; end:"}, ""},
		"outside any function":  {[]string{"= 3", "= 4"}, ""},
		"in two functions":      {[]string{"n = 1", "", "Itoa", "Atoi"}, ""},
		"a type error":          {[]string{"n = 1", "n = s"}, ""},
		"an import goes unused": {[]string{"_ = strconv.Itoa", ""}, ""},
		"in a condition":        {[]string{`s == ""`, "false"}, "if false {"},
		"the if is split":       {[]string{`s == "" {`, "false {}; m := 1; if m > 0 {"}, "{\n\tif false"},
	} {
		t.Run(name, func(t *testing.T) {
			m := &generate.Mutant{}
			for i := 0; i < len(c.edits); i += 2 {
				start := strings.Index(source, c.edits[i])
				m.Edits = append(m.Edits, mutant.Edit{File: "p.go", Start: start, End: start + len(c.edits[i]), Text: c.edits[i+1]})
			}
			got := generate.WithBlockChange(program, m)
			require.Equal(t, c.block != "", got.Switchable)
			if got.Switchable {
				change := got.Changes[0]
				assert.True(t, strings.HasPrefix(change.Text, c.block), change.Text)
				assert.Equal(t, m.Apply("p.go", source), change.File.Splice(change.File.Syntax, change.Node(), change.Text)+"\n")
			}
		})
	}

	t.Run("an import becomes blank", func(t *testing.T) {
		spec, use := strings.Index(source, `"strconv"`), strings.Index(source, "_ = strconv.Itoa")
		m := &generate.Mutant{}
		m.Edits = []mutant.Edit{{File: "p.go", Start: spec, End: spec, Text: "_ "}, {File: "p.go", Start: use, End: use + len("_ = strconv.Itoa")}}
		got := generate.WithBlockChange(program, m)
		require.True(t, got.Switchable)
		assert.Equal(t, "{  }", got.Changes[0].Text)
	})
}
