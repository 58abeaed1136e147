package config

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2"
)

// A document is one mutants.toml.
type document struct {
	Settings
	Mutants []Entry               `toml:"mutant"`
	Suites  map[string]suiteTable `toml:"suite"`
	Rules   []ruleTable           `toml:"rule"`

	file string
	// lines maps the path of each [position] to its line.
	lines map[string]int
	// inline is set if the entries are written as mutant = [...].
	inline bool
}

type suiteTable struct {
	Packages []string `toml:"packages"`
	Run      string   `toml:"run"`
	Flags    []string `toml:"flags"`
	// Env is a list of NAME=value, or a table.
	Env     any      `toml:"env"`
	Timeout Duration `toml:"timeout"`
}

type ruleTable struct {
	Name    string  `toml:"name"`
	Find    string  `toml:"find"`
	Replace *string `toml:"replace"`
}

// parse parses a file, and makes every check that needs no other file.
func parse(file, text string, isRoot bool) (*document, error) {
	if !utf8.ValidString(text) || strings.Contains(text, "\x00") {
		return nil, fmt.Errorf("%s: not UTF-8, as TOML must be: save it as UTF-8", file)
	}
	data := []byte(plain(text))
	doc := &document{file: file, lines: map[string]int{}}
	if err := doc.indexKeys(data, isRoot); err != nil {
		return nil, err
	}
	if err := toml.Unmarshal(data, doc); err != nil {
		cause := strings.TrimPrefix(err.Error(), "toml: ")
		if decodeErr, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, column := decodeErr.Position()
			// The decoder's message would show only the first byte of the character.
			if r := runeAt(data, line, column); r == '\r' {
				cause = "a line ends in a carriage return alone: save the file with LF or CRLF line endings"
			} else if r > unicode.MaxASCII {
				cause = fmt.Sprintf("%#U is not allowed here; if it stands for a space or a quote, type a plain one", r)
			}
			return nil, fmt.Errorf("%s:%d: not valid TOML: %s", file, line, cause)
		}
		return nil, fmt.Errorf("%s: not valid TOML: %s", file, cause)
	}
	return doc, doc.check()
}

// runeAt returns the character at a line and a byte column, or 0.
func runeAt(data []byte, line, column int) rune {
	if lines := bytes.SplitN(data, []byte("\n"), line+1); line <= len(lines) && column <= len(lines[line-1]) {
		r, _ := utf8.DecodeRune(lines[line-1][column-1:])
		return r
	}
	return 0
}

func (d *document) suites() map[string]Suite {
	suites := map[string]Suite{}
	for name, s := range d.Suites {
		env, _ := s.env()
		suites[name] = Suite{s.Packages, s.Run, s.Flags, env, s.Timeout}
	}
	return suites
}

func (s suiteTable) env() (pairs []string, ok bool) {
	switch env := s.Env.(type) {
	case nil:
	case []any:
		for _, item := range env {
			pair, _ := item.(string)
			if strings.Index(pair, "=") < 1 {
				return nil, false
			}
			pairs = append(pairs, pair)
		}
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(env)) {
			value, ok := env[name].(string)
			if !ok {
				return nil, false
			}
			pairs = append(pairs, name+"="+value)
		}
	default:
		return nil, false
	}
	return pairs, true
}

func (d *document) rules() []Rule {
	var rules []Rule
	for i, r := range d.Rules {
		rules = append(rules, Rule{r.Name, r.Find, *r.Replace, d.file, d.top().key("rule").index(i).line()})
	}
	return rules
}

// A position is a key or a table of a document, such as mutant.2.find.
type position struct {
	doc  *document
	path string
}

const separator = "\x00"

func (d *document) top() position { return position{doc: d} }

func (p position) key(name string) position { return position{p.doc, p.path + separator + name} }

func (p position) index(i int) position { return p.key(strconv.Itoa(i)) }

func (p position) present() bool { return p.doc.lines[p.path] > 0 }

// line returns the line of the key, or of the enclosing table if the key is absent.
func (p position) line() int {
	for p.path != "" && !p.present() {
		p.path = p.path[:strings.LastIndex(p.path, separator)]
	}
	return max(p.doc.lines[p.path], 1)
}

func (p position) errorf(format string, args ...any) error {
	return fmt.Errorf("%s:%d: %w", p.doc.file, p.line(), fmt.Errorf(format, args...))
}
