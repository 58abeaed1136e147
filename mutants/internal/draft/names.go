package draft

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/types"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/redhanded-go/redhanded/mutants/internal/draft/search"
	"github.com/redhanded-go/redhanded/mutants/internal/generate"
)

// maxName is the length in bytes of the longest name of a case.
const maxName = 60

// nameRows gives each row the best of its possible names that fits no other row.
func (s *sheet) nameRows(t *table) {
	possible, fits := make([][]string, len(t.rows)), map[string]int{}
	for i, r := range t.rows {
		for _, name := range s.namesFor(t, r) {
			name = strings.TrimSpace(unfit.ReplaceAllString(name, " "))
			if name != "" && len(name) <= maxName && !slices.Contains(possible[i], name) {
				possible[i] = append(possible[i], name)
				fits[name]++
			}
		}
	}
	for i, r := range t.rows {
		if at := slices.IndexFunc(possible[i], func(name string) bool { return fits[name] == 1 }); at >= 0 {
			r.name = possible[i][at]
		} else {
			r.name = fmt.Sprintf("%s (case %d)", append(possible[i], "input")[0], i+1)
		}
	}
}

// namesFor returns names that say what is special about a case, the best first. Some may be empty.
func (s *sheet) namesFor(t *table, r *row) []string {
	var traits, shown []string
	for i, in := range r.Inputs {
		if len(t.rows) > 1 && !slices.ContainsFunc(t.rows, func(other *row) bool { return other.Inputs[i] != in }) {
			continue
		}
		if trait := traitOf(in); trait != "" && len(r.Inputs) > 1 {
			traits = append(traits, simpleTrait.ReplaceAllString(trait+" in "+noun(in.Name), "$1 "))
		} else if trait == "empty" || trait == "nil" {
			traits = append(traits, trait+" "+noun(in.Name))
		} else if trait != "" {
			traits = append(traits, trait)
		}
		if text, ok := textOf(in); ok && text != "" {
			shown = append(shown, strings.Trim(strconv.QuoteToASCII(text), `"`))
		} else if values := stringLiteral.FindAllString(in.Value, 3); !ok && values != nil && values[0] != `""` {
			shown = append(shown, strings.ReplaceAll(strings.Join(values, " "), `"`, ""))
		} else if !ok && !strings.Contains(in.Value, "func(") {
			shown = append(shown, compositeLiteral.ReplaceAllString(in.Value, "$1"))
		}
	}
	trait := ""
	if traits = slices.Compact(traits); len(traits) <= 2 {
		trait = strings.Join(traits, " and ")
	}
	input := strings.Join(shown, " with ")
	var situations, subjects []string
	for _, kill := range r.Kills {
		situations = append(situations, situation(s.mutants[kill.Mutant]))
		subjects = append(subjects, subject(s.mutants[kill.Mutant]))
	}
	// join returns a name with two parts, or "" if either is missing.
	join := func(a, between, b string) string {
		if a == "" || b == "" || strings.Contains(b, a) {
			return ""
		}
		return a + between + b
	}
	if fails, _ := r.fails(); fails {
		cause := gist(r.Message, r.Inputs)
		return []string{
			join(cmp.Or(subjects...), ": ", cause), join(trait, ": ", cause), cause, join("rejects", " ", trait),
			join("rejects", " ", input), join(cause, " in ", input),
		}
	}
	outcome := join("accepts", " ", input)
	if i := slices.IndexFunc(r.Checks, func(c search.Check) bool { return c.Main && !isErrorCheck(c) }); i >= 0 {
		if want := strings.Trim(r.Checks[i].Want.Value, "\"`"); want != input && !strings.Contains(want, "{") {
			outcome = join(input, " gives ", want)
		}
	}
	subjects = slices.Compact(slices.DeleteFunc(subjects, func(subject string) bool { return subject == "" }))
	sets := join("sets", " ", strings.Join(subjects, " and "))
	if len(subjects) > 2 {
		sets = "sets several fields"
	}
	depends := "depends on " + s.mutants[r.Kills[0].Mutant].Before
	if strings.Contains(input, "{") {
		return []string{cmp.Or(situations...), trait, sets, depends, outcome}
	}
	return []string{trait, cmp.Or(situations...), sets, outcome, input, depends}
}

var (
	compositeLiteral = regexp.MustCompile(`^[^{]*\{(.+)\}$`)
	simpleTrait      = regexp.MustCompile(`^(empty|nil|zero|negative) in `)
	// unfit matches what go test would change in the name of a subtest, or take for a separator.
	unfit = regexp.MustCompile(`[^!-.0-~\pL\pN]+`)
	// traits are the unusual things in a string that a name can point out, the most unusual first.
	traits = []struct {
		name    string
		pattern *regexp.Regexp
	}{
		{"empty", regexp.MustCompile(`^$`)},
		{"invalid or replaced UTF-8", regexp.MustCompile(`\x{FFFD}`)},
		{"non-ASCII character", regexp.MustCompile(`[^\x00-\x7f]`)},
		{"control character", regexp.MustCompile(`[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]`)},
		{"bare carriage return", regexp.MustCompile(`\r($|[^\n])`)},
		{"huge number", regexp.MustCompile(`\d{20}`)},
		{"tab", regexp.MustCompile(`\t`)},
		{"leading space", regexp.MustCompile(`^ `)},
		{"trailing space", regexp.MustCompile(` $`)},
		{"backslash", regexp.MustCompile(`\\`)},
	}
)

