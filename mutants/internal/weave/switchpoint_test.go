package weave

import (
	"fmt"
	"go/ast"
	"go/parser"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/mutants/internal/generate"
	"github.com/redhanded-go/redhanded/mutants/internal/modtest"
	"github.com/redhanded-go/redhanded/mutants/mutant"
	"github.com/redhanded-go/redhanded/mutants/operators"
)

var formNames = [...]string{"mark", "statement", "block", "header", "clause", "value", "condition", "pick"}

// describePoints says where a mutant is woven, and what reaching it shows.
func describePoints(w *Woven, mutant int) string {
	if !w.Traced(mutant) {
		return "nowhere"
	}
	var places []string
	for _, v := range w.variants[mutant] {
		reached := Coverage{}
		v.point.addTo(reached, 1)
		shows := map[Reach]string{Same: ", checked", Differed: ", always differs"}[reached[mutant]]
		places = append(places, fmt.Sprintf("%s%s: %s", formNames[v.point.form], shows, v.point.file.Source(v.point.node())))
	}
	return strings.Join(places, " | ")
}

const pointPreamble = `package a

import (
	clock "time"
	"unsafe"
)

type (
	T struct{ n int }
	N int
)

var global int
var raw unsafe.Pointer

func call() int      { return 0 }
func use(...any)     {}
func (n *N) bump() int { return 0 }
`

// Each case is the body of a function, with the code to change between ‹ and ›.
var pointCases = map[string]struct{ body, with, want string }{
	"a sum":                    {"use(‹n + 1›)", "n - 1", "value, checked: n + 1"},
	"a float":                  {"use(‹f + 1›)", "f - 1", "value: f + 1"},
	"a pointer":                {"func() *int { return ‹p› }()", "nil", "value, checked: p"},
	"through unsafe":           {"use(‹*(*int)(raw) + 1›)", "n", "value: *(*int)(raw) + 1"},
	"another package's type":   {"use(‹clock.Duration(n) + 1›)", "clock.Duration(n)", "value, checked: clock.Duration(n) + 1"},
	"a shadowed type":          {"m := N(n); type N string; use(‹m + 1›)", "m", "statement: use(m + 1)"},
	"a call is lost":           {"use(‹n + call()›)", "n", "statement: use(n + call())"},
	"a call is gained":         {"use(‹n + 1›)", "n + call()", "statement: use(n + 1)"},
	"a call in a declaration":  {"m := ‹n + call()›; use(m)", "n", "value: n + call()"},
	"recover in a declaration": {"m := ‹recover()›; use(m)", "any(n)", "block: { m := recover(); use(m) }"},
	"a constant":               {"use(n * ‹2›)", "3", "pick, always differs: 2"},
	"a constant's own type":    {"func() any { return ‹2› }()", "2.5", "value: 2"},
	"an operand of a test":     {"use(n + ‹1› > 3)", "2", "condition, checked: n + 1 > 3"},
	"an operand beside a call": {"use(n + ‹1› > call())", "2", "pick, always differs: 1"},
	"a comparison":             {"use(‹n > 1›)", "n >= 1", "condition, checked: n > 1"},
	"a comparison that calls":  {"use(‹call() > 1›)", "call() >= 1", "condition: call() > 1"},
	"a comparison that is any": {"func() any { return ‹n > 1› }()", "nil", "value, checked: n > 1"},

	// A variable that a later call can change is read after that call.
	"a local before a call":   {"use(‹n + 1›, call())", "n", "value, checked: n + 1"},
	"a slice before a call":   {"use(‹len(s) + 1›, call())", "len(s)", "value, checked: len(s) + 1"},
	"a global before a call":  {"use(‹global + n›, call())", "global", "statement: use(global + n, call())"},
	"a global after a call":   {"use(call(), ‹global + 1›)", "global", "value, checked: global + 1"},
	"a global before a func":  {"use(‹global + 1›, func() { call() })", "global", "value, checked: global + 1"},
	"a global in a call":      {"use(func(int) int { return 0 }(‹global + 1›), call())", "global", "value, checked: global + 1"},
	"a global before ||":      {"use(‹global > 1› || call() > 0)", "global >= 1", "condition, checked: global > 1"},
	"a global before &&":      {"use(‹global > 1› && call() > 0)", "global >= 1", "condition, checked: global > 1"},
	"a global before a block": {"if ‹global > 1› { call() }", "global >= 1", "condition, checked: global > 1"},
	"a field before a call":   {"var v T; use(‹v.n + 1›, call())", "v.n", "statement: use(v.n + 1, call())"},
	"an element":              {"use(‹s[0] + 1›, call())", "s[0]", "statement: use(s[0] + 1, call())"},
	"what is pointed to":      {"use(‹*p + 1›, call())", "*p", "statement: use(*p + 1, call())"},
	"a map's length":          {"var m map[int]int; use(‹len(m) + 1›, call())", "len(m)", "statement: use(len(m) + 1, call())"},
	"a local with an address": {"p = &n; use(func() { n := 1; _ = n }); use(‹n + 1›, call())", "n", "statement: use(n + 1, call())"},
	"a receiver":              {"var m N; use(‹m + 1›, m.bump())", "m", "statement: use(m + 1, m.bump())"},
	"a captured local":        {"g := func() int { n++; return 0 }; use(‹n + 1›, g())", "n", "statement: use(n + 1, g())"},
	"a literal's own local":   {"func() { m := -n; use(‹m + 1›, call()) }()", "m", "value, checked: m + 1"},

	"an assignment":             {"‹global = n›", "", "statement, checked: global = n"},
	"an assignment of a call":   {"‹global = call()›", "", "statement, always differs: global = call()"},
	"an assignment of a float":  {"‹f = 0›", "", "statement, always differs: f = 0"},
	"an assignment to a map":    {"var m map[int]int; ‹m[0] = 0›", "", "statement, always differs: m[0] = 0"},
	"an assignment that adds":   {"‹n += n›", "", "statement, always differs: n += n"},
	"two assignments":           {"‹n, global = n, 1›", "", "statement, always differs: n, global = n, 1"},
	"a changed assignment":      {"var m map[int]int; ‹n› = len(m)", "global", "statement: n = len(m)"},
	"an unsafe assignment":      {"‹*(*int)(raw) = 1›", "", "statement, always differs: *(*int)(raw) = 1"},
	"a header":                  {"for ; n > 0; ‹n--› {}", "", "header, always differs: n--"},
	"a header that recovers":    {"if ‹recover()›; n > 0 {}", "", "statement: if recover(); n > 0 {}"},
	"a type switch's header":    {"switch ‹n++›; any(n).(type) {}", "", "header, always differs: n++"},
	"a type switch's recover":   {"switch ‹recover()›; any(n).(type) {}", "", "statement: switch recover(); any(n).(type) {}"},
	"a case":                    {"switch n { ‹case 1: use()› }", "", "clause, always differs: case 1: use()"},
	"a statement with a label":  {"if n > 0 { L: for { m := ‹recover()›; use(m); continue L } }", "any(n)", "block: { m := recover(); use(m); continue L }"},
	"a label that would repeat": {"m := ‹recover()›; L: for { use(m); continue L }", "any(n)", "mark: m := recover()"},
	"a parameter set by :=":     {"n, m := 1, ‹recover()›; use(m)", "any(n)", "mark: n, m := 1, recover()"},
	"a parameter set by =":      {"n = 1; m := ‹recover()›; use(m)", "any(n)", "block: { n = 1; m := recover(); use(m) }"},
}

