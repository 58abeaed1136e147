package report

import (
	"bufio"
	"fmt"
	"io"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// TerminalOptions say how [Terminal] writes.
type TerminalOptions struct {
	// Color turns on ANSI colours.
	Color bool
	// Verbose shows every finding whole, where long ones and long lists would
	// be cut.
	Verbose bool
	// Dir is the absolute path of the folder from which the "try one" command
	// names its package. If empty, it is the result's Root.
	Dir string
	// GoFlags are what go test needs in that command, such as "-tags=slow".
	GoFlags []string
}

// A style is the parameter of an ANSI escape.
type style string

const (
	plain  style = ""
	bold   style = "1"
	faint  style = "2"
	red    style = "31"
	green  style = "32"
	alarm  style = "1;31"
	relief style = "1;32"
)

type terminal struct {
	*bufio.Writer
	TerminalOptions
}

// Terminal writes r for a person: the ruling, then what to act on, then the
// totals. It leaves out the survivors that a baseline accepts.
func Terminal(w io.Writer, r *mutant.Result, d mutant.Decision, options TerminalOptions) error {
	parts, err := sections(r)
	if err != nil {
		return err
	}
	t := terminal{bufio.NewWriter(w), options}
	word, why := headline(r, d)
	mood := alarm
	if d.Ruling == mutant.Passed {
		mood = relief
	}
	fmt.Fprintln(t, join("  ", t.paint(mood, word), t.paint(plain, why)))
	for _, s := range parts {
		fmt.Fprintln(t)
		t.section(s)
	}
	fmt.Fprintf(t, "\n%s\n", strings.Join(totals(r), "   "))
	if o, ok := firstSurvivor(r); ok {
		fmt.Fprintln(t, "try one:", t.paint(plain, t.reproduce(r.Root, o)))
	}
	return t.Flush()
}

func (t terminal) section(s section) {
	for i, f := range s.findings {
		if !t.Verbose {
			if i == s.shown {
				fmt.Fprintln(t, t.paint(faint, "and "+count(len(s.findings)-i, "more "+s.noun)+": see all with --verbose, or --html FILE"))
				return
			}
			f = f.brief()
		}
		at, fn, gist := t.paint(bold, f.at.String()), t.paint(plain, f.fn), t.paint(plain, f.gist)
		if f.label != "" {
			fmt.Fprintln(t, t.paint(alarm, f.label), join("  ", t.paint(bold, f.id), t.paint(plain, f.at.String()), fn, gist))
		} else {
			fmt.Fprintln(t, join("  ", at, fn, t.paint(faint, f.id), gist))
		}
		t.indent(plain, f.why)
		t.indent(red, f.removed)
		t.indent(green, f.added)
		t.indent(plain, f.notes)
	}
}

func (t terminal) indent(s style, text []string) {
	for _, line := range text {
		fmt.Fprintln(t, " ", t.paint(s, line))
	}
}

// paint is the one way by which the user's text reaches the terminal.
func (t terminal) paint(s style, text string) string {
	text = disarm(escape(text))
	if !t.Color || s == plain || text == "" {
		return text
	}
	return "\x1b[" + string(s) + "m" + text + "\x1b[0m"
}

// firstSurvivor returns the first survivor on show that plain go test judged.
func firstSurvivor(r *mutant.Result) (mutant.Outcome, bool) {
	i := slices.IndexFunc(r.Outcomes, func(o mutant.Outcome) bool {
		n := o.Named
		return o.Status == mutant.Survived && !o.Accepted && (n == nil || !n.Survives && len(n.Command)+len(n.Suites) == 0)
	})
	if i < 0 {
		return mutant.Outcome{}, false
	}
	return r.Outcomes[i], true
}

// reproduce returns a command in which o survives.
func (options TerminalOptions) reproduce(root string, o mutant.Outcome) string {
	target := []string{"./..."}
	if file := o.Edits[0].File; path.Ext(file) == ".go" {
		target[0] = options.folder(root, file)
	}
	if len(o.CoveredBy) > 0 {
		if test := nearest(o.Mutant, o.CoveredBy); test.File != "" {
			top, _, _ := strings.Cut(test.Name, "/")
			target = []string{options.folder(root, test.File), "-run", "^" + regexp.QuoteMeta(top) + "$"}
		}
	}
	return shell(slices.Concat([]string{"mutate", "exec", o.ID, "--", "go", "test"}, options.GoFlags, target))
}

// folder returns the folder of file as a pattern for go test.
func (options TerminalOptions) folder(root, file string) string {
	dir := path.Dir(file)
	if rel, err := filepath.Rel(options.Dir, filepath.Join(root, dir)); err == nil && options.Dir != "" {
		dir = filepath.ToSlash(rel)
	}
	if dir == "." || !filepath.IsLocal(dir) {
		return dir
	}
	return "./" + dir
}
