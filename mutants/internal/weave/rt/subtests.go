package rt

// Skipped holds the keys of the subtests that the run leaves out. Package again computes the keys.
var Skipped map[uint32]bool

// takeSkipped sets Skipped from the end of the settings, and returns the numbers before that.
func takeSkipped(numbers []int64) []int64 {
	Skipped = nil
	for i, number := range numbers {
		if number == Never {
			Skipped = map[uint32]bool{}
			for _, key := range numbers[i+1:] {
				Skipped[uint32(key)] = true
			}
			return numbers[:i]
		}
	}
	return numbers
}

// RecordSubtest records that a subtest of the current test has taken some time.
func RecordSubtest(key uint32, microseconds int64) {
	record(Subtest, currentTest().number, int(key), int(microseconds))
}

// RecordCutShort records that a parallel test is skipped because another test has failed.
func RecordCutShort() { record(CutShort, 0, 0, 0) }
