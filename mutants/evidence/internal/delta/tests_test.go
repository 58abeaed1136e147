package delta_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/mutants/evidence/internal/delta"
)

func TestAltered(t *testing.T) {
	const other = "\nfunc TestOther() { n := 1; use(n) }"
	for name, c := range map[string]struct {
		base, head string
		want       []string
	}{
		"new":                      {other, "func TestA() { a() }" + other, []string{"TestA"}},
		"changed":                  {"func TestA() { a(1) }" + other, "func TestA() { a(2) }" + other, []string{"TestA"}},
		"through a constant":       {"const n = 1\nvar rows = []int{n}\nfunc TestA() { a(rows) }" + other, "const n = 2\nvar rows = []int{n}\nfunc TestA() { a(rows) }" + other, []string{"TestA"}},
		"through a method":         {"type f int\nfunc (f) M() { a(1) }\nfunc TestA() { a(f(0)) }", "type f int\nfunc (f) M() { a(2) }\nfunc TestA() { a(f(0)) }", []string{"TestA"}},
		"an example's output":      {"func Example() {\n// Output: 1\n}", "func Example() {\n// Output: 2\n}", []string{"Example"}},
		"a sign":                   {"func TestA() { a(1 -2) }", "func TestA() { a(1, -2) }", []string{"TestA"}},
		"a name used, then hidden": {"const n = 1\nfunc TestA() { a(n); n := 1 }", "const n = 2\nfunc TestA() { a(n); n := 1 }", []string{"TestA"}},
		"a helper further down":    {"func TestA() { h() }\nfunc h() { a(1) }", "func TestA() { h() }\nfunc h() { a(2) }", []string{"TestA"}},
		"a blank variable":         {"var _ = 1\nfunc TestA() { _ = a() }", "var _ = 2\nfunc TestA() { _ = a() }", nil},
		"output in a test":         {"func TestA() {\n// Output: 1\n}", "func TestA() {\n// Output: 2\n}", nil},
		"a comment":                {"func TestA() { a() }", "func TestA() { a() /* why */ }", nil},
		"moved":                    {other, "-- b_test.go --\n" + other, nil},
		"moved far":                {other, "-- q/b_test.go --\n" + other, nil},
		"renamed":                  {"func TestA() { a() }", "func TestB() { a() }", []string{"TestB"}},
		"a new field":              {"type f struct{}\nfunc TestA() { a(f{}) }", "type f struct{ n int }\nfunc TestA() { a(f{}) }", nil},
	} {
		t.Run(name, func(t *testing.T) {
			head := files("a_test.go", c.head)
			altered := slices.Sorted(maps.Keys(compare(files("a_test.go", c.base), head).Altered(delta.NewSuite(head))))
			assert.ElementsMatch(t, c.want, slices.DeleteFunc(altered, func(name string) bool { return name[0] >= '_' }))
		})
	}
}

const suite = `import (
	"image/png"
	_ "example.com/driver"
)
//go:embed new.txt
var data string
type fake struct{}
func (fake) Close() { New() }
func init() { New() }
func TestNew() { New(png.Decode) }
func TestFake() { use(fake{}) }
func TestPlain() {}
`

func TestDrop(t *testing.T) {
	s := delta.NewSuite(files("a_test.go", suite))
	assert.False(t, s.Drop("# p\n./a.go:11:18: undefined: New"), "the code is not ours to drop")
	require.True(t, s.Drop("# p\n./a_test.go:11:18: undefined: New\na_test.go:6:12: pattern new.txt: no matching files found"))
	require.True(t, s.Drop(`./a_test.go:3:2: "image/png" imported and not used`))
	assert.False(t, s.Drop("./a_test.go:11:18: undefined: New"), "the same message again is no progress")

	text := s.Texts()["a_test.go"]
	assert.Equal(t, `import _ "image/png" import ( _ "example.com/driver" ) type fake struct{} func (fake) Close() { New() } `+
		`func init() { New() } func TestFake() { use(fake{}) } func TestPlain() {}`, squeezed(t, text))
	assert.Equal(t, "func TestPlain() {}", strings.Split(text, "\n")[12], "lines keep their numbers")
	assert.Equal(t, map[string]string{"TestNew": "./a_test.go:11:18: undefined: New"}, s.Dropped())
}

