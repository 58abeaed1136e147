package report

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/redhanded-go/redhanded/internal/text"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// A finding is something for a person to act on. The terminal report, the
// Markdown and the annotations show the same findings in different forms.
type finding struct {
	// label says what is wrong. It is empty for an ordinary generated survivor.
	label string
	// unreached is set for a gap that no test reaches.
	unreached bool
	// related is the number of further mutants in a gap that the tests reach.
	related int

	mutantKey
	at      place
	fn      string
	summary string // what happened, if that fits in the heading

	why, removed, added, notes []string
}

// A mutantKey identifies a mutant. Named mutants of two modules can have the same ID.
type mutantKey struct{ id, file string }

func mutantKeyOf(o mutant.Outcome) mutantKey { return mutantKey{o.ID, o.Edits[0].File} }

// A section is a list of findings of one kind.
type section struct {
	title string
	// noun names one finding, in "and 3 more gaps".
	noun     string
	findings []finding
	// shown is how many findings a terminal shows.
	shown int
	// level is the level of the findings' annotations. It is empty if they get none.
	level string
}

const flakyLabel = "KILLED ONLY SOMETIMES"

// sections returns the findings of r, the most urgent first.
func sections(r *mutant.Result) ([]section, error) {
	all, err := indexResult(r)
	if err != nil {
		return nil, err
	}
	var named, unjudged, missed, flaky, unbuilt []finding
	for _, gap := range openGaps(r) {
		missed = append(missed, all.gapFinding(gap))
	}
	for _, o := range r.Outcomes {
		switch {
		case o.Status == mutant.Pending || o.Status == "":
		case o.Status == mutant.RuntimeError:
			unjudged = append(unjudged, all.finding("NO VERDICT", o))
		case o.Named != nil:
			if !o.Passes() {
				named = append(named, all.namedFinding(o))
			}
		case o.Status == mutant.CompileError:
			unbuilt = append(unbuilt, all.finding("DOES NOT BUILD", o))
		case o.Flaky:
			if !o.Accepted {
				flaky = append(flaky, all.finding(flakyLabel, o))
			}
		case o.Operator == mutant.RevertOperator && o.Status.Missed():
			missed = append(missed, all.finding("", o))
		}
	}
	return slices.DeleteFunc([]section{
		{"Named mutants that fail the gate", "named mutant", named, 50, "error"},
		{"Mutants with no verdict", "error", unjudged, 5, "error"},
		{"Bugs that the tests would miss", "gap", missed, 10, "warning"},
		{"Mutants that are killed only sometimes", "flaky mutant", flaky, 5, "warning"},
		{"Mutants that do not build", "compile error", unbuilt, 3, ""},
	}, func(s section) bool { return len(s.findings) == 0 }), nil
}

func (all sources) finding(label string, o mutant.Outcome) finding {
	f := finding{label: label, mutantKey: mutantKeyOf(o), at: all.place(o.Mutant), fn: o.Func, notes: lines(explain(o))}
	f.at.last = f.at.first
	f.removed, f.added = all.excerpt(o.Mutant)
	if o.Named != nil {
		f.why = lines(o.Named.Why)
	}
	return f
}

func (all sources) namedFinding(o mutant.Outcome) finding {
	if stale := lines(o.Named.Stale); len(stale) > 0 {
		at := place{o.Named.File, o.Named.Line, o.Named.Line}
		return finding{label: "STALE", mutantKey: mutantKeyOf(o), at: at, summary: stale[0], notes: stale[1:]}
	}
	f := all.finding("SURVIVED", o)
	switch {
	case o.Status == mutant.CompileError:
		f.label = "DOES NOT BUILD"
	case o.Flaky:
		f.label = flakyLabel
	case o.Status.Caught() && o.Named.Survives:
		f.label = "CAUGHT"
		const advice = `the gap is closed: take expect = "survives" out of %s:%d`
		f.notes = append(f.notes, fmt.Sprintf(advice, o.Named.File, o.Named.Line))
	case o.Status.Caught() || o.Named.Survives:
		f.label = "UNMET"
	case o.Status == mutant.NoCoverage:
		f.label = "NOT REACHED"
	}
	if more := len(o.Edits) - 1; more > 0 {
		command := shell([]string{"mutate", "show", o.ID})
		f.notes = append(f.notes, fmt.Sprintf("with %s: %s", count(more, "more edit"), command))
	}
	// The killed_by tests come first, so that they are not cut off after a long reason.
	f.notes = slices.Concat(o.Unmet, f.notes)
	return f
}

