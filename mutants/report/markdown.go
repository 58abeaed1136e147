package report

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/redhanded-go/redhanded/mutants/mutant"
)

const (
	// GitHub takes a comment of 65,536 characters. The difference is room for
	// the last lines, and for what a bot adds.
	markdownLimit = 60_000
	// Past this many findings, a section is folded.
	markdownOpen = 10
	// The table has at most this many folders.
	markdownRows = 20
)

// Markdown writes r for a comment on a pull request, or for a job summary. It
// is under GitHub's 65,536 characters however large r is, and says what it
// left out. It leaves out the survivors that a baseline accepts.
func Markdown(w io.Writer, r *mutant.Result, d mutant.Decision) error {
	parts, err := sections(r)
	if err != nil {
		return err
	}
	var out strings.Builder
	word, why := headline(r, d)
	fmt.Fprintf(&out, "## mutate: %s\n\n**%s**\n\n%s\n", word, why, strings.Join(totals(r), " · "))
	scores := scoreTable(r)
	for _, s := range parts {
		markdownSection(&out, s, markdownLimit-len(scores))
	}
	out.WriteString(scores)
	_, err = io.WriteString(w, out.String())
	return err
}

// markdownSection adds findings for as long as out stays within limit.
func markdownSection(out *strings.Builder, s section, limit int) {
	fmt.Fprintf(out, "\n### %s\n", s.title)
	shown := 0
	for _, f := range s.findings {
		text := markdownFinding(f.brief())
		if out.Len()+len(text) > limit {
			break
		}
		if shown == markdownOpen {
			out.WriteString("\n<details><summary>More</summary>\n")
		}
		out.WriteString(text)
		shown++
	}
	if shown > markdownOpen {
		out.WriteString("\n</details>\n")
	}
	if rest := len(s.findings) - shown; rest > 0 {
		fmt.Fprintf(out, "\nThere is no room for %s: see all with `--html FILE`.\n", count(rest, "more "+s.noun))
	}
}

// markdownFinding puts all of the user's text in code spans and fences. Only
// there does GitHub make no link of "#12", and notify nobody for "@name".
func markdownFinding(f finding) string {
	var label string
	if f.label != "" {
		label = "**" + f.label + "**"
	}
	text := "\n" + join(" · ", label, codeSpan(f.at.String()), codeSpan(f.fn), codeSpan(f.id)) + "\n"
	var body []string
	for _, line := range slices.Concat(lines(f.gist), f.why) {
		body = append(body, "# "+line)
	}
	body = slices.Concat(body, f.removed, f.added)
	for _, line := range f.notes {
		body = append(body, "# "+line)
	}
	if len(body) == 0 {
		return text
	}
	// No line can close the fence, since each begins with "#", "-" or "+".
	text += "\n```diff\n"
	for _, line := range body {
		text += disarm(escape(line)) + "\n"
	}
	return text + "```\n"
}

var backticks = regexp.MustCompile("`+")

func codeSpan(text string) string {
	if text == "" {
		return ""
	}
	text = disarm(escape(clipStart(text, 200)))
	fence := "`"
	for _, run := range backticks.FindAllString(text, -1) {
		fence = max(fence, run+"`")
	}
	if fence != "`" {
		text = " " + text + " "
	}
	return fence + text + fence
}

// scoreTable returns the scores by folder, those with most misses first, or
// nothing if there is only one folder.
func scoreTable(r *mutant.Result) string {
	type score struct{ caught, missed int }
	scores := map[string]score{}
	for _, o := range r.Outcomes {
		if !o.Generated() || !o.Status.Caught() && !o.Status.Missed() {
			continue
		}
		dir := path.Dir(o.Edits[0].File)
		s := scores[dir]
		if o.Status.Caught() {
			s.caught++
		} else {
			s.missed++
		}
		scores[dir] = s
	}
	if len(scores) < 2 {
		return ""
	}
	dirs := slices.SortedFunc(maps.Keys(scores), func(a, b string) int {
		return cmp.Or(cmp.Compare(scores[b].missed, scores[a].missed), cmp.Compare(a, b))
	})
	table := "\n### Scores\n\n| package | caught | missed | score |\n| --- | ---: | ---: | ---: |\n"
	for _, dir := range dirs[:min(len(dirs), markdownRows)] {
		s := scores[dir]
		name := strings.ReplaceAll(codeSpan(dir), "|", `\|`)
		table += fmt.Sprintf("| %s | %d | %d | %s |\n", name, s.caught, s.missed, percent(s.caught, s.caught+s.missed))
	}
	if rest := len(dirs) - markdownRows; rest > 0 {
		table += fmt.Sprintf("\nAnd %s.\n", count(rest, "more package"))
	}
	return table
}
