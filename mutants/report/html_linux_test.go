package report_test

import (
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// review returns a result with a mutant in every state, and a gate that accepts one survivor.
func review() (*mutant.Result, mutant.Gate) {
	const file = "pay/fee.go"
	b := builder{shop()}
	b.Outcomes[0].Named.Why = "A lease must outlast its grace period."
	killed := mutant.Verdict{Status: mutant.Killed, Reason: "fee_test.go:12: got 0, want 3", KilledBy: []mutant.Test{testFee}}
	b.add("33333333", file, "Void", "errUnknown", "nil", mutant.Verdict{Status: mutant.Ignored, Reason: "only logged"})
	b.add("44444444", file, "Void", "return nil", "panic(0)", mutant.Verdict{Status: mutant.Survived, Flaky: true})
	name(b.add("closed-gap", file, "Fee", "100", "10", killed), mutant.Named{File: "pay/mutants.toml", Line: 9, Survives: true})

	// Offsets in the page count UTF-16 units, and this file has characters of every width.
	const other = "cart/größe #1.go"
	b.Sources[other] = "\ufeffpackage cart\r\n\r\n// é € 😀\r\nvar unit = \"😀\" + suffix\r\n"
	both := b.add("two-files", other, "unit", "suffix", "prefix", killed)
	both.Edits = append(both.Edits, mutant.Edit{File: file, Start: len("package "), End: len("package pay"), Text: "bill"})
	name(both, mutant.Named{File: "cart/mutants.toml", Line: 1, Why: "Both sides must agree."})
	b.FlakyTests, b.LeftOut = []mutant.Test{testCart}, []mutant.LeftOut{{Path: "tools", Reason: "in another module"}}
	return b.done(), mutant.Gate{Baseline: map[string]bool{"7be2d310": true}}
}

func TestHTMLInABrowser(t *testing.T) {
	b := startBrowser(t)
	for _, step := range []struct {
		name string
		run  func(*browser)
	}{
		{"the overview names what failed the gate", checkOverview},
		{"a mutant has a URL", checkMutantURL},
		{"a mutant shows its evidence", checkDetails},
		{"states differ in more than colour", checkStates},
		{"tests are not blamed without a matrix", checkTestsWithoutMatrix},
		{"a matrix gives each test a role", checkTestsWithMatrix},
		{"the keyboard", checkKeyboard},
		{"a link to nothing says so", checkBrokenLinks},
		{"a phone's width", checkNarrowScreen},
		{"accessibility", checkAccessibility},
		{"text stays text", checkMarkup},
		{"no mutants", checkEmptyResult},
	} {
		t.Run(step.name, func(t *testing.T) {
			b.TB = t
			step.run(b)
			assert.Empty(t, b.noted(), "requests and console messages")
		})
	}
	b.TB = t
	b.eval(`console.error("a control")`)
	assert.Equal(t, []string{"console: error"}, b.noted())
}

func checkOverview(b *browser) {
	b.open(review())
	b.sees(".ruling", "1 named mutant is stale")
	stale := b.text(".finding:has(a[href$=lease-grace])")
	for _, want := range []string{"STALE", "no match in Lease.Expired", "A lease must outlast its grace period."} {
		assert.Contains(b, stale, want)
	}
	assert.Equal(b, "STALE\nCAUGHT\nSURVIVED", b.text(".finding .badge.failing"))
	assert.Regexp(b, `(?s)refund-twice.*two-files.*pay/fee.go:4`, b.text(".finding h3"))
	assert.NotContains(b, b.text(".finding h3"), "pay/fee.go:5", "the baseline accepts it")
	b.sees(".notice", "in another module: tools")
	b.sees(".notice", "TestCart/empty")

	// Named mutants count in no score.
	assert.Equal(b, "16.6%", b.text(".percent"))
	b.sees("footer", "(16.6%)")
	b.follow("header a", "Files")
	assert.Equal(b, "./pay6516.6%", b.text("tbody:first-of-type tr:first-child"))
}

func checkMutantURL(b *browser) {
	b.open(review())
	b.follow(".finding a", "pay/fee.go:4")
	assert.Equal(b, "#mutant=a41f09c2", b.eval("location.hash"))
	b.do(chromedp.Reload())
	b.sees(".details", "a41f09c2")
	assert.Equal(b, "\tif cents > limit {", b.text(".line:has(+ .details) code"))
	assert.Equal(b, "cents > limit", b.text(".target .underlined"))
	assert.Equal(b, "if", b.text(".target .keyword"))

	b.follow(".details a", "TestCart")
	b.do(chromedp.Reload())
	b.sees("h1", "TestCart")
	b.navigate("history.back()")
	b.sees(".details", "a41f09c2")
	b.navigate("history.back()")
	b.sees(".ruling", "FAIL")

	// Two modules can each have a named mutant with the same name.
	r, gate := review()
	for i, o := range r.Outcomes {
		if o.ID == "two-files" {
			r.Outcomes[i].ID = "refund-twice"
		}
	}
	b.open(r, gate)
	b.follow(".finding:has(.failing) a", "refund-twice")
	b.sees(".details .why", "A retried refund")
}

func checkDetails(b *browser) {
	b.open(review())
	b.visit("mutant=two-files")
	assert.Equal(b, "cart/größe #1.go\npay/fee.go", b.text(".diff-file"))
	assert.Equal(b, "var unit = \"😀\" + suffix\npackage pay", b.text(".details del"))
	assert.Equal(b, "var unit = \"😀\" + prefix\npackage bill", b.text(".details ins"))
	b.sees(".details .output", "got 0, want 3")
	b.sees(".command", "mutate exec two-files -- go test ./pay -run '^TestFee$'")
	b.press(".command button")
	assert.Equal(b, "mutate exec two-files -- go test ./pay -run '^TestFee$'", b.eval("getSelection()"))

	b.visit("mutant=7be2d310")
	assert.Equal(b, "\t\taudit.Record(id)", b.text(".details :is(del, ins)"), "the exact edit is folded away")
	b.press(".details summary")
	b.sees(".details ins", "if false { audit.Record(id) }")

	b.visit("mutant=lease-grace")
	b.sees(".details", "nearest  now.After(l.deadline)")
	assert.Empty(b, b.text(".details :is(del, ins)"))
}

func checkStates(b *browser) {
	b.open(review())
	symbols := map[string]bool{}
	labels := map[string]string{
		"a41f09c2": "New survivor", "7be2d310": "In the baseline", "11111111": "New, not reached", "33333333": "Ignored",
		"44444444": "Killed only sometimes", "0c0ffee0": "Killed", "closed-gap": "CAUGHT",
	}
	for id, label := range labels {
		b.visit("mutant=" + id)
		assert.Equal(b, label, b.text(".details .badge"))
		symbols[b.eval(`getComputedStyle(document.querySelector(".marker[aria-current]"), "::before").content`)] = true
	}
	assert.Len(b, symbols, len(labels))
}

func checkTestsWithoutMatrix(b *browser) {
	b.open(review())
	b.follow("header a", "Tests")
	b.sees(".notice", "mutate run --matrix")
	assert.Regexp(b, `TestFee pay/fee_test.go:9reaches 3 · kills at least 3`, b.text(".rows li"))
	assert.Regexp(b, `(?m)TestRefund pay/fee_test.go:31reaches 2$`, b.text(".rows li"))
	assert.Empty(b, b.text("#view .badge"))
}

func checkTestsWithMatrix(b *browser) {
	b.open(withMatrix(), mutant.Gate{})
	b.follow("header a", "Tests")
	assert.NotContains(b, b.text("#view"), "Each kills")
	b.follow(".chips a", "Kills nothing")
	assert.Equal(b, "TestWeak\nTestApart", b.text(".rows a"))
	b.visit("view=tests&role=redundant")
	assert.Equal(b, "TestTwin", b.text(".rows a"))
	b.visit("test=TestOnly")
	assert.Equal(b, "Mutants that only this test kills (1)\nOther mutants that it kills (1)", b.text("#view h2"))
	b.follow(".rows a", "")
	b.sees("dl", "Result unknownTestChancy")

	r := withMatrix()
	r.Tests, r.Outcomes, r.Matrix = r.Tests[:2], r.Outcomes[:1], &mutant.Matrix{}
	r.Outcomes[0].CoveredBy = r.Tests
	b.open(r, mutant.Gate{})
	b.visit("view=tests")
	b.sees("#view", "Each kills at least one")
}

func checkKeyboard(b *browser) {
	b.open(review())
	b.do(chromedp.KeyEvent("/"))
	b.eval("document.activeElement.select()") // chromedp types a key even if the page has cancelled it
	b.do(chromedp.KeyEvent("a41f"))
	b.sees("[role=status]", "1 found")
	b.do(chromedp.Reload())
	b.sees("[role=status]", "1 found")
	b.do(chromedp.KeyEvent("j"), chromedp.KeyEvent(kb.Enter))
	b.sees(".details:focus", "a41f09c2")
	b.do(chromedp.KeyEvent("j"))
	b.sees(".details", "closed-gap") // the accepted and the killed mutant between them are passed over
	b.do(chromedp.KeyEvent("k"))
	b.sees(".details", "a41f09c2")
	b.do(chromedp.KeyEvent(kb.Escape))
	b.sees(".source:not(:has(.details)) .target", "cents > limit")
	b.do(chromedp.KeyEvent("4"))
	b.sees("h1", "Tests")
}

func checkBrokenLinks(b *browser) {
	b.open(review())
	for fragment, want := range map[string]string{
		"mutant=gone": "no mutant “gone”", "file=gone.go": "no file “gone.go”", "test=TestGone": "no test “TestGone”",
		"file=pay/fee.go&line=99": "no line 99", "test=TestFee&package=gone": "no test “TestFee”",
		"view=gone": "no page", "mutant/pay/fee.go": "no page", "%": "no page",
	} {
		b.visit(fragment)
		assert.Contains(b, b.text("#view"), want)
	}
}

// views holds a URL of each kind.
var views = []string{"view=files", "view=mutants", "view=tests", "test=TestFee", "mutant=a41f09c2", "view=overview"}

func checkNarrowScreen(b *browser) {
	r, gate := review()
	r.Sources["pay/fee.go"] += "// " + strings.Repeat("long", 100)
	r.Root += strings.Repeat("long", 100)
	b.do(chromedp.EmulateViewport(320, 640))
	defer b.do(chromedp.EmulateViewport(1200, 800))
	b.open(r, gate)
	for _, view := range views {
		b.visit(view)
		assert.Equal(b, "0", b.eval("document.documentElement.scrollWidth - document.documentElement.clientWidth"), view)
	}
}

func checkAccessibility(b *browser) {
	file := os.Getenv("AXE_CORE")
	if file == "" {
		b.Skip("skipped the accessibility check: AXE_CORE does not name axe.min.js of the npm package axe-core")
	}
	axe, err := os.ReadFile(file)
	require.NoError(b, err)
	b.open(review())
	b.do(chromedp.Evaluate[chromedp.Void](string(axe)))
	const run = `axe.run({preload: false, resultTypes: ["violations"]}).then(r => r.violations.map(v =>
		v.id + ": " + v.nodes.map(n => n.html + " " + n.failureSummary)).join("\n"))`
	for _, theme := range []string{"dark", "light"} {
		media := emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: theme}}}
		_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, media)
		require.NoError(b, err)
		for _, view := range views {
			b.visit(view)
			assert.Empty(b, b.eval(run), "%s, %s", view, theme)
		}
	}
	b.eval(`byID("overview").append(el("button"))`)
	assert.Contains(b, b.eval(run), "button-name", "a control")
}

