package effects_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestWhichTestsCountAllocations(t *testing.T) {
	const (
		count   = `func count() { testing.AllocsPerRun(1, nil) }; `
		imports = "import lib \"example.com/m/$DIR/lib\"\nvar _ lib.T\n"
		lib     = `
-- $DIR/lib/lib.go --
package lib

import "runtime"

type T string

func (t T) Load() { runtime.ReadMemStats(nil) }
func Load2()      { load() }
func load()       { runtime.ReadMemStats(nil) }`
	)
	cases := map[string]struct {
		code, test string
		want       bool
	}{
		"nothing":                               {"", "os.Getpid()", false},
		"allocations":                           {"", "testing.AllocsPerRun(1, nil)", true},
		"a package without a name":              {"import . \"runtime\"\n", "ReadMemStats(nil)", true},
		"through functions":                     {count + "func f() { g() }; func g() { count(); f() }", "f()", true},
		"through a variable":                    {count + "var f = func() { count() }", "f()", true},
		"a function not used":                   {count, "", false},
		"a method of the same name":             {count + "type T int; func (T) count() {}", "", false},
		"another package":                       {imports, "lib.Load2()", true},
		"a method of another package":           {imports, `lib.T("").Load()`, true},
		"an unexported name of another package": {imports + "func load() {}", "load()", false},
		"a name not imported":                   {"func Load2() {}", "Load2()", false},
		"TestMain":                              {count + "func TestMain(*testing.M) { count() }", "", false},
		"a test of main":                        {count + "func TestMain(*testing.T) { count() }", "", true},
	}
	texts := map[string]string{}
	for name, c := range cases {
		texts[name] = c.code + "\nfunc TestA(*testing.T) { " + c.test + " }" + lib
	}
	for name, s := range suites(t, texts) {
		assert.Equal(t, cases[name].want, s.CountsAllocs(0), name)
	}
}
