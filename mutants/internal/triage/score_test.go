package triage_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/redhanded-go/redhanded/mutants/internal/triage"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// marked matches the code of a mutant, as in «negate differed a < b».
var marked = regexp.MustCompile(`«(\w+) (unreached|same|differed|killed) (.*?)»`)

// outcomes returns the source of a file with one function, and the mutants that are marked in it.
func outcomes(file, text string) (source string, list []mutant.Outcome) {
	source = "package p; " + text
	name := regexp.MustCompile(`func (\w+)`).FindStringSubmatch(text)[1]
	for marked.MatchString(source) {
		mark := marked.FindStringSubmatch(source)
		start := strings.Index(source, mark[0])
		source = strings.Replace(source, mark[0], mark[3], 1)
		var o mutant.Outcome
		o.Mutant = mutant.Mutant{Func: name, Operator: mark[1], Before: mark[3]}
		o.Edits = []mutant.Edit{{File: file, Start: start, End: start + len(mark[3])}}
		o.Verdict = map[string]mutant.Verdict{
			"unreached": {Status: mutant.NoCoverage},
			"same":      {Status: mutant.Survived, Reason: same},
			"differed":  {Status: mutant.Survived, Reason: differed},
			"killed":    {Status: mutant.Killed},
		}[mark[2]]
		list = append(list, o)
	}
	return source, list
}

func TestWhichOfTwoGapsComesFirst(t *testing.T) {
	for name, c := range map[string]struct{ first, second string }{
		"a branch on an input, or on state": {
			`func F(s string) { n := len(s); if n > 9 «branch unreached { g() }» }`,
			`func F(s string) { n := len(s); n--; if n > 9 «branch unreached { g() }» }`,
		},
		"the error of a call with an input, or without": {
			`func F(s string) { if err := g(s); err != nil «branch unreached { return }» }`,
			`func F(s string) { if err := g("x"); err != nil «branch unreached { return }» }`,
		},
		"a later check, or a precondition": {
			`func f(n int) { f(1); if n < 0 «branch unreached { return }» }`,
			`func f(n int) { if n < 0 «branch unreached { return }»; f(1) }`,
		},
		"a case, or the default": {
			`func F() { switch x { «branch unreached case 1: g()» } }`,
			`func F() { switch x { «branch unreached default: g()» } }`,
		},
		"a function that is used, or not": {
			`func f() { «statement unreached g()» }; var _ = f`,
			`func f() { «statement unreached g()» }`,
		},
		"a function with lax tests, or with strict ones": {
			`func F() { x = «arithmetic differed a + b»; g(); h() }`,
			`func F() { x = «arithmetic differed a + b»; «statement killed g()»; «statement killed h()» }`,
		},
		"a dropped input, or dropped state": {
			`func F(a int) { «statement differed x = a»; «statement killed g()» }`,
			`func F(a int) { «statement differed x = b»; «statement killed g()» }`,
		},
		"a value, or a reset": {
			`func F() { «statement same x = y» }`,
			`func F() { «statement same x = x[:0]» }`,
		},
		"a branch, or a shortcut": {
			`func F() { if «negate differed x» { g() } }`,
			`func F() { if «negate differed x» { return } }`,
		},
		"a branch, or one that only makes room": {
			`func F() { if «negate differed x» { y = z } }`,
			`func F() { if «negate differed x» { y = make([]int, 0, 9) } }`,
		},
		"a character, or a number": {
			`func f(c int) { if «boundary same c < 'a'» { f(0) } }`,
			`func f(c int) { if «boundary same c < 97» { f(0) } }`,
		},
		"an argument for another package, or for private code": {
			`func F() { q.G(«arithmetic differed a + b») }`,
			`func F() { g(«arithmetic differed a + b») }`,
		},
		"a result, or one beside an error": {
			`func F() (int, error) { return «literal differed 0», nil }`,
			`func F() (int, error) { return «literal differed 0», ErrBad }`,
		},
		"a name that only looks like logging": {
			`func Login() { «statement differed g()» }`,
			`func LogAll() { «statement differed g()» }`,
		},
	} {
		// A tie would put the file a first.
		a, second := outcomes("a/a.go", c.second)
		b, first := outcomes("b/b.go", c.first)
		r := &mutant.Result{Sources: map[string]string{"a/a.go": a, "b/b.go": b}, Outcomes: append(second, first...)}
		triage.Rank(r)
		assert.Equal(t, "b/b.go", r.Gaps()[0].Mutants[0].Edits[0].File, name)
	}
}
