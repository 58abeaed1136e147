package search

import (
	"bytes"
	"encoding/json"
	"reflect"
	"slices"
	"time"
)

// An input is one call to try.
type input struct {
	// Flipped lists the switches of the API that get the opposite of their usual value.
	Flipped []int `json:",omitempty"`
	Call    *value
}

// A value is a recipe for a Go value. The nil *value stands for the zero value of the
// type that is expected.
type value struct {
	Form form `json:",omitempty"`
	// Type is an index into the catalog's types. For a call it is not used.
	Type int `json:",omitempty"`
	// Index is the index of a function, or of a field.
	Index int `json:",omitempty"`
	// Text, Int and Float hold a literal. Int also holds a boolean, an unsigned number, or a Unix time.
	Text  []byte   `json:",omitempty"`
	Int   int64    `json:",omitempty"`
	Float float64  `json:",omitempty"`
	Parts []*value `json:",omitempty"`
	// Steps are done to the value before it is used. A step is a field, or a call of a method
	// whose first part is nil.
	Steps []*value `json:",omitempty"`
}

// A form is a way to make a value.
type form int

const (
	literal form = iota
	// composite has as parts the elements of a slice, the keys and elements of a map in turn,
	// the fields of a struct, the target of a pointer, or the results of a function.
	composite
	call  // has the arguments as parts
	field // has the new value of a field as its part
)

func (in *input) clone() *input { return &input{slices.Clone(in.Flipped), in.Call.clone()} }

func (v *value) clone() *value {
	if v == nil {
		return nil
	}
	c := *v
	c.Text, c.Parts, c.Steps = bytes.Clone(v.Text), cloneAll(v.Parts), cloneAll(v.Steps)
	return &c
}

func cloneAll(values []*value) []*value {
	clones := slices.Clone(values)
	for i, v := range values {
		clones[i] = v.clone()
	}
	return clones
}

// key returns a text that only equal inputs share.
func (in *input) key() string {
	text, _ := json.Marshal(in) // the search makes no float that JSON lacks
	return string(text)
}

// size measures how hard an input is to read.
func (in *input) size() int { return 20*len(in.Flipped) + in.Call.size() }

func (v *value) size() int {
	if v == nil {
		return 0
	}
	size := 2 + len(v.Text)
	if v.Form == call {
		size += 8
	}
	for _, part := range v.Parts {
		size += part.size()
	}
	for _, step := range v.Steps {
		size += 10 + step.size()
	}
	return size
}

// A slot is a place for a value in an input.
type slot struct {
	at **value
	// typ is the type that is expected there.
	typ reflect.Type
	// inline is set if the value must be written as one expression.
	inline bool
	// required is set if the zero value is not acceptable.
	required bool
	depth    int
}

// slots returns every slot of an input, outer ones first.
func (c *catalog) slots(in *input) (list []slot) {
	var visit func(v *value, owner reflect.Type, inline bool, depth int)
	visit = func(v *value, owner reflect.Type, inline bool, depth int) {
		for i, part := range v.Parts {
			s := slot{at: &v.Parts[i], inline: inline || v.Form != call, depth: depth}
			if v.Form == field {
				s.typ = base(owner).Field(v.Index).Type
			} else {
				s.typ = c.partType(v, i)
			}
			isStruct := v.Form == composite && c.types[v.Type].Kind() == reflect.Struct
			if isStruct && !c.types[v.Type].Field(i).IsExported() || owner != nil && v.Form == call && i == 0 {
				continue
			}
			s.required = !isStruct
			list = append(list, s)
			if part != nil {
				visit(part, nil, s.inline, depth+1)
			}
		}
		for _, step := range v.Steps {
			visit(step, c.typeOf(v), false, depth+1)
		}
	}
	visit(in.Call, nil, false, 0)
	return list
}

func (c *catalog) typeOf(v *value) reflect.Type {
	if v.Form == call {
		return c.funcs[v.Index].out[0]
	}
	return c.types[v.Type]
}

// partType returns the type that a call or a composite expects for one of its parts.
func (c *catalog) partType(v *value, i int) reflect.Type {
	if v.Form == call {
		return c.funcs[v.Index].in[i]
	}
	switch t := c.types[v.Type]; {
	case t.Kind() == reflect.Struct:
		return t.Field(i).Type
	case t.Kind() == reflect.Func:
		return t.Out(i)
	case t.Kind() == reflect.Map && i%2 == 0:
		return t.Key()
	default:
		return t.Elem()
	}
}

// setupFailed is the value of the panic that ends a try if an argument cannot be made.
type setupFailed struct{}

