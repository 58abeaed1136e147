package report

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/redhanded-go/redhanded/internal/text"
	"github.com/redhanded-go/redhanded/mutants/mutant"
	"github.com/redhanded-go/redhanded/mutants/report/internal/page"
)

// A pageBuilder turns a result into the data of the HTML report.
type pageBuilder struct {
	HTMLOptions
	root    string
	sources sources
	// hasBaseline is set if a missed mutant that is not accepted is new.
	hasBaseline bool

	data    page.Data
	mutants map[mutantKey]*page.Mutant
	// files, tests and testLists hold the index of each element of data.
	files     map[string]int
	tests     map[testKey]int
	testLists map[string]int
}

// A testKey identifies a top-level test as the flag -run of go test does.
type testKey struct{ pkg, name string }

func keyOf(t mutant.Test) testKey {
	top, _, _ := strings.Cut(t.Name, "/")
	return testKey{t.Package, top}
}

// newPageBuilder builds the data for r, whose edits must have been checked.
func newPageBuilder(r *mutant.Result, d mutant.Decision, options HTMLOptions) *pageBuilder {
	b := &pageBuilder{
		HTMLOptions: options, root: r.Root, sources: index(r.Sources), hasBaseline: hasBaseline(r, d),
		data:    page.Data{Files: []page.File{}, Mutants: []*page.Mutant{}, Tests: []page.Test{}},
		mutants: map[mutantKey]*page.Mutant{},
		files:   map[string]int{}, tests: map[testKey]int{}, testLists: map[string]int{},
	}
	for i, file := range slices.Sorted(maps.Keys(r.Sources)) {
		b.files[file] = i
		b.data.Files = append(b.data.Files, page.File{Path: file, Source: r.Sources[file]})
	}
	b.testList(nil)
	for _, t := range r.Tests {
		b.test(t)
	}
	uses := map[string]int{}
	for _, o := range r.Outcomes {
		uses[o.ID]++
	}
	for _, o := range r.Outcomes {
		m := b.mutant(o)
		m.Ambiguous = uses[o.ID] > 1
		b.data.Mutants = append(b.data.Mutants, m)
		b.mutants[mutantKeyOf(o)] = m
	}
	b.data.Matrix = r.Matrix != nil
	for key, role := range roles(r) {
		b.data.Tests[b.test(mutant.Test{Package: key.pkg, Name: key.name})].Role = role
	}
	return b
}

// hasBaseline reports whether the gate had a baseline. A baseline that accepts no
// mutant shows only in the causes of the decision.
func hasBaseline(r *mutant.Result, d mutant.Decision) bool {
	return slices.ContainsFunc(r.Outcomes, func(o mutant.Outcome) bool { return o.Accepted }) ||
		slices.ContainsFunc(d.Causes, func(cause string) bool { return strings.Contains(cause, "not in the baseline") })
}

func (b *pageBuilder) mutant(o mutant.Outcome) *page.Mutant {
	m := &page.Mutant{
		ID: o.ID, Operator: o.Operator, Func: o.Func, Line: b.sources.place(o.Mutant).first,
		Change: text.Change(o.Before, o.After),
		Scored: o.Generated() && (o.Status.Caught() || o.Status.Missed()), Caught: o.Status.Caught(),
		Gap: o.Gap, Advice: o.Advice, Reason: o.Reason,
		KilledBy: b.testList(killers(o)), CoveredBy: b.testList(o.CoveredBy), Unknown: b.testList(undecided(o)),
		Measured: o.Row != nil, Commands: b.commands(o),
	}
	m.State, m.Label = b.state(o)
	for _, e := range o.Edits {
		m.Edits = append(m.Edits, b.edit(e))
	}
	if start, end, found := b.sources.span(o.Mutant); found && len(o.Edits) == 1 {
		readable := mutant.Edit{File: o.Edits[0].File, Start: start, End: end, Text: o.After}
		if readable != o.Edits[0] {
			m.Readable = new(b.edit(readable))
		}
	}
	if n := o.Named; n != nil {
		m.Why = n.Why
		m.Entry = fmt.Sprintf("%s:%d", n.File, n.Line)
		m.Reason = cmp.Or(n.Stale, o.Reason)
		m.Advice = strings.Join(o.Unmet, "\n")
	}
	return m
}

