package report_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/redhanded-go/redhanded/mutants/mutant"
	"github.com/redhanded-go/redhanded/mutants/report"
)

func TestMarkdown(t *testing.T) {
	want, err := os.ReadFile("testdata/shop.md")
	require.NoError(t, err)
	assert.Equal(t, string(want), markdown(t, shop(), mutant.Gate{}))
}

func TestMarkdownFitsInAComment(t *testing.T) {
	got := markdown(t, manySurvivors(200), mutant.Gate{})
	assert.Less(t, len(got), 65536)
	assert.Greater(t, len(got), 50000)
	assert.True(t, utf8.ValidString(got))
	assert.Regexp(t, `no room for \d+ more named mutants`, got)
	assert.Regexp(t, `no room for \d+ more gaps`, got)
	assert.Contains(t, got, "| `p0000/p.go` | 1 | 0 | 1 | 0.0% |")
	assert.Contains(t, got, "And 180 more files")
	assert.Zero(t, strings.Count(got, "\n```")%2, "a fence is left open")
	assert.Equal(t, strings.Count(got, "<details>"), strings.Count(got, "</details>"))
}

// prose returns the lines of a text as Markdown reads them for markup: without
// fenced blocks and code spans.
func prose(t *testing.T, text string) (kept []string) {
	fenced := false
	for line := range strings.Lines(text) {
		if strings.HasPrefix(strings.TrimSpace(line), "```") && (fenced || strings.Count(line, "`") == 3) {
			fenced = !fenced
			continue
		}
		if fenced {
			continue
		}
		var outside, open string
		for _, token := range regexp.MustCompile("`+|[^`]+").FindAllString(line, -1) {
			switch {
			case open == "" && token[0] == '`':
				open = token
			case open == "":
				outside += token
			case token == open:
				open = ""
			}
		}
		assert.Empty(t, open, "a code span is left open: %s", line)
		kept = append(kept, outside)
	}
	assert.False(t, fenced, "a fence is left open")
	return kept
}

func TestTextStaysTextInMarkdown(t *testing.T) {
	got := markdown(t, marked(), mutant.Gate{})
	assert.Contains(t, got, "@someone")
	assert.NotRegexp(t, "loose|forged|@|<", strings.Join(prose(t, got), ""))
	rows := regexp.MustCompile(`(?m)^\|.*`).FindAllString(got, -1)
	require.Len(t, rows, 4)
	for _, row := range rows {
		assert.Equal(t, 6, strings.Count(row, "|")-strings.Count(row, `\|`), row)
	}
}

func TestAnnotations(t *testing.T) {
	got := strings.Split(annotations(t, shop(), "services/api"), "\n")
	require.Len(t, got, 6)
	assert.Equal(t, "::error file=services/api/pay/fee.go,line=19,endLine=19,title=SURVIVED refund-twice in Refund::"+
		"A retried refund must not pay twice.%0A- if seen[key] {%0A+ if false {%0Areached by TestRefund (pay/fee_test.go:31)", got[1])
	assert.Equal(t, "::warning file=services/api/pay/fee.go,line=11,endLine=14,title=Not reached 11111111 in Void::no test calls `Void` (2 mutants)", got[2])
	assert.Contains(t, annotations(t, shop(), ""), "::error file=lease/mutants.toml,line=2,")
}

func TestAnnotationsAreEscaped(t *testing.T) {
	got := annotations(t, marked(), "")
	assert.Contains(t, got, "file=%3A%3Aa%2Cb")
	assert.Contains(t, got, "one%250Atwo")
	assert.NotContains(t, got, "one%0Atwo")
	for line := range strings.Lines(got) {
		assert.Regexp(t, `^::(error|warning|notice) (file=[^:,\r]+,line=\d+,endLine=\d+,)?title=[^:,\r]+::[^\r\x1b]+\n$`, line)
	}
}

func TestAnnotationsKeepToTheLimits(t *testing.T) {
	r := manySurvivors(12)
	r.Outcomes[0].Func = strings.Repeat("F", 1000)
	got := annotations(t, r, "")
	assert.Equal(t, 10, strings.Count(got, "::error "))
	assert.Equal(t, 10, strings.Count(got, "::warning "))
	assert.Contains(t, got, "::notice title=mutate::GitHub has no room for 4 more annotations")
	for _, match := range regexp.MustCompile(`title=(.*?)::(.*)`).FindAllStringSubmatch(got, -1) {
		assert.LessOrEqual(t, len(match[1]), 255)
		assert.LessOrEqual(t, len(strings.ReplaceAll(match[2], "%0A", "\n")), 4096)
	}
	assert.NotContains(t, annotations(t, manySurvivors(10), ""), "no room")
}

func TestAnnotationsCountTheGapsByFile(t *testing.T) {
	got := annotations(t, manySurvivors(12), "")
	assert.Contains(t, got, "::notice title=mutate::gaps  missed   score  file%0A   1       1    0.0%25  p0000/p.go%0A")
	assert.Contains(t, got, "p0009/p.go%0Aand 2 more files\n")
	assert.NotContains(t, annotations(t, manySurvivors(1), ""), "::notice")
}

func TestJobSummaryIsAddedWithinItsLimit(t *testing.T) {
	file, r := filepath.Join(t.TempDir(), "summary"), shop()
	added := "\n" + markdown(t, r, mutant.Gate{})
	earlier := strings.Repeat("x", 1<<20-len(added))
	require.NoError(t, os.WriteFile(file, []byte(earlier), 0o666))

	require.NoError(t, report.JobSummary(file, r, mutant.Gate{}.Decide(r)))
	require.ErrorContains(t, report.JobSummary(file, r, mutant.Gate{}.Decide(r)), "no room")
	got, err := os.ReadFile(file)
	require.NoError(t, err)
	assert.Equal(t, added, strings.TrimPrefix(string(got), earlier))
}
