package search

import (
	"errors"
	"fmt"
	"hash/maphash"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"
)

// maxPinned is the size of the largest value that a draft compares as a whole.
const maxPinned = 240

// An observer collects the checks that a test could make after a call. In their
// expressions, $0 and so on stand for the arguments.
type observer struct {
	*catalog
	checks []Check
	// careful makes it watch each method for changes, even one that has often made none.
	careful bool
}

func (o *observer) observe(f *function, v *value, args, results []reflect.Value) {
	if f.fails {
		err, _ := results[len(results)-1].Interface().(error)
		o.checks = append(o.checks, Check{Kind: Fails, Expr: "err", Want: boolean(err != nil), Main: true})
		for _, sentinel := range o.Sentinels {
			if target, _ := sentinel.Value.(error); err != nil && errors.Is(err, target) {
				o.checks = append(o.checks, Check{Kind: Is, Expr: "err", Want: Input{Value: sentinel.Name}, Main: true})
				break
			}
		}
		if err != nil {
			return // by convention, the other results mean nothing
		}
		results = results[:len(results)-1]
	}
	names := f.resultNames()
	for i, result := range results {
		first := len(o.checks)
		o.value(result, names[i], strings.TrimPrefix(names[i], "got"), 0)
		if first < len(o.checks) {
			o.checks[first].Main = true
		}
	}
	for i, arg := range args {
		part := v.Parts[i]
		isReceiver := f.Method && i == 0
		changeable := canBeNil(arg.Type()) && !isNil(arg) && arg.Kind() != reflect.Func
		hasType := f.in[i].Kind() != reflect.Interface || arg.Type() == bufferType
		isOmitted := f.value.Type().IsVariadic() && i == len(args)-1 && part.isEmptyList()
		if changeable && (isReceiver || part.Form != call && hasType && !isOmitted) {
			if own := o.typeOf(part); arg.Kind() == reflect.Pointer && own == arg.Type().Elem() {
				arg = arg.Elem() // the draft has a variable of this type
			}
			name := ""
			if len(results) > 0 || !isReceiver {
				name = upperFirst(f.Params[i])
			}
			o.value(arg, "$"+strconv.Itoa(i), name, 0)
		}
	}
}

func boolean(b bool) Input {
	return Input{Type: "bool", Value: strconv.FormatBool(b), Typed: strconv.FormatBool(b)}
}

// value adds the checks of x. It looks only at what the API shows, and never at the text of an error.
func (o *observer) value(x reflect.Value, expr, name string, depth int) {
	t := x.Type()
	switch {
	case t == timeType:
		text := x.Interface().(time.Time).Format(time.RFC3339Nano)
		o.plain(reflect.ValueOf(text), expr+".Format(time.RFC3339Nano)", name)
	case t == bufferType && !x.IsNil():
		o.plain(x.MethodByName("String").Call(nil)[0], expr+".String()", name)
	case t == errorType:
		o.checks = append(o.checks, Check{Expr: expr + " != nil", Name: name + "Failed", Want: boolean(!x.IsNil())})
	case (o.isPlain(t) && (t.Kind() != reflect.Pointer || !x.IsNil()) || t.Kind() == reflect.Slice) &&
		o.plain(x, expr, name):
	case isText(t):
		isEmpty := boolean(x.Len() == 0)
		o.checks = append(o.checks, Check{Expr: "len(" + expr + ") == 0", Name: name + "Empty", Want: isEmpty})
	case t.Kind() == reflect.Slice || t.Kind() == reflect.Map:
		o.plain(reflect.ValueOf(x.Len()), "len("+expr+")", name+"Len")
		for i := 0; t.Kind() == reflect.Slice && t.Elem() != errorType && i < min(x.Len(), 3) && depth < 2; i++ {
			o.value(x.Index(i), fmt.Sprintf("%s[%d]", expr, i), name+[]string{"First", "Second", "Third"}[i], depth+1)
		}
	default:
		if !isNil(x) && depth < 3 {
			o.members(x, expr, name, depth)
		}
		if canBeNil(t) && (depth > 0 || expr[0] != '$') { // a call cannot make its argument nil
			o.checks = append(o.checks, Check{Expr: expr + " == nil", Name: name + "Nil", Want: boolean(x.IsNil())})
		}
	}
}

// members adds the checks of the exported fields of x, and of its methods that only return something.
func (o *observer) members(x reflect.Value, expr, name string, depth int) {
	methods := o.methods[base(x.Type())]
	if i := slices.IndexFunc(methods, func(f *function) bool { return f.Call == "String" }); i >= 0 {
		o.method(methods[i], x, expr, name)
	}
	if s := reflect.Indirect(x); s.Kind() == reflect.Struct {
		for _, i := range exportedFields(s.Type()) {
			field := s.Type().Field(i).Name
			o.value(s.Field(i), expr+"."+field, name+field, depth+1)
		}
	}
	for _, f := range methods {
		if f.Call != "String" && f.Call != "GoString" {
			o.method(f, x, expr, name+f.Call)
		}
	}
}

