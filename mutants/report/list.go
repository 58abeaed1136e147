package report

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/aymanbagabas/go-udiff"

	"github.com/redhanded-go/redhanded/internal/text"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// List writes a line for each mutant of r: its ID, place, operator and change.
// It marks the mutants that are stale or ignored.
func List(w io.Writer, r *mutant.Result) error {
	all, err := indexResult(r)
	if err != nil {
		return err
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, o := range r.Outcomes {
		at := all.place(o.Mutant)
		what := text.Change(o.Before, o.After)
		if o.Status == mutant.Ignored {
			what = join("  ", what, "("+join(": ", "ignored", o.Reason)+")")
		} else if o.Named != nil && o.Named.Stale != "" {
			cause, _, _ := strings.Cut(o.Named.Stale, "\n")
			what = "(stale: " + cause + ")"
		}
		fmt.Fprintf(table, "%s\t%s:%d\t%s\t%s\n", cell(o.ID), cell(at.file), at.first, cell(o.Operator), cell(what))
	}
	return table.Flush()
}

func cell(s string) string { return printableLine(strings.ReplaceAll(s, "\t", " ")) }

// Diff writes all of m's edits as a unified diff that is [Printable]. sources
// holds the text of the files that m edits.
func Diff(w io.Writer, m mutant.Mutant, sources map[string]string) error {
	if err := checkEdits(m, sources); err != nil {
		return err
	}
	for _, file := range m.Files() {
		name := text.Escape(file)
		diff := udiff.Unified("a/"+name, "b/"+name, sources[file], m.Apply(file, sources[file]))
		if _, err := io.WriteString(w, Printable(diff)); err != nil {
			return err
		}
	}
	return nil
}
