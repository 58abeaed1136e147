package suitegen

import (
	"fmt"
	"slices"
	"strings"
)

// A scope describes the function body that is being written.
type scope struct {
	// fixtures are those that the body may use. Of the tests that run in parallel with each other,
	// only one has any, which keeps the suite deterministic.
	fixtures []*fixture
	// fail is the statement that reports a failure.
	fail string
	// late is set if the body runs later than its position in the source suggests.
	late bool
}

// writeTests writes the tests in the order in which go test starts them without -shuffle.
func (g *generator) writeTests() {
	shared := slices.Clone(g.fixtures)
	g.writeTestMain(shared)
	count := 5 + g.rand.IntN(4)
	firstExternal := pick(g, count, count, 1+g.rand.IntN(count-1))
	readsInput := g.rand.IntN(count)
	// External tests may repeat the names of internal tests.
	reusesNames := g.oneIn(3)
	var internal, external strings.Builder
	group := parallelGroup{}
	var added []int
	if g.Edit == addTests {
		added = g.rand.Perm(count)[:1+g.rand.IntN(2)]
	}
	for i := range count {
		if g.TestFlags != nil {
			g.forget()
		}
		s, body := g.startTest(scope{fixtures: shared}, &group)
		if i == readsInput {
			body += s.check(g.inputCheck())
		}
		if g.oneIn(3) {
			body += g.subtests(s)
		} else {
			body += g.steps(s)
		}
		out, number := &internal, i
		if i >= firstExternal {
			out = &external
			if reusesNames {
				number -= firstExternal
			}
		}
		test := fmt.Sprintf("func Test%d(t *testing.T) {\n%s}\n\n", number, body)
		isAdded := slices.Contains(added, i)
		if isAdded {
			g.forget() // the later tests must also pass without this one
		}
		switch {
		case isAdded && !g.edited:
		case isAdded && i == 0:
			g.Files["lib/first_test.go"] = goFile("lib", test)
		default:
			out.WriteString(test)
		}
	}
	g.Files["lib/lib_test.go"] = goFile("lib", internal.String())
	if external.Len() > 0 {
		g.Files["lib/external_test.go"] = goFile("lib_test", external.String())
	}
}

// writeTestMain gives some suites a TestMain that uses fixtures before or after the tests.
func (g *generator) writeTestMain(fixtures []*fixture) {
	if g.oneIn(2) {
		return
	}
	s := scope{fixtures: fixtures, fail: pick(g, `panic("wrong")`, "os.Exit(1)")}
	var before, after string
	if g.oneIn(3) {
		before = g.step(s)
	}
	if g.oneIn(2) {
		after = s.check(pick(g, fixtures...).isImpossible())
	}
	fmt.Fprintf(&g.support, "func TestMain(m *testing.M) {\n%scode := m.Run()\n%sos.Exit(code)\n}\n\n", before, after)
}

// A parallelGroup is the set of sibling tests that call t.Parallel.
type parallelGroup struct{ usesFixtures bool }

// startTest returns the scope and the first statements of a test or subtest.
func (g *generator) startTest(parent scope, siblings *parallelGroup) (s scope, body string) {
	s = parent
	s.fail = pick(g, `t.Error("wrong")`, `t.Fatal("wrong")`)
	if g.oneIn(7) {
		body = "t.Parallel()\n"
		s.late = true
		if siblings.usesFixtures {
			s.fixtures = nil
		}
		siblings.usesFixtures = true
	}
	return s, body
}

// subtests returns the body of a test whose subtests share one fixture, which may be local.
func (g *generator) subtests(s scope) (body string) {
	if !g.oneIn(3) {
		var local *fixture
		local, body = g.localFixture()
		s.fixtures = []*fixture{local}
	} else if len(s.fixtures) > 0 {
		s.fixtures = []*fixture{pick(g, s.fixtures...)}
	}
	group := parallelGroup{}
	for i := range 2 + g.rand.IntN(3) {
		sub, start := g.startTest(s, &group)
		name := pick(g, fmt.Sprint("sub", i), fmt.Sprint("sub", i), "same", "a/b (c)")
		body += fmt.Sprintf("t.Run(%q, func(t *testing.T) {\n%s%s})\n", name, start, g.step(sub))
	}
	g.forget() // a parallel subtest may have stored a value
	if g.oneIn(4) {
		s.late = true
		body += "t.Cleanup(func() {\n" + g.step(s) + "})\n"
		g.forget()
	}
	return body
}

// forget records that the values of the fixtures are not known at this point of the suite.
func (g *generator) forget() {
	for _, f := range g.fixtures {
		f.current = ""
	}
}

func (g *generator) steps(s scope) (body string) {
	for range pick(g, 1, 1, 1, 2) {
		body += g.step(s)
	}
	return body
}

// step returns statements that store a value in a fixture or check a value.
func (g *generator) step(s scope) string {
	if len(s.fixtures) == 0 {
		return g.editable(s.check(differs(pick(g, g.fixtures...).reader, "20")))
	}
	f := pick(g, s.fixtures...)
	// The first step on a fixture usually stores a value, and later steps usually check it.
	if unusual := g.oneIn(6); f.stored == unusual {
		return g.sleep(!g.oneIn(8)) + g.store(s, f)
	}
	var check string
	switch n := g.rand.IntN(7); {
	case n < 4:
		check = fmt.Sprintf("{\nn := %s\n%s}\n", f.get, s.check(differs(f.reader, "n")))
	case n < 5 && f.current != "" && !s.late:
		// This check fails without the earlier test that stored the value.
		check = s.check(f.get + " != " + f.current)
	default:
		check = s.check(f.isImpossible())
	}
	return g.sleep(g.oneIn(8)) + g.editable(check)
}

// store returns statements that store a value in f.
func (g *generator) store(s scope, f *fixture) (body string) {
	arg := fmt.Sprint(f.first + 1 + g.rand.IntN(values))
	value, want := arg, arg
	if !g.oneIn(3) {
		value, want = fmt.Sprintf("$F%d(%s)", f.writer, arg), fmt.Sprintf("$Want%d(%s)", f.writer, arg)
	}
	f.stored = true
	f.possible = append(f.possible, want)
	if !s.late && !f.unpredictable {
		f.current = want
	}
	if g.oneIn(2) {
		body = fmt.Sprintf("$F%d(9)\n", f.reader) // reaches the reader's mutants, but checks nothing
	}
	body += fmt.Sprintf(f.set+"\n", value)
	if !f.unpredictable && !g.slow {
		// If the fixture is outside the module, a concurrent run can overwrite the value meanwhile.
		body += "time.Sleep(10 * time.Millisecond)\n" + s.check(f.get+" != "+want)
	}
	return body
}

// sleep returns a statement that makes a test slow, if one is wanted and the suite can afford it.
func (g *generator) sleep(wanted bool) string {
	if !wanted || !g.slow || g.slowSteps == 5 {
		return ""
	}
	g.slowSteps++
	return fmt.Sprintf("time.Sleep(%d * time.Millisecond)\n", pick(g, 60, 120, 120))
}

// editable returns check, or nothing in the version of the module that does not have this check.
func (g *generator) editable(check string) string {
	if g.oneIn(3) && (g.applies(dropCheck) || g.Edit == addCheck && !g.edited) {
		return ""
	}
	return check
}

func (s scope) check(wrong string) string { return fmt.Sprintf("if %s {\n%s\n}\n", wrong, s.fail) }

// differs returns a condition that is true if a function under test is wrong for arg.
func differs(function int, arg string) string {
	return fmt.Sprintf("$F%d(%s) != $Want%[1]d(%[2]s)", function, arg)
}
