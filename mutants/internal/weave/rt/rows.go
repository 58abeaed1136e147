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
// in the run. A section is the index of the test and the four sorted lists of a weave.TestRows, each
// after its length.

var (
	// Sites reports whether a site should call Tracks.
	Sites [sites]bool
	// Tests counts the functions of tests and subtests that have not returned. Package again sets it.
	Tests int32
)

var rows struct {
	file numbers
	// test is the latest test that has a section. The next fields come from that section.
	test                *test
	variables           []reflect.Value
	skipped, unaffected numbers
	// state is the digest of the variables, unless stale is set.
	state digest
	stale bool
	// checked is a running row that the mutant may affect. Its depth counts the running rows of its site.
	checked struct {
		site, depth int
		key         digest
	}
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
		rows.skipped, rest = rest.cut()
		if rows.unaffected, rest = rest.cut(); index != uint64(t.number-1) {
			continue
		}
		rows.test, rows.variables, rows.state, rows.stale, rows.checked.depth = t, nil, digest{}, true, 0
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
	checked := &rows.checked
	if checked.depth > 0 {
		if site == checked.site {
			checked.depth++
		}
		return true
	}
	// The trace shows that the variables do not change after a row that may be skipped.
	if rows.stale {
		rows.state = digestOf(rows.variables)
	}
	key := keyOf(site, inputs)
	rows.stale = !rows.skipped.has(key.content)
	switch {
	case rows.stale && !rows.unaffected.has(key.content):
		checked.site, checked.depth, checked.key = site, 1, key
	case !rows.stale && !rows.anySkipped:
		rows.anySkipped = true
		record(RowSkipped, 0, 0, 0)
	}
	return rows.stale
}

// EndRow follows a row that has run to its end, with the same variables. It returns false.
func EndRow(site int, inputs ...interface{}) bool {
	rows.stale = true
	if checked := &rows.checked; Mode >= Counting {
		closeRow(site, inputs)
	} else if checked.depth > 0 && site == checked.site {
		if checked.depth--; checked.depth == 0 && !isUnchanged(checked.key, site, inputs) {
			rows.test = nil // the rest of the test may differ from the trace
		}
	}
	return false
}

// isUnchanged reports whether a row that has ended still has the key with which it began.
func isUnchanged(key digest, site int, inputs []interface{}) bool {
	rows.state = digestOf(rows.variables)
	return key.content != 0 && keyOf(site, inputs) == key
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
