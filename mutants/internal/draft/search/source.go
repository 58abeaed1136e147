package search

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
)

// This file writes types and values as Go source.

// typeName returns the source of a type for which canName is true.
func (c *catalog) typeName(t reflect.Type) string {
	switch {
	case t.PkgPath() != "" && t.PkgPath() != c.Local:
		pkg, _, _ := strings.Cut(t.String(), ".")
		c.imports[pkg] = t.PkgPath()
		return t.String()
	case t == bytesType.Elem():
		return "byte"
	case t.Name() == "int32" && c.runes:
		return "rune"
	case t.Name() != "":
		return t.Name()
	}
	switch t.Kind() {
	case reflect.Pointer:
		return "*" + c.typeName(t.Elem())
	case reflect.Slice:
		return "[]" + c.typeName(t.Elem())
	case reflect.Array:
		return fmt.Sprintf("[%d]%s", t.Len(), c.typeName(t.Elem()))
	case reflect.Map:
		return "map[" + c.typeName(t.Key()) + "]" + c.typeName(t.Elem())
	case reflect.Func:
		return c.funcType(t)
	case reflect.Struct:
		return "struct{}"
	}
	if c.hasAny {
		return "any"
	}
	return "interface{}"
}

func (c *catalog) funcType(t reflect.Type) string {
	list := func(types []reflect.Type) string {
		names := make([]string, len(types))
		for i, t := range types {
			names[i] = c.typeName(t)
		}
		return "(" + strings.Join(names, ", ") + ")"
	}
	in, out := signature(t)
	switch len(out) {
	case 0:
		return "func" + list(in)
	case 1:
		return "func" + list(in) + " " + c.typeName(out[0])
	}
	return "func" + list(in) + " " + list(out)
}

// column returns an inline value of the type t as a field of a table.
func (c *catalog) column(v *value, t reflect.Type) Input {
	in := Input{Type: c.typeName(t), Value: c.source(v, t, false)}
	in.Typed = in.Value
	if needsType := v == nil && canBeNil(t) || isBasic(t) && c.isUntyped(in.Value, t); needsType {
		in.Typed = conversion(in.Type, in.Value)
	}
	return in
}

// isUntyped reports whether the source of a constant needs a conversion in order to have the type t.
func (c *catalog) isUntyped(text string, t reflect.Type) bool {
	isName := func(o Object) bool { return o.Name == text }
	return !slices.Contains([]string{"string", "int", "bool"}, t.String()) &&
		!slices.ContainsFunc(c.constants[t], isName) && !strings.Contains(text, "time.")
}

func conversion(typeName, text string) string {
	if strings.HasPrefix(typeName, "*") || strings.HasPrefix(typeName, "func") {
		typeName = "(" + typeName + ")"
	}
	return typeName + "(" + text + ")"
}

// source returns an inline value as an expression that can be assigned to t. If
// elide is set, a composite literal leaves out its type, as an element may.
func (c *catalog) source(v *value, t reflect.Type, elide bool) string {
	switch {
	case v == nil && canBeNil(t):
		return "nil"
	case v == nil && isBasic(t):
		return c.constant(reflect.Zero(t))
	case v == nil:
		return c.typeName(t) + "{}"
	}
	own := c.typeOf(v)
	parts := func(elide bool) (list []string) {
		for i, part := range v.Parts {
			list = append(list, c.source(part, c.partType(v, i), elide))
		}
		return list
	}
	switch v.Form {
	case call:
		return c.funcs[v.Index].callSource(parts(false))
	case literal:
		return c.literalSource(v, t)
	}
	elide = elide && own == t
	var elements []string
	switch own.Kind() {
	case reflect.Pointer:
		if elide {
			return c.source(v.Parts[0], own.Elem(), true)
		}
		return "&" + c.source(v.Parts[0], own.Elem(), false)
	case reflect.Func:
		text := c.funcType(own) + " {}"
		if len(v.Parts) > 0 {
			text = c.funcType(own) + " { return " + strings.Join(parts(false), ", ") + " }"
		}
		if own != t {
			return conversion(c.typeName(own), text)
		}
		return text
	case reflect.Struct:
		for i, part := range v.Parts {
			if part != nil {
				elements = append(elements, own.Field(i).Name+": "+c.source(part, own.Field(i).Type, false))
			}
		}
	case reflect.Map:
		for pair := range slices.Chunk(parts(true), 2) {
			elements = append(elements, pair[0]+": "+pair[1])
		}
		slices.Sort(elements)
	default:
		elements = parts(true)
	}
	if elide {
		return "{" + strings.Join(elements, ", ") + "}"
	}
	return c.typeName(own) + "{" + strings.Join(elements, ", ") + "}"
}

