package generate_test

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/mutants/internal/generate"
	"github.com/redhanded-go/redhanded/mutants/internal/load"
	"github.com/redhanded-go/redhanded/mutants/internal/modtest"
	"github.com/redhanded-go/redhanded/mutants/operators"
)

const (
	scope = `package a

type T struct{ n int }

func (T) M() int { return 0 }

func f(int) int { return 0 }

func two() (int, int) { return 0, 0 }

var (
	a, b, c int
	on      bool
	p       *int
	q       *T
	v       T
	s       []int
	m       map[int]int
	ch      chan int
)

func _() {
`
	end = "\n}\n"
)

// marked loads a function body in which one node stands between « and », and
// returns the path to the innermost such node.
func marked(t *testing.T, bodies []string) (*load.Program, map[*load.File][]ast.Node) {
	var archive strings.Builder
	unmark := strings.NewReplacer("«", "", "»", "")
	for i, body := range bodies {
		fmt.Fprintf(&archive, "-- %d/a.go --\n%s", i, scope+unmark.Replace(body)+end)
	}
	program, paths := modtest.Load(t, modtest.New(t, archive.String())), map[*load.File][]ast.Node{}
	for i, body := range bodies {
		f := program.Files[fmt.Sprint(i, "/a.go")]
		from, to := len(scope)+strings.Index(body, "«"), len(scope)+strings.Index(body, "»")-len("«")
		ast.PreorderStack(f.Syntax, nil, func(n ast.Node, parents []ast.Node) bool {
			if f.Offset(n.Pos()) == from && f.Offset(n.End()) == to {
				paths[f] = append(append([]ast.Node{}, parents...), n)
			}
			return true
		})
		require.NotEmpty(t, paths[f], body)
	}
	return program, paths
}

// The woven build evaluates the proposed node by itself, so the edit must mean the same in context.
func TestTextOfAProposal(t *testing.T) {
	cases := []struct{ body, with, want string }{
		{"a = «b» * c", "b + 1", "a = (b + 1) * c"},
		{"a = «b» - c", "b + 1", "a = b + 1 - c"},
		{"a = c - «b»", "b + 1", "a = c - (b + 1)"},
		{"a = c - «b»", "b * 2", "a = c - b * 2"},
		{"a = c-«b»", "-b", "a = c- -b"},
		{"a = -«b»", "b * 2", "a = -(b * 2)"},
		{"a = -«b»", "-b", "a = -(-b)"},
		{"a = -«b»", "f(b)", "a = -f(b)"},
		{"a = «v».M()", "*q", "a = (*q).M()"},
		{"a = «v».n", "T{1}", "a = T{1}.n"},
		{"a = s[«b»]", "b + 1", "a = s[b + 1]"},
		{"a = «b**p»", "b / *p", "a = b / *p"},
		{"if v == «v» {}", "T{}", "if v == (T{}) {}"},
		{"if on { v = «v» }", "T{}", "if on { v = T{} }"},
		{"a = «b /* kept */ +\n\tc»", "b - c", "a = b /* kept */ -\n\tc"},
		{"a = «f(\nb)»", "c", "a = (\nc)"},
		{"a = «f(\nb)»", "c + 1", "a = c +\n 1"},
		{"if on «{\na++\n}»", "{}", "if on { \n\n}"},
		{"«f(\nb)»; a++", "0", ""},
		{"a = «b»", "a++", ""},

		// The last use of a name stays, in dead code.
		{"x := 1; a = «x»", "0", "x := 1; if false { a = x }; a = 0"},
		{"x := 1; x = 2; a = «x»; b = x", "0", "x := 1; x = 2; a = 0; b = x"},
		{"n := 1; a = «n»", "v.n", "n := 1; if false { a = n }; a = v.n"},
		{"x := 1; y := «x»; a = y", "0", "x := 1; if false { _ = x }; y := 0; a = y"},
		{"x := true; if «on && x» {}", "on", "x := true; if (on || false && (on && x)) {}"},
		{"x := 1; if on «{ a = x }»", "{}", "x := 1; if on { if false { a = x } }"},
		{"x := 1; switch { «case on: a = x» }", "switch { case on: }", "x := 1; switch { case on: if false { a = x } }"},
		{"x := 1; «a = x»", ";", "x := 1; if false { a = x }"},
		{"false := true; «on = false»", ";", "false := true; if 0 != 0 { on = false }"},
		{"x := 1; for range «x» {}", "0", ""},
	}
	var bodies []string
	for _, c := range cases {
		bodies = append(bodies, c.body)
	}
	program, paths := marked(t, bodies)
	proposals := map[ast.Node]ast.Node{}
	for i, c := range cases {
		path := paths[program.Files[fmt.Sprint(i, "/a.go")]]
		proposals[path[len(path)-1]] = parse(t, c.with)
	}
	got := map[string]string{}
	for _, m := range modtest.Generate(t, program, modtest.Request(operators.Operator{Name: "marked", Run: func(s *operators.Site) {
		if with := proposals[s.Node]; with != nil {
			s.Replace(with)
		}
	}})) {
		f := program.Files[m.Edits[0].File]
		got[f.Name] = strings.TrimSuffix(strings.TrimPrefix(m.Apply(f.Name, f.Text), scope), end)
	}
	for i, c := range cases {
		assert.Equal(t, c.want, got[fmt.Sprint(i, "/a.go")], c.body)
	}
}

