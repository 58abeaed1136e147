package report_test

import (
	"io"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/redhanded-go/redhanded/mutants/mutant"
	"github.com/redhanded-go/redhanded/mutants/report"
)

func TestTerminalSaysWhatWentWrong(t *testing.T) {
	bug, gap := &mutant.Named{}, &mutant.Named{File: "mutants.toml", Line: 7, Survives: true}
	killed := mutant.Verdict{Status: mutant.Killed, KilledBy: []mutant.Test{testFee}}
	unmet := killed
	unmet.Unmet = []string{"TestAdmin passes", "TestLater is skipped"}
	for title, c := range map[string]struct {
		named   *mutant.Named
		verdict mutant.Verdict
		want    []string
	}{
		"caught":     {bug, killed, []string{"PASS  the tests caught every mutant\n\nnamed 1 of 1   6 s\n"}},
		"known gap":  {gap, survived(""), []string{"PASS  no new survivor\n\nnamed 1 of 1 (1 known gap)   6 s\n"}},
		"closed gap": {gap, killed, []string{"FAIL", "CAUGHT id", "killed by TestFee", "out of mutants.toml:7"}},
		"unmet":      {bug, unmet, []string{"FAIL", "UNMET id", "  TestAdmin passes\n  TestLater is skipped\n"}},
		"unreached":  {bug, mutant.Verdict{Status: mutant.NoCoverage}, []string{"FAIL", "NOT REACHED id", "no test reaches it"}},
		"named, unbuilt": {bug, mutant.Verdict{Status: mutant.CompileError, Reason: "fee.go:4:\n\tundefined: most"},
			[]string{"FAIL", "DOES NOT BUILD id", "undefined: most"}},
		"unbuilt": {nil, mutant.Verdict{Status: mutant.CompileError, Reason: "undefined: most"}, []string{"PASS", "DOES NOT BUILD id", "undefined: most"}},
		"error": {nil, mutant.Verdict{Status: mutant.RuntimeError, Reason: "no space left on device"},
			[]string{"NO VERDICT  1 mutant could not be judged", "NO VERDICT id", "no space left on device"}},
		"pending":       {bug, mutant.Verdict{Status: mutant.Pending}, []string{"NO VERDICT  1 mutant was not tried\n\nnamed 0 of 1"}},
		"ignored":       {nil, mutant.Verdict{Status: mutant.Ignored}, []string{"PASS  no mutant to test\n\n1 ignored"}},
		"one uncovered": {nil, mutant.Verdict{Status: mutant.NoCoverage}, []string{"fee.go:4  Fee  id\n  no test calls `Fee` (1 mutant)"}},
		"other reason":  {nil, survived("the judge passes"), []string{"  the judge passes\n", "exec id -- go test .\n"}},
		"many tests": {nil, survived("it differed and no test noticed", testCart, testFee),
			[]string{"{\n  reached by TestFee (pay/fee_test.go:9) and 1 more"}},
		"example": {nil, survived("", testCart, mutant.Test{Name: "ExampleFee", File: "fee_test.go"}, mutant.Test{Name: "TestAll", File: "fee_test.go"}),
			[]string{"reached by TestAll"}},
		"subtest": {nil, survived("", testCart), []string{"go test ./cart -run '^TestCart$'"}},
	} {
		t.Run(title, func(t *testing.T) {
			b := build("fee.go", feeSource)
			b.add("id", "fee.go", "Fee", "limit", "most", c.verdict).Named = c.named
			got := terminal(t, b.done(), mutant.Gate{}, report.TerminalOptions{})
			for _, want := range c.want {
				assert.Contains(t, got, want)
			}
		})
	}
}