func TestWhereAMutantIsWoven(t *testing.T) {
	names, text := slices.Sorted(maps.Keys(pointCases)), pointPreamble
	spans := map[[2]int]string{}
	for i, name := range names {
		before, rest, _ := strings.Cut(pointCases[name].body, "‹")
		code, after, _ := strings.Cut(rest, "›")
		text += fmt.Sprintf("func F%d(n int, f float64, p *int, s []int) { %s", i, before)
		spans[[2]int{len(text), len(text) + len(code)}] = pointCases[name].with
		text += code + after + " }\n"
	}
	program := modtest.Load(t, modtest.New(t, "-- a.go --\n"+text))
	f := program.Files["a.go"]
	mutants := modtest.Generate(t, program, modtest.Request(operators.Operator{Name: "case", Run: func(s *operators.Site) {
		span := [2]int{f.Offset(s.Node.Pos()), f.Offset(s.Node.End())}
		with, ok := spans[span]
		if !ok {
			return
		}
		delete(spans, span)
		if clause, ok := s.Node.(*ast.CaseClause); ok {
			s.Replace(&ast.CaseClause{List: clause.List})
		} else if e, err := parser.ParseExpr(with); err == nil {
			s.Replace(e)
		} else {
			s.Replace(&ast.EmptyStmt{})
		}
	}}))
	woven, got := Weave(program, mutants, Options{Avoid: avoidNothing}), map[string]string{}
	for i, m := range mutants {
		got[m.Func] = describePoints(woven, i)
	}
	for i, name := range names {
		assert.Equal(t, pointCases[name].want, got[fmt.Sprint("F", i)], name)
	}
}

// A mark that a test can get past would make a mutant that it kills look unreached.
func TestWhereAMutantThatNeedsABuildIsMarked(t *testing.T) {
	program := modtest.Load(t, modtest.New(t, `
-- a.go --
package a

import "strings"

var top = 1

func F(n int) {
	const local = 2
	var v = 3
	switch n {
	case 4:
		n = 5
	}
again:
	n += 6
	if n < local+v {
		goto again
	}
	_ = strings.Repeat
}
-- b.go --
package a
func G() { top = 7 }
-- embed.go --
package a

import _ "embed"

//go:embed embed.go
var text string

func H() { top = 8 }
-- a.txt --
9
`))
	for finds, want := range map[string]string{
		"a.go:3":              "mark: var v = 3",
		"a.go:4":              "mark: switch n {\n\tcase 4:\n\t\tn = 5\n\t}",
		"a.go:5 b.go:7":       "mark: n = 5 | mark: top = 7",
		"b.go:top":            "mark: top = 7",
		"a.go:strings a.go:5": "mark: n = 5",
		"a.go:1":              "nowhere",
		"a.go:2":              "nowhere",
		"a.go:6":              "nowhere",
		"a.go:5 a.go:1":       "nowhere",
		"a.go:5 a.txt:9":      "nowhere",
		"b.go:func a.go:5":    "nowhere",
		"embed.go:8":          "nowhere",
	} {
		m := &generate.Mutant{}
		for find := range strings.FieldsSeq(finds) {
			name, text, _ := strings.Cut(find, ":")
			at := 0
			if f := program.Files[name]; f != nil {
				at = strings.Index(f.Text, text)
			}
			m.Edits = append(m.Edits, mutant.Edit{File: name, Start: at, End: at + len(text)})
		}
		woven := Weave(program, []*generate.Mutant{m}, Options{Avoid: avoidNothing})
		require.Equal(t, want, describePoints(woven, 0), finds)
		assert.False(t, woven.Switched(0), finds)
		assert.Equal(t, want == "nowhere", woven.Empty(), finds)
	}
}
