package probes_test

import (
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/probes"
)

func sample() *probes.Report {
	held, spawned := probes.Facts{"second_spawned": false}, probes.Facts{"second_spawned": true}
	return &probes.Report{Format: 1, Target: "mine", Revision: "abc", Platform: "linux/amd64", Results: []probes.Result{
		{Probe: "A", Case: "ready/alive", Facts: held, Verdict: probes.Pass, Log: []string{"no worker started"}},
		{Probe: "A", Case: "ready/dead", Control: true, Facts: spawned, Verdict: probes.Pass, Log: []string{}},
		{Probe: "A", Case: "review/alive", Facts: held, Verdict: probes.Pass, Log: []string{}},
		{Probe: "B", Case: "x", Facts: spawned, Verdict: probes.Gap, Reason: "wrong", Log: []string{"one", "two"}},
		{Probe: "B", Case: "y", Facts: spawned, Verdict: probes.Gap, Reason: "wrong", Log: []string{}},
		{Probe: "C", Case: "z", Facts: probes.Facts{}, Verdict: probes.Skip, Reason: "no runner", Log: []string{}},
	}}
}

func written(t *testing.T, write func(io.Writer) error) string {
	t.Helper()
	var b strings.Builder
	require.NoError(t, write(&b))
	return b.String()
}

func TestTable(t *testing.T) {
	assert.Equal(t, `PROBE  SCENE    CASES  VERDICT  SEEN
A      hazard   2      pass     second_spawned=false
A      control  1      pass     second_spawned=true
B      hazard   2      gap      second_spawned=true
C      hazard   1      skip     no runner

B x: wrong
    one
    two
    likewise: y

mine: 3 pass, 2 gap, 1 skip, 0 error
`, written(t, sample().WriteTable))
}

func TestOnlyCasesThatCameOutAlikeShareARow(t *testing.T) {
	for name, change := range map[string]func(*probes.Result){
		"case":    func(res *probes.Result) { res.Case = "other" },
		"probe":   func(res *probes.Result) { res.Probe = "B" },
		"scene":   func(res *probes.Result) { res.Control = true },
		"verdict": func(res *probes.Result) { res.Verdict = probes.Gap },
		"reason":  func(res *probes.Result) { res.Reason = "other" },
		"facts":   func(res *probes.Result) { res.Facts = probes.Facts{} },
	} {
		report := sample()
		report.Results = []probes.Result{report.Results[0], report.Results[0]}
		change(&report.Results[1])
		table, _, _ := strings.Cut(written(t, report.WriteTable), "\n\n")
		assert.Equal(t, name == "case", strings.Count(table, "\n") == 1, name)
	}
}

func TestMarkdown(t *testing.T) {
	assert.Equal(t, strings.ReplaceAll(`### Probes: 3 pass, 2 gap, 1 skip, 0 error

Target 'mine' on 'linux/amd64' at 'abc'.

| probe | scene | cases | verdict | seen |
| --- | --- | --- | --- | --- |
| 'A' | hazard | 2 | pass | 'second_spawned=false' |
| 'A' | control | 1 | pass | 'second_spawned=true' |
| 'B' | hazard | 2 | **gap** | 'second_spawned=true' |
| 'C' | hazard | 1 | skip | 'no runner' |

<details><summary>Gap 1</summary>

'''text
B x: wrong
    one
    two
    likewise: y
'''

</details>
`, "'", "`"), written(t, sample().WriteMarkdown))
}

func TestTargetTextStaysText(t *testing.T) {
	const text = "\x1b[2J\r\n``` | <b>@all</b> \\| \u202e\tnaïve"
	const shown = `\x1b[2J\r\n` + "```" + ` | <b>@all</b> \| \u202e\tnaïve`
	report := sample()
	report.Target = text
	report.Results[3].Log = []string{text}
	report.Results[5].Reason = text

	table := written(t, report.WriteTable)
	assert.Equal(t, 3, strings.Count(table, shown), table)

	markdown := written(t, report.WriteMarkdown)
	assert.Contains(t, markdown, "Target ```` "+shown+" ```` on")
	assert.Contains(t, markdown, "| skip | ```` "+`\x1b[2J\r\n`+"```"+` \| <b>@all</b> \ \| \u202e\tnaïve`+" ```` |\n")
	assert.Contains(t, markdown, "\n````text\nB x: wrong\n    "+shown+"\n")

	assert.Contains(t, probes.Diff(sample(), report), "  + "+shown+"\n")
}

