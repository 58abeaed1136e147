package effects_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/redhanded-go/redhanded/mutants/internal/effects"
)

// withLibrary returns the text of a suite that imports the package lib of another module. That
// has the given code, and may import the packages inner, os and time.
func withLibrary(code, tests string) string {
	const text = `import "example.com/other/$DIR/lib"
%s
-- go.mod --
module example.com/m

go 1.24

require example.com/other v0.0.0

replace example.com/other => ./other
-- other/go.mod --
module example.com/other

go 1.24
-- other/$DIR/inner/p.go --
package inner

var n int

func Bump() int { n++; return n }

func Twice(n int) int { return 2 * n }
-- other/$DIR/lib/p.go --
package lib

import ("os"; "time"; "example.com/other/$DIR/inner")

var _, _, _ = os.Getpid, time.Now, inner.Twice

%s
`
	if strings.Contains(tests, "inner.") {
		tests = "import \"example.com/other/$DIR/inner\"\n" + tests
	}
	return fmt.Sprintf(text, tests, code)
}

func TestDependenciesThroughALibrary(t *testing.T) {
	const options = "type O struct{ N int; A [1]int }; var o = &O{}; func Get() int { p := o; return p.N }; "
	const value = "type I interface{ f() }; type T int; func (T) f() {}; var v I = T(0); func F() { v.f() }; "
	padding := "// " + strings.Repeat("x", 1<<20) + "\n"
	cases := map[string]struct {
		code, first, second string
		want                relation
	}{
		"a computation":             {"func F() int { return inner.Twice(1) }", "lib.F()", "lib.F()", apart},
		"one that is too large":     {padding + "func F() {}", "lib.F()", "lib.F()", setup},
		"one that may call another": {padding + "func F() { inner.Bump() }", "lib.F()", "inner.Bump()", setup},
		"a generic one":             {"type T[E any] struct{}; func (T[E]) F() {}", "lib.T[int]{}.F()", "lib.T[int]{}.F()", apart},
		"a counter":                 {"var n int; func F() { n++ }", "lib.F()", "lib.F()", setup},
		"one in a method":           {"var n int; type T[E any] struct{}; func (T[E]) F() { n++ }", "lib.T[int]{}.F()", "lib.T[int]{}.F()", setup},
		"one in String":             {`var n int; type T int; const C T = 0; func (T) String() string { n++; return "" }`, "t.Log(lib.C)", "t.Log(lib.C)", setup},
		"one further down":          {"func F() { inner.Bump() }; func G() { inner.Bump() }", "lib.F()", "lib.G()", setup},
		"one that is not used":      {"var n int; func F() { n++ }; func G() {}", "lib.F()", "lib.G()", shared},
		"a default object":          {"type T struct{ m map[int]int }; var std = &T{}; func (t *T) set() { t.m = nil }; func F() { std.set() }", "lib.F()", "lib.F()", setup},
		"a variable that is set":    {"var N int", "lib.N = 1", "", setup},
		"the environment":           {`func F() { os.Setenv("A", "b") }`, "lib.F()", `os.Getenv("A")`, setup},
		"a goroutine":               {"func F() { go func() {}() }", "lib.F()", "", shared},
		"no body":                   {"var n int; func F(); func G() int { return n }\n-- other/$DIR/lib/p.s --", "lib.F()", "lib.G()", setup},
		"a function from init":      {"var n int; var hook any; func init() { hook = func() { n++ } }; func F() { hook.(func())() }; func G() int { return n }", "lib.F()", "lib.G()", setup},
		"an init of no concern":     {"var n int; func set() { n++ }; func init() { set() }; func F() {}", "lib.F()", "lib.F()", apart},

		"options that are read":         {options, "lib.Get()", "lib.Get()", shared},
		"options that are set":          {options + "func Set() { p := o; p.N = 1 }", "lib.Set()", "lib.Get()", setup},
		"options that count":            {options + "func (p *O) add() { p.A[0]++ }; func Set() { o.add() }", "lib.Set()", "lib.Get()", setup},
		"options that are replaced":     {options + "func Set() { p := o; *p = O{} }", "lib.Set()", "lib.Get()", setup},
		"options that are sliced":       {options + "func Set() { p := o; s := p.A[:]; s[0] = 1 }", "lib.Set()", "lib.Get()", setup},
		"options with an address":       {options + "func Set() { p := o; n := &p.N; *n = 1 }", "lib.Set()", "lib.Get()", setup},
		"options that tests set":        {options + "func P() *O { return o }", "lib.P().N = 1", "lib.Get()", setup},
		"options that are scanned":      {options + "func P() *O { return o }", `fmt.Sscan("", lib.P())`, "lib.Get()", setup},
		"a function in a table":         {"var m = map[int]func(){}; func Add(f func()) { m[0] = f }; func F() { f, _ := m[0]; f() }", "lib.F()", "lib.F()", setup},
		"a closure with a state":        {"var F = func() func() { n := 0; return func() { n++ } }(); func G() { F() }", "lib.G()", "lib.G()", setup},
		"bytes that are written":        {`var s = []byte("x"); func F(w interface{ Write([]byte) }) { w.Write(s) }`, "lib.F(nil)", "lib.F(nil)", shared},
		"bytes that are read into":      {`var s = []byte("x"); func F(r interface{ Read([]byte) }) { r.Read(s) }`, "lib.F(nil)", "lib.F(nil)", setup},
		"options that are embedded":     {options + "type C struct{ *O }; func Set() { c := C{o}; c.N = 1 }", "lib.Set()", "lib.Get()", setup},
		"options in an interface":       {options + "func set(any) {}; func Set() { set(o) }", "lib.Set()", "lib.Get()", setup},
		"options in a generic":          {options + "func set[P any](P) {}; func Set() { set(o) }", "lib.Set()", "lib.Get()", setup},
		"options in a field":            {options + "func Set() { var c struct{ p *O }; c.p = o }", "lib.Set()", "lib.Get()", setup},
		"options in a variable":         {options + "func Set() { var v any = o; _ = v }", "lib.Set()", "lib.Get()", setup},
		"options that are passed on":    {options + "func get(p *O) O { if p == nil { p = o }; return *p }; func F() { get(o) }", "lib.F()", "lib.Get()", shared},
		"a default value":               {"type T int; func (p *T) set() { *p++ }; var std = T(0); func F() { std.set() }", "lib.F()", "lib.F()", setup},
		"a function that is fixed":      {"var f = func() {}; func F() { f() }", "lib.F()", "lib.F()", apart},
		"one that can be replaced":      {"var f = func() {}; func Use(g func()) { f = g }; func F() { f() }", "lib.F()", "lib.F()", setup},
		"one that init replaces":        {"var f = func() {}; func init() { n := 0; f = func() { n++ } }; func F() { f() }", "lib.F()", "lib.F()", setup},
		"one that is exported":          {"var Hook = func() {}; func F() { Hook() }", "lib.F()", "lib.F()", setup},
		"an unknown method":             {"func F(f *os.File) { f.Sync() }", "lib.F(nil)", "lib.F(nil)", setup},
		"a method of the test":          {`func F(t interface{ Helper(); Setenv(k, v string) }) { t.Setenv("A", "b") }`, "lib.F(t)", "", shared},
		"an object that init registers": {"var m = map[int]*int{}; func Define() *int { p := new(int); m[0] = p; return p }; func Get() int { return *m[0] }; var P = Define()", "p := lib.P; *p = 1", "lib.Get()", setup},
		"a value in an interface":       {value, "lib.F()", "lib.F()", apart},
		"another value in it":           {value + "func Use() { v = T(1) }", "lib.F()", "lib.F()", setup},
		"another that is set":           {value + "func Use() { v = T(1) }", "lib.Use()", "lib.F()", setup},
		"anything in it":                {value + "func Use(i I) { v = i }", "lib.F()", "lib.F()", setup},
		"a pointer in it":               {value + "func init() { v = new(T) }", "lib.F()", "lib.F()", setup},
		"its address":                   {value + "func P() *I { return &v }", "lib.F()", "lib.F()", setup},
		"a value that is exported":      {value + "var V I = T(0); func G() { V.f() }", "lib.G()", "lib.G()", setup},
		"a pointer in an interface":     {"type T int; func (p *T) f() { *p++ }; var v interface{ f() } = new(T); func F() { v.f() }", "lib.F()", "lib.F()", setup},
	}
	texts := map[string]string{}
	for name, c := range cases {
		texts[name] = withLibrary(c.code, twoTests(c.first, c.second))
	}
	for name, s := range suites(t, texts) {
		assert.Equal(t, cases[name].want, relationIn(s.Dependencies()), name)
	}
}

