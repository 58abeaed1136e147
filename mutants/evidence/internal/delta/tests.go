package delta

import (
	"go/ast"
	"go/token"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/redhanded-go/redhanded/mutants/internal/syntax"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// A Suite has the head's test files and helpers for one test binary. Declarations
// that do not build on the base can be dropped from it.
type Suite struct {
	files []*file
	decls []*decl
	// dropped has the compiler's error for each declaration or import that was dropped.
	dropped map[ast.Node]string
	edits   mutant.Mutant
}

// NewSuite returns the suite that consists of the given files, keyed by name.
func NewSuite(texts map[string]string) *Suite {
	s := &Suite{dropped: map[ast.Node]string{}}
	s.files, s.decls = parseAll(texts, func(string) bool { return true })
	return s
}

// Altered returns the names of a suite's declarations that are new or changed, or
// that use such a declaration. A declaration that only moved is not included.
func (c *Change) Altered(s *Suite) map[string]bool {
	type place struct{ file, tokens string }
	altered := map[place]bool{}
	for _, d := range c.added {
		altered[place{d.file.name, d.tokens}] = true
	}
	for _, p := range c.pairs {
		// A field that was added for one test does not alter every test that uses the type.
		_, isType := p.head.node.(*ast.TypeSpec)
		if !isType && (p.base.tokens != p.head.tokens || p.base.output() != p.head.output()) {
			altered[place{p.head.file.name, p.head.tokens}] = true
		}
	}
	return s.users(func(d *decl) bool { return altered[place{d.file.name, d.tokens}] })
}

var outputComment = regexp.MustCompile(`(?is)//\s*(unordered )?output:.*`)

// output returns an example's Output comment, which is part of the test.
func (d *decl) output() string {
	if !d.isTest() || !strings.HasPrefix(d.name(), "Example") {
		return ""
	}
	return strings.Join(strings.Fields(outputComment.FindString(d.source(d.node))), " ")
}

// users returns the names of the chosen declarations, and of all declarations that
// use them, directly or indirectly. A use of a type counts as a use of its methods.
func (s *Suite) users(chosen func(*decl) bool) map[string]bool {
	usedBy, declared := map[string][]*decl{}, map[string]bool{}
	var queue []*decl
	for _, d := range s.decls {
		for name, global := range d.mentions() {
			if global {
				usedBy[name] = append(usedBy[name], d)
			}
		}
		declared[d.name()] = true
		if chosen(d) {
			queue = append(queue, d)
		}
	}
	found := map[string]bool{}
	for ; len(queue) > 0; queue = queue[1:] {
		names := namesOf(queue[0].names)
		if declared[queue[0].receiver] {
			names = []string{queue[0].receiver}
		}
		for _, name := range names {
			if name != "_" && !found[name] {
				found[name] = true
				queue = append(queue, usedBy[name]...)
			}
		}
	}
	return found
}

var compileError = regexp.MustCompile(`(?m)^\s*(\S.*?\.go):(\d+):(\d+): (.*)$`)

// Drop removes each declaration and import that has an error in the go command's
// output, and reports whether there were any. The next build then has errors in
// the code that uses them. All other code keeps its line and column.
func (s *Suite) Drop(output string) (dropped bool) {
	for _, parts := range compileError.FindAllStringSubmatch(output, -1) {
		name := path.Clean(strings.ReplaceAll(parts[1], `\`, "/"))
		if i := slices.IndexFunc(s.files, func(f *file) bool { return f.name == name }); i >= 0 {
			line, _ := strconv.Atoi(parts[2])
			column, _ := strconv.Atoi(parts[3])
			why := s.cause(strings.TrimSpace(parts[0]))
			dropped = s.drop(s.files[i], s.files[i].position(line, column), why) || dropped
		}
	}
	return dropped
}

// cause returns the error why, unless it is about the use of a dropped name. Then
// cause returns the error for which that name was dropped.
func (s *Suite) cause(why string) string {
	if _, name, ok := strings.Cut(why, ": undefined: "); ok {
		declares := func(d *decl) bool { return s.dropped[d.node] != "" && d.name() == name }
		if i := slices.IndexFunc(s.decls, declares); i >= 0 {
			return s.dropped[s.decls[i].node]
		}
	}
	return why
}

func (f *file) position(line, column int) token.Pos {
	offset := 0
	for text := range strings.Lines(f.text) {
		line--
		if line == 0 {
			break
		}
		offset += len(text)
	}
	return f.syntax.FileStart + token.Pos(offset+column-1)
}

func (s *Suite) drop(f *file, at token.Pos, why string) bool {
	blank := func(n ast.Node, group *ast.GenDecl) bool {
		from, to := extent(n, group)
		if at < from || at >= to || s.dropped[n] != "" {
			return false
		}
		text := []byte(f.between(from, to))
		for i := range text {
			if text[i] != '\n' {
				text[i] = ' '
			}
		}
		s.dropped[n] = why
		s.edits.Edits = append(s.edits.Edits, f.edit(from, to, string(text)))
		return true
	}
	for _, d := range f.syntax.Decls {
		group, ok := d.(*ast.GenDecl)
		if !ok || group.Tok != token.IMPORT {
			break
		}
		if i := slices.IndexFunc(group.Specs, func(spec ast.Spec) bool { return blank(spec, group) }); i >= 0 {
			if strings.Contains(why, "and not used") { // The remaining tests may need the package's init.
				s.edits.Edits = append(s.edits.Edits, f.importing("_", group.Specs[i].(*ast.ImportSpec)))
			}
			return true
		}
	}
	return slices.ContainsFunc(f.decls, func(d *decl) bool { return blank(d.node, d.group) })
}

// extent returns the range of a declaration. It includes the comment above, which may be a directive.
func extent(n ast.Node, group *ast.GenDecl) (from, to token.Pos) {
	if group != nil && !group.Lparen.IsValid() {
		n = group
	}
	from = n.Pos()
	ast.Inspect(n, func(part ast.Node) bool {
		if doc, ok := part.(*ast.CommentGroup); ok {
			from = min(from, doc.Pos())
		}
		return part == n
	})
	return from, n.End()
}

// Texts returns the new text of each file from which something has been dropped.
func (s *Suite) Texts() map[string]string {
	texts := map[string]string{}
	for _, f := range s.files {
		if text := s.edits.Apply(f.name, f.text); text != f.text {
			texts[f.name] = text
		}
	}
	return texts
}

// Dropped returns the compiler's error for each dropped test, by name.
func (s *Suite) Dropped() map[string]string {
	tests := map[string]string{}
	for _, d := range s.decls {
		if why := s.dropped[d.node]; why != "" && d.isTest() {
			tests[d.name()] = why
		}
	}
	return tests
}

// Lacks returns the error for a dropped declaration that a test may need although
// it builds without it, or "" if there is none. Examples are TestMain, an init
// function, and a method that is called through an interface. The failure of such
// a test proves nothing.
func (s *Suite) Lacks(test string) string {
	for _, f := range s.files {
		for _, spec := range f.syntax.Imports {
			if why := s.dropped[spec]; why != "" && spec.Name != nil && spec.Name.Name == "_" {
				return why
			}
		}
	}
	for _, d := range s.decls {
		why := s.dropped[d.node]
		if why == "" || d.isTest() {
			continue
		}
		value, _ := d.node.(*ast.ValueSpec)
		initializes := d.name() == "_" && value != nil && value.Type == nil
		setsUp := syntax.RunsTests(d.node) || d.name() == "init" || initializes
		if setsUp || d.receiver != "" && s.users(func(other *decl) bool { return other == d })[test] {
			return why
		}
	}
	return ""
}
