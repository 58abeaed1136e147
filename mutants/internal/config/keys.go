package config

import (
	"bytes"
	"encoding"
	"reflect"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"
)

// A keyIndex records the line of every key, which the decoder does not report. It also rejects
// unknown keys and wrong types, with messages that do not mention Go types.
type keyIndex struct {
	data   []byte
	isRoot bool
	// line is the line of data[offset].
	offset, line int
	// tables counts the elements seen so far in each array of tables.
	tables map[string]int
}

// A slot is a position together with the type of value that belongs there.
type slot struct {
	position
	name string
	typ  reflect.Type
}

// indexKeys fills in d.lines. It stops without an error at bad syntax, which the decoder reports.
func (d *document) indexKeys(data []byte, isRoot bool) error {
	s := keyIndex{data: data, isRoot: isRoot, line: 1, tables: map[string]int{}}
	top := slot{position: d.top(), typ: reflect.TypeFor[document]()}
	table := top
	var parser unstable.Parser
	parser.Reset(data)
	for parser.NextExpression() {
		var err error
		if node := parser.Expression(); node.Kind == unstable.KeyValue {
			err = s.keyValue(table, node)
		} else {
			table, err = s.header(top, node)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *keyIndex) header(top slot, node *unstable.Node) (slot, error) {
	at, err := s.descend(top, node)
	switch {
	case err != nil:
		return at, err
	case node.Kind == unstable.ArrayTable && isTables(at.typ):
		return s.nextTable(at), nil
	case node.Kind == unstable.Table && isTable(at.typ):
		return at, nil
	}
	return at, at.wrongType()
}

func (s *keyIndex) nextTable(at slot) slot {
	next := slot{at.index(s.tables[at.path]), at.name, at.typ.Elem()}
	s.tables[at.path]++
	at.doc.lines[next.path] = s.line
	return next
}

// descend follows the dotted key of node.
func (s *keyIndex) descend(at slot, node *unstable.Node) (slot, error) {
	for keys := node.Key(); keys.Next(); {
		s.advance(keys.Node())
		if n := s.tables[at.path]; n > 0 {
			at = slot{at.index(n - 1), at.name, at.typ.Elem()}
		}
		if !isTable(at.typ) {
			return at, at.wrongType()
		}
		name := string(keys.Node().Data)
		next := slot{at.key(name), name, at.member(name)}
		if !next.present() {
			at.doc.lines[next.path] = s.line
		}
		if next.typ == nil {
			return at, at.unknown(next)
		}
		if at.path == "" && !s.isRoot && name != "mutant" {
			return at, next.errorf("%s counts only in the %s at the root of the module or workspace: move it there",
				name, FileName)
		}
		at = next
	}
	return at, nil
}

func (s *keyIndex) advance(node *unstable.Node) {
	if offset := int(node.Raw.Offset); offset > s.offset {
		s.line += bytes.Count(s.data[s.offset:offset], []byte("\n"))
		s.offset = offset
	}
}

func (s *keyIndex) keyValue(table slot, node *unstable.Node) error {
	at, err := s.descend(table, node)
	if err != nil {
		return err
	}
	at.doc.inline = at.doc.inline || at.name == "mutant" && table.path == ""
	return s.value(at, node.Value())
}

func (s *keyIndex) value(at slot, node *unstable.Node) error {
	if !accepts(at.typ, node.Kind) {
		return at.wrongType()
	}
	if text, ok := reflect.New(at.typ).Interface().(encoding.TextUnmarshaler); ok && node.Kind == unstable.String {
		if err := text.UnmarshalText(node.Data); err != nil {
			return at.errorf("%s: %w", at.name, err)
		}
	}
	for children := node.Children(); children.Next(); {
		var err error
		switch child := children.Node(); {
		case node.Kind == unstable.InlineTable:
			err = s.keyValue(at, child)
		case isTables(at.typ):
			s.advance(child)
			err = s.value(s.nextTable(at), child)
		case child.Kind != unstable.String:
			err = at.wrongType()
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// member returns the type of a key in this table, or nil if it is unknown.
func (at slot) member(name string) reflect.Type {
	switch at.typ.Kind() {
	case reflect.Map:
		return at.typ.Elem()
	case reflect.Interface:
		return reflect.TypeFor[string]()
	}
	for _, field := range keyFields[at.typ] {
		if field.Tag.Get("toml") == name {
			return field.Type
		}
	}
	return nil
}

// keyFields maps each table type to its fields that correspond to keys.
var keyFields = func() map[reflect.Type][]reflect.StructField {
	fields := map[reflect.Type][]reflect.StructField{}
	for _, t := range []reflect.Type{
		reflect.TypeFor[document](), reflect.TypeFor[Entry](), reflect.TypeFor[Edit](),
		reflect.TypeFor[suiteTable](), reflect.TypeFor[ruleTable](),
	} {
		for _, field := range reflect.VisibleFields(t) {
			if key := field.Tag.Get("toml"); key != "" && key != "-" {
				fields[t] = append(fields[t], field)
			}
		}
	}
	return fields
}()

func (at slot) unknown(key slot) error {
	has := func(t reflect.Type) bool { return slot{typ: t}.member(key.name) != nil }
	switch {
	case at.path == "" && has(reflect.TypeFor[Entry]()):
		return key.errorf("unknown key %q: it belongs below a [[mutant]] line", key.name)
	case at.name == "edit" && has(reflect.TypeFor[Entry]()):
		return key.errorf("unknown key %q in an edit: move it above the first [[mutant.edit]]", key.name)
	case has(reflect.TypeFor[document]()):
		return key.errorf("unknown key %q in %s: a setting goes above the first table of the root %s",
			key.name, at.name, FileName)
	}
	var known []string
	for _, field := range keyFields[at.typ] {
		known = append(known, field.Tag.Get("toml"))
	}
	return key.errorf("unknown key %q: the keys here are %s", key.name, strings.Join(known, ", "))
}

func isTable(t reflect.Type) bool {
	return t.Kind() == reflect.Struct || t.Kind() == reflect.Map || t.Kind() == reflect.Interface
}

func isTables(t reflect.Type) bool { return t.Kind() == reflect.Slice && isTable(t.Elem()) }

func accepts(t reflect.Type, kind unstable.Kind) bool {
	switch kind {
	case unstable.String:
		return t.Kind() == reflect.String || t == reflect.TypeFor[*string]() ||
			t == reflect.TypeFor[Duration]() || t == reflect.TypeFor[Size]()
	case unstable.Integer:
		return t.Kind() == reflect.Int || t.Kind() == reflect.Float64 || t == reflect.TypeFor[Size]()
	case unstable.Float:
		return t.Kind() == reflect.Float64
	case unstable.Bool:
		return t.Kind() == reflect.Bool
	case unstable.Array:
		return t.Kind() == reflect.Slice || t.Kind() == reflect.Interface
	case unstable.InlineTable:
		return isTable(t)
	}
	return false
}

func (at slot) wrongType() error {
	want := "a string, in quotes"
	switch t := at.typ; {
	case t == reflect.TypeFor[Duration]():
		want = `a duration in quotes, as in "90s"`
	case t == reflect.TypeFor[Size]():
		want = `a size, as in "2GiB", or a number of bytes`
	case t == reflect.TypeFor[[]Edit]():
		want = "written as [[mutant.edit]], below a [[mutant]]"
	case isTables(t):
		want = "written as [[" + at.name + "]], with two pairs of brackets"
	case t.Kind() == reflect.Interface:
		want = `a list of strings, as in ["NAME=value"], or a table of strings`
	case t.Kind() == reflect.Map, t == reflect.TypeFor[suiteTable]():
		want = "written as [suite.NAME]"
	case t.Kind() == reflect.Struct:
		want = "a table"
	case t.Kind() == reflect.Slice:
		want = `a list of strings, as in ["a", "b"]`
	case t.Kind() == reflect.Bool:
		want = "true or false, without quotes"
	case t.Kind() == reflect.Int:
		want = "a whole number, without quotes"
	case t.Kind() == reflect.Float64:
		want = "a number, without quotes"
	}
	return at.errorf("%s must be %s", at.name, want)
}
