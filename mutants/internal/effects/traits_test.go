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
		want effects.Traits
	}{
		"nothing":              {"var _, _ = os.ReadFile, exec.LookPath", effects.Traits{}},
		"a program":            {"var _, _ = exec.CommandContext, os.ReadFile", effects.Traits{Spawns: true, Shares: true}},
		"a file":               {"var _, _ = os.MkdirAll, os.ReadFile", effects.Traits{Shares: true}},
		"a port":               {"var _ = net.ListenTCP", effects.Traits{Shares: true}},
		"another name":         {"import system \"os\"\nvar _ = system.Remove", effects.Traits{Shares: true}},
		"no name":              {"import (. \"os\"; . \"math\")\nvar _, _ = Remove, Pi", effects.Traits{Shares: true}},
		"a field":              {"var v struct{ Remove, Verbose, Environ int }\nvar _, _, _ = v.Remove, v.Verbose, v.Environ", effects.Traits{}},
		"the deadline":         {"var _, _ = (*testing.T).Deadline, os.ReadFile", effects.Traits{ReadsDeadline: true}},
		"a context's deadline": {inCode + "import \"context\"\nvar _ = context.Context.Deadline", effects.Traits{}},
		"-v":                   {"var _, _ = testing.Verbose, os.ReadFile", effects.Traits{ReadsVerbose: true}},
		"-short":               {"var _ = testing.Short", effects.Traits{}},
		"in imported code":     {inCode + "import \"os\"\nvar _ = os.Remove", effects.Traits{Shares: true}},
		"another's programs":   {another("run") + "\n" + another("plain"), effects.Traits{Spawns: true, Shares: true}},
		"another's ports":      {another("dial") + "\n" + another("plain"), effects.Traits{Shares: true}},
		"another's database":   {another("store"), effects.Traits{Shares: true}},
		"another's plain code": {another("plain") + others, effects.Traits{}},
	}
	texts := map[string]string{}
	for name, c := range cases {
		texts[name] = c.text
	}
	for name, s := range suites(t, texts) {
		assert.Equal(t, cases[name].want, s.Traits, name)
	}
}
