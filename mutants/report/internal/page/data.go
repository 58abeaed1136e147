package page

// Data is what the scripts show. The file script/data.js declares the same types.
// Files, tests and lists of tests are identified by their index.
type Data struct {
	Files   []File    `json:"files"`
	Mutants []*Mutant `json:"mutants"`
	Tests   []Test    `json:"tests"`
	// TestLists holds each distinct list of tests once. The first list is empty.
	TestLists [][]int `json:"testLists"`
	// Matrix reports whether the run had a kill matrix.
	Matrix bool `json:"matrix"`
}

// A File is a file that mutants edit.
type File struct {
	Path   string `json:"path"`
	Source string `json:"source"`
}

// A State is a group of mutants that the page draws with one colour and one symbol.
type State string

// The states. A Failing mutant fails the gate by itself, and an Untested mutant
// is pending or does not build.
const (
	Failing   State = "failing"
	Survived  State = "survived"
	Unreached State = "unreached"
	Flaky     State = "flaky"
	Accepted  State = "accepted"
	Ignored   State = "ignored"
	Untested  State = "untested"
	Caught    State = "caught"
)

// A Mutant is a mutant with its verdict.
type Mutant struct {
	ID string `json:"id"`
	// Ambiguous is set if a mutant in another module has the same ID.
	Ambiguous bool   `json:"ambiguous,omitzero"`
	Operator  string `json:"operator"`
	Func      string `json:"func"`
	Line      int    `json:"line"`
	// Change describes the first edit in one line.
	Change string `json:"change"`
	Edits  []Edit `json:"edits"`
	// Readable, if it is not nil, is the change without the code that only keeps
	// the program compiling.
	Readable *Edit `json:"readable,omitzero"`

	State State `json:"state"`
	// Label names the state more exactly, as in "Timeout" or "Stale".
	Label string `json:"label"`
	// Scored is set if the mutant counts in the score, and Caught if the tests caught it.
	Scored bool `json:"scored,omitzero"`
	Caught bool `json:"caught,omitzero"`
	// Gap is the rank of the mutant's gap, or 0.
	Gap    int    `json:"gap,omitzero"`
	Why    string `json:"why,omitzero"`
	Advice string `json:"advice,omitzero"`
	Reason string `json:"reason,omitzero"`
	// Entry is the place of a named mutant in mutants.toml.
	Entry string `json:"entry,omitzero"`

	// KilledBy, CoveredBy and Unknown are indexes into [Data.TestLists].
	KilledBy  int `json:"killedBy"`
	CoveredBy int `json:"coveredBy"`
	Unknown   int `json:"unknown"`
	// Measured is set if the kill matrix has a row for the mutant.
	Measured bool      `json:"measured,omitzero"`
	Commands []Command `json:"commands"`
}

// An Edit replaces a range of a file. Offsets count UTF-16 units, as JavaScript does.
type Edit struct {
	File  int    `json:"file"`
	Start int    `json:"start"`
	End   int    `json:"end"`
	Text  string `json:"text"`
}

// A Command is a shell command for the reader to copy.
type Command struct {
	Purpose string `json:"purpose"`
	Line    string `json:"line"`
}

// A Test is a top-level test.
type Test struct {
	Package string `json:"package"`
	Name    string `json:"name"`
	// Place is the file and line of the test, if they are known.
	Place string `json:"place"`
	// Role is what the kill matrix shows about the test. It is empty without a matrix.
	Role Role `json:"role,omitzero"`
}

// A Role says what a test adds to the other tests.
type Role string

// The roles of a test.
const (
	// Idle means that the test kills no mutant.
	Idle Role = "idle"
	// Redundant means that another test also kills each mutant that the test kills.
	Redundant Role = "redundant"
	// Essential means that the test is the only known killer of some mutant.
	Essential Role = "essential"
	// Undecided means that the test would be Idle or Redundant, but its result with some mutant is unknown.
	Undecided Role = "undecided"
	// Excluded means that the matrix says nothing about the test.
	Excluded Role = "excluded"
)
