package effects_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/mutants/internal/effects"
	"github.com/redhanded-go/redhanded/mutants/internal/modtest"
)

// suites loads a package for each text, which is a test file without its head,
// and may go on as an archive. Packages that it selects from are imported for it.
func suites(t *testing.T, texts map[string]string) map[string]*effects.Suite {
	var (
		archive  strings.Builder
		names    = map[string]string{}
		selected = regexp.MustCompile(`\b(bytes|errors|exec|iter|rand|flag|fmt|filepath|log|net|os|path|regexp|runtime|slices|sql|sync|testing|time|unsafe)\.`)
		longer   = strings.NewReplacer("exec", "os/exec", "filepath", "path/filepath", "sql", "database/sql", "rand", "math/rand")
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
	analysis := effects.New(program)
	byName := map[string]*effects.Suite{}
	for _, s := range program.Suites {
		byName[names[s.Dir]] = analysis.Suite(s)
	}
	require.Len(t, byName, len(texts))
	return byName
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
-- other/clock/p.go --
package p

import "testing"

var _ = (*testing.T).Deadline
-- other/plain/p.go --
package p

import _ "os"`
	const inCode = "import _ \"example.com/m/$DIR/code\"\n-- $DIR/code/code.go --\npackage code\n"
	type traits struct{ spawns, deadline bool }
	cases := map[string]struct {
		text string
		want traits
	}{
		"nothing":                      {"var _, _ = os.ReadFile, exec.LookPath", traits{}},
		"a program":                    {"var _, _ = exec.CommandContext, os.ReadFile", traits{spawns: true}},
		"a renamed import":             {"import system \"os\"\nvar _ = system.StartProcess", traits{spawns: true}},
		"a dot import":                 {"import (. \"os\"; . \"math\")\nvar _, _ = StartProcess, Pi", traits{spawns: true}},
		"a field":                      {"var v struct{ Command, Listen int }\nvar _, _ = v.Command, v.Listen", traits{}},
		"the deadline":                 {"var _ = (*testing.T).Deadline", traits{deadline: true}},
		"the deadline in a helper":     {inCode + "import \"testing\"\nvar _ = (*testing.T).Deadline", traits{deadline: true}},
		"the flag of the deadline":     {inCode + "import \"flag\"\nvar _ = flag.Lookup(\"test.timeout\")", traits{deadline: true}},
		"the error of a deadline":      {"var _ = os.ErrDeadlineExceeded", traits{}},
		"the error of a context":       {inCode + "import \"context\"\nvar _ = context.DeadlineExceeded", traits{}},
		"a module that runs programs":  {another("run") + "\n" + another("plain"), traits{spawns: true}},
		"a module that reads deadline": {another("clock"), traits{deadline: true}},
		"a plain module":               {another("plain") + others, traits{}},
	}
	texts := map[string]string{}
	for name, c := range cases {
		texts[name] = c.text
	}
	for name, s := range suites(t, texts) {
		assert.Equal(t, cases[name].want, traits{s.Spawns, s.ReadsDeadline()}, name)
	}
}

func TestUsesMapOrder(t *testing.T) {
	program := modtest.Load(t, modtest.New(t, `
-- a.go --
package a

import "maps"

func Ranges(m map[int]int) { for range m {} }
func Keys(m map[int]int)   { _ = maps.Keys(m) }
func Looks(m map[int]int)  { for range []int{m[0]} { _ = maps.Clone(m) } }
`))
	f := program.Files["a.go"]
	var got []bool
	for _, decl := range f.Syntax.Decls[1:] {
		got = append(got, effects.UsesMapOrder(f.Package.Checked().Info, decl))
	}
	assert.Equal(t, []bool{true, true, false}, got)
}