func checkMarkup(b *browser) {
	const raw = "</script><b id=loose><img src=x onerror=alert(1)>"
	check := func(selector string) {
		b.Helper()
		b.sees(selector, raw)
		assert.Equal(b, "0", b.eval(`document.querySelectorAll("#loose, img").length`))
	}
	b.open(marked(), mutant.Gate{})
	check(".why")
	b.follow(".finding:has(.why) a", raw)
	for _, selector := range []string{".line", ".details h2", ".details .why", ".details del", ".details .output", ".command"} {
		check(selector)
	}
	b.follow(".details .links a", "")
	check("#view")
	b.visit("view=mutants")
	check(".rows")
	b.visit("file=" + raw)
	check("#view")
}

func checkEmptyResult(b *browser) {
	b.open(&mutant.Result{}, mutant.Gate{})
	b.sees(".ruling", "no mutant to test")
	for _, view := range []string{"Files", "Mutants", "Tests"} {
		b.follow("header a", view)
		b.sees("h1", view)
	}
}

// BenchmarkHTMLOpen measures how long a browser takes to load a page with 20,000 mutants and to draw each view.
func BenchmarkHTMLOpen(bench *testing.B) {
	b := startBrowser(bench)
	r := large(20_000)
	b.open(r, mutant.Gate{})
	for _, view := range []string{"view=files", "view=mutants", "view=tests", "mutant=" + r.Outcomes[0].ID, "view=overview"} {
		b.visit(view)
		var milliseconds float64
		for range bench.N {
			b.do(chromedp.Reload())
			b.sees("[aria-current=page]", "")
			elapsed, err := strconv.ParseFloat(b.eval("performance.now()"), 64)
			require.NoError(bench, err)
			milliseconds += elapsed
		}
		bench.ReportMetric(milliseconds/float64(bench.N), "ms/"+strings.TrimPrefix(view, "view="))
	}
	size, err := strconv.ParseFloat(b.eval("document.documentElement.outerHTML.length"), 64)
	require.NoError(bench, err)
	bench.ReportMetric(size/1e6, "MB")
}
