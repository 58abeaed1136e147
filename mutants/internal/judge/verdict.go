package judge

import (
	"cmp"
	"context"
	"errors"
	"go/ast"
	"go/token"
	"slices"

	"github.com/redhanded-go/redhanded/mutants/internal/effects"
	"github.com/redhanded-go/redhanded/mutants/internal/load"
	"github.com/redhanded-go/redhanded/mutants/internal/weave"
	"github.com/redhanded-go/redhanded/mutants/internal/worker"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// judge tries one mutant. A kill is held until it is confirmed, and any other
// verdict is done.
func (r *run) judge(ctx context.Context, w *worker.Worker, index int) error {
	m := &subject{Mutant: r.Mutants[index], index: index}
	suites := r.concerned(m)
	serial := map[*suite]bool{}
	for _, s := range suites {
		serial[s] = s.serial.Load()
	}
	decide := r.byTests
	if HasOwnJudge(m.Mutant) {
		decide = r.byOwnJudge
	} else if m.Named != nil && len(m.Named.KilledBy) > 0 {
		decide = r.byNamedTests
	}
	v, by, err := decide(ctx, w, m, suites)
	if failure, ok := errors.AsType[*worker.BuildError](err); ok && m.build != nil {
		v, by = mutant.Verdict{Status: mutant.CompileError, Reason: failure.Output}, nil
	} else if flake, ok := errors.AsType[*flakeError](err); ok {
		v, by = mutant.Verdict{Status: mutant.RuntimeError, Reason: flake.reason}, nil
	} else if err != nil {
		return err
	}
	if m.Named == nil || v.Status == mutant.Survived {
		v.CoveredBy = r.covering(index, suites)
	}

	basis := Basis{Inputs: m.inputs, Everything: HasOwnJudge(m.Mutant)}
	if m.spreads {
		basis.Everything = true // every package had to compile
	} else if by != nil && len(v.Unmet) == 0 {
		suites = slices.DeleteFunc(suites, func(s *suite) bool {
			return s != by.suite && !slices.ContainsFunc(v.KilledBy, func(t mutant.Test) bool { return t.Package == s.Package })
		})
	}
	for _, s := range suites {
		basis.Suites, basis.Inputs = append(basis.Suites, s.Suite.Suite), append(basis.Inputs, s.whole.Inputs...)
	}
	if m.build, m.inputs = nil, nil; by != nil {
		r.hold(by, kill{m, v, basis, serial[by.suite]})
	} else {
		r.Done(m.Mutant, v, basis)
	}
	return nil
}

// concerned returns the suites that could notice a mutant, likeliest first.
func (r *run) concerned(m *subject) (suites []*suite) {
	for _, s := range r.suites {
		if s.reach[m.index] != weave.Unreached || s.reads(m) || Concerns(r.Program, s.Suite, m.Mutant) {
			suites = append(suites, s)
		}
	}
	rank := func(s *suite) int {
		switch {
		case s.Dir == m.dir():
			return 0
		case s.reach[m.index] != weave.Unreached:
			return 1
		case imports(r.Program, s.Suite, m.Mutant):
			return 2
		}
		return 3
	}
	slices.SortStableFunc(suites, func(a, b *suite) int { return cmp.Compare(rank(a), rank(b)) })
	if last := r.LastKiller(m.Mutant); last.Name != "" {
		if i := slices.IndexFunc(suites, func(s *suite) bool { return s.Package == last.Package }); i > 0 {
			suites = slices.Concat(suites[i:i+1], suites[:i], suites[i+1:])
		}
	}
	return suites
}

// byTests tries the suites on a mutant: first switched, as far as the woven
// build can speak, and then built. It returns the trial that caught it, if any.
func (r *run) byTests(ctx context.Context, w *worker.Worker, m *subject, suites []*suite) (mutant.Verdict, *trial, error) {
	var woven, shown, built []*suite
	for _, s := range suites {
		switch {
		case r.switched(m.index):
			if !s.unwoven && s.reachOf(m.index) >= weave.Reached {
				woven = append(woven, s)
			}
			if !s.speaksFor(m) || s.reads(m) && s.Spawns {
				built = append(built, s)
			} else if s.reads(m) {
				shown = append(shown, s)
			}
		case r.MustCompile || !m.Generated() || !s.speaksFor(m) || s.reads(m) || !r.woven.Traced(m.index) || s.reach[m.index] != weave.Unreached:
			built = append(built, s)
		}
	}
	v, by, err := r.climb(ctx, w, m, woven, true)
	for i := 0; by == nil && err == nil && i < len(shown); i++ {
		v, by, err = r.show(ctx, w, m, shown[i])
	}
	if by != nil && err == nil && measured(by.suite, v) {
		// The weaving may have added to what was counted. Another killer spares the build.
		if v, by, err = r.step(ctx, w, m, rung{suite: by.suite, test: uncountingTests}, true); by == nil || measured(by.suite, v) {
			by, built = nil, suites
		}
	}
	if by != nil || err != nil {
		return v, by, err
	}
	if len(built) > 0 || !m.Generated() {
		if err := r.build(ctx, w, m, built); err != nil {
			return mutant.Verdict{}, nil, err
		}
	}
	// Each suite costs a build, and perhaps a survey, so one is finished before the next.
	for _, s := range built {
		if s.reach[m.index] != weave.Unreached && s.slow() {
			if err := r.surveyNow(ctx, w, s); err != nil {
				return mutant.Verdict{}, nil, err
			}
		}
		if v, by, err := r.climb(ctx, w, m, []*suite{s}, false); by != nil || err != nil {
			return v, by, err
		}
	}
	for _, s := range suites {
		if m.Named != nil && s.reach[m.index] != weave.Unreached {
			err = cmp.Or(err, r.surveyNow(ctx, w, s)) // to tell which tests reach it
		}
	}
	return r.missed(m, suites), nil, err
}

// show tries a switched mutant on a suite that reads its source as text.
func (r *run) show(ctx context.Context, w *worker.Worker, m *subject, s *suite) (mutant.Verdict, *trial, error) {
	t := &trial{suite: s, woven: true, shows: true, test: r.testOf(s, s.runnable(s.tests, true))}
	t.test.FailFast = true
	if err := r.build(ctx, w, m, nil); err != nil {
		return mutant.Verdict{}, nil, err
	}
	return r.attempt(ctx, w, m, r.intern(t), true)
}

// measured reports whether a mutant was killed by a test that counts allocations.
func measured(s *suite, v mutant.Verdict) bool {
	return slices.ContainsFunc(v.KilledBy, func(t mutant.Test) bool { return s.Effects(find(s.Suite, t.Name))&effects.CountsAllocs != 0 })
}

// conclude goes on from a trial's first run, and returns the trial if it catches the mutant.
func (r *run) conclude(ctx context.Context, w *worker.Worker, t *trial, m *subject, first *worker.Result) (mutant.Verdict, *trial, error) {
	result, err := r.uphold(ctx, w, t, m, first)
	if err != nil || result == nil {
		return mutant.Verdict{}, nil, err
	}
	if result.Unbuilt && t.command != nil {
		return mutant.Verdict{}, nil, &worker.BuildError{Output: result.Text}
	}
	v, err := r.caught(ctx, w, t, m, result)
	return v, t, err
}

// missed words the verdict for a mutant with which every test passes.
func (r *run) missed(m *subject, suites []*suite) mutant.Verdict {
	reach, sure, linked := weave.Unreached, r.woven.Traced(m.index), false
	for _, s := range suites {
		reach, sure = max(reach, s.reachOf(m.index)), sure && !s.unwoven
		linked = linked || s.Spawns || imports(r.Program, s.Suite, m.Mutant)
	}
	v := mutant.Verdict{Status: mutant.Survived, Reason: "the tests pass with it"}
	switch {
	case reach == weave.Unreached && (sure || !linked):
		return mutant.Verdict{Status: mutant.NoCoverage, Reason: "no test reaches it"}
	case reach == weave.Differed:
		v.Reason = "it differed and no test noticed"
	case reach == weave.Same && sure:
		v.Reason = "no test made it differ from the original"
		if m.Hint != "" {
			v.Reason += ": " + m.Hint
		}
	}
	return v
}

// build gives a mutant its own build. One that was written by hand is proven
// to compile wherever go test would compile it, since a kill in one package
// must not hide that another is broken.
func (r *run) build(ctx context.Context, w *worker.Worker, m *subject, suites []*suite) error {
	if m.build != nil {
		return nil
	}
	m.build = r.Pool.Mutated(m.Mutant.Mutant, r.Sources)
	if m.Generated() {
		return nil
	}
	var edited, all []string
	for _, e := range m.Edits {
		if f := r.Program.Files[e.File]; f != nil {
			m.spreads = m.spreads || !inBodyOrImports(f, e)
			if len(suites) == 0 || !suites[0].Files[f] {
				edited = append(edited, f.Package.PkgPath)
			}
		}
	}
	if !m.spreads && len(edited) == 0 {
		return nil
	} else if !m.spreads {
		return w.Check(ctx, m.build, false, edited...)
	}
	for _, pkg := range r.Program.Targets {
		all = append(all, pkg.PkgPath)
	}
	for _, s := range r.Program.Suites {
		all = append(all, s.Package)
	}
	return w.Check(ctx, m.build, true, append(all, edited...)...)
}

// inBodyOrImports reports whether an edit can break no other package.
func inBodyOrImports(f *load.File, e mutant.Edit) bool {
	header := f.Syntax.Name.End()
	for _, decl := range f.Syntax.Decls {
		if fn, ok := decl.(*ast.FuncDecl); ok && fn.Body != nil && f.Offset(fn.Body.Pos()) < e.Start && e.End < f.Offset(fn.Body.End()) {
			return true
		}
		if gen, ok := decl.(*ast.GenDecl); ok && gen.Tok == token.IMPORT {
			header = gen.End()
		}
	}
	return e.End <= f.Offset(header)
}
