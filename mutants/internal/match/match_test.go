package match_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/mutants/internal/match"
)

// find looks in code, which is declarations if it starts with a line break and
// otherwise the body of a function.
func find(t *testing.T, code, pattern string) (text string, matches []match.Match) {
	t.Helper()
	text = wrap(code)
	syntax, err := parser.ParseFile(token.NewFileSet(), "", text, parser.ParseComments)
	require.NoError(t, err)
	p, err := match.Parse(pattern)
	require.NoError(t, err)
	return text, p.Find(match.File{Syntax: syntax, Text: text})
}

func wrap(code string) string {
	if strings.HasPrefix(code, "\n") {
		return "package p" + code
	}
	return "package p\nfunc _() { " + code + " }"
}

func TestFind(t *testing.T) {
	for _, c := range []struct{ name, code, pattern, want string }{
		{"layout", "_ = a < /* c */ b ||\n c", "a<b||c // why", "a < /* c */ b ||\n c"},
		{"trailing comma", "f(\na,\nb,\n)", "f(a, b)", "f(\na,\nb,\n)"},
		{"parentheses in code", "_ = ((a) + (b * c))", "a + b*c", "(a) + (b * c)"},
		{"parentheses in pattern", "_ = a + b*c", "(a + (b * c))", "a + b*c"},
		{"needed parentheses", "_ = (a + b) * c", "a + b*c", ""},
		{"comment and string", "_ = \"a > b\" // a > b\n", "a > b", ""},
		{"operator", "_ = a >= b", "a > b", ""},
		{"spread", "f(a...)", "f(a)", ""},
		{"number as gofmt writes it", "_ = 0xFF", "0XFF", "0xFF"},
		{"letter case in a string", `_ = "a"`, `"A"`, ""},
		{"raw string with CRLF", "_ = `a\r\nb`", "`a\nb`", "`a\r\nb`"},
		{"end of a chain", "_ = a && b && c", "b && c", "b && c"},
		{"middle of a chain", "_ = a || b || c || d", "b || c", "b || c"},
		{"start of a chain", "_ = a && b && c", "a && b", "a && b"},
		{"regrouped chain", "_ = a && (b && c)", "a && b && c", "a && (b && c)"},
		{"no chain of minus", "_ = a - b - c", "b - c", ""},
		{"only uses of a name", "n := 1; x.n = T{n: 2}; var _ func(n int); f(n)", "n", "n"},
		{"declared names", "\ntype n int; var n = 1; func n() { for n := range x { n: break n } }", "n", ""},
		{"uses beside declared names", "\ntype T n; var v n = n; func f(a n) { n = 1; b := n; for n = range n {} }", "n", "n|n|n|n|n|n|n|n"},
		{"name as a key or a value", "_, _, _ = map[K]V{n: 1}, [9]V{n: 1}, T{f: n}", "n", "n|n|n"},
		{"letter case in a rune", "_ = 'a'", "'A'", ""},
		{"mixed chain", "_ = a || b && c", "a && b && c", ""},
		{"mixed chain of the same names", "_ = (a || b) && c", "a && b && c", ""},
		{"other parameters", "\nfunc F(a int) {}", "func F(b int) {}", ""},
		{"other keyword in a group", "\nvar (\nA = 1\nB = 2\n)", "const B = 2", ""},
		{"declarations", "\nvar a int\nvar b int\nvar c int", "var b int\nvar c int", "var b int\nvar c int"},
		{"wildcard bound anew", "_ = a && b && c && (a && b && c)", "$x && $x", "a && b && c && (a && b && c)"},
		{"ranged over", "for i := range n {}", "n", "n"},
		{"each match", "f(1); f(1)", "f(1)", "f(1)|f(1)"},
		{"statements", "a(); b();; c(); d()", "b()\nc();", "b();; c()"},
		{"statements apart", "a(); b(); c()", "a(); c()", ""},
		{"statements in a case", "switch { case x: a(); b() }", "a(); b()", "a(); b()"},
		{"header", "if x := f(); x {}", "x := f()", "x := f()"},
		{"define is no assign", "x := 1", "x = 1", ""},
		{"case", "switch x { case 1: a(); default: b() }", "case 1: a()", "case 1: a()"},
		{"select case", "select { case v := <-c: a(v) }", "case v := <-c: a(v)", "case v := <-c: a(v)"},
		{"key and value", "_ = T{A: 1, B: f(2)}", "B: f(2),", "B: f(2)"},
		{"keys and values", "_ = T{A: 1, B: 2, C: 3}", "B: 2, C: 3", "B: 2, C: 3"},
		{"table row", "_ = []T{{1, 2}, {3, 4}}", "{3, 4}", "{3, 4}"},
		{"arguments", "f(a, b, c)", "b, c", "b, c"},
		{"function", "\n// Doc.\nfunc F() () { g() }", "func F() { g() }", "func F() () { g() }"},
		{"local declaration", "var n = 1", "var n = 1", "var n = 1"},
		{"line of a group", "\nconst (\nA = 1\nB = 2\n)", "B = 2", "B = 2"},
		{"declaration moved into a group", "\nconst (\nA = 1\nB = 2\n)", "const B = 2", "B = 2"},
		{"another keyword", "\nvar (\nB = 2\n)", "const B = 2", ""},
		{"alias", "\ntype A = B", "type A B", ""},
		{"field", "\ntype T struct { A int `x`; B int }", "A int `x`", "A int `x`"},
		{"wildcard", "_ = s[0]*s[0] + s[0]*s[1]", "$x * $x", "s[0]*s[0]"},
		{"wildcard for operands", "_ = a && b && last", "$x && last", "a && b && last"},
		{"wildcard needs a part", "_ = s[:]", "s[$i:]", ""},
		{"dollar in a string", `f("$x"); f("y")`, `f("$x")`, `f("$x")`},
	} {
		t.Run(c.name, func(t *testing.T) {
			text, matches := find(t, c.code, c.pattern)
			var got []string
			for _, m := range matches {
				got = append(got, text[m.Start:m.End])
			}
			assert.Equal(t, c.want, strings.Join(got, "|"))
		})
	}
}

