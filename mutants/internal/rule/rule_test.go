package rule_test

import (
	"go/ast"
	"go/parser"
	"go/printer"
	"go/token"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/mutants/internal/config"
	"github.com/redhanded-go/redhanded/mutants/internal/rule"
	"github.com/redhanded-go/redhanded/mutants/operators"
)

func show(t *testing.T, n ast.Node) string {
	var out strings.Builder
	require.NoError(t, printer.Fprint(&out, token.NewFileSet(), n))
	return strings.Join(strings.Fields(out.String()), " ")
}

func TestRewrites(t *testing.T) {
	for name, c := range map[string]struct {
		find, replace, body string
		want                []string
	}{
		"every match":              {"max($x, $y)", "$x", "f(max(a, max(b, c)))", []string{"max(a, max(b, c)) => a", "max(b, c) => b"}},
		"the same each time":       {"$x * $x", "$x", "f(a*a, a*b)", []string{"a * a => a"}},
		"parentheses":              {"f($x)", "*$x", "g(f(a + b))", []string{"f(a + b) => *(a + b)"}},
		"parentheses in a call":    {"f($x)", "$x.g($x)", "h(f(-a))", []string{"f(-a) => (-a).g(-a)"}},
		"a name is needed":         {"f($x)", "v.$x", "g(f(a), f(a+1))", []string{"f(a) => v.a"}},
		"call for call":            {"f($x)", "g($x)", "f(1)", []string{"f(1) => g(1)"}},
		"call dropped":             {"$f.Close()", "", "a.Close(); err := b.Close()", []string{"a.Close() => "}},
		"statement for call":       {"f($x)", "go f($x)", "f(1); g(f(2))", []string{"f(1) => go f(1)"}},
		"call for statement":       {"defer $f()", "$f()", "defer a.b()", []string{"defer a.b() => a.b()"}},
		"several for one":          {"f($x)", "f($x); f($x)", "f(1)", []string{"f(1) => { f(1) f(1) }"}},
		"names stay in scope":      {"$a := f()", "$a := f(); $a++", "n := f(); g(n)", []string{"{ n := f() g(n) } => { n := f() n++ g(n) }"}},
		"a run of statements":      {"$m.Lock(); defer $m.Unlock()", "", "a.Lock(); defer a.Unlock(); b.Lock(); defer c.Unlock()", []string{"{ a.Lock() defer a.Unlock() b.Lock() defer c.Unlock() } => { b.Lock() defer c.Unlock() }"}},
		"a field's value":          {"Wait: $d", "Wait: 0", "f([]T{{Wait: 5, N: 1}})", []string{"5 => 0"}},
		"a field dropped":          {"Wait: $d", "", "f(T{Wait: 5, N: 1})", []string{"T{Wait: 5, N: 1} => T{N: 1}"}},
		"an argument dropped":      {"retry($n)", "", "dial(a, retry(3))", []string{"dial(a, retry(3)) => dial(a)"}},
		"a case dropped":           {"case <-$c.Done(): return", "", "select { case <-c.Done(): return; case <-t: }", []string{"{ case <-c.Done(): return case <-t: } => { case <-t: }"}},
		"a field's key":            {"Wait: $d", "Pause: $d", "f(T{Wait: 5})", []string{"T{Wait: 5} => T{Pause: 5}"}},
		"two arguments for one":    {"retry($n)", "$n, $n", "dial(retry(3))", []string{"dial(retry(3)) => dial(3, 3)"}},
		"a variable in scope":      {"f($x)", "var n int; f(n)", "f(1)", []string{"{ f(1) } => { var n int f(n) }"}},
		"an assignment":            {"f($x)", "n = $x; f(n)", "f(1)", []string{"f(1) => { n = 1 f(n) }"}},
		"no statement for a value": {"f($x)", "go f($x)", "a = f(1); g(f(2))", nil},
		"no side of an assignment": {"f($x)", "", "a = f(1)", nil},
		"no block in a header":     {"f($x)", "f($x); f($x)", "if f(1); a {}", nil},
		"no name being chosen":     {"a", "b", "x.a(a)", []string{"a => b"}},
	} {
		t.Run(name, func(t *testing.T) {
			r, err := rule.Compile(config.Rule{Name: "r", Find: c.find, Replace: c.replace})
			require.NoError(t, err)
			file, err := parser.ParseFile(token.NewFileSet(), "", "package p; func _() {"+c.body+"}", 0)
			require.NoError(t, err)
			before := show(t, file)

			var got []string
			ast.PreorderStack(file.Decls[0].(*ast.FuncDecl).Body, []ast.Node{file, file.Decls[0]}, func(n ast.Node, parents []ast.Node) bool {
				r.Operator().Run(&operators.Site{Node: n, Parents: parents, Replace: func(with ast.Node) {
					got = append(got, show(t, n)+" => "+show(t, with))
				}})
				return true
			})
			assert.ElementsMatch(t, c.want, got)
			assert.True(t, r.Matches(file))
			assert.False(t, r.Matches(&ast.File{Name: file.Name}))
			assert.Equal(t, before, show(t, file), "the user's tree was changed")
		})
	}
}

func TestRefusals(t *testing.T) {
	for want, written := range map[string]config.Rule{
		`"r" has a find that is not Go syntax`:    {Name: "r", Find: "f(", Replace: "a"},
		`"r" has a replace that is not Go syntax`: {Name: "r", Find: "f($x)", Replace: "$x +"},
		`"r" has a declaration`:                   {Name: "r", Find: "func f() {}", Replace: ""},
		`"s" has a declaration`:                   {Name: "s", Find: "a", Replace: "func f() {}"},
		`"named" has the name of a built-in`:      {Name: "named", Find: "a", Replace: "b"},
		`"revert" has the name of a built-in`:     {Name: "revert", Find: "a", Replace: "b"},
		`"negate" has the name of a built-in`:     {Name: "negate", Find: "a", Replace: "b"},
	} {
		written.File, written.Line = "mutants.toml", 7
		_, err := rule.Compile(written)
		assert.ErrorContains(t, err, "mutants.toml:7: the rule "+want)
	}
}