// parse reads an expression, a statement, or the first case of a switch.
func parse(t *testing.T, text string) ast.Node {
	f, err := parser.ParseFile(token.NewFileSet(), "", "package a; func _() {"+text+"}", 0)
	require.NoError(t, err)
	switch n := f.Decls[0].(*ast.FuncDecl).Body.List[0].(type) {
	case *ast.ExprStmt:
		return n.X
	case *ast.SwitchStmt:
		return n.Body.List[0]
	default:
		return n
	}
}

// The woven build may evaluate a pure expression twice, and may wrap an operand or a simple
// statement.
func TestOperandsPureExpressionsAndSimpleStatements(t *testing.T) {
	const both, operand, pure, simple, neither = "operand pure", "operand", "pure", "simple", ""
	cases := map[string]string{
		"a = «b»":                      both,
		"«a» = b":                      pure,
		"(«a») = b":                    pure,
		"a = «len(s) + min(b, 1)»":     both,
		"a = «int(-b)»":                both,
		"a = «1 + f(b)»":               operand,
		"a = «copy(s, s)»":             operand,
		"a = «<-ch»":                   operand,
		"_ = «func() {}»":              operand,
		"a, on = «m[b]»":               pure,
		"a, b = «two()»":               neither,
		"var _, _ = «m[b]»":            pure,
		"var _ = «m[b]»":               both,
		"select { case a = «<-ch»: }":  neither,
		"select { case <-ch: a = «b»}": both,
		"p = &«a»":                     pure,
		"a = -«b»":                     both,
		"a = «f»(b)":                   pure,
		"a = f(«b»)":                   both,
		"_ = new(«T»)":                 pure,
		"«s»[a] = 1":                   pure,
		"s[«a»] = 1":                   both,
		"_ = «s»[a:]":                  pure,
		"_ = s[«a»:]":                  both,
		"_ = «\"ab\"»[a:]":             both,
		"_ = []int{«1»: b}":            pure,
		"_ = []int{1: «b»}":            both,
		"_ = map[int]int{«a»: b}":      both,
		"for range «s» {}":             pure,
		"for range «3» {}":             both,
		"«v».n = 1":                    pure,

		"«a = f(b)»":         simple,
		"«x := f(b)»; a = x": neither,
		"«defer f(b)»":       simple,
		"«if f(b) > 0 {}»":   neither,
		"for { «break» }":    "pure simple",
		"switch { case on: «fallthrough»; default: }": pure,
	}
	bodies := slices.Sorted(maps.Keys(cases))
	program, paths := marked(t, bodies)
	for i, body := range bodies {
		f := program.Files[fmt.Sprint(i, "/a.go")]
		path, info := paths[f], f.Package.Checked().Info
		var got []string
		for what, is := range map[string]bool{
			operand: generate.IsOperand(info, path), pure: generate.IsPure(info, path[len(path)-1]), simple: generate.IsSimple(path[len(path)-1]),
		} {
			if is {
				got = append(got, what)
			}
		}
		assert.ElementsMatch(t, strings.Fields(cases[body]), got, body)
	}
}
