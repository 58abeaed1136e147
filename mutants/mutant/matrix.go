package mutant

// A Matrix describes the kill matrix of a run. The matrix has a cell for each
// mutant and each top-level test. A cell says whether the test fails with the
// mutant when no other test runs. The cells are in the Row of each [Outcome].
type Matrix struct {
	// Excluded are the tests about which the matrix says nothing. Without a
	// mutant, each of them fails, is flaky or is skipped when it runs by itself.
	Excluded []Test
}

// A Row holds the cells of one mutant. A test that is in neither list, and is
// not excluded from the [Matrix], passes with the mutant.
type Row struct {
	// Killers are the tests that fail or exceed a limit.
	Killers []Test
	// Unknown are the tests whose result may depend on chance.
	Unknown []Test
}
