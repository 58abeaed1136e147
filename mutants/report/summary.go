package report

import (
	"fmt"
	"strings"
	"time"

	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// headline returns the ruling in a word or two, and the reason for it.
func headline(r *mutant.Result, d mutant.Decision) (word, why string) {
	why = strings.Join(d.Causes, ", ")
	switch d.Ruling {
	case mutant.Failed:
		return "FAIL", why
	case mutant.Passed:
	default:
		return "NO VERDICT", why
	}
	var caught, missed, flaky, known int
	for _, o := range r.Outcomes {
		switch {
		case (o.Status.Missed() || o.Flaky) && (o.Accepted || o.Named != nil):
			known++
		case o.Flaky:
			flaky++
		case o.Status.Caught():
			caught++
		case o.Status.Missed():
			missed++
		}
	}
	switch {
	case missed > 0:
		return "PASS", "the tests miss " + count(missed, "generated mutant")
	case flaky > 0:
		return "PASS", "the tests kill " + count(flaky, "generated mutant") + " only sometimes"
	case known > 0:
		return "PASS", "no new survivor"
	case caught > 0:
		return "PASS", "the tests caught every mutant"
	case len(r.LeftOut) > 0:
		return "PASS", "no mutant to test, but some code was not judged"
	}
	return "PASS", "no mutant to test"
}

// totals returns phrases such as "named 45 of 47" and "6 s".
func totals(r *mutant.Result) []string {
	var named, passed, gaps, accepted, ignored, timeouts int
	for _, o := range r.Outcomes {
		switch {
		case o.Status == mutant.Ignored:
			ignored++
		case o.Named != nil:
			named++
			if o.Passes() {
				passed++
			}
			if o.Passes() && o.Named.Survives {
				gaps++
			}
		case o.Accepted && o.Status.Missed():
			accepted++
		case o.Status == mutant.Timeout && o.Generated():
			timeouts++
		}
	}
	var parts []string
	if gaps > 0 {
		parts = append(parts, fmt.Sprintf("named %d of %d (%s)", passed, named, count(gaps, "known gap")))
	} else if named > 0 {
		parts = append(parts, fmt.Sprintf("named %d of %d", passed, named))
	}
	if caught, total := r.Score(); total > 0 {
		parts = append(parts, fmt.Sprintf("generated %d of %d (%s)", caught, total, percent(caught, total)))
		if timeouts > 0 {
			parts = append(parts, fmt.Sprintf("%d by timeout (%s)", timeouts, percent(timeouts, total)))
		}
	}
	if accepted > 0 {
		parts = append(parts, fmt.Sprintf("%d in the baseline", accepted))
	}
	if ignored > 0 {
		parts = append(parts, fmt.Sprintf("%d ignored", ignored))
	}
	if r.Audited > 0 {
		parts = append(parts, fmt.Sprintf("%d confirmed by the audit", r.Audited))
	}
	if r.Shard != nil {
		parts = append(parts, fmt.Sprintf("shard %d/%d", r.Shard.Index, r.Shard.Count))
	}
	if r.Elapsed < 5*time.Second {
		return append(parts, fmt.Sprintf("%.1f s", r.Elapsed.Seconds()))
	}
	return append(parts, fmt.Sprintf("%.0f s", r.Elapsed.Seconds()))
}

// percent formats a fraction. It rounds down, so that a run passes with
// --min-score set to the figure that is shown.
func percent(part, whole int) string {
	tenths := 1000 * part / whole
	return fmt.Sprintf("%d.%d%%", tenths/10, tenths%10)
}