// build makes the value that v describes, as a t.
func (c *catalog) build(v *value, t reflect.Type) reflect.Value {
	if v == nil {
		return reflect.Zero(t)
	}
	x := reflect.New(c.typeOf(v)).Elem()
	switch v.Form {
	case literal:
		v.store(x)
	case composite:
		c.fill(x, v)
	default:
		x.Set(c.mustCall(v, x)[0])
		if isNil(x) && x.Kind() != reflect.Slice && x.Kind() != reflect.Map {
			panic(setupFailed{})
		}
	}
	for _, step := range v.Steps {
		if step.Form == call {
			c.mustCall(step, x)
		} else {
			target := reflect.Indirect(x).Field(step.Index)
			target.Set(c.build(step.Parts[0], target.Type()))
		}
	}
	return adapt(x, t)
}

// adapt returns x, its address or its target, whichever can be assigned to t.
func adapt(x reflect.Value, t reflect.Type) reflect.Value {
	switch {
	case x.Type().AssignableTo(t):
		return x
	case x.Kind() == reflect.Pointer && x.Type().Elem() == t:
		return x.Elem()
	case x.CanAddr():
		return x.Addr()
	}
	pointer := reflect.New(x.Type())
	pointer.Elem().Set(x)
	return pointer
}

func isNil(x reflect.Value) bool { return canBeNil(x.Type()) && x.IsNil() }

func canBeNil(t reflect.Type) bool { return reflect.Chan <= t.Kind() && t.Kind() <= reflect.Slice }

// store sets x to the literal v.
func (v *value) store(x reflect.Value) {
	switch {
	case x.Type() == timeType:
		x.Set(reflect.ValueOf(time.Unix(v.Int, 0).UTC()))
	case x.Kind() == reflect.String:
		x.SetString(string(v.Text))
	case x.Kind() == reflect.Slice:
		x.SetBytes(slices.Clip(append([]byte{}, v.Text...)))
	case x.Kind() == reflect.Bool:
		x.SetBool(v.Int != 0)
	case x.CanInt():
		x.SetInt(v.Int)
	case x.CanUint():
		x.SetUint(uint64(v.Int))
	default:
		x.SetFloat(v.Float)
	}
}

// fill sets x to the composite v.
func (c *catalog) fill(x reflect.Value, v *value) {
	part := func(i int) reflect.Value { return c.build(v.Parts[i], c.partType(v, i)) }
	switch t := x.Type(); t.Kind() {
	case reflect.Pointer:
		x.Set(reflect.New(t.Elem()))
		x.Elem().Set(part(0))
	case reflect.Map:
		x.Set(reflect.MakeMap(t))
		for i := 0; i < len(v.Parts); i += 2 {
			x.SetMapIndex(part(i), part(i+1))
		}
		if 2*x.Len() < len(v.Parts) {
			panic(setupFailed{}) // a literal with the same key twice would not compile
		}
	case reflect.Func:
		stub := func([]reflect.Value) (results []reflect.Value) {
			for i := range v.Parts {
				results = append(results, part(i))
			}
			return results
		}
		stub(nil) // if a result cannot be made, that must not look like a panic of the code under test
		x.Set(reflect.MakeFunc(t, stub))
	case reflect.Struct:
		for i := range v.Parts {
			if v.Parts[i] != nil {
				x.Field(i).Set(part(i))
			}
		}
	default:
		if t.Kind() == reflect.Slice {
			x.Set(reflect.MakeSlice(t, len(v.Parts), len(v.Parts)))
		}
		for i := range v.Parts {
			x.Index(i).Set(part(i))
		}
	}
}

// arguments makes the arguments of a call. A step is called on self.
func (c *catalog) arguments(v *value, self reflect.Value) []reflect.Value {
	f := c.funcs[v.Index]
	args := make([]reflect.Value, len(v.Parts))
	for i, part := range v.Parts {
		if i == 0 && f.Method && part == nil {
			args[i] = adapt(self, f.in[i])
		} else {
			args[i] = c.build(part, f.in[i])
		}
	}
	return args
}

func (c *catalog) mustCall(v *value, self reflect.Value) []reflect.Value {
	f := c.funcs[v.Index]
	results := f.call(c.arguments(v, self))
	if f.fails && len(results) > 0 && !results[len(results)-1].IsNil() && f.Call != "errors.New" {
		panic(setupFailed{})
	}
	return results
}

func (f *function) call(args []reflect.Value) []reflect.Value {
	if f.value.Type().IsVariadic() {
		return f.value.CallSlice(args)
	}
	return f.value.Call(args)
}
