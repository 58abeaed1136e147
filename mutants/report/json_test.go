package report_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/redhanded-go/redhanded/mutants/mutant"
	"github.com/redhanded-go/redhanded/mutants/report"
)

func TestMain(m *testing.M) {
	// A -rapid.seed on the command line is parsed later, and wins.
	if flag.Set("rapid.seed", "1") != nil || flag.Set("rapid.nofailfile", "true") != nil {
		os.Exit(2)
	}
	m.Run()
}

// everything sets each field that shop leaves empty.
func everything() *mutant.Result {
	r := shop()
	r.Shard = &mutant.Shard{Index: 1, Count: 3, Sources: "abc"}
	r.Sources["sql/claim.sql"] = "\ufeffUPDATE 😀\r\njobs"
	r.Outcomes[1].Accepted = true
	last := &r.Outcomes[len(r.Outcomes)-1]
	last.Edits = append(last.Edits, mutant.Edit{File: "sql/claim.sql", Start: 14, End: 20, Text: "runs"})
	last.Before, last.Unmet = "", []string{"TestA passes"}
	last.KilledBy = []mutant.Test{{Package: "example.com/shop/pay", Name: "TestMain"}}
	last.Named = &mutant.Named{File: "mutants.toml", Line: 3, Why: "why", KilledBy: []string{"TestA"},
		Command: []string{"make"}, Suites: []string{"soak"}, Survives: true}
	return r
}

func TestJSONFitsTheSchema(t *testing.T) {
	schema, err := jsonschema.NewCompiler().Compile("testdata/mutation-testing-report-schema.json")
	require.NoError(t, err)
	validate := func(text string) error {
		doc, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
		require.NoError(t, err)
		return schema.Validate(doc)
	}
	for _, r := range []*mutant.Result{{}, shop(), marked(), everything()} {
		assert.NoError(t, validate(asJSON(t, r)))
	}
	assert.Error(t, validate(strings.Replace(asJSON(t, shop()), `"Killed"`, `"Dead"`, 1)))
}

func TestJSONGivesTheResultBack(t *testing.T) {
	for _, r := range []*mutant.Result{{Sources: map[string]string{}}, shop(), marked(), everything()} {
		text := asJSON(t, r)
		back, err := report.ReadJSON(strings.NewReader("\ufeff" + text))
		require.NoError(t, err)
		assert.Equal(t, r, back)
		assert.Equal(t, text, asJSON(t, back))
	}
}

// These types are what another tool reads of a report.
type (
	foreignPosition struct{ Line, Column int }
	foreignReport   struct {
		Files map[string]struct {
			Source  string
			Mutants []struct {
				ID, Replacement string
				KilledBy        []string
				Location        struct{ Start, End foreignPosition }
				Redhanded       struct{ Named *struct{ Passed bool } }
			}
		}
		TestFiles map[string]struct{ Tests []struct{ ID, Name string } }
	}
)

func (p foreignPosition) offset(source string) int {
	lines := strings.SplitAfter(source, "\n")
	units := utf16.Encode([]rune(lines[p.Line-1]))
	return len(strings.Join(lines[:p.Line-1], "") + string(utf16.Decode(units[:p.Column-1])))
}

func readAsForeign(t *testing.T, r *mutant.Result) (parsed foreignReport) {
	require.NoError(t, json.Unmarshal([]byte(asJSON(t, r)), &parsed))
	return parsed
}

func TestReplacementAtLocationIsTheMutant(t *testing.T) {
	text := rapid.StringOf(rapid.RuneFrom([]rune("a\t\r\né世😀\ufeff\u2028")))
	rapid.Check(t, func(rt *rapid.T) {
		head, old, tail := text.Draw(rt, "head"), text.Draw(rt, "old"), text.Draw(rt, "tail")
		b := build("a.go", head+old+tail)
		edit := &b.add("id", "a.go", "", old, "NEW", survived("")).Edits[0]
		edit.Start, edit.End = len(head), len(head+old)

		file := readAsForeign(t, b.Result).Files["a.go"]
		m, source := file.Mutants[0], file.Source
		require.Equal(rt, head+"NEW"+tail, source[:m.Location.Start.offset(source)]+m.Replacement+source[m.Location.End.offset(source):])

		back, err := report.ReadJSON(strings.NewReader(asJSON(t, b.Result)))
		require.NoError(rt, err)
		require.Equal(rt, b.Result, back)
	})
}

