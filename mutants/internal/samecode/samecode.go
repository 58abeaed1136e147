// Package samecode finds the mutants that the compiler turns into the same machine code
// as the original.
//
// It adds a copy of the function for each mutant, and one for the original, and compares
// the compiler's listings of the copies. To save time, the package's own functions lose
// their bodies. The compiler then assumes the worst of each call, so a proof also holds
// with the real bodies.
package samecode

import (
	"fmt"
	"go/ast"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/redhanded-go/redhanded/mutants/internal/generate"
	"github.com/redhanded-go/redhanded/mutants/internal/load"
	"github.com/redhanded-go/redhanded/mutants/internal/syntax"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// Flags are the compiler's flags. They print the listing, allow functions without
// a body, and turn off inlining and debug information.
const Flags = "-S -complete=false -l -dwarf=false"

// A Compiler compiles some packages with edits and with [Flags], and returns its output.
type Compiler func(edits []mutant.Edit, packages []string) (listing string, err error)

// Find reports for each of the mutants whether it compiles to the code of the original.
// It calls compile at most once.
func Find(program *load.Program, mutants []*generate.Mutant, compile Compiler) ([]bool, error) {
	var (
		edits     []mutant.Edit
		packages  = map[string]bool{}
		originals = map[*ast.FuncDecl]string{}
		pairs     = make([][2]string, len(mutants))
	)
	add := func(f *load.File, fn *ast.FuncDecl, m mutant.Mutant) string {
		name := fmt.Sprintf("_mutateCopy%d_", len(edits))
		end := len(f.Text)
		edits = append(edits, mutant.Edit{File: f.Name, Start: end, End: end, Text: copyOf(f, fn, name, m)})
		return name
	}
	for i, m := range mutants {
		f, fn := function(program, m.Mutant)
		if fn == nil {
			continue
		}
		if !packages[f.Package.PkgPath] {
			packages[f.Package.PkgPath] = true
			edits = append(edits, removeBodies(f.Package)...)
		}
		if originals[fn] == "" {
			originals[fn] = add(f, fn, mutant.Mutant{})
		}
		pairs[i] = [2]string{originals[fn], add(f, fn, m.Mutant)}
	}
	same := make([]bool, len(mutants))
	if len(packages) == 0 {
		return same, nil
	}
	listing, err := compile(edits, slices.Sorted(maps.Keys(packages)))
	if err != nil {
		return nil, err
	}
	code := symbols(listing)
	for i, pair := range pairs {
		same[i] = code[pair[0]] != nil && slices.Equal(code[pair[0]], code[pair[1]])
	}
	return same, nil
}

// function returns the function whose body holds all edits of m, if it can be copied.
func function(program *load.Program, m mutant.Mutant) (*load.File, *ast.FuncDecl) {
	f := program.Files[m.Edits[0].File]
	if f == nil || f.IsTest() {
		return nil, nil
	}
	for _, decl := range f.Syntax.Decls {
		fn, ok := decl.(*ast.FuncDecl)
		outside := func(e mutant.Edit) bool {
			return e.File != f.Name || e.Start < f.Offset(fn.Body.Pos()) || f.Offset(fn.Body.End()) < e.End
		}
		if ok && hasCode(fn) && !slices.ContainsFunc(m.Edits, outside) && !f.Package.UsesCgo() {
			return f, fn
		}
	}
	return nil, nil
}

// hasCode reports whether fn has a body and is not generic. A generic function has
// code only where it is used.
func hasCode(fn *ast.FuncDecl) bool {
	isGenericMethod := fn.Recv != nil &&
		(syntax.Contains[*ast.IndexExpr](fn.Recv) || syntax.Contains[*ast.IndexListExpr](fn.Recv))
	return fn.Body != nil && fn.Type.TypeParams == nil && !isGenericMethod
}

// header returns the text of fn up to its body, with another name.
func header(f *load.File, fn *ast.FuncDecl, name string) string {
	return f.Text[f.Offset(fn.Pos()):f.Offset(fn.Name.Pos())] + name +
		f.Text[f.Offset(fn.Name.End()):f.Offset(fn.Body.Pos())]
}

// copyOf returns the text of fn with another name, and with the edits of m.
func copyOf(f *load.File, fn *ast.FuncDecl, name string, m mutant.Mutant) string {
	upToEnd := m.Apply(f.Name, f.Text[:f.Offset(fn.End())])
	return "\n" + header(f, fn, name) + upToEnd[f.Offset(fn.Body.Pos()):]
}

// removeBodies returns edits that give the body of each function to a blank function.
// The body still uses its imports there, and no code is made for it.
func removeBodies(pkg *load.Package) (edits []mutant.Edit) {
	for _, f := range pkg.Files {
		for _, decl := range f.Syntax.Decls {
			if fn, ok := decl.(*ast.FuncDecl); ok && hasCode(fn) && fn.Name.Name != "init" && fn.Name.Name != "main" {
				at := f.Offset(fn.Body.Pos())
				edits = append(edits, mutant.Edit{File: f.Name, Start: at, End: at, Text: "; " + header(f, fn, "_")})
			}
		}
	}
	return edits
}

var (
	copyName = regexp.MustCompile(`_mutateCopy\d+_`)
	// instruction matches a line that repeats some of the code as text, with its position.
	instruction = regexp.MustCompile(`^\t0x\w+ \d{5,} \(`)
)

// symbols returns the sorted symbols of each copy in a listing: the function, its
// closures, its jump tables and so on. A symbol is its size, its bytes and its relocations,
// without the name of the copy.
func symbols(listing string) map[string][]string {
	found := map[string][]string{}
	var (
		name   string
		symbol strings.Builder
	)
	for line := range strings.Lines(listing + "\n\n") {
		if line[0] != '\t' {
			// The names of methods are stored as text, and are no part of the code.
			if name != "" && !strings.HasPrefix(symbol.String(), "type:.namedata.") {
				found[name] = append(found[name], strings.ReplaceAll(symbol.String(), name, ""))
			}
			name = copyName.FindString(line)
			symbol.Reset()
		}
		if name != "" && !instruction.MatchString(line) {
			symbol.WriteString(line)
		}
	}
	for _, list := range found {
		slices.Sort(list)
	}
	return found
}
