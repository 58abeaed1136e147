package weave

import (
	"encoding/binary"
	"go/token"
	"slices"
	"time"

	"github.com/redhanded-go/redhanded/mutants/internal/load"
	"github.com/redhanded-go/redhanded/mutants/internal/weave/rt"
)

// A Reach is what a trace showed of a mutant. Greater values are stronger
// signs that a test can notice it.
type Reach uint8

const (
	// Unreached means that the mutated code did not run.
	Unreached Reach = iota
	// Same means that the mutant would have had the original's value every time.
	Same
	// Reached means that it is unknown whether the mutant would have differed.
	Reached
	// Differed means that the mutant would have had another value at least once.
	// The field calls this infection.
	Differed
)

// Coverage holds the reach of each mutant that was reached, by index.
type Coverage map[int]Reach

// Steps holds an upper bound for each step counter that took more than a few steps.
type Steps map[uint32]int64

// Events are what a run of a woven build recorded.
type Events struct {
	Steps Steps
	// OverSteps reports whether a process ended itself because it had used up its
	// [Budget]. Endless is the test that was running then, or -1.
	OverSteps bool
	Endless   int

	// Coverage is that of the whole run, including the programs that it started.
	Coverage Coverage
	// Setup is the coverage of the code that ran outside any test, such as init.
	Setup Coverage
	// Tests has an entry for each test of the suite. It is nil if the suite's tests
	// could not be marked, or if the run had a mutant and no [Budget.Reports]. Only a
	// traced run has fingerprints and coverage.
	Tests []TestTrace

	// ChangedBy has an entry for each package-level variable that the run could watch, by
	// its position. It lists the tests after which the variable had changed, or anything
	// that it points to. A variable that holds a channel, a closure or an open file
	// cannot be watched, and neither can a large one.
	ChangedBy map[token.Pos][]int
	// Interrupted is set if the run ended while it looked at the variables. A look
	// crashes the process if another goroutine is writing to one of their maps.
	Interrupted bool
	// Untouched is set if the run was made in a reused process, and changed no variable.
	Untouched bool

	// Repeated is set if the first test that failed has run again in the same process.
	// FollowsSwitch is set if it then passed without the mutant, and did not pass with it.
	Repeated, FollowsSwitch bool
	// CutShort is set if a parallel test was skipped after a failure; see [Budget.SkipsCleanups].
	CutShort bool

	// SkippedRows is set if a run with a mutant has skipped a row.
	SkippedRows bool
	// Rows holds the rows that a run without a mutant has recorded.
	Rows RowTrace
}

// Running returns the tests that have started and have not ended.
func (e Events) Running() (tests []int) {
	for test, trace := range e.Tests {
		if trace.Start > 0 && trace.End == 0 {
			tests = append(tests, test)
		}
	}
	return tests
}

// Overlaps reports whether another test was running or paused at some time during a test.
func (e Events) Overlaps(test int) bool {
	t := e.Tests[test]
	return slices.ContainsFunc(e.Tests, func(other TestTrace) bool {
		return other.Start != t.Start && other.Start < t.End && t.Start < other.End
	})
}

// IsSequential reports whether the order of starts and ends shows that a test is not parallel. It has
// then ended before the next test started, and parallel tests are paused until the last test has started.
func (e Events) IsSequential(test int) bool {
	t := e.Tests[test]
	startsNext := func(other TestTrace) bool { return other.Start == t.End+1 }
	return t.End == t.Start+1 && slices.ContainsFunc(e.Tests, startsNext)
}

// Covering returns the tests that reach a mutant at least as far as least. Code that
// runs outside any test counts for all of them.
func (e Events) Covering(mutant int, least Reach) (tests []int) {
	for test, trace := range e.Tests {
		if trace.Start > 0 && max(trace.Coverage[mutant], e.Setup[mutant]) >= least {
			tests = append(tests, test)
		}
	}
	return tests
}

