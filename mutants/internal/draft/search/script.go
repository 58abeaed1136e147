package search

import (
	"cmp"
	"fmt"
	"go/token"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// A writer turns an input into a Script.
type writer struct {
	*catalog
	Script
	// taken holds the names of the variables, and those of the inputs with the prefix "tt.".
	taken map[string]bool
}

// reservedNames are used by the rest of a draft, or are likely to name its imports.
var reservedNames = strings.Fields(`t tt tests err got got1 got2 got3 want old tt.name tt.want tt.wantErr assert require
	bytes context errors io reflect strings testing time url len string int bool byte rune error nil true false`)

// script returns the source of an input, and the expression for each argument of the last call.
func (c *catalog) script(in *input) (Script, []string) {
	f := c.funcs[in.Call.Index]
	w := &writer{catalog: c, Script: Script{Func: f.Name}, taken: map[string]bool{}}
	for _, name := range reservedNames {
		w.taken[name] = true
	}
	for _, other := range c.funcs {
		pkg, _, _ := strings.Cut(other.Call, ".")
		w.taken[pkg] = true
	}
	for _, i := range in.Flipped {
		s := c.Switches[i]
		on := !*s.Value.(*bool)
		w.Switches = append(w.Switches, Input{Name: s.Name, Value: strconv.FormatBool(on)})
		via := "Without"
		if on {
			via = "With"
		}
		w.Via = append(w.Via, via+s.Name[strings.Index(s.Name, ".")+1:])
	}
	args := w.arguments(in.Call, "", "")
	w.Call = f.callSource(args)
	w.Results = f.resultNames()
	for i, arg := range args {
		args[i] = strings.TrimLeft(arg, "*&")
	}
	return w.Script, args
}

func (f *function) resultNames() (names []string) {
	for i := range f.out {
		switch {
		case f.fails && i == len(f.out)-1:
			names = append(names, "err")
		case i == 0:
			names = append(names, "got")
		case i < len(f.Results) && !slices.Contains(f.Results[:i], f.Results[i]):
			names = append(names, "got"+upperFirst(f.Results[i]))
		default:
			names = append(names, fmt.Sprint("got", i))
		}
	}
	return names
}

// shape returns a text that two scripts share if one table can hold them both.
func (s Script) shape() string {
	var types []string
	for _, in := range s.Inputs {
		types = append(types, in.Type)
	}
	return fmt.Sprint(s.Switches, s.Setup, s.Call, types)
}

// SameShape reports whether two scripts differ only in the values of their inputs.
func (s Script) SameShape(other Script) bool { return s.shape() == other.shape() }

// unique returns a new name like name, with a prefix.
func (w *writer) unique(prefix, name string) string {
	if !token.IsIdentifier(name) || name == "_" {
		name = "in"
	}
	free := prefix + name
	if slices.Contains(reservedNames, free) {
		free += "Arg"
	}
	for n := 2; w.taken[free]; n++ {
		free = fmt.Sprint(prefix, name, n)
	}
	w.taken[free] = true
	return free
}

// arguments returns the expressions for the arguments of a call. A step is called on
// self. If the only argument is a text, it gets the given name unless that is empty.
func (w *writer) arguments(v *value, self, name string) (args []string) {
	f := w.funcs[v.Index]
	for i, part := range v.Parts {
		isReceiver := f.Method && i == 0
		param := lowerFirst(f.Params[i])
		if len(v.Parts) == 1 && !isReceiver && isText(f.in[0]) && (!f.Helper || len(name) > 2) {
			param = cmp.Or(name, param)
		}
		switch {
		case isReceiver && part == nil:
			args = append(args, self)
		case f.value.Type().IsVariadic() && i == len(f.in)-1 && part.isEmptyList():
			args = append(args, "")
		default:
			args = append(args, w.argument(part, f.in[i], param, isReceiver))
		}
	}
	return args
}

// argument returns an expression for a value of the type t, and adds the statements and inputs that it needs.
func (w *writer) argument(v *value, t reflect.Type, name string, isReceiver bool) string {
	if v == nil {
		return w.input(v, t, name)
	}
	own := w.typeOf(v)
	var text string
	fails := false
	switch {
	case own == bufferType && v.Form == composite:
		text = "new(bytes.Buffer)"
	case v.Form == call:
		f := w.funcs[v.Index]
		text, fails = f.callSource(w.arguments(v, "", w.telling(name, own))), len(f.out) > 1
		if !f.Helper {
			w.Via = append(w.Via, "From"+upperFirst(f.Name[strings.Index(f.Name, ".")+1:]))
		}
		if !fails && !isReceiver && len(v.Steps) == 0 && own.AssignableTo(t) {
			return text
		}
	case isEmptyStruct(v, own) && own.AssignableTo(t):
		text = w.source(&value{Form: composite, Type: v.Type, Parts: v.Parts}, own, false)
	case len(v.Steps) == 0 && own.AssignableTo(t) && w.canName(t):
		return w.input(v, t, name)
	default:
		plain := *v
		plain.Steps = nil
		text = w.input(&plain, own, name)
	}
	variable := w.unique("", name)
	declared := variable
	if fails {
		declared += ", err"
	}
	w.Setup = append(w.Setup, Statement{Text: declared + " := " + text, Fails: fails})
	for _, step := range v.Steps {
		w.step(step, variable, base(own))
	}
	switch {
	case isReceiver || own.AssignableTo(t):
		return variable
	case own.Kind() == reflect.Pointer:
		return "*" + variable
	}
	return "&" + variable
}

func (v *value) isEmptyList() bool { return v == nil || v.Form == composite && len(v.Parts) == 0 }

// isEmptyStruct reports whether v is a struct without exported fields, or a pointer to one.
func isEmptyStruct(v *value, t reflect.Type) bool {
	return v.Form == composite && base(t).Kind() == reflect.Struct && len(exportedFields(base(t))) == 0
}

// telling returns the name of a parameter, or that of its type if it is too short to head a column.
func (w *writer) telling(name string, t reflect.Type) string {
	if len(name) > 2 || base(t).PkgPath() == "" || base(t).PkgPath() == "strings" {
		return name
	}
	long, _, _ := strings.Cut(lowerFirst(base(t).Name()), "[")
	if w.taken[long] || token.IsKeyword(long) {
		return name
	}
	return long
}

func (w *writer) input(v *value, t reflect.Type, name string) string {
	expr := w.unique("tt.", w.telling(name, t))
	in := w.column(v, t)
	in.Name = strings.TrimPrefix(expr, "tt.")
	w.Inputs = append(w.Inputs, in)
	return expr
}

func (w *writer) step(step *value, variable string, t reflect.Type) {
	if step.Form == field {
		f := t.Field(step.Index)
		text := variable + "." + f.Name + " = " + w.input(step.Parts[0], f.Type, lowerFirst(f.Name))
		w.Setup = append(w.Setup, Statement{Text: text})
		w.Via = append(w.Via, "With"+f.Name)
		return
	}
	f := w.funcs[step.Index]
	s := Statement{Text: f.callSource(w.arguments(step, variable, "")), Fails: f.fails, Scoped: true}
	if f.fails {
		s.Text = strings.Repeat("_, ", len(f.out)-1) + "err := " + s.Text
	}
	w.Setup = append(w.Setup, s)
	w.Via = append(w.Via, "After"+upperFirst(f.Call))
}

// lowerFirst returns an exported name as an unexported one: "MaxAge" becomes "maxAge", and "URLList" "urlList".
func lowerFirst(name string) string {
	runes := []rune(name)
	for i := 0; i < len(runes) && unicode.IsUpper(runes[i]); i++ {
		if i > 0 && i+1 < len(runes) && unicode.IsLower(runes[i+1]) {
			break
		}
		runes[i] = unicode.ToLower(runes[i])
	}
	return string(runes)
}
