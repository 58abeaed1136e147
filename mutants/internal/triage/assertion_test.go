package triage_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/mutants/internal/triage"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

func TestAnAssertionIsAskedForOnlyIfAChangedValueReachedATest(t *testing.T) {
	for _, c := range []struct {
		code, test, reason string
		want               bool
	}{
		{"func F() int { return a + b }", "F()", differed, true},
		{"func (T) F() (int, error) { defer g(); return (a + b), nil }", "p.T{}.F()", differed, true},
		{"func F() (n int) { return a + b }", "F()", differed, true},

		{"func F() int { return a + b }", "F()", same, false},
		{"func F() int { return a + b }", "F()", "the tests pass with it", false},
		{"func F() int { return a + b }; var c = F()", "F()", differed, false},
		{"func F() int { return a + b }", "F(); G(F)", differed, false},
		{"func F() bool { return a + b > 0 }", "F()", differed, false},
		{"func F() int { g(a + b); return 0 }", "F()", differed, false},
		{"func F() { g(func() int { return a + b }) }", "F()", differed, false},
		{"func F() (n int) { defer reset(&n); return a + b }", "F()", differed, false},
		{"func (T) F() int { return a + b }", "G()", differed, false},
		{"func (T) Len() int { return a + b }", "T{}.Len()", differed, false},
	} {
		texts := map[string]string{"p.go": "package p; " + c.code, "p_test.go": "package p; func Test() {" + c.test + "}"}
		files := map[string]*ast.File{}
		for name, text := range texts {
			var err error
			files[name], err = parser.ParseFile(token.NewFileSet(), name, text, 0)
			require.NoError(t, err)
		}
		o := missed("F", "arithmetic", "a + b", "a - b", c.reason)
		o.Edits[0].Start = strings.Index(texts["p.go"], o.Before)
		o.Edits[0].End = o.Edits[0].Start + len(o.Before)
		r := &mutant.Result{Sources: texts, Outcomes: []mutant.Outcome{o}}
		triage.AskForAssertions(r, files)
		triage.Rank(r)
		assert.Equal(t, c.want, strings.Contains(r.Gaps()[0].Advice, "assertion"), "%+v", c)
	}
}
