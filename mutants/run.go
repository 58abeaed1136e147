package mutants

import (
	"context"
	"go/ast"
	"time"

	"github.com/redhanded-go/redhanded/mutants/internal/generate"
	"github.com/redhanded-go/redhanded/mutants/internal/triage"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// List returns the mutants that [Run] would try, without running a test. They
// are Pending, except for those that are ignored or stale.
func List(ctx context.Context, opts Options) (result *mutant.Result, err error) {
	err = with(ctx, opts, func(s *session) error {
		list, err := s.mutants(ctx)
		if err == nil {
			list, shard := s.shard(list)
			result = s.result(list)
			result.Shard = shard
		}
		return err
	})
	return result, err
}

// Run tries the mutants. A survivor is not an error: a [mutant.Gate] decides whether
// the result passes. If Run fails after some mutants have their verdicts, it returns
// the result as well as the error, and the other mutants are Pending.
func Run(ctx context.Context, opts Options) (result *mutant.Result, err error) {
	start := time.Now()
	err = with(ctx, opts, func(s *session) error {
		s.verdicts = s.openCache()
		defer s.verdicts.Close()
		list, err := s.mutantsToRun(ctx)
		if err != nil {
			return err
		}
		list, shard := s.shard(list)
		all := s.result(list)
		all.Shard = shard
		judged, err := s.judge(ctx, list, all)
		if withdrawn := s.withdrawOutdated(list, all.Outcomes); withdrawn && err == nil {
			_, err = s.judge(ctx, list, all)
		}
		if err == nil {
			s.findSameCode(ctx, list, all.Outcomes)
		}
		if err == nil || judged > 0 {
			for i, m := range list {
				all.Outcomes[i].Verdict = setAside(m, all.Outcomes[i].Verdict)
			}
			s.rank(all)
			result = all
		}
		if err == nil {
			err = s.addTests(ctx, list, all)
		}
		return err
	})
	if result != nil {
		result.Elapsed = time.Since(start)
	}
	return result, err
}

// rank turns the missed mutants of result into gaps.
func (s *session) rank(result *mutant.Result) {
	files := map[string]*ast.File{}
	for name, f := range s.Program.Files {
		files[name] = f.Syntax
	}
	triage.AskForAssertions(result, files)
	triage.Rank(result)
}

// result returns a Result in which each mutant is Pending, unless it is stale or ignored.
func (s *session) result(list []*generate.Mutant) *mutant.Result {
	result := &mutant.Result{Root: s.Project.Root, Sources: map[string]string{}, LeftOut: s.leftOut()}
	for _, m := range list {
		v := mutant.Verdict{Status: mutant.Pending}
		if m.Named != nil && m.Named.Stale != "" {
			v = mutant.Verdict{Status: mutant.CompileError, Reason: "stale: " + m.Named.Stale}
		} else if m.Ignored != "" {
			v = mutant.Verdict{Status: mutant.Ignored, Reason: m.Ignored}
		}
		result.Outcomes = append(result.Outcomes, mutant.Outcome{Mutant: m.Mutant, Verdict: v})
		for _, e := range m.Edits {
			result.Sources[e.File] = s.sources[e.File]
		}
	}
	return result
}
