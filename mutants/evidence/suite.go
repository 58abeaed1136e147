package evidence

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/redhanded-go/redhanded/mutants/internal/effects"
	"github.com/redhanded-go/redhanded/mutants/internal/gotool"
	"github.com/redhanded-go/redhanded/mutants/internal/load"
	"github.com/redhanded-go/redhanded/mutants/internal/runner"
	"github.com/redhanded-go/redhanded/mutants/internal/worker"
)

// A suiteJob is a suite, and the worker that is to run it.
type suiteJob struct {
	suite  *load.Suite
	pool   *worker.Pool
	worker *worker.Worker
}

// eachSuite calls do for each suite, on the workers of pool, and returns the
// results in order. No other suite runs while a serial suite does.
func eachSuite[T any](
	ctx context.Context, g *gatherer, pool *worker.Pool, suites []*load.Suite,
	do func(context.Context, suiteJob) (T, error),
) ([]T, error) {
	all := make([]T, len(suites))
	var exclusive sync.RWMutex
	return all, pool.Each(ctx, len(suites), func(ctx context.Context, w *worker.Worker, i int) (err error) {
		lock := exclusive.RLocker()
		if g.Serial(suites[i]) {
			lock = &exclusive
		}
		lock.Lock()
		defer lock.Unlock()
		all[i], err = do(ctx, suiteJob{suites[i], pool, w})
		return err
	})
}

// A suiteRunner runs tests of one test binary.
type suiteRunner struct {
	suite *effects.Suite
	flags gotool.Flags
	// start runs the binary once.
	start func(runner.Spec) (*worker.Result, error)
	// hasMore is set if the binary may have tests that suite does not list.
	hasMore bool
}

func (g *gatherer) newSuiteRunner(
	ctx context.Context, job suiteJob, build *worker.Build, limits worker.Limits,
) *suiteRunner {
	r := runner.New(job.pool, build, g.Config.Settings.Reset)
	start := func(spec runner.Spec) (*worker.Result, error) {
		spec.Verbose = true
		req := runner.Request{Spec: spec, Limits: limits, Serial: g.Serial(job.suite), Log: true}
		result, err := r.Run(ctx, job.worker, req)
		if err != nil {
			return nil, err
		}
		return result.Result, nil
	}
	return &suiteRunner{suite: g.Effects.Suite(job.suite), flags: g.Flags, start: start}
}

func testNames(s *load.Suite) (names []string) {
	for _, t := range s.Tests {
		names = append(names, t.Name)
	}
	return names
}

// only runs the named tests in one process.
func (r *suiteRunner) only(tests []string) (*worker.Result, error) {
	if r.hasMore && !r.flags.Has("run") {
		return r.start(runner.Spec{Suite: r.suite, Run: runner.AnyOf(tests)})
	}
	chosen := map[string]bool{}
	for _, name := range tests {
		chosen[name] = true
	}
	var indexes []int
	for i, t := range r.suite.Tests {
		if chosen[t.Name] {
			indexes = append(indexes, i)
		}
	}
	return r.start(runner.Select(r.suite, r.flags, indexes))
}

// results say how the tests of a suite ended.
type results struct {
	// ends has Passed, Failed or Skipped for each test and subtest that started.
	ends map[string]worker.End
	// output has the first lines of each failure.
	output map[string]string
	// broken is set if the process failed although no test did, as in TestMain.
	// The output of that failure has the name "".
	broken bool
	wall   time.Duration
	peak   int64
}

// each runs the tests in order. If a test ends the process, the rest run in a new process.
func (r *suiteRunner) each(tests []string) (*results, error) {
	all := &results{ends: map[string]worker.End{}, output: map[string]string{}}
	for queue := [][]string{tests}; len(queue) > 0; queue = queue[1:] {
		run, err := r.only(queue[0])
		if err != nil {
			return nil, err
		}
		queue = append(queue, all.add(queue[0], run)...)
	}
	return all, nil
}

// add records a run of some tests. It returns the groups of tests that must be run again.
func (all *results) add(tests []string, run *worker.Result) (again [][]string) {
	all.wall += run.Wall
	all.peak = max(all.peak, run.PeakMemory)
	var failed, unfinished, unstarted []string
	for _, name := range tests {
		switch run.Ends[name] {
		case worker.Failed:
			failed = append(failed, name)
		case worker.Running:
			unfinished = append(unfinished, name)
		case "":
			unstarted = append(unstarted, name)
		}
	}
	if !run.Failed() {
		maps.Copy(all.ends, run.Ends)
		return nil
	}
	// If several tests were running, any of them may have ended the process.
	blamed := len(unfinished) == 1 && len(failed) == 0
	for name, end := range run.Ends {
		top, _, _ := strings.Cut(name, "/")
		if run.Ends[top] == worker.Running && !blamed {
			continue
		}
		all.ends[name] = end
		if end == worker.Running && run.Ends[top] == worker.Running {
			all.ends[name] = worker.Failed
		}
	}
	if blamed {
		failed, unfinished = unfinished, nil
	}
	for _, name := range failed {
		all.output[name] = firstLines(run, name)
	}
	if len(failed)+len(unfinished) == 0 {
		all.broken = true
		all.output[""] = firstLines(run, "")
		return nil
	}
	if len(unstarted) > 0 {
		again = append(again, unstarted)
	}
	return append(again, slices.Collect(slices.Chunk(unfinished, 1))...)
}

// firstLines describes how a test failed. For the name "" it describes a failure outside any test.
func firstLines(run *worker.Result, test string) string {
	var lines []string
	switch {
	case run.OverTime:
		lines = []string{fmt.Sprintf("it did not end in %v", run.Wall.Round(time.Second))}
	case run.OverMemory:
		lines = []string{"it exceeded its memory limit"}
	}
	return strings.Join(append(lines, run.FirstLines(test)...), "\n")
}
