package mutant

import (
	"fmt"
	"math/big"
	"strconv"
)

// A Gate is the rule by which a run passes or fails.
type Gate struct {
	// MinScore is the lowest score that passes, in percent.
	MinScore float64
	// Baseline holds the IDs of the generated mutants that the tests may miss.
	// A nil map accepts every such mutant, and an empty map accepts none.
	Baseline map[string]bool
	// Renamed, if it is not nil, returns the IDs of the mutants in a result
	// that the baseline lists under an earlier ID. An ID changes when the
	// mutant's function is renamed or moves to another package.
	Renamed func(*Result) map[string]bool
}

// A Ruling says whether a run passed a [Gate].
type Ruling string

const (
	// Passed means that every mutant has a verdict, and the gate allows them all.
	Passed Ruling = "passed"
	// Failed means that every mutant has a verdict, and the run does not meet the gate.
	Failed Ruling = "failed"
	// NoVerdict means that the run ended with an error, or that some mutant is
	// a RuntimeError or Pending. It takes precedence over Failed.
	NoVerdict Ruling = "no verdict"
)

// A Decision is a ruling with its causes.
type Decision struct {
	Ruling Ruling
	// Causes are short phrases, such as "1 named mutant survived". A run that
	// passed has none.
	Causes []string
}

// A cause is a reason why one mutant keeps a run from passing.
type cause int

const (
	noCause cause = iota
	runtimeError
	pending
	survived
	flaky
	unreached
	stale
	unbuilt
	gapClosed
	unmet
	unlisted
)

// phrases holds the singular and the plural wording of each cause.
var phrases = [...][2]string{
	runtimeError: {"mutant could not be judged", "mutants could not be judged"},
	pending:      {"mutant was not tried", "mutants were not tried"},
	survived:     {"named mutant survived", "named mutants survived"},
	flaky:        {"named mutant is killed only sometimes", "named mutants are killed only sometimes"},
	unreached:    {"named mutant is reached by no test", "named mutants are reached by no test"},
	stale:        {"named mutant is stale", "named mutants are stale"},
	unbuilt:      {"named mutant does not build", "named mutants do not build"},
	gapClosed:    {"known gap is now caught", "known gaps are now caught"},
	unmet:        {"named mutant got past a killed_by test", "named mutants got past a killed_by test"},
	unlisted:     {"survivor is not in the baseline", "survivors are not in the baseline"},
}

// Decide returns the gate's decision on a run. It does not change r.
//
// A generated mutant that is killed only sometimes never counts as a new
// survivor, and a mutant of [RevertOperator] never makes the run fail.
func (g Gate) Decide(r *Result) Decision {
	lists := g.lister(r)
	var counts [len(phrases)]int
	for _, o := range r.Outcomes {
		if g.Baseline != nil && o.Generated() && o.Status.Missed() && !o.Flaky && !lists(o.ID) {
			counts[unlisted]++
		}
		counts[o.cause()]++
	}

	d := Decision{Ruling: Passed}
	if r.Error != "" {
		d.Causes = append(d.Causes, "the run did not finish")
	}
	for c, n := range counts {
		if cause(c) != noCause && n > 0 {
			d.Causes = append(d.Causes, fmt.Sprintf("%d %s", n, phrases[c][min(n, 2)-1]))
		}
	}
	if caught, total := r.Score(); total > 0 && !g.reached(caught, total) {
		d.Causes = append(d.Causes, fmt.Sprintf("a score of %d in %d is below %v%%", caught, total, g.MinScore))
	}
	switch {
	case r.Error != "" || counts[runtimeError]+counts[pending] > 0:
		d.Ruling = NoVerdict
	case len(d.Causes) > 0:
		d.Ruling = Failed
	}
	return d
}

// Accept sets Accepted in each outcome of r to whether the baseline lists the
// mutant. Reports for people leave out the accepted survivors.
func (g Gate) Accept(r *Result) {
	lists := g.lister(r)
	for i := range r.Outcomes {
		o := &r.Outcomes[i]
		o.Accepted = o.Generated() && lists(o.ID)
	}
}

// Judge calls [Gate.Accept], and returns the result of [Gate.Decide].
//
// Deprecated: The name hides that Judge changes r. Call Accept and Decide.
func (g Gate) Judge(r *Result) Decision {
	g.Accept(r)
	return g.Decide(r)
}

// lister returns a function that reports whether the baseline lists a mutant of r.
func (g Gate) lister(r *Result) func(id string) bool {
	var renamed map[string]bool
	if g.Renamed != nil {
		renamed = g.Renamed(r)
	}
	return func(id string) bool { return g.Baseline[id] || renamed[id] }
}

// reached reports whether a score is at least MinScore. It compares exact
// fractions, because in floating point 29 of 50 is less than 58%.
func (g Gate) reached(caught, total int) bool {
	least, ok := new(big.Rat).SetString(strconv.FormatFloat(g.MinScore, 'f', -1, 64))
	return ok && big.NewRat(100*int64(caught), int64(total)).Cmp(least) >= 0
}

// Passes reports whether the outcome, taken by itself, lets a run pass.
//
// A named mutant passes if it is Ignored. Otherwise it must fit the source,
// build, be caught in every run, and fail each of its killed_by tests. A known
// gap must be missed instead. Any other mutant passes once it has a verdict:
// only [Gate.Decide] looks at the score and the baseline.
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
	case o.Flaky && o.Named.Survives:
		return noCause
	case o.Flaky:
		return flaky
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