// A TestTrace is what one top-level test did in a traced run.
type TestTrace struct {
	// Start and End order the first start and the last end of the test among those
	// of the other tests. They are zero if the test did not start or end.
	Start, End int
	// Fingerprint summarizes the branches that the test took in the woven code, the
	// numbers and strings that it passed to woven functions, and its coverage. A
	// test that meets a different state very likely gets a different fingerprint.
	// It is zero if it is unknown.
	Fingerprint uint32
	// Path is the part of Fingerprint that leaves out the numbers and strings. Arguments
	// summarizes those for each parameter.
	Path      uint32
	Arguments []Arguments
	Coverage  Coverage
	// Calls summarizes, for each function, how often the test called it and with which numbers
	// and strings. A run with several mutants has an entry for only their functions.
	Calls map[int]uint32
	// Helped is set if woven code ran during the test, on a goroutine that no running test had started.
	Helped bool
	// Elapsed and CPU include the cost of tracing, and that of parallel tests.
	Elapsed, CPU time.Duration
	// Lap is the longest time, elapsed or of the CPU, in which no subtest started.
	Lap time.Duration
	// Slow is recorded only in a run without a mutant.
	Slow SlowSubtests
}

// Read decodes the events file of a run of suite, which may be nil.
func (w *Woven) Read(data []byte, suite *load.Suite) Events {
	d := decoder{woven: w, Events: Events{Steps: Steps{}, Endless: -1, Coverage: Coverage{}, Setup: Coverage{}}}
	if first, marked := w.firstTest[suite]; marked {
		d.firstTest, d.numTests = first, len(suite.Tests)
	}
	for record := range slices.Chunk(data[:len(data)-len(data)%rt.RecordSize], rt.RecordSize) {
		number := func(i int) uint32 { return binary.LittleEndian.Uint32(record[4*i:]) }
		d.decode(number(0), number(1), number(2), number(3))
	}
	if d.Interrupted || len(d.running) > 0 && !d.OverSteps {
		d.ChangedBy = nil // there was no look at the end
	}
	return d.Events
}

// A decoder turns records into Events.
type decoder struct {
	Events
	woven               *Woven
	firstTest, numTests int
	// pid is the process that runs the suite. A child process can run tests too.
	pid uint32
	// clock counts the starts and ends of tests.
	clock   int
	running []*TestTrace
	// left is the test that ended last, or nil. The records that follow its Left record describe it.
	left *TestTrace
	// site is that of the last Row record.
	site int
}

func (d *decoder) decode(kind, a, b, c uint32) {
	switch kind {
	case rt.Stepped:
		d.Steps[a] = max(d.Steps[a], int64(b)*rt.StepUnit)
	case rt.OverSteps:
		d.OverSteps = true
		d.Endless = d.testIndex(a - 1)
	case rt.Reached:
		d.reach(a, 1, c)
	case rt.Differed:
		d.reach(a, 1<<b, c)
	case rt.Entered:
		d.enter(d.test(a, b))
	case rt.Left:
		d.leave(d.test(a, b), c)
	case rt.Repeated:
		d.Repeated, d.FollowsSwitch = true, a == rt.SwitchedOn
	case rt.Untouched:
		d.Untouched = true
	case rt.CutShort:
		d.CutShort = true
	case rt.RowSkipped:
		d.SkippedRows = true
	case rt.Row, rt.RowEnded, rt.RowCovered, rt.RowState, rt.SiteDropped, rt.RowOverhead:
		d.decodeRow(kind, a, b, c)
	case rt.Subtest:
		if i := d.testIndex(a - 1); i >= 0 && d.Tests != nil {
			d.Tests[i].Slow.add(b, time.Duration(c)*time.Microsecond)
		}
	case rt.Looking:
		if b == d.pid {
			d.Interrupted = a == 1
		}
	case rt.Variable:
		if b == d.pid {
			d.noteVariable(d.woven.variables[a], c)
		}
	case rt.Took:
		if d.left != nil {
			d.left.Elapsed += time.Duration(a) * time.Microsecond
			d.left.CPU += time.Duration(b) * time.Microsecond
			d.left.Lap = max(d.left.Lap, time.Duration(c)*time.Microsecond)
		}
	case rt.Helped:
		if d.left != nil {
			d.left.Helped = true
		}
	case rt.Covered:
		if d.left != nil {
			d.woven.points[a].addTo(d.left.Coverage, uint64(b)|uint64(c)<<32)
			d.left.addToPath((a+1)*0x9e3779b1 ^ b ^ c)
		}
	case rt.Called:
		if d.left != nil {
			d.left.Calls[int(a)] += b
			d.left.Fingerprint = mix(d.left.Fingerprint, (a+1)*0x85ebca6b^b)
		}
	case rt.Passed:
		if d.left != nil {
			d.left.Arguments = append(d.left.Arguments, Arguments{Parameter: a, Sum: b})
		}
	case rt.PassedValue:
		if d.left != nil && len(d.left.Arguments) > 0 {
			last := &d.left.Arguments[len(d.left.Arguments)-1]
			last.Values = append(last.Values, a)
		}
	}
}

