package delta_test

import (
	"go/format"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/tools/txtar"

	"github.com/redhanded-go/redhanded/mutants/evidence/internal/delta"
)

// files reads a txtar archive, in which the text before any name is first.
// Each file gets its package clause.
func files(first, archive string) map[string]string {
	a := txtar.Parse([]byte(archive))
	texts := map[string]string{}
	for _, f := range append(a.Files, txtar.File{Name: first, Data: a.Comment}) {
		if len(f.Data) > 0 {
			texts[f.Name] = "package p\n" + string(f.Data)
		}
	}
	return texts
}

func compare(base, head map[string]string) *delta.Change {
	return delta.Compare(delta.Input{Base: base, Head: head, ForTests: func(name string) bool { return strings.HasSuffix(name, "_test.go") }})
}

func squeezed(t *testing.T, code string) string {
	formatted, err := format.Source([]byte(code))
	require.NoError(t, err, code)
	return strings.Join(strings.Fields(strings.TrimPrefix(string(formatted), "package p")), " ")
}

// Each case wants the files that the reverts give, in any order.
func TestReverts(t *testing.T) {
	for name, c := range map[string]struct {
		base, head string
		want       []string
	}{
		"one hunk is the declaration": {"func F() { a(); b(1) }", "func F() { a(); b(2) }", []string{"func F() { a(); b(1) }"}},
		"two hunks and the whole": {"func F() { a(1); b(); c(1) }", "func F() { a(2); b(); c(2) }",
			[]string{"func F() { a(1); b(); c(2) }", "func F() { a(2); b(); c(1) }", "func F() { a(1); b(); c(1) }"}},
		"neighbours are one hunk": {"func F() {\na(1)\nb(1)\n}", "func F() {\na(2)\nb(2)\n}", []string{"func F() { a(1) b(1) }"}},
		"a blank line parts them": {"func F() {\na(1)\n\nb(1)\n}", "func F() {\na(2)\n\nb(2)\n}",
			[]string{"func F() { a(1) b(2) }", "func F() { a(2) b(1) }", "func F() { a(1) b(1) }"}},
		"a guard is added": {"func F() {\nif b { y(1) }\n}", "func F() {\nif a { x() }\nif b { y(2) }\n}",
			[]string{"func F() { if b { y(2) } }", "func F() { if a { x() } if b { y(1) } }", "func F() { if b { y(1) } }"}},
		"statements were deleted": {"func F() {\na()\nb()\nc()\n}", "func F() {\nb() // b\n}",
			[]string{"func F() { a() b() // b }", "func F() { b() c() // b }", "func F() { a() b() c() }"}},
		"a header and its body": {"func F() { for a {\nx()\ny(1)\n} }", "func F() { for b {\nx()\ny(2)\n} }",
			[]string{"func F() { for a { x() y(1) } }", "func F() { for b { x() y(1) } }"}},
		"cases": {"func F() { switch {\ncase a: x()\ncase b:\n} }", "func F() { switch {\ncase a:\ncase b:\ncase c:\n} }",
			[]string{"func F() { switch { case a: x() case b: case c: } }", "func F() { switch { case a: case b: } }", "func F() { switch { case a: x() case b: } }"}},
		"a signature":       {"func F(a int) { g(1) }", "func F(a uint) { g(2) }", []string{"func F(a uint) { g(1) }", "func F(a int) { g(1) }"}},
		"a literal's body":  {"var f = func() { a(1); b(); c(1) }", "var f = func() { a(1); b(); c(2) }", []string{"var f = func() { a(1); b(); c(1) }"}},
		"a constant":        {"const (\na = 1\nb = 1\n)", "const (\na = 1\nb = 2\nc = 3\n)", []string{"const ( a = 1 b = 1 c = 3 )"}},
		"an enumeration":    {"const (\na = iota\nb\n)", "const (\nz = iota\na\nb\n)", []string{"const ( a = iota b )"}},
		"a tag":             {"type T struct{ A int `a` }", "type T struct{ A int `b` }", []string{"type T struct { A int `a` }"}},
		"moved and changed": {"func F() { a(1) }", "-- b.go --\nfunc F() { a(2) }", []string{"func F() { a(1) }"}},
		"two platforms": {"func F() { a(1) }\n-- b.go --\nfunc F() { b(1) }", "func F() { a(1) } // c\n-- b.go --\nfunc F() { b(2) }",
			[]string{"func F() { b(1) }"}},
		"the second init": {"func init() { a() }\nfunc init() { b(1) }", "func init() { b(2) }\nfunc init() { a() }",
			[]string{"func init() { b(1) } func init() { a() }"}},
		"imports come and go": {"import \"strings\"\nfunc F() { strings.A() }", "import \"bytes\"\nfunc F() { bytes.A() }",
			[]string{`import strings "strings" import _ "bytes" func F() { strings.A() }`}},
		"another import": {"import \"math/rand\"\nfunc F() { rand.Read() }", "import \"crypto/rand\"\nfunc F() { rand.Read() }",
			[]string{`import "math/rand" func F() { rand.Read() }`}},
		"a removed helper comes back": {"func F() { old() }\nfunc old() { older() }\nfunc older() {}\nfunc other() { x() }", "func F() { y() }",
			[]string{"func F() { old() } func old() { older() } func older() {}"}},
		"a rename beside a fix":         {"func F(a int) { g(a); h(); g(a + 1) }", "func F(n int) { g(n); h(); g(n + 2) }", []string{"func F(n int) { g(n); h(); g(n + 1) }"}},
		"a name that hid another":       {"func F() { lim := 1; g(lim, lim) }", "func F() { n := 1; g(n, lim) }", []string{"func F() { n := 1; g(n, n) }"}},
		"a name that now hides another": {"func F() { n := 1; g(n, lim) }", "func F() { lim := 1; g(lim, lim) }", []string{"func F() { n := 1; g(n, lim) }"}},
		"a comma":                       {"var v = []int{1 -2}", "var v = []int{1, -2}", []string{"var v = []int{1 - 2}"}},
		"a line's end":                  {"func F() { a = b *\np }", "func F() { a = b\n*p }", []string{"func F() { a = b * p }"}},
		"two fields swapped": {"type T struct{ a, b int }\nfunc F(t T) { g(t.a) }", "type T struct{ b, a int }\nfunc F(t T) { g(t.b) }",
			[]string{"type T struct{ a, b int } func F(t T) { g(t.b) }", "type T struct{ b, a int } func F(t T) { g(t.a) }"}},
		"another callee, not a rename": {"func f() { a() }\nfunc G() { f() }", "func h() { b() }\nfunc G() { h() }",
			[]string{"func h() { b() } func G() { f() } func f() { a() }"}},
		"two packages": {"func F() { a(1) }\n-- q/a.go --\nfunc F() { a(2) }", "-- b.go --\nfunc F() { a(2) }\n-- q/b.go --\nfunc F() { a(1) }",
			[]string{"func F() { a(1) }", "func F() { a(2) }"}},
		"two platforms that swap": {"func F() { a(1) }\n-- b.go --\nfunc F() { b(1) }", "-- b.go --\nfunc F() { b(2) }", []string{"func F() { b(1) }"}},
		"code after a test":       {"-- a_test.go --\nfunc T() {}\n-- b.go --\nfunc F() { a(1) }", "-- a_test.go --\nfunc T() {}\n-- b.go --\nfunc F() { a(2) }", []string{"func F() { a(1) }"}},
		"an import after a new file": {"-- b.go --\nimport (\n\"os\"\n\"math/rand\"\n)", "func G() {}\n-- b.go --\nimport (\n\"os\"\n\"crypto/rand\"\n)",
			[]string{`import ( "math/rand" "os" )`}},
		"the same hunk twice": {"func F() { a(1); b(); a(1) }", "func F() { a(2); b(); a(2) }",
			[]string{"func F() { a(1); b(); a(2) }", "func F() { a(2); b(); a(1) }", "func F() { a(1); b(); a(1) }"}},
		"hunks in cases": {"func F() { switch {\ncase a: x(1); y(); z(1)\n} }", "func F() { switch {\ncase a: x(2); y(); z(2)\n} }",
			[]string{"func F() { switch { case a: x(1) y() z(2) } }", "func F() { switch { case a: x(2) y() z(1) } }", "func F() { switch { case a: x(1) y() z(1) } }"}},
		"hunks in a select": {"func F() { select {\ncase <-a:x(1); y(); z(1)\n} }", "func F() { select {\ncase <-a:x(2); y(); z(2)\n} }",
			[]string{"func F() { select { case <-a: x(1) y() z(2) } }", "func F() { select { case <-a: x(2) y() z(1) } }", "func F() { select { case <-a: x(1) y() z(1) } }"}},
		"a condition and a call": {"func F() {\nif a { x() }\nb()\nc(1)\n}", "func F() {\nif !a { x() }\nb()\nc(2)\n}",
			[]string{"func F() { if a { x() } b() c(2) }", "func F() { if !a { x() } b() c(1) }", "func F() { if a { x() } b() c(1) }"}},
		"a new condition among new statements": {"func F() {\nif a { x() }\n}", "func F() {\nw()\nif b { x() }\n}",
			[]string{"func F() { if b { x() } }", "func F() { w() if a { x() } }", "func F() { if a { x() } }"}},
		"a block parts neighbours": {"func F() {\na(1)\nif b { x() }\nc(1)\n}", "func F() {\na(2)\nif d { y() }\nc(2)\n}", []string{
			"func F() { a(1) if d { y() } c(2) }", "func F() { a(2) if b { x() } c(2) }", "func F() { a(2) if d { y() } c(1) }", "func F() { a(1) if b { x() } c(1) }"}},
		"an else is added": {"func F() { if a { x() } }", "func F() { if a { x() } else { y() } }", []string{"func F() { if a { x() } }"}},
		"a body is added":  {"func F()", "func F() {}", []string{"func F()"}},
		"a body goes":      {"func F() {}", "func F()", []string{"func F() {}"}},
		"a type comes back with its methods and imports": {
			"func F() { g(old{}) }\n-- b.go --\nimport (\n\"os\"\n\"io\"\n)\ntype old struct{}\nfunc (old) M() { os.A() }\nfunc other() { io.A() }", "func F() { g(nil) }",
			[]string{`import os "os" func F() { g(old{}) } type old struct{} func (old) M() { os.A() }`}},
		"only this package's helper comes back, once": {
			"func F() { old() }\n-- A/a.go --\nfunc old() { far() }\n-- a_test.go --\nfunc old() { test() }\n-- b.go --\nfunc old() { b() }\n-- c.go --\nfunc old() { c() }", "func F() { y() }",
			[]string{"func F() { old() } func old() { b() }"}},
		"imports that stay": {"import (\n_ \"embed\"\n\"io\"\n\"os\"\n)\nfunc F(t T) { os.A(t.x) }\nvar v io.A", "import (\n_ \"embed\"\n\"io\"\n\"os\"\n)\nfunc F(t T) { os.B() }\nvar v io.A",
			[]string{`import ( _ "embed" "io" "os" ) func F(t T) { os.A(t.x) } var v io.A`}},

		"new":                   {"func F() {}", "func F() {}\nfunc G() { a() }", nil},
		"comments and layout":   {"func F() { g(0XF, (a)) }", "// F.\nfunc F() {\n\t// g.\n\tg(\n0xF,\na,\n)\n}", nil},
		"line ends":             {"var s = `a\nb`\n", "var s = `a\r\nb`\r\n", nil},
		"locals renamed":        {"func (t T) F(a int) { for i := range a { g(T{a: a}, t.a, i) } }", "func (r T) F(n int) { for j := range n { g(T{a: n}, r.a, j) } }", nil},
		"a function renamed":    {"func f() { f() }\n-- b.go --\nfunc G() { f() }", "func h() { h() }\n-- b.go --\nfunc G() { h() }", nil},
		"a field renamed":       {"type T struct{ a int }\nfunc F(t T) T { return T{a: t.a} }", "type T struct{ b int }\nfunc F(t T) T { return T{b: t.b} }", nil},
		"a type renamed":        {"type T int\nfunc (T) A() {}\nfunc (T) B() {}\nvar v T", "type U int\nfunc (U) B() {}\nfunc (U) A() {}\nvar v U", nil},
		"an import renamed":     {"import \"os\"\nfunc F() { os.A() }", "import sys \"os\"\nfunc F() { sys.A() }", nil},
		"an enumeration longer": {"const (\na = iota\nb\n)", "const (\na = iota\nb\nc\n)", nil},
		"a constant renamed":    {"const (\na = iota\nb\n)\nvar v = b", "const (\na = iota\nc\n)\nvar v = c", nil},
		"a blank import":        {"import _ \"a\"", "import _ \"b\"", nil},
		"not Go":                {"func F() { a(1) }", "func F() { a(2)", nil},
		"a test":                {"-- a_test.go --\nfunc F() { a(1) }", "-- a_test.go --\nfunc F() { a(2) }", nil},
	} {
		t.Run(name, func(t *testing.T) {
			head := files("a.go", c.head)
			var got []string
			ids := map[string]bool{}
			for _, m := range compare(files("a.go", c.base), head).Reverts(func(string) bool { return true }) {
				file := m.Edits[0].File
				got, ids[m.ID] = append(got, squeezed(t, m.Apply(file, head[file]))), true
			}
			assert.ElementsMatch(t, c.want, got)
			assert.Len(t, ids, len(got))
		})
	}
}

func TestRevertsKeepToTheChosenFilesAndSpareGeneratedOnes(t *testing.T) {
	side := func(code string) map[string]string {
		return map[string]string{"a.go": "package p\n" + code, "q/left.go": "package q\n" + code, "r/made.go": "// Code generated by x. DO NOT EDIT.\n\npackage r\n" + code}
	}
	change := compare(side("import \"math/rand\"\nfunc F() { a(1) }"), side("import \"crypto/rand\"\nfunc F() { a(2) }"))
	var got []string
	for _, m := range change.Reverts(func(file string) bool { return file != "q/left.go" }) {
		got = append(got, m.Edits[0].File+" "+m.Func)
	}
	assert.Equal(t, []string{"a.go import", "a.go F"}, got)
}