// trustedAfter is the number of calls after which a method is taken not to change its receiver.
const trustedAfter = 200

func (o *observer) method(f *function, x reflect.Value, expr, name string) {
	if len(f.in) != 1 || len(f.out) != 1 || f.changes || !o.isPlain(f.out[0]) {
		return
	}
	defer func() {
		// A method that panics here gives no check. With a mutant, the missing check is a difference.
		_ = recover()
	}()
	receiver := adapt(x, f.in[0])
	watch := o.careful || f.watched < trustedAfter
	var before uint64
	if watch {
		before = fingerprint(receiver, 0)
	}
	result := f.call([]reflect.Value{receiver})[0]
	if watch && before != fingerprint(receiver, 0) {
		f.changes = true
		return
	}
	f.watched++
	o.value(result, expr+"."+f.Call+"()", name, 3)
}

// plain adds a check of x as a whole, and reports whether x has a literal.
func (o *observer) plain(x reflect.Value, expr, name string) bool {
	t := x.Type()
	if base(t) == errorType || t.Kind() == reflect.Slice && (t.Elem() == errorType || !o.isPlain(t.Elem())) {
		return false
	}
	d := describer{catalog: o.catalog, budget: maxPinned}
	v, ok := d.describe(x)
	if !ok || !o.canName(t) || o.hasMessage(v) {
		return false
	}
	check := Check{Kind: DeepEqual, Expr: expr, Name: name, Want: o.column(v, t)}
	switch {
	case isBasic(t):
		check.Kind = Equal
	case t == bytesType:
		check.Kind, check.Expr = Equal, "string("+expr+")"
		check.Want = o.column(o.literalOf(reflect.ValueOf(string(x.Bytes()))), stringType)
	}
	o.checks = append(o.checks, check)
	return true
}

// hasMessage reports whether a value contains the wording of a message.
func (c *catalog) hasMessage(v *value) bool {
	if v == nil {
		return false
	}
	isIn := func(phrase string) bool { return strings.Contains(string(v.Text), phrase) }
	return len(v.Text) > 0 && slices.ContainsFunc(c.phrases, isIn) || slices.ContainsFunc(v.Parts, c.hasMessage)
}

var hashSeed = maphash.MakeSeed()

// fingerprint hashes what can be reached from x, including private fields.
func fingerprint(x reflect.Value, depth int) (sum uint64) {
	mix := func(part reflect.Value) { sum = sum*1000003 + fingerprint(part, depth+1) + 1 }
	switch k := x.Kind(); {
	case depth > 6 || isNil(x):
	case k == reflect.Pointer || k == reflect.Interface:
		mix(x.Elem())
	case k == reflect.Struct:
		for i := range x.NumField() {
			mix(x.Field(i))
		}
	case k == reflect.Slice || k == reflect.Array:
		sum = uint64(x.Len())
		for i := range min(x.Len(), 32) {
			mix(x.Index(i))
		}
	case k == reflect.Map:
		for entry := x.MapRange(); entry.Next(); {
			sum += fingerprint(entry.Key(), depth+1)*31 ^ fingerprint(entry.Value(), depth+1)
		}
	case k == reflect.String:
		sum = maphash.String(hashSeed, x.String())
	case x.CanInt():
		sum = uint64(x.Int())
	case x.CanUint():
		sum = x.Uint()
	case x.CanFloat():
		sum = maphash.String(hashSeed, fmt.Sprint(x.Float()))
	case k == reflect.Bool && x.Bool():
		sum = 1
	}
	return sum
}

func upperFirst(name string) string {
	if name == "" || name == "_" {
		return "Arg"
	}
	runes := []rune(name)
	return strings.ToUpper(string(runes[:1])) + string(runes[1:])
}

// holds reports whether one of the checks of another run says the same as c. A
// mutant that only swaps nil and empty is not worth a test, so those count as the same.
func (c Check) holds(others []Check) bool {
	isEmpty := func(in Input) bool { return in.Value == "nil" || in.Value == in.Type+"{}" }
	other, ok := c.in(others)
	return ok && (other.Want.Value == c.Want.Value || isEmpty(c.Want) && isEmpty(other.Want))
}

// in returns the check that looks at the same thing as c.
func (c Check) in(checks []Check) (Check, bool) {
	i := slices.IndexFunc(checks, func(other Check) bool { return other.Kind == c.Kind && other.Expr == c.Expr })
	if i < 0 {
		return Check{}, false
	}
	return checks[i], true
}
