package report_test

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/mutants/mutant"
	"github.com/redhanded-go/redhanded/mutants/report"
)

const feeSource = `package pay

func Fee(id string, cents int) int {
	if cents > limit {
		audit.Record(id)
	}
	return cents / 100
}

func Void(id string) error {
	if !seen[id] {
		return errUnknown
	}
	delete(seen, id)
	return nil
}

func Refund(key string) {
	if seen[key] {
		return
	}
}
`

var (
	testFee    = mutant.Test{Package: "example.com/shop/pay", Name: "TestFee", File: "pay/fee_test.go", Line: 9}
	testRefund = mutant.Test{Package: "example.com/shop/pay", Name: "TestRefund", File: "pay/fee_test.go", Line: 31}
	testCart   = mutant.Test{Package: "example.com/shop/cart", Name: "TestCart/empty", File: "cart/cart_test.go", Line: 5}
)

// A builder makes a result from the text that each mutant replaces.
type builder struct{ *mutant.Result }

func build(file, source string) builder {
	return builder{&mutant.Result{Root: "/src/shop", Sources: map[string]string{file: source}, Elapsed: 6 * time.Second}}
}

// add returns the new outcome, which is valid until the next call.
func (b builder) add(id, file, fn, before, after string, v mutant.Verdict) *mutant.Outcome {
	start := strings.Index(b.Sources[file], before)
	edit := mutant.Edit{File: file, Start: start, End: start + len(before), Text: after}
	m := mutant.Mutant{ID: id, Operator: "boundary", Func: fn, Edits: []mutant.Edit{edit}, Before: before, After: after}
	b.Outcomes = append(b.Outcomes, mutant.Outcome{Mutant: m, Verdict: v})
	return &b.Outcomes[len(b.Outcomes)-1]
}

func name(o *mutant.Outcome, n mutant.Named) { o.Operator, o.Named = mutant.NamedOperator, &n }

func (b builder) done() *mutant.Result {
	slices.SortFunc(b.Outcomes, func(a, b mutant.Outcome) int { return mutant.Compare(a.Mutant, b.Mutant) })
	return b.Result
}

func survived(reason string, tests ...mutant.Test) mutant.Verdict {
	return mutant.Verdict{Status: mutant.Survived, Reason: reason, CoveredBy: tests}
}

// shop has the findings that a user meets most.
func shop() *mutant.Result {
	const file = "pay/fee.go"
	b := build(file, feeSource)
	b.add("a41f09c2", file, "Fee", "cents > limit", "cents >= limit",
		survived("no test made it differ from the original: no test has cents == limit", testCart, testRefund, testFee))
	b.add("7be2d310", file, "Fee", "audit.Record(id)", "", survived("it differed and no test noticed", testFee)).
		Edits[0].Text = "if false { audit.Record(id) }"
	b.add("0c0ffee0", file, "Fee", "cents / 100", "cents * 100",
		mutant.Verdict{Status: mutant.Killed, KilledBy: []mutant.Test{testFee}, CoveredBy: []mutant.Test{testFee}})
	b.add("11111111", file, "Void", "!seen[id]", "seen[id]", mutant.Verdict{Status: mutant.NoCoverage})
	b.add("22222222", file, "Void", "delete(seen, id)", "", mutant.Verdict{Status: mutant.NoCoverage})
	name(b.add("refund-twice", file, "Refund", "seen[key]", "false", survived("the tests pass with it", testRefund)),
		mutant.Named{File: "pay/mutants.toml", Line: 1, Why: "A retried refund must not pay twice."})

	b.Sources["lease/mutants.toml"] = "# Leases.\n[[mutant]]\n"
	b.Outcomes = append(b.Outcomes, mutant.Outcome{
		Mutant: mutant.Mutant{
			ID: "lease-grace", Operator: mutant.NamedOperator,
			Edits: []mutant.Edit{{File: "lease/mutants.toml", Start: 10, End: 10}},
			Named: &mutant.Named{File: "lease/mutants.toml", Line: 2,
				Stale: "no match in Lease.Expired\nwanted   now.After(l.end)\nnearest  now.After(l.deadline)  lease/lease.go:54"},
		},
		Verdict: mutant.Verdict{Status: mutant.CompileError},
	})
	return b.done()
}

