package rt

import (
	"sync/atomic"
	"syscall"
)

var (
	// Mode is the mode of the run.
	Mode int64
	// State holds the variant that each switch point takes. Zero means the
	// original, and -1 means the original with a call of Trace.
	State [points]int8
	// Live reports whether a function runs its switch points, and not its plain copy.
	Live [functions]bool
	// Noting reports whether woven code should call Note and NoteText.
	Noting bool
	// NoCheck is the infection check of a switch point that has none.
	NoCheck func(Int) Bool
)

// A coverage has a word for each switch point. Bit 0 is set if the point was
// reached, and bit n if variant n would have differed from the original.
type coverage [points]uint64

// recorded is the coverage that this process has written to the events file.
var recorded coverage

// maxNotes is the number of notes after which a test's fingerprint is given up.
// It keeps the trace of a hot loop quick.
const maxNotes = 1 << 22

//go:norace
func traceEverything() {
	for i := range State {
		State[i] = -1
	}
	for i := range Live {
		Live[i] = true
	}
	Noting = true
}

// Trace records that a switch point is reached, and which of its variants would
// have a different value from the original. The infection check differs answers
// that for the variants whose bits are set in checked. Trace returns the variant
// that the switch point takes.
//
//go:norace
//go:noinline
func Trace(point int, checked uint64, differs func(variant int) bool) int {
	taken := int(State[point])
	if taken > 0 && Mode != Combining {
		return taken
	}
	seen := currentTest().coverage
	inTest := seen != nil
	if !inTest {
		seen = &recorded
	}
	if recorded[point]&1 == 0 {
		record(Reached, point, 0, testProcess(inTest))
		recorded[point] |= 1
	}
	seen[point] |= 1
	if taken > 0 {
		return taken
	}
	open := checked &^ seen[point]
	if open == 0 && suite.running <= 1 {
		State[point] = 0 // there is nothing more to learn here until the next test
	}
	for variant := 1; open>>uint(variant) != 0; variant++ {
		bit := uint64(1) << uint(variant)
		if open&bit == 0 || !differsOrPanics(differs, variant) {
			continue
		}
		if recorded[point]&bit == 0 {
			record(Differed, point, variant, testProcess(inTest))
			recorded[point] |= bit
		}
		seen[point] |= bit
	}
	return 0
}

// testProcess returns the process ID if a test of this process is at work, and otherwise 0.
func testProcess(inTest bool) int {
	if inTest {
		return syscall.Getpid()
	}
	return 0
}

func differsOrPanics(differs func(int) bool, variant int) (result bool) {
	defer func() {
		if result {
			_ = recover()
		}
	}()
	result = true
	return differs(variant)
}

// Pick returns the variant that a switch point takes.
//
//go:norace
//go:noinline
func Pick(point int) int {
	if State[point] == 0 {
		return 0
	}
	return Trace(point, 0, nil)
}

// Note adds to the fingerprint of the current test that the code reached a place
// with a value. The fingerprint is a sum of hashes, so it does not depend on the
// order in which goroutines run.
//
//go:norace
//go:noinline
func Note(place, value int) {
	t := currentTest()
	if t.notes > maxNotes {
		Noting = suite.running > 1
		return
	}
	t.notes++
	hash := (uint64(value)*0x9e3779b97f4a7c15 + uint64(place) + 1) * 0xbf58476d1ce4e5b9
	hash = (hash ^ hash>>31) * 0x94d049bb133111eb
	if race {
		t.sum += uint32(hash >> 32)
	} else {
		atomic.AddUint32(&t.sum, uint32(hash>>32))
	}
}

// NoteText is Note for a string. It uses only the length and the last bytes, so
// that a function which recurses on the rest of a long string stays linear.
//
//go:norace
//go:noinline
func NoteText(place int, text string) {
	value := len(text)
	for i := len(text) - 1; i >= 0 && i >= len(text)-16; i-- {
		value = value*31 + int(text[i])
	}
	Note(place, value)
}
