package rt

import (
	"reflect"
	"unsafe"
)

// maxValues is the number of values that one snapshot may hold.
const maxValues = 50000

// bytesPerValue is the amount of memory that takes about as long to compare as one value does to follow.
const bytesPerValue = 128

// A snapshot is a copy of a variable and of all that it points to.
type snapshot struct {
	variable, saved reflect.Value
	blocks          []block
	maps            []savedMap

	values  int
	visited map[place]bool
}

// A block is a piece of memory with a copy of it. The copy has the type of the
// original, so it keeps alive whatever the original pointed to.
type block struct{ now, saved []byte }

type savedMap struct {
	now          reflect.Value
	keys, values []reflect.Value
}

type place struct {
	address uintptr
	typ     reflect.Type
}

// takeSnapshot returns nil if some of the variable's state is hidden.
func takeSnapshot(variable reflect.Value) (s *snapshot) {
	defer func() {
		if recover() != nil {
			s = nil
		}
	}()
	s = &snapshot{variable: variable, saved: copyOf(variable), visited: map[place]bool{}}
	s.add(variable)
	s.visited = nil
	return s
}

// unchanged reports whether everything is as it was.
func (s *snapshot) unchanged() bool {
	for _, b := range s.blocks {
		if string(b.now) != string(b.saved) {
			return false
		}
	}
	for _, m := range s.maps {
		if m.now.Len() != len(m.keys) {
			return false
		}
		for i, key := range m.keys {
			value := m.now.MapIndex(key)
			if !value.IsValid() || string(memoryOf(copyOf(value))) != string(memoryOf(m.values[i])) {
				return false
			}
		}
	}
	return true
}

// restore gives the variable its old value, and reports whether that has undone every
// change. It leaves alone what the variable points to, which another package may share.
func (s *snapshot) restore() bool {
	if s.unchanged() {
		return true
	}
	s.variable.Set(s.saved)
	return s.unchanged()
}

// add adds v, which must be addressable, and all that it points to.
func (s *snapshot) add(v reflect.Value) {
	s.count(int(v.Type().Size() / bytesPerValue))
	s.blocks = append(s.blocks, block{memoryOf(v), memoryOf(copyOf(v))})
	s.addTargets(v)
}

// addTargets adds all that v points to. It panics if some state is hidden.
func (s *snapshot) addTargets(v reflect.Value) {
	if isPlain(v.Type()) {
		return
	}
	s.count(1)
	v = copyable(v)
	switch kind := v.Kind(); {
	case kind == reflect.Struct && v.Type().PkgPath() == "internal/poll":
		panic("the kernel keeps its state")
	case kind == reflect.Struct:
		for i := 0; i < v.NumField(); i++ {
			s.addTargets(v.Field(i))
		}
	case kind == reflect.Array:
		s.addElements(v)
	case v.IsNil():
	case kind == reflect.Slice:
		s.addSlice(v.Slice(0, v.Cap()))
	case kind == reflect.Interface:
		s.addTargets(copyOf(v.Elem()))
	case kind == reflect.Pointer:
		if s.visit(v) {
			s.add(v.Elem())
		}
	case kind == reflect.Map:
		if s.visit(v) {
			s.addMap(v)
		}
	case kind == reflect.Func:
		if !capturesNothing(v) {
			panic("a closure hides its variables")
		}
	default:
		panic("a channel or an unsafe pointer hides its state")
	}
}

func (s *snapshot) addSlice(v reflect.Value) {
	size := uintptr(v.Len()) * v.Type().Elem().Size()
	if size == 0 {
		return
	}
	s.count(int(size / bytesPerValue))
	saved := reflect.MakeSlice(v.Type(), v.Len(), v.Len())
	reflect.Copy(saved, v)
	s.blocks = append(s.blocks, block{memoryFrom(v.Index(0), size), memoryFrom(saved.Index(0), size)})
	s.addElements(v)
}

func (s *snapshot) addElements(v reflect.Value) {
	for i := 0; i < v.Len() && !isPlain(v.Type().Elem()); i++ {
		s.addTargets(v.Index(i))
	}
}

func (s *snapshot) addMap(v reflect.Value) {
	s.count(2 * v.Len())
	m := savedMap{now: copyOf(v)}
	for entries := v.MapRange(); entries.Next(); {
		key, value := copyOf(entries.Key()), copyOf(entries.Value())
		m.keys, m.values = append(m.keys, key), append(m.values, value)
		s.addTargets(key)
		s.addTargets(value)
	}
	s.maps = append(s.maps, m)
}

func (s *snapshot) count(values int) {
	if s.values += values; s.values > maxValues {
		panic("it is too large")
	}
}

// visit reports whether a pointer or map is met for the first time.
func (s *snapshot) visit(v reflect.Value) bool {
	p := place{v.Pointer(), v.Type()}
	seen := s.visited[p]
	s.visited[p] = true
	return !seen
}

// isPlain reports whether t is a boolean, a number or a string.
func isPlain(t reflect.Type) bool {
	return t.Kind() <= reflect.Complex128 || t.Kind() == reflect.String
}

// capturesNothing reports whether an addressable function value captures no variables. Such a
// value points to static data, which lies between the code and the variables of the binary.
func capturesNothing(v reflect.Value) bool {
	closure := *(*uintptr)(unsafe.Pointer(v.UnsafeAddr()))
	return v.Pointer() <= closure && closure <= uintptr(unsafe.Pointer(&watched))
}

// copyable returns the addressable value v in a form that can be copied, even if it is an unexported field.
func copyable(v reflect.Value) reflect.Value {
	return reflect.NewAt(v.Type(), unsafe.Pointer(v.UnsafeAddr())).Elem()
}

// copyOf returns an addressable copy of v.
func copyOf(v reflect.Value) reflect.Value {
	copied := reflect.New(v.Type()).Elem()
	copied.Set(v)
	return copied
}

func memoryOf(v reflect.Value) []byte { return memoryFrom(v, v.Type().Size()) }

func memoryFrom(first reflect.Value, size uintptr) []byte {
	return (*[1 << 30]byte)(unsafe.Pointer(first.UnsafeAddr()))[:size:size]
}