func (b *pageBuilder) edit(e mutant.Edit) page.Edit {
	units := b.sources[e.File].units
	return page.Edit{File: b.files[e.File], Start: int(units[e.Start]), End: int(units[e.End]), Text: e.Text}
}

// state returns the state of an outcome, and its label.
func (b *pageBuilder) state(o mutant.Outcome) (page.State, string) {
	switch {
	case o.Status == mutant.Pending || o.Status == "":
		return page.Untested, "Not tried"
	case o.Status == mutant.RuntimeError:
		return page.Failing, "No verdict"
	case !o.Passes():
		return page.Failing, b.sources.namedFinding(o).label
	case o.Status == mutant.Ignored:
		return page.Ignored, "Ignored"
	case o.Status == mutant.CompileError:
		return page.Untested, "Does not build"
	case o.Named != nil && o.Named.Survives:
		return page.Accepted, "Known gap"
	case o.Accepted && (o.Flaky || o.Status.Missed()):
		return page.Accepted, "In the baseline"
	case o.Flaky:
		return page.Flaky, "Killed only sometimes"
	case o.Status.Caught():
		return page.Caught, string(o.Status)
	}
	isNew := b.hasBaseline && o.Generated()
	switch {
	case o.Status == mutant.Survived && isNew:
		return page.Survived, "New survivor"
	case o.Status == mutant.Survived:
		return page.Survived, "Survived"
	case isNew:
		return page.Unreached, "New, not reached"
	}
	return page.Unreached, "Not reached"
}

// commands returns the commands that show a mutant and reproduce its verdict.
func (b *pageBuilder) commands(o mutant.Outcome) []page.Command {
	exec := ExecCommand{Args: []string{"mutate", "exec", o.ID}}
	if b.Exec != nil {
		exec = b.Exec(o.Mutant)
	}
	commands := []page.Command{}
	judged := o.Status.Caught() || o.Status.Missed()
	switch n := o.Named; {
	case o.Operator == mutant.RevertOperator:
		return commands // the command line cannot find such a mutant by its ID
	case !judged || n != nil && len(n.Suites) > 0:
	case n != nil && len(n.Command) > 0:
		if path.Dir(n.File) == "." { // the command runs in the directory of its entry
			line := shell(slices.Concat(exec.Args, []string{"--"}, n.Command))
			commands = append(commands, page.Command{Purpose: "Reproduce it", Line: line})
		}
	default:
		if o.Status.Caught() {
			o.CoveredBy = o.KilledBy // only a killer shows the failure
		}
		options := TerminalOptions{Exec: func(mutant.Mutant) ExecCommand { return exec }}
		commands = append(commands, page.Command{Purpose: "Reproduce it", Line: options.reproduce(b.root, o)})
	}
	// The subcommands take the same flags as exec.
	if i := slices.Index(exec.Args, "exec"); i >= 0 {
		add := func(purpose, subcommand string) {
			args := slices.Clone(exec.Args)
			args[i] = subcommand
			commands = append(commands, page.Command{Purpose: purpose, Line: shell(args)})
		}
		if o.Status.Missed() {
			add("Check a new test", "check")
		}
		add("Show it", "show")
	}
	return commands
}

// testList returns the index of a list of tests, which it adds to the data if it is new.
func (b *pageBuilder) testList(tests []mutant.Test) int {
	list := make([]int, len(tests))
	for i, t := range tests {
		list[i] = b.test(t)
	}
	slices.Sort(list)
	list = slices.Compact(list)
	var key []byte
	for _, test := range list {
		key = binary.AppendUvarint(key, uint64(test))
	}
	i, ok := b.testLists[string(key)]
	if !ok {
		i = len(b.data.TestLists)
		b.testLists[string(key)] = i
		b.data.TestLists = append(b.data.TestLists, list)
	}
	return i
}

// test returns the index of a test, which it adds to the data if it is new.
func (b *pageBuilder) test(t mutant.Test) int {
	key := keyOf(t)
	i, ok := b.tests[key]
	if !ok {
		i = len(b.data.Tests)
		b.tests[key] = i
		test := page.Test{Package: key.pkg, Name: key.name}
		if t.File != "" {
			test.Place = fmt.Sprintf("%s:%d", t.File, t.Line)
		}
		b.data.Tests = append(b.data.Tests, test)
	}
	return i
}