func TestExcerpt(t *testing.T) {
	long := strings.Repeat("é", 100)
	for title, c := range map[string]struct{ source, before, after, want string }{
		"CRLF":           {"a\r\n\tif n > 0 {\r\n", "0", "1", "  - if n > 0 {\n  + if n > 1 {\n"},
		"no last line":   {"\tn = 0", "0", "1", "  - n = 0\n  + n = 1\n"},
		"dropped block":  {"\tif a {\n\t\tb()\n\t}\n", "if a {\n\t\tb()\n\t}", "", "  - if a {\n  -     b()\n  - }\n"},
		"dropped inline": {"\tif a { b() }\n", "b()", "", "  - b()\n"},
		"same ends":      {"f(\n\t1,\n)\n", "f(\n\t1,\n)", "f(\n\t2,\n)", "id\n  - 1,\n  + 2,\n\n"},
		"long line":      {long + " 0 " + long, "0", "1", "  + …" + long[:98] + " 1 " + long[:98] + "…\n"},
	} {
		t.Run(title, func(t *testing.T) {
			b := build("a.go", c.source)
			b.add("id", "a.go", "", c.before, c.after, survived(""))
			assert.Contains(t, terminal(t, b.done(), mutant.Gate{}, report.TerminalOptions{}), c.want)
		})
	}
}

func TestACutNeverHidesTheChange(t *testing.T) {
	long := strings.Repeat("größe && ", 100)
	b := build("a.go", long+"n > 0 && "+long)
	b.add("id", "a.go", "", b.Sources["a.go"], long+"n >= 0 && "+long, survived(""))
	for _, got := range []string{
		terminal(t, b.Result, mutant.Gate{}, report.TerminalOptions{}),
		written(t, func(w io.Writer) error { return report.List(w, b.Result) }),
	} {
		assert.Regexp(t, "(?s)n > 0.*n >= 0", got)
		assert.Less(t, len(got), len(long))
	}
}

func TestGapsFoldAndAreCountedByFile(t *testing.T) {
	const source = "package a\nfunc F() {\n\tif a {\n\t\tone()\n\t\ttwo()\n\t}\n\tthree(4)\n}\n"
	b := build("a.go", source)
	b.Sources["b.go"] = source
	for _, call := range []string{"one()", "two()"} {
		b.add(call, "a.go", "F", call, "", mutant.Verdict{Status: mutant.NoCoverage})
	}
	b.add("drop", "b.go", "F", "three(4)", "", survived(""))
	b.add("five", "b.go", "F", "4", "5", survived(""))
	b.add("dead", "b.go", "F", "one()", "", mutant.Verdict{Status: mutant.Killed})
	got := terminal(t, b.done(), mutant.Gate{}, report.TerminalOptions{})
	assert.Contains(t, got, "a.go:4-5  F  one()\n  no test gets here with `a` true (2 mutants)\n")
	assert.Regexp(t, `b.go:7  F  \w+  \(and 1 related mutant\)`, got)
	assert.Contains(t, got, "gaps  missed   score  file\n   1       2    0.0%  a.go\n   1       2   33.3%  b.go\n")
}

func TestTryOneWorksFromAnyDirectory(t *testing.T) {
	for dir, want := range map[string]string{"/src/shop": "./pay", "/src/shop/pay": ".", "/src/shop/cart": "../pay"} {
		got := terminal(t, shop(), mutant.Gate{}, report.TerminalOptions{Dir: dir, GoFlags: []string{"-tags=a b"}})
		assert.Contains(t, got, "go test '-tags=a b' "+want+" -run")
	}
}

func TestTerminalCutsLongLists(t *testing.T) {
	r := manySurvivors(60)
	short := terminal(t, r, mutant.Gate{}, report.TerminalOptions{})
	assert.Contains(t, short, "and 10 more named mutants: see all with --verbose")
	assert.Contains(t, short, "and 50 more gaps: see all with --verbose")
	assert.Contains(t, short, "- … 3 more lines")
	assert.NotContains(t, short, "p0059")

	whole := terminal(t, r, mutant.Gate{}, report.TerminalOptions{Verbose: true})
	assert.NotContains(t, whole, "more")
	assert.Equal(t, 3, strings.Count(whole, "p0059"))
}

