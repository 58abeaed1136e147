package mutants

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/redhanded-go/redhanded/mutants/internal/cache"
	"github.com/redhanded-go/redhanded/mutants/internal/effects"
	"github.com/redhanded-go/redhanded/mutants/internal/engine"
	"github.com/redhanded-go/redhanded/mutants/internal/generate"
	"github.com/redhanded-go/redhanded/mutants/internal/worker"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// addTests lists the tests of the run in its result, and adds the kill matrix if the
// options ask for it. The outcomes correspond to list, and their statuses stay as they are.
func (s *session) addTests(ctx context.Context, list []*generate.Mutant, result *mutant.Result) error {
	job := engine.Job{
		Workspace: s.Workspace, Sources: s.sources, Skip: s.Skip, Reference: s.Engine == CompileEngine,
		Limits: worker.Limits{Time: s.Timeout, Memory: s.Memory}, Log: s.verdicts != nil,
		Warn: func(string) {}, // the same warnings came with the verdicts
	}
	var outcomes []*mutant.Outcome
	for i, m := range list {
		if o := &result.Outcomes[i]; (o.Status.Caught() || o.Status.Missed()) && !engine.HasCustomJudge(m) {
			job.Mutants = append(job.Mutants, m)
			outcomes = append(outcomes, o)
		}
	}
	job.Suites = s.suitesOfRun(job.Mutants)
	for _, suite := range job.Suites {
		result.Tests = append(result.Tests, slices.DeleteFunc(slices.Clone(suite.Tests), s.skips)...)
	}
	if !s.Matrix {
		return nil
	}

	if slices.ContainsFunc(result.Outcomes, func(o mutant.Outcome) bool { return o.Status == mutant.Pending }) {
		s.warn("there is no kill matrix, because some mutants were not tried")
		return nil
	}
	matrix, cached := s.verdicts.Matrix(job.Mutants, result.Tests)
	if !cached {
		var err error
		matrix, err = s.runMatrix(ctx, job, outcomes, result)
		if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
			s.warn("there is no kill matrix, because --max-time ended the run first")
			return nil
		} else if err != nil {
			return fmt.Errorf("the kill matrix: %w", err)
		}
	}
	result.Matrix = &matrix.Matrix
	for i, o := range outcomes {
		o.Row = &matrix.Rows[i]
		if o.Status.Caught() && len(o.Row.Killers) > 0 {
			o.KilledBy = allKillers(o)
		}
	}
	return nil
}

// suitesOfRun returns the suites that could notice one of the mutants, and those in
// the run's scope. It returns none if there is no mutant.
func (s *session) suitesOfRun(list []*generate.Mutant) []*effects.Suite {
	return slices.DeleteFunc(s.Effects.Suites(), func(suite *effects.Suite) bool {
		return !slices.ContainsFunc(list, func(m *generate.Mutant) bool {
			return s.inScope(suite.Dir) || engine.MayNotice(s.Program, suite, m) || s.verdicts.MayRead(suite.Suite, m)
		})
	})
}

// skips reports whether the options leave out a test.
func (s *session) skips(test mutant.Test) bool {
	same := func(t mutant.Test) bool { return t.Package == test.Package && t.Name == test.Name }
	return slices.ContainsFunc(s.Skip, same)
}

// runMatrix makes the kill matrix of a job, whose mutants have the given outcomes, and caches it.
func (s *session) runMatrix(
	ctx context.Context, job engine.Job, outcomes []*mutant.Outcome, result *mutant.Result,
) (cache.Matrix, error) {
	if s.MaxTime > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, s.start.Add(s.MaxTime))
		defer cancel()
	}
	if len(outcomes) == 0 || ctx.Err() != nil {
		return cache.Matrix{}, ctx.Err()
	}
	verdicts := make([]mutant.Verdict, len(outcomes))
	for i, o := range outcomes {
		verdicts[i] = o.Verdict
	}
	tried := 0
	job.Tried = func(*generate.Mutant, time.Duration) {
		s.calls.Lock()
		defer s.calls.Unlock()
		tried++
		if s.Progress != nil {
			s.Progress(tried, len(outcomes))
		}
	}
	made, err := engine.RunMatrix(ctx, job, verdicts, result.FlakyTests)
	if err != nil {
		return cache.Matrix{}, err
	}
	matrix := cache.Matrix{Matrix: made.Matrix, Rows: made.Rows}
	s.verdicts.StoreMatrix(job.Mutants, result.Tests, matrix, cache.Deps(made.Deps))
	return matrix, nil
}

// allKillers returns the killers in the outcome's row. A named mutant also keeps
// the killers that it has, because its killed_by can name subtests.
func allKillers(o *mutant.Outcome) []mutant.Test {
	if o.Named == nil || len(o.Named.KilledBy) == 0 {
		return o.Row.Killers
	}
	known := func(t mutant.Test) bool { return slices.Contains(o.KilledBy, t) }
	return slices.Concat(o.KilledBy, slices.DeleteFunc(slices.Clone(o.Row.Killers), known))
}
