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

// TerminalOptions control the output of [Terminal].
type TerminalOptions struct {
	// Color turns on ANSI colours.
	Color bool
	// Verbose shows every finding in full. Otherwise long findings and long
	// lists are cut.
	Verbose bool
	// Previous, if it is not nil, is an earlier result. The report then says which
	// of its gaps have closed, and which of its kills are lost.
	Previous *mutant.Result
	// Dir is the absolute path of the directory in which go test runs in the
	// "try one" command. The default is the result's Root.
	Dir string
	// GoFlags are the flags that go test needs in that command, such as "-tags=slow".
	GoFlags []string
	// Exec, if it is not nil, says how the "try one" command starts for a
	// mutant. It takes the place of Dir and GoFlags.
	Exec func(mutant.Mutant) ExecCommand
}

// An ExecCommand says how to run go test on a mutant.
type ExecCommand struct {
	// Args are the words before "--", such as "mutate", "exec" and the ID.
	Args []string
	// Dir and GoFlags are as in [TerminalOptions].
	Dir     string
	GoFlags []string
}

// A style is the parameter of an ANSI escape.
type style string

const (
	plain     style = ""
	bold      style = "1"
	faint     style = "2"
	red       style = "31"
	green     style = "32"
	boldRed   style = "1;31"
	boldGreen style = "1;32"
)

type terminal struct {
	*bufio.Writer
	TerminalOptions
}

// Terminal writes r for a person: the ruling, the findings, what was not
// judged, and the totals. It leaves out the survivors that a baseline accepts.
func Terminal(w io.Writer, r *mutant.Result, d mutant.Decision, options TerminalOptions) error {
	parts, err := sections(r)
	if err != nil {
		return err
	}
	t := terminal{bufio.NewWriter(w), options}
	word, why := headline(r, d)
	color := boldRed
	if d.Ruling == mutant.Passed {
		color = boldGreen
	}
	fmt.Fprintln(t, join("  ", t.paint(color, word), t.paint(plain, why)))
	for _, s := range parts {
		fmt.Fprintln(t)
		t.section(s)
	}
	t.files(r)
	t.changes(r)
	t.matrix(r)
	t.notes(r)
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
				rest := count(len(s.findings)-i, "more "+s.noun)
				fmt.Fprintln(t, t.paint(faint, "and "+rest+": see all with --verbose, or --html FILE"))
				return
			}
			f = f.brief()
		}
		detail := func(id string) string { return join("  ", t.paint(plain, f.fn), id, t.paint(plain, f.summary)) }
		if f.label != "" {
			fmt.Fprintln(t, t.paint(boldRed, f.label),
				join("  ", t.paint(bold, f.id), t.paint(plain, f.at.String()), detail("")))
		} else {
			fmt.Fprintln(t, join("  ", t.paint(bold, f.at.String()), detail(t.paint(faint, f.id))))
		}
		t.indent(plain, f.why)
		t.indent(red, f.removed)
		t.indent(green, f.added)
		t.indent(plain, f.notes)
	}
}

// files writes a table of the files that have gaps, if there are several.
func (t terminal) files(r *mutant.Result) {
	limit := fileRows
	if t.Verbose {
		limit = len(r.Sources)
	}
	for i, row := range fileTable(r, limit) {
		if i == 0 {
			fmt.Fprintln(t)
		}
		if i == 0 || i > limit {
			row = t.paint(faint, row)
		}
		fmt.Fprintln(t, row)
	}
}

// notes writes the error that ended the run, if any, and the notes. It writes
// only the first line of the error, unless the report is verbose.
func (t terminal) notes(r *mutant.Result) {
	for i, line := range lines(r.Error) {
		if i == 0 {
			fmt.Fprintln(t)
		} else if !t.Verbose {
			break
		}
		fmt.Fprintln(t, t.paint(plain, line))
	}
	for i, n := range notes(r) {
		if i == 0 {
			fmt.Fprintln(t)
		}
		limit := itemsShown
		if t.Verbose {
			limit = len(n.items)
		}
		fmt.Fprintln(t, n.line(limit))
	}
}

func (t terminal) indent(s style, text []string) {
	for _, line := range text {
		fmt.Fprintln(t, " ", t.paint(s, line))
	}
}

// paint escapes text and applies a style. All of the user's text must pass through it.
func (t terminal) paint(s style, text string) string {
	text = printableLine(text)
	if !t.Color || s == plain || text == "" {
		return text
	}
	return "\x1b[" + string(s) + "m" + text + "\x1b[0m"
}

// firstSurvivor returns a survivor that plain go test is sure to pass with. It
// prefers the leading mutant of the best gap.
func firstSurvivor(r *mutant.Result) (mutant.Outcome, bool) {
	var candidates []mutant.Outcome
	for _, gap := range openGaps(r) {
		candidates = append(candidates, gap.Mutants[0])
	}
	candidates = append(candidates, r.Outcomes...)
	i := slices.IndexFunc(candidates, func(o mutant.Outcome) bool {
		if n := o.Named; n != nil && (n.Survives || len(n.Command)+len(n.Suites) > 0) {
			return false
		}
		return o.Status == mutant.Survived && !o.Accepted && !o.Flaky
	})
	if i < 0 {
		return mutant.Outcome{}, false
	}
	return candidates[i], true
}

// reproduce returns a command that shows o surviving.
func (options TerminalOptions) reproduce(root string, o mutant.Outcome) string {
	command := ExecCommand{Args: []string{"mutate", "exec", o.ID}, Dir: options.Dir, GoFlags: options.GoFlags}
	if options.Exec != nil {
		command = options.Exec(o.Mutant)
	}
	target := []string{"./..."}
	if file := o.Edits[0].File; path.Ext(file) == ".go" {
		target[0] = command.pattern(root, file)
	}
	if len(o.CoveredBy) > 0 {
		if test := nearest(o.Mutant, o.CoveredBy); test.File != "" {
			top, _, _ := strings.Cut(test.Name, "/")
			target = []string{command.pattern(root, test.File), "-run", "^" + regexp.QuoteMeta(top) + "$"}
		}
	}
	// Go test reads no package after -args or after a flag that the tests
	// define. So only flags that are known to be its own come first.
	own := 0
	for own < len(command.GoFlags) && buildFlag.MatchString(command.GoFlags[own]) {
		own++
	}
	goTest := slices.Concat([]string{"go", "test"}, command.GoFlags[:own], target, command.GoFlags[own:])
	return shell(slices.Concat(command.Args, []string{"--"}, goTest))
}

var buildFlag = regexp.MustCompile(`^-(tags=|race$|short$)`)

// pattern returns the directory of file as a package pattern for go test.
func (c ExecCommand) pattern(root, file string) string {
	dir := path.Dir(file)
	if rel, err := filepath.Rel(c.Dir, filepath.Join(root, dir)); err == nil && c.Dir != "" {
		dir = filepath.ToSlash(rel)
	}
	if dir == "." || !filepath.IsLocal(dir) {
		return dir
	}
	return "./" + dir
}
