package earlier

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/tools/go/packages"

	"github.com/redhanded-go/redhanded/mutants/internal/load"
	"github.com/redhanded-go/redhanded/mutants/internal/modtest"
)

const (
	header  = "package p\n\nimport \"testing\"\n"
	oldCode = "\ntype old struct{}\n\n//go:noinline\nfunc helper() int { return len(\"\") }\n"
	testA   = "\nfunc TestA(t *testing.T) { helper() }\n"
	testB   = "\nfunc TestB(t *testing.T) {}\n"
	newTest = "\nfunc TestNew(t *testing.T) {}\n"
	oldFile = header + oldCode + testA + testB

	external = "package p_test\n\nimport (\n\"testing\"\n\"example.com/m/linked\"\n)\n\nfunc TestOuter(*testing.T) { linked.F() }\n"
	others   = "-- linked/l.go --\npackage linked\n\nfunc F() {}\n-- other/o.go --\npackage other\n\nfunc F() {}\n"
)

// A change replaces or adds one file of a suite.
type change struct{ file, text string }

// beside returns a new file that has the given code and a new test.
func beside(code string) change { return change{"new_test.go", header + code + newTest} }

func edited(from, to string) change {
	return change{"old_test.go", strings.Replace(oldFile, from, to, 1)}
}

var (
	// These add TestNew, and nothing that could affect the old tests.
	additions = map[string]change{
		"a new file":           beside(""),
		"between two tests":    edited(testB, newTest+testB),
		"with an import":       edited(oldCode, "import \"sort\"\n"+oldCode+"var _ sort.Interface\n"+newTest),
		"a harmless package":   beside("import \"container/list\"\nvar _ list.List\n"),
		"an external test":     {"x_test.go", external + newTest},
		"a type with a method": beside("type fresh[T any] struct{}\nfunc (*fresh[T]) String() string { return \"\" }\n"),
		"plain variables":      beside("import \"errors\"\nvar a, b, c = []byte(\"a\"), errors.New(\"b\"), func() { helper() }\n"),
		"a constant":           beside("const n = len(\"abc\")\n"),
		"a build constraint":   {"new_test.go", "//go:build !plan9\n\n" + header + newTest},
	}
	// These add no test.
	comments = map[string]change{"a comment": edited(testA, "\n// TestA tests."+testA)}

	refusals = map[string]change{
		"a test is edited":     edited("{ helper() }", "{}"),
		"a test is removed":    edited(testB, ""),
		"tests are swapped":    edited(testA+testB, testB+testA),
		"the code is edited":   {"p.go", "package p\n\nconst N = 2\n"},
		"a file of code":       {"more.go", "package p\n"},
		"another Go version":   edited("package p", "//go:build go1.21\n\npackage p"),
		"a directive moves":    edited("//go:noinline\n", "//go:noinline\nfunc f() {}\n"),
		"a directive":          {"new_test.go", "//go:debug panicnil=1\n" + header + newTest},
		"a directive alone":    {"new_test.go", "//go:debug panicnil=1\npackage p\n"},
		"init":                 beside("func init() {}\n"),
		"TestMain":             beside("func TestMain(m *testing.M) { m.Run() }\n"),
		"a call at start-up":   beside("var n = []int{helper()}\n"),
		"a literal is called":  beside("var n = func() int { return 1 }()\n"),
		"another New":          beside("import errors \"container/list\"\nvar l = errors.New()\n"),
		"a receive":            beside("var c chan int\nvar n = <-c\n"),
		"a blank import":       beside("import _ \"sort\"\n"),
		"a package registers":  beside("import \"image/png\"\nvar _ png.Encoder\n"),
		"a package of its own": beside("import \"example.com/m/other\"\nvar _ = other.F\n"),
		"another init order":   beside("import \"example.com/m/linked\"\nvar _ = linked.F\n"),
		"a method":             beside("func (*old) String() string { return \"\" }\n"),
		"a method of an alias": beside("type alias = old\nfunc (alias) String() string { return \"\" }\n"),
		"a function hides":     beside("func len(string) int { return 1 }\n"),
		"a type hides":         beside("type int = int8\n"),
		"a constant hides":     beside("const true = false\n"),
		"an import hides":      beside("import max \"sort\"\nvar _ max.Interface\n"),
		"an old test's name":   {"x_test.go", external + testA},
	}
)

// outlines returns the outline of each suite in dir, by the name of its directory.
func outlines(t *testing.T, dir string) map[string]*Outline {
	program := modtest.Load(t, dir)
	withoutTests := func(pkg *packages.Package) (text string) {
		if source := program.Source(pkg); source != nil {
			for _, f := range slices.DeleteFunc(slices.Clone(source.Files), (*load.File).IsTest) {
				text += f.Text
			}
		}
		return text
	}
	all := map[string]*Outline{}
	for _, s := range program.Suites {
		all[path.Base(s.Package)] = NewOutline(s, withoutTests)
	}
	return all
}

func TestOnlyHarmlessAdditionsCount(t *testing.T) {
	changes := maps.Clone(additions)
	maps.Copy(changes, comments)
	maps.Copy(changes, refusals)
	names := slices.Sorted(maps.Keys(changes))
	before, after := others, ""
	for i, name := range names {
		before += fmt.Sprintf("-- p%d/p.go --\npackage p\n\nconst N = 1\n-- p%[1]d/old_test.go --\n%s-- p%[1]d/x_test.go --\n%[3]s", i, oldFile, external)
		after += fmt.Sprintf("-- p%d/%s --\n%s", i, changes[name].file, changes[name].text)
	}
	dir := modtest.New(t, before)
	old := outlines(t, dir)
	modtest.Write(t, dir, after)
	current := outlines(t, dir)

	for i, name := range names {
		t.Run(name, func(t *testing.T) {
			o := current[fmt.Sprint("p", i)]
			added, ok := o.Since(old[fmt.Sprint("p", i)].Hashes())
			_, refused := refusals[name]
			require.Equal(t, !refused, ok)
			if _, adds := additions[name]; !adds {
				assert.Zero(t, added)
				return
			}
			assert.True(t, added.Any)
			require.Len(t, added.Tests, 1)
			assert.Equal(t, "TestNew", o.suite.Tests[added.Tests[0]].Name)
		})
	}
}