func TestBindings(t *testing.T) {
	_, matches := find(t, "_ = max((a - b), 0)", "max($x, $floor)")
	require.Len(t, matches, 1)
	assert.Equal(t, "a - b", types.ExprString(matches[0].Bindings["x"]))
	assert.Equal(t, "0", types.ExprString(matches[0].Bindings["floor"]))
	assert.Equal(t, []string{"a", "b"}, match.Wildcards(`f($b, $a, $b, "$c")`))
}

func TestReplace(t *testing.T) {
	for _, c := range []struct{ code, pattern, replacement, want string }{
		{"_ = x && b", "x", "p || q", "_ = (p || q) && b"},
		{"_ = x || b", "x", "p && q", "_ = p && q || b"},
		{"_ = a - x", "x", "p - q", "_ = a - (p - q)"},
		{"_ = x - a", "x", "p - q", "_ = p - q - a"},
		{"_ = (x) * a", "x", "p - q", "_ = (p - q) * a"},
		{"_ = !x", "x", "p == q", "_ = !(p == q)"},
		{"_ = x.f", "x", "*p", "_ = (*p).f"},
		{"_ = s[x]", "x", "p + 1", "_ = s[p + 1]"},
		{"_ = a-x", "x", "-1", "_ = a- -1"},
		{"_ = a/x", "x", "*p", "_ = a/ *p"},
		{"return-x", "-x", "y", "return y"},
		{"_ = a && b && c && d", "b && c", "b || c", "_ = a && (b || c) && d"},
		{"if v == x {}", "x", "T{}", "if v == (T{}) {}"},
		{"if v { f(x) }", "x", "T{}", "if v { f(T{}) }"},
		{"f(x, 1)", "x", "y // why", "f(y, 1)"},
		{"f(); g()", "f()", "a(); b()", "a(); b(); g()"},
		{"f(); g()", "f()", "", "; g()"},
		{"_ = T{A: 1, B: 2}", "A: 1", "", "_ = T{ B: 2}"},
		{"_ = T{A: 1, B: 2}", "A: 1,", "A: 3,", "_ = T{A: 3, B: 2}"},
		{"if a {} else if b { f() }", "if b { f() }", "f()", "if a {} else { f() }"},
		{"if a {} else if b { f() }", "if b { f() }", "if c {}", "if a {} else if c {}"},
		{"if a { f() }", "{ f() }", "{ g() }", "if a { g() }"},
		{"if a { f() }", "{ f() }", "if b {}", "if a { if b {} }"},
		{"if f(); a {}", "f()", "g()", "if g(); a {}"},
		{"x = 1; g(x)", "x = 1", "x := 2", "x := 2; g(x)"},
		{"if x {}", "x", "y", "if y {}"},
		{"if a { f() }", "{ f() }", "", "if a {  }"},
		{"\nconst (A = 1; B = 2)", "const B = 2", "const B = 3", "\nconst (A = 1; B = 3)"},
		{"\nconst (B = 2)", "const B = 2", "const B = 3", "\nconst B = 3"},
		{"_ = 2 * max(a-b, 0)", "max($x, $y)", "$x", "_ = 2 * (a-b)"},
		{"_ = twice(a + b)", "twice($x)", "$x * 2", "_ = (a + b) * 2"},
		{"_ = 1 + neg(-a)", "neg($x)", "-$x", "_ = 1 + - -a"},
		{"f(x)", "x", "not go (", "f(not go ()"},
	} {
		t.Run(c.code, func(t *testing.T) {
			text, matches := find(t, c.code, c.pattern)
			require.Len(t, matches, 1)
			e := matches[0].Replace(c.replacement)
			assert.Equal(t, wrap(c.want), text[:e.Start]+e.Text+text[e.End:])
		})
	}
}

func TestParseRefuses(t *testing.T) {
	for _, text := range []string{"", "// only", "if a {", "a +", "a() }; func g() { b()", "a} + T{b", "$", "`open"} {
		_, err := match.Parse(text)
		assert.Error(t, err, text)
	}
}

// If Equal wrongly reported that a replacement changes nothing, its mutant would be stale.
func TestEqualFiles(t *testing.T) {
	parse := func(text string) *ast.File {
		f, err := parser.ParseFile(token.NewFileSet(), "", text, parser.ParseComments)
		require.NoError(t, err)
		return f
	}
	original := parse("package p; var a = 1")
	assert.True(t, match.Equal(original, parse("package p\n\n// Doc.\nvar a = (1)\n")))
	assert.False(t, match.Equal(original, parse("package p; var a = 2")))
	assert.False(t, match.Equal(original, parse("package q; var a = 1")))
}
