package engine

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/redhanded-go/redhanded/mutants/internal/generate"
	"github.com/redhanded-go/redhanded/mutants/internal/judge"
	"github.com/redhanded-go/redhanded/mutants/internal/runner"
	"github.com/redhanded-go/redhanded/mutants/internal/worker"
	"github.com/redhanded-go/redhanded/mutants/mutant"
)

// A Matrix is a kill matrix, with what it depends on.
type Matrix struct {
	mutant.Matrix
	// Rows has a row for each mutant of the job, in the same order.
	Rows []mutant.Row
	Deps Deps
}

// RunMatrix runs each test of the job's suites by itself with each mutant that it may
// notice. verdicts holds the verdict of each mutant, and flaky the tests that are known
// to fail by chance. Of the job's functions, RunMatrix calls only Tried and Warn.
func RunMatrix(ctx context.Context, job Job, verdicts []mutant.Verdict, flaky []mutant.Test) (*Matrix, error) {
	record := &matrixRecord{inputs: map[worker.Input]bool{}, flaky: map[mutant.Test]bool{}}
	for _, test := range flaky {
		record.addFlaky(test)
	}
	job.Passed = func(deps Deps) { record.addInputs(deps.Inputs) }
	job.FailsGate = func(*generate.Mutant) bool { return false }
	e := &engine{Job: job}
	j := judge.New(judge.Config{
		Flags: job.Flags, Limits: job.Limits, Concurrent: e.concurrent(), Reference: job.Reference, Log: job.Log,
		Flaky: record.addFlaky, Warn: job.Warn,
	})
	mutants, err := e.prepare(ctx)
	if err != nil {
		return nil, err
	}
	each := func(n int, do func(ctx context.Context, run runner.Func, i int) error) error {
		return e.runner.Each(ctx, n, func(ctx context.Context, run runner.Func, i int) error {
			return do(ctx, record.wrap(run), i)
		})
	}

	matrix := &Matrix{Rows: make([]mutant.Row, len(mutants))}
	var columns []*judge.Column
	columnsOf := map[*judge.Suite][]*judge.Column{}
	for _, s := range e.profiled {
		columnsOf[s] = j.Columns(s)
		columns = append(columns, columnsOf[s]...)
		matrix.Deps.Suites = append(matrix.Deps.Suites, s.Suite.Suite)
	}
	err = each(len(columns), func(ctx context.Context, run runner.Func, i int) error {
		return j.Prepare(ctx, run, columns[i])
	})
	if err != nil {
		return nil, err
	}
	killers, unknown := make([][]*judge.Column, len(mutants)), make([][]*judge.Column, len(mutants))
	err = each(len(mutants), func(ctx context.Context, run runner.Func, i int) (err error) {
		m := mutants[i]
		var candidates []*judge.Column
		for _, s := range m.Suites {
			candidates = append(candidates, columnsOf[s]...)
		}
		killers[m.Index], unknown[m.Index], err = j.Row(ctx, run, m, verdicts[m.Index], candidates)
		e.Tried(m.Mutant.Mutant, 0)
		return err
	})
	if err != nil {
		return nil, err
	}
	err = each(len(columns), func(ctx context.Context, run runner.Func, i int) error {
		return j.Recheck(ctx, run, columns[i])
	})
	if err != nil {
		return nil, err
	}

	matrix.Excluded = record.tests(columns, true)
	for i := range matrix.Rows {
		matrix.Rows[i] = mutant.Row{Killers: record.tests(killers[i], false), Unknown: record.tests(unknown[i], false)}
	}
	matrix.Deps.Inputs = slices.Collect(maps.Keys(record.inputs))
	return matrix, nil
}

// A matrixRecord gathers what the runs of a kill matrix show, apart from its cells.
type matrixRecord struct {
	mu     sync.Mutex
	inputs map[worker.Input]bool
	flaky  map[mutant.Test]bool
}

func (r *matrixRecord) addFlaky(test mutant.Test) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.flaky[test] = true
}

func (r *matrixRecord) addInputs(inputs []worker.Input) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, in := range inputs {
		r.inputs[in] = true
	}
}

// wrap returns a function that calls run, and records the inputs of each run.
func (r *matrixRecord) wrap(run runner.Func) runner.Func {
	return func(ctx context.Context, req runner.Request) (*runner.Result, error) {
		result, err := run(ctx, req)
		if result != nil {
			r.addInputs(result.Inputs)
		}
		return result, err
	}
}

// tests returns the tests of those columns that are excluded from the matrix, or of
// those that are not. Call it only after the last run.
func (r *matrixRecord) tests(columns []*judge.Column, excluded bool) []mutant.Test {
	var tests []mutant.Test
	for _, c := range columns {
		if (c.Excluded() || r.flaky[c.Test()]) == excluded {
			tests = append(tests, c.Test())
		}
	}
	return tests
}
