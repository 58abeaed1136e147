// Package search looks for calls on which a mutant and the original give different
// results. Its source is copied into the module under test, and runs inside the woven
// test binary of one package. So it imports only the standard library.
//
// The search keeps the inputs that reach something new in the woven code, and changes
// them at random. It runs each input with a trace, and then with each open mutant that
// the trace shows to be reached and perhaps different. At the end it picks a few inputs
// that kill the most, and shrinks them.
//
// A mutant can end the process, as by running out of memory. The search therefore keeps
// its state in files, and goes on from there when it is started again.
package search

import "time"

// The files in the directory of a search.
const (
	JobFile    = "draft-job.json"
	ReportFile = "draft-report.json"

	stateFile   = "draft-state.json"
	journalFile = "draft-journal"
	recordsFile = "draft-calls.jsonl"
)

// An API is what the search may use of the package under test. A generated file declares it.
type API struct {
	// Dir is the directory of the files above.
	Dir string
	// Local is the import path of the package whose names a draft need not qualify, or "".
	Local     string
	Funcs     []Func
	Constants []Object
	// Sentinels are the errors that a draft may test for.
	Sentinels []Object
	// Switches are pointers to the boolean variables that configure the package.
	Switches []Object

	// State and Attach are State and Search of the woven build's run time.
	State  []int8
	Attach func(overLimit func(openEnded bool)) (seen []uint64, stepsLeft []int64)
}

// An Object is a Go value with the expression by which a draft refers to it.
type Object struct {
	Name  string
	Value any
}

// A Func is a function, or a method expression, that is known to be harmless.
type Func struct {
	// Name is "Fee" or "Ledger.Refund". Call is what a draft writes, as "pay.Fee" or "Refund".
	Name, Call string
	Value      any
	// Params names the receiver and the parameters, and Results the results.
	Params, Results []string
	Method          bool
	// Helper is set for a function of another package, which only makes arguments.
	Helper bool
}

// A Job says what to search for.
type Job struct {
	Seed uint64
	// Deadline ends the search for kills. After Finish, no more time goes into making the inputs simpler.
	Deadline, Finish time.Time
	// Mutants are the open mutants, the most wanted first.
	Mutants []Mutant
	// Examples are the strings in the package's tests, and Words those in its code.
	Examples, Words [][]byte
	// Phrases are parts of the messages in the package's code. A result that contains one is not pinned.
	Phrases []string
	// Numbers are the numbers in either.
	Numbers []float64
	// Runes is set if int32 should be written as rune, and Any if the module's Go has any.
	Runes, Any bool
}

// A Mutant is one of the woven build's mutants.
type Mutant struct {
	// Func names the function that it is in, as [Func.Name] does.
	Func     string
	Settings []Setting
}

// A Setting is the variant that a switch point takes for a mutant.
type Setting struct {
	Point, Variant int
	// Checked is set if a trace shows whether the variant would have differed.
	Checked bool
}

// A Report is the result of a search.
type Report struct {
	Tries    int
	Cases    []Case
	Findings []Finding
	// Progress has an entry for each mutant of the job.
	Progress []Progress
	// Uncallable maps the name of a function to the type of an argument that cannot be made.
	Uncallable map[string]string
	// Imports maps the names of packages that the cases may use to their import paths.
	Imports map[string]string
}

// A Progress says how near the search came to a mutant.
type Progress int

// The steps towards a kill.
const (
	Unreached Progress = iota
	Reached
	Differed
	Visible
)

// A Case is a call, with what the original does and the mutants that do something else.
type Case struct {
	Script
	// Checks are all the facts about the outcome that never varied, the most natural first.
	Checks []Check
	// Message is the text of the error, if the call fails.
	Message string
	Kills   []Kill
}

// A Script is a call as Go source. Its statements refer to an input as a field of tt.
type Script struct {
	// Func is the name of the function under test, and Via names the other calls and settings.
	Func     string
	Via      []string
	Switches []Input
	Inputs   []Input
	Setup    []Statement
	// Call is the last call, and Results names the variable for each of its results.
	Call    string
	Results []string
}

// An Input is a value that differs between the cases of one table.
type Input struct {
	Name, Type string
	// Value can be assigned to Type. Typed has that type by itself.
	Value, Typed string
}

// A Statement prepares the last call.
type Statement struct {
	Text string
	// Fails is set if it declares err, which must be nil. Scoped is set if it declares nothing else.
	Fails, Scoped bool
}

// A Check is one fact about the outcome of a call.
type Check struct {
	Kind CheckKind
	// Expr is the expression to look at, and Name describes it as a part of an identifier.
	Expr, Name string
	// Want is the value of Expr as Go source.
	Want Input
	// Main is set if a test of the function is expected to check this.
	Main bool
}

// A CheckKind says how a test makes a [Check].
type CheckKind int

// The kinds of check.
const (
	Equal     CheckKind = iota // with ==
	DeepEqual                  // with reflect.DeepEqual
	Fails                      // whether the error is not nil
	Is                         // with errors.Is
)

// A Kill is a mutant that a case tells from the original.
type Kill struct {
	// Mutant is an index into the job's mutants.
	Mutant int
	// By lists the checks that fail. It is empty if the mutant does not get that far.
	By []int
	// Gives describes the outcome with the mutant, and Instead that of the original.
	Gives, Instead string
}

// A Finding is a call on which the original panics or does not return.
type Finding struct {
	Script
	Problem string
}
