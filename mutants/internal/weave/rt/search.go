package rt

// The functions in this file let one process make many calls, each with another
// mutant or with a trace. Only the search for drafts uses them, from one goroutine.

// Search turns off the events file. It returns the coverage word of each switch point,
// and the steps that each counter has left. A counter that has none left calls overLimit.
func Search(overLimit func(openEnded bool)) (seen []uint64, stepsLeft []int64) {
	for i := range recorded {
		recorded[i] = ^uint64(0)
	}
	Noting, NotesCalls = false, [functions]bool{}
	steps.overLimit = overLimit
	t := currentTest()
	t.coverage = new(coverage)
	return t.coverage[:], steps.left[:]
}