func TestColorOnlyAddsEscapes(t *testing.T) {
	colored := terminal(t, shop(), mutant.Gate{}, report.TerminalOptions{Color: true})
	assert.Contains(t, colored, "\x1b[32m+ if false {\x1b[0m")
	assert.Equal(t, terminal(t, shop(), mutant.Gate{}, report.TerminalOptions{}), regexp.MustCompile("\x1b\\[[0-9;]+m").ReplaceAllString(colored, ""))
}

func TestScoreIsRoundedDown(t *testing.T) {
	b := build("a.go", "a")
	for _, status := range []mutant.Status{mutant.Killed, mutant.Killed, mutant.Survived} {
		b.add("id", "a.go", "", "a", "b", mutant.Verdict{Status: status})
	}
	assert.Contains(t, terminal(t, b.done(), mutant.Gate{}, report.TerminalOptions{}), "2 of 3 (66.6%)")
}

func TestAcceptedSurvivorsAreLeftOut(t *testing.T) {
	r := shop()
	g := mutant.Gate{Baseline: map[string]bool{"a41f09c2": true, "11111111": true}}
	for _, got := range []string{terminal(t, r, g, report.TerminalOptions{}), markdown(t, r, g), annotations(t, r, "")} {
		assert.NotContains(t, got, "a41f09c2")
		assert.NotContains(t, got, "11111111")
		assert.Contains(t, got, "7be2d310")
		assert.Contains(t, got, "no test calls `Void` (1 mutant)")
	}
}

func TestTextStaysTextInALog(t *testing.T) {
	r := marked()
	for title, got := range map[string]string{
		"terminal":  terminal(t, r, mutant.Gate{}, report.TerminalOptions{Verbose: true}),
		"markdown":  markdown(t, r, mutant.Gate{}),
		"list":      written(t, func(w io.Writer) error { return report.List(w, r) }),
		"diff":      written(t, func(w io.Writer) error { return report.Diff(w, r.Outcomes[1].Mutant, r.Sources) }),
		"printable": report.Printable(markup),
	} {
		t.Run(title, func(t *testing.T) {
			assert.Contains(t, got, "<b id=loose>")
			assert.NotRegexp(t, `(?m)^[\s\pZ]*::`, got)
			assert.NotRegexp(t, "[\r\x1b\u009b\u202e\u2028]|##\\[", got)
		})
	}
	const harmless = "größe\t\"a\\n\" 世界 a::b\r\nc\n"
	assert.Equal(t, harmless, report.Printable(harmless))
}

func TestListMarksIgnored(t *testing.T) {
	b := build("a.go", "a")
	b.add("id", "a.go", "", "a", "b", mutant.Verdict{Status: mutant.Ignored, Reason: "any will do"})
	assert.Equal(t, "id  a.go:1  boundary  a → b  (ignored: any will do)\n", written(t, func(w io.Writer) error { return report.List(w, b.done()) }))
}

func TestDiffHasEveryEdit(t *testing.T) {
	m := mutant.Mutant{Edits: []mutant.Edit{{File: "b.go", Start: 2, End: 3, Text: "C"}, {File: "a.go", Start: 0, End: 2}}}
	sources := map[string]string{"a.go": "x\ny\n", "b.go": "b\nc\n"}
	assert.Equal(t, "--- a/a.go\n+++ b/a.go\n@@ -1,2 +1 @@\n-x\n y\n--- a/b.go\n+++ b/b.go\n@@ -1,2 +1,2 @@\n b\n-c\n+C\n",
		written(t, func(w io.Writer) error { return report.Diff(w, m, sources) }))

	delete(sources, "a.go")
	assert.ErrorContains(t, report.Diff(io.Discard, m, sources), `outside the source of "a.go"`)
}

func TestTryOnePutsTheTestsOwnFlagsLast(t *testing.T) {
	got := terminal(t, shop(), mutant.Gate{}, report.TerminalOptions{GoFlags: []string{"-race", "-args", "-region=eu"}})
	assert.Contains(t, got, "go test -race ./pay -run '^TestFee$' -args -region=eu\n")
}