// These are the reasons of a survivor. The first may go on with a hint.
const (
	neverDiffered = "no test made it differ from the original"
	differed      = "it differed and no test noticed"
	testsPass     = "the tests pass with it"
)

// explain returns an outcome's advice or reason, together with the tests to look at.
func explain(o mutant.Outcome) string {
	switch {
	case o.Flaky:
		return cmp.Or(o.Reason, "the tests fail with it in some runs, and pass in others")
	case o.Status == mutant.NoCoverage:
		return cmp.Or(o.Advice, o.Reason, "no test reaches it")
	case o.Status.Caught() && len(o.KilledBy) > 0:
		return "killed by " + someTests(o.Mutant, o.KilledBy)
	case o.Status != mutant.Survived || len(o.CoveredBy) == 0:
		return cmp.Or(o.Advice, o.Reason)
	}
	tests := someTests(o.Mutant, o.CoveredBy)
	hint, same := strings.CutPrefix(o.Reason, neverDiffered)
	switch {
	case o.Advice != "":
		return o.Advice + "\nreached by " + tests
	case same:
		return "never differed in " + tests + hint
	case o.Reason == differed || o.Reason == testsPass:
		return "reached by " + tests
	}
	return join("\n", o.Reason, "reached by "+tests)
}

// someTests names the nearest test and counts the rest, as in
// "TestFee (pay/fee_test.go:9) and 2 more".
func someTests(m mutant.Mutant, tests []mutant.Test) string {
	t := nearest(m, tests)
	names := cmp.Or(t.Name, t.Package)
	if t.File != "" {
		names += fmt.Sprintf(" (%s:%d)", t.File, t.Line)
	}
	if len(tests) > 1 {
		names += fmt.Sprintf(" and %d more", len(tests)-1)
	}
	return names
}

// nearest returns the test that a person would most likely extend. It prefers a
// test in the mutant's directory, then a test over an example, and then a test
// that is named after the mutant's function.
func nearest(m mutant.Mutant, tests []mutant.Test) mutant.Test {
	dir := path.Dir(m.Edits[0].File)
	fn := strings.ToLower(m.Func[strings.LastIndex(m.Func, ".")+1:])
	closeness := func(t mutant.Test) (n int) {
		if t.File != "" && path.Dir(t.File) == dir {
			n += 4
		}
		if strings.HasPrefix(t.Name, "Test") {
			n += 2
		}
		if strings.Contains(strings.ToLower(t.Name), fn) {
			n++
		}
		return n
	}
	return slices.MaxFunc(tests, func(a, b mutant.Test) int { return closeness(a) - closeness(b) })
}

const longestLine = 300

// brief cuts each part of f to a few short lines.
func (f finding) brief() finding {
	f.summary = text.Clip(f.summary, longestLine)
	f.why = firstLines(f.why, 6, "")
	if len(f.removed) > 0 && len(f.added) > 0 {
		before, after := f.removed[0][len("- "):], f.added[0][len("+ "):]
		before, after = text.ClipCommonPrefix(before, after, longestLine/2)
		f.removed = append([]string{"- " + before}, f.removed[1:]...)
		f.added = append([]string{"+ " + after}, f.added[1:]...)
	}
	f.removed = firstLines(f.removed, 6, "- ")
	f.added = firstLines(f.added, 6, "+ ")
	f.notes = firstLines(f.notes, 12, "")
	return f
}

// firstLines returns at most n short lines. If it cuts the list, its last line
// begins with sign and counts the lines that are left out.
func firstLines(all []string, n int, sign string) []string {
	var kept []string
	for i, line := range all {
		if i == n-1 && len(all) > n {
			return append(kept, fmt.Sprintf("%s… %d more lines", sign, len(all)-i))
		}
		kept = append(kept, text.Clip(line, longestLine))
	}
	return kept
}
