//go:build go1.21

// Package rt is the run time of woven code. Its source is copied into each
// module under test, so it is written in the oldest Go that a module may ask
// for. Only a file with a type alias names a newer one in a build constraint.
//
// Tests must not be able to notice the run time: while a test runs, it does not
// allocate, keep a file open or start a goroutine. Computing the keys of rows does
// allocate, so a test that counts allocations never skips rows.
//
// The package imports only what package fmt depends on. Any other import could delay
// the initialization of a woven package, and so change the order of initialization.
//
// It reads its settings from a file, not from the environment, because a test
// may clear the environment before it starts a program.
//
// Almost nothing here is synchronized, since that would hide the user's data
// races from the race detector. A lost update repeats a record, undercounts
// steps or spoils a fingerprint. None of those can change a verdict.
package rt

import "syscall"

// The modes of a run.
//
// The settings file holds decimal numbers, each followed by a space: the mode,
// the five times of a weave.Budget in microseconds, SkipsCleanups as 0 or 1, a count,
// that many triples of a switch point, the variant that it takes and its function, another
// count, that many pairs of a test and its limit on laps, and then pairs of a step counter
// and its limit. The number Never and the keys of the subtests to skip may follow.
const (
	Starting             = iota // wait for requests, each with the settings of a run; see RequestFormat
	Switching                   // run a mutant
	Repeating                   // also repeat a test that fails; see Repeat
	Reporting                   // run a mutant, and record when each test starts and ends
	Watching                    // also record which variables change
	Combining                   // run several mutants, and record how each test reaches them
	CombiningAndWatching        // also record which variables change
	Counting                    // run the original, and record its steps and its tests
	Tracing                     // also record what each test reaches
	TracingAndWatching          // also record which variables change
	SkippingAssertions          // trace, and skip the assertions of tests that count allocations
)

// The kinds of record in the events file. A record is four little-endian 32-bit
// numbers: its kind, and the values that are listed here.
const (
	Reached     = iota // a switch point, zero, and the process ID if one of its tests got there
	Differed           // the same, with a variant in place of zero
	Stepped            // a step counter, and more StepUnits than it has counted
	OverSteps          // the test that was running plus one, or zero
	Entered            // a test, and the process ID
	Left               // a test, the process ID, and the test's fingerprint or zero
	Took               // the elapsed time, the CPU time and the longest lap of the test that was left, in microseconds
	Covered            // a switch point, and the two halves of what the test that was left saw there
	Called             // a function, and its sum in the test that was left; see NoteCall
	Passed             // a parameter, and the sum of the hashes of its values in that test
	PassedValue        // the hash of one of those values; a parameter with many has no such record
	Helped             // nothing; it sets TestTrace.Helped for the test that was left
	Looking            // 1 when a look at the variables begins and 0 when it ends, and the process ID
	Variable           // a variable, the process ID, and what a look has shown of it
	Repeated           // how far the repeat of a test has come
	Untouched          // a run in a reused process has ended, and has changed none of its variables
	Subtest            // a test plus one, the key of a slow subtest of it, and the microseconds that this took
	CutShort           // nothing; it sets Events.CutShort
	RowSkipped         // nothing; it sets Events.SkippedRows
	Row                // a site, and the two halves of the key of one of its rows
	RowEnded           // that row was pure: its microseconds, the nanoseconds of its key, and Row.First
	RowCovered         // like Covered, for that row
	RowState           // no arguments; the variables of the keys have changed
	SiteDropped        // a site whose further rows are not recorded
	RowOverhead        // the microseconds that recording the rows has taken, and RowTrace.VariablesTime
)

// In the mode Starting, a test binary first reads a quoted list of the variables to restore
// after each run. It then prints a reply whenever it has finished something, and reads a request.
const (
	// RequestFormat is that of the flags -run, -skip and -failfast, and of the settings.
	RequestFormat = "%q %q %t %q\n"
	// ReplyFormat is that of the run's exit status, the CPU time of the process in
	// microseconds, and whether it takes another request. A reply is a line of its own.
	ReplyFormat = ReplyPrefix + "%d %d %t\n"
	// ReplyPrefix sets a reply apart from the output of the tests.
	ReplyPrefix = "\x16ready "
)

// RecordSize is the number of bytes in a record.
const RecordSize = 16

// Woven code uses no predeclared name, since the user may have shadowed it.
type (
	// Int is int.
	Int = int
	// Bool is bool.
	Bool = bool
	// String is string.
	String = string
)

// Never is a time in microseconds that no run reaches.
const Never = 1 << 62

func apply(settings []int64) {
	const header = 8
	if len(settings) <= header {
		settings = []int64{Switching, Never, Never, Never, Never, 0, 0, 0, 0}
	}
	Mode, SkipsCleanups = settings[0], settings[6] == 1
	readRows()
	if Mode >= Tracing {
		traceEverything()
	}
	laps := header + 3*int(settings[header-1])
	for i := header; i < laps; i += 3 {
		State[settings[i]] = int8(settings[i+1])
		Live[settings[i+2]], NotesCalls[settings[i+2]] = true, combining()
	}
	limits := laps + 1 + 2*int(settings[laps])
	steps.slowLaps = settings[laps+1 : limits]
	setLimits(budget{settings[1], settings[2], settings[3], settings[4], settings[5]}, takeSkipped(settings[limits:]))
}

//go:norace
func combining() bool { return Mode == Combining || Mode == CombiningAndWatching }

func readSettings() (numbers []int64) {
	fd, err := syscall.Open(dir+"settings", syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	var (
		buf    [512]byte
		number int64
	)
	for {
		n, _ := syscall.Read(fd, buf[:])
		if n <= 0 {
			_ = syscall.Close(fd)
			return numbers
		}
		for _, c := range buf[:n] {
			if c == ' ' {
				numbers = append(numbers, number)
				number = 0
			} else {
				number = number*10 + int64(c-'0')
			}
		}
	}
}

// record adds one record to the events file.
//
//go:norace
func record(kind, a, b, c int) {
	var buf [RecordSize]byte
	write(appendRecord(buf[:0], kind, a, b, c))
}

//go:norace
func appendRecord(buf []byte, kind, a, b, c int) []byte {
	for _, v := range [...]int{kind, a, b, c} {
		buf = append(buf, byte(v), byte(v>>8), byte(v>>16), byte(v>>24))
	}
	return buf
}

// write adds records to the events file. It ends the process if that fails,
// because a lost record would look like code that no test reaches. A run with a
// mutant goes on, or else the mutant would seem to be killed.
//
//go:norace
func write(records []byte) {
	fd, err := syscall.Open(dir+"events", syscall.O_WRONLY|syscall.O_APPEND|syscall.O_CLOEXEC, 0)
	if err == nil {
		_, err = syscall.Write(fd, records)
		_ = syscall.Close(fd)
	}
	if err != nil && Mode >= Counting {
		println("mutate: cannot record the trace:", err.Error())
		syscall.Exit(2)
	}
}