// noteVariable handles what a look has shown. A change counts for every running test.
func (d *decoder) noteVariable(v token.Pos, shown uint32) {
	if d.ChangedBy == nil {
		d.ChangedBy = map[token.Pos][]int{}
	}
	d.ChangedBy[v] = slices.Clip(d.ChangedBy[v])
	for test := range d.Tests {
		if shown == rt.Changed && slices.Contains(d.running, &d.Tests[test]) {
			d.ChangedBy[v] = append(d.ChangedBy[v], test)
		}
	}
	if shown == rt.Hidden {
		delete(d.ChangedBy, v)
	}
}

// testIndex returns the index in the suite of a test of the woven build, or -1.
func (d *decoder) testIndex(test uint32) int {
	if i := int(int32(test)) - d.firstTest; 0 <= i && i < d.numTests {
		return i
	}
	return -1
}

// test returns the trace of a test, or nil if the test belongs to another process.
func (d *decoder) test(test, pid uint32) *TestTrace {
	i := d.testIndex(test)
	if i >= 0 && d.Tests == nil {
		d.Tests, d.pid = make([]TestTrace, d.numTests), pid
	}
	if i < 0 || pid != d.pid {
		return nil
	}
	return &d.Tests[i]
}

// reach handles the first time that a process saw something at a switch point.
// That is all that a child process reports, so it counts for every running test.
func (d *decoder) reach(point uint32, seen uint64, pid uint32) {
	p := d.woven.points[point]
	p.addTo(d.Coverage, seen)
	switch {
	case len(d.running) == 0:
		p.addTo(d.Setup, seen)
	case pid != d.pid: // otherwise the test reports it when it ends
		for _, t := range d.running {
			p.addTo(t.Coverage, seen)
		}
	}
}

func (d *decoder) enter(t *TestTrace) {
	if t == nil {
		return
	}
	d.clock++
	if t.Start == 0 {
		*t = TestTrace{Start: d.clock, Fingerprint: 1, Path: 1, Coverage: Coverage{}, Calls: map[int]uint32{}}
	}
	d.running = append(d.running, t)
}

func (d *decoder) leave(t *TestTrace, fingerprint uint32) {
	d.left = t
	if t == nil {
		return
	}
	d.clock++
	t.End = d.clock
	t.addToPath(fingerprint)
	if fingerprint == 0 || d.woven.opts.NoNotes {
		t.Fingerprint, t.Path = 0, 0
	}
	d.running = slices.DeleteFunc(d.running, func(other *TestTrace) bool { return other == t })
}

// addToPath adds a value to the path, and so to the fingerprint.
func (t *TestTrace) addToPath(value uint32) {
	t.Fingerprint, t.Path = mix(t.Fingerprint, value), mix(t.Path, value)
}

// mix adds a value to a hash, unless the hash is zero, which means unknown.
func mix(hash, value uint32) uint32 {
	if hash == 0 {
		return 0
	}
	return max(hash*0x01000193^value, 1)
}

// addTo adds what a run saw at the switch point to c.
func (p *switchPoint) addTo(c Coverage, seen uint64) {
	for _, v := range p.variants {
		c[v.mutant] = max(c[v.mutant], v.reach(seen))
	}
}

// reach returns the reach of a variant whose switch point was reached. Bit n of seen is
// set if variant n would have differed.
func (v *variant) reach(seen uint64) Reach {
	switch {
	case v.alwaysDiffers && v.check == "" || seen&(1<<v.number) != 0:
		return Differed
	case v.check != "":
		return Same
	}
	return Reached
}
