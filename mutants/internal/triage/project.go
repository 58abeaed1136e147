package triage

import (
	"go/ast"
	"path"
	"sync"

	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// A function identifies a top-level declaration.
type function struct{ file, name string }

// A project holds what a result shows about the code around its gaps.
type project struct {
	files map[string]func() *file
	// reached counts the mutants of each function that tests reach, and caught those that they catch.
	reached, caught map[function]int
	// names counts the identifiers in each directory, when it is first asked for.
	names map[string]map[string]int
}

func newProject(r *mutant.Result) *project {
	p := &project{map[string]func() *file{}, map[function]int{}, map[function]int{}, map[string]map[string]int{}}
	for _, o := range r.Outcomes {
		if !o.Generated() || len(o.Edits) == 0 {
			continue
		}
		name := o.Edits[0].File
		if p.files[name] == nil {
			p.files[name] = sync.OnceValue(func() *file { return parse(name, r.Sources[name]) })
		}
		if o.Status.Caught() || o.Status == mutant.Survived {
			p.reached[function{name, o.Func}]++
		}
		if o.Status.Caught() {
			p.caught[function{name, o.Func}]++
		}
	}
	return p
}

// strictness estimates how often the tests notice a change in the function of m.
func (p *project) strictness(m *miss) float64 {
	fn := function{m.file.name, m.Func}
	return float64(p.caught[fn]+1) / float64(p.reached[fn]+2)
}

// isUnused reports whether m is in an unexported function that the mutated files of its
// package do not mention.
func (p *project) isUnused(m *miss) bool {
	fn := m.function()
	if fn == nil || fn.Name.IsExported() || fn.Name.Name == "main" || fn.Name.Name == "init" {
		return false
	}
	dir := path.Dir(m.file.name)
	if p.names[dir] == nil {
		p.names[dir] = map[string]int{}
		for name, f := range p.files {
			if path.Dir(name) != dir {
				continue
			}
			for n := range ast.Preorder(f().syntax) {
				if id, ok := n.(*ast.Ident); ok {
					p.names[dir][id.Name]++
				}
			}
		}
	}
	return p.names[dir][fn.Name.Name] == 1
}
