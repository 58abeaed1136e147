package rt

import "syscall"

var (
	// Mode is the mode of the run.
	Mode int64
	// SkipsCleanups is set if a failure may end the process while other tests are running, or skip paused ones.
	SkipsCleanups bool
	// State holds the variant that each switch point takes. Zero means the
	// original, and -1 means the original with a call of Trace.
	State [points]int8
	// Live reports whether a function runs its switch points, and not its plain copy.
	Live [functions]bool
	// NoCheck is the infection check of a switch point that has none.
	NoCheck func(Int) Bool
)

// A coverage has a word for each switch point. Bit 0 is set if the point was
// reached, and bit n if variant n would have differed from the original.
type coverage [points]uint64

// appendTo appends a record of the given kind for each point that was reached. c may be nil.
//
//go:norace
func (c *coverage) appendTo(records []byte, kind int) []byte {
	for point := 0; c != nil && point < len(c); point++ {
		if seen := c[point]; seen != 0 {
			records = appendRecord(records, kind, point, int(uint32(seen)), int(seen>>32))
		}
	}
	return records
}

// recorded is the coverage that this process has written to the events file.
var recorded coverage

//go:norace
func traceAllPoints() {
	for i := range State {
		State[i] = -1
	}
}

//go:norace
func traceEverything() {
	traceAllPoints()
	for i := range Live {
		Live[i], NotesCalls[i] = true, true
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
	if taken > 0 && !combining() {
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
	for open != 0 {
		variant := firstToDiffer(differs, open)
		if variant == 0 {
			break
		}
		bit := uint64(1) << uint(variant)
		if recorded[point]&bit == 0 {
			record(Differed, point, variant, testProcess(inTest))
			recorded[point] |= bit
		}
		seen[point] |= bit
		open &^= bit | (bit - 1)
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

// firstToDiffer returns the first of the variants in the set open whose check reports a
// difference or panics. It returns 0 if there is none.
func firstToDiffer(differs func(int) bool, open uint64) (variant int) {
	checking := true
	defer func() {
		if checking {
			_ = recover()
		}
	}()
	for variant = 1; open>>uint(variant) != 0; variant++ {
		if open>>uint(variant)&1 != 0 && differs(variant) {
			checking = false
			return variant
		}
	}
	checking = false
	return 0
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
