// Package suitegen generates small Go modules whose tests depend on each other. It is used only by
// tests, which compare the engine's verdicts on these modules with those of go test.
//
// A module has a few functions from int to int, and tests that pass values to each other through
// fixtures. Most of those tests also pass by themselves, but then see other values. An engine that
// leaves out or reorders tests without care therefore gives wrong verdicts.
//
// Every generated suite passes. With any one mutant, it always gives the same result, and that
// result does not depend on how long its calls of time.Sleep take.
package suitegen

import (
	"fmt"
	"math/rand/v2"
	"path"
	"regexp"
	"strings"
)

// Source is the name of the only file of a [Module] that has mutants.
const Source = "lib/lib.go"

// A Module is a generated module and the surroundings in which its tests run.
type Module struct {
	// Files maps names in the module to their contents. Outside does the same for the directory
	// outside the module that was passed to [Generate].
	Files, Outside map[string]string
	// Env holds the environment variables that the tests read. Their names include the seed.
	Env map[string]string
	// TestFlags are the flags to pass to go test.
	TestFlags []string
	// Edit says what differs between the two versions of the module.
	Edit Edit
}

// An Edit is a kind of change between two runs, which the cache may or may not have to notice.
type Edit string

const (
	editInput    Edit = "an input changes"
	editFunction Edit = "a function changes"
	dropCheck    Edit = "a check is dropped"
	addCheck     Edit = "a check is added"
	addTests     Edit = "tests are added"
	editReadme   Edit = "the README changes"
)

// values is the number of distinct small values. It is low so that tests often hit a boundary.
const values = 4

// A generator builds one module. In the code that it writes, $ stands for the qualifier that an
// external test needs before a name of the package under test.
type generator struct {
	Module
	rand    *rand.Rand
	seed    uint64
	outside string
	edited  bool
	lastID  int

	// lib is the code under test, and support is the code that its tests share. other is that of another module.
	lib, support, other strings.Builder
	fixtures            []*fixture
	// slow is set if the suite has tests that sleep long enough to be worth leaving out.
	slow bool
	// slowSteps counts those sleeps so far.
	slowSteps int
}

// Generate returns the module for a seed. Its tests may use the absolute directory outside. If
// edited is set, it returns the same module after a small edit.
func Generate(seed uint64, outside string, edited bool) Module {
	g := &generator{rand: rand.New(rand.NewPCG(seed, 0)), seed: seed, outside: outside, edited: edited}
	g.Files = map[string]string{"go.mod": goMod, "other/go.mod": "module example.com/other\n\ngo 1.22\n"}
	g.Outside, g.Env = map[string]string{}, map[string]string{}
	g.Edit = pick(g, editInput, editInput, editInput, editFunction, dropCheck, addCheck, editReadme)
	if seed%4 == 3 {
		g.Edit = addTests // the cache has rules of its own for this edit, so it is easy to choose
	}
	g.Files["README"] = fmt.Sprintln("Edited:", g.applies(editReadme))
	g.slow = !g.oneIn(4)
	if g.oneIn(5) {
		g.TestFlags = []string{fmt.Sprint("-shuffle=", 1+g.rand.IntN(1000))}
	}
	for range 2 + g.rand.IntN(2) {
		g.fixtures = append(g.fixtures, g.sharedFixture())
	}
	g.writeTests()
	for _, f := range g.fixtures {
		list := strings.Join(f.possible, ", ")
		fmt.Fprintf(&g.support, "func Possible%d() []int { return []int{%s} }\n\n", f.id, list)
	}
	g.Files[Source] = goFile("lib", g.lib.String())
	g.Files["lib/support_test.go"] = goFile("lib", g.support.String())
	g.Files["other/other.go"] = goFile("other", g.other.String())
	return g.Module
}

const goMod = `module example.com/m

go 1.22

require example.com/other v0.0.0

replace example.com/other => ./other
`

func pick[T any](g *generator, choices ...T) T { return choices[g.rand.IntN(len(choices))] }

func (g *generator) oneIn(n int) bool { return g.rand.IntN(n) == 0 }

// applies reports whether the module is the version after an edit of the given kind. The result
// must not affect which random numbers are drawn, or the two versions would have nothing in common.
func (g *generator) applies(edit Edit) bool { return g.edited && g.Edit == edit }

func (g *generator) newID() int {
	g.lastID++
	return g.lastID
}

// These are the bodies of the functions under test. They are short, so that a given number of
// verdicts covers many suites. They end with any mutant. They declare no labels and do not redeclare
// n, so they mean the same in a new block.
var (
	// A reader has mutants that change its result when n is K, but not when n is larger. Some of them
	// change an intermediate value for every n, so that no trace can rule them out.
	readers = []string{
		"next := n + 1\n\tif n != K {\n\t\treturn n\n\t}\n\treturn next",
		"result := 7\n\tif n > K {\n\t\tresult = n\n\t}\n\treturn result",
		"if n != K {\n\t\treturn 12 / (n - K)\n\t}\n\treturn n",
		"for _, limit := range []int{K} {\n\t\tif n <= limit {\n\t\t\tn--\n\t\t}\n\t}\n\treturn n",
	}
	writers = []string{"return n + K", "return K - n", "n++\n\treturn max(n, K)"}
)

// function adds a function Fn to the code under test, and returns n. Its body is one of bodies, with
// boundary in place of K. It gives the tests a copy named Wantn, which is never mutated.
func (g *generator) function(bodies []string, boundary int) int {
	id := g.newID()
	template := pick(g, bodies...)
	if g.oneIn(2) && g.applies(editFunction) {
		boundary++
	}
	body := strings.ReplaceAll(template, "K", fmt.Sprint(boundary))
	fmt.Fprintf(&g.support, "func Want%d(n int) int {\n\t%s\n}\n\n", id, body)
	if g.oneIn(40) {
		fmt.Fprintf(&g.lib, "const limit%d = %d\n\n", id, boundary)
		body = strings.ReplaceAll(template, "K", fmt.Sprint("limit", id))
	}
	fmt.Fprintf(&g.lib, "func F%d(n int) int {\n\t%s\n}\n\n", id, body)
	return id
}

var importPaths = []string{
	"example.com/m/lib", "example.com/other", "flag", "io/fs", "math/rand", "os", "path/filepath",
	"slices", "strconv", "strings", "sync", "sync/atomic", "testing", "time",
}

// goFile returns a Go file with the given declarations and the imports that they need.
func goFile(pkg, code string) string {
	qualifier := ""
	if pkg != "lib" {
		qualifier = "lib."
	}
	code = regexp.MustCompile(`\$([A-Z])`).ReplaceAllString(code, qualifier+"$1")
	header := "package " + pkg + "\n\n"
	for _, importPath := range importPaths {
		if regexp.MustCompile(`\b` + path.Base(importPath) + `\.[A-Z]`).MatchString(code) {
			header += fmt.Sprintf("import %q\n", importPath)
		}
	}
	return header + "\n" + code
}