func TestDroppedNamesTheFirstCause(t *testing.T) {
	s := delta.NewSuite(files("a_test.go", "func helper() { New() }\nfunc TestA() { helper() }"))
	require.True(t, s.Drop("a_test.go:2:17: undefined: New"))
	require.True(t, s.Drop("a_test.go:3:16: undefined: helper"))
	assert.Equal(t, map[string]string{"TestA": "a_test.go:2:17: undefined: New"}, s.Dropped())
}

func TestLacks(t *testing.T) {
	for message, want := range map[string][]string{
		"a_test.go:11:18: in a test":  nil,
		"a_test.go:9:23: in a method": {"TestFake"},
		"a_test.go:10:15: in init":    {"TestFake", "TestPlain"},
		"a_test.go:4:2: no driver":    {"TestFake", "TestPlain"},
	} {
		s := delta.NewSuite(files("a_test.go", suite))
		require.True(t, s.Drop(message))
		got := slices.DeleteFunc([]string{"TestFake", "TestPlain"}, func(test string) bool { return s.Lacks(test) == "" })
		assert.ElementsMatch(t, want, got, message)
	}
}

func TestLacksOnlyWhatATestMayNeedWithoutNamingIt(t *testing.T) {
	for dropped, needed := range map[string]bool{
		"func TestMain(m *testing.M) {}": true,
		"func TestMain(t *testing.T) {}": false,
		"var _ = register()":             true,
		`import _ "driver"`:              true,
		`import "driver"`:                false,
		`import d "driver"`:              false,
		"var _ I = T{}":                  false,
		"var v = register()":             false,
		"func _() {}":                    false,
		"func helper() {}":               false,
	} {
		s := delta.NewSuite(files("a_test.go", dropped+"\nfunc TestA() { helper() }"))
		require.True(t, s.Drop("a_test.go:2:1: why\nother.go:1:1: not ours\na_test.go:2:1: again"), dropped)
		assert.Equal(t, needed, s.Lacks("TestA") != "", dropped)
	}
}

func TestOnlyTheLossOfATestIsAWaiver(t *testing.T) {
	base := files("a.go", "func TestInCode() {}\nfunc F() {}\n-- a_test.go --\nvar TestTable = 1\nfunc TestMain() { m() }\nfunc FuzzA() { f() }\n-- q/a_test.go --\nfunc TestMain(t *testing.T) {}")
	head := files("a.go", "func F() { r.Skip() } // why\n-- a_test.go --\n//mutate:ignore no code here\nvar v int")
	assert.Equal(t, []delta.Waiver{{File: "a_test.go", What: "deletes FuzzA"}, {File: "q/a_test.go", What: "deletes TestMain"}}, compare(base, head).Waivers())
}

func TestAnIgnoreIsFoundBelowACommentAndFollowsARename(t *testing.T) {
	base := files("a.go", "//mutate:ignore old\nfunc A() { a() }\nfunc B() { b() }")
	head := files("a.go", "//mutate:ignore old\nfunc C() { a() }\n// B is.\n//mutate:ignore new\nfunc B() { b() }")
	assert.Equal(t, []delta.Waiver{{File: "a.go", What: "adds //mutate:ignore new (in B)"}}, compare(base, head).Waivers())
}

func TestWaivers(t *testing.T) {
	base := `//mutate:ignore moves
func A() {}
func B() { b() } //mutate:ignore goes
func C() { c() }
-- a_test.go --
func TestGone() { a() }
func TestMoved() { b() }
func TestOff() { d() }
func TestSkipped() { c() }`
	head := `func B() { b() }
func C() {
	//mutate:ignore revert: comes
	c()
}
-- b.go --
//mutate:ignore moves
func A() {}
-- b_test.go --
func TestMoved() { b() }
func offTestOff() { d() }
func TestSkipped() { t.Skip(); c() }`
	assert.ElementsMatch(t, []delta.Waiver{
		{File: "a.go", What: "adds //mutate:ignore revert: comes (in C)"},
		{File: "a.go", What: "removes //mutate:ignore goes (in B)"},
		{File: "a_test.go", What: "deletes TestGone"},
		{File: "b_test.go", What: "renames TestOff so that it does not run"},
		{File: "b_test.go", What: "adds a Skip to TestSkipped"},
	}, compare(files("a.go", base), files("a.go", head)).Waivers())
}
