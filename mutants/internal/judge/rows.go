package judge

import (
	"go/token"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/redhanded-go/redhanded/mutants/internal/rows"
	"github.com/redhanded-go/redhanded/mutants/internal/weave"
)

// The first run of some tests with a mutant skips the rows that cannot notice it; see package rows.
// A pass counts as a pass of the whole tests. A failure must repeat like any other. The repeat runs
// the whole test, or only the subtest that failed.

// rowTables holds the [rows.Table] of each test in a suite whose rows have been measured.
type rowTables struct {
	mu     sync.Mutex
	tables map[int]*rows.Table
	// spent holds the time that the runs with a mutant have spent in each test. measured holds the
	// tests whose rows have been measured, or are being measured.
	spent    map[int]time.Duration
	measured map[int]bool
	// tried holds the mutants that have run.
	tried map[*Mutant]bool
	// distrusted is set once a run has failed only when it skipped rows.
	distrusted bool
}

// rowTable returns the table of a test if it holds for m, and otherwise nil.
func (s *Suite) rowTable(m *Mutant, test int) *rows.Table {
	s.rows.mu.Lock()
	defer s.rows.mu.Unlock()
	if s.rows.tables[test] == nil || s.rows.distrusted || !s.maySkipRows(m) {
		return nil
	}
	return s.rows.tables[test]
}

// maySkipRows reports whether m can make a difference only where the trace of a test shows it.
func (s *Suite) maySkipRows(m *Mutant) bool {
	return m.Switched && m.KeepsAccesses && s.Trace.Setup[m.Index] < weave.Reached && !s.Reads(m)
}

// RowSaving returns the share of a test's time that a run with m saves by skipping rows.
func (s *Suite) RowSaving(m *Mutant, test int) float64 {
	if table := s.rowTable(m, test); table != nil {
		return table.Saving(m.Index)
	}
	return 0
}

func (s *Suite) distrustRows() {
	s.rows.mu.Lock()
	defer s.rows.mu.Unlock()
	s.rows.distrusted = true
}

// rowsToSkip returns the rows that a run of c with the mutant can skip.
func (a *attempt) rowsToSkip(c *control) (skipped weave.Rows) {
	for _, test := range c.tests {
		if table := c.suite.rowTable(a.mutant, test); table != nil && c.spec.Woven {
			if settings, saves := table.Skip(a.mutant.Index); saves {
				skipped = append(skipped, settings)
			}
		}
	}
	return skipped
}

const (
	// quickTest is the time below which the rows of a test are not worth measuring.
	quickTest = 5 * time.Millisecond
	// rowTraces is about the time that measuring the rows takes, in traces of the test.
	rowTraces = 10
	// leastToCome is the time that the remaining mutants must be likely to spend in the test.
	leastToCome = 3 * time.Second
)

// measureRows notes the time of a run of c with the mutant. It measures the rows of each test for
// which that is now likely to pay.
func (a *attempt) measureRows(c *control, took time.Duration) error {
	s := c.suite
	if a.Advisor == nil || !c.spec.Woven || !s.CanSelect() {
		return nil
	}
	if s.rows.noteTried(a.mutant); took < quickTest || !s.maySkipRows(a.mutant) {
		return nil
	}
	start, total := a.Advisor.Cost(s, nil), a.Advisor.Cost(s, c.tests)
	for _, test := range c.tests {
		cost := a.Advisor.Cost(s, []int{test}) - start
		if cost < quickTest || !s.spend(test, time.Duration(float64(took)*float64(cost)/float64(total))) {
			continue
		}
		table, err := a.measureRowsOf(s, test)
		if err != nil {
			return err
		}
		s.rows.mu.Lock()
		s.rows.tables[test] = table
		s.rows.mu.Unlock()
	}
	return nil
}

func (r *rowTables) noteTried(m *Mutant) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.tables == nil {
		r.tables, r.spent = map[int]*rows.Table{}, map[int]time.Duration{}
		r.measured, r.tried = map[int]bool{}, map[*Mutant]bool{}
	}
	r.tried[m] = true
}

// spend adds to the time that mutants have spent in a test. It reports whether the caller should now measure
// the test's rows. That is so once this time is half of what measuring would cost, and the remaining mutants
// are likely to spend twice that cost.
func (s *Suite) spend(test int, took time.Duration) bool {
	r := &s.rows
	r.mu.Lock()
	defer r.mu.Unlock()
	r.spent[test] += took
	cost, remaining := rowTraces*s.Trace.Tests[test].Elapsed, len(s.Trace.Coverage)-len(r.tried)+1
	toCome := r.spent[test] / time.Duration(len(r.tried)) * time.Duration(remaining)
	if r.measured[test] || r.spent[test] < cost/2 || toCome < max(2*cost, leastToCome) {
		return false
	}
	r.measured[test] = true
	return true
}

// measureRowsOf returns the table of a test, or nil.
func (a *attempt) measureRowsOf(s *Suite, test int) (*rows.Table, error) {
	variables, ok := s.rowVariables(test)
	if !ok {
		return nil, nil
	}
	tests := s.WithUpstream([]int{test})
	req := a.request(&control{spec: a.selection(s, tests), suite: s, tests: tests}, nil)
	req.Woven, req.Limits.Time = true, timeLimit(3*rowTraces*s.traced(tests).Wall)
	return rows.Measure(rows.Test{
		Index: test, Variables: variables, Coverage: s.Trace.Tests[test].Coverage,
		Deterministic: has(s.Dependencies().Deterministic, test) && !s.Baseline.ReadsKernel(),
		Run: func(mode weave.Mode, settings weave.Rows) (*weave.Events, error) {
			req.Mode, req.Rows = mode, settings
			result, err := a.run(a.ctx, req)
			if err != nil || result.Failed() || result.Recorded.Tests == nil {
				return nil, err
			}
			return &result.Recorded, nil
		},
	})
}

// rowVariables returns the variables that the keys of a test's rows must cover. It
// reports whether the test is as a [rows.Test] must be.
func (s *Suite) rowVariables(test int) ([]token.Pos, bool) {
	// An example has its output as a state, and a test of the same name would run with it.
	isPlainTest := strings.HasPrefix(s.Tests[test].Name, "Test") && len(s.Dependencies().SameName[test]) == 0
	if !isPlainTest || s.CountsAllocs(test) || !s.maySkipCleanups() {
		return nil, false
	}
	variables, ok := s.Flow().Variables(test)
	isHidden := func(variable token.Pos) bool { _, watched := s.Trace.ChangedBy[variable]; return !watched }
	return variables, ok && !slices.ContainsFunc(variables, isHidden)
}
