package rt

import "sync/atomic"

// The functions in this file sum up what a test does. They add hashes, so the sums do
// not depend on the order in which goroutines run.

var (
	// Noting reports whether woven code should call Note.
	Noting bool
	// NotesCalls reports whether a function should call NoteCall.
	NotesCalls [functions]bool
)

// maxNotes is the number of notes after which a test's fingerprint is given up.
// It keeps the trace of a hot loop quick.
const maxNotes = 1 << 22

// Note adds to the fingerprint of the current test that the code has reached a place.
//
//go:norace
//go:noinline
func Note(place int) {
	t := currentTest()
	if t.notes > maxNotes {
		Noting = suite.running > 1
		return
	}
	t.notes++
	add(&t.sum, mix(0, place))
}

// NoteCall adds the hash of one call to the sum that the current test keeps for a
// function. A function shares that sum with its closures. A trace also keeps the values of each
// parameter. first is the number of the first parameter, which no other function or closure has.
//
//go:norace
//go:noinline
func NoteCall(function, first int, arguments ...int) {
	t := currentTest()
	calls, seen := t.calls, t.arguments
	if calls == nil {
		return
	}
	hash := mix(1, first)
	if seen != nil && t.notes <= maxNotes {
		add(&t.sum, hash)
		for i, argument := range arguments {
			seen[first+i].note(mix(0, argument))
		}
	}
	for _, argument := range arguments {
		hash = mix(hash, argument)
	}
	add(&calls[function], hash)
}

// fewValues is the number of distinct values of a parameter that a trace tells apart.
const fewValues = 8

// values describes the values that one parameter has had.
type values struct {
	sum uint32
	// distinct holds the hashes of the first distinct values, and then zeros. If it is full, there may be more.
	distinct [fewValues + 1]uint32
}

// note adds the hash of a value.
//
//go:norace
func (v *values) note(hash uint64) {
	add(&v.sum, hash)
	short := uint32(hash>>32) | 1
	for i := 0; v.distinct[fewValues] == 0 && i <= fewValues && v.distinct[i] != short; i++ {
		if v.distinct[i] == 0 && claim(&v.distinct[i], short) {
			return
		}
	}
}

// claim stores a value in a place that is zero, and reports whether the place then holds that value.
//
//go:norace
func claim(place *uint32, value uint32) bool {
	if race {
		*place = value
	} else {
		atomic.CompareAndSwapUint32(place, 0, value)
	}
	return *place == value
}

// appendTo appends the records of a parameter, unless it has had no value.
//
//go:norace
func (v *values) appendTo(records []byte, parameter int) []byte {
	if v.distinct[0] == 0 {
		return records
	}
	records = appendRecord(records, Passed, parameter, int(v.sum), 0)
	for i := 0; v.distinct[fewValues] == 0 && v.distinct[i] != 0; i++ {
		records = appendRecord(records, PassedValue, int(v.distinct[i]), 0, 0)
	}
	return records
}

// Text returns the argument of NoteCall for a string. It uses only the length and the last
// bytes, so that a function which recurses on the rest of a long string stays linear.
//
//go:norace
//go:noinline
func Text(text string) int {
	value := len(text)
	for i := len(text) - 1; i >= 0 && i >= len(text)-16; i-- {
		value = value*31 + int(text[i])
	}
	return value
}

func mix(hash uint64, value int) uint64 { return mix64(hash, uint64(value)) }

func mix64(hash, value uint64) uint64 {
	hash = (hash + value*0x9e3779b97f4a7c15 + 1) * 0xbf58476d1ce4e5b9
	return (hash ^ hash>>31) * 0x94d049bb133111eb
}

//go:norace
func add(sum *uint32, hash uint64) {
	if race {
		*sum += uint32(hash >> 32)
	} else {
		atomic.AddUint32(sum, uint32(hash>>32))
	}
}
