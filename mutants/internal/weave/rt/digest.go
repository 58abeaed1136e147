package rt

import (
	"math"
	"reflect"
	"unsafe"
)

// A digest is a hash of some values and of all that they point to.
type digest struct {
	// content is the same for equal values, even in another process.
	content uint64
	// identity also covers their addresses, and the cleanups of a test.
	identity uint64
}

// A digester computes a digest. Like a snapshot, it panics if some state is hidden or too large.
type digester struct {
	digest
	values int
	// numbers numbers the addresses in the order in which they were first seen. So two values that
	// share memory get a different content hash from two values that are merely equal.
	numbers map[place]int
}

// digestOf returns the digest of some addressable values, or zero if it is unknown.
func digestOf(values []reflect.Value) (result digest) {
	defer func() { _ = recover() }()
	d := digester{digest: digest{1, 1}}
	for _, v := range values {
		d.add(v)
	}
	return d.digest
}

func (d *digester) addNumber(n uint64) { d.content = mix64(d.content, n) }

func (d *digester) addText(text string) {
	d.count(len(text) / bytesPerValue)
	d.addNumber(uint64(len(text)))
	for i := 0; i < len(text); i++ {
		d.content = (d.content ^ uint64(text[i])) * 0x100000001b3
	}
}

func (d *digester) count(values int) {
	if d.values += values; d.values > maxValues {
		panic("it is too large")
	}
}

func (d *digester) add(v reflect.Value) {
	d.count(1)
	switch kind := v.Kind(); {
	case kind == reflect.String:
		d.addText(v.String())
	case isPlain(v.Type()):
		d.addMemory(memoryOf(v))
	case kind == reflect.Struct:
		d.addFields(v)
	case kind == reflect.Array:
		d.addElements(v)
	case v.IsNil():
		d.addNumber(math.MaxUint64)
	case kind == reflect.Interface:
		d.addText(v.Elem().Type().String())
		d.add(copyOf(copyable(v).Elem()))
	case kind == reflect.Func && capturesNothing(v):
		d.addNumber(uint64(v.Pointer()))
	case kind == reflect.Slice:
		// Slices of one array usually share its end.
		d.visit(v, uintptr(v.Cap())*v.Type().Elem().Size())
		d.addNumber(uint64(v.Len()))
		d.addElements(v.Slice(0, v.Cap()))
	case kind != reflect.Pointer && kind != reflect.Map:
		panic("a closure, a channel or an unsafe pointer hides its state")
	case !d.visit(v, 0):
	case kind == reflect.Map:
		d.addMap(copyable(v))
	case v.Type() == typeOfTypes:
		d.addNumber(uint64(v.Pointer()))
	default:
		d.add(v.Elem())
	}
}

var typeOfTypes = reflect.TypeOf(reflect.TypeOf(0))

func (d *digester) addMemory(memory []byte) { d.addText(*(*string)(unsafe.Pointer(&memory))) }

func (d *digester) addFields(v reflect.Value) {
	switch t := v.Type(); {
	case t.PkgPath() == "internal/poll":
		panic("the kernel keeps its state")
	case t.PkgPath() == "testing" && t.Name() == "T":
		// Apart from the name, a test can see only these fields. It may make a testing.T of its own, to check
		// that a helper calls Fail.
		d.add(v.FieldByName("failed"))
		d.add(v.FieldByName("skipped"))
		d.identity = mix64(d.identity, uint64(v.FieldByName("cleanups").Len()))
	default:
		for i := 0; i < v.NumField(); i++ {
			d.add(v.Field(i))
		}
	}
}

func (d *digester) addElements(v reflect.Value) {
	if t := v.Type().Elem(); v.Len() > 0 && t.Kind() != reflect.String && isPlain(t) {
		d.addMemory(memoryFrom(v.Index(0), uintptr(v.Len())*t.Size()))
		return
	}
	for i := 0; i < v.Len(); i++ {
		d.add(v.Index(i))
	}
}

// addMap adds the sum of the entries, which does not depend on their order.
func (d *digester) addMap(v reflect.Value) {
	sum := digest{mix64(d.content, uint64(v.Len())), d.identity}
	key, value := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
	for entries := v.MapRange(); entries.Next(); {
		key.SetIterKey(entries)
		value.SetIterValue(entries)
		d.digest = digest{}
		d.add(key)
		d.add(value)
		sum = digest{sum.content + mix64(d.content, 0), sum.identity + mix64(d.identity, d.content)}
	}
	d.digest = sum
}

// visit adds the address that lies at an offset from a pointer, map or slice. It
// reports whether that address is met for the first time.
func (d *digester) visit(v reflect.Value, offset uintptr) bool {
	d.identity = mix64(d.identity, uint64(v.Pointer()))
	p := place{v.Pointer() + offset, v.Type()}
	if number, seen := d.numbers[p]; seen {
		d.addNumber(uint64(number))
		return false
	}
	if d.numbers == nil {
		d.numbers = map[place]int{}
	}
	d.numbers[p] = len(d.numbers)
	return true
}
