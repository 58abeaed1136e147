package draft

import (
	"cmp"
	"slices"

	"github.com/redhanded-go/redhanded/mutants/internal/draft/search"
)

// A table is one test function.
type table struct {
	name string
	rows []*row
	// columns are the checks that the test makes if the call does not fail. Their Want is that of some row.
	columns []search.Check
}

// A row is a case of a table.
type row struct {
	search.Case
	name string
}

func sameCheck(c search.Check) func(search.Check) bool {
	return func(other search.Check) bool {
		return other.Kind == c.Kind && other.Expr == c.Expr && other.Want.Type == c.Want.Type
	}
}

// check returns the row's version of a check, and reports whether it has one.
func (r *row) check(like search.Check) (search.Check, bool) {
	i := slices.IndexFunc(r.Checks, sameCheck(like))
	if i < 0 {
		return search.Check{}, false
	}
	return r.Checks[i], true
}

// fails reports whether the call returns an error, and which sentinel that is, if any.
func (r *row) fails() (fails bool, sentinel string) {
	for _, c := range r.Checks {
		fails = fails || c.Kind == search.Fails && c.Want.Value == "true"
		if c.Kind == search.Is {
			sentinel = c.Want.Value
		}
	}
	return fails, sentinel
}

func isErrorCheck(c search.Check) bool { return c.Kind == search.Fails || c.Kind == search.Is }

// columnsFor returns a table's columns with those added that a row needs: its main
// checks, and enough others to kill its mutants.
func columnsFor(r *row, columns []search.Check) []search.Check {
	columns = slices.Clone(columns)
	has := func(i int) bool {
		return isErrorCheck(r.Checks[i]) || slices.ContainsFunc(columns, sameCheck(r.Checks[i]))
	}
	for i, c := range r.Checks {
		if c.Main && !has(i) {
			columns = append(columns, c)
		}
	}
	// A mutant that few checks notice goes first, since its check may do for others.
	kills := slices.Clone(r.Kills)
	slices.SortStableFunc(kills, func(a, b search.Kill) int { return len(a.By) - len(b.By) })
	for _, kill := range kills {
		if len(kill.By) > 0 && !slices.ContainsFunc(kill.By, has) {
			columns = append(columns, r.Checks[kill.By[0]])
		}
	}
	if len(columns) == 0 && !isErrorCheck(r.Checks[0]) {
		columns = append(columns, r.Checks[0]) // the mutants only panic or hang, but a test must check something
	}
	return columns
}

// add adds a row if it fits the table, and reports whether it does.
func (t *table) add(r *row) bool {
	if len(t.rows) > 0 && !t.rows[0].SameShape(r.Script) {
		return false
	}
	rows, columns := append(slices.Clone(t.rows), r), columnsFor(r, t.columns)
	for _, r := range rows {
		fails, _ := r.fails()
		lacks := func(c search.Check) bool { return !slices.ContainsFunc(r.Checks, sameCheck(c)) }
		if !fails && slices.ContainsFunc(columns, lacks) {
			return false
		}
	}
	t.rows, t.columns = rows, columns
	return true
}

// tabulate puts cases into tables, and names the tables and their rows.
func (s *sheet) tabulate(cases []search.Case) (tables []*table) {
	for _, c := range cases {
		r := &row{Case: c}
		if !slices.ContainsFunc(tables, func(t *table) bool { return t.add(r) }) {
			t := new(table)
			t.add(r)
			tables = append(tables, t)
		}
	}
	slices.SortStableFunc(tables, func(a, b *table) int {
		x, y := a.rows[0], b.rows[0]
		return cmp.Or(cmp.Compare(x.Func, y.Func), len(x.Via)-len(y.Via), len(b.rows)-len(a.rows))
	})
	for _, t := range tables {
		// The calls that succeed come first.
		slices.SortStableFunc(t.rows, func(a, b *row) int { return min(len(a.Message), 1) - min(len(b.Message), 1) })
		s.nameRows(t)
	}
	s.nameTables(tables)
	return tables
}
