package rt

import (
	"reflect"
	"runtime"
	"sync/atomic"
	"syscall"
)

// A site is a loop body or a call of t.Run in a test file, and a row is one execution of a site.
// The key of a row is a hash of all that it can use. Package rows explains which rows a run may skip.
//
// The rows file holds little-endian 64-bit numbers. It has a section for each test that has rows
// in the run. A section is the index of the test and three lists, each after its length: the sites,
// the indexes of the variables, and the sorted keys of the rows to skip.

var (
	// Sites reports whether a site should call Tracks.
	Sites [sites]bool
	// Tests counts the functions of tests and subtests that have not returned. Package again sets it.
	Tests int32
)

var rows struct {
	file numbers
	// test is the latest test that has a section. variables and skipped come from that section.
	test      *test
	variables []reflect.Value
	skipped   numbers
	// state is the digest of the variables, unless stale is set.
	state digest
	stale bool
	// anySkipped is set once the run has skipped a row.
	anySkipped bool
}

// numbers is a part of the rows file.
type numbers []byte

func (n numbers) count() int { return len(n) / 8 }

func (n numbers) at(i int) (number uint64) {
	for j := 7; j >= 0; j-- {
		number = number<<8 | uint64(n[8*i+j])
	}
	return number
}

// cut returns the list at the start of n, and the rest.
func (n numbers) cut() (list, rest numbers) { return n[8 : 8+8*n.at(0)], n[8+8*n.at(0):] }

// has reports whether the sorted list n holds a number.
func (n numbers) has(number uint64) bool {
	for n.count() > 1 {
		if half := n.count() / 2; number < n.at(half) {
			n = n[:8*half]
		} else {
			n = n[8*half:]
		}
	}
	return n.count() == 1 && n.at(0) == number
}

// readRows reads the rows file, which most runs do not have.
func readRows() {
	rows.file, rows.test, rows.anySkipped, Sites = nil, nil, false, [sites]bool{}
	fd, err := syscall.Open(dir+"rows", syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return
	}
	const fromStart, fromEnd = 0, 2
	size, _ := syscall.Seek(fd, 0, fromEnd)
	_, _ = syscall.Seek(fd, 0, fromStart)
	file := make([]byte, size)
	if n, _ := syscall.Read(fd, file); n == len(file) {
		rows.file = file
	}
	_ = syscall.Close(fd)
}

// startRows applies the section of a test that is starting.
func startRows(t *test) {
	rows.test, Sites = nil, [sites]bool{}
	for rest := rows.file; len(rest) > 0 && rows.test == nil; {
		var enabled, indexes numbers
		index := rest.at(0)
		enabled, rest = rest[8:].cut()
		indexes, rest = rest.cut()
		if rows.skipped, rest = rest.cut(); index != uint64(t.number-1) {
			continue
		}
		rows.test, rows.variables, rows.state, rows.stale = t, nil, digest{}, true
		for i := 0; i < enabled.count(); i++ {
			Sites[enabled.at(i)] = true
		}
		for _, v := range watched.variables {
			if indexes.has(uint64(v.index)) {
				rows.variables = append(rows.variables, v.value)
			}
		}
	}
}

// Tracks reports whether the next row of a site is to call BeginRow and EndRow.
func Tracks(site int) bool {
	switch {
	case rows.test == nil || labeledTest() != rows.test:
		return false
	case Mode >= Counting:
		return mayRecord(site)
	case !awaitOnlyTests(skipWait):
		rows.test = nil
	}
	return rows.test != nil
}

// These are the microseconds for which a run waits for a goroutine to end, before it skips or records a row.
const skipWait, recordWait = 2000, 100000

// awaitOnlyTests reports whether all goroutines but the main one and those of tests have ended
// within some microseconds. Any other goroutine might take part in a row, or outlast it.
func awaitOnlyTests(wait int64) bool {
	for start := microseconds(); runtime.NumGoroutine() > 1+int(atomic.LoadInt32(&Tests)); runtime.Gosched() {
		if microseconds() > start+wait {
			return false
		}
	}
	return true
}

// BeginRow comes before a row, with the values of the local variables that the row uses. It
// reports whether the row is to run.
func BeginRow(site int, inputs ...interface{}) bool {
	if Mode >= Counting {
		openRow(site, inputs)
		return true
	}
	// Only a row that runs can do something other than in the trace.
	if rows.stale {
		rows.state = digestOf(rows.variables)
	}
	rows.stale = !rows.skipped.has(keyOf(site, inputs).content)
	if !rows.stale && !rows.anySkipped {
		rows.anySkipped = true
		record(RowSkipped, 0, 0, 0)
	}
	return rows.stale
}

// EndRow follows a row that has run to its end, with the same variables. It returns false.
func EndRow(site int, inputs ...interface{}) bool {
	if rows.stale = true; Mode >= Counting {
		closeRow(site, inputs)
	}
	return false
}

// keyOf returns the digest of a row, or zero if it is unknown.
func keyOf(site int, inputs []interface{}) digest {
	values := make([]reflect.Value, len(inputs))
	for i := range inputs {
		values[i] = reflect.ValueOf(&inputs[i]).Elem()
	}
	own := digestOf(values)
	if own.content == 0 || rows.state.content == 0 {
		return digest{}
	}
	return digest{mix64(mix(own.content, site), rows.state.content), mix64(own.identity, rows.state.identity)}
}
