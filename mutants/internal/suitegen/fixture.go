package suitegen

import (
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
)

// A fixture is a place where one test can leave an int for another.
type fixture struct {
	id int
	// first is the value before any test has stored one.
	first int
	// get is an expression for the value. set is a format for the statement that stores a value.
	get, set string
	// reader and writer identify two functions under test. The reader has its boundary at the
	// fixture's first value, so some of its mutants fail only if no earlier test changed that value.
	reader, writer int
	// possible lists expressions for every value that the fixture can have without a mutant.
	possible []string
	// current is an expression for the value at this point of the suite, or "" if it is not known.
	current string
	// stored is set once a step stores a value.
	stored bool
	// unpredictable is set if get does not return the value that was last stored.
	unpredictable bool
}

// A fixtureKind is one way to implement a fixture. In its code, # stands for the fixture's ID and
// FIRST for its first value. get and set are the bodies of func() int and func(n int).
type fixtureKind struct {
	decl, get, set string
	// underTest puts the code into the package under test, where it has mutants of its own.
	underTest     bool
	unpredictable bool
}

const setAtInit = "func init() { Set#(FIRST) }"

var fileFixture = fixtureKind{
	decl: setAtInit,
	get:  "data, _ := os.ReadFile(PATH); n, _ := strconv.Atoi(string(data)); return n",
	set:  "os.WriteFile(PATH, []byte(strconv.Itoa(n)), 0o644)",
}

var fixtureKinds = []fixtureKind{
	{decl: "var v# = FIRST", get: "return v#", set: "v# = n"},
	{decl: "var v# int\n\n" + setAtInit, get: "return v#", set: "v# = n", underTest: true},
	{decl: "var v# = map[bool]int{true: FIRST}", get: "return v#[true]", set: "m := v#; m[true] = n"},
	{decl: "var v# = &struct{ n int }{FIRST}", get: "return v#.n", set: "p := v#; p.n = n"},
	{decl: "var v# atomic.Int64\n\n" + setAtInit, get: "return int(v#.Load())", set: "v#.Store(int64(n))"},
	{decl: "var v# = make(chan int, 1)\n\nfunc init() { v# <- FIRST }", get: "n := <-v#; v# <- n; return n",
		set: "<-v#; v# <- n"},
	{decl: "var v# = func() func() *int { n := FIRST; return func() *int { return &n } }()",
		get: "return *v#()", set: "*v#() = n"},
	// Only the first test that uses one of these two fixtures reaches the writer's mutants.
	{decl: "var v# = sync.OnceValue(func() *int { n := FIRST + WRITER(1) - WANT(1); return &n })",
		get: "return *v#()", set: "*v#() = n"},
	{decl: "var v# int\nvar once# sync.Once\n\nfunc make#() { v# = FIRST + WRITER(1) - WANT(1) }",
		get: "once#.Do(make#); return v#", set: "once#.Do(make#); v# = n"},
	// A test writes to this fixture only with the mutant that drops the copy.
	{decl: "var v# = make([]int, 1)\n\nfunc init() { v#[0] = FIRST }", get: "return v#[0]",
		set: "s := v#; s = slices.Clone(s); s[0] = n", underTest: true, unpredictable: true},
	{decl: setAtInit, get: "return rand.Intn(4)", set: "rand.Seed(int64(n))", unpredictable: true},
	{decl: setAtInit, get: `n, _ := strconv.Atoi(os.Getenv("FIXTURE#")); return n`,
		set: `os.Setenv("FIXTURE#", strconv.Itoa(n))`},
	{decl: setAtInit, get: `n, _ := strconv.Atoi(flag.Lookup("v#").Value.String()); return n`,
		set: `if flag.Lookup("v#") == nil { flag.Int("v#", 0, "") }; flag.Set("v#", strconv.Itoa(n))`},
	fileFixture,
}

// newFixture returns a fixture that has no code yet.
func (g *generator) newFixture() *fixture {
	first := g.rand.IntN(values)
	f := &fixture{id: g.newID(), first: first, reader: g.function(readers, first)}
	f.writer = g.function(writers, g.rand.IntN(values))
	f.possible = []string{fmt.Sprint(first)}
	return f
}

// sharedFixture adds a fixture that all tests can use.
func (g *generator) sharedFixture() *fixture {
	f := g.newFixture()
	kind := pick(g, fixtureKinds...)
	file := fmt.Sprint("fixture", f.id)
	// A suite that writes a file outside the module must run serially, so only a quick suite does.
	if !g.slow && g.oneIn(3) {
		kind = fileFixture
		file = filepath.Join(g.outside, file)
	}
	f.get, f.set = fmt.Sprintf("$Get%d()", f.id), fmt.Sprintf("$Set%d(%%s)", f.id)
	f.unpredictable = kind.unpredictable
	if strings.Contains(kind.get, "rand.") {
		f.possible = []string{"0", "1", "2", "3"}
	}
	out := &g.support
	if kind.underTest {
		out = &g.lib
	} else if (int(g.seed)+f.id)%3 == 0 && !strings.Contains(kind.decl, "WRITER") {
		out = &g.other
		fmt.Fprintf(&g.support, "func Get%d() int { return other.Get%[1]d() }\n\n", f.id)
		fmt.Fprintf(&g.support, "func Set%d(n int) { other.Set%[1]d(n) }\n\n", f.id)
	}
	out.WriteString(strings.NewReplacer(
		"#", fmt.Sprint(f.id), "FIRST", fmt.Sprint(f.first), "PATH", strconv.Quote(file),
		"WRITER", fmt.Sprint("F", f.writer), "WANT", fmt.Sprint("Want", f.writer),
	).Replace(kind.decl + "\n\nfunc Get#() int { " + kind.get + " }\n\nfunc Set#(n int) { " + kind.set + " }\n\n"))
	return f
}

// localFixture adds a fixture that is a local variable of a test, and returns its declaration.
func (g *generator) localFixture() (f *fixture, decl string) {
	f = g.newFixture()
	f.get = fmt.Sprint("v", f.id)
	f.set = f.get + " = %s"
	g.fixtures = append(g.fixtures, f)
	return f, fmt.Sprintf("%s := %d\n_ = %[1]s\n", f.get, f.first)
}

// isImpossible returns a condition that is true if the fixture has a value that only a mutant stores.
func (f *fixture) isImpossible() string {
	return fmt.Sprintf("!slices.Contains($Possible%d(), %s)", f.id, f.get)
}