// traitOf names what is unusual about an input, or returns "".
func traitOf(in search.Input) string {
	switch {
	case in.Value == "nil":
		return "nil"
	case strings.HasPrefix(in.Value, "strings.Repeat("):
		return strings.TrimSuffix(strings.TrimPrefix(in.Value, `strings.Repeat("a", `), ")") + " bytes"
	case in.Value == "0":
		return "zero"
	case strings.HasPrefix(in.Value, "-"):
		return "negative"
	case strings.TrimPrefix(in.Value, "&") == strings.TrimPrefix(in.Type, "*")+"{}":
		return "empty"
	}
	for _, trait := range traits {
		for _, literal := range stringLiteral.FindAllString(in.Value, -1) {
			text, _ := strconv.Unquote(literal)
			if _, isText := textOf(in); (text != "" || isText) && trait.pattern.MatchString(text) {
				return trait.name
			}
		}
	}
	return ""
}

func textOf(in search.Input) (string, bool) {
	text, err := strconv.Unquote(strings.TrimSuffix(strings.TrimPrefix(in.Value, "[]byte("), ")"))
	return text, err == nil
}

var (
	stringLiteral = regexp.MustCompile("\"(\\\\.|[^\"])*\"|`[^`]*`")
	quoted        = regexp.MustCompile(stringLiteral.String() + "|'.{1,6}'")
	prose         = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9' -]* [A-Za-z0-9'-]+`)
)

// gist returns the part of an error's message that is most likely to name the cause, or "".
func gist(message string, inputs []search.Input) string {
	message = quoted.ReplaceAllString(message, "")
	for _, in := range inputs {
		if text, ok := textOf(in); ok && len(text) > 3 {
			message = strings.ReplaceAll(message, text, "")
		}
	}
	for _, part := range slices.Backward(strings.Split(message, ": ")) {
		if found := prose.FindString(strings.Join(strings.Fields(part), " ")); found != "" {
			return found
		}
	}
	return ""
}

// situation describes the input for which a mutant matters, if its code says that plainly. Otherwise it returns "".
func situation(m *generate.Mutant) string {
	change := m.Changes[0]
	if e, ok := change.Node().(*ast.BinaryExpr); ok && m.Operator == "boundary" {
		x, y := types.ExprString(e.X), types.ExprString(e.Y)
		if strings.Count(x+y, "(") == strings.Count(x+y, "len(") {
			return x + " is exactly " + y
		}
	}
	return ""
}

// subject returns the field that is set by the statement of a mutant, or by the one whose
// error the mutant handles. It returns "" if there is none.
func subject(m *generate.Mutant) string {
	for path := m.Changes[0].Path; len(path) > 2; path = path.Up() {
		stmt := path.Node()
		if test, ok := stmt.(*ast.IfStmt); ok && types.ExprString(test.Cond) == "err != nil" {
			stmt = test.Init
			if block, ok := path.Parent().(*ast.BlockStmt); ok && test.Init == nil {
				stmt = block.List[max(slices.Index(block.List, ast.Stmt(test))-1, 0)]
			}
		}
		if assign, ok := stmt.(*ast.AssignStmt); ok {
			if field, ok := assign.Lhs[0].(*ast.SelectorExpr); ok && len(field.Sel.Name) > 2 {
				return words(field.Sel.Name)
			}
			break
		}
	}
	return ""
}

// noun returns the name of an input as words, unless it is too short to mean anything.
func noun(name string) string {
	if len(name) <= 2 {
		return "input"
	}
	return words(name)
}

var wordStart = regexp.MustCompile(`([a-z])([A-Z0-9])`)

// words turns an identifier into words: "maxAge" becomes "max age".
func words(identifier string) string {
	return strings.ToLower(wordStart.ReplaceAllString(identifier, "$1 $2"))
}

// identifier does the opposite, with a capital at the start.
func identifier(text string) (name string) {
	separates := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	for _, word := range strings.FieldsFunc(text, separates) {
		runes := []rune(word)
		name += string(unicode.ToUpper(runes[0])) + string(runes[1:])
	}
	return name
}

var plainWords = regexp.MustCompile(`^[A-Za-z][A-Za-z -]{0,24}$`)

// nameTables gives each table the shortest fitting name that is free.
func (s *sheet) nameTables(tables []*table) {
	taken := maps.Clone(s.style.taken)
	for _, t := range tables {
		first := t.rows[0]
		name, from := "Test"+identifier(first.Func), ""
		for _, via := range slices.Compact(slices.Clone(first.Via)) {
			if strings.HasPrefix(via, "From") {
				from = cmp.Or(from, identifier(via))
			} else {
				name += identifier(via)
			}
		}
		suffixes := []string{"", "EdgeCases", from}
		if first.Message != "" {
			suffixes[0] = "Errors"
		}
		if len(t.rows) == 1 && len(first.Inputs) < 2 && plainWords.MatchString(first.name) {
			suffixes = slices.Insert(suffixes, 1, identifier(first.name))
		}
		for n := 2; taken[name+suffixes[len(suffixes)-1]]; n++ {
			suffixes = append(suffixes, fmt.Sprint("EdgeCases", n))
		}
		t.name = name + suffixes[slices.IndexFunc(suffixes, func(suffix string) bool { return !taken[name+suffix] })]
		taken[t.name] = true
	}
}