func TestMarkdownFitsAComment(t *testing.T) {
	report := sample()
	for i := range 200 {
		long := strings.Repeat("x", 400+i)
		report.Results = append(report.Results, probes.Result{Probe: "D", Case: long, Verdict: probes.Gap, Reason: long})
	}
	markdown := written(t, report.WriteMarkdown)
	assert.Less(t, len(markdown), 65536)
	assert.True(t, strings.HasSuffix(markdown, "</details>\n\nThe rest is in the JSON report.\n"))
}

func TestReportVerdict(t *testing.T) {
	var report probes.Report
	for _, worst := range []probes.Verdict{probes.Skip, probes.Pass, probes.Gap, probes.Error} {
		report.Results = append(report.Results, probes.Result{Verdict: worst}, probes.Result{Verdict: probes.Skip})
		assert.Equal(t, worst, report.Verdict())
	}
}

func TestReadReport(t *testing.T) {
	clean := written(t, sample().WriteJSON)
	for _, text := range []string{clean, "\uFEFF" + strings.ReplaceAll(clean, "\n", "\r\n")} {
		got, err := probes.ReadReport(strings.NewReader(text))
		require.NoError(t, err)
		assert.Equal(t, sample(), got)
	}
	for _, tt := range []struct{ text, cause string }{
		{"", "unexpected end"},
		{clean[:len(clean)/2], "unexpected end"},
		{clean + clean, "after top-level value"},
		{"\xff\xfe{\x00}\x00", "UTF-8"},
		{"null", `no "format"`},
		{`{"format": 2}`, "has format 2"},
		{`{"format": 1}`, "no results"},
		{`{"format": 1, "results": [null]}`, "result 1 lacks"},
		{strings.Replace(clean, `"A"`, `""`, 1), "result 1 lacks"},
		{strings.Replace(clean, `"z"`, `""`, 1), "result 6 lacks"},
		{strings.Replace(clean, `"gap"`, `"fine"`, 1), `result 4 has the unknown verdict "fine"`},
		{strings.Replace(clean, `"y"`, `"x"`, 1), `result 5 repeats "B x"`},
		{strings.Repeat(" ", 16<<20) + clean, "larger than 16 MiB"},
	} {
		_, err := probes.ReadReport(strings.NewReader(tt.text))
		assert.ErrorContains(t, err, tt.cause)
	}
}

func TestDiff(t *testing.T) {
	for name, tt := range map[string]struct {
		change func(*probes.Report)
		want   string
	}{
		"no behaviour": {func(r *probes.Report) {
			r.Target, r.Revision, r.Platform = "other", "def", "darwin/arm64"
			r.Results[0], r.Results[1] = r.Results[1], r.Results[0]
		}, ""},
		"verdict": {func(r *probes.Report) { r.Results[5].Verdict = probes.Error }, "C z: skip -> error\n"},
		"fact": {
			func(r *probes.Report) { r.Results[2].Facts = probes.Facts{"second_spawned": true} },
			"A review/alive: pass -> pass\n  - seen: second_spawned=false\n  + seen: second_spawned=true\n",
		},
		"log": {
			func(r *probes.Report) { r.Results[3].Log[1] = "three" },
			"B x: gap -> gap\n    one\n  - two\n  + three\n    seen: second_spawned=true\n",
		},
		"case": {func(r *probes.Report) { r.Results[4].Case = "w" }, "B y: gap -> absent\nB w: absent -> gap\n"},
	} {
		after := sample()
		tt.change(after)
		assert.Equal(t, tt.want, probes.Diff(sample(), after), name)
	}
}
