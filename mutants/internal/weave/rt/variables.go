package rt

import (
	"reflect"
	"runtime"
	"sync/atomic"
	"syscall"
	"unsafe"
)

// These are the values of a Variable record.
const (
	Seen    = iota // the variable has been hashed for the first time
	Changed        // its hash has changed since the last look
	Hidden         // it holds something that cannot be hashed
)

const (
	// maxValues is the number of values that one variable may hold.
	maxValues = 50000
	// Hashing stops for good once it has taken this many microseconds, and a tenth of the run's time.
	hashingTime = 30000
)

// A variable is a package-level variable of the code under test.
type variable struct {
	index  int
	value  reflect.Value
	hash   uint64
	hidden bool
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
	if watching() {
		watched.variables = append(watched.variables, variable{index: index, value: reflect.ValueOf(pointer).Elem()})
	}
}

// The race detector would report the reads of the variables.
func watching() bool { return !race && (Mode == Watching || Mode == TracingAndWatching) }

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
	tooSlow := watched.spent > hashingTime+(begin-watched.start)/10
	record(Looking, 1, pid, 0)
	var records []byte
	for i := range watched.variables {
		v := &watched.variables[i]
		if v.hidden {
			continue
		}
		h := hasher{visited: map[place]bool{}}
		switch {
		case tooSlow || !h.tryAdd(v.value):
			v.hidden = true
			records = appendRecord(records, Variable, v.index, pid, Hidden)
		case first:
			records = appendRecord(records, Variable, v.index, pid, Seen)
		case h.sum != v.hash:
			records = appendRecord(records, Variable, v.index, pid, Changed)
		}
		v.hash = h.sum
	}
	write(appendRecord(records, Looking, 0, pid, 0))
	watched.spent += microseconds() - begin
	atomic.StoreInt32(&watched.locked, 0)
}

// A hasher hashes a value with all that it points to. The hash includes addresses, so
// it can be compared only within one process.
type hasher struct {
	sum     uint64
	values  int
	visited map[place]bool
}

type place struct {
	address uintptr
	typ     reflect.Type
}

// tryAdd adds v, and reports whether all of its state could be seen.
func (h *hasher) tryAdd(v reflect.Value) (ok bool) {
	defer func() { ok = recover() == nil }()
	h.add(v)
	return true
}

func (h *hasher) mix(n uint64) {
	h.sum = (h.sum ^ n) * 0xbf58476d1ce4e5b9
	h.sum ^= h.sum >> 31
}

// add adds v, which must be addressable. It panics if some state is hidden.
func (h *hasher) add(v reflect.Value) {
	h.values++
	address := unsafe.Pointer(v.UnsafeAddr())
	v = reflect.NewAt(v.Type(), address).Elem() // this allows copies of unexported fields
	switch kind := v.Kind(); {
	case h.values > maxValues || v.Type().PkgPath() == "internal/poll":
		panic("it is too large, or the kernel keeps its state")
	case kind <= reflect.Complex128 || kind == reflect.String:
		h.addMemory(address, v.Type().Size())
	case kind == reflect.Struct:
		for i := 0; i < v.NumField(); i++ {
			h.add(v.Field(i))
		}
	case kind == reflect.Array:
		h.addElements(v)
	default:
		h.addMemory(address, v.Type().Size())
		if !v.IsNil() {
			h.addTarget(v)
		}
	}
}

// addTarget adds what v refers to.
func (h *hasher) addTarget(v reflect.Value) {
	switch v.Kind() {
	case reflect.Slice:
		h.addElements(v.Slice(0, v.Cap()))
	case reflect.Interface:
		h.add(addressable(v.Elem()))
	case reflect.Pointer:
		if h.visit(v) {
			h.add(v.Elem())
		}
	case reflect.Map:
		if !h.visit(v) {
			return
		}
		// The entries come in any order. Each is hashed by itself, and so is what two of them share.
		sum, visited := h.sum, h.visited
		for entries := v.MapRange(); entries.Next(); {
			h.sum, h.visited = 0, nil
			h.add(addressable(entries.Key()))
			h.add(addressable(entries.Value()))
			sum += h.sum
		}
		h.sum, h.visited = sum, visited
	case reflect.Func:
		// A function that captures nothing is described between the code and the variables of the binary.
		closure := *(*uintptr)(unsafe.Pointer(v.UnsafeAddr()))
		if closure < v.Pointer() || closure > uintptr(unsafe.Pointer(&watched)) {
			panic("a closure hides its variables")
		}
	default:
		panic("a channel or an unsafe pointer hides its state")
	}
}

// visit reports whether a pointer or map is met for the first time.
func (h *hasher) visit(v reflect.Value) bool {
	if h.visited == nil {
		h.visited = map[place]bool{}
	}
	p := place{v.Pointer(), v.Type()}
	seen := h.visited[p]
	h.visited[p] = true
	return !seen
}

func (h *hasher) addElements(v reflect.Value) {
	element := v.Type().Elem()
	if size := uintptr(v.Len()) * element.Size(); size > 0 && element.Kind() <= reflect.Complex128 {
		if h.values += int(size / 16); h.values > maxValues {
			panic("it is too large")
		}
		h.addMemory(unsafe.Pointer(v.Index(0).UnsafeAddr()), size)
		return
	}
	for i := 0; i < v.Len(); i++ {
		h.add(v.Index(i))
	}
}

func (h *hasher) addMemory(address unsafe.Pointer, size uintptr) {
	for _, b := range (*[16*maxValues + 16]byte)(address)[:size:size] {
		h.mix(uint64(b) + 1)
	}
}

func addressable(v reflect.Value) reflect.Value {
	copied := reflect.New(v.Type()).Elem()
	copied.Set(v)
	return copied
}