func TestSourceThatIsNotUTF8(t *testing.T) {
	b := build("a.sql", "gr\xf6\xdfe = 1")
	b.add("id", "a.sql", "", "1", "2", survived(""))
	back, err := report.ReadJSON(strings.NewReader(asJSON(t, b.Result)))
	require.NoError(t, err)
	assert.Equal(t, "gr\ufffd\ufffde = 2", back.Outcomes[0].Apply("a.sql", back.Sources["a.sql"]))
}

func TestTestIDsDependOnTheTestAlone(t *testing.T) {
	r := shop()
	killer := readAsForeign(t, r).Files["pay/fee.go"].Mutants[2].KilledBy
	r.Outcomes = r.Outcomes[3:4]
	r.Outcomes[0].KilledBy[0].Line++
	tests := readAsForeign(t, r).TestFiles["pay/fee_test.go"].Tests
	require.Len(t, tests, 1)
	assert.Equal(t, "TestFee", tests[0].Name)
	assert.Equal(t, killer, []string{tests[0].ID})
}

func TestATestThatIsKnownOnTwoLinesIsListedOnce(t *testing.T) {
	moved := testFee
	moved.Line++
	b := build("a.go", "a")
	b.add("id", "a.go", "", "a", "b", survived("", testRefund, moved, testFee))
	tests := readAsForeign(t, b.Result).TestFiles["pay/fee_test.go"].Tests
	require.Len(t, tests, 2)
	assert.Equal(t, []string{"TestFee", "TestRefund"}, []string{tests[0].Name, tests[1].Name})
}

func TestJSONSaysWhetherANamedMutantPassed(t *testing.T) {
	for _, survives := range []bool{false, true} {
		b := build("a.go", "a")
		name(b.add("bug", "a.go", "", "a", "b", survived("")), mutant.Named{Survives: survives})
		assert.Equal(t, survives, readAsForeign(t, b.Result).Files["a.go"].Mutants[0].Redhanded.Named.Passed)
	}
}

func TestReadJSONRefuses(t *testing.T) {
	good := asJSON(t, everything())
	edited := func(old, with string) string {
		require.Contains(t, good, old)
		return strings.Replace(good, old, with, 1)
	}
	for _, c := range []struct{ text, want string }{
		{"", "empty"},
		{good[:100], "cut off after 100 bytes"},
		{good[:len(good)-2], "cut off"},
		{good + good, "more text follows"},
		{"<html>", "not a report from mutate"},
		{"[]", "not a report from mutate"},
		{"null", "not a report from mutate"},
		{`{"schemaVersion":"2","thresholds":{"high":80,"low":60},"files":{}}`, "not a report from mutate"},
		{edited(`"format":1`, `"format":2`), "format 2"},
		{edited(`"format":1`, `"format":0`), "not a report from mutate"},
		{edited(`"files":`, `"other":`), "not a report from mutate"},
		{edited(`"line":4`, `"line":0`), "outside the source"},
		{edited(`"coveredBy":["`, `"coveredBy":["x`), "testFiles has no test"},
		{edited(`"files":{`, `"files":{"x":null,`), `"x" has no source`},
		{edited(`"Killed"`, `"Dead"`), `unknown status "Dead"`},
		{edited(`"line":4`, `"line":400`), "outside the source"},
		{edited(`"line":4`, `"line":5`), "outside the source"},
		{edited(`"column":5`, `"column":50`), "outside the source"},
		{edited(`"column":5`, `"column":0`), "outside the source"},
		{edited(`"file":"sql/claim.sql"`, `"file":"gone"`), `outside the source of "gone"`},
		{edited(`"killedBy":["`, `"killedBy":["x`), "testFiles has no test"},
		{edited(`"named":`, `"other":`), "entry from mutants.toml is missing"},
	} {
		_, err := report.ReadJSON(strings.NewReader(c.text))
		assert.ErrorContains(t, err, c.want)
	}
}

// The time for one mutant must not grow with their number, even on one line.
func BenchmarkJSON(b *testing.B) {
	for _, n := range []int{1000, 100_000} {
		r := build("a.go", strings.Repeat("é+", n)).Result
		for i := range n {
			m := mutant.Mutant{ID: fmt.Sprint(i), Edits: []mutant.Edit{{File: "a.go", Start: 3*i + 2, End: 3*i + 3, Text: "-"}}}
			r.Outcomes = append(r.Outcomes, mutant.Outcome{Mutant: m, Verdict: survived("", testFee)})
		}
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				require.NoError(b, report.JSON(io.Discard, r))
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*n), "ns/mutant")
		})
	}
}
