package mutant

import (
	"cmp"
	"fmt"
	"math/big"
	"strconv"
)

// A Gate decides whether a run passes.
type Gate struct {
	// MinScore is the lowest score that passes, in percent.
	MinScore float64
	// Baseline holds the IDs of the generated mutants that may be missed. If
	// it is nil, any may; if it is empty, none.
	Baseline map[string]bool
}

// A Ruling is what a [Gate] makes of a run.
type Ruling string

const (
	// Passed means that every mutant has a verdict, and the gate allows them.
	Passed Ruling = "passed"
	// Failed means that every mutant has a verdict, and the gate objects.
	Failed Ruling = "failed"
	// NoVerdict means that some mutant is a RuntimeError or Pending, whatever
	// became of the others.
	NoVerdict Ruling = "no verdict"
)

// A Decision is a ruling with its causes.
type Decision struct {
	Ruling Ruling
	// Causes are short phrases, such as "1 named mutant survived". A run that
	// passed has none.
	Causes []string
}

// A cause is a way for one mutant to keep a run from passing.
type cause int

const (
	noCause cause = iota
	runtimeError
	pending
	survived
	unreached
	stale
	unbuilt
	gapClosed
	unmet
	unlisted
)

// phrases has each cause's words after the number 1, and after any other.
var phrases = [...][2]string{
	runtimeError: {"mutant could not be judged", "mutants could not be judged"},
	pending:      {"mutant was not tried", "mutants were not tried"},
	survived:     {"named mutant survived", "named mutants survived"},
	unreached:    {"named mutant is reached by no test", "named mutants are reached by no test"},
	stale:        {"named mutant is stale", "named mutants are stale"},
	unbuilt:      {"named mutant does not build", "named mutants do not build"},
	gapClosed:    {"known gap is now caught", "known gaps are now caught"},
	unmet:        {"named mutant got past a killed_by test", "named mutants got past a killed_by test"},
	unlisted:     {"survivor is not in the baseline", "survivors are not in the baseline"},
}

// Judge rules on a run, and sets Accepted in each of its outcomes.
// A mutant of [RevertOperator] never makes it fail.
func (g Gate) Judge(r *Result) Decision {
	var counts [len(phrases)]int
	for i := range r.Outcomes {
		o := &r.Outcomes[i]
		o.Accepted = o.Generated() && g.Baseline[o.ID]
		if g.Baseline != nil && o.Generated() && o.Status.Missed() && !o.Accepted {
			counts[unlisted]++
		}
		counts[o.cause()]++
	}

	d := Decision{Ruling: Passed}
	for c, n := range counts {
		if cause(c) != noCause && n > 0 {
			d.Causes = append(d.Causes, fmt.Sprintf("%d %s", n, phrases[c][min(n, 2)-1]))
		}
	}
	if caught, total := r.Score(); total > 0 && !g.reached(caught, total) {
		d.Causes = append(d.Causes, fmt.Sprintf("a score of %d in %d is below %v%%", caught, total, g.MinScore))
	}
	switch {
	case counts[runtimeError]+counts[pending] > 0:
		d.Ruling = NoVerdict
	case len(d.Causes) > 0:
		d.Ruling = Failed
	}
	return d
}

// reached compares the score with the decimal that the user wrote: in floating
// point, 29 of 50 is less than 58%.
func (g Gate) reached(caught, total int) bool {
	least, ok := new(big.Rat).SetString(strconv.FormatFloat(g.MinScore, 'f', -1, 64))
	return ok && big.NewRat(100*int64(caught), int64(total)).Cmp(least) >= 0
}

// Passes reports whether the outcome, taken alone, lets a run pass. A named
// mutant passes if it is Ignored, or if it fits the source, builds, fails each
// of its killed_by tests and is caught; a known gap must be missed instead.
// Any other mutant passes once it has a verdict, since the score and the
// baseline are matters for [Gate.Judge].
func (o Outcome) Passes() bool { return o.cause() == noCause }

func (o Outcome) cause() cause {
	switch {
	case o.Status == RuntimeError:
		return runtimeError
	case o.Status == Pending || o.Status == "":
		return pending
	case o.Named == nil || o.Status == Ignored:
		return noCause
	case o.Named.Stale != "":
		return stale
	case o.Status == CompileError:
		return unbuilt
	case o.Named.Survives && o.Status.Caught():
		return gapClosed
	case !o.Named.Survives && o.Status == Survived:
		return survived
	case !o.Named.Survives && o.Status == NoCoverage:
		return unreached
	case len(o.Unmet) > 0:
		return unmet
	}
	return noCause
}

// Generated reports whether an operator or a rule made the mutant. Only such
// mutants count in the score and in a baseline.
func (m Mutant) Generated() bool { return m.Named == nil && m.Operator != RevertOperator }

// Compare orders mutants as a [Result] has them: by the file and the place of
// their first edits, and then by ID.
func Compare(a, b Mutant) int {
	x, y := a.Edits[0], b.Edits[0]
	return cmp.Or(cmp.Compare(x.File, y.File), cmp.Compare(x.Start, y.Start), cmp.Compare(x.End, y.End), cmp.Compare(a.ID, b.ID))
}
