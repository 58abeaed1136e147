package named

import (
	"go/ast"
	"go/parser"
	"go/token"
	"slices"
	"strings"

	"github.com/redhanded-go/redhanded/mutants/internal/match"
	"github.com/redhanded-go/redhanded/mutants/internal/syntax"
)

// A file is a source file. Its Syntax is nil unless it is valid Go.
type file struct {
	match.File
	name   string
	fset   *token.FileSet
	starts []int
}

func newFile(name, text string) *file {
	f := &file{File: match.File{Text: text}, name: name, fset: token.NewFileSet()}
	if strings.HasSuffix(name, ".go") {
		parsed, err := parser.ParseFile(f.fset, name, text, parser.ParseComments|parser.SkipObjectResolution)
		if err == nil {
			f.Syntax = parsed
		}
	}
	return f
}

// same reports whether two files have the same meaning to the compiler.
func (f *file) same(other *file) bool {
	if f.Syntax == nil || other.Syntax == nil {
		return f.Text == other.Text
	}
	return match.Equal(f.Syntax, other.Syntax) && slices.Equal(f.directives(), other.directives())
}

// directives returns the comments that affect a build. In a cgo file, any comment may be C code.
func (f *file) directives() []string {
	cgo := slices.ContainsFunc(f.Syntax.Imports, func(s *ast.ImportSpec) bool { return s.Path.Value == `"C"` })
	var texts []string
	for _, group := range f.Syntax.Comments {
		for _, c := range group.List {
			if cgo || strings.HasPrefix(c.Text, "//go:") {
				texts = append(texts, c.Text)
			}
		}
	}
	return texts
}

// lineStarts returns the offset of each line, followed by the length of the file.
func (f *file) lineStarts() []int {
	if f.starts == nil {
		f.starts = []int{0}
		for line := range strings.Lines(f.Text) {
			f.starts = append(f.starts, f.starts[len(f.starts)-1]+len(line))
		}
	}
	return f.starts
}

// line returns the 1-based number of the line that contains offset.
func (f *file) line(offset int) int {
	n, _ := slices.BinarySearch(f.lineStarts(), offset+1)
	return n
}

// withEndings converts the line endings of text to those of the file.
func (f *file) withEndings(text string) string {
	if strings.Contains(f.Text, "\r\n") {
		return strings.ReplaceAll(unixLines(text), "\n", "\r\n")
	}
	return text
}

func unixLines(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }

// indent returns the indentation of the line that contains offset.
func (f *file) indent(offset int) string {
	line := f.Text[f.lineStarts()[f.line(offset)-1]:]
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}

// excerpt returns code without the indentation of the line that contains offset.
func (f *file) excerpt(offset int, code string) string {
	return strings.TrimSpace(strings.ReplaceAll(unixLines(code), "\n"+f.indent(offset), "\n"))
}

// A decl is a top-level declaration of one name.
type decl struct {
	name       string
	start, end int
}

func (f *file) decls() []decl {
	if f.Syntax == nil {
		return nil
	}
	var decls []decl
	add := func(name string, n ast.Node) { decls = append(decls, decl{name, f.Offset(n.Pos()), f.Offset(n.End())}) }
	for _, d := range f.Syntax.Decls {
		switch d := d.(type) {
		case *ast.FuncDecl:
			add(syntax.FuncName(d), d)
		case *ast.GenDecl:
			for _, spec := range d.Specs {
				var node ast.Node = d
				if d.Lparen.IsValid() {
					node = spec
				}
				switch spec := spec.(type) {
				case *ast.TypeSpec:
					add(spec.Name.Name, node)
				case *ast.ValueSpec:
					for _, name := range spec.Names {
						add(name.Name, node)
					}
				}
			}
		}
	}
	return decls
}

// funcAt returns the name of the declaration that contains offset, or "".
func (f *file) funcAt(offset int) string {
	for _, d := range f.decls() {
		if d.start <= offset && offset < d.end {
			return d.name
		}
	}
	return ""
}

// enclosing returns the nodes that contain a byte range, starting with the innermost.
func (f *file) enclosing(start, end int) []ast.Node {
	var nodes []ast.Node
	ast.Inspect(f.Syntax, func(n ast.Node) bool {
		contains := n != nil && f.Offset(n.Pos()) <= start && end <= f.Offset(n.End())
		if contains {
			nodes = append(nodes, n)
		}
		return contains
	})
	slices.Reverse(nodes)
	return nodes
}
