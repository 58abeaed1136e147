package effects_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/redhanded-go/redhanded/mutants/internal/effects"
)

func TestEffects(t *testing.T) {
	const (
		counts  = effects.CountsAllocs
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
		want       effects.Effect
	}{
		"nothing":                  {"", "os.Getpid()", 0},
		"allocations":              {"", "testing.AllocsPerRun(1, nil)", counts},
		"a package without a name": {"import . \"runtime\"\n", "ReadMemStats(nil)", counts},
		"through functions":        {count + "func f() { g() }; func g() { count(); f() }", "f()", counts},
		"through a variable":       {count + "var f = func() { count() }", "f()", counts},
		"a function not used":      {count, "", 0},
		"a method's namesake":      {count + "type T int; func (T) count() {}", "", 0},
		"another package":          {imports, "lib.Load2()", counts},
		"another's method":         {imports, `lib.T("").Load()`, counts},
		"another's own name":       {imports + "func load() {}", "load()", 0},
		"a name not imported":      {"func Load2() {}", "Load2()", 0},
		"TestMain":                 {count + "func TestMain(*testing.M) { count() }", "", 0},
		"a test of main":           {count + "func TestMain(*testing.T) { count() }", "", counts},
	}
	texts := map[string]string{}
	for name, c := range cases {
		texts[name] = c.code + "\nfunc TestA(*testing.T) { " + c.test + " }" + lib
	}
	for name, s := range suites(t, texts) {
		assert.Equal(t, cases[name].want, s.Effects(0), name)
	}
}
