package baseline

import (
	"crypto/sha256"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/redhanded-go/redhanded/mutants/internal/modules"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// A source answers questions about the code of a result. It parses files only
// when a question needs them.
type source struct {
	result       *mutant.Result
	parsed       map[string]*ast.File
	declarations func() *declarations
}

func newSource(r *mutant.Result) *source {
	return &source{
		result:       r,
		parsed:       map[string]*ast.File{},
		declarations: sync.OnceValue(func() *declarations { return readDeclarations(r) }),
	}
}

// parse returns as much of a file's syntax as can be parsed.
func parse(text string) *ast.File {
	file, _ := parser.ParseFile(token.NewFileSet(), "", text, parser.SkipObjectResolution)
	return file
}

// fingerprint returns a hash of what tells m from similar mutants elsewhere and
// does not change with a rename: the operator, the line of source, and the
// parameters and results of the enclosing function.
func (s *source) fingerprint(m mutant.Mutant) string {
	edit := m.Edits[0]
	text := s.result.Sources[edit.File]
	if s.parsed[edit.File] == nil {
		s.parsed[edit.File] = parse(text)
	}
	file := s.parsed[edit.File]
	offset := func(pos token.Pos) int { return int(pos - file.FileStart) }

	start := strings.LastIndex(text[:edit.Start], "\n") + 1
	rest, _, _ := strings.Cut(text[edit.Start:], "\n")
	end := edit.Start + len(rest)
	var signature string
	i, found := slices.BinarySearchFunc(file.Decls, edit.Start, func(decl ast.Decl, target int) int {
		switch {
		case offset(decl.End()) <= target:
			return -1
		case offset(decl.Pos()) > target:
			return 1
		}
		return 0
	})
	if found {
		if fn, ok := file.Decls[i].(*ast.FuncDecl); ok && fn.Body != nil {
			signature = types.ExprString(fn.Type)
			start = min(max(start, offset(fn.Body.Lbrace)+1), edit.Start)
			end = max(min(end, offset(fn.Body.Rbrace)), edit.Start)
		}
	}
	line := strings.Join(strings.Fields(withoutCallees(text[start:end])), "")
	hash := sha256.Sum256([]byte(m.Operator + "\x00" + signature + "\x00" + line))
	return fmt.Sprintf("%x", hash[:4])
}

// replaced reports whether the entry's function is gone and now is declared.
func (s *source) replaced(e *entry, now function) bool {
	d := s.declarations()
	_, seen := s.result.Sources[e.file]
	return (d.complete || seen) && !d.functions[e.function] && d.functions[now]
}

// renamed reports whether the project declares a function or method called now,
// and none called old.
func (s *source) renamed(old, now string) bool {
	d := s.declarations()
	return d.complete && !d.names[old] && d.names[now]
}

// declarations lists what a project declares, under any build constraints.
type declarations struct {
	functions map[function]bool
	// names holds the same names without directory and receiver.
	names map[string]bool
	// complete is false if only the files in the result could be read. That
	// happens when reports are merged away from the source tree.
	complete bool
}

func readDeclarations(r *mutant.Result) *declarations {
	d := &declarations{functions: map[function]bool{}, names: map[string]bool{}, complete: true}
	for name, text := range r.Sources {
		data, err := os.ReadFile(filepath.Join(r.Root, name))
		if err != nil || string(data) != text {
			d.complete = false
		}
		d.add(name, text)
	}
	if !d.complete {
		return d
	}
	for _, name := range modules.Files(r.Root) {
		if _, added := r.Sources[name]; !added {
			data, err := os.ReadFile(filepath.Join(r.Root, name))
			d.complete = d.complete && err == nil
			d.add(name, string(data))
		}
	}
	return d
}

func (d *declarations) add(name, text string) {
	if path.Ext(name) != ".go" {
		return
	}
	declare := func(receiver string, id *ast.Ident) {
		d.functions[function{path.Dir(name), receiver + id.Name}] = true
		d.names[id.Name] = true
	}
	for _, decl := range parse(text).Decls {
		switch decl := decl.(type) {
		case *ast.FuncDecl:
			declare(receiverPrefix(decl), decl.Name)
		case *ast.GenDecl:
			for _, spec := range decl.Specs {
				switch spec := spec.(type) {
				case *ast.TypeSpec:
					declare("", spec.Name)
				case *ast.ValueSpec:
					for _, id := range spec.Names {
						declare("", id)
					}
				}
			}
		}
	}
}

// receiverPrefix returns "T." for a method of T, and "" for a function.
func receiverPrefix(fn *ast.FuncDecl) string {
	if fn.Recv == nil || len(fn.Recv.List) == 0 {
		return ""
	}
	name, _, _ := strings.Cut(types.ExprString(fn.Recv.List[0].Type), "[")
	return strings.Trim(name, "(*)") + "."
}
