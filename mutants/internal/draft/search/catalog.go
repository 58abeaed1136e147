package search

import (
	"bytes"
	"context"
	"errors"
	"reflect"
	"slices"
	"strings"
	"time"
)

var (
	errorType  = reflect.TypeFor[error]()
	timeType   = reflect.TypeFor[time.Time]()
	bufferType = reflect.TypeFor[*bytes.Buffer]()
	bytesType  = reflect.TypeFor[[]byte]()
	stringType = reflect.TypeFor[string]()
	// anyTypes are the types of the values that are passed as an empty interface.
	anyTypes = []reflect.Type{
		stringType, stringType, bytesType, reflect.TypeFor[int](), reflect.TypeFor[float64](), reflect.TypeFor[bool](),
		reflect.TypeFor[[]any](), reflect.TypeFor[map[string]any](),
	}
	standardHelpers = []Func{
		{Call: "strings.NewReader", Value: strings.NewReader, Params: []string{"input"}, Helper: true},
		{Call: "errors.New", Value: errors.New, Params: []string{"message"}, Helper: true},
		{Call: "context.Background", Value: context.Background, Helper: true},
	}
)

// A catalog indexes the functions and types of an API. The indexes are the same in
// each process, so values can be stored with them.
type catalog struct {
	*API
	funcs []*function
	types []reflect.Type
	index map[reflect.Type]int
	// methods holds the methods of each type, without a pointer.
	methods map[reflect.Type][]*function
	// producers caches producersOf.
	producers map[reflect.Type][]*function
	constants map[reflect.Type][]Object
	imports   map[string]string
	// These are as in the job.
	phrases       []string
	runes, hasAny bool
}

// A function is a Func with its reflected type.
type function struct {
	Func
	index   int
	value   reflect.Value
	in, out []reflect.Type
	// fails is set if the last result is an error.
	fails bool
	// changes is set once a method without arguments has been seen to change its
	// receiver. watched counts the calls in which it has not.
	changes bool
	watched int
}

func newCatalog(api *API) *catalog {
	c := &catalog{
		API: api, index: map[reflect.Type]int{}, methods: map[reflect.Type][]*function{},
		producers: map[reflect.Type][]*function{}, constants: map[reflect.Type][]Object{}, imports: map[string]string{},
	}
	for i, declared := range slices.Concat(api.Funcs, standardHelpers) {
		f := &function{Func: declared, index: i, value: reflect.ValueOf(declared.Value)}
		f.in, f.out = signature(f.value.Type())
		f.fails = len(f.out) > 0 && f.out[len(f.out)-1] == errorType
		c.funcs = append(c.funcs, f)
		c.add(f.value.Type())
		if f.Method {
			c.methods[base(f.in[0])] = append(c.methods[base(f.in[0])], f)
		}
	}
	for _, t := range anyTypes {
		c.add(t)
	}
	c.add(bufferType)
	for _, constant := range api.Constants {
		t := reflect.TypeOf(constant.Value)
		c.constants[t] = append(c.constants[t], constant)
	}
	return c
}

// add indexes t and the types that a value of t is made of.
func (c *catalog) add(t reflect.Type) {
	if _, known := c.index[t]; known {
		return
	}
	c.index[t] = len(c.types)
	c.types = append(c.types, t)
	var parts []reflect.Type
	switch t.Kind() {
	case reflect.Map:
		parts = []reflect.Type{t.Key(), t.Elem()}
	case reflect.Pointer, reflect.Slice, reflect.Array:
		parts = []reflect.Type{t.Elem()}
	case reflect.Func:
		parts = slices.Concat(signature(t))
	case reflect.Struct:
		if t.Name() != "" {
			parts = []reflect.Type{reflect.PointerTo(t)}
		}
		for _, i := range exportedFields(t) {
			parts = append(parts, t.Field(i).Type)
		}
	}
	for _, part := range parts {
		c.add(part)
	}
}

func signature(t reflect.Type) (in, out []reflect.Type) {
	for i := range t.NumIn() {
		in = append(in, t.In(i))
	}
	for i := range t.NumOut() {
		out = append(out, t.Out(i))
	}
	return in, out
}

func exportedFields(t reflect.Type) (fields []int) {
	for i := range t.NumField() {
		if t.Field(i).IsExported() {
			fields = append(fields, i)
		}
	}
	return fields
}

// base returns the type that t points to, or t.
func base(t reflect.Type) reflect.Type {
	if t.Kind() == reflect.Pointer {
		return t.Elem()
	}
	return t
}

// producersOf returns the functions whose result can serve as a t. Those that need the
// least code come first.
func (c *catalog) producersOf(t reflect.Type) []*function {
	list, known := c.producers[t]
	if known {
		return list
	}
	for _, f := range c.funcs {
		if f.produces(t) {
			list = append(list, f)
		}
	}
	slices.SortStableFunc(list, func(a, b *function) int { return a.cost() - b.cost() })
	c.producers[t] = list
	return list
}

func (f *function) produces(t reflect.Type) bool {
	switch {
	case len(f.out) != 1 && (len(f.out) != 2 || !f.fails):
		return false
	case t == errorType:
		return f.Call == "errors.New"
	case t.Kind() == reflect.Interface:
		return t.NumMethod() > 0 && f.out[0].Implements(t)
	}
	return base(f.out[0]) == base(t) && base(t).Name() != "" && !isBasic(base(t)) && base(t) != timeType
}

func (f *function) cost() int {
	cost := len(f.in) + len(f.out)
	if f.Method {
		cost += 10
	}
	return cost
}

// isBasic reports whether the values of t are constants.
func isBasic(t reflect.Type) bool {
	k := t.Kind()
	return k == reflect.String || reflect.Bool <= k && k <= reflect.Float64 && k != reflect.Uintptr
}

func isText(t reflect.Type) bool {
	return t.Kind() == reflect.String || t.Kind() == reflect.Slice && t.Elem() == bytesType.Elem()
}

// canName reports whether a draft can write the type t.
func (c *catalog) canName(t reflect.Type) bool {
	if name := t.Name(); name != "" {
		path := t.PkgPath()
		visible := path == "" || isExported(name) || strings.HasPrefix(t.String(), "main.")
		hidden := strings.Contains(path, "internal/") && !strings.Contains(path, ".") // in the standard library
		// Type arguments from a package appear in the name with their whole import path.
		return visible && !hidden && !strings.Contains(name, ".")
	}
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Array:
		return c.canName(t.Elem())
	case reflect.Map:
		return c.canName(t.Key()) && c.canName(t.Elem())
	case reflect.Func:
		cannot := func(t reflect.Type) bool { return !c.canName(t) }
		return !t.IsVariadic() && !slices.ContainsFunc(slices.Concat(signature(t)), cannot)
	case reflect.Interface:
		return t.NumMethod() == 0
	}
	return t.Kind() == reflect.Struct && t.NumField() == 0
}

func isExported(name string) bool { return name[:1] != strings.ToLower(name[:1]) }
