package report

import (
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/redhanded-go/redhanded/mutants/mutant"
	"github.com/redhanded-go/redhanded/mutants/report/internal/page"
)

// HTMLOptions control the output of [HTMLWith].
type HTMLOptions struct {
	// Exec is as in [TerminalOptions]. By default the commands on the page work
	// in the result's Root, and have no build flags.
	Exec func(mutant.Mutant) ExecCommand
}

// HTML writes r as one page that needs no network. The page opens on the ruling
// and its causes. It also has the scores by package and file, the source with
// each mutant in its place, and the tests.
func HTML(w io.Writer, r *mutant.Result, d mutant.Decision) error {
	return HTMLWith(w, r, d, HTMLOptions{})
}

// The most findings of one section that the overview shows. The page's list of
// mutants has all of them.
const (
	failuresOnPage = 500
	gapsOnPage     = 50
)

// HTMLWith is like [HTML], but takes options.
func HTMLWith(w io.Writer, r *mutant.Result, d mutant.Decision, options HTMLOptions) error {
	parts, err := sections(r)
	if err != nil {
		return err
	}
	b := newPageBuilder(r, d, options)
	word, why := headline(r, d)
	p := &page.Page{
		Name: filepath.Base(r.Root), Ruling: word, Passed: d.Ruling == mutant.Passed, Causes: d.Causes,
		Error: r.Error, Totals: totals(r), Data: b.data,
	}
	if p.Passed {
		p.Causes = []string{why}
	}
	for _, n := range notes(r) {
		p.Notes = append(p.Notes, n.line(gapsOnPage))
	}
	for _, s := range parts {
		if s.level == "error" {
			p.Failures = append(p.Failures, b.section(s, failuresOnPage))
		} else {
			p.Gaps = append(p.Gaps, b.section(s, gapsOnPage))
		}
	}
	for _, o := range r.Outcomes {
		if o.Named != nil && o.Passes() {
			f := finding{mutantKey: mutantKeyOf(o), at: b.sources.place(o.Mutant), fn: o.Func}
			p.Named = append(p.Named, b.finding(f))
		}
	}
	return page.Write(w, p)
}

func (b *pageBuilder) section(s section, limit int) page.Section {
	shown := min(limit, len(s.findings))
	section := page.Section{Title: s.title, More: len(s.findings) - shown}
	for _, f := range s.findings[:shown] {
		section.Findings = append(section.Findings, b.finding(f))
	}
	return section
}

func (b *pageBuilder) finding(f finding) page.Finding {
	f = f.brief()
	// The page draws the signs of a diff by itself.
	unsigned := func(diff []string) []string {
		diff = slices.Clone(diff)
		for i := range diff {
			diff[i] = diff[i][len("- "):]
		}
		return diff
	}
	shown := page.Finding{
		Mutant: b.mutants[f.mutantKey], File: f.file, Place: f.at.String(), Func: f.fn,
		Summary: f.summary, Notes: strings.Join(f.notes, "\n"),
		Removed: unsigned(f.removed), Added: unsigned(f.added),
	}
	if f.related > 0 {
		shown.Summary = ""
		shown.Related = count(f.related, "related mutant")
	}
	return shown
}
