package evidence

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/redhanded-go/redhanded/mutants/internal/load"
	"github.com/redhanded-go/redhanded/mutants/internal/worker"
)

// A runner runs one test binary.
type runner struct {
	suite *load.Suite
	// start runs it once, with the patterns of a [worker.Test].
	start func(run, skip string) (*worker.Result, error)
	// usersRun says that the user's flags have a -run, which ours would replace.
	usersRun bool
	// hasMore says that the binary may have tests that suite does not list.
	hasMore bool
}

func testNames(s *load.Suite) (names []string) {
	for _, t := range s.Tests {
		names = append(names, t.Name)
	}
	return names
}

// only runs the named tests in one process.
func (r *runner) only(tests []string) (*worker.Result, error) {
	pattern := func(names []string) string { return "^(?:" + strings.Join(names, "|") + ")$" }
	chosen := map[string]bool{}
	for _, name := range tests {
		chosen[name] = true
	}
	switch others := slices.DeleteFunc(testNames(r.suite), func(name string) bool { return chosen[name] }); {
	case len(others) == 0 && (!r.hasMore || r.usersRun):
		return r.start("", "")
	case r.usersRun:
		return r.start("", pattern(others))
	}
	return r.start(pattern(tests), "")
}

// results are how the tests of a suite ended.
type results struct {
	// ends has each test and subtest that began, as Passed, Failed or Skipped.
	ends map[string]worker.End
	// said has the first lines of each failure, as far as they were kept.
	said map[string]string
	// broken says that the process failed where no test did, as in TestMain.
	// What it said is under the name "".
	broken bool
	wall   time.Duration
	peak   int64
}

// each runs the tests in their order, and goes on after one that ends the process.
func (r *runner) each(tests []string) (*results, error) {
	all := &results{ends: map[string]worker.End{}, said: map[string]string{}}
	for queue := [][]string{tests}; len(queue) > 0; queue = queue[1:] {
		run, err := r.only(queue[0])
		if err != nil {
			return nil, err
		}
		queue = append(queue, all.add(queue[0], run)...)
	}
	return all, nil
}

// add takes in a run of some tests, and returns the runs that must follow.
func (all *results) add(tests []string, run *worker.Result) (again [][]string) {
	all.wall, all.peak = all.wall+run.Wall, max(all.peak, run.PeakMemory)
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
	// Of several that were under way, any may have ended the process.
	blamed := len(unfinished) == 1 && len(failed) == 0
	for name, end := range run.Ends {
		top, _, _ := strings.Cut(name, "/")
		if run.Ends[top] == worker.Running && !blamed {
			continue
		}
		if all.ends[name] = end; end == worker.Running && run.Ends[top] == worker.Running {
			all.ends[name] = worker.Failed
		}
	}
	if blamed {
		failed, unfinished = unfinished, nil
	}
	for _, name := range failed {
		all.said[name] = firstLines(run, name)
	}
	if len(failed)+len(unfinished) == 0 {
		all.broken, all.said[""] = true, firstLines(run, "")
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
		lines = []string{"it ran out of the memory that it was given"}
	}
	return strings.Join(append(lines, run.FirstLines(test)...), "\n")
}
