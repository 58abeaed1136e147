package rt

import (
	"reflect"
	"runtime"
	"sync/atomic"
	"syscall"
)

// These are the values of a Variable record.
const (
	Seen    = iota // the variable has been copied for the first time
	Changed        // it has changed since the last look
	Hidden         // it holds something that cannot be copied
)

// Looking stops for good once it has taken this many microseconds, and a tenth of the run's time.
const lookingTime = 30000

// A variable is a package-level variable of the code under test.
type variable struct {
	index int
	value reflect.Value
	// last is its state at the last look, or nil if that is hidden.
	last *snapshot
}

var watched struct {
	variables []variable
	// locked is 1 during a look.
	locked int32
	// start is the time of the first look, and spent is the time of all looks.
	start, spent int64
}

// Watch adds the variable that pointer points to. It is called from init functions.
func Watch(index int, pointer interface{}) {
	if watching() || Mode == Starting || rows.file != nil {
		watched.variables = append(watched.variables, variable{index: index, value: reflect.ValueOf(pointer).Elem()})
	}
}

// The race detector would report the reads of the variables.
func watching() bool {
	return !race && (Mode == Watching || Mode == CombiningAndWatching || Mode == TracingAndWatching)
}

// look records which variables have changed since the last look. The process may crash
// if another goroutine writes to a map meanwhile, so the records show when a look is over.
func look() {
	for !atomic.CompareAndSwapInt32(&watched.locked, 0, 1) {
		runtime.Gosched()
	}
	pid, begin, first := syscall.Getpid(), microseconds(), watched.start == 0
	if first {
		watched.start = begin
	}
	tooSlow := watched.spent > lookingTime+(begin-watched.start)/10
	record(Looking, 1, pid, 0)
	var records []byte
	for i := range watched.variables {
		v := &watched.variables[i]
		if !first && (v.last == nil || !tooSlow && v.last.unchanged()) {
			continue
		}
		if v.last = nil; !tooSlow {
			v.last = takeSnapshot(v.value)
		}
		shown := Changed
		if v.last == nil {
			shown = Hidden
		} else if first {
			shown = Seen
		}
		records = appendRecord(records, Variable, v.index, pid, shown)
	}
	write(appendRecord(records, Looking, 0, pid, 0))
	watched.spent += microseconds() - begin
	atomic.StoreInt32(&watched.locked, 0)
}
