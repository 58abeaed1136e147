package rt

// The functions in this file record the rows of one test, in a run without a mutant.

// A site is given up once it has more than maxRows rows, or more than maxOpen unfinished ones. The same
// happens if it has more than fewRows, and recording them has taken maxOverhead times as long as running them.
const maxRows, maxOpen, fewRows, maxOverhead = 30000, 16, 256, 30

// An unfinishedRow is a row that has begun.
type unfinishedRow struct {
	site int
	key  digest
	// before is the number of rows that had been recorded when it began.
	before int
	// start is when it began, less the overhead so far. keyTime is the time that its key took.
	start, keyTime int64
	// outer is the coverage of the code around the row.
	outer *coverage
}

var rowTrace struct {
	open     []unfinishedRow
	recorded int
	// overhead is the number of nanoseconds that recording has taken.
	overhead int64
	// digests counts the digests of the variables, and digestTime is the nanoseconds that they have taken.
	digests, digestTime int64
	sites               map[int]*siteTotals
}

type siteTotals struct{ rows, rowTime, overhead int64 }

// mayRecord reports whether the next row of a site can be recorded. If not, it gives up the site.
func mayRecord(site int) bool {
	begin := nanotime()
	if awaitOnlyTests(recordWait) {
		if rowTrace.sites == nil {
			rowTrace.sites, Noting, NotesCalls = map[int]*siteTotals{}, false, [functions]bool{}
		}
		if rowTrace.sites[site] == nil {
			rowTrace.sites[site] = new(siteTotals)
		}
		totals := rowTrace.sites[site]
		addOverhead(totals, begin)
		totals.rows++
		affordable := totals.rows <= fewRows || totals.overhead < maxOverhead*totals.rowTime
		if affordable && totals.rows <= maxRows && len(rowTrace.open) < maxOpen {
			return true
		}
	}
	Sites[site] = false
	record(SiteDropped, site, 0, 0)
	return false
}

func openRow(site int, inputs []interface{}) {
	begin := nanotime()
	digestVariables()
	row := unfinishedRow{site: site, before: rowTrace.recorded, keyTime: nanotime(), outer: rows.test.coverage}
	row.key = keyOf(site, inputs)
	row.keyTime = nanotime() - row.keyTime
	if row.outer != nil {
		rows.test.coverage = new(coverage)
		traceAllPoints()
	}
	row.start = addOverhead(rowTrace.sites[site], begin)
	rowTrace.open = append(rowTrace.open, row)
}

// addOverhead counts the time since begin as overhead. It returns the time without all overhead.
func addOverhead(totals *siteTotals, begin int64) int64 {
	now := nanotime()
	totals.overhead += now - begin
	rowTrace.overhead += now - begin
	return now - rowTrace.overhead
}

// digestVariables sets rows.state, and records if that has changed.
func digestVariables() {
	begin, last := nanotime(), rows.state
	rows.state = digestOf(rows.variables)
	rowTrace.digests++
	rowTrace.digestTime += nanotime() - begin
	if rows.state != last {
		record(RowState, 0, 0, 0)
	}
}

// closeRow records the latest row of a site. A row inside it that has not reached its end is impure.
func closeRow(site int, inputs []interface{}) {
	begin, i := nanotime(), len(rowTrace.open)-1
	for rowTrace.open[i].site != site {
		i--
	}
	row, totals := rowTrace.open[i], rowTrace.sites[site]
	took := begin - rowTrace.overhead - row.start
	totals.rowTime += took
	defer addOverhead(totals, begin)
	if !awaitOnlyTests(recordWait) {
		abandonRows(i)
		return
	}
	digestVariables()
	if row.key.content == 0 || keyOf(site, inputs) != row.key {
		abandonRows(i)
		return
	}
	abandonRows(i + 1)
	records := row.appendTo(nil)
	records = appendRecord(records, RowEnded, int(took/1000), int(row.keyTime), row.before)
	write(rows.test.coverage.appendTo(records, RowCovered))
	rowTrace.open, rowTrace.recorded, rows.test.coverage = rowTrace.open[:i], rowTrace.recorded+1, row.outer
	if row.outer != nil {
		traceAllPoints()
	}
}

// abandonRows records all but the first n unfinished rows as impure. What they have reached
// counts for the code around them.
func abandonRows(n int) {
	for i := len(rowTrace.open) - 1; i >= n; i-- {
		row := rowTrace.open[i]
		write(row.appendTo(nil))
		for point := 0; row.outer != nil && point < len(row.outer); point++ {
			row.outer[point] |= rows.test.coverage[point]
		}
		rowTrace.open, rows.test.coverage = rowTrace.open[:i], row.outer
	}
}

// endRowTrace is called at the end of the test.
func endRowTrace() {
	abandonRows(0)
	digestVariables()
	record(RowOverhead, int(rowTrace.overhead/1000), int(rowTrace.digestTime/rowTrace.digests), 0)
}

func (row unfinishedRow) appendTo(records []byte) []byte {
	return appendRecord(records, Row, row.site, int(uint32(row.key.content)), int(row.key.content>>32))
}
