package load_test

import (
	"fmt"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/mutants/internal/load"
	"github.com/redhanded-go/redhanded/mutants/internal/modtest"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// suites loads a package for each text, which is a test file without its head,
// and may go on as an archive. Packages that it selects from are imported for it.
func suites(t *testing.T, texts map[string]string) map[string]*load.Suite {
	var (
		archive  strings.Builder
		names    = map[string]string{}
		selected = regexp.MustCompile(`\b(bytes|exec|filepath|net|os|path|regexp|runtime|slices|sql|sync|testing|time|unsafe)\.`)
		longer   = strings.NewReplacer("exec", "os/exec", "filepath", "path/filepath", "sql", "database/sql")
	)
	for name, text := range texts {
		dir := fmt.Sprint("p", len(names))
		names[dir] = name
		fmt.Fprintf(&archive, "-- %s/p_test.go --\npackage p\n", dir)
		imports := map[string]bool{}
		first, _, _ := strings.Cut(text, "\n-- ")
		for _, match := range selected.FindAllStringSubmatch(first, -1) {
			if !imports[match[1]] {
				fmt.Fprintf(&archive, "import %q\n", longer.Replace(match[1]))
			}
			imports[match[1]] = true
		}
		archive.WriteString(strings.ReplaceAll(text, "$DIR", dir) + "\n")
	}
	program := modtest.Load(t, modtest.New(t, archive.String()))
	require.NoError(t, program.Check(program.Packages))
	byName := map[string]*load.Suite{}
	for _, s := range program.Suites {
		byName[names[s.Dir]] = s
	}
	require.Len(t, byName, len(texts))
	return byName
}

func TestASuiteListsWhatGoTestRuns(t *testing.T) {
	dir := modtest.New(t, `
-- p/a_test.go --
package p_test

import "testing"

func TestOutside(*testing.T) {}

func Example_checked() {
	// Output:
}
-- p/b_test.go --
package p

import (
	"fmt"
	. "testing"
)

type suite struct{}

func Example() {
	fmt.Println(1)
	// Unordered output: 1
}
func Example_unchecked()    {}
func FuzzA(f *F)            { f.Fuzz(func(*T, int) {}) }
func TestZ(*T)              {}
func Test(*T)               {}
func Test_a(*T)             {}
func TestÉ(*T)              {}
func Testé(*T)              {}
func TestMain(*T)           {}
func BenchmarkA(*B)         {}
func (suite) TestMethod(*T) {}

var TestTable int
-- p/p.go --
package p

func TestInCode() {}
-- q/q_test.go --
package q

import "testing"

//line elsewhere.go:100
func TestMain(m *testing.M) { m.Run() }
func TestQ(*testing.T)      {}
`)
	cmd := exec.CommandContext(t.Context(), "go", "test", "-v", "-vet=off", "./...")
	cmd.Dir = dir
	out, err := cmd.Output()
	require.NoError(t, err, "%s", out)
	var ran, listed []string
	for _, match := range regexp.MustCompile(`(?m)^=== RUN +(\S+)`).FindAllStringSubmatch(string(out), -1) {
		ran = append(ran, match[1])
	}

	program := modtest.Load(t, dir)
	for _, s := range program.Suites {
		for _, test := range s.Tests {
			listed = append(listed, test.Name)
		}
	}
	require.Equal(t, ran, listed)
	assert.Equal(t, []mutant.Test{{Package: "example.com/m/q", Name: "TestQ", File: "q/q_test.go", Line: 7}}, program.Suites[1].Tests)
}

func TestTraits(t *testing.T) {
	// another is a module beside the project's, which imports one package.
	another := func(imported string) string {
		return fmt.Sprintf("import _ \"example.com/other/%s\"", imported)
	}
	const others = `
-- go.mod --
module example.com/m

go 1.24

require example.com/other v0.0.0

replace example.com/other => ./other
-- other/go.mod --
module example.com/other
-- other/run/p.go --
package p

import _ "os/exec"
-- other/dial/p.go --
package p

import _ "net"
-- other/store/p.go --
package p

import _ "database/sql/driver"
-- other/plain/p.go --
package p

import _ "os"`
	const inCode = "import _ \"example.com/m/$DIR/code\"\n-- $DIR/code/code.go --\npackage code\n"
	cases := map[string]struct {
		text string
		want load.Traits
	}{
		"nothing":              {"var _, _ = os.ReadFile, exec.LookPath", load.Traits{}},
		"a program":            {"var _, _ = exec.CommandContext, os.ReadFile", load.Traits{Spawns: true, Shares: true}},
		"a file":               {"var _, _ = os.MkdirAll, os.ReadFile", load.Traits{Shares: true}},
		"a port":               {"var _ = net.ListenTCP", load.Traits{Shares: true}},
		"another name":         {"import system \"os\"\nvar _ = system.Remove", load.Traits{Shares: true}},
		"no name":              {"import (. \"os\"; . \"math\")\nvar _, _ = Remove, Pi", load.Traits{Shares: true}},
		"a field":              {"var v struct{ Remove, Verbose, Environ int }\nvar _, _, _ = v.Remove, v.Verbose, v.Environ", load.Traits{}},
		"the deadline":         {"var _, _ = (*testing.T).Deadline, os.ReadFile", load.Traits{ReadsDeadline: true}},
		"a context's deadline": {inCode + "import \"context\"\nvar _ = context.Context.Deadline", load.Traits{}},
		"-v":                   {"var _, _ = testing.Verbose, os.ReadFile", load.Traits{ReadsVerbose: true}},
		"-short":               {"var _ = testing.Short", load.Traits{}},
		"the environment":      {"var _, _ = os.Environ, os.ReadFile", load.Traits{ListsEnv: true}},
		"in imported code":     {inCode + "import \"os\"\nvar _ = os.Environ", load.Traits{ListsEnv: true}},
		"another's programs":   {another("run") + "\n" + another("plain"), load.Traits{Spawns: true, Shares: true}},
		"another's ports":      {another("dial") + "\n" + another("plain"), load.Traits{Shares: true}},
		"another's database":   {another("store"), load.Traits{Shares: true}},
		"another's plain code": {another("plain") + others, load.Traits{}},
	}
	texts := map[string]string{}
	for name, c := range cases {
		texts[name] = c.text
	}
	for name, s := range suites(t, texts) {
		assert.Equal(t, cases[name].want, s.Traits, name)
	}
}