// callSource returns a call with the given arguments. That for a variadic parameter may be empty.
func (f *function) callSource(args []string) string {
	name := f.Call
	if last := len(args) - 1; f.value.Type().IsVariadic() && (args[last] == "" || args[last] == "nil") {
		args = args[:last]
	} else if f.value.Type().IsVariadic() {
		args = append(args[:last:last], args[last]+"...")
	}
	if f.Method {
		name, args = args[0]+"."+name, args[1:]
	}
	return name + "(" + strings.Join(args, ", ") + ")"
}

func (c *catalog) literalSource(v *value, t reflect.Type) string {
	x := reflect.New(c.types[v.Type]).Elem()
	v.store(x)
	switch {
	case x.Type() == timeType:
		at := x.Interface().(time.Time)
		return fmt.Sprintf("time.Date(%d, time.%v, %d, %d, %d, %d, 0, time.UTC)",
			at.Year(), at.Month(), at.Day(), at.Hour(), at.Minute(), at.Second())
	case x.Kind() == reflect.Slice:
		return c.typeName(x.Type()) + "(" + quote(string(v.Text)) + ")"
	}
	text := c.constant(x)
	if x.Type() != t && c.isUntyped(text, x.Type()) {
		return conversion(c.typeName(x.Type()), text)
	}
	return text
}

var units = []Object{
	{"time.Hour", time.Hour}, {"time.Minute", time.Minute}, {"time.Second", time.Second},
	{"time.Millisecond", time.Millisecond},
}

// constant returns the source of a value of a basic type.
func (c *catalog) constant(x reflect.Value) string {
	for _, named := range c.constants[x.Type()] {
		if x.Equal(reflect.ValueOf(named.Value)) {
			return named.Name
		}
	}
	switch {
	case x.Type() == stringType && x.Len() > 15 && strings.Trim(x.String(), "a") == "":
		return fmt.Sprintf(`strings.Repeat("a", %d)`, x.Len())
	case x.Kind() == reflect.String:
		return quote(x.String())
	case x.Kind() == reflect.Bool:
		return strconv.FormatBool(x.Bool())
	case x.CanFloat():
		return strconv.FormatFloat(x.Float(), 'g', -1, x.Type().Bits())
	case x.Type() == bytesType.Elem() && ' ' <= x.Uint() && x.Uint() <= '~':
		return strconv.QuoteRune(rune(x.Uint()))
	case x.CanUint():
		return strconv.FormatUint(x.Uint(), 10)
	case x.Type().Name() == "int32" && c.runes && unicode.IsPrint(rune(x.Int())):
		return strconv.QuoteRune(rune(x.Int()))
	}
	for _, unit := range units {
		size := reflect.ValueOf(unit.Value)
		if x.Type() == size.Type() && x.Int() != 0 && x.Int()%size.Int() == 0 {
			return strings.TrimPrefix(fmt.Sprint(x.Int()/size.Int(), " * ", unit.Name), "1 * ")
		}
	}
	return strconv.FormatInt(x.Int(), 10)
}

