package weave

import (
	"encoding/binary"
	"go/token"
	"math/big"
	"slices"
	"time"

	"github.com/redhanded-go/redhanded/mutants/internal/load"
	"github.com/redhanded-go/redhanded/mutants/internal/weave/rt"
)

// RowsFile is the file in the control directory that holds the [Rows] of a run.
const RowsFile = "rows"

// Rows tell a run about the rows of some tests. A run with a mutant skips rows. A run without one
// records them in [Events.Rows], and must have the rows of only one test.
type Rows []TestRows

// TestRows is the part of [Rows] for one test.
type TestRows struct {
	Test int
	// Sites lists the sites whose rows count. Nil means all sites.
	Sites []int
	// Variables lists the package-level variables that are part of each key. The build must watch them.
	Variables []token.Pos
	// Skip holds the keys of the rows to skip, in order. Unaffected holds those of the rows that run as in the
	// trace, apart from the rows inside them. If any other row changes its key, no later row is skipped.
	Skip, Unaffected []RowKey
}

// A RowKey is a hash of a row's site and of all the variables that the row can use. It is zero if it is unknown.
type RowKey uint64

// EncodeRows returns the content of the [RowsFile] for a run of suite.
func (w *Woven) EncodeRows(suite *load.Suite, rows Rows) (file []byte) {
	for _, r := range rows {
		sites := r.Sites
		for site := 0; r.Sites == nil && site < w.sites; site++ {
			sites = append(sites, site)
		}
		var variables []int
		for index, pos := range w.variables {
			if slices.Contains(r.Variables, pos) {
				variables = append(variables, index)
			}
		}
		file = binary.LittleEndian.AppendUint64(file, uint64(w.firstTest[suite]+r.Test))
		file = appendList(appendList(file, sites), variables)
		file = appendList(appendList(file, r.Skip), r.Unaffected)
	}
	return file
}

func appendList[T int | RowKey](file []byte, list []T) []byte {
	file = binary.LittleEndian.AppendUint64(file, uint64(len(list)))
	for _, number := range list {
		file = binary.LittleEndian.AppendUint64(file, uint64(number))
	}
	return file
}

// A RowTrace describes the rows of one test.
type RowTrace struct {
	// Pure lists the rows that ran to their end and left their key as it was, in the order of their ends.
	Pure []Row
	// Impure holds the keys of the other rows.
	Impure []RowKey
	// Settled is the number of pure rows that had ended when the package-level variables last changed.
	Settled int
	// Reaching has an entry for each mutant that might have differed in a pure row. Bit i is set if that
	// was in Pure[i], and not in a pure row inside it. The test's own coverage leaves out the pure rows.
	Reaching map[int]*big.Int
	// Dropped lists the sites that had too many rows, or whose keys took too long.
	Dropped []int
	// VariablesTime is the mean time of a hash of the package-level variables. One hash by itself
	// may take far longer, if the process has to wait for a processor.
	VariablesTime time.Duration
	// Overhead is the time of all recording.
	Overhead time.Duration
}

// A Row is one execution of a loop body or of a call of t.Run.
type Row struct {
	Site int
	Key  RowKey
	// First is the index of the first pure row inside it, or its own index if there is none.
	First int
	// Coverage is a hash of what it reached, outside those rows.
	Coverage uint32
	// Elapsed includes the rows inside it. KeyTime is the time that the hash of its local variables took.
	Elapsed, KeyTime time.Duration
}

// decodeRow handles the records of a [RowTrace].
func (d *decoder) decodeRow(kind, a, b, c uint32) {
	r := &d.Rows
	switch kind {
	case rt.Row:
		d.site, r.Impure = int(a), append(r.Impure, RowKey(b)|RowKey(c)<<32)
	case rt.RowEnded:
		last := len(r.Impure) - 1
		row := Row{Site: d.site, Key: r.Impure[last], First: int(c), KeyTime: time.Duration(b)}
		row.Elapsed = time.Duration(a) * time.Microsecond
		r.Pure, r.Impure = append(r.Pure, row), r.Impure[:last]
	case rt.RowCovered:
		r.addCoverage(d.woven.points[a], uint64(b)|uint64(c)<<32)
	case rt.RowState:
		r.Settled = len(r.Pure)
	case rt.SiteDropped:
		r.Dropped = append(r.Dropped, int(a))
	case rt.RowOverhead:
		r.Overhead, r.VariablesTime = time.Duration(a)*time.Microsecond, time.Duration(b)
	}
}

// addCoverage adds what the last pure row saw at a switch point.
func (r *RowTrace) addCoverage(p *switchPoint, seen uint64) {
	last := len(r.Pure) - 1
	r.Pure[last].Coverage = (r.Pure[last].Coverage+uint32(p.index))*0x9e3779b1 ^ uint32(seen) ^ uint32(seen>>32)
	if r.Reaching == nil {
		r.Reaching = map[int]*big.Int{}
	}
	for _, v := range p.variants {
		if v.reach(seen) < Reached {
			continue
		}
		if r.Reaching[v.mutant] == nil {
			r.Reaching[v.mutant] = new(big.Int)
		}
		r.Reaching[v.mutant].SetBit(r.Reaching[v.mutant], last, 1)
	}
}
