package report

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/redhanded-go/redhanded/internal/text"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

const (
	// GitHub allows a comment of 65,536 characters. The limit leaves room for
	// the report's last lines, and for text that a bot adds.
	markdownLimit = 60_000
	// A section shows this many findings, and collapses the rest.
	markdownOpen = 10
	// The table has at most this many files.
	markdownRows = 20
	// An error is cut to this many lines.
	markdownErrorLines = 30
)

// Markdown writes r for a comment on a pull request, or for a job summary. It
// stays under GitHub's limit of 65,536 characters, and says how much it cut.
// It leaves out the survivors that a baseline accepts.
func Markdown(w io.Writer, r *mutant.Result, d mutant.Decision) error {
	parts, err := sections(r)
	if err != nil {
		return err
	}
	var out strings.Builder
	word, why := headline(r, d)
	fmt.Fprintf(&out, "## mutate: %s\n\n**%s**\n\n%s\n", word, why, strings.Join(totals(r), " · "))
	out.WriteString(markdownNotes(r))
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
		item := markdownFinding(f.brief())
		if out.Len()+len(item) > limit {
			break
		}
		if shown == markdownOpen {
			out.WriteString("\n<details><summary>More</summary>\n")
		}
		out.WriteString(item)
		shown++
	}
	if shown > markdownOpen {
		out.WriteString("\n</details>\n")
	}
	if rest := len(s.findings) - shown; rest > 0 {
		fmt.Fprintf(out, "\nThere is no room for %s: see all with `--html FILE`.\n", count(rest, "more "+s.noun))
	}
}

// markdownFinding puts all of the user's text in code spans and code blocks.
// Elsewhere GitHub would turn "#12" into a link, and notify the user "@name".
func markdownFinding(f finding) string {
	var label string
	if f.label != "" {
		label = "**" + f.label + "**"
	}
	heading := "\n" + join(" · ", label, codeSpan(f.at.String()), codeSpan(f.fn), codeSpan(f.id)) + "\n"
	body := slices.Concat(comment(lines(f.summary)), comment(f.why), f.removed, f.added, comment(f.notes))
	return heading + diffBlock(body)
}

// markdownNotes returns the error that ended the run, if any, and the notes.
func markdownNotes(r *mutant.Result) string {
	out := diffBlock(comment(firstLines(lines(r.Error), markdownErrorLines, "")))
	all := notes(r)
	for _, n := range all[:min(len(all), itemsShown)] {
		out += fmt.Sprintf("\n%s: %s\n", codeSpan(n.title), n.list(itemsShown, codeSpan))
	}
	return out
}

// diffBlock returns the lines as a fenced block, or "" if there are none. Each
// line must begin with "#", "-" or "+", so that it cannot close the fence.
func diffBlock(body []string) string {
	if len(body) == 0 {
		return ""
	}
	block := "\n```diff\n"
	for _, line := range body {
		block += printableLine(line) + "\n"
	}
	return block + "```\n"
}

func comment(body []string) []string { return mark("# ", body, 0) }

func codeSpan(s string) string { return text.CodeSpan(printableLine(text.ClipStart(s, 200))) }

// scoreTable returns the scores by file. It returns "" if there is only one file.
func scoreTable(r *mutant.Result) string {
	scores := fileScores(r)
	if len(scores) < 2 {
		return ""
	}
	table := "\n### Scores\n\n| file | gaps | caught | missed | score |\n| --- | ---: | ---: | ---: | ---: |\n"
	for _, s := range scores[:min(len(scores), markdownRows)] {
		name := text.TableCell(codeSpan(s.file))
		table += fmt.Sprintf("| %s | %d | %d | %d | %s |\n", name, s.gaps, s.caught, s.missed, s.percent())
	}
	if rest := len(scores) - markdownRows; rest > 0 {
		table += fmt.Sprintf("\nAnd %s.\n", count(rest, "more file"))
	}
	return table
}
