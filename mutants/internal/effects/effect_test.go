package effects_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/redhanded-go/redhanded/mutants/internal/effects"
)

func TestEffects(t *testing.T) {
	const (
		opens   = effects.OpensComputedPath
		open    = `func open() bool { os.Open(name); return true }; `
		imports = "import lib \"example.com/m/$DIR/lib\"\nvar _ lib.T\n"
		lib     = `
-- $DIR/lib/lib.go --
package lib

import "os"

type T string

func (t T) Load()       { os.Open(string(t)) }
func Load2(name string) { load(name) }
func load(name string)  { os.Open(name) }`
	)
	cases := map[string]struct {
		code, test   string
		want, atInit effects.Effect
	}{
		"nothing":                   {"", "os.Getpid(); os.Remove(name)", 0, 0},
		"allocations":               {"", "testing.AllocsPerRun(1, nil)", effects.CountsAllocs, 0},
		"two effects":               {open, "open(); runtime.ReadMemStats(nil)", effects.CountsAllocs | opens, 0},
		"a file by name":            {"", `os.ReadFile("a.txt")`, 0, 0},
		"a file by a variable":      {"", "os.ReadFile(name)", opens, 0},
		"part of a name":            {"", `os.ReadFile("a" + name)`, opens, 0},
		"a file in testdata":        {"", `os.Open("./testdata/" + name); os.Open(filepath.Join("testdata", name))`, 0, 0},
		"testdata elsewhere":        {"", `os.Open(filepath.Join(name, "testdata"))`, opens, 0},
		"a name like testdata":      {"", `os.Open("testdata2/" + name)`, opens, 0},
		"a name from a call":        {"", `os.Open(func() string { return "a" }())`, opens, 0},
		"a name with a number":      {"", `os.Open(name[1:])`, opens, 0},
		"its own folder":            {"", `os.ReadDir("./")`, opens, 0},
		"a pattern":                 {"", `filepath.Glob("*.txt")`, opens, 0},
		"another folder":            {"", `os.Chdir("a")`, opens, 0},
		"a variable by name":        {"", `os.Getenv("A"); os.Getenv(name); os.Unsetenv("A" + name)`, 0, 0},
		"a variable that is joined": {"", `os.Getenv("A" + name)`, effects.ReadsComputedEnv, 0},
		"a variable from a call":    {"", `os.LookupEnv(path.Base(name))`, effects.ReadsComputedEnv, 0},
		"a package without a name":  {"import . \"os\"\n", "Open(name)", opens, 0},

		"through functions":    {open + "func f() { g() }; func g() { open(); f() }", "f()", opens, 0},
		"through a variable":   {open + "var f = func() { open() }", "f()", opens, 0},
		"a function not used":  {open, "", 0, 0},
		"a method's namesake":  {open + "type T int; func (T) open() {}", "", 0, 0},
		"another package":      {imports, "lib.Load2(name)", opens, 0},
		"another's method":     {imports, "lib.T(name).Load()", opens, 0},
		"another's own name":   {imports + "func load() {}", "load()", 0, 0},
		"a name not imported":  {"func Load2() {}", "Load2()", 0, 0},
		"init":                 {open + "func init() { open() }", "", 0, opens},
		"TestMain":             {open + "func TestMain(*testing.M) { open() }", "", 0, opens},
		"a test of main":       {open + "func TestMain(*testing.T) { open() }", "", opens, 0},
		"a method called init": {open + "type T int; func (T) init() { open() }", "", 0, 0},
		"a variable's value":   {open + "var ok, n = open(), 1", "", 0, opens},
	}
	texts := map[string]string{}
	for name, c := range cases {
		texts[name] = c.code + "\nvar name string\nfunc TestA(*testing.T) { " + c.test + " }" + lib
	}
	for name, s := range suites(t, texts) {
		assert.Equal(t, cases[name].want, s.Effects(0), name)
		assert.Equal(t, cases[name].atInit, s.InitEffects(), name)
	}
}