func quote(s string) string {
	invisible := func(r rune) bool { return !strconv.IsPrint(r) || r == unicode.ReplacementChar }
	if strings.ContainsAny(s, `"\`) && strconv.CanBackquote(s) && !strings.ContainsFunc(s, invisible) {
		return "`" + s + "`"
	}
	return strings.ReplaceAll(strconv.Quote(s), "\ufffd", `\ufffd`)
}

// isPlain reports whether the values of t are usually written as literals.
func (c *catalog) isPlain(t reflect.Type) bool {
	switch t = base(t); t.Kind() {
	case reflect.Struct:
		return t == timeType || len(exportedFields(t)) == t.NumField()
	case reflect.Interface:
		return t.NumMethod() == 0
	}
	return t.Kind() != reflect.Func && t.Kind() != reflect.Chan
}

// literalOf returns the literal for a value of a basic type, or for a text.
func (c *catalog) literalOf(x reflect.Value) *value {
	v := &value{Type: c.index[x.Type()]}
	switch {
	case x.Kind() == reflect.String:
		v.Text = []byte(x.String())
	case x.Kind() == reflect.Slice:
		v.Text = slices.Clone(x.Bytes())
	case x.Kind() == reflect.Bool && x.Bool():
		v.Int = 1
	case x.CanInt():
		v.Int = x.Int()
	case x.CanUint():
		v.Int = int64(x.Uint())
	case x.CanFloat():
		v.Float = x.Float()
	}
	return v
}

// A describer turns Go values into recipes.
type describer struct {
	*catalog
	// budget is the size that the recipe may still grow by.
	budget int
	// opaque may return a recipe for a value that has no literal.
	opaque func(x reflect.Value) *value
}

// describe returns the recipe for x, and reports whether there is one within the budget.
func (d *describer) describe(x reflect.Value) (*value, bool) {
	if x.Kind() == reflect.Interface && !x.IsNil() {
		x = x.Elem()
		if isNil(x) {
			return nil, false
		}
	}
	if isNil(x) {
		return nil, true
	}
	v, ok := d.describeLiteral(x)
	if !ok && d.opaque != nil {
		v = d.opaque(x)
		return v, v != nil
	}
	return v, ok
}

func (d *describer) describeLiteral(x reflect.Value) (*value, bool) {
	t := x.Type()
	index, known := d.index[t]
	d.budget -= 4
	if !known || d.budget < 0 || !d.canName(t) {
		return nil, false
	}
	if isBasic(t) || isText(t) {
		v := d.literalOf(x)
		d.budget -= len(v.Text)
		return v, d.budget >= 0 && !math.IsNaN(v.Float) && !math.IsInf(v.Float, 0)
	}
	v := &value{Form: composite, Type: index}
	add := func(part reflect.Value) bool {
		p, ok := d.describe(part)
		v.Parts = append(v.Parts, p)
		return ok && d.isInline(p, part.Type())
	}
	switch t.Kind() {
	case reflect.Pointer:
		return v, t.Elem().Kind() == reflect.Struct && add(x.Elem()) && v.Parts[0].Form == composite
	case reflect.Struct:
		// The private fields of a type can change, so a value that has any is never pinned as a whole.
		if d.opaque == nil && len(exportedFields(t)) < t.NumField() {
			return nil, false
		}
		for i := range t.NumField() {
			if x.Field(i).IsZero() {
				v.Parts = append(v.Parts, nil)
			} else if !t.Field(i).IsExported() || !add(x.Field(i)) {
				return nil, false
			}
		}
	case reflect.Slice, reflect.Array:
		for i := range x.Len() {
			if !add(x.Index(i)) {
				return nil, false
			}
		}
	case reflect.Map:
		for entry := x.MapRange(); entry.Next(); {
			if !isBasic(t.Key()) || !add(entry.Key()) || !add(entry.Value()) {
				return nil, false
			}
		}
		pairs := slices.SortedFunc(slices.Chunk(v.Parts, 2), func(a, b []*value) int {
			return strings.Compare(d.source(a[0], t.Key(), false), d.source(b[0], t.Key(), false))
		})
		v.Parts = slices.Concat(pairs...)
	default:
		return nil, false
	}
	return v, true
}
