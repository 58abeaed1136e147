package mutant

import "time"

// A Result is what a run found.
type Result struct {
	// Root is the absolute path of the module or workspace. In a run of several
	// modules it is a directory that contains them all.
	Root string
	// Sources holds the text of every file that a mutant edits.
	Sources map[string]string
	// Outcomes are sorted by [Compare].
	Outcomes []Outcome
	// Shard is nil unless the run was one shard of a larger run.
	Shard   *Shard
	Elapsed time.Duration
	// Tests are the top-level tests of the run, including those that reach no mutant.
	Tests []Test
	// Durations holds the time that each test took without a mutant, if it was run.
	Durations map[Test]time.Duration
	// Matrix is nil unless the run has a complete kill matrix.
	Matrix *Matrix
	// FlakyTests are the tests that have both failed and passed on the same
	// code. A Test with no Name stands for a failure outside any test.
	FlakyTests []Test
	// LeftOut names the code that the run did not judge, although a reader
	// might expect it to. It does not affect the gate.
	LeftOut []LeftOut
	// Audited is the number of verdicts that the reference engine confirmed.
	Audited int
	// Error is the text of the error that ended the run, if there was one.
	// Such a run has no verdict, even if each of its mutants has one.
	Error string
}

// A LeftOut is a file or a directory that a run did not judge.
type LeftOut struct {
	// Path has forward slashes, and is relative to the Root of the result.
	Path string
	// Reason is a phrase for people, such as "in another module".
	Reason string
}

// A Shard is one of several runs that divide a list of mutants among them.
type Shard struct {
	// Index is from 0 to Count-1.
	Index, Count int
	// Sources is a hash of the source files and of the list that was divided.
	Sources string
}

// Score returns the number of generated mutants that the tests caught, and the
// number that they caught or missed. Other statuses do not count.
func (r *Result) Score() (caught, total int) {
	for _, o := range r.Outcomes {
		if !o.Generated() {
			continue
		}
		if o.Status.Caught() {
			caught++
		}
		if o.Status.Caught() || o.Status.Missed() {
			total++
		}
	}
	return caught, total
}