func TestALibraryMayLeaveThingsToChance(t *testing.T) {
	deterministic := map[string]bool{
		"var n int64; func init() { n = 1 }; func F() int64 { return n }":                 true,
		"var n int64; func init() { n = time.Now().Unix() }; func F() int64 { return n }": false,
		"func F() int { for k := range map[int]int{} { return k }; return 0 }":            false,
	}
	texts := map[string]string{}
	for code := range deterministic {
		texts[code] = withLibrary(code, "func TestIt(t *testing.T) { t.Log(lib.F()) }")
	}
	for code, s := range suites(t, texts) {
		assert.Equal(t, deterministic[code], len(s.Dependencies().Deterministic) == 1, code)
	}
}

func TestUnknownCodeMayShareAVariableOfALibrary(t *testing.T) {
	const tests = `func TestSets(t *testing.T) { lib.Set() }
		func TestUnknown(t *testing.T) { runtime.SetBlockProfileRate(0) }
		func TestGets(t *testing.T) { lib.Get() }
		func TestComputes(t *testing.T) { lib.Twice(1) }`
	const code = "var n int; func Set() { n = 1 }; func Get() int { return n }; func Twice(n int) int { return 2 * n }"
	deps := suites(t, map[string]string{"": withLibrary(code, tests)})[""].Dependencies()
	assert.Equal(t, []int{0, 1}, deps.Lasting)
	isChanged := func(r effects.Resource) bool { return r != effects.Process && slices.Contains(deps.MayChange[1], r) }
	assert.True(t, slices.ContainsFunc(deps.MayUse[2], isChanged))
	assert.False(t, slices.ContainsFunc(deps.MayUse[3], isChanged))
}
