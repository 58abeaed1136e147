package load

import (
	"cmp"
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"
	"strconv"
)

// A wave is the constants that an edit to one of them may change. They go by
// position, which is the same in every build of their package.
type wave struct {
	formulas  []*formula
	constants map[token.Pos]*formula
}

// A formula is one line of a declaration of constants.
type formula struct {
	place
	// source has the type and the expressions, which may be those of a line above.
	source *ast.ValueSpec
	iota   int
	// circular says that one of its expressions names another of its constants.
	started, circular bool
	proof             proof
	values            map[token.Pos]constant.Value
}

// add adds a line, and those after it that repeat it.
func (w *wave) add(at place, source *ast.ValueSpec) {
	specs := at.parent().(*ast.GenDecl).Specs
	first, _ := slices.BinarySearchFunc(specs, at.node().Pos(), func(s ast.Spec, pos token.Pos) int { return cmp.Compare(s.Pos(), pos) })
	for i, spec := range specs[first:] {
		spec := spec.(*ast.ValueSpec)
		if i > 0 && len(spec.Values) > 0 || w.constants[spec.Pos()] != nil {
			break
		}
		f := &formula{place: place{at.file, append(slices.Clip(at.path[:len(at.path)-1]), spec)}, source: source, iota: first + i}
		w.formulas = append(w.formulas, f)
		for _, name := range spec.Names {
			w.constants[name.Pos()] = f
		}
	}
}

// spread adds the constants that depend on the wave's, and returns all other uses.
func (w *wave) spread() (uses []place) {
	for i := 0; i < len(w.formulas); i++ {
		f := w.formulas[i]
		for _, name := range f.node().(*ast.ValueSpec).Names {
			for use := range f.usesOf(name) {
				if spec, ok := use.constant(); ok {
					w.add(spec, spec.node().(*ast.ValueSpec))
				} else {
					uses = append(uses, use)
				}
			}
		}
	}
	return uses
}

func (w *wave) stage(at place) *stage {
	s := newStage(at)
	s.value = func(c *types.Const) constant.Value {
		f := w.constants[c.Pos()]
		if f == nil {
			return nil
		}
		if f.started && f.values == nil {
			f.circular = true
		}
		w.evaluate(f)
		return f.values[c.Pos()]
	}
	return s
}

func (w *wave) evaluate(f *formula) {
	if f.started {
		return
	}
	f.started = true
	s, names := w.stage(f.place), f.node().(*ast.ValueSpec).Names
	spec := &ast.ValueSpec{Type: f.source.Type, Values: f.source.Values}
	for i := range names {
		spec.Names = append(spec.Names, ast.NewIdent("·c"+strconv.Itoa(i)))
	}
	if s.lookup("iota").Parent() == types.Universe {
		s.pkg.Scope().Insert(types.NewConst(token.NoPos, nil, "iota", types.Typ[types.UntypedInt], constant.MakeInt64(int64(f.iota))))
	}
	info, ok, _ := s.check(nil, []ast.Stmt{declare(token.CONST, spec)})
	f.values = map[token.Pos]constant.Value{}
	switch {
	case f.circular || len(f.file.Package.Checked().Errors) > 0:
		return
	case !ok:
		f.proof = fails
		return
	}
	for i, name := range names {
		is := info.Defs[spec.Names[i]].(*types.Const)
		if f.values[name.Pos()] = is.Val(); !types.Identical(is.Type(), f.info().Defs[name].Type()) {
			return
		}
	}
	f.proof = compiles
}

// reach checks the pieces that hold the uses, and finds their new values.
func (w *wave) reach(uses []place) (found Ripple, _ proof) {
	slices.SortFunc(uses, func(a, b place) int {
		return cmp.Or(cmp.Compare(a.file.Name, b.file.Name), cmp.Compare(a.node().Pos(), b.node().Pos()))
	})
	var (
		t       trial
		checked = map[ast.Node]*types.Info{}
		last    ast.Node
		// A piece may fail only for want of what an open one would show, so all are tried.
		least = compiles
	)
	for _, f := range w.formulas {
		if w.evaluate(f); f.proof == open {
			return found, open
		}
		least = min(least, f.proof)
	}
	for _, use := range uses {
		whole := slices.IndexFunc(use.path, func(n ast.Node) bool {
			e, ok := n.(ast.Expr)
			return ok && use.info().Types[e].Value != nil
		})
		if whole < 0 || InType(use.path) {
			return found, open
		}
		if use.path = use.path[: whole+1 : whole+1]; use.node() == last {
			continue
		}
		last = use.node()
		piece, ok := use.piece()
		if !ok {
			return found, open
		}
		info, ok := checked[piece.node()]
		if !ok {
			var proof proof
			if info, proof = t.check(w.stage(piece), []ast.Node{piece.node()}); proof == open {
				return found, open
			}
			checked[piece.node()], least = info, min(least, proof)
		}
		if info == nil {
			continue
		}
		e := use.node().(ast.Expr)
		if is := info.Types[e].Value; is == nil {
			return found, open
		} else if !constant.Compare(use.info().Types[e].Value, token.EQL, is) {
			found.Uses = append(found.Uses, Use{use.file, use.path, is})
		}
	}
	for _, f := range w.formulas {
		for _, name := range f.node().(*ast.ValueSpec).Names {
			found.Partial = found.Partial || f.isTopLevel() && name.Name != "_" && f.file.Package.program.unseen()[name.Name]
		}
	}
	return found, t.conclude(least)
}
