package rt

// These are the values of a Repeated record.
const (
	SwitchedOff = iota + 1 // the test is running without the mutant, or has failed without it
	SwitchedOn             // it has passed, and is running with the mutant again or has failed with it
	PassedAgain            // it has passed with the mutant too
)

// repeated is set once a test has been repeated.
var repeated bool

// Repeats reports whether a test is to be repeated if it fails.
func Repeats(index int) bool {
	return Mode == Repeating && !repeated && currentTest().number == index+1
}

// Repeat runs a test that has failed without the mutant, and then with it. That shows whether
// the failure follows the switch, and it costs less than a new process.
func Repeat(passes func() bool) {
	if repeated || GaveUp() || suite.running > 1 {
		return // the switch would affect another test
	}
	repeated, rows.test = true, nil
	compare()
	on := State
	State = [points]int8{}
	record(Repeated, SwitchedOff, 0, 0)
	ok := passes()
	State = on
	if !ok {
		return
	}
	record(Repeated, SwitchedOn, 0, 0)
	if passes() {
		record(Repeated, PassedAgain, 0, 0)
	}
}