// markup is text that means something to a terminal, a browser, Markdown or the
// GitHub Actions runner.
const markup = "`</script><b id=loose><img src=x onerror=alert(1)>|one%0Atwo\n::error::forged\n \u00a0::error::forged\r::error::forged\n" +
	"```\n<!-- @someone ##[error]forged \x1b[2J\u009b2J\u202e\u2028::error::forged"

// marked has markup in every field that holds the user's text.
func marked() *mutant.Result {
	file := "::a,b" + strings.ReplaceAll(markup, "/", "") + "/c.go"
	b := build(file, "package page\n\nvar s = "+markup+"\n")
	test := mutant.Test{Package: markup, Name: markup, File: markup, Line: 1}
	for i, status := range []mutant.Status{mutant.Survived, mutant.NoCoverage, mutant.CompileError, mutant.RuntimeError, mutant.Killed, mutant.Ignored} {
		v := mutant.Verdict{Status: status, Reason: markup, CoveredBy: []mutant.Test{test}, KilledBy: []mutant.Test{test}, Unmet: []string{markup}}
		b.add(fmt.Sprint("generated", i), file, markup, markup, "!"+markup+"!", v).Operator = markup
		name(b.add(fmt.Sprint(markup, i), file, markup, markup, "", v), mutant.Named{File: markup, Line: 1, Why: markup})
	}
	name(b.add("stale", file, "", "package", "package", mutant.Verdict{Status: mutant.CompileError}), mutant.Named{File: markup, Line: 1, Stale: markup})
	b.Error, b.FlakyTests, b.LeftOut = markup, []mutant.Test{test}, []mutant.LeftOut{{Path: markup, Reason: markup}}
	b.Sources["other/d.go"] = "d"
	b.add("other", "other/d.go", "", "d", "e", survived(""))
	return b.done()
}

// manySurvivors has n survivors, each in a package of its own and with long lines, and
// as many named ones.
func manySurvivors(n int) *mutant.Result {
	code := strings.Repeat(strings.Repeat("é", 200)+"\n", 8)
	b := build("go.mod", "")
	for i := range n {
		file := fmt.Sprintf("p%04d/p.go", i)
		b.Sources[file] = code
		b.add(fmt.Sprintf("%08x", i), file, "F", code, strings.ToUpper(code), survived(code))
		name(b.add(fmt.Sprint("bug-", i), file, "F", code, "", survived(code)), mutant.Named{Why: code})
	}
	return b.done()
}

func written(t testing.TB, write func(io.Writer) error) string {
	t.Helper()
	var out strings.Builder
	require.NoError(t, write(&out))
	return out.String()
}

// decide marks the accepted survivors of r, and returns the gate's decision.
func decide(g mutant.Gate, r *mutant.Result) mutant.Decision {
	g.Accept(r)
	return g.Decide(r)
}

func terminal(t *testing.T, r *mutant.Result, g mutant.Gate, options report.TerminalOptions) string {
	t.Helper()
	return written(t, func(w io.Writer) error { return report.Terminal(w, r, decide(g, r), options) })
}

func markdown(t *testing.T, r *mutant.Result, g mutant.Gate) string {
	t.Helper()
	return written(t, func(w io.Writer) error { return report.Markdown(w, r, decide(g, r)) })
}

func annotations(t *testing.T, r *mutant.Result, prefix string) string {
	t.Helper()
	return written(t, func(w io.Writer) error { return report.Annotations(w, r, prefix) })
}

func asJSON(t *testing.T, r *mutant.Result) string {
	t.Helper()
	return written(t, func(w io.Writer) error { return report.JSON(w, r) })
}
