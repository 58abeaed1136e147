package recheck

import (
	"cmp"
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"
	"sort"
	"strconv"

	"github.com/redhanded-go/redhanded/mutants/internal/syntax"
)

// dependents is the set of constants that an edit to one constant may change. They are identified
// by position, which is the same in every build of their package.
type dependents struct {
	specs     []*constSpec
	constants map[token.Pos]*constSpec
}

// A constSpec is one line of a constant declaration.
type constSpec struct {
	location
	// source holds the type and the expressions, which may be repeated from an earlier line.
	source *ast.ValueSpec
	iota   int
	// circular is set if one of the line's expressions uses another constant of the same line.
	started, circular bool
	res               result
	values            map[token.Pos]constant.Value
}

// add adds a line, and the following lines that implicitly repeat it.
func (d *dependents) add(l location, source *ast.ValueSpec) {
	specs := l.Parent().(*ast.GenDecl).Specs
	first := sort.Search(len(specs), func(i int) bool { return specs[i].Pos() >= l.Node().Pos() })
	for i, spec := range specs[first:] {
		spec := spec.(*ast.ValueSpec)
		if i > 0 && len(spec.Values) > 0 || d.constants[spec.Pos()] != nil {
			break
		}
		cs := &constSpec{location: l.at(syntax.PathTo(l.Up(), spec)), source: source, iota: first + i}
		d.specs = append(d.specs, cs)
		for _, name := range spec.Names {
			d.constants[name.Pos()] = cs
		}
	}
}

// addDependents adds every constant that depends on those in the set, and returns all other uses.
func (d *dependents) addDependents() (uses []location) {
	for i := 0; i < len(d.specs); i++ {
		cs := d.specs[i]
		for _, name := range cs.Node().(*ast.ValueSpec).Names {
			for _, use := range cs.usesOf(name) {
				if spec := use.ConstSpec(); spec != nil {
					d.add(use.at(spec), spec.Node().(*ast.ValueSpec))
				} else {
					uses = append(uses, use)
				}
			}
		}
	}
	return uses
}

func (d *dependents) scratch(l location) *scratch {
	s := newScratch(l)
	s.value = func(c *types.Const) constant.Value {
		cs := d.constants[c.Pos()]
		if cs == nil {
			return nil
		}
		if cs.started && cs.values == nil {
			cs.circular = true
		}
		d.evaluate(cs)
		return cs.values[c.Pos()]
	}
	return s
}

func (d *dependents) evaluate(cs *constSpec) {
	if cs.started {
		return
	}
	cs.started = true
	s := d.scratch(cs.location)
	names := cs.Node().(*ast.ValueSpec).Names
	spec := &ast.ValueSpec{Type: cs.source.Type, Values: cs.source.Values}
	for i := range names {
		spec.Names = append(spec.Names, ast.NewIdent("·c"+strconv.Itoa(i)))
	}
	if s.lookup("iota").Parent() == types.Universe {
		value := constant.MakeInt64(int64(cs.iota))
		s.pkg.Scope().Insert(types.NewConst(token.NoPos, nil, "iota", types.Typ[types.UntypedInt], value))
	}
	info, ok, _ := s.check(nil, []ast.Stmt{declare(token.CONST, spec)})
	cs.values = map[token.Pos]constant.Value{}
	switch {
	case cs.circular || len(cs.file.Package.Checked().Errors) > 0:
		return
	case !ok:
		cs.res = fails
		return
	}
	for i, name := range names {
		is := info.Defs[spec.Names[i]].(*types.Const)
		cs.values[name.Pos()] = is.Val()
		if !types.Identical(is.Type(), cs.info().Defs[name].Type()) {
			return
		}
	}
	cs.res = compiles
}

// checkUses checks the fragments that contain the uses, and computes the uses' new values.
func (d *dependents) checkUses(uses []location) (found Affected, _ result) {
	slices.SortFunc(uses, func(a, b location) int {
		return cmp.Or(cmp.Compare(a.file.Name, b.file.Name), cmp.Compare(a.Node().Pos(), b.Node().Pos()))
	})
	var (
		t       editCheck
		checked = map[ast.Node]*types.Info{}
		last    ast.Node
		// A failure is not final until all fragments are checked: an unknown result overrides it.
		worst = compiles
	)
	for _, cs := range d.specs {
		d.evaluate(cs)
		if cs.res == unknown {
			return found, unknown
		}
		worst = min(worst, cs.res)
	}
	for _, use := range uses {
		outermost := use.OutermostConstant(use.info())
		if outermost == nil || use.InArrayType() {
			return found, unknown
		}
		use.Path = outermost
		if use.Node() == last {
			continue
		}
		last = use.Node()
		fragment, ok := use.fragment()
		if !ok {
			return found, unknown
		}
		info, ok := checked[fragment.Node()]
		if !ok {
			var res result
			if info, res = t.check(d.scratch(fragment), []ast.Node{fragment.Node()}); res == unknown {
				return found, unknown
			}
			checked[fragment.Node()] = info
			worst = min(worst, res)
		}
		if info == nil {
			continue
		}
		e := use.Node().(ast.Expr)
		if is := info.Types[e].Value; is == nil {
			return found, unknown
		} else if !constant.Compare(use.info().Types[e].Value, token.EQL, is) {
			found.Uses = append(found.Uses, Use{use.file, use.Path, is})
		}
	}
	for _, cs := range d.specs {
		for _, name := range cs.Node().(*ast.ValueSpec).Names {
			found.Partial = found.Partial || cs.isTopLevel() && name.Name != "_" && cs.checker.unchecked()[name.Name]
		}
	}
	return found, t.checkKeys(worst)
}
