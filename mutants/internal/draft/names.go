package draft

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/token"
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

// nameRows gives each row the best of its possible names that no other row has.
func (s *sheet) nameRows(t *table) {
	taken := map[string]bool{}
	for _, r := range t.rows {
		names := slices.DeleteFunc(s.namesFor(r), func(name string) bool { return name == "" || len(name) > maxName })
		names = append(names, "other input")
		for n := 2; taken[names[len(names)-1]]; n++ {
			names = append(names, fmt.Sprint(names[0], " ", n))
		}
		r.name = names[slices.IndexFunc(names, func(name string) bool { return !taken[name] })]
		taken[r.name] = true
	}
}

// namesFor returns names that say what is special about a case, the best first.
func (s *sheet) namesFor(r *row) (names []string) {
	var traits []string
	for _, in := range r.Inputs {
		if trait := traitOf(in); trait != "" && len(r.Inputs) > 1 {
			traits = append(traits, trait+" in "+words(in.Name))
		} else if trait != "" {
			traits = append(traits, trait)
		}
	}
	for i, trait := range traits {
		traits[i] = simpleTrait.ReplaceAllString(trait, "$1 ")
	}
	trait := strings.Join(traits[:min(len(traits), 2)], " and ")
	failure := gist(r.Message, r.Inputs)
	if failure != "" && trait != "" && !strings.Contains(failure, trait) {
		names = append(names, trait+": "+failure)
	}
	names = append(names, failure, trait)
	for _, kill := range r.Kills {
		names = append(names, situation(s.mutants[kill.Mutant], r.Func))
	}
	for _, kill := range r.Kills {
		if name := s.mutants[kill.Mutant].Func; name != r.Func {
			names = append(names, words(name[strings.Index(name, ".")+1:]))
		}
	}
	for i, name := range names {
		names[i] = unfit.ReplaceAllString(name, " ")
	}
	return append(names, cmp.Or(failure, "valid input"))
}

var (
	simpleTrait = regexp.MustCompile(`^(empty|nil|zero|negative) in `)
	// unfit matches what go test would change in the name of a subtest, or take for a separator.
	unfit = regexp.MustCompile(`[^!-.0-~]+`)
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
	case in.Value == "0":
		return "zero"
	case strings.HasPrefix(in.Value, "-"):
		return "negative"
	case strings.TrimPrefix(in.Value, "&") == strings.TrimPrefix(in.Type, "*")+"{}":
		return "empty"
	}
	text, ok := textOf(in)
	for _, trait := range traits {
		if ok && trait.pattern.MatchString(text) {
			return trait.name
		}
	}
	return ""
}

func textOf(in search.Input) (string, bool) {
	text, err := strconv.Unquote(strings.TrimSuffix(strings.TrimPrefix(in.Value, "[]byte("), ")"))
	return text, err == nil
}

var (
	quoted = regexp.MustCompile("\"(\\\\.|[^\"])*\"|`[^`]*`|'.{1,6}'")
	prose  = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9' -]* [A-Za-z0-9'-]+`)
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

// situation describes when the code of a mutant matters, or returns "". It names the
// mutant's function unless that is the one under test.
func situation(m *generate.Mutant, tested string) string {
	change := m.Changes[0]
	source := func(n ast.Node) string { return strings.Join(strings.Fields(change.File.Source(n)), " ") }
	var text string
	for path := change.Path; text == "" && len(path) > 2; path = path.Up() {
		switch n := path.Node().(type) {
		case *ast.BinaryExpr:
			if m.Operator == "boundary" {
				text = "when " + source(n.X) + " == " + source(n.Y)
			}
		case *ast.AssignStmt:
			if field, ok := n.Lhs[0].(*ast.SelectorExpr); ok && n.Tok == token.ASSIGN {
				text = "sets " + words(field.Sel.Name)
			}
		case *ast.BlockStmt:
			if parent, ok := path.Parent().(*ast.IfStmt); ok && parent.Body == n {
				text = "when " + source(parent.Cond)
			}
		case *ast.CaseClause:
			if len(n.List) == 1 {
				text = "case " + strings.Trim(source(n.List[0]), `"`)
			}
		}
	}
	if text == "" || m.Func == tested {
		return text
	}
	return words(m.Func[strings.Index(m.Func, ".")+1:]) + " " + text
}

var wordStart = regexp.MustCompile(`([a-z])([A-Z0-9])`)

// words turns an identifier into words: "maxAge" becomes "max age".
func words(identifier string) string {
	return strings.ToLower(wordStart.ReplaceAllString(identifier, "$1 $2"))
}

// identifier does the opposite, with a capital at the start.
func identifier(text string) (name string) {
	for _, word := range strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		runes := []rune(word)
		name += string(unicode.ToUpper(runes[0])) + string(runes[1:])
	}
	return name
}

var plainWords = regexp.MustCompile(`^[A-Za-z][A-Za-z -]{0,35}$`)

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
		if len(t.rows) == 1 && plainWords.MatchString(first.name) && first.name != "valid input" {
			suffixes = slices.Insert(suffixes, 0, identifier(first.name))
		} else if first.Message != "" {
			suffixes = slices.Insert(suffixes, 0, "Errors")
		}
		for n := 2; taken[name+suffixes[len(suffixes)-1]]; n++ {
			suffixes = append(suffixes, fmt.Sprint("EdgeCases", n))
		}
		t.name = name + suffixes[slices.IndexFunc(suffixes, func(suffix string) bool { return !taken[name+suffix] })]
		taken[t.name] = true
	}
}
